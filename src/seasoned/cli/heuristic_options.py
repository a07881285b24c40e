"""What the subcommands of `seasoned heuristic` share."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from seasoned.cli.messages import progress, say_saved
from seasoned.cli.options import Duration, Whole, json_option, output_option, seed_option, time_limit_option, together
from seasoned.errors import InputError

policy_option = click.option(
    "--policy", metavar="FILE", help="From `seasoned heuristic train`.  [default: the shipped one]"
)
run_options = together(
    click.argument("file"), policy_option, time_limit_option("the answer"), json_option(), seed_option()
)
train_options = together(
    output_option("Save the policy there.", required=True),
    click.option("--steps", type=Whole(), help="Gradient steps.  [default: as for the shipped policy]"),
    click.option("--budget", "--time-limit", "seconds", type=Duration(), help="End sooner, such as after 2m."),
    seed_option(),
)


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Without those that were left out, so that the library's defaults apply."""
    return {name: value for name, value in options.items() if value is not None}


def train_and_save(train: Callable[..., Any], output: str, **settings: Any) -> None:
    """Call `train` with the settings that were given, and a checkpoint beside the output to resume from."""
    from seasoned import storage

    checkpoint = Path(f"{output}.checkpoint")
    with storage.exclusive(output):
        if Path(output).exists() and storage.kind_of(output) not in ("heuristic", "estimator"):
            raise InputError(f"{output}: this is no policy, and saving would overwrite it. Choose another name.")
        with progress("Training"):
            policy = train(checkpoint=checkpoint, **given(settings))
        policy.save(output)
        for finished in (checkpoint, Path(f"{checkpoint}.solved")):
            finished.unlink(missing_ok=True)
    say_saved(output)

"""`seasoned learn`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

import seasoned
from seasoned.cli.messages import progress, say_saved
from seasoned.cli.options import Duration, limit_options, output_option, paths_argument, workers_option


@click.command()
@paths_argument
@output_option("Save the playbook there.", required=True)
@click.option("--budget", default="5m", type=Duration(), help="Wall time to learn for.")
@click.option("--update", is_flag=True, help="Learn from the newest models, and replace FILE only if that wins.")
@click.option("--cluster", metavar="ADDRESS", help="Run the solves on this Dask scheduler, or on a `local` one.")
@workers_option
@limit_options
def learn(paths: tuple[str, ...], output: str, budget: float, update: bool, **options: Any) -> None:
    """Learn a playbook from past model files, or folders of them.

    The limits are those of the solves to come. If it is interrupted, the same command goes on where it stopped.

    \b
    Examples:
      seasoned learn past/ -o daily.playbook
      seasoned learn past/*.mps.gz -o daily.playbook --budget 2h --gap 0.01
      seasoned learn past/ -o quick.playbook --time-limit 10s   # for the best gap in 10 s
      seasoned learn past/ -o daily.playbook --update --budget 1h   # each night
      seasoned learn past/ -o daily.playbook --cluster tcp://10.0.0.5:8786
    """
    from seasoned.reports.words import summary

    journal = Path(f"{output}.journal")
    previous = seasoned.Playbook.load(output) if update and Path(output).exists() else None
    try:
        with progress("Learning", seconds=budget):
            playbook = seasoned.learn(paths, budget, journal=journal, update=previous, output=output, **options)
    except KeyboardInterrupt:
        raise click.ClickException(f"Interrupted. The same command goes on from {journal}.") from None
    if playbook is previous:
        click.echo(f"Kept {output}: no new plan clearly beat it on recent models.")
    else:
        click.echo("\n".join(summary(playbook)))
        say_saved(output)

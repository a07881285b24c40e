"""`seasoned generate`, with a subcommand for each family, made from the family's own settings."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from typing import Any

import click

from seasoned.cli.groups import LazyGroup
from seasoned.cli.messages import logger, progress, say_saved
from seasoned.cli.options import Whole, output_option, seed_option
from seasoned.phrases import counted

FAMILY_SECTIONS = {
    "Families of independent models": {
        "set-cover": "The cheapest sets that cover every element.",
        "auctions": "The most valuable bids on bundles of items.",
        "independent-set": "The most nodes with no edge between them.",
        "facility-location": "The sites to open, and the customers of each.",
    },
    "Families of one system over time": {
        "unit-commitment": "The power plants to run, day by day.",
        "data-centre": "Services on the fewest machines, hour by hour.",
        "forest": "The parcels to cut, year by year.",
    },
}
FORMATS = [f"{kind}{packing}" for kind in ("mps", "lp") for packing in ("", ".gz")]
# The types of setting that a command line can give. The family itself checks their ranges.
SETTINGS: dict[Any, dict[str, Any]] = {
    int: {"type": Whole(0)},
    float: {"type": float, "metavar": "X"},
    Path | None: {"type": Path, "metavar": "FILE"},
}


def _command(name: str) -> click.Command:
    from seasoned.families import FAMILIES

    family = FAMILIES[name]

    @click.command(name, help=family.__doc__)
    @output_option("Write the files in this folder.", required=True, metavar="DIR", type=Path)
    @click.option("--count", default=20, type=Whole(), help="Models to write.")
    @seed_option("the models. Use one for a history, and another for unseen models")
    @click.option(
        "--format", "extension", default="mps", type=click.Choice(FORMATS, case_sensitive=False), help="Type of file."
    )
    def command(output: Path, count: int, seed: int, extension: str, **settings: Any) -> None:
        from seasoned.problem.files import write_model
        from seasoned.storage import make_folder

        source = family(**settings)
        make_folder(output)
        with progress("Writing"):
            for index in range(count):
                path = output / f"{name}_{seed}_{index:0{len(str(count - 1))}}.{extension}"
                write_model(source.instance(index, seed), path)
                if sys.stderr.isatty():  # For the bar. A log needs no line for each file.
                    logger.info("Wrote %s", path, extra={"progress": (index + 1, count)})
        say_saved(f"{counted(count, 'model')} in {output}")

    for field in dataclasses.fields(family):
        if field.type in SETTINGS:
            details = {"default": field.default, "help": field.metadata["help"], **SETTINGS[field.type]}
            command.params.append(click.Option([f"--{field.name}"], **details))
    return command


@click.group(
    cls=LazyGroup,
    summaries=FAMILY_SECTIONS,
    load=_command,
    subcommand_metavar="FAMILY -o DIR [OPTIONS]",
    context_settings={"ignore_unknown_options": True},  # Whoever leaves the family out is then shown the families.
)
def generate() -> None:
    """Write model files of a problem family, to try things on.

    \b
    Examples:
      seasoned generate set-cover -o past --count 20
      seasoned generate set-cover -o new --count 5 --seed 1
      seasoned generate unit-commitment --help
    """

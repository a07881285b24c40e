"""`seasoned generate`, with a subcommand for each family, made from the family's own settings."""

from __future__ import annotations

import dataclasses
import sys
from pathlib import Path
from typing import Any

import click

from seasoned.cli.messages import logger, progress, say_saved
from seasoned.cli.options import Whole, output_option, seed_option
from seasoned.errors import InputError

FORMATS = [f"{kind}{packing}" for kind in ("mps", "lp") for packing in ("", ".gz")]
# The types of setting that a command line can give. The family itself checks their ranges.
SETTINGS: dict[Any, dict[str, Any]] = {
    int: {"type": Whole(0)},
    float: {"type": float, "metavar": "X"},
    Path | None: {"type": Path, "metavar": "FILE"},
}


class _Families(click.Group):
    def list_commands(self, context: click.Context) -> list[str]:
        from seasoned.families import FAMILIES

        return list(FAMILIES)

    def get_command(self, context: click.Context, name: str) -> click.Command:
        from seasoned.families import FAMILIES

        if name not in FAMILIES:
            raise InputError(f"There is no family {name!r}. Choose from {', '.join(FAMILIES)}.")
        return _command(FAMILIES[name])


@click.group(cls=_Families, subcommand_metavar="FAMILY -o DIR [OPTIONS]")
def generate() -> None:
    """Write model files of a problem family, to try things on.

    \b
    Examples:
      seasoned generate set-cover -o past --count 20
      seasoned generate set-cover -o new --count 5 --seed 1
      seasoned generate unit-commitment --help
    """


def _command(family: Any) -> click.Command:
    @click.command(family.name, help=family.__doc__)
    @output_option("Write the files in this folder.", required=True, metavar="DIR", type=Path)
    @click.option("--count", default=20, type=Whole(), help="Models to write.")
    @seed_option("the models. Another gives others of the same family")
    @click.option("--format", "extension", default="mps", type=click.Choice(FORMATS), help="Type of file.")
    def command(output: Path, count: int, seed: int, extension: str, **settings: Any) -> None:
        from seasoned.problem.files import write_model

        source = family(**settings)
        try:
            output.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{output}: cannot be made a folder ({error.strerror}). Choose another place.") from None
        with progress("Writing"):
            for index in range(count):
                path = output / f"{family.name}_{seed}_{index:0{len(str(count - 1))}}.{extension}"
                write_model(source.instance(index, seed), path)
                if sys.stderr.isatty():  # For the bar. A log needs no line for each file.
                    logger.info("Wrote %s", path, extra={"progress": (index + 1, count)})
        say_saved(f"{count} model{'s' * (count > 1)} in {output}")

    for field in dataclasses.fields(family):
        if field.type in SETTINGS:
            details = {"default": field.default, "help": field.metadata["help"], **SETTINGS[field.type]}
            command.params.append(click.Option([f"--{field.name}"], **details))
    return command

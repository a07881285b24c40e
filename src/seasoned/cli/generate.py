"""`seasoned generate`, with a subcommand for each family, made from the family's own settings."""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import Any

import click

from seasoned.cli.messages import logger, progress
from seasoned.errors import InputError

FORMATS = [f"{kind}{packing}" for kind in ("mps", "lp") for packing in ("", ".gz")]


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
    @click.command(family.name, help=family.__doc__, context_settings={"show_default": True})
    @click.option("-o", "--output", required=True, metavar="DIR", type=Path, help="Folder for the files.")
    @click.option("--count", default=20, type=click.IntRange(1), help="Models to write.")
    @click.option("--seed", default=0, help="Another seed gives other models of the same family.")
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
                logger.info("Wrote %s", path, extra={"progress": (index + 1, count)})
        click.echo(f"{count} models are in {output}.")

    for field in dataclasses.fields(family):
        if "range" in field.metadata or field.type == Path | None:
            kind = field.type if "range" in field.metadata else Path
            option = f"--{field.name.replace('_', '-')}"
            command.params.append(click.Option([option], default=field.default, type=kind, help=field.metadata["help"]))
    return command

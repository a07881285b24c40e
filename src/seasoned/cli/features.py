"""`seasoned features`."""

from __future__ import annotations

from typing import Any

import click

from seasoned.cli.messages import print_json, progress, refusals, say_saved, stray_output_to_stderr
from seasoned.cli.options import (
    check_tables,
    json_option,
    output_option,
    paths_argument,
    seed_option,
    time_limit_option,
)


@click.command()
@paths_argument
@output_option("Write the table, as .csv or .xlsx, in place of printing.")
@click.option("--costs", metavar="FILE", help="Write the seconds that each group took, as .csv or .xlsx.")
@click.option(
    "--up-to",
    "groups",
    type=click.Choice(["syntactic", "probing", "dynamic"], case_sensitive=False),
    default="dynamic",
    help="The last group of features to measure.",
)
@time_limit_option("the probes of one file", default="10s")
@seed_option("the probes")
@json_option("file")
def features(paths: tuple[str, ...], output: str | None, costs: str | None, as_json: bool, **options: Any) -> None:
    """Measure named features of MIP, CNF and XCSP3 files, for `seasoned select` and `seasoned tune`.

    With -o or --costs, the same command goes on where it stopped if it is interrupted.

    \b
    Examples:
      seasoned features formula.cnf
      seasoned features instances/ -o features.csv --costs costs.csv
    """
    from seasoned.features import feature_tables

    check_tables(output, costs)
    with refusals() as report:
        try:
            with progress("Measuring"), stray_output_to_stderr():
                values, seconds = feature_tables(paths, refused=report, output=output, costs=costs, **options)
        except KeyboardInterrupt:
            if output or costs:
                raise click.ClickException("Interrupted. The same command goes on where it stopped.") from None
            raise
        for name in (output, costs):
            if name and len(values):
                say_saved(name, aside=as_json or not output)
        for file in values.index if as_json or not output else ():
            measured, spent = values.loc[file].dropna().to_dict(), seconds.loc[file].to_dict()
            if as_json:
                print_json({"file": file, "features": measured, "seconds": spent})
            else:
                click.echo(f"{file}: " + ", ".join(f"{group} {cost:.3f} s" for group, cost in spent.items()))
                click.echo("\n".join(f"  {name} {value:.6g}" for name, value in measured.items()))

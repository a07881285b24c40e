"""`seasoned tune`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import click

import seasoned
from seasoned.cli.messages import print_json, progress, say_saved
from seasoned.cli.options import Duration, check_tables, json_option, seed_option, together, workers_option

search_options = together(
    click.argument("scenario", metavar="SCENARIO.toml"),
    click.option("--budget", type=Duration(), help="Wall time in all.  [default: 10m]"),
    click.option("--cutoff", type=Duration(), help="Wall time of one run.  [default: a tenth of the budget]"),
    click.option(
        "--method", type=click.Choice(["model", "ils"], case_sensitive=False), help="The search.  [default: model]"
    ),
    workers_option,
    seed_option("the search", default=None),
)


def arguments_of(scenario: str, options: dict[str, Any]) -> dict[str, Any]:
    """The scenario's settings, and over them the command line's."""
    from seasoned.tuning.scenario import read_scenario

    arguments = {"budget": 600} | read_scenario(scenario)
    try:
        arguments |= {name: Duration()(arguments[name]) for name in ("budget", "cutoff") if name in arguments}
    except click.BadParameter as error:
        raise seasoned.InputError(f"{scenario}: {error.message}") from None
    return arguments | {name: value for name, value in options.items() if value is not None}


@click.command()
@search_options
@json_option()
@click.option("--runs", metavar="FILE", help="Write every run, with its status and error, as .csv or .xlsx.")
@click.option("--journal", metavar="FILE", help="Keep every run there, and go on from those that it holds.")
def tune(scenario: str, as_json: bool, runs: str | None, **options: Any) -> None:
    """Tune the parameters of a program or a Python function, and report the gain on instances kept apart.

    Options override the scenario's settings. Ctrl-C stops with the best configuration so far.

    \b
    A scenario:
      command = ["minisat", "{parameters}", "{instance}"]
      flag = "-{name}={value}"
      ok = [10, 20]                  # exit codes of success
      instances = "formulas/"
      space = "minisat.pcs"          # or a [space] table
      budget = "10m"

    \b
    Examples:
      seasoned tune scenario.toml
      seasoned tune scenario.toml --budget 2h --journal tuning.journal --runs runs.csv
    """
    from seasoned.tables import write_table

    arguments = arguments_of(scenario, options)
    check_tables(runs)
    with progress("Tuning", seconds=arguments["budget"]):
        tuned = seasoned.tune(**arguments)
    if as_json:
        gains = {name: (gain := getattr(tuned, name)) and asdict(gain) for name in ("training", "held_out")}
        found = {"config": tuned.config, "default": tuned.default, "objective": tuned.objective}
        print_json({**found, "runs": len(tuned.records), **gains})
    else:
        click.echo(tuned)
    if runs:
        names = list(arguments["space"])
        rows = [[r.instance, r.seed, *asdict(r.run).values(), *map(r.config.get, names)] for r in tuned.records]
        write_table(runs, [["instance", "seed", "status", "seconds", "value", "error", *names], *rows])
        say_saved(runs, aside=True)

"""`seasoned select`."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import seasoned
from seasoned.cli.groups import Group
from seasoned.cli.messages import print_json, progress, say_saved
from seasoned.cli.options import Duration, Whole, json_option, output_option, seed_option, together
from seasoned.cli.tune import arguments_of, search_options

if TYPE_CHECKING:
    from seasoned.selection import Scenario, Selector

cores_option = click.option("--cores", default=1, type=Whole(), help="Run so many algorithms side by side.")
selector_output = output_option("Save the selector there.", required=True)
selector_argument = click.argument("saved", metavar="SELECTOR")
history_options = together(
    click.argument("sources", metavar="(ASLIB_FOLDER | FEATURES RUNTIMES)", nargs=-1, required=True),
    click.option("--cutoff", type=Duration(), help="The time at which the tables' runs were stopped."),
    click.option("--costs", metavar="TABLE", help="The seconds that each instance's features took."),
    click.option(
        "--quality",
        type=click.Choice(["min", "max"], case_sensitive=False),
        help="The table holds qualities, not times.",
    ),
    click.option("--method", metavar="NAME", default="auto", help="One method, such as pairwise, or a blend."),
    click.option("--schedules/--no-schedules", default=True, help="Divide the time, or pick one algorithm."),
    seed_option("the models"),
)


@click.group(cls=Group)
def select() -> None:
    """Learn which algorithm to run on which instance, from an ASlib scenario or from two tables.

    \b
    Examples:
      seasoned select evaluate aslib/SAT11-HAND
      seasoned select fit features.csv runtimes.csv --cutoff 300 -o solvers.selector
      seasoned select choose solvers.selector new-features.csv
      seasoned select run solvers.selector today.cnf --programs solvers.toml
      seasoned select hydra scenario.toml -o portfolio.selector
    """


@select.command()
@history_options
@selector_output
def fit(output: str, **options: Any) -> None:
    """Fit a selector, and save it."""
    from seasoned.selection import fit_scenario
    from seasoned.storage import check_replaceable

    check_replaceable(output)
    scenario, settings = _history(**options)
    _save(fit_scenario(scenario, **settings), output)


@select.command()
@history_options
@click.option("--folds", type=Whole(2), help="Random folds.  [default: the scenario's own, or 10]")
@json_option()
def evaluate(folds: int | None, as_json: bool, **options: Any) -> None:
    """Cross-validate selection, with feature costs charged, against the single best algorithm."""
    from seasoned.selection import cross_validate

    scenario, settings = _history(**options)
    with progress("Cross-validating"):
        found = cross_validate(scenario, folds, **settings)
    means, gap = found.results.mean().to_dict(), None if math.isnan(found.gap_closed) else found.gap_closed
    if as_json:
        print_json({"gap_closed": gap, "single_best_algorithm": found.single_best, **means})
        return
    for column, label in zip(means, ("Selector", f"Single best, {found.single_best}", "Virtual best"), strict=True):
        if scenario.cutoff:
            solved = (found.results[column] < scenario.cutoff).sum()
            click.echo(f"{label}: PAR10 {means[column]:.6g}, {solved} of {len(found.results)} solved")
        else:
            click.echo(f"{label}: mean {means[column]:.6g}")
    click.echo("One algorithm is the best on every instance." if gap is None else f"Gap closed: {gap:.3f}")


@select.command()
@selector_argument
@click.argument("features")
@cores_option
@json_option("instance")
def choose(saved: str, features: str, cores: int, as_json: bool) -> None:
    """Print what to run on each instance of a table of FEATURES."""
    from seasoned.selection.plain import read_features

    selector = seasoned.Selector.load(saved)
    table = read_features(features, selector.needs_)
    side_by_side = cores > 1 or not selector.cutoff
    plans: list[Any] = selector.portfolio_all(table, cores) if side_by_side else selector.schedule_all(table)
    for name, plan in zip(table.index, plans, strict=True):
        if as_json:
            kind = "portfolio" if side_by_side else "schedule"
            print_json({"instance": name, "presolvers": selector.presolvers_, kind: plan})
        else:
            steps = [
                *_words(selector.presolvers_),
                *([" beside ".join(map(str, plan))] if side_by_side else _words(plan)),
            ]
            click.echo(f"{name}: {', then '.join(steps)}")


@select.command()
@selector_argument
@click.argument("instance")
@click.option("--programs", required=True, metavar="FILE", help="TOML: each algorithm's command, or Hydra's scenario.")
@click.option("--features", metavar="TABLE", help="A table with the instance's row.  [default: computed from the file]")
@cores_option
def run(saved: str, instance: str, programs: str, features: str | None, cores: int) -> None:
    """Run the chosen programs on an instance, and print the output of the one that succeeds."""
    from seasoned.selection.plain import read_features
    from seasoned.storage import unreadable
    from seasoned.tuning.instances import features_of
    from seasoned.tuning.scenario import read_programs

    try:
        Path(instance).stat()
    except OSError as error:
        raise unreadable(instance, error) from None
    selector = seasoned.Selector.load(saved)
    row = features and features_of([instance], read_features(features, selector.needs_))[0]
    solved = selector.run(str(Path(instance).absolute()), read_programs(programs), row, cores=cores)
    for name, attempt in solved.attempts:
        click.echo(f"{name}: {attempt.status} after {attempt.seconds:.2f} s. {attempt.error}".strip(), err=True)
    if solved.algorithm is None:
        raise seasoned.SeasonedError(f"No algorithm solved {instance}.")
    click.echo(str(solved.value).removesuffix("\n"))


@select.command()
@search_options
@click.option("--size", default=4, type=Whole(), help="The most configurations.")
@selector_output
def hydra(scenario: str, output: str, **options: Any) -> None:
    """Build a portfolio of configurations, by tuning a scenario of `seasoned tune` again and again."""
    from seasoned.storage import check_replaceable

    check_replaceable(output)
    arguments = {name: v for name, v in arguments_of(scenario, options).items() if name not in ("holdout", "trials")}
    with progress("Building", seconds=arguments["budget"]):
        selector = seasoned.hydra(**arguments)
    for name, config in selector.configs_.items():
        click.echo(f"{name}: {json.dumps(config)}")
    _save(selector, output)


def _history(
    sources: tuple[str, ...], cutoff: float | None, costs: str | None, quality: str | None, **settings: Any
) -> tuple[Scenario, dict[str, Any]]:
    from seasoned.selection import read_aslib, read_tables

    if len(sources) == 1 and not (cutoff or costs or quality):
        return read_aslib(sources[0]), settings
    if len(sources) != 2 or (cutoff is None) == (quality is None):
        raise seasoned.InputError("Give an ASlib folder alone, or two tables with either --cutoff or --quality.")
    return read_tables(sources[0], sources[1], costs, cutoff=cutoff, maximize=quality == "max"), settings


def _save(selector: Selector, output: str) -> None:
    selector.save(output)
    click.echo(f"Methods: {', '.join(f'{name} {say:.0%}' for name, say in selector.weights_.items())}")
    click.echo(f"Feature steps: {', '.join(selector.steps_)}")
    click.echo(f"Presolvers: {', '.join(_words(selector.presolvers_)) or 'none'}")
    click.echo(f"Backup: {selector.backup_}")
    say_saved(output)


def _words(schedule: list[tuple[str, float]]) -> list[str]:
    return [f"{name} for {seconds:.4g} s" for name, seconds in schedule]

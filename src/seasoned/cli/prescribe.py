"""`seasoned prescribe`."""

from __future__ import annotations

from functools import partial
from typing import Any

import click

from seasoned.cli.messages import print_json, progress, say_saved, stray_output_to_stderr
from seasoned.cli.options import Whole, json_option, seed_option, time_limit_option
from seasoned.errors import InputError


def _one_goal(context: click.Context, parameter: click.Parameter, goals: tuple[str, ...]) -> str | None:
    """Click would keep the last of several without a word."""
    if len(goals) > 1:
        raise click.BadParameter('it is given twice. Give one sum, or a second goal as in --trade-off "min cost".')
    return goals[0] if goals else None


_goal_option = partial(click.option, metavar="COLUMN", multiple=True, callback=_one_goal)


@click.command()
@click.argument("table")
@_goal_option("--maximize", help="The outcome to raise, or a sum of columns.")
@_goal_option("--minimize", help="The outcome to lower, or a sum of columns.")
@click.option("--where", metavar="LIMIT", multiple=True, help='Such as "a + 2 b <= 400", or "cure == steam".')
@click.option("--fix", metavar="COLUMN=VALUE", multiple=True, help="A column that is given, not chosen.")
@click.option("--predict", metavar="COLUMN", multiple=True, help="Another outcome.")
@click.option("--decide", metavar="COLUMN", multiple=True, help="An input, even if it is the goal or like a result.")
@click.option("--ignore", metavar="COLUMN", multiple=True, help="A column to leave out.")
@click.option("--categorical", metavar="COLUMN", multiple=True, help="A column whose numbers are labels.")
@click.option("--chance", default=0.9, metavar="P", help="The probability with which a limit on an outcome must hold.")
@click.option(
    "--trust",
    type=click.Choice(["distance", "clusters", "hull", "density", "none"], case_sensitive=False),
    default="distance",
    help="How to stay near the table's rows.",
)
@click.option(
    "--radius", type=float, metavar="SD", help="How near, in standard deviations.  [default: as near as rows are]"
)
@click.option("--model", metavar="NAME", help="Use only this model, by the name that a run prints.")
@click.option("--survey", is_flag=True, help="Solve with every model, to compare their times.")
@click.option("--alternatives", type=Whole(0), default=0, help="Also give so many distinct runners-up.")
@click.option("--apart", default=1.0, metavar="SD", help="How far apart alternatives lie, in standard deviations.")
@click.option("--trade-off", metavar="GOAL", help='A second goal, such as "min cost".')
@click.option("--plot", metavar="FILE", help="Draw the trade-off, as .png, .svg or .pdf.")
@click.option("--prove/--no-prove", default=True, help="Without a proof, the answer comes sooner.")
@time_limit_option("fitting and solving", default="30s")
@seed_option("the folds, the models and the search")
@click.option("--sheet", metavar="NAME", help="Read this sheet of a workbook.  [default: the fullest]")
@click.option("--decimal", metavar="MARK", help="The decimal mark, where the numbers leave it open.")
@json_option()
def prescribe(table: str, fix: tuple[str, ...], plot: str | None, as_json: bool, **options: Any) -> None:
    """Recommend inputs, from a CSV file or a workbook with a row for each past run.

    It fits and validates several models, and finds the best point that is near the table's rows.

    \b
    Examples:
      seasoned prescribe mixes.csv --maximize strength --where "cement + slag <= 450" --fix age=28
      seasoned prescribe mixes.csv --minimize "11 cement + 4 slag" --predict strength --where "strength >= 40"
      seasoned prescribe runs.xlsx --maximize yield --trade-off "min energy" --plot front.png
    """
    from seasoned.storage import check_writable
    from seasoned.surrogates import prescribing
    from seasoned.surrogates.prescription import picture_kind

    if plot and picture_kind(plot) and not options["trade_off"]:
        raise InputError('--plot draws a trade-off. Name the second goal, as in --trade-off "min cost".')
    if plot:
        check_writable(plot)
    if bare := [each for each in fix if "=" not in each]:
        raise InputError(f"--fix {bare[0]} has no value. Write it as COLUMN=VALUE.")
    context = {name.strip(): value.lstrip("= ") for name, _, value in (each.partition("=") for each in fix)}
    if len(context) < len(fix):
        raise InputError("--fix names a column twice. Give it one value.")
    with stray_output_to_stderr(), progress("Fitting and solving", seconds=options["time_limit"]):
        result = prescribing.prescribe(table, fix=context, **options)
    if as_json:
        print_json(result.as_dict())
    else:
        click.echo(str(result))
    if plot:
        result.plot(plot)
        say_saved(plot, aside=True)

"""`seasoned solve`."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

import seasoned
from seasoned.cli.messages import print_json, refuse, say_interrupted, stray_output_to_stderr
from seasoned.cli.options import json_option, limit_options, output_option, paths_argument, workers_option

if TYPE_CHECKING:
    from seasoned.problem import Result

PLAYBOOK_HELP = "From `seasoned learn`. Its limits apply unless others are given."


@click.command()
@paths_argument
@click.option("--playbook", metavar="FILE", help=PLAYBOOK_HELP)
@output_option("Write the solution, as .sol, .json or .csv.")
@json_option("model, with its values")
@click.option("--start", metavar="FILE", help="Your own solution to start from, whole or in part.")
@click.option("--duals", is_flag=True, help="Add the duals of the LP with the integers fixed.")
@click.option("--log", is_flag=True, help="Print the solver's log to standard error.")
@click.option("--record", metavar="DIR", help="Keep each model and its solution there, to learn from.")
@workers_option
@limit_options
def solve(paths: tuple[str, ...], playbook: str | None, output: str | None, as_json: bool, **options: Any) -> None:
    """Solve MPS or LP files, and check each answer against its model.

    Several are solved side by side, and each line is printed as it is ready. Ctrl-C stops with the best solution
    so far.

    \b
    Examples:
      seasoned solve today.mps --playbook daily.playbook -o today.sol
      seasoned solve today.lp --start yesterday.sol --time-limit 2m --log
      seasoned solve week/ --playbook daily.playbook --json --record past/
    """
    from seasoned.modellers.sources import find_sources
    from seasoned.playbook.racing import stragglers
    from seasoned.problem.files import check_solution_path, solution_record

    models, exit_code = find_sources(paths), 0
    if output:
        check_solution_path(output)
        if len(models) > 1:
            raise seasoned.InputError(f"-o holds one solution, and there are {len(models)} models. Use --json.")
    for model, result in iter(partial(_quietly, seasoned.solve_many(models, playbook, **options)), None):
        if isinstance(result, seasoned.SeasonedError):
            exit_code = max(exit_code, refuse(result))
            continue
        if as_json:
            print_json(solution_record(result, model))
        else:
            click.echo(_text(result, model))
        if output:
            seasoned.write_solution(result, output, model)
        if result.interrupted:
            say_interrupted()
    if stragglers():  # Python would wait for them, and everything has been written.
        sys.stderr.flush()
        os._exit(exit_code)
    click.get_current_context().exit(exit_code)


def _quietly(results: Iterator[Any]) -> Any:
    with stray_output_to_stderr():
        return next(results, None)


def _text(result: Result, model: str) -> str:
    parts = [f"{model}: {result.status}"]
    parts += [f"{name} {value:.10g}" for name in ("objective", "bound") if (value := getattr(result, name)) is not None]
    duals = [f"  dual of {name}: {dual:.10g}" for name, dual in (result.duals or {}).items() if dual]
    return "\n".join([", ".join([*parts, f"{result.seconds:.2f} s"]), *duals])

"""`seasoned csp`."""

from __future__ import annotations

import io
import os
import select
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seasoned.cli.messages import logger, print_json, refusals, say_interrupted
from seasoned.cli.options import Duration, json_option, time_limit_option
from seasoned.errors import InputError, SeasonedError
from seasoned.phrases import counted

if TYPE_CHECKING:
    from seasoned.csp import ContinuousSearch, Solution


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1)
@click.option("--memory", metavar="FILE", help="Use and keep what has been learned there. It is made if missing.")
@click.option("--idle", type=Duration(), help="Practise so long after each instance, or with no PATH, once.")
@time_limit_option("one solve")
@click.option("--confirm/--no-confirm", default=True, help="Have CP-SAT try to refute each of ACE's proofs.")
@json_option("instance")
@click.option(
    "--heuristic",
    "heuristics",
    metavar="NAME",
    multiple=True,
    help="Use only this one, or these in turn: dom/wdeg, wdeg, min-domain, dom/deg, impact.",
)
def csp(paths: tuple[str, ...], memory: str | None, idle: float | None, as_json: bool, **options: Any) -> None:
    """Solve XCSP3 files on ACE, with a choice of heuristics that improves while it is idle.

    With - as PATH, it reads paths from standard input, and practises whenever none is waiting. Ctrl-C stops with the
    best solution so far.

    \b
    Examples:
      seasoned csp today.xml --memory rosters.memory --time-limit 1m
      seasoned csp --memory rosters.memory --idle 2h
      tail -f queue.txt | seasoned csp - --memory rosters.memory --json
    """
    from seasoned.csp import ContinuousSearch
    from seasoned.csp.instance import FORMATS
    from seasoned.problem.files import model_paths

    if not paths and not (idle and memory and Path(memory).exists()):
        raise InputError("There is nothing to do. Name XCSP3 files, or give --idle and the --memory of earlier solves.")
    with refusals() as report, ContinuousSearch(memory) as solver:
        for path in _arrivals(solver) if paths == ("-",) else map(str, model_paths(paths, FORMATS)):
            try:
                solution = solver.solve(path, **options)
            except SeasonedError as error:
                report(error)
                continue
            if as_json:
                print_json({"file": path, **asdict(solution)})
            else:
                click.echo(_text(solution, path))
            if solution.interrupted:
                say_interrupted()
                break
            _practise(solver, idle)
        if not paths:
            _practise(solver, idle)


def _arrivals(solver: ContinuousSearch) -> Iterator[str]:
    lines = io.FileIO(0, closefd=False)  # Unbuffered, or `select` would miss lines that were read ahead.
    while True:
        solver.practise(until=lambda: bool(select.select([lines], [], [], 0)[0]))
        if not (line := lines.readline()):
            return
        if line.strip():
            yield os.fsdecode(line.strip())


def _practise(solver: ContinuousSearch, seconds: float | None) -> None:
    if seconds:
        replays = counted(solver.practise(seconds), "replay")
        logger.info("Practised %s. The memory holds %s.", replays, counted(solver.examples, "example"))


def _text(solution: Solution, path: str) -> str:
    objective = "" if solution.objective is None else f", objective {solution.objective}"
    proved = solution.status in ("optimal", "infeasible")
    proof = "" if not proved else " (confirmed by CP-SAT)" if solution.confirmed else " (by ACE alone)"
    values = [f"  {name} = {value}" for name, value in solution.values.items()]
    return "\n".join([f"{path}: {solution.status}{proof}{objective}, {solution.seconds:.2f} s", *values])

"""Hands an attempt to a solver, without the rows that are held back and the columns that are fixed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from seasoned import search
from seasoned.errors import SolverError
from seasoned.playbook.attempt import Attempt
from seasoned.problem import Floats, Mask
from seasoned.problem.check import first_violation
from seasoned.problem.held_rows import HeldRows
from seasoned.solvers import Answer, Request, Settings, get_solver
from seasoned.solvers.protocol import Solve
from seasoned.solvers.scaling import column_units, in_column_units

LARGE_TERM = 1e5
MOST_ROUNDS = 8  # Of solve, check and add. After that, holding rows back has plainly failed.


def prove(attempt: Attempt, solver: str, settings: Settings, solve: Solve | None = None) -> None:
    """Solve to the end, without the rows that are held back and the columns that are settled.

    `solve` is called in the solver's place.
    """
    if attempt.over:
        attempt.tell(
            f"{attempt.status} before the solver's search: objective {attempt.objective}, bound {attempt.bound}"
        )
        return
    attempt.solver = solver
    # The settled columns keep their values in every better solution, so the bound of the rest holds for the whole.
    attempt.catch_up()
    settled = attempt.settled_columns()
    attempt.tell(
        f"{attempt.held.mask.sum()} rows held back, {settled.sum()} columns settled, start {attempt.objective}"
    )
    request = Request(attempt.problem, attempt.limits, attempt.clock, settings, log=attempt.log)
    for answer in solve_part(attempt, solver, request, settled, attempt.x, solve or guided(attempt, solver)):
        attempt.accept(answer)


def guided(attempt: Attempt, solver: str) -> Solve:
    """The solver, with the attempt's policies."""

    def solve(request: Request) -> Answer:
        if solver == "scip" and attempt.policies:
            return search.solve(request, *attempt.policies.values())[0]
        return get_solver(solver).solve(request)

    return partial(attempt.reformulation.solve, plain=solve) if attempt.reformulation else solve


def solve_part(
    attempt: Attempt, name: str, request: Request, fixed: Mask, values: Floats | None, solve: Solve | None = None
) -> Iterator[Answer]:
    """Solve with some columns fixed, again and again until no held row is violated. Answers have all columns."""
    problem, solver = attempt.held.problem, get_solver(name)
    whole = np.zeros(problem.num_columns) if values is None else values
    # Moving large terms to the other side of a row would round away more than the tolerance.
    if problem.blocks or not fixed.any() or np.abs(problem.matrix @ (whole * fixed)).max(initial=0) > LARGE_TERM:
        part, free = problem.with_fixed(fixed, whole), np.ones(problem.num_columns, bool)
    else:
        part, free = problem.without_fixed(fixed, whole), ~fixed
    held = HeldRows(part, attempt.held.mask)  # The same mask, so a row that is released here stays so.
    inside = bool(held) and attempt.lazy_callback and solver.lazy_rows

    def widened(x: Floats) -> Floats:
        full = whole.copy()
        full[free] = x
        return full

    def narrowed(x: Floats | None) -> Floats | None:
        return x[free] if x is not None and (x[fixed] == whole[fixed]).all() else None

    for round_number in range(MOST_ROUNDS + 1):
        if attempt.over:
            return
        if round_number == MOST_ROUNDS:
            held.mask[:] = False
        call = replace(
            request,
            problem=part if inside else held.relaxation(),
            lazy=held.mask if inside else None,
            start=narrowed(attempt.x),
            # Under a limit, the solver's last solution may violate a held row where an earlier one did not.
            on_solution=(lambda x: attempt.offer(widened(x))) if attempt.limits.time_limit or attempt.team else None,
            better=(lambda: narrowed(attempt.catch_up())) if attempt.team else None,
        )
        answer = ask(name, call, solve)
        if answer.x is None:
            yield answer
            return
        violated = len(held.release(answer.x))
        yield replace(answer, x=widened(answer.x))
        if not violated:
            return


def ask(name: str, request: Request, solve: Solve | None = None) -> Answer:
    """The solver's answer, also for the empty and contradictory problems that solvers stumble on."""
    problem = request.problem
    if (problem.lower > problem.upper).any() or (problem.row_lower > problem.row_upper).any():
        return Answer("infeasible")
    if not problem.num_columns:
        x = np.zeros(0)
        return Answer("infeasible") if first_violation(problem, x) else Answer("optimal", x, problem.offset)
    if request.clock.stopped:
        return Answer("stopped")
    try:
        return _in_good_units(solve or get_solver(name).solve, request)
    except SolverError:
        return Answer("failed")


def _in_good_units(solve: Solve, request: Request) -> Answer:
    units, report, better = column_units(request.problem), request.on_solution, request.better
    if (units == 1).all():
        return solve(request)

    def theirs(x: Floats | None) -> Floats | None:
        return None if x is None else x / units

    request = replace(
        request,
        problem=in_column_units(request.problem, units),
        start=theirs(request.start),
        on_solution=(lambda x: report(x * units)) if report else None,
        better=(lambda: theirs(better())) if better else None,
    )
    answer = solve(request)
    return answer if answer.x is None else replace(answer, x=answer.x * units)

"""Solves a `Problem` with predictors in it, on SCIP with the plugins that know them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from seasoned.embedding.handle import Embedding, Places, completed
from seasoned.embedding.scip_plugins import assist_with
from seasoned.errors import InputError
from seasoned.problem import Floats, Problem, Result, Status
from seasoned.problem.check import first_violation, snapped, with_whole_bounds
from seasoned.solvers import Clock, Limits, Request, scip
from seasoned.solvers.scip_blocks import variables_of


def solve_embedded(
    problem: Problem, embeddings: Sequence[Embedding], limits: Limits, clock: Clock, start: Floats | None = None
) -> Result:
    """`start` has values for the first columns, and the predictors give theirs."""
    return solve_placed(with_whole_bounds(problem), places_in(problem, embeddings), limits, clock, start)


def solve_placed(problem: Problem, places: Places, limits: Limits, clock: Clock, start: Floats | None) -> Result:
    started = time.monotonic()
    start = None if start is None else checked(problem, places, np.pad(start, (0, problem.num_columns - len(start))))
    parts = [row.sheet.part(row.prefix, lazy=True) for row, _ in places]
    late = {part.problem.row_names[at] for part in parts for at in np.flatnonzero(part.lazy).tolist()}
    lazy = np.array([name in late for name in problem.row_names], bool)

    def extend(model: Any) -> None:
        variables = variables_of(model)
        assist_with(model, [(row, [variables[place] for place in own.tolist()]) for row, own in places])

    for tight in (False, True):
        answer = scip.solve(Request(problem, limits, clock, start=start, lazy=lazy, tight=tight), extend)
        x = start if answer.x is None else checked(problem, places, answer.x)
        if x is not None or answer.x is None:
            break
    status: Status = "unknown" if x is None else "feasible"
    if x is None and answer.status == "infeasible":
        status = "infeasible"
    elif x is not None and answer.status == "no_optimum":
        status, x = "unbounded", None
    elif x is not None and answer.x is not None and answer.status == "optimal":
        lost = problem.sign * (problem.objective(x) - (claimed := problem.objective(answer.x)))
        status = "optimal" if lost <= 1e-6 * max(abs(claimed), 1) else status
    objective, seconds = None if x is None else problem.objective(x), time.monotonic() - started
    interrupted = clock.interrupt.is_set()
    return Result(status, objective, answer.bound, x, problem.column_names, seconds, "SCIP", interrupted=interrupted)


def places_in(problem: Problem, embeddings: Sequence[Embedding], variables: Sequence[Any] = ()) -> Places:
    """Each row of inputs, with the problem's column for each of its own. A predictor comes after those it reads.

    `variables` are those of the columns, for a problem that was read from a package's model.
    """
    places = []
    for embedding in embeddings:
        key, named = embedding.host.key, isinstance(embedding.model, Problem)
        # Without either, a variable's key is its place, as in highspy.
        keys = problem.column_names if named else map(key, variables) if variables else range(problem.num_columns)
        place = {each: column for column, each in enumerate(keys)}
        if not all(key(each) in place for row in embedding.rows for each in row.variables):
            raise InputError(f"{problem.name} lacks the columns of an embedding. Give the last embedding's `model`.")
        places += [(row, np.array([place[key(each)] for each in row.variables])) for row in embedding.rows]
    return sorted(places, key=lambda placed: placed[0].number)


def checked(problem: Problem, places: Places, x: Floats) -> Floats | None:
    """The point if it is feasible; or else with the predictors' columns computed afresh, if it then is."""
    x = snapped(problem, x)
    if first_violation(problem, x, strict=False):
        x = snapped(problem, completed(x, places))
    return None if first_violation(problem, x, strict=False) else x

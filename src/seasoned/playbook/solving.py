"""From a problem and a plan to a checked result."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Mapping

import numpy as np

from seasoned.errors import InputError
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.default_way import solve_by_default
from seasoned.playbook.neighbourhood import complete
from seasoned.playbook.plan import Plan
from seasoned.playbook.racing import race
from seasoned.problem import Floats, Result
from seasoned.problem.check import first_violation, snapped
from seasoned.solvers import LABELS, Clock


def carry_out(attempt: Attempt, plan: Plan | None, start: Floats | None = None, *, racing: bool = True) -> None:
    """Finish an attempt, by a plan or the default way. Ctrl-C ends it early.

    Several threads run a race, or without `racing` are all left to the solver.
    """
    if plan and plan.is_default and plan.solver == "highs" and not attempt.limits.time_limit:
        racing = False  # Learning found nothing better than HiGHS, which has a parallel search of its own.
    try:
        if start is not None:
            _take_start(attempt, start)
        if racing and attempt.limits.threads > 1 and attempt.problem.integer.any() and not attempt.over:
            race(attempt, plan)
        else:
            (plan.finish if plan else solve_by_default)(attempt)
    except KeyboardInterrupt:
        attempt.clock.interrupt.set()


def result_of(attempt: Attempt, started: float, *, duals: bool = False) -> Result:
    problem = attempt.problem
    row_duals, reduced_costs = _duals(attempt) if duals else (None, None)
    return Result(
        attempt.status,
        attempt.objective,
        attempt.bound,
        attempt.x,
        problem.column_names,
        seconds=time.monotonic() - started,
        solver=LABELS[attempt.solver or "highs"],
        notes=tuple(attempt.notes),
        interrupted=attempt.clock.interrupt.is_set(),
        duals=row_duals,
        reduced_costs=reduced_costs,
    )


def start_vector(attempt: Attempt, values: Mapping[str, float], source: str) -> Floats:
    """A user's start in the order of the columns, with NaN for those that it leaves out."""
    problem = attempt.problem
    try:
        start = np.array([values.get(name, np.nan) for name in problem.column_names], float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source}: a value is not a number ({error}). Give a number for each name.") from None
    if np.isinf(start).any():
        raise InputError(f"{source}: {problem.column_names[np.isinf(start).argmax()]} is infinite. Give it a number.")
    if values and np.isnan(start).all():
        raise InputError(
            f"{source}: none of its names, such as {next(iter(values))}, is a column of {problem.name}. "
            "Give a solution of this model."
        )
    if unknown := values.keys() - set(problem.column_names):
        attempt.note(
            f"{len(unknown)} names in {source} are not columns of the model, such as {min(map(str, unknown))}."
        )
    return start


def _take_start(attempt: Attempt, start: Floats) -> None:
    problem, filled = attempt.problem, np.nan_to_num(start)
    given = problem.integer & ~np.isnan(start)
    if attempt.offer(filled) or (given.any() and complete(attempt, filled, [given], {})) or attempt.over:
        return
    attempt.note(
        f"the start is not used, since it is infeasible: {first_violation(problem, snapped(problem, filled))}."
    )


def _duals(attempt: Attempt) -> tuple[dict[str, float] | None, dict[str, float] | None]:
    """The duals and reduced costs of the LP that is left when the integers are fixed."""
    from seasoned.solvers.relaxation import Relaxation

    problem = attempt.problem
    if attempt.x is None or attempt.clock.interrupt.is_set():
        return None, None
    clock = Clock(interrupt=attempt.clock.interrupt)
    lp = Relaxation(problem.with_fixed(problem.integer, attempt.x)).solve(clock)
    if lp is None:
        attempt.note("there are no duals, since the LP with the integers fixed could not be solved.")
        return None, None
    seen: Counter[str] = Counter()
    duals, taken = dict[str, float](), set(problem.row_names)
    for name, dual in zip(problem.row_names, (lp.duals + 0.0).tolist(), strict=True):
        key = name  # A repeated name gets the first #N that no row has.
        while key in duals or (key != name and key in taken):
            seen[name] += 1
            key = f"{name}#{seen[name] + 1}"
        duals[key] = dual
    return duals, dict(zip(problem.column_names, (lp.reduced_costs + 0.0).tolist(), strict=True))

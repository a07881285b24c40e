"""Turns a guess at the integer columns into a solution, by a short search around it.

Every search is limited by work and not by time, so a rerun gives the same answer.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from seasoned.playbook.attempt import Attempt
from seasoned.playbook.options import Choices, Option
from seasoned.playbook.proving import solve_part
from seasoned.playbook.solver_options import preset, settings_of
from seasoned.problem import Floats, Mask, Problem
from seasoned.problem.check import snapped
from seasoned.solvers import Request

SEARCHES = {"off": "", "local-search": "a local search", "sub-mip": "a small MIP over the doubtful columns"}
STARTS = ("rounded_start", "predicted_start", "nearest_start")

_LOCAL, _SUB_MIP = (dict.fromkeys(STARTS, (search,)) for search in ("local-search", "sub-mip"))
_QUICK = {"restarts": "off", "symmetry": "off", "presolve": "fast"}
PATIENCE = Option("search.patience", {"medium": 40_000, "short": 5000, "long": 200_000, "longer": 1_000_000}, _LOCAL)
MISTAKES = Option(
    "search.mistakes", {value: float(value) for value in ("0.5", "0.1", "1", "2", "6", "20")}, _SUB_MIP, True
)
NODES = Option("search.nodes", {value: int(value) for value in ("200", "1", "20", "2000")}, _SUB_MIP)
SUB_SOLVER = Option(
    "search.solver",
    {
        "highs": preset("highs", **_QUICK, centre="off", branching="light"),
        "lean-highs": preset("highs", **_QUICK, centre="off", branching="pseudocost", heuristics="light"),
        "lean-scip": preset("scip", **_QUICK, heuristics="fast", cuts="off", conflicts="off", branching="pseudocost"),
        "planned": None,
    },
    _SUB_MIP,
    group=True,
)
CONTINUOUS = Option("search.continuous", {"all": 1.0, "half": 0.5, "quarter": 0.25, "tenth": 0.1}, _SUB_MIP)
TIES = Option("search.ties", {"guessed": False, "free": True}, _SUB_MIP, group=True)
OPTIONS = (PATIENCE, MISTAKES, NODES, SUB_SOLVER, CONTINUOUS, TIES)


@dataclass(frozen=True)
class Guess:
    """A value for each column, and for the integer ones the chance that it is wrong."""

    values: Floats
    doubts: Floats


def search_around(attempt: Attempt, guess: Guess, how: str, choices: Choices) -> None:
    if attempt.over:  # The bound of the relaxation can end a search early.
        return
    if how == "local-search":
        search_locally(attempt, guess.values, PATIENCE.meaning(choices), attempt.limits.seed)
        return
    problem, lp = attempt.problem, attempt.lp
    assert lp is not None
    integers = np.flatnonzero(problem.integer)
    surest = integers[np.argsort(guess.doubts[integers], kind="stable")]
    fixed = np.zeros(problem.num_columns, bool)
    fixed[surest[np.cumsum(guess.doubts[surest]) <= MISTAKES.meaning(choices)]] = True
    if TIES.meaning(choices):  # In a degenerate relaxation, a whole column with no price could as well be another.
        fixed &= np.abs(lp.reduced_costs) > 1e-9
    values = np.where(problem.integer, np.round(guess.values), lp.x)
    # Continuous columns that the relaxation prices far out of its optimum only slow the small MIP down.
    prices = np.abs(lp.reduced_costs) * ~problem.integer
    if prices.any():
        fixed |= prices > np.quantile(prices[prices > 0], CONTINUOUS.meaning(choices))
    if attempt.x is not None:  # Leave room for the solution in hand, so that the search can only improve on it.
        fixed &= attempt.x == values
    # If the guesses contradict each other, those that the relaxation shares are sure to leave it feasible.
    shared = fixed & problem.integer & (np.abs(values - lp.x) < 1e-6)
    complete(attempt, values, [fixed] if (shared == fixed).all() else [fixed, shared], choices)


def complete(attempt: Attempt, values: Floats, fixings: Sequence[Mask], choices: Choices) -> bool:
    """Fix columns at `values` and solve for the rest, trying each set of columns until one gives a solution."""
    problem = attempt.problem
    settings = SUB_SOLVER.meaning(choices) or choices
    if problem.blocks:
        settings = preset("scip", **_QUICK)
    request = Request(problem, attempt.limits, attempt.clock, settings_of(settings), nodes=NODES.meaning(choices))
    point = snapped(problem, values)
    for fixed in fixings:
        answers = solve_part(attempt, settings.get("solver", "highs"), request, fixed, point)
        if [answer for answer in answers if answer.x is not None and attempt.offer(answer.x)]:
            return True
    return False


def is_stepwise(problem: Problem) -> bool:
    """Whether the local search suits it. It moves in whole steps, so a continuous column must lie between 0 and 1."""
    return not problem.blocks and bool((problem.integer | (problem.upper - problem.lower <= 1)).all())


def search_locally(attempt: Attempt, values: Floats, patience: int, seed: int) -> None:
    from seasoned.playbook.local_search import improve  # Only plans that use it pay for starting Numba.

    if attempt.problem.blocks:
        return
    # A quick first solution settles most columns, and the long search then runs on the few that are left.
    for flips in (patience // 8, patience):
        problem = attempt.problem
        if attempt.x is not None and not attempt.over:
            problem = problem.with_fixed(attempt.settled_columns(), attempt.x)
        if not attempt.over:
            found = improve(problem, values, attempt.objective, attempt.bound, flips, seed, attempt.clock)
            values = found if attempt.offer(found) and found is not None else values

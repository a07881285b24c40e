"""Solves the whole problem at a solver's defaults, and tries harder while the answer fails the check."""

from __future__ import annotations

from dataclasses import replace
from itertools import product

import numpy as np

from seasoned.errors import SolverError
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.proving import ask
from seasoned.problem import Problem
from seasoned.problem.blocks import QuadraticObjective
from seasoned.problem.check import first_violation, snapped
from seasoned.solvers import LABELS, Answer, Request, default_solvers


def solve_by_default(
    attempt: Attempt, first: str | None = None, *, any_solution: bool = False, afresh: bool = False
) -> None:
    """Each default solver gets a try, and then one with tighter tolerances, until the matter is settled.

    `any_solution` stops at the first. `afresh` withholds the solution in hand, since solvers skip some heuristics
    once they have one, however poor.
    """
    problem, near_misses = attempt.problem, list[Answer]()
    solvers = sorted(default_solvers(problem), key=lambda name: name != first)
    for name, tight in product(solvers, (False, True)):
        if attempt.over:
            break
        attempt.solver = name
        request = Request(problem, attempt.limits, attempt.clock, tight=tight, log=attempt.log)
        if not afresh:
            request = replace(request, start=attempt.x, better=attempt.catch_up if attempt.team else None)
        answer = _first_solution(attempt, request) if any_solution else _whole_answer(attempt, request)
        # Only SCIP takes blocks, and with tight tolerances it may refuse a model whose data were merely rounded.
        if answer.status == "infeasible" and attempt.x is None and not (problem.blocks and near_misses):
            attempt.verdict, attempt.bound = "infeasible", None
        if not (any_solution and attempt.x is not None):
            attempt.accept(answer)
        if attempt.verdict or (attempt.x is not None and (any_solution or answer.status == "stopped")):
            return
        if answer.x is not None and not first_violation(problem, snapped(problem, answer.x), strict=False):
            near_misses.append(answer)
        if answer.status != "stopped":
            attempt.bound = None
        elif not attempt.out_of_time:
            return
    if attempt.verdict is None and (attempt.out_of_time or not attempt.clock.stopped):
        _last_resort(attempt, near_misses)


def _first_solution(attempt: Attempt, request: Request) -> Answer:
    """The first alone is kept: what else the solver finds before it stops differs from run to run."""
    clock = attempt.clock.until(lambda: attempt.x is not None)
    request = replace(request, clock=clock, on_solution=lambda x: attempt.x is None and attempt.offer(x))
    return _resolved(attempt, request)


def _whole_answer(attempt: Attempt, request: Request) -> Answer:
    return _resolved(attempt, replace(request, on_solution=attempt.offer if attempt.clock.alarms else None))


def _resolved(attempt: Attempt, request: Request) -> Answer:
    """Ask the solver. Where it says "unbounded or infeasible", find out which."""
    if (answer := ask(attempt.solver, request)).status != "no_optimum":
        return answer
    if attempt.x is None:
        answer = ask(attempt.solver, replace(request, problem=_without_objective(request.problem)))
        if answer.status in ("infeasible", "no_optimum"):
            return Answer("infeasible")
        if answer.x is None or not attempt.offer_repaired(answer.x):
            return Answer("stopped" if answer.status == "stopped" else "failed")
    if not attempt.relax() and attempt.clock.stopped:
        return Answer("stopped")
    if all(prices.value is None for prices in attempt.prices):  # Otherwise the solver has lost its way.
        attempt.conclude_unbounded()
    return Answer("failed")


def _last_resort(attempt: Attempt, near_misses: list[Answer]) -> None:
    if near_misses:
        attempt.accept_loosely(near_misses[-1])
    if attempt.over:
        return
    if attempt.x is None:
        solvers = " or ".join(LABELS[name] for name in default_solvers(attempt.problem))
        raise SolverError(
            f"{attempt.problem.name}: no answer from {solvers} passes the check. "
            "Rescale the model, so that its largest and smallest numbers are closer together."
        )
    attempt.note("no solver's proof of optimality passes the check. The model may be badly scaled.")


def _without_objective(problem: Problem) -> Problem:
    blocks = tuple(block for block in problem.blocks if not isinstance(block, QuadraticObjective))
    return replace(problem, cost=np.zeros(problem.num_columns), blocks=blocks)

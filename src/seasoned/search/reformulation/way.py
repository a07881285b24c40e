"""Another way to solve the same problem."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from seasoned.errors import SeasonedError
from seasoned.problem.check import first_violation, snapped
from seasoned.solvers import Answer, Request
from seasoned.solvers.protocol import Solve
from seasoned.solvers.scaling import objective_unit


@dataclass(frozen=True)
class Way:
    name: str
    features: Mapping[str, float]  # Of the structure that it exploits.
    solve: Solve  # Takes and answers for the problem as written. It may answer `failed`.


def checked(solve: Solve, request: Request) -> Answer:
    """The answer, or `failed` if its point is infeasible or a known point refutes its bound."""
    problem = request.problem
    try:
        answer = solve(request)
    except SeasonedError:
        return Answer("failed")
    if answer.x is not None and first_violation(problem, snapped(problem, answer.x), strict=False):
        return Answer("failed")
    known = [problem.objective(x) for x in (answer.x, request.start) if x is not None]
    bound, unit = answer.bound, objective_unit(problem)
    if bound is not None and any(problem.sign * (bound - value) > 1e-6 * max(abs(value), unit) for value in known):
        return Answer("failed")
    return answer

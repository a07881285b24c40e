"""The check that every answer passes before it is returned."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seasoned.problem.blocks import excess
from seasoned.problem.model import Problem
from seasoned.problem.sparse import Floats

# Absolute for values up to 1, and relative beyond, as in SCIP. HiGHS takes the same number as absolute throughout.
TOLERANCE = 1e-6
# On a budget of millions a relative tolerance forgives whole units, and a search would find the point that takes them.
# So the strict check is absolute for rows up to this size, and forgives only rounding beyond it.
STRICT_UNIT = 1e6


@dataclass(frozen=True)
class Violation:
    what: str
    name: str
    amount: float

    def __str__(self) -> str:
        return f"{self.what} {self.name} is violated by {self.amount:.3g}"


def first_violation(problem: Problem, x: Floats, *, strict: bool = True) -> Violation | None:
    """The worst violation of the first kind that `x` has, or None if it is feasible."""
    unit = STRICT_UNIT if strict else 1
    for what, names, amounts in (
        ("the bound of", problem.column_names, excess(x, problem.lower, problem.upper)),
        ("integrality of", problem.column_names, np.abs(x - np.round(x)) * problem.integer),
        ("row", problem.row_names, excess(problem.matrix @ x, problem.row_lower, problem.row_upper, unit)),
        *((block.label, block.names, block.violations(x)) for block in problem.blocks),
    ):
        if not (amounts <= TOLERANCE).all():  # Written so that NaN fails.
            worst = int(amounts.argmax())
            return Violation(what, names[worst], float(amounts[worst]))
    return None


def with_whole_bounds(problem: Problem) -> Problem:
    """The same problem, with the bounds of integer columns at the whole numbers that solvers take them for."""
    return replace(
        problem,
        lower=np.where(problem.integer, np.ceil(problem.lower - TOLERANCE) + 0.0, problem.lower),
        upper=np.where(problem.integer, np.floor(problem.upper + TOLERANCE), problem.upper),
    )


def snapped(problem: Problem, x: Floats) -> Floats:
    """`x` inside its bounds, with whole numbers in the integer columns. This is the point that is checked."""
    inside = np.clip(x, problem.lower, problem.upper)
    return np.where(problem.integer, np.round(inside), inside) + 0.0  # Adding zero turns -0.0 into 0.0.

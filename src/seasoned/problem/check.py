"""The check that every answer passes before it is returned."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seasoned.problem.blocks import excess
from seasoned.problem.model import Problem
from seasoned.problem.sparse import Floats

# Absolute for values up to 1, and relative beyond. It is the default of both SCIP and HiGHS.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class Violation:
    what: str
    name: str
    amount: float

    def __str__(self) -> str:
        return f"{self.what} {self.name} is violated by {self.amount:.3g}"


def first_violation(problem: Problem, x: Floats) -> Violation | None:
    """The worst violation of the first kind that `x` has, or None if it is feasible."""
    for what, names, amounts in (
        ("the bound of", problem.column_names, excess(x, problem.lower, problem.upper)),
        ("integrality of", problem.column_names, np.abs(x - np.round(x)) * problem.integer),
        ("row", problem.row_names, excess(problem.matrix @ x, problem.row_lower, problem.row_upper)),
        *((block.label, block.names, block.violations(x)) for block in problem.blocks),
    ):
        if not (amounts <= TOLERANCE).all():  # Written so that NaN fails.
            worst = int(amounts.argmax())
            return Violation(what, names[worst], float(amounts[worst]))
    return None


def snapped(problem: Problem, x: Floats) -> Floats:
    """`x` inside its bounds, with whole numbers in the integer columns. This is the point that is checked."""
    inside = np.clip(x, problem.lower, problem.upper)
    return np.where(problem.integer, np.round(inside), inside) + 0.0  # Adding zero turns -0.0 into 0.0.

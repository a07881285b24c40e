"""Rows that a solver does not see until a point violates them."""

from __future__ import annotations

import numpy as np

from seasoned.problem.blocks import excess
from seasoned.problem.check import STRICT_UNIT, TOLERANCE
from seasoned.problem.model import Problem
from seasoned.problem.sparse import Floats, Ints, Mask


class HeldRows:
    """The rows of a problem that are still held back. `mask` is updated in place as they are released."""

    def __init__(self, problem: Problem, mask: Mask) -> None:
        self.problem = problem
        self.mask = mask

    def __bool__(self) -> bool:
        return bool(self.mask.any())

    def violations(self, x: Floats) -> Floats:
        if not self:
            return np.zeros(len(self.mask))
        amounts = excess(self.problem.matrix @ x, self.problem.row_lower, self.problem.row_upper, STRICT_UNIT)
        return np.where(self.mask & (amounts > TOLERANCE / 2), amounts, 0)

    def satisfied(self, x: Floats) -> bool:
        return not self.violations(x).any()

    def release(self, x: Floats) -> Ints:
        """Stop holding the rows that `x` violates, and return them.

        A poor point violates far more rows than ever matter, so one call takes only the worst of them.
        """
        amounts = self.violations(x)
        violated = np.flatnonzero(amounts)
        most = max(200, np.count_nonzero(~self.mask) // 2)
        rows = np.sort(violated[np.argsort(-amounts[violated], kind="stable")[:most]])
        self.mask[rows] = False
        return rows

    def relaxation(self) -> Problem:
        return self.problem.with_rows(np.flatnonzero(~self.mask)) if self else self.problem

    def locks(self) -> tuple[Mask, Mask]:
        """The columns that could violate a held row by falling, and those that could by rising."""
        matrix = self.problem.matrix
        has_lower = np.repeat(self.mask & np.isfinite(self.problem.row_lower), matrix.lengths)
        has_upper = np.repeat(self.mask & np.isfinite(self.problem.row_upper), matrix.lengths)
        down, up = np.zeros((2, matrix.width), bool)
        down[matrix.columns[np.where(matrix.values > 0, has_lower, has_upper)]] = True
        up[matrix.columns[np.where(matrix.values > 0, has_upper, has_lower)]] = True
        return down, up

"""The inputs that may be chosen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from seasoned.embedding.direct.boxes import Rows, propagate
from seasoned.embedding.direct.simplex import feasible_point
from seasoned.errors import InputError
from seasoned.predictors import Input, Network, Predictor, TreeEnsemble
from seasoned.problem import Floats, Ints, Mask

INFEASIBLE = 2  # As `scipy.optimize.milp` says it.


@dataclass(frozen=True, eq=False)
class Region:
    """Bounds and rows over columns: one for each numeric input, and a binary one for each category."""

    inputs: Sequence[Input]
    lower: Floats
    upper: Floats
    integer: Mask
    matrix: Floats
    row_lower: Floats
    row_upper: Floats
    anchor: Floats | None = None  # Of the points in a box that are equally good, the nearest to this is preferred.

    @cached_property
    def starts(self) -> Ints:
        """The first column of each input, and then the number of columns."""
        return column_starts(self.inputs)

    @property
    def side_rows(self) -> slice:
        """The user's own rows. Before them, a row for each categorical input picks one category."""
        return slice(sum(len(each.categories) > 1 for each in self.inputs), None)

    @cached_property
    def rows(self) -> Rows:
        sizes = np.abs(self.matrix) @ np.minimum(np.maximum(-self.lower, self.upper), 1e100)
        return Rows(self.matrix, self.row_lower, self.row_upper, self.integer, np.minimum(1e-3 * sizes, 100))

    def codes(self, x: Floats) -> Floats:
        """What the predictor reads, from the columns, which run along the last axis."""
        codes = x[..., self.starts[:-1]] + 0.0
        for place, each in enumerate(self.inputs):
            if each.categories:
                codes[..., place] = x[..., self.starts[place] : self.starts[place + 1]].argmax(axis=-1)
        return codes

    def columns(self, codes: Floats) -> Floats:
        pairs = zip(self.inputs, codes, strict=True)
        return (
            np.hstack([np.arange(len(each.categories)) == code if each.categories else code for each, code in pairs])
            + 0.0
        )

    def holds(self, x: Floats, slack: float = 0.0) -> bool:
        """Whether the point satisfies the rows, to rounding or else to the `slack` that a solver allows itself."""
        rows = self.rows
        if slack:
            slacks = slack * np.maximum(np.abs(self.matrix) @ np.abs(x), 1)
            rows = rows._replace(lower=rows.lower - slacks, upper=rows.upper + slacks)
        return propagate(rows, x.copy(), x.copy())

    def vertex_in(self, low: Floats, high: Floats) -> Floats | None:
        """A point of the box that satisfies the rows, though maybe not with whole numbers."""
        found = feasible_point(self.matrix, self.row_lower, self.row_upper, low, high, x := np.zeros(len(low)))
        return np.clip(x, low, high) if found else None

    def point_in(self, low: Floats, high: Floats) -> Floats | None:
        """A feasible point of the box, if rounding finds one. It keeps off the edges as far as the rows let it."""
        middle = np.clip(low / 2 + high / 2 if self.anchor is None else self.anchor, low, high)
        if self.holds(rounded := np.where(self.integer, np.round(middle), middle)):
            return rounded
        for share in (0.5, 0.98, 1):
            inner = [
                side if share == 1 else np.where(self.integer, side, middle + share * (side - middle))
                for side in (low, high)
            ]
            x = self.vertex_in(*inner)
            if x is not None and self.integer.any():
                x = self.vertex_in(*np.where(self.integer, np.round(x), inner))
            if x is not None and self.holds(x):
                return x
        return None

    def bounded(self, core: TreeEnsemble | Network) -> Region | None:
        """The same with finite bounds, where the rows imply them or the predictor does not mind. None if empty."""
        box, free = np.array([self.lower, self.upper]), np.abs(self.matrix).sum(axis=0) == 0
        if (self.lower > self.upper).any():
            return None
        for side, column in np.argwhere(np.isinf(box)):
            sign, feature = 2 * side - 1, int(np.searchsorted(self.starts, column))
            if not free[column]:
                box[side, column] = self._extreme(column, sign)
                if box[side, column] == -sign * np.inf:
                    return None
            elif (marks := _marks(core, feature, column)) is not None:
                marks = np.append(marks, box[:, column])
                far = (sign * marks[np.isfinite(marks)]).max(initial=0)
                box[side, column] = sign * np.ceil(far + max(1, far))
            if np.isinf(box[side, column]):
                name, end = self.inputs[feature].name, ("lower", "upper")[side]
                raise InputError(f"The input {name} has no {end} bound, and the constraints imply none. Give it one.")
        region = replace(self, lower=box[0], upper=box[1])
        return region if propagate(region.rows, region.lower, region.upper) else None

    def is_empty(self) -> bool:
        """True if a MIP solver soon proves that no point meets the rows."""
        if not len(self.matrix[self.side_rows]):
            return False
        return self._least(np.zeros(len(self.lower)), self.integer, time_limit=10).status == INFEASIBLE

    @cached_property
    def _units(self) -> Floats:
        """In which to count each column. A solver drops a coefficient of 1e-9, however large its input."""
        largest = np.abs(self.matrix).max(axis=0)
        return 1 / np.where(self.integer | (largest == 0), 1, largest)

    def _least(self, cost: Floats, integer: Mask | None = None, **options: Any) -> Any:
        from scipy import optimize  # Slow to import, and seldom needed.

        rows = optimize.LinearConstraint(self.matrix * self._units, self.row_lower, self.row_upper)
        bounds = self.lower / self._units, self.upper / self._units
        return optimize.milp(cost, constraints=rows, bounds=bounds, integrality=integer, options=options)

    def _extreme(self, column: int, sign: int) -> float:
        result = self._least(-sign * (np.arange(len(self.lower)) == column), presolve=False)
        if not result.success:
            return -sign * np.inf if result.status == INFEASIBLE else sign * np.inf
        end = result.x[column]
        return (end + sign * 1e-7 * (1 + abs(end))) * self._units[column]  # The rows themselves are what binds.


def column_starts(inputs: Sequence[Input]) -> Ints:
    return np.cumsum([0, *(len(each.categories) or 1 for each in inputs)])


def is_read(predictor: Predictor, feature: int) -> bool:
    """False for a numeric input that has no effect, such as a column that a pipeline drops."""
    marks = _marks(predictor.core, feature, column_starts(predictor.inputs)[feature])
    return marks is None or len(marks) > 0


def _marks(core: TreeEnsemble | Network, feature: int, column: int) -> Floats | None:
    """Values of a numeric input beyond which the scores stay the same, if there are such."""
    if isinstance(core, Network):
        return None if any(layer.weights[:, [column]].count_nonzero() for layer in core.layers) else np.zeros(0)
    return (
        None if core.slopes is not None and core.slopes[..., feature].any() else core.threshold[core.feature == feature]
    )

"""What the duals of the relaxation prove: a bound, and columns that no better solution can move."""

from __future__ import annotations

import math

import numpy as np

from seasoned.problem import Floats, Mask, Problem


def objective_step(problem: Problem) -> float:
    """The least amount by which two solutions can differ in objective, or 0 if that is not known."""
    costs = problem.cost[problem.cost != 0]
    whole = problem.integer[problem.cost != 0].all() and (costs == np.round(costs)).all()
    return float(np.gcd.reduce(costs.astype(np.int64))) if whole and (np.abs(costs) < 2**40).all() else 0.0


class DualBound:
    """The Lagrangian bound of a problem with a linear objective.

    It is worked out here from the duals, so it is valid however inexact the solver's were.
    """

    def __init__(self, problem: Problem, duals: Floats) -> None:
        self._problem, self._step = problem, objective_step(problem)
        sides = np.where(problem.sign * duals > 0, problem.row_lower, problem.row_upper)
        rows = np.flatnonzero(np.isfinite(sides) & (duals != 0))
        prices, priced = problem.sign * duals[rows], problem.matrix.take(rows)
        terms = priced.values * np.repeat(prices, priced.lengths)
        reduced = problem.sign * problem.cost - priced.per_column(terms)
        # A basic column's reduced cost is zero but for rounding, and its bound may be infinite.
        reduced[np.abs(reduced) <= 1e-12 * (np.abs(problem.cost) + priced.per_column(np.abs(terms)))] = 0
        self._reduced = reduced
        self._cheapest = np.select([reduced > 0, reduced < 0], [problem.lower, problem.upper], 0)
        parts = np.concatenate([prices * sides[rows], reduced * self._cheapest])
        self._least = float(parts.sum())  # Of the cost to be minimized, without the offset.
        self._margin = 1e-6 * (1 + float(np.abs(parts).sum()))

    @property
    def value(self) -> float | None:
        """In the problem's own sense, and rounded to the next objective value that a solution can have."""
        if not math.isfinite(self._least):
            return None
        rounded = math.ceil((self._least - self._margin) / self._step) * self._step if self._step else -math.inf
        return self._problem.sign * max(self._least, rounded) + self._problem.offset

    def settled_columns(self, x: Floats) -> Mask:
        """Integer columns that have their value in the feasible point `x` in every solution better than `x`."""
        problem = self._problem
        room = (problem.sign * problem.cost * x).sum() - self._step - self._least + self._margin
        return problem.integer & (x == self._cheapest) & (np.abs(self._reduced) > max(room, 0))

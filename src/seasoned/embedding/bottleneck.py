"""An objective that is the worst of many things: one column, which each of several rows holds back."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seasoned.problem import Floats, Ints, Problem, SparseRows

# The pieces of a row's slack, as shares of the slack that is aimed at, and what a unit of each is worth.
WIDTHS, WORTHS = np.array([0.1, 0.3, 0.6]), np.array([16.0, 4.0, 1.0])


@dataclass(frozen=True, eq=False)
class Bottleneck:
    """A small change seldom improves such an objective, since the next worst row takes over. But it can add slack."""

    problem: Problem
    column: int
    direction: float  # In which the column improves.
    rows: Ints
    rates: Floats  # At which that moves each row.

    @classmethod
    def of(cls, problem: Problem) -> Bottleneck | None:
        """None for any other objective."""
        columns, matrix = np.flatnonzero(problem.cost), problem.matrix
        if len(columns) != 1 or problem.integer[columns[0]] or problem.blocks:
            return None
        direction, entries = -problem.sign * np.sign(problem.cost[columns[0]]), matrix.columns == columns[0]
        rows, rates = matrix.rows[entries], direction * matrix.values[entries]
        behind = np.where(rates > 0, problem.row_lower[rows], problem.row_upper[rows])
        holding = len(rows) > 1 and rates.all() and np.isinf(behind).all()
        return cls(problem, int(columns[0]), direction, rows, rates) if holding else None

    def slacks(self, x: Floats) -> Floats:
        """How much further each row would let the column go."""
        limits = np.where(self.rates > 0, self.problem.row_upper[self.rows], self.problem.row_lower[self.rows])
        return (limits - (self.problem.matrix @ x)[self.rows]) / self.rates

    def tightened(self, x: Floats) -> Floats:
        """The point with the column as far as the rows let it go."""
        x, at = x.copy(), self.column
        x[at] = np.clip(x[at] + self.direction * self.slacks(x).min(), self.problem.lower[at], self.problem.upper[at])
        return x

    def levelling(self, x: Floats, aim: float) -> tuple[Problem, Floats]:
        """The problem of giving each row the slack `aim`, the tightest first, and `x` as a point of it.

        The column stays where it is. New columns hold the pieces of each slack, and the objective is what they lack.
        """
        problem, matrix, count = self.problem, self.problem.matrix, len(self.rows)
        widths, worths = np.tile(WIDTHS, count), np.tile(WORTHS, count)
        entries = (
            np.append(matrix.rows, np.repeat(self.rows, len(WIDTHS))),
            np.append(matrix.columns, len(x) + np.arange(len(widths))),
            np.append(matrix.values, aim * np.repeat(self.rates, len(WIDTHS))),
        )
        held = problem.with_fixed(np.arange(len(x)) == self.column, x)
        wider = replace(
            problem,
            cost=np.append(np.zeros(len(x)), -worths),
            offset=float(worths @ widths),
            maximize=False,
            lower=np.append(held.lower, 0 * widths),
            upper=np.append(held.upper, widths),
            integer=np.pad(problem.integer, (0, len(widths))),
            matrix=SparseRows.from_entries(*entries, (problem.num_rows, len(x) + len(widths))),
            column_names=[*problem.column_names, *["slack"] * len(widths)],
        )
        filled = np.clip(self.slacks(x)[:, None] / aim - (np.cumsum(WIDTHS) - WIDTHS), 0, WIDTHS)
        return wider, np.append(x, filled)

"""A quadratic objective as SCIP's users must write it: a free column, which one quadratic row holds up."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from seasoned.problem import Floats, Problem
from seasoned.problem.blocks import QuadraticObjective, QuadraticRows
from seasoned.solvers import Answer, Request
from seasoned.solvers.protocol import Solve


@dataclass(frozen=True)
class Epigraph:
    written: Problem
    column: int
    problem: Problem  # With the row as its objective, and that column left at zero.

    def solve(self, solve: Solve, request: Request) -> Answer:
        report, start = request.on_solution, request.start
        inner = replace(
            request,
            problem=self.problem,
            start=None if start is None else np.clip(start, self.problem.lower, self.problem.upper),
            on_solution=(lambda x: report(self._completed(x))) if report else None,
        )
        answer = solve(inner)
        return answer if answer.x is None else replace(answer, x=self._completed(answer.x))

    def _completed(self, x: Floats) -> Floats:
        whole = np.where(self.problem.integer, x.round(), x)
        missing = self.problem.objective(whole) - self.written.objective(whole)
        whole[self.column] = missing / self.written.cost[self.column]
        return whole


def epigraph_of(problem: Problem) -> Epigraph | None:
    row = problem.blocks[0] if len(problem.blocks) == 1 else None
    if not isinstance(row, QuadraticRows) or len(row.matrix) != 1:
        return None
    linear = row.matrix.per_column(row.matrix.values)
    free = np.isinf(problem.lower) & np.isinf(problem.upper) & ~problem.integer & (problem.cost * linear != 0)
    free[np.concatenate([problem.matrix.columns, row.products.first, row.products.second])] = False
    if not free.any():
        return None
    column = int(free.argmax())
    price = problem.cost[column] / linear[column]
    side = row.lower[0] if problem.sign * price > 0 else row.upper[0]  # The one that the objective presses on.
    if np.isinf(side):
        return None
    alone = np.arange(problem.num_columns) == column
    substituted = replace(
        problem.with_fixed(alone, np.zeros(len(alone))),
        cost=np.where(alone, 0, problem.cost - price * linear),
        offset=problem.offset + price * side,
        blocks=(QuadraticObjective(replace(row.products, values=-price * row.products.values)),),
    )
    return Epigraph(problem, column, substituted)

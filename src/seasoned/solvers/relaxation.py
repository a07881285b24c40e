"""The linear relaxation of a problem, on HiGHS."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seasoned.problem import Floats, Problem
from seasoned.problem.held_rows import HeldRows
from seasoned.solvers import highs
from seasoned.solvers.protocol import Clock


@dataclass(frozen=True)
class LpSolution:
    """An optimal vertex. Duals and reduced costs are rates of change of the objective, in its own sense."""

    x: Floats
    duals: Floats
    reduced_costs: Floats
    objective: float


def solve_relaxation(problem: Problem, clock: Clock, held: HeldRows | None = None) -> LpSolution | None:
    """The optimum without integrality and blocks, or None if there is none or time ran out.

    Rows in `held` are loaded, and released, only as far as the optimum needs them.
    """
    held = HeldRows(problem, np.zeros(problem.num_rows, bool) if held is None else held.mask)
    loaded = np.flatnonzero(~held.mask)
    solver = highs.load(held.relaxation(), {"threads": 1}, integer=False)
    while highs.run(solver, clock) == highs.Status.kOptimal:
        solution = solver.getSolution()
        x = np.array(solution.col_value)
        rows = held.release(x)
        if not len(rows):
            duals = np.zeros(problem.num_rows)
            duals[loaded] = solution.row_dual
            return LpSolution(x, duals, np.array(solution.col_dual), solver.getObjectiveValue())
        added = problem.matrix.take(rows)
        sides = problem.row_lower[rows], problem.row_upper[rows]
        solver.addRows(len(rows), *sides, len(added.values), added.starts[:-1], added.columns, added.values)
        loaded = np.concatenate([loaded, rows])
    return None

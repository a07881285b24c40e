"""The linear relaxation of a problem, on HiGHS."""

from __future__ import annotations

from dataclasses import dataclass

import highspy
import numpy as np

from seasoned.problem import Floats, Ints, Problem, SparseRows
from seasoned.problem.held_rows import HeldRows
from seasoned.problem.sparse import starts_of
from seasoned.solvers import highs
from seasoned.solvers.protocol import AT_LOWER, AT_UPPER, BASIC, Basis, Clock
from seasoned.solvers.scaling import in_unit, objective_unit

STEEPEST_EDGE = 2


@dataclass(frozen=True)
class LpSolution:
    """An optimal vertex. Duals and reduced costs are rates of change of the objective, in its own sense."""

    x: Floats
    duals: Floats
    reduced_costs: Floats
    objective: float


class Relaxation:
    """A problem without integrality and blocks. Rows in `held` are loaded, and released, only as an optimum needs them.

    A `basis` to start from may be wrong in any way. HiGHS repairs it.
    """

    def __init__(self, problem: Problem, held: HeldRows | None = None, basis: Basis | None = None) -> None:
        self.held = HeldRows(problem, np.zeros(problem.num_rows, bool) if held is None else held.mask)
        if basis is not None:
            self.held.mask &= basis[problem.num_columns :] == BASIC
        self._loaded = np.flatnonzero(~self.held.mask)
        self._unit = objective_unit(problem)
        self._highs = highs.load(in_unit(self.held.relaxation(), self._unit), {"threads": 1}, integer=False)
        if basis is not None:
            self._start_from(basis[: problem.num_columns], basis[problem.num_columns :][self._loaded])

    def solve(self, clock: Clock) -> LpSolution | None:
        """The optimum, or None if there is none or time ran out."""
        while highs.run(self._highs, clock) == highs.Status.kOptimal:
            solution = self._highs.getSolution()
            x = np.array(solution.col_value)
            if not len(rows := self.held.release(x)):
                duals = np.zeros(len(self.held.mask))
                duals[self._loaded] = solution.row_dual
                unit, reduced_costs = self._unit, np.array(solution.col_dual)
                return LpSolution(x, unit * duals, unit * reduced_costs, unit * self._highs.getObjectiveValue())
            self._load(rows)
        return None

    def add_cuts(self, cuts: SparseRows, lower: Floats) -> None:
        """Append rows to the problem, which is then `held.problem`."""
        problem, mask = self.held.problem, self.held.mask
        self.held = HeldRows(problem.with_cuts(cuts, lower), np.append(mask, np.zeros(len(cuts), bool)))
        self._load(problem.num_rows + np.arange(len(cuts)))

    def aim(self, cost: Floats) -> None:
        """Minimize this in place of the problem's objective."""
        self._unit = 1.0
        self._highs.changeColsCost(len(cost), np.arange(len(cost)), self.held.problem.sign * cost)

    def basis(self) -> Basis:
        found, rows = self._highs.getBasis(), np.full(len(self.held.mask), BASIC)
        rows[self._loaded] = list(map(int, found.row_status))
        states = np.concatenate([list(map(int, found.col_status)), rows])
        return np.where(states > AT_UPPER, AT_LOWER, states).astype(np.int8)  # A free column that rests at zero.

    def tableau(self, columns: Ints) -> tuple[SparseRows, Ints]:
        """Those of the columns that are basic, and for each the weights of the rows that sum to its tableau row."""
        basic = self._highs.getBasicVariables()[1]
        places, rows, weights = np.flatnonzero(np.isin(basic, columns)), [np.zeros(0, int)], [np.zeros(0)]
        for place in places.tolist():
            inverse = self._highs.getBasisInverseRow(place)[1]
            rows.append(np.flatnonzero(np.abs(inverse) > 1e-11))
            weights.append(inverse[rows[-1]])
        starts, entries = starts_of(np.array(list(map(len, rows[1:])), int)), self._loaded[np.concatenate(rows)]
        return SparseRows(starts, entries.astype(np.int32), np.concatenate(weights), len(self.held.mask)), basic[places]

    def _load(self, rows: Ints) -> None:
        problem = self.held.problem
        added, sides = problem.matrix.take(rows), (problem.row_lower[rows], problem.row_upper[rows])
        self._highs.addRows(len(rows), *sides, len(added.values), added.starts[:-1], added.columns, added.values)
        self._loaded = np.concatenate([self._loaded, rows])

    def _start_from(self, columns: Basis, rows: Basis) -> None:
        basis, states = highspy.HighsBasis(), np.array(list(map(highspy.HighsBasisStatus, range(3))), object)
        basis.col_status, basis.row_status, basis.alien = states[columns].tolist(), states[rows].tolist(), True
        self._highs.setBasis(basis)
        # Left to choose, HiGHS spares itself the weights of a given basis, and then takes twice the pivots.
        self._highs.setOptionValue("simplex_dual_edge_weight_strategy", STEEPEST_EDGE)

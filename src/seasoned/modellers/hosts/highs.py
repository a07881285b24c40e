"""highspy."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
from highspy import HighsModelStatus, HighsStatus, HighsVarType, kSolutionStatusFeasible
from highspy.highs import highs_linear_expression, highs_var

from seasoned.errors import SolverError
from seasoned.modellers.hosts.protocol import (
    ROWS_READ,
    WIDEST_RATIO,
    Domain,
    Host,
    Part,
    Row,
    Terms,
    Wanted,
    is_extreme,
)
from seasoned.solvers.highs import SMALLEST_ENTRY


class Adapter(Host):
    label = "highspy"
    widest_ratio = WIDEST_RATIO

    def terms(self, expression: Any) -> Terms | None:
        if isinstance(expression, highs_var):
            return [(expression, 1)], 0
        if not isinstance(expression, highs_linear_expression) or expression.bounds is not None:
            return None
        variables = [highs_var(index, self.model) for index in expression.idxs]
        return zip(variables, expression.vals, strict=True), expression.constant or 0

    def domain(self, variable: Any) -> Domain:
        _, _, lower, upper, _ = self.model.getCol(variable.index)
        _, kind = self.model.getColIntegrality(variable.index)
        if kind in (HighsVarType.kSemiContinuous, HighsVarType.kSemiInteger):
            lower = min(lower, 0)
        return lower, upper, kind in (HighsVarType.kInteger, HighsVarType.kSemiInteger)

    def owns(self, variable: Any) -> bool:
        return variable.highs == self.model and variable.index < self.model.getNumCol()

    def key(self, variable: Any) -> Hashable:
        return variable.index

    def last_rows(self, wanted: Wanted) -> Iterator[Row]:
        if len(rows := np.arange(self.model.getNumRow(), dtype=np.int32)[-ROWS_READ:]):
            _, _, lower, upper, entries = self.model.getRows(len(rows), rows)
            _, starts, columns, values = self.model.getRowsEntries(len(rows), rows)
            ends = np.append(starts[1:], entries)
            for row in np.flatnonzero(wanted(ends - starts, lower == upper)):
                own = slice(starts[row], ends[row])
                yield [highs_var(column, self.model) for column in columns[own]], values[own], lower[row], upper[row]

    def add(self, part: Part) -> Sequence[Any]:
        model, problem, matrix, new = self.model, part.problem, part.problem.matrix, slice(len(part.known), None)
        added = model.getNumCol() + np.arange(problem.num_columns - len(part.known), dtype=np.int32)
        places = np.concatenate([[variable.index for variable in part.known], added]).astype(np.int32)
        integers = added[problem.integer[new]]
        entries = len(matrix.values), matrix.starts[:-1], places[matrix.columns], matrix.values
        if is_extreme(problem.upper - problem.lower)[: len(part.known)].any():  # Or presolve drops terms beside it.
            model.setOptionValue("small_matrix_value", SMALLEST_ENTRY)
        if HighsStatus.kError in (
            model.addVars(len(added), problem.lower[new], problem.upper[new]),
            model.changeColsIntegrality(len(integers), integers, np.ones(len(integers), np.uint8)),
            model.addRows(problem.num_rows, problem.row_lower, problem.row_upper, *entries),
        ):
            raise SolverError("HiGHS refused the predictor's rows. Give its inputs tighter bounds, or rescale them.")
        return [*part.known, *(highs_var(index, model) for index in added.tolist())]

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        model = self.model
        given = model.getModelStatus() == HighsModelStatus.kNotset and model.getSolution().value_valid  # By Seasoned.
        found = given or model.getInfo().primal_solution_status == kSolutionStatusFeasible
        return model.vals(variables) if found else None

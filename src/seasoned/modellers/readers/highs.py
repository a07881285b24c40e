"""highspy's `Highs`, `HighsLp` and `HighsModel`."""

from __future__ import annotations

from typing import Any

import highspy
import numpy as np

from seasoned.errors import InputError
from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts
from seasoned.problem import Result, SparseRows
from seasoned.problem.files.draft import OBJECTIVE

Kind = highspy.HighsVarType


class HighsLink(Link):
    def load(self, result: Result) -> None:
        """`val` and `getSolution` then give the values. The status is HiGHS's own to set."""
        if result.x is None:
            self.model.clearSolver()
        else:
            solution = highspy.HighsSolution()
            solution.col_value = result.x
            self.model.setSolution(solution)


def link(model: Any) -> Link:
    highs = _loaded(model) if isinstance(model, highspy.HighsLp | highspy.HighsModel) else model
    whole = highs.getModel()
    lp, hessian = whole.lp_, whole.hessian_
    parts = Parts(f"HiGHS model {lp.model_name_}".strip())
    if highs.getNumLinearObjectives():
        raise parts.refusal("a list of objectives from addLinearObjective")
    height, width = lp.num_row_, lp.num_col_
    kinds = np.fromiter(map(int, lp.integrality_ or [Kind.kContinuous] * width), int)
    parts.semi.add(np.flatnonzero(np.isin(kinds, [Kind.kSemiContinuous.value, Kind.kSemiInteger.value])))
    if hessian.dim_:  # HiGHS holds one triangle of Q, and adds half of x'Qx.
        first, second = np.repeat(np.arange(hessian.dim_), np.diff(hessian.start_)), np.array(hessian.index_)
        parts.products.add(OBJECTIVE, first, second, np.where(first == second, 0.5, 1) * hessian.value_)
    problem = parts.problem(
        cost=lp.col_cost_.copy(),
        offset=lp.offset_,
        maximize=lp.sense_ == highspy.ObjSense.kMaximize,
        lower=lp.col_lower_,
        upper=lp.col_upper_,
        integer=np.isin(kinds, [Kind.kInteger.value, Kind.kSemiInteger.value]),
        matrix=_rows(lp.a_matrix_),
        row_lower=lp.row_lower_,
        row_upper=lp.row_upper_,
        column_names=_padded(lp.col_names_, width),
        row_names=_padded(lp.row_names_, height),
    )
    return HighsLink(problem, highs) if highs is model else Link(problem)


def _rows(matrix: Any) -> SparseRows:
    starts = np.fromiter(matrix.start_, np.int64)
    arrays = starts, np.fromiter(matrix.index_, np.int32, starts[-1]), np.fromiter(matrix.value_, float, starts[-1])
    by_column = matrix.format_ == highspy.MatrixFormat.kColwise
    return SparseRows(*arrays, matrix.num_row_).transposed() if by_column else SparseRows(*arrays, matrix.num_col_)


def _loaded(model: Any) -> Any:
    highs = highspy.Highs()
    highs.silent()
    if highs.passModel(model) == highspy.HighsStatus.kError:
        raise InputError(f"HiGHS refuses this {type(model).__name__}. Pass it to a Highs object, whose log says why.")
    return highs


def _padded(names: list[str], count: int) -> list[str]:
    return names + [""] * (count - len(names))

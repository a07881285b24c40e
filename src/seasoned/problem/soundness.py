"""The check of a problem that comes from a user's code, before a solver or a writer gets it."""

from __future__ import annotations

from collections import Counter

import numpy as np

from seasoned.errors import InputError
from seasoned.problem.blocks import Indicators, QuadraticObjective, QuadraticRows
from seasoned.problem.model import Problem
from seasoned.problem.sparse import Floats, Mask, SparseRows

INFINITY = 1e20  # A limit of this size is no limit, as in SCIP and HiGHS.


def sound(problem: Problem) -> Problem:
    """The same problem, unless it could be misread. Missing data arrives as NaN, which solvers take for anything."""
    names, columns = problem.column_names, problem.matrix.columns
    if len(columns) and not 0 <= columns.min() <= columns.max() < problem.num_columns:
        raise InputError(f"{problem.name}: the matrix has an entry outside its columns. Correct it.")
    if len(set(names)) < len(names):
        raise InputError(f"{problem.name}: two columns are called {Counter(names).most_common(1)[0][0]}. Rename one.")
    parts = [
        ("column {}", names, _infinite(problem.cost) | unreachable(problem.lower, problem.upper)),
        ("row {}", problem.row_names, _faulty_rows(problem.matrix, problem.row_lower, problem.row_upper)),
        ("the objective", [""], _infinite(np.array([problem.offset]))),
    ]
    for block in problem.blocks:
        if isinstance(block, QuadraticObjective):
            parts.append(("the objective", [""], np.array([_infinite(block.products.values).any()])))
        elif isinstance(block, Indicators | QuadraticRows):
            parts.append(("row {}", block.names, faulty := _faulty_rows(block.matrix, block.lower, block.upper)))
            if isinstance(block, QuadraticRows):
                faulty[block.rows[_infinite(block.products.values)]] = True
    for kind, labels, faulty in parts:
        if faulty.any():
            place = f"{problem.name}: {kind.format(labels[int(faulty.argmax())])}"
            raise InputError(f"{place} holds a number that is missing, NaN or infinite. Check its data.")
    return problem


def _infinite(values: Floats) -> Mask:
    return ~((values < INFINITY) & (values > -INFINITY))


def unreachable(lower: Floats, upper: Floats) -> Mask:
    return ~((lower < INFINITY) & (upper > -INFINITY))


def _faulty_rows(matrix: SparseRows, lower: Floats, upper: Floats) -> Mask:
    faulty = unreachable(lower, upper)
    faulty[np.searchsorted(matrix.starts, np.flatnonzero(_infinite(matrix.values)), "right") - 1] = True
    return faulty

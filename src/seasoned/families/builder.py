"""Writes a model as whole arrays of columns and rows, named by their indices."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from seasoned.problem import Floats, Ints, Problem, SparseRows

Axes = Sequence[int | Sequence[object]]  # Each axis is a count or a sequence of labels.
Term = tuple[ArrayLike, Ints]  # Coefficients and columns.


class Builder:
    """Collects the parts of a model. Every column has the lower bound 0."""

    def __init__(self) -> None:
        self._column_names: list[str] = []
        self._row_names: list[str] = []
        self._columns: list[Floats] = []
        self._limits: list[Floats] = []
        self._matrices: list[SparseRows] = []

    def columns(self, name: str, axes: Axes, cost: ArrayLike = 0, upper: ArrayLike = 1, integer: bool = True) -> Ints:
        """Add an array of columns, binary by default, and return their numbers."""
        shape, names = _named(name, axes)
        first = len(self._column_names)
        self._column_names += names
        self._columns.append(_table(shape, cost, upper, integer))
        return np.arange(first, first + len(names)).reshape(shape)

    def rows(self, name: str, axes: Axes, *terms: Term, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> None:
        """Add an array of rows. A term is broadcast over the axes, and summed along any further axis that it has."""
        shape, names = _named(name, axes)
        numbers = np.arange(len(names)).reshape(shape)
        entries = []
        for values, columns in terms:
            further = max(np.ndim(values), columns.ndim, len(shape)) - len(shape)
            entries.append(np.broadcast_arrays(numbers.reshape(shape + (1,) * further), columns, values))
        rows, columns, values = (
            np.concatenate([array.ravel() for array in part]) for part in zip(*entries, strict=True)
        )
        matrix = SparseRows.from_entries(rows, columns, values, (len(names), len(self._column_names)))
        self._add(names, matrix, _table(shape, lower, upper))

    def sums(
        self, name: str, rows: ArrayLike, columns: ArrayLike, lower: float = -np.inf, upper: float = np.inf
    ) -> None:
        """Add rows of ones, given as coordinates. Numbers that `rows` skips make no row."""
        labels, numbers = np.unique(rows, return_inverse=True)
        shape, names = _named(name, [labels.tolist()])
        matrix = SparseRows.from_entries(numbers, columns, 1, (len(names), len(self._column_names)))
        self._add(names, matrix, _table(shape, lower, upper))

    def problem(self, maximize: bool = False) -> Problem:
        cost, upper, integer = np.hstack(self._columns)
        row_lower, row_upper = np.hstack(self._limits)
        return Problem(
            cost=cost,
            lower=np.zeros(len(cost)),
            upper=upper,
            integer=integer > 0,
            matrix=SparseRows.stack(self._matrices),
            row_lower=row_lower,
            row_upper=row_upper,
            column_names=self._column_names,
            row_names=self._row_names,
            maximize=maximize,
        )

    def _add(self, names: list[str], matrix: SparseRows, limits: Floats) -> None:
        self._row_names += names
        self._matrices.append(matrix)
        self._limits.append(limits)


def _named(name: str, axes: Axes) -> tuple[tuple[int, ...], list[str]]:
    labels = [[str(label) for label in (range(axis) if isinstance(axis, int | np.integer) else axis)] for axis in axes]
    return tuple(map(len, labels)), list(map("_".join, product([name], *labels)))


def _table(shape: tuple[int, ...], *arrays: ArrayLike) -> Floats:
    return np.array([np.broadcast_to(array, shape).ravel() for array in arrays], float)

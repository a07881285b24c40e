"""Vectors of affine expressions, so that a formulation reads as its algebra and still makes no object per term."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from seasoned.problem import Floats, Ints, SparseRows


@dataclass(frozen=True, eq=False)
class Affine:
    """Expression `rows[k]` has the term `values[k] * x[columns[k]]`. Terms may repeat."""

    rows: Ints
    columns: Ints
    values: Floats
    constant: Floats

    __array_ufunc__ = None  # An array on the left leaves the operation to this class.

    @classmethod
    def of_columns(cls, columns: Ints) -> Affine:
        return cls(np.arange(len(columns)), columns, np.ones(len(columns)), np.zeros(len(columns)))

    @classmethod
    def of_constants(cls, constant: ArrayLike) -> Affine:
        return cls(np.zeros(0, int), np.zeros(0, int), np.zeros(0), np.array(constant, float, ndmin=1))

    @classmethod
    def stack(cls, parts: Sequence[Affine]) -> Affine:
        starts = np.cumsum([0, *map(len, parts)])
        fields = [(p.rows + start, p.columns, p.values, p.constant) for p, start in zip(parts, starts, strict=False)]
        return cls(*map(np.concatenate, zip(*fields, strict=True))) if parts else cls.of_constants([])

    def __len__(self) -> int:
        return len(self.constant)

    @cached_property
    def matrix(self) -> SparseRows:
        shape = len(self), int(self.columns.max(initial=0)) + 1
        return SparseRows.from_entries(self.rows, self.columns, self.values, shape)

    def __getitem__(self, key: Any) -> Affine:
        rows = np.atleast_1d(np.arange(len(self))[key])
        taken = self.matrix.take(rows)
        return Affine(taken.rows, taken.columns, taken.values, self.constant[rows])

    def __add__(self, other: Affine | ArrayLike) -> Affine:
        if not isinstance(other, Affine):
            return Affine(self.rows, self.columns, self.values, self.constant + np.asarray(other))
        assert len(self) == len(other)
        rows, columns = np.append(self.rows, other.rows), np.append(self.columns, other.columns)
        return Affine(rows, columns, np.append(self.values, other.values), self.constant + other.constant)

    def __sub__(self, other: Affine | ArrayLike) -> Affine:
        return self + (other * -1 if isinstance(other, Affine) else np.multiply(other, -1))

    def __rsub__(self, other: ArrayLike) -> Affine:
        return self * -1 + other

    def __mul__(self, factor: ArrayLike) -> Affine:
        factors = np.broadcast_to(np.asarray(factor, float), len(self))
        return Affine(self.rows, self.columns, self.values * factors[self.rows], self.constant * factors)

    def sum(self, groups: ArrayLike = 0, count: int = 1) -> Affine:
        """Add each expression to the one of `count` sums that `groups` names."""
        places = np.broadcast_to(groups, len(self))
        sums = np.bincount(places, self.constant, count).astype(float)
        return Affine(places[self.rows], self.columns, self.values, sums)

    def through(self, weights: Any) -> Affine:
        """`weights @ self`, for a dense or a sparse matrix."""
        own = self.matrix
        product = (
            csr_array(weights) @ csr_array((own.values, own.columns, own.starts), (len(self), own.width))
        ).tocoo()
        return Affine(product.row, product.col, product.data, weights @ self.constant)

    def span(self, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each expression can be, within these bounds on the columns."""
        matrix = self.matrix
        ends = matrix.values * np.array([lower[matrix.columns], upper[matrix.columns]])
        return matrix.per_row(ends.min(axis=0)) + self.constant, matrix.per_row(ends.max(axis=0)) + self.constant

    def __call__(self, x: Floats) -> Floats:
        return np.bincount(self.rows, self.values * x[self.columns], len(self)) + self.constant

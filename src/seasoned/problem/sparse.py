"""A sparse matrix by rows, on NumPy alone: importing SciPy would double the start-up of a small solve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seasoned.storage import checked_array

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

# Work on a large matrix goes in pieces of about this many entries, so that temporaries stay in the cache.
PIECE = 1 << 17


@dataclass(frozen=True, eq=False)
class SparseRows:
    """Compressed sparse rows. A column appears at most once in a row."""

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: Floats
    width: int

    @classmethod
    def from_entries(cls, rows: ArrayLike, columns: ArrayLike, values: ArrayLike, shape: tuple[int, int]) -> Self:
        """Build from coordinates in any order. Repeated entries add up, and zeros are dropped."""
        keys = np.asarray(rows, np.int64) * shape[1] + np.asarray(columns, np.int64)
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        first = np.flatnonzero(np.diff(keys, prepend=-1))
        sums = np.add.reduceat(np.broadcast_to(np.asarray(values, float), order.shape)[order], first)
        row, column = np.divmod(keys[first[sums != 0]], max(shape[1], 1))
        return cls(starts_of(np.bincount(row, minlength=shape[0])), column.astype(np.int32), sums[sums != 0], shape[1])

    @classmethod
    def from_dense(cls, matrix: ArrayLike) -> Self:
        dense = np.asarray(matrix, float)
        rows, columns = np.nonzero(dense)
        return cls.from_entries(rows, columns, dense[rows, columns], (dense.shape[0], dense.shape[1]))

    @classmethod
    def of(cls, matrix: Any) -> SparseRows:
        """From one of these, a SciPy matrix or a dense one."""
        if isinstance(matrix, SparseRows):
            return matrix
        if len(np.shape(matrix)) != 2:
            raise ValueError("it is not two-dimensional")
        if not hasattr(matrix, "tocsr"):
            return cls.from_dense(matrix)
        rows = matrix.tocsr().astype(float)  # A copy.
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return cls(rows.indptr.astype(np.int64), np.asarray(rows.indices, np.int32), rows.data, rows.shape[1])

    @classmethod
    def identity(cls, size: int) -> Self:
        return cls(np.arange(size + 1), np.arange(size, dtype=np.int32), np.ones(size), size)

    @classmethod
    def stack(cls, parts: Sequence[SparseRows]) -> Self:
        """The rows of all parts, one part below the other."""
        return cls(
            starts_of(np.concatenate([part.lengths for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            max(part.width for part in parts),
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def rows(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def row(self, index: int) -> tuple[Ints, Floats]:
        entries = slice(self.starts[index], self.starts[index + 1])
        return self.columns[entries], self.values[entries]

    def take(self, rows: Ints) -> SparseRows:
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = starts_of(lengths)
        entries = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return SparseRows(starts, self.columns[entries], self.values[entries], self.width)

    def keep_columns(self, kept: Mask) -> SparseRows:
        entries = np.flatnonzero(kept[self.columns])
        renumbered = np.cumsum(kept, dtype=np.int32) - 1
        starts = np.searchsorted(entries, self.starts)
        return SparseRows(starts, renumbered[self.columns[entries]], self.values[entries], int(kept.sum()))

    def renumbered(self, columns: Ints, width: int) -> SparseRows:
        """With each column at its new place, or left out where that is negative."""
        places = columns[self.columns]
        kept = places >= 0
        return SparseRows.from_entries(self.rows[kept], places[kept], self.values[kept], (len(self), width))

    def times(self, other: SparseRows, noise: float) -> SparseRows:
        """The matrix product. An entry is zero if its terms cancel to below this share of their size."""
        terms = other.take(self.columns)
        places = np.repeat(self.rows.astype(np.int64), terms.lengths) * other.width + terms.columns
        places, place_of = np.unique(places, return_inverse=True)
        values = terms.values * np.repeat(self.values, terms.lengths)
        sums = np.bincount(place_of, values)
        sums[np.abs(sums) < noise * np.bincount(place_of, np.abs(values))] = 0
        return SparseRows.from_entries(*np.divmod(places, max(other.width, 1)), sums, (len(self), other.width))

    def checked(self) -> Self:
        """For arrays that come from a file."""
        count = len(checked_array(self.values, np.float64, (None,)))
        columns, starts = checked_array(self.columns, np.int32, (count,)), checked_array(self.starts, np.int64, (None,))
        if starts[0] or starts[-1] != count or (starts[1:] < starts[:-1]).any() or not np.isfinite(self.values).all():
            raise ValueError("the rows of a matrix do not hold its entries")
        if count and not 0 <= columns.min() <= columns.max() < self.width:
            raise ValueError("a matrix has an entry outside its columns")
        return self

    def pieces(self) -> Iterator[SparseRows]:
        """Views of consecutive runs of rows that together make the matrix."""
        cuts = sorted(set(np.searchsorted(self.starts, np.arange(PIECE, self.starts[-1], PIECE)).tolist()))
        for first, last in zip([0, *cuts], [*cuts, len(self)], strict=True):
            entries = slice(self.starts[first], self.starts[last])
            starts = self.starts[first : last + 1] - entries.start
            yield SparseRows(starts, self.columns[entries], self.values[entries], self.width)

    def per_row(self, entries: Floats | Mask, operation: np.ufunc = np.add) -> Floats:
        """Reduce one number per entry to one per row. An empty row gives 0."""
        filled = self.lengths > 0
        reduced = np.zeros(len(self))
        reduced[filled] = operation.reduceat(entries, self.starts[:-1][filled])
        return reduced

    def per_column(self, entries: Floats) -> Floats:
        """Sum one number per entry to one per column."""
        return np.bincount(self.columns, entries, self.width).astype(float, copy=False)

    def __matmul__(self, x: Floats) -> Floats:
        return np.concatenate([piece.per_row(piece.values * x.take(piece.columns)) for piece in self.pieces()])

    def transposed(self) -> SparseRows:
        order = np.argsort(self.columns, kind="stable")
        starts = starts_of(np.bincount(self.columns, minlength=self.width))
        return SparseRows(starts, self.rows[order].astype(np.int32), self.values[order], len(self))


def starts_of(lengths: Ints) -> NDArray[np.int64]:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)

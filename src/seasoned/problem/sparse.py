"""A sparse matrix by rows, on NumPy alone: importing SciPy would double the start-up of a small solve."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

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

    def pieces(self) -> Iterator[SparseRows]:
        """Views of consecutive runs of rows that together make the matrix."""
        cuts = sorted(set(np.searchsorted(self.starts, np.arange(PIECE, self.starts[-1], PIECE)).tolist()))
        for first, last in zip([0, *cuts], [*cuts, len(self)], strict=True):
            entries = slice(self.starts[first], self.starts[last])
            starts = self.starts[first : last + 1] - entries.start
            yield SparseRows(starts, self.columns[entries], self.values[entries], self.width)

    def per_row(self, entries: Floats, operation: np.ufunc = np.add) -> Floats:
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

"""Growing arrays, and a matrix gathered in them with little more memory than it needs in the end."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from seasoned.problem.sparse import PIECE, Floats, Ints, SparseRows, starts_of


class Log:
    """Records that arrive in batches, kept field by field in buffers that grow in place."""

    def __init__(self, *types: DTypeLike) -> None:
        self.types = types
        self.buffers = [bytearray() for _ in types]

    def __len__(self) -> int:
        return len(self.buffers[0]) // np.dtype(self.types[0]).itemsize

    def add(self, *fields: Any) -> None:
        for buffer, dtype, field in zip(self.buffers, self.types, np.broadcast_arrays(*fields), strict=True):
            buffer += np.ascontiguousarray(field, dtype).data

    def drain(self) -> list[NDArray[Any]]:
        """All records. Each field's memory is freed as soon as the caller lets go of it."""
        buffers, self.buffers = self.buffers, [bytearray() for _ in self.types]
        return [np.frombuffer(buffer, dtype) for buffer, dtype in zip(buffers, self.types, strict=True)]


def spans(length: int) -> Iterator[slice]:
    return (slice(first, min(first + PIECE, length)) for first in range(0, length, PIECE))


class Entries:
    """A matrix that arrives either row after row, or in runs of entries that each lie in one column."""

    def __init__(self) -> None:
        self._entries = Log(np.int32, float)
        self._rows = Log(np.int64)
        self._runs = Log(np.int32, np.int64)

    def add_rows(self, lengths: Ints, columns: Any, values: Floats) -> None:
        self._rows.add(lengths)
        self._entries.add(columns, values)

    def add_columns(self, columns: Ints, lengths: Ints, rows: Ints, values: Floats) -> None:
        self._runs.add(columns, lengths)
        self._entries.add(rows, values)

    def matrix(self, height: int, width: int) -> SparseRows:
        """What `SparseRows.from_entries` would give, at a peak of 16 bytes an entry."""
        indices, values = self._entries.drain()
        if len(self._rows):
            (lengths,) = self._rows.drain()
        else:
            lengths = _into_places(indices, height)
            indices = _moved(indices, values, *self._runs.drain())
        matrix = SparseRows(starts_of(lengths), indices, values, width)
        row = entry = 0
        for piece in matrix.pieces() if len(values) > PIECE else [matrix]:
            rising = np.append(np.diff(piece.columns, prepend=np.int32(-1)) > 0, True)
            rising[piece.starts] = True
            if not (rising.all() and piece.values.all()):
                piece = SparseRows.from_entries(piece.rows, piece.columns, piece.values, (len(piece), width))
            span = slice(entry, entry + len(piece.values))
            lengths[row : row + len(piece)], indices[span], values[span] = piece.lengths, piece.columns, piece.values
            row, entry = row + len(piece), span.stop
        return SparseRows(starts_of(lengths), indices[:entry], values[:entry], width)


def _into_places(rows: Ints, height: int) -> Ints:
    """Replace each entry's row by its place in a matrix by rows (a counting sort). Returns the rows' lengths."""
    lengths = np.zeros(height, np.int64)
    for span in spans(len(rows)):
        np.add.at(lengths, rows[span].astype(np.intp), 1)
    free = starts_of(lengths)
    for span in spans(len(rows)):
        # Sorting the row and the position as one integer is several times faster than a stable argsort.
        steps = np.arange(span.stop - span.start)
        keys = np.sort(rows[span].astype(np.int64) << 32 | steps)
        ordered = keys >> 32
        firsts = np.flatnonzero(np.append(True, ordered[1:] != ordered[:-1]))
        present, counts = ordered.take(firsts), np.diff(firsts, append=len(keys))
        rows[span][keys & 0xFFFFFFFF] = np.repeat(free.take(present) - firsts, counts) + steps
        free[present] += counts
    return lengths


def _moved(places: Ints, values: Floats, columns: Ints, lengths: Ints) -> NDArray[np.int32]:
    """Move the values to their places, and return the column of each."""
    # Half a value at a time, through the array that will hold the columns, spares a second array of values.
    spare = np.empty(len(places), np.int32)
    for half in values.view(np.int32).reshape(-1, 2).T:
        if half.any():
            for span in spans(len(places)):
                spare[places[span].astype(np.intp)] = half[span]
            half[:] = spare
    starts = starts_of(lengths)
    for span in spans(len(places)):
        first, last = np.searchsorted(starts, [span.start + 1, span.stop])
        counts = np.diff(starts[first - 1 : last + 1].clip(span.start, span.stop))
        spare[places[span].astype(np.intp)] = np.repeat(columns[first - 1 : last], counts)
    return spare

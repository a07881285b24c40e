"""What a reader has gathered so far, and how that becomes a `Problem`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from seasoned.problem.blocks import Block, Indicators, Products, QuadraticObjective, QuadraticRows, SemiContinuous, Sos
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Names, decoded
from seasoned.problem.model import Problem
from seasoned.problem.sparse import PIECE, Floats, Ints, SparseRows, starts_of

INFINITY = 1e20  # A limit of this size is no limit, as in SCIP and HiGHS.
OBJECTIVE = -1  # Its number among the rows.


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


class Draft:
    """The parts of a model in the order that a file gives them. Of two bounds on one side, the later counts."""

    def __init__(self) -> None:
        self.columns = Names()
        self.maximize = False
        self.offset = 0.0
        self.costs = Log(np.int32, float)
        self.entries = Log(np.int32, np.int32, float)  # Row, column, value.
        self.products = Log(np.int32, np.int32, np.int32, float)  # Row, two columns, value.
        self.indicators = Log(np.int32, np.int32, bool)  # Row, switch, the value that turns the row on.
        self.lower, self.upper = Log(np.int32, float), Log(np.int32, float)
        self.integer, self.semi = Log(np.int32), Log(np.int32)
        self.binary = Log(np.int32)  # Integer, and kept within 0 and 1 whatever the bounds say.
        self.marked = Log(np.int32)  # Integer, and 0 or 1 unless it has a bound.
        self.sets: list[tuple[bytes, int]] = []  # Name and type.
        self.members = Log(np.int32, np.int32, float)  # Set, column, weight.

    def finish(self, row_names: list[bytes], row_lower: Floats, row_upper: Floats, *, classic: bool) -> Problem:
        """With `classic`, a negative upper bound on a column that has no lower one lifts the default of 0."""
        width = len(self.columns)
        if not width:
            raise FormatError(0, "the model has no columns", "Export the model again")
        lower, upper = filled(width, np.nan, *self.lower.drain()), filled(width, np.nan, *self.upper.drain())
        (integer,), (binary,), (marked,) = self.integer.drain(), self.binary.drain(), self.marked.drain()
        upper[marked[np.isnan(lower[marked]) & np.isnan(upper[marked])]] = 1
        lower = _limits(np.where(np.isnan(lower), np.where(classic & (upper < 0), -np.inf, 0), lower))
        upper = _limits(np.where(np.isnan(upper), np.inf, upper))
        lower[binary], upper[binary] = np.maximum(lower[binary], 0), np.minimum(upper[binary], 1)
        matrix = _by_rows(self.entries, len(row_names), width)
        problem = Problem(
            cost=np.bincount(*self.costs.drain(), minlength=width).astype(float),  # type: ignore[misc]
            lower=lower,
            upper=upper,
            integer=filled(width, False, np.concatenate([integer, binary, marked]), True),
            matrix=matrix,
            row_lower=_limits(row_lower),
            row_upper=_limits(row_upper),
            column_names=decoded(self.columns.texts),
            row_names=decoded(row_names),
            offset=float(self.offset),
            maximize=self.maximize,
        )
        for kind, names, low, high in (
            ("column", problem.column_names, lower, upper),
            ("row", problem.row_names, problem.row_lower, problem.row_upper),
        ):
            for index in np.flatnonzero(~((low < np.inf) & (high > -np.inf))):
                raise FormatError(0, f"{kind} {names[index]} has an infinite limit that no value can meet")
        return self._with_blocks(problem)

    def _with_blocks(self, problem: Problem) -> Problem:
        blocks: list[Block] = [self._sos(problem)] if self.sets else []
        switched, switches, active = self.indicators.drain()
        owners, first, second, values = self.products.drain()
        quadratic = np.unique(owners[owners != OBJECTIVE]) if len(owners) else owners
        special = np.bincount(np.concatenate([switched, quadratic]), minlength=problem.num_rows)
        for row in np.flatnonzero(special > 1):
            raise FormatError(0, f"indicator row {problem.row_names[row]} is quadratic or has two switches")
        if len(switched):
            binary = problem.integer & (problem.lower >= 0) & (problem.upper <= 1)
            for column in switches[~binary[switches]]:
                raise FormatError(0, f"column {problem.column_names[column]} switches a row, but is not binary")
            order = np.argsort(switched)
            part = problem.with_rows(switched[order])
            rows = part.matrix, part.row_lower, part.row_upper
            blocks.append(Indicators(part.row_names, switches[order], active[order], *rows))
        if len(self.semi):
            semi = np.unique(self.semi.drain()[0])
            lower, upper = problem.lower[semi], problem.upper[semi]
            blocks.append(SemiContinuous([problem.column_names[column] for column in semi], semi, lower, upper))
            problem.lower[semi], problem.upper[semi] = np.minimum(lower, 0), np.maximum(upper, 0)
        if len(owners):
            keys = np.stack([owners, np.minimum(first, second), np.maximum(first, second)])
            keys, places = np.unique(keys, axis=1, return_inverse=True)
            sums = np.bincount(places.ravel(), values)
            if (own := (keys[0] == OBJECTIVE) & (sums != 0)).any():
                blocks.append(QuadraticObjective(Products(keys[1, own], keys[2, own], sums[own])))
            if len(quadratic):
                own, part = keys[0] != OBJECTIVE, problem.with_rows(quadratic)
                terms = np.searchsorted(quadratic, keys[0, own]), Products(keys[1, own], keys[2, own], sums[own])
                blocks.append(QuadraticRows(part.row_names, part.matrix, *terms, part.row_lower, part.row_upper))
        plain = problem.with_rows(np.flatnonzero(special == 0)) if special.any() else problem
        return replace(plain, blocks=tuple(blocks))

    def _sos(self, problem: Problem) -> Sos:
        # Not `from_entries`: a member may have weight 0, and the file's order settles ties.
        sets, columns, weights = self.members.drain()
        names = decoded([name for name, _ in self.sets])
        keys = np.sort(sets.astype(np.int64) << 32 | columns)
        for key in keys[1:][np.diff(keys) == 0]:
            raise FormatError(0, f"SOS {names[key >> 32]} lists column {problem.column_names[key & 0xFFFFFFFF]} twice")
        members = SparseRows(starts_of(np.bincount(sets, minlength=len(names))), columns, weights, problem.num_columns)
        return Sos(names, np.array([kind for _, kind in self.sets]), members)


def unsupported(line: int, part: str) -> FormatError:
    remedy = "State it with linear, SOS, indicator, semi-continuous or quadratic parts and one objective"
    return FormatError(line, f"{part} is not supported", remedy)


def filled(length: int, default: Any, places: Ints, values: Any) -> NDArray[Any]:
    array = np.full(length, default)
    array[places] = values
    return array


def _limits(values: Floats) -> Floats:
    return np.where(np.abs(values) >= INFINITY, np.copysign(np.inf, values), values)


def _by_rows(entries: Log, height: int, width: int) -> SparseRows:
    """What `SparseRows.from_entries` gives, in a quarter of its memory."""
    rows, columns, values = entries.drain()
    lengths = np.zeros(height, np.int64)
    spans = [slice(first, first + PIECE) for first in range(0, len(rows), PIECE)]
    for span in spans:
        np.add.at(lengths, rows[span], 1)
    if (rows[1:] < rows[:-1]).any():
        # Sorting the row and the position as one integer is several times faster than a stable argsort.
        order = np.empty(len(rows), np.int64)
        for span in spans:
            order[span] = (rows[span].astype(np.int64) << 32) + np.arange(*span.indices(len(rows)))
        order.sort()
        for span in spans:
            places = order[span] & 0xFFFFFFFF
            rows[span], order.view(float)[span] = columns.take(places), values.take(places)
        columns, values = rows, order.view(float)
    del rows
    row = entry = 0
    for piece in SparseRows(starts_of(lengths), columns, values, width).pieces():
        rising = np.append(np.diff(piece.columns, prepend=-1) > 0, True)
        rising[piece.starts] = True
        if not (rising.all() and piece.values.all()):
            piece = SparseRows.from_entries(piece.rows, piece.columns, piece.values, (len(piece), width))
        span = slice(entry, entry + len(piece.values))
        lengths[row : row + len(piece)], columns[span], values[span] = piece.lengths, piece.columns, piece.values
        row, entry = row + len(piece), span.stop
    return SparseRows(starts_of(lengths), columns[:entry], values[:entry], width)

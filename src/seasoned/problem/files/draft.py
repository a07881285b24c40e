"""What a reader has gathered so far, and how that becomes a `Problem`."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.problem.blocks import Block, Indicators, Products, QuadraticObjective, QuadraticRows, SemiContinuous, Sos
from seasoned.problem.files.entries import Entries, Log
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Names, Words, as_words, strings
from seasoned.problem.model import Problem
from seasoned.problem.soundness import INFINITY, unreachable
from seasoned.problem.sparse import Floats, Ints, SparseRows, starts_of

OBJECTIVE = -1  # Its number among the rows.


class Draft:
    """The parts of a model in the order that a file gives them. Of two bounds on one side, the later counts."""

    def __init__(self) -> None:
        self.columns = Names()
        self.maximize = False
        self.offset = 0.0
        self.costs = Log(np.int32, float)
        self.entries = Entries()
        self.products = Log(np.int32, np.int32, np.int32, float)  # Row, two columns, value.
        self.indicators = Log(np.int32, np.int32, bool)  # Row, switch, the value that turns the row on.
        self.lower, self.upper = Log(np.int32, float), Log(np.int32, float)
        self.integer, self.semi = Log(np.int32), Log(np.int32)
        self.binary = Log(np.int32)  # Integer, and kept within 0 and 1 whatever the bounds say.
        self.marked = Log(np.int32)  # Integer, and 0 or 1 unless it has a bound.
        self.sets: list[tuple[bytes, int]] = []  # Name and type.
        self.members = Log(np.int32, np.int32, float)  # Set, column, weight.

    def finish(self, row_names: Words, row_lower: Floats, row_upper: Floats, *, classic: bool) -> Problem:
        """With `classic`, a negative upper bound on a column that has no lower one lifts the default of 0."""
        width = len(self.columns)
        if not width:
            raise FormatError(0, "the model has no columns", "Export the model again")
        lower, upper = filled(width, np.nan, *self.lower.drain()), filled(width, np.nan, *self.upper.drain())
        (integer,), (binary,), (marked,) = self.integer.drain(), self.binary.drain(), self.marked.drain()
        upper[marked[np.isnan(lower[marked]) & np.isnan(upper[marked])]] = 1
        lower = as_limits(np.where(np.isnan(lower), np.where(classic & (upper < 0), -np.inf, 0), lower))
        upper = as_limits(np.where(np.isnan(upper), np.inf, upper))
        lower[binary], upper[binary] = np.maximum(lower[binary], 0), np.minimum(upper[binary], 1)
        matrix = self.entries.matrix(len(row_names), width)
        problem = Problem(
            cost=np.bincount(*self.costs.drain(), minlength=width).astype(float),  # type: ignore[misc]
            lower=lower,
            upper=upper,
            integer=filled(width, False, np.concatenate([integer, binary, marked]), True),
            matrix=matrix,
            row_lower=as_limits(row_lower),
            row_upper=as_limits(row_upper),
            column_names=strings(self.columns.words),
            row_names=strings(row_names),
            offset=float(self.offset),
            maximize=self.maximize,
        )
        for kind, names, low, high in (
            ("column", problem.column_names, lower, upper),
            ("row", problem.row_names, problem.row_lower, problem.row_upper),
        ):
            for index in np.flatnonzero(unreachable(low, high)).tolist():
                raise FormatError(0, f"{kind} {names[index]} has an infinite limit that no value can meet")
        return self._with_blocks(problem)

    def _with_blocks(self, problem: Problem) -> Problem:
        blocks: list[Block] = [self._sos(problem)] if self.sets else []
        switched, switches, active = self.indicators.drain()
        owners, first, second, values = self.products.drain()
        quadratic = np.flatnonzero(np.bincount(owners[owners != OBJECTIVE]))
        special = np.bincount(np.concatenate([switched, quadratic]), minlength=problem.num_rows)
        for row in np.flatnonzero(special > 1).tolist():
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
        names = strings(as_words([name for name, _ in self.sets]))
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


def as_limits(values: Floats) -> Floats:
    return np.where(np.abs(values) >= INFINITY, np.copysign(np.inf, values), values)

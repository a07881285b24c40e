"""How a table is laid out, and the way between that and an array of cells."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any, Literal

import numpy as np
import pandas as pd

from seasoned import tables
from seasoned.acquisition.examples.ordering import alignment, in_order, seating, sequence
from seasoned.acquisition.examples.sources import OPEN, Arrays, Source, as_text, natural, typed
from seasoned.acquisition.examples.trimming import records, trimmed
from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.spans import Ints
from seasoned.errors import InputError
from seasoned.tables import Grid

logger = logging.getLogger("seasoned")

Index = tuple[int, ...]
Ticks = tuple[tuple[str, ...], ...]

NAME = "*"


@dataclass(frozen=True)
class Sheet:
    """One example as arrays of numbers or text, which are not yet coded."""

    source: Source
    parts: dict[str, Any]
    ticks: Ticks = ()
    places: dict[Index, list[tuple[int, int]]] = field(default_factory=dict)  # Where a cell stands in the grid.
    clashes: list[Index] = field(default_factory=list)  # Cells that several rows of a list fill.

    def where(self, part: str, index: Index) -> str:
        if isinstance(self.source, Grid) and self.places.get(index):
            return self.source.where(*self.places[index][-1])
        return f"{self.source.name}, cell {part}{list(index)}"

    def refuse_clashes(self, frame: Frame) -> None:
        if self.clashes:
            index = self.clashes[0]
            name, row = frame.name(int(frame.cells(0)[index])), self.places[index][0][0] + 1
            raise InputError(f"{self.where('', index)}: {name} is already filled by row {row}. Correct one of the two.")


@dataclass(frozen=True)
class Layout:
    """Arrays, a grid, a list with a row for each assignment, or a list of matches in which two parties meet."""

    kind: Literal["arrays", "grid", "list", "matches"] = "arrays"
    header: bool = False
    labelled: bool = False  # The first column of a grid names its rows.
    columns: tuple[str, ...] = ()  # Of a list: the keys and the value. Of matches: the slot and the two parties.
    forms: tuple[str, ...] = ()  # How a grid's cells name other rows, such as `*` for home and `@*` for away.
    blanks: bool = False  # Whether an empty cell is a value.

    def read(self, source: Source, like: Array | None = None, partial: bool = False) -> Sheet:
        """`like` gives the order of the labels. Only a `partial` list may lack some of them."""
        if self.kind in ("list", "matches") and (grid := self._as_list(source, like)):
            return self._from_list(grid, like, partial)
        if isinstance(source, Arrays):
            return Sheet(source, source.parts)
        return self._from_grid(source, like)

    def _as_list(self, source: Source, like: Array | None) -> Grid | None:
        if isinstance(source, Grid):
            return source
        rows = source.parts.get("", np.zeros(0))
        if rows.ndim != 2 or (like and rows.shape == like.shape):
            return None
        return Grid(as_text(np.vstack([self.columns, rows]) if self.header else rows), source.name)

    def _from_grid(self, grid: Grid, like: Array | None) -> Sheet:
        rows, columns = trimmed(grid)
        if like and not (self.header or self.labelled) and len(like.shape) == 2:
            extent = np.array([rows[-1], columns[-1]])
            if (extent < like.shape).all() and grid.cells.shape == like.shape:  # Whole lines may be left empty.
                rows, columns = map(np.arange, like.shape)
        top, left = rows[0], columns[0]
        rows, columns = rows[self.header :], columns[self.labelled :]
        if not (len(rows) and len(columns)):
            raise InputError(f"{grid.name}: holds labels and no values. Save it again with its cells.")
        ticks = [
            tuple(grid.cells[rows, left] if self.labelled else map(str, range(1, len(rows) + 1))),
            tuple(grid.cells[top, columns] if self.header else map(str, range(1, len(columns) + 1))),
        ]
        # Numbers that reach the count of rows may name rows, which must then stay where they are.
        if like and len(like.ticks) == 2 and (like.labels or str(len(rows)) not in grid.cells[np.ix_(rows, columns)]):
            orders = [alignment(own, known) for own, known in zip(ticks, like.ticks, strict=True)]
            rows, columns = rows[orders[0]], columns[orders[1]]
            ticks = [tuple(own[place] for place in order) for own, order in zip(ticks, orders, strict=True)]
        cells = grid.cells[np.ix_(rows, columns)]
        if self.forms:
            cells = self._numbered(grid, rows, columns, ticks[0])
        spots = np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1)
        if like and not like.ticks and cells.size == like.size and cells.shape[-1:] == like.shape[-1:]:
            cells, ticks = cells.reshape(like.shape), []  # An array of more axes is written as its rows.
        elif 1 in cells.shape:
            cells, spots, ticks = cells.ravel(), spots.reshape(-1, 2), [max(ticks, key=len)]
        places = {
            index: [tuple(spot)]
            for index, spot in zip(np.ndindex(cells.shape), spots.reshape(-1, 2).tolist(), strict=True)
        }
        return Sheet(grid, {"": cells}, tuple(ticks), places)

    def _namings(self, labels: Sequence[str]) -> dict[int, str]:
        signed = zip((1, -1), self.forms, strict=False)
        return {sign * row: form.replace(NAME, label) for sign, form in signed for row, label in enumerate(labels, 1)}

    def _numbered(self, grid: Grid, rows: Any, columns: Any, labels: Sequence[str]) -> Any:
        """Cells that name rows, as the signed numbers of those rows."""
        numbers = {tables.folded(name): str(number) for number, name in self._namings(labels).items()}
        numbers |= {"": "", "-": "", OPEN: OPEN}
        for row, column in product(rows, columns):
            if tables.folded(grid.cells[row, column]) not in numbers:
                raise InputError(f"{grid.where(row, column)}: {grid.cells[row, column]!r} names no row. Correct it.")
        return np.array([[numbers[tables.folded(cell)] for cell in grid.cells[row, columns]] for row in rows], object)

    def _from_list(self, grid: Grid, like: Array | None, partial: bool) -> Sheet:
        names, rows, spots = records(grid, self.header)
        named = pd.DataFrame(columns=names)
        named.attrs["source"] = grid.name
        spots = spots[[names.index(tables.find_column(named, name)) for name in self.columns]]
        cells, paired = grid.cells[np.ix_(rows, spots)], self.kind == "matches"
        if (missing := (cells if paired else cells[:, :-1]) == "").any():
            row, column = np.argwhere(missing)[0]
            place, name = grid.where(rows[row], spots[column]), self.columns[column]
            raise InputError(f"{place}: the {name} is missing. Fill it in, or delete the row.")
        keys = [cells[:, 1:].ravel(), cells[:, 0]] if paired else list(cells.T[:-1])
        ticks, indices = zip(*(self._axis(grid, keys, axis, like, partial) for axis in range(len(keys))), strict=True)
        if paired:
            first, second = indices[0].reshape(-1, 2).T
            entries: list[tuple[Any, ...]] = [(first, indices[1], second + 1, 1), (second, indices[1], -first - 1, 2)]
        else:
            entries = [(*indices, cells[:, -1], -1)]
        values, places = np.full(tuple(map(len, ticks)), OPEN if partial else "", object), defaultdict(list)
        for *index, value, column in entries:
            values[tuple(index)] = as_text(value)
            for row, cell in zip(rows.tolist(), np.transpose(index).tolist(), strict=True):
                places[tuple(cell)].append((row, int(spots[column])))
        clashes = [cell for cell, found in places.items() if len(found) > 1]
        return Sheet(grid, {"": values}, ticks, dict(places), clashes)

    def _axis(
        self, grid: Grid, keys: list[Any], axis: int, like: Array | None, partial: bool
    ) -> tuple[tuple[str, ...], Ints]:
        """An axis's labels, and each row's place on it."""
        key = keys[axis]
        spelling = {label: tables.folded(label) for label in dict.fromkeys(key)}
        shown = {fold: label for label, fold in reversed(spelling.items())}
        listed = sequence(keys[0], (shown[spelling[label]] for label in key)) if axis and self.kind == "list" else None
        labels = in_order([shown[fold] for fold in dict.fromkeys(spelling.values())], axis == 0, listed)
        own = list(map(tables.folded, labels))
        seats, counts = list(range(len(own))), Counter(spelling[label] for label in key)
        rarest = shown[min(counts, key=counts.__getitem__)]
        if not like and min(counts.values()) * 5 <= np.median(list(counts.values())):
            logger.warning("%s: few rows have %r. If it is mistyped, correct it and learn again.", grid.name, rarest)
        if like:
            known = list(map(tables.folded, like.ticks[axis]))
            may_lack = partial or len(own) == len(known) or (axis == 0 and self.kind == "list")
            if (set(own) <= set(known) and may_lack) or (axis == 0 and len(own) == len(known)):
                seats = seating(own, known)
                taken = dict(zip(seats, labels, strict=True))
                labels = [taken.get(seat, label) for seat, label in enumerate(like.ticks[axis])]
            elif len(own) != len(known):
                raise InputError(
                    f"{grid.name}: {len(own)} different labels for {like.axis(axis)}, where {len(known)} are expected. "
                    f"The rarest is {rarest!r}. Correct it, or use tables of one shape."
                )
        seat_of = dict(zip(own, seats, strict=True))
        return tuple(labels), np.array([seat_of[spelling[label]] for label in key])

    def write(self, frame: Frame, x: Ints) -> Any:
        """Cells in the form that the examples had: arrays, or a DataFrame."""
        parts = {array.name: shown(array, x[frame.cells(number)]) for number, array in enumerate(frame.arrays)}
        if self.kind == "arrays":
            return parts.get("", parts)
        array, cells = frame.arrays[0], parts[""]
        if self.kind == "grid":
            ticks = list(array.ticks or [list(range(1, n + 1)) for n in array.shape])
            if self.forms:
                cells = np.vectorize(self._namings(array.ticks[0]).get, [object])(cells, "")
            if cells.ndim == 1:
                cells, ticks = (cells[:, None], [*ticks, ["value"]]) if self.labelled else (cells[None], [[], *ticks])
            index = pd.Index(ticks[0], name=array.axis(0)) if self.labelled else None
            return pd.DataFrame(cells, index, list(ticks[1]) if self.header else None)
        coded = x.reshape(array.shape)
        if self.kind == "matches":
            parties, slots = array.ticks
            rows = [(slots[s], parties[p], parties[coded[p, s] - 1]) for s, p in np.argwhere(coded.T > 0)]
        else:
            present = np.argwhere((coded != 0) | (not self.blanks))
            rows = [(*map(array.tick, range(coded.ndim), index), cells[tuple(index)]) for index in present]
        table = pd.DataFrame([list(map(typed, row)) for row in rows], columns=list(self.columns))
        return table if self.header else table[sorted(self.columns, key=natural)].to_numpy()

    def rows(self, table: Any) -> list[list[Any]]:
        """What `write` gives, as the rows of a file."""
        if isinstance(table, dict):
            return [[name, *np.ravel(part).tolist()] for name, part in table.items()]
        if isinstance(table, np.ndarray):
            return table.reshape(-1, table.shape[-1]).tolist()
        table = table.reset_index() if self.labelled else table
        rows = table.to_numpy().tolist()
        return [list(table.columns), *rows] if self.header else rows


def shown(array: Array, values: Ints) -> Any:
    values = np.array(array.labels)[values] if array.labels else values
    return values if array.shape else values.item()

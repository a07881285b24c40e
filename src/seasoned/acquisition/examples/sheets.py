"""Finds the cells of an example, given its layout, and puts them in the order of the first example."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from seasoned import tables
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.ordering import alignment, in_order, seating, sequence
from seasoned.acquisition.examples.sources import OPEN, Arrays, Source, as_text
from seasoned.acquisition.examples.trimming import records, trimmed
from seasoned.acquisition.language import Array, Frame, Ints
from seasoned.errors import InputError
from seasoned.tables import Grid

logger = logging.getLogger("seasoned")

Index = tuple[int, ...]
Ticks = tuple[tuple[str, ...], ...]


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


def read_sheet(layout: Layout, source: Source, like: Array | None = None, partial: bool = False) -> Sheet:
    """`like` gives the order of the labels. Only a `partial` list may lack some of them."""
    if layout.kind in ("list", "matches") and (grid := _as_list(layout, source, like)):
        return _from_list(layout, grid, like, partial)
    if isinstance(source, Arrays):
        return Sheet(source, source.parts)
    return _from_grid(layout, source, like)


def _as_list(layout: Layout, source: Source, like: Array | None) -> Grid | None:
    if isinstance(source, Grid):
        return source
    rows = source.parts.get("", np.zeros(0))
    if rows.ndim != 2 or (like and rows.shape == like.shape):
        return None
    return Grid(as_text(np.vstack([layout.columns, rows]) if layout.header else rows), source.name)


def _from_grid(layout: Layout, grid: Grid, like: Array | None) -> Sheet:
    rows, columns = trimmed(grid)
    if like and not (layout.header or layout.labelled) and len(like.shape) == 2:
        extent = np.array([rows[-1], columns[-1]])
        if (extent < like.shape).all() and grid.cells.shape == like.shape:  # Whole lines may be left empty.
            rows, columns = map(np.arange, like.shape)
    top, left = rows[0], columns[0]
    rows, columns = rows[layout.header :], columns[layout.labelled :]
    if not (len(rows) and len(columns)):
        raise InputError(f"{grid.name}: holds labels and no values. Save it again with its cells.")
    ticks = [
        tuple(grid.cells[rows, left] if layout.labelled else map(str, range(1, len(rows) + 1))),
        tuple(grid.cells[top, columns] if layout.header else map(str, range(1, len(columns) + 1))),
    ]
    # Numbers that reach the count of rows may name rows, which must then stay where they are.
    if like and len(like.ticks) == 2 and (like.labels or str(len(rows)) not in grid.cells[np.ix_(rows, columns)]):
        orders = [alignment(own, known) for own, known in zip(ticks, like.ticks, strict=True)]
        rows, columns = rows[orders[0]], columns[orders[1]]
        ticks = [tuple(own[place] for place in order) for own, order in zip(ticks, orders, strict=True)]
    cells = grid.cells[np.ix_(rows, columns)]
    if layout.forms:
        cells = _numbered(layout, grid, rows, columns, ticks[0])
    spots = np.stack(np.meshgrid(rows, columns, indexing="ij"), axis=-1)
    if like and not like.ticks and cells.size == like.size and cells.shape[-1:] == like.shape[-1:]:
        cells, ticks = cells.reshape(like.shape), []  # An array of more axes is written as its rows.
    elif 1 in cells.shape:
        cells, spots, ticks = cells.ravel(), spots.reshape(-1, 2), [max(ticks, key=len)]
    places = {
        index: [tuple(spot)] for index, spot in zip(np.ndindex(cells.shape), spots.reshape(-1, 2).tolist(), strict=True)
    }
    return Sheet(grid, {"": cells}, tuple(ticks), places)


def _numbered(layout: Layout, grid: Grid, rows: Any, columns: Any, labels: Sequence[str]) -> Any:
    """Cells that name rows, as the signed numbers of those rows."""
    numbers = {tables.folded(name): str(number) for number, name in layout.namings(labels).items()}
    numbers |= {"": "", "-": "", OPEN: OPEN}
    for row, column in product(rows, columns):
        if tables.folded(grid.cells[row, column]) not in numbers:
            raise InputError(f"{grid.where(row, column)}: {grid.cells[row, column]!r} names no row. Correct it.")
    return np.array([[numbers[tables.folded(cell)] for cell in grid.cells[row, columns]] for row in rows], object)


def _from_list(layout: Layout, grid: Grid, like: Array | None, partial: bool) -> Sheet:
    names, rows, spots = records(grid, layout.header)
    named = pd.DataFrame(columns=names)
    named.attrs["source"] = grid.name
    spots = spots[[names.index(tables.find_column(named, name)) for name in layout.columns]]
    cells, paired = grid.cells[np.ix_(rows, spots)], layout.kind == "matches"
    if (missing := (cells if paired else cells[:, :-1]) == "").any():
        row, column = np.argwhere(missing)[0]
        place, name = grid.where(rows[row], spots[column]), layout.columns[column]
        raise InputError(f"{place}: the {name} is missing. Fill it in, or delete the row.")
    keys = [cells[:, 1:].ravel(), cells[:, 0]] if paired else list(cells.T[:-1])
    ticks, indices = zip(*(_axis(layout, grid, keys, axis, like, partial) for axis in range(len(keys))), strict=True)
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
    layout: Layout, grid: Grid, keys: list[Any], axis: int, like: Array | None, partial: bool
) -> tuple[tuple[str, ...], Ints]:
    """An axis's labels, and each row's place on it."""
    key = keys[axis]
    spelling = {label: tables.folded(label) for label in dict.fromkeys(key)}
    shown = {fold: label for label, fold in reversed(spelling.items())}
    listed = sequence(keys[0], (shown[spelling[label]] for label in key)) if axis and layout.kind == "list" else None
    labels = in_order([shown[fold] for fold in dict.fromkeys(spelling.values())], axis == 0, listed)
    own = list(map(tables.folded, labels))
    seats, counts = list(range(len(own))), Counter(spelling[label] for label in key)
    rarest = shown[min(counts, key=counts.__getitem__)]
    if not like and min(counts.values()) * 5 <= np.median(list(counts.values())):
        logger.warning("%s: few rows have %r. If it is mistyped, correct it and learn again.", grid.name, rarest)
    if like and like.ticks:
        known = list(map(tables.folded, like.ticks[axis]))
        may_lack = partial or len(own) == len(known) or (axis == 0 and layout.kind == "list")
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

"""Tells a table's layout from what its columns hold."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from seasoned import tables
from seasoned.acquisition.examples.layouts import NAME, Layout
from seasoned.acquisition.examples.ordering import time_order
from seasoned.acquisition.examples.sources import Arrays, Source, as_text
from seasoned.acquisition.examples.trimming import records, trimmed
from seasoned.arguments import as_list
from seasoned.errors import InputError
from seasoned.phrases import natural
from seasoned.tables import Grid
from seasoned.tables.numerals import is_number

LAYOUTS = ("grid", "plain", "list")
TIME = re.compile("da(y|te)|week|round|time|period|slot|hour", re.IGNORECASE)
MOST_COLUMNS = 150  # Of a list of matches, which often comes with statistics.
NEARLY_ALL = 0.95  # So that a table with a mistyped row is still recognised, and the row is then named.


def recognise(sources: Sequence[Source], layout: str | None, columns: Sequence[str] | None) -> Layout:
    if layout not in (None, *LAYOUTS):
        raise InputError(f"{layout!r} is no layout. Choose from {', '.join(LAYOUTS)}.")
    first = sources[0]
    if isinstance(first, Arrays):
        rows = first.parts.get("", np.zeros(0))
        is_tall = layout in (None, "list") and rows.ndim == 2 and 3 <= rows.shape[1] <= min(len(rows) / 2, 6)
        return (is_tall and _list_layout(Grid(as_text(rows), first.name), False, None, layout == "list")) or Layout()
    if layout in ("grid", "plain"):
        return Layout("grid", layout == "grid", layout == "grid")
    grids = [grid.cells[np.ix_(*trimmed(grid))] for grid in sources[:20] if isinstance(grid, Grid)]
    if forms := _forms(grids[0]):
        return Layout("grid", True, True, forms=forms)
    header, labelled = _margins(grids)
    header = header or bool(columns)
    if found := _list_layout(first, header, as_list(columns), header or layout == "list"):
        return found
    if layout == "list" or columns or (header and _is_mixed(grids[0][1:, labelled:], labelled)):
        raise InputError(
            f"{first.name}: neither a grid nor a list in which some columns decide another. Name the columns of a "
            "list, the keys first and the value last, or choose the layout grid or plain."
        )
    return Layout("grid", header, labelled)


def _is_mixed(body: Any, labelled: bool) -> bool:
    """Whether columns hold different sorts of thing, as no grid's do."""
    values = [set(column) - {""} for column in body.T[:20]]
    apart = [own for own in values if sum(not own.isdisjoint(other) for other in values) <= 1]
    tall = not labelled and len(body) >= 3 * len(values)
    repeats = any(1 < len(own) < len(body) and not (tall and all(map(is_number, own))) for own in apart)
    return len(values) > 1 and repeats and (tall or len(apart) == len(values))


def _forms(table: Any) -> tuple[str, ...]:
    """The one or two ways in which cells name other rows, if nearly all do."""
    labels = sorted({label for label in table[1:, 0] if label and not is_number(label)}, key=len, reverse=True)
    cells = [cell for cell in table[1:, 1:].ravel() if cell not in ("", "-")]
    if not 4 <= len(labels) == len(table) - 1 <= min(len(set(cells)), 200) or table[0, 0] in cells:
        return ()
    forms = Counter(next((cell.replace(label, NAME, 1) for label in labels if label in cell), "") for cell in cells)
    usual = sorted(
        (form for form, _ in forms.most_common(2) if NAME in form and forms[form] > len(cells) / 4), key=natural
    )
    covered = table.shape[1] > 3 and sum(forms[form] for form in usual) >= NEARLY_ALL * len(cells)
    return tuple(sorted(usual, key=len)) if covered else ()


def _margins(grids: list[Any]) -> tuple[bool, bool]:
    """Whether the first row and the first column are labels."""
    table = grids[0]
    corner, top, left = table[0, 0], list(table[0, 1:]), list(table[1:, 0])
    if not (top and left):
        return bool(left) and not is_number(corner) and all(map(is_number, left)), False
    if not corner and all(top) and all(left):
        return True, True
    inner = {cell for grid in grids for cell in grid[1:, 1:].ravel()} - {""}
    named = bool(corner) and corner not in inner and not is_number(corner)

    def are_labels(line: list[str]) -> bool:
        if all(map(is_number, line)):
            counts = line[0].isdecimal() and line == [str(int(line[0]) + step) for step in range(len(line))]
            return counts and len(line) > 2 and (named or not inner >= set(line))
        return all(line) and 2 * len(set(line) & inner) < len(set(line))

    labelled = len(set(left)) == len(left) and are_labels(left)
    alike = len({re.sub(r"\d+", "", name) for name in table[0]}) == 1  # As in c1, c2, c3, which all name columns.
    header = are_labels(top) and (named or is_number(corner))
    return header, labelled and not (header and named and alike)


def _list_layout(grid: Grid, header: bool, named: Sequence[str] | None, assignments: bool) -> Layout | None:
    try:
        names, rows, spots = records(grid, header)
    except InputError:
        return None
    codes = {
        name: np.array(list(map(tables.folded, grid.cells[rows, spot])))
        for name, spot in zip(names, spots, strict=True)
    }
    if named:
        known = {tables.folded(name): name for name in names}
        if unknown := [name for name in named if tables.folded(name) not in known]:
            raise InputError(f"{grid.name}: no column is named {unknown[0]!r}. Choose from {', '.join(names)}.")
        codes = {known[tables.folded(name)]: codes[known[tables.folded(name)]] for name in named}
    if len(codes) <= MOST_COLUMNS and (columns := _matches(codes)):
        return Layout("matches", header, columns=columns)
    if named and len(named) > 1:
        return Layout("list", header, columns=tuple(codes))
    if assignments and len(codes) <= 12 and (columns := _assignments(codes)):
        return Layout("list", header, columns=columns)
    return None


def _count(*columns: Any) -> int:
    return len(set(zip(*columns, strict=True)))


def _matches(codes: dict[str, Any]) -> tuple[str, ...] | None:
    """Two columns with the same parties, and a slot in which each party stands once. The fullest schedule wins."""
    found, values = [], {name: set(column) for name, column in codes.items()}
    for first, second in combinations(codes, 2):
        parties, rows = values[first] | values[second], len(codes[first])
        shared = 2 * len(values[first] & values[second]) >= len(parties)
        if shared and 4 <= len(parties) <= rows / 1.5 and (codes[first] != codes[second]).mean() >= NEARLY_ALL:
            for slot in codes.keys() - {first, second}:
                taken = _count(np.r_[codes[first], codes[second]], np.tile(codes[slot], 2))
                fill = taken / (len(parties) * len(values[slot]))
                apart = len(codes) <= 4 or parties.isdisjoint(values[slot])  # The columns of a grid all look alike.
                if taken >= NEARLY_ALL * 2 * rows and fill >= 0.5 and apart and 1.5 * len(values[slot]) <= rows:
                    found.append((-fill, list(codes).index(slot), (slot, first, second)))
    return min(found)[-1] if found else None


def _assignments(codes: dict[str, Any]) -> tuple[str, ...] | None:
    """Keys that decide a value with few choices. The key that runs through time goes last, along the rows."""
    values, rows = {name: set(column) for name, column in codes.items()}, len(next(iter(codes.values())))
    repeating = [name for name in codes if 1 < len(values[name]) <= rows / 2 and "" not in values[name]]
    for count in (2, 3):
        found = []
        for keys in combinations(repeating, count):
            fill = rows / math.prod(len(values[key]) for key in keys)
            unrelated = not any(values[a] & values[b] for a, b in combinations(keys, 2))
            enough = 0.1 if unrelated else 0.5 if len(codes) == count + 1 or rows >= 20 else math.inf
            if fill >= enough and _count(*(codes[key] for key in keys)) >= NEARLY_ALL * rows:
                timed = {key: time_order(sorted(values[key])) is not None for key in keys}
                ordered = sorted(keys, key=lambda key: (timed[key], bool(TIME.search(key)), len(values[key])))
                for place, name in enumerate(codes):
                    if name not in keys and all(_count(codes[key], codes[name]) > len(values[key]) for key in keys):
                        numeric = all(map(is_number, values[name] - {""}))
                        found.append((len(values[name]), numeric, -fill, -place, (*ordered, name)))
        if found:
            return min(found)[-1]
    return None

"""Where a table lies in a grid: below titles, beside empty columns, above totals and notes."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from seasoned.errors import InputError
from seasoned.tables.grids import Grid
from seasoned.tables.numerals import NUMERALS, is_number, read_column, read_number

logger = logging.getLogger("seasoned")

TOP_ROWS = 200
SUMMARY = re.compile(r"(grand |sub)?(totals?|sum|summe|gesamt)\s*:?", re.IGNORECASE)
STATISTIC = re.compile(
    r"(mean|average|avg|median|count|m(in|ax)(imum)?|variance|sd|std|st(d|andard)?\.? ?dev(iation)?)\.?\s*:?",
    re.IGNORECASE,
)
NAMES_TOO = ("max", "min", "sd", "std", "count")
TOTAL = re.compile(r"\b((sub-?)?totals?|sum|(zwischen)?summe|gesamt)\b", re.IGNORECASE)
NOTE = re.compile(r" |^\W{3,}$")  # A sentence, or a ruled line.
NO_NAME = re.compile(r"|-|[(\[].*[)\]]")
UNIT = re.compile(
    rf"{NO_NAME.pattern}|.{{1,3}}|\S*[/%°²³^$€£]\S*|in \S+|count|celsius|kelvin|per ?cent|(kilo|centi|milli)?"
    r"(day|hour|week|month|year|second|minute|gram|met(re|er)|lit(re|er)|watt|volt|ton(ne)?|degree|dollar|euro|unit)s?",
    re.IGNORECASE,
)


def locate(grid: Grid, missing: Collection[str] = ()) -> tuple[int, NDArray[np.intp], NDArray[np.intp]]:
    """The header's row, the rows of data, and the columns."""
    filled = grid.cells.astype(bool)
    used = np.flatnonzero(filled.any(axis=1))
    header = _header(grid, filled, used[:TOP_ROWS])
    rows = used[used > header]
    columns = np.flatnonzero(filled[header:].any(axis=0))
    last = np.flatnonzero(filled[header])[-1]
    if grid.separator and len(beyond := np.argwhere(filled[rows, last + 1 :])):
        raise InputError(
            f"{grid.where(rows[beyond[0, 0]], last + 1 + beyond[0, 1])}: row {header + 1} has no name for this column. "
            f"Name it, or put quotes around values that hold {grid.separator!r}."
        )
    cells = grid.cells[:, columns]
    rows = rows[(cells[rows] != cells[header]).any(axis=1)]  # Pasted exports repeat their header.
    for row in (totals := _totals(cells, rows)):
        logger.info("%s: row %d is left out, as a total.", grid.name, row + 1)
    rows = np.setdiff1d(rows, np.array(totals, np.intp))
    for row in (footer := _footer(cells, rows)):
        logger.info("%s: row %d is left out, as a total or a note.", grid.name, row + 1)
    rows = rows[: len(rows) - len(footer)]
    if len(rows) > 1 and _is_second_header(cells[rows[0]], cells[rows[1:][:TOP_ROWS]], missing):
        if _is_units(cells[rows[0]], cells[header]):
            logger.info("%s: row %d is left out, as a row of units.", grid.name, rows[0] + 1)
        else:
            logger.info("%s: the names are those of row %d, the header's second.", grid.name, rows[0] + 1)
            header = int(rows[0])
        rows = rows[1:]
    if not len(rows):
        raise InputError(f"{grid.name}: no rows below the header in row {header + 1}. Save it again with its rows.")
    return header, rows, columns


def names_of(grid: Grid, header: int, first: int, columns: NDArray[np.intp]) -> tuple[list[str], list[str]]:
    """Each column's name, and what the header's other row calls it. Both together name those that would be alike."""
    other = header + 1 if header + 1 < first and grid.cells[header + 1].any() else max(header - 1, 0)
    own, others = ([" ".join(cell.split()) for cell in grid.cells[row, columns]] for row in (header, other))
    if other == header or sum(map(bool, others)) < 2:  # A title names no column.
        others = [""] * len(own)
    is_above = other < header
    is_full = is_above and sum(map(bool, others)) >= sum(map(bool, own))
    counts, group, names = Counter(own), "", []
    for name, also, column in zip(own, others, columns, strict=True):
        group = also or group  # A label above a group stands over its first column.
        if name and counts[name] > 1:
            name = f"{group} {name}" if is_above else f"{name} {also}"
        elif not name and is_full:
            name = also
        names.append(name.strip() or f"Unnamed: {column}")
    return names, others


def _header(grid: Grid, filled: NDArray[np.bool_], top: NDArray[np.intp]) -> int:
    """The first row that is about as full as the rows of data. Titles and group labels are sparser."""
    counts = filled[top].sum(axis=1)
    usual = np.sort(counts)[len(counts) * 3 // 4]
    corner = np.flatnonzero(filled[top[counts >= usual]].any(axis=0))[0]  # Often unnamed, above row labels.
    full = top[counts + ~filled[top, corner] >= usual - usual // 5]
    numbers = [sum(map(is_number, grid.cells[row])) for row in full[:20]]
    # Lines such as "Exported, today" are as full as a narrow table, but an empty row parts them from its header.
    first_data = next((place for place in range(len(numbers)) if min(numbers[place : place + 3])), 0)
    parted = first_data > 1 and full[first_data - 1] - full[first_data - 2] > 1
    place = first_data - 1 if parted else 0
    if numbers[place] == filled[full[place]].sum() and filled[full[place], corner]:
        raise InputError(f"{grid.name}: row {full[place] + 1} holds numbers, not names. Add a header above it.")
    return int(full[place])


def _totals(cells: NDArray[np.object_], rows: NDArray[np.intp]) -> list[int]:
    """The rows that are called a total, wherever they stand, and that add up. A brand may be called Total too."""
    labels = cells[rows, cells[rows].astype(bool).argmax(axis=1)]
    called = {label for label in set(labels) if TOTAL.search(label)}
    is_called = np.array([label in called for label in labels], bool)
    places = np.flatnonzero(is_called)
    groups = [rows[start + 1 : place] for start, place in zip([-1, *places], places, strict=False)]
    if groups and not _adds_up(cells[rows[places[-1]]], cells[groups[-1]]):
        groups[-1] = rows[~is_called]  # The last may be the grand total.
    return [row for row, group in zip(rows[places], groups, strict=True) if _adds_up(cells[row], cells[group])]


def _adds_up(row: NDArray[np.object_], above: NDArray[np.object_]) -> bool:
    """Whether the row has only a label and numbers, half of which are the sums of their columns."""
    numeric = np.flatnonzero(list(map(is_number, row)))
    if not len(above) or not 0 < len(numeric) == np.count_nonzero(row) - 1:
        return False

    def is_sum(column: int, mark: str) -> bool:
        values = read_column(np.append(above[:, column], row[column]), mark, ())[0]
        return bool(values[-1] and np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3, atol=0))

    # Below a single row, every number has to agree, since neighbouring rows often share some.
    needed = len(numeric) if len(above) == 1 else len(numeric) / 2
    return sum(any(is_sum(column, mark) for mark in NUMERALS) for column in numeric.tolist()) >= needed


def _footer(cells: NDArray[np.object_], rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Max may be a person and SD a state, so such a word begins the footer only if more statistics follow."""
    first = len(rows)
    while first > 1 and _is_footer(cells[rows[first - 1]], cells[rows[: first - 1][-TOP_ROWS:]]):
        first -= 1
    labels = [next(filter(None, cells[row])) for row in rows[first:]]
    is_name = labels and labels[0].lower() in NAMES_TOO and not any(map(STATISTIC.fullmatch, labels[1:]))
    return rows[first + bool(is_name) :]


def _is_footer(row: NDArray[np.object_], above: NDArray[np.object_]) -> bool:
    """A word that earlier rows hold too, as a rating of Average may be, is data."""
    words = [cell for cell in row if cell]
    is_note = len(row) > 2 and len(words) == 1 and bool(NOTE.search(words[0])) and not is_number(words[0])
    is_summary = (SUMMARY.fullmatch(words[0]) or STATISTIC.fullmatch(words[0])) and words[0] not in above
    return is_note or bool(is_summary and len(words) > 1 and all(map(is_number, words[1:])))


def _is_second_header(row: NDArray[np.object_], below: NDArray[np.object_], missing: Collection[str]) -> bool:
    """Words above numbers. Above words it has brackets, or, if more numbers are named, what those do not repeat."""
    numeric = np.array(list(map(is_number, below[0])), bool)
    if not numeric.any() or any(map(is_number, row)):
        return False
    words = {cell.casefold() for cell in row[numeric] if read_number(cell, ".") is None}  # A mark such as n/a is none.
    if words & {*missing, *(cell.casefold() for cell in below[:, numeric].ravel().tolist())}:
        return False  # Such as "timeout", which stands for a number.
    labels = [column for column in np.flatnonzero(~numeric) if not NO_NAME.fullmatch(row[column])]
    if not labels:
        return bool(words) or set(row) <= {"", "-"}
    return len(words) > 1 and not (below[:, labels] == row[labels]).any()


def _is_units(row: NDArray[np.object_], above: NDArray[np.object_]) -> bool:
    """It mostly looks like units, or repeats itself where the row above does not."""
    repeats = [len(set(words)) < len(words) for words in (list(filter(None, row)), list(above))]
    return repeats == [True, False] or sum(bool(UNIT.fullmatch(cell)) for cell in row) > len(row) / 2

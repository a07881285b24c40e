"""Finds the table within a sheet: without its title, second header, totals, counts and notes."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from seasoned.acquisition.examples.ordering import is_day
from seasoned.tables import Grid
from seasoned.tables.layout import SUMMARY, locate
from seasoned.tables.numerals import is_number

MARGIN = re.compile(r"\b(grade|band|role|contract|fte|h(ou)?rs|notes?|comments?|remarks?)\b", re.IGNORECASE)


def trimmed(grid: Grid) -> tuple[Any, Any]:
    """The rows and columns of a grid without titles, empty lines, totals and notes."""
    filled = grid.cells.astype(bool)
    counts, rows = filled.sum(axis=1), np.flatnonzero(filled.any(axis=1))
    starts = grid.cells[np.arange(len(filled)), filled.argmax(axis=1)]
    is_title = (counts <= 2) & (counts < counts.max() - 1) & [len(start) > 3 for start in starts]
    rows = rows[np.argmin(is_title[rows]) :]
    while len(rows) > 1 and (SUMMARY.fullmatch(starts[rows[-1]]) or (is_title[rows[-1]] and rows[-1] > rows[-2] + 1)):
        rows = rows[:-1]
    columns = np.flatnonzero(filled[rows].any(axis=0))
    rows, columns = _without_margins(grid.cells, rows, columns)
    if len(rows) > 4:  # A second header, such as weekdays below dates, has no value in common with the other rows.
        first, second, rest = (set(grid.cells[some][:, columns[1:]].ravel()) - {""} for some in np.split(rows, [1, 2]))
        if len(second) > 4 and len(rest) < len(columns) and rest.isdisjoint(first | second):
            rows = np.delete(rows, 1)
    return rows, np.array([c for c in columns if c == columns[0] or not SUMMARY.fullmatch(grid.cells[rows[0], c])])


def _without_margins(cells: Any, rows: Any, columns: Any) -> tuple[Any, Any]:
    """Of a table headed by days: without columns such as a grade or hours, and counts below a body of words."""
    header, body = cells[rows[0], columns], cells[np.ix_(rows[1:], columns)]
    days = [place for place, name in enumerate(header) if place and is_day(name)]
    others = [name for name in header[1:] if not is_day(name)]  # If the body has these too, they are no headings.
    if len(days) < 7 or days[-1] - days[0] >= len(days) or not set(body.ravel()).isdisjoint(others):
        return rows, columns
    is_count = [any(line) and all(map(is_number, filter(None, line))) for line in body[:, days]]
    is_words = [any(line) and not any(map(is_number, filter(None, line))) for line in body[:, days]]
    while 2 * sum(is_words) > len(body) and is_count[len(rows) - 2]:
        rows = rows[:-1]
    body = body[: len(rows) - 1]
    values = set(body[:, days].ravel())

    def is_margin(place: int) -> bool:
        """A column such as "Holiday" or "Final" holds what the days hold, and is one of them."""
        own = set(body[:, place]) - {""}
        return bool(MARGIN.search(header[place]) or (own and own.isdisjoint(values)))

    return rows, columns[[place for place in range(len(header)) if place in (0, *days) or not is_margin(place)]]


def records(grid: Grid, header: bool) -> tuple[list[str], Any, Any]:
    """A list's column names, rows and columns."""
    if header:
        top, rows, columns = locate(grid)
        return [grid.cells[top, column] or f"column {column + 1}" for column in columns], rows, columns
    rows, columns = trimmed(grid)
    return [f"column {number}" for number in range(1, len(columns) + 1)], rows, columns

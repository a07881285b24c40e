"""Writing a table as CSV or xlsx, in which users' text stays text."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.storage import PathLike, replacing
from seasoned.tables.grids import FORMULA_START

Marks = Mapping[tuple[int, int], str]


def write_table(path: PathLike, table: Iterable[Iterable[Any]], *, marked: Marks | None = None) -> None:
    """Write rows of cells, or a DataFrame below its header, as the path's ending says.

    `marked` colours cells of a workbook and gives each a note. Its keys are rows and columns from 0, as written.
    """
    if hasattr(table, "itertuples") and hasattr(table, "columns"):
        table = [table.columns, *table.astype(object).where(table.notna(), None).itertuples(index=False)]  # type: ignore[attr-defined]
    rows, ending = [list(map(_plain, row)) for row in table], Path(path).suffix.lower()
    if ending != ".xlsx" and (marked or ending != ".csv"):
        raise InputError(
            f"{path}: give a name that ends in .xlsx{', since cells are marked' if marked else ' or .csv'}."
        )
    content = _workbook(path, rows, marked or {}) if ending == ".xlsx" else _text(rows)
    with replacing(path) as file:
        file.write(content)


def _text(rows: list[list[Any]]) -> bytes:
    csv.writer(text := io.StringIO()).writerows(map(_inert, row) for row in rows)
    return text.getvalue().encode("utf-8-sig", "replace")  # Without the mark, Excel garbles accents.


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return value if isinstance(value, Real) and math.isfinite(value) else str(value)


def _inert(value: Any) -> Any:
    """A dash, or a negative number that is given as text, runs nothing."""
    runs = isinstance(value, str) and re.match(rf"\s*(?!-[\d.]*$){FORMULA_START}", value)
    return f"'{value.lstrip()}" if runs else value


def _workbook(path: PathLike, rows: list[list[Any]], marked: Marks) -> bytes:
    from xlsxwriter import Workbook

    # In memory, or a full disk would fail in XlsxWriter's own temporary files, with an error that names none of ours.
    with Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet, colour = book.add_worksheet(), book.add_format({"bg_color": "#FFC7CE", "font_color": "#9C0006"})
        for row, cells in enumerate(rows):
            for column, value in enumerate(cells):
                write = sheet.write_string if value and isinstance(value, str) else sheet.write
                if write(row, column, value, colour if (row, column) in marked else None):
                    raise InputError(f"{path}: row {row + 1} does not fit a workbook. Write a .csv file.")
        for (row, column), note in marked.items():
            if note:
                sheet.write_comment(row, column, note)
        sheet.autofit()
    return file.getvalue()

"""A CSV file or a sheet as a grid of text cells, each with its address."""

from __future__ import annotations

import csv
import io
import json
import logging
import os
import re
import subprocess
import sys
import unicodedata
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from seasoned.errors import InputError
from seasoned.storage import PathLike, as_text, read_bytes

logger = logging.getLogger("seasoned")

MAX_MEBIBYTES = 256
MAX_CELLS, MAX_COLUMNS = 20_000_000, 16_384
WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
FORMULA_START = "[=+@-]"
SEPARATORS = ",;\t|"
SAMPLE_LINES, SAMPLE_WIDTH = 30, 2000


@dataclass(frozen=True)
class Grid:
    """Cells as stripped text, empty where nothing stands. `cells[0, 0]` is A1."""

    cells: NDArray[np.object_]
    path: str
    sheet: str | None = None
    separator: str | None = None

    @property
    def name(self) -> str:
        return self.path if self.sheet is None else f"{self.path}, sheet {self.sheet}"

    def where(self, row: int, column: int) -> str:
        """How a message about a cell begins."""
        return f"{self.name}, cell {address(row, column)}"


def address(row: int, column: int) -> str:
    """`B3` for row 2 and column 1, as a spreadsheet shows it."""
    letters = ""
    while column >= 0:
        letters, column = chr(ord("A") + column % 26) + letters, column // 26 - 1
    return f"{letters}{row + 1}"


def read_grids(path: PathLike) -> list[Grid]:
    """Each visible sheet that holds something, or the one grid of a CSV file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"A table is expected, not a {type(path).__name__}. Give the path of a CSV file or workbook.")
    content = read_bytes(path, MAX_MEBIBYTES, "Pass a sample of its rows")
    try:
        grids = _sheets(str(path), content) if content.startswith(WORKBOOK_STARTS) else [_text(str(path), content)]
    except csv.Error as error:
        raise InputError(f"{path}: damaged, or not a table ({error}). Save it again as CSV or xlsx.") from None
    if not (grids := [grid for grid in grids if grid.cells.any()]):
        raise InputError(f"{path}: the file is empty. Save it again with its rows.")
    return grids


def read_grid(path: PathLike, sheet: str | None = None) -> Grid:
    """The sheet of this name, or else the one that holds the most."""
    grids = read_grids(path)
    if sheet is None:
        fullest = max(grids, key=lambda grid: np.count_nonzero(grid.cells))
        if len(grids) > 1:
            logger.info("%s: reading sheet %s, the fullest of %d.", path, fullest.sheet, len(grids))
        return fullest
    for grid in grids:
        if (grid.sheet or "").strip().casefold() == str(sheet).strip().casefold():
            return grid
    names = ", ".join(grid.sheet for grid in grids if grid.sheet)
    raise InputError(f"{path}: no sheet {sheet!r}. " + (f"Choose from {names}." if names else "It is no workbook."))


def _text(path: str, content: bytes) -> Grid:
    from clevercsv import Detector

    # Before the bytes are decoded, which is slow. Any of these may turn out to end a cell.
    ends = max(map(content.count, SEPARATORS.encode())) + max(map(content.count, b"\r\n"))
    _check_size(path, ends)
    if (text := as_text(content)) is None:
        raise InputError(f"{path}: neither text nor a workbook. Save it as CSV or xlsx.")
    text = unicodedata.normalize("NFC", text)
    if declared := re.match(r'"?sep=([^\w"\r\n])"?(?=[\r\n])', text):  # Excel's own way to name the separator.
        separator, text = declared[1], text[declared.end() :]
    else:
        sample = "\n".join(line[:SAMPLE_WIDTH] for line in text[:2_000_000].splitlines()[:SAMPLE_LINES])
        separator = getattr(Detector().detect(sample, delimiters=list(SEPARATORS)), "delimiter", "") or ","
    # Undoes the apostrophe with which `write_table`, like others, keeps a formula from running.
    text = re.sub(rf"'(?<![^\n\"{re.escape(separator)}]')(?={FORMULA_START})", "", text)
    _check_size(path, text.count(separator))
    # A quote that is left open swallows all later rows without a word, and so also this last one.
    reader = csv.reader(io.StringIO(text + "\n\0", newline=""), delimiter=separator, skipinitialspace=True)
    *rows, end = map(tuple, reader)  # The garbage collector would walk a million lists again and again.
    if end != ("\0",):
        raise InputError(f"{path}, cell {address(len(rows), len(end) - 1)}: a quote is never closed. Close it.")
    if (width := max(map(len, rows), default=0)) > MAX_COLUMNS:
        raise InputError(f"{path}: has more than {MAX_COLUMNS:,} columns. Pass fewer.")
    _check_size(path, len(rows := rows if rows[-1] else rows[:-1]) * width)
    columns = [list(map(str.strip, column)) for column in zip_longest(*rows, fillvalue="")]
    return Grid(np.array(columns, object, ndmin=2).T, path, separator=separator)


def _sheets(path: str, content: bytes) -> list[Grid]:
    script = Path(__file__).with_name("sheet_reader.py")
    done = subprocess.run([sys.executable, "-P", script, str(MAX_CELLS)], input=content, capture_output=True)
    if done.returncode < 0 or re.search(rb"MemoryError|capacity overflow|PyObject pointer is null", done.stderr):
        raise InputError(f"{path}: holds or spans far too much. Clear stray cells, or pass fewer rows.")
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].partition(": ")[2]
        raise InputError(f"{path}: damaged, or not a table ({cause[:200]}). Save it again as CSV or xlsx.")
    return [Grid(np.array(each["rows"], object, ndmin=2), path, each["name"]) for each in json.loads(done.stdout)]


def _check_size(path: str, cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(f"{path}: spans more than {MAX_CELLS:,} cells. Clear stray cells, or pass fewer rows.")

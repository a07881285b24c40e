"""The tables of numbers in a MATPOWER case. The file is a MATLAB program, but nothing in it is run."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.storage import read_text

WIDTHS = {"bus": 13, "gen": 10, "branch": 11, "gencost": 5}  # The least that version 2 allows.
MAX_MEBIBYTES = 32
REMEDY = "Save the case again with MATPOWER's savecase."

Lines = Iterator[tuple[int, str]]

# Possessive throughout, so that no line takes more than linear time.
_NUMBER = r"[+-]?+(?:(?:\d++\.?+\d*+|\.\d++)(?:e[+-]?+\d++)?+|inf)"
_CELL = re.compile(_NUMBER, re.IGNORECASE | re.ASCII)
_TABLE = re.compile(rf"\s*+mpc\.({'|'.join(WIDTHS)})\s*+=\s*+\[")
_BASE = re.compile(rf"\bmpc\.baseMVA\s*+=\s*+({_NUMBER})\s*+(?:[;,]|$)", _CELL.flags)
_CHANGE = re.compile(rf"(?:^|[;,])\s*+(mpc(?:\.(?:{'|'.join(WIDTHS)})\b)?+)\s*+(?:\(|[-+*/]?+=)")


def read_tables(path: Path) -> tuple[float, Floats, Floats, Floats, Floats]:
    """`baseMVA`, or NaN without one, and the tables `bus`, `gen`, `branch` and `gencost`."""
    lines, base_power, tables = _code(path), np.nan, dict[str, Floats]()
    for number, line in lines:
        while (opening := _TABLE.match(line)) and (name := opening[1]) not in tables:
            tables[name], number, line = _table(path, name, number, line[opening.end() :], lines)
        if base := _BASE.search(line):
            base_power = float(base[1])
        if (change := _CHANGE.search(line)) and (tables or change[1] != "mpc"):
            raise InputError(f"{path}, line {number}: code changes {change[1]}, and code is not run. {REMEDY}")
    for name in WIDTHS:
        if name not in tables:
            raise InputError(f"{path}: expected one table mpc.{name} = [...] and found none. {REMEDY}")
    return base_power, tables["bus"], tables["gen"], tables["branch"], tables["gencost"]


def _code(path: Path) -> Lines:
    """Numbered lines, without comments, and joined where one ends in three dots."""
    depth, begun = 0, []
    for number, line in enumerate(read_text(path, MAX_MEBIBYTES).split("\n"), 1):
        if line.strip() in ("%{", "%}"):
            depth = max(depth + (1 if "{" in line else -1), 0)
        elif not depth:
            code, continued, _ = line.partition("%")[0].partition("#")[0].partition("...")
            begun.append(code)
            if not continued:
                yield number, " ".join(begun)
                begun.clear()


def _table(path: Path, name: str, number: int, line: str, lines: Lines) -> tuple[Floats, int, str]:
    """The table that opens with this line, and the number and the rest of the line that closes it."""
    rows: list[list[float]] = []
    while True:
        inside, closed, rest = line.partition("]")
        for cells in filter(None, (row.replace(",", " ").split() for row in inside.split(";"))):
            place = f"{path}, line {number}: a row of mpc.{name}"
            if not all(map(_CELL.fullmatch, cells)):
                cell = next(cell for cell in cells if not _CELL.fullmatch(cell))
                raise InputError(f"{place} holds {cell[:40]!r}, which is not a number. {REMEDY}")
            if len(cells) != (width := len(rows[0]) if rows else max(len(cells), WIDTHS[name])):
                raise InputError(f"{place} has {len(cells)} numbers in place of {width}. {REMEDY}")
            rows.append(list(map(float, cells)))
        if closed:
            break
        if (following := next(lines, None)) is None:
            raise InputError(f"{path}: the file ends inside mpc.{name}. {REMEDY}")
        number, line = following
    if (rest := rest.strip())[:1] not in ("", ";", ","):
        raise InputError(f"{path}, line {number}: code changes mpc.{name}, and code is not run. {REMEDY}")
    if not rows:
        raise InputError(f"{path}: mpc.{name} is empty. {REMEDY}")
    return np.array(rows), number, rest[1:]

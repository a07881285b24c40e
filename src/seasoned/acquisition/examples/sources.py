"""Whatever users pass as examples, as one of two things: a `Grid` of text, or named arrays."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from seasoned import tables
from seasoned.errors import InputError
from seasoned.phrases import natural
from seasoned.tables import Grid

ENDINGS = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
OPEN = "?"


@dataclass(frozen=True)
class Arrays:
    name: str
    parts: dict[str, Any]  # A lone array has no name.


Source = Grid | Arrays


def text(value: Any) -> str:
    if value is None or value is np.ma.masked:
        return OPEN
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    return str(int(value) if isinstance(value, bool | np.bool_) else value).strip()


as_text = np.frompyfunc(text, 1, 1)


def typed(cell: Any) -> Any:
    """A plain whole number as a number, so that a workbook does not hold it as text."""
    return int(cell) if re.fullmatch(r"0|-?[1-9][0-9]{0,14}", str(cell)) else cell


def gather(examples: Any, role: str = "example", sheet: str | None = None) -> list[Source]:
    """A path may be a folder, and each sheet of a workbook is an example."""
    if examples is None:
        return []
    is_table = isinstance(examples, Mapping | Grid) or hasattr(examples, "columns") or _is_records(examples)
    if is_table or isinstance(examples, str | os.PathLike):
        examples = [examples]
    if not isinstance(examples, Iterable):
        raise InputError(f"{examples!r} is no list of {role}s. Pass arrays, tables or paths.")
    sources: list[Source] = []
    for number, example in enumerate(examples, 1):
        name = f"{role.capitalize()} {number}"
        if isinstance(example, str | os.PathLike):
            sources += _files(Path(example), sheet)
        elif np.isscalar(example):
            raise InputError(f"{name} is a lone number. Put a single {role} in a list of its own.")
        else:
            sources.append(one(example, name))
    return sources


def one(example: Any, name: str = "The table") -> Source:
    if isinstance(example, Grid | Arrays):
        return example
    if isinstance(example, str | os.PathLike):
        return tables.read_grid(example)
    if hasattr(example, "columns"):
        return _from_frame(example, name)
    if isinstance(example, list) and example and all(isinstance(record, Mapping) for record in example):
        header = list(dict.fromkeys(key for record in example for key in record))
        rows = [header, *([record.get(key, "") for key in header] for record in example)]
        return _grid(rows, name)
    parts = example if isinstance(example, Mapping) else {"": example}
    return Arrays(name, {str(key): _array(part, name) for key, part in parts.items()})


def _is_records(examples: Any) -> bool:
    """Rows of one table, as JSON has them, and not an example each."""
    first = examples[0] if isinstance(examples, list) and examples else None
    return isinstance(first, Mapping) and any(isinstance(value, str) for value in first.values())


def _files(path: Path, sheet: str | None) -> Iterator[Grid]:
    paths = [path]
    if path.is_dir():
        paths = [file for file in path.iterdir() if file.suffix.lower() in ENDINGS and file.name[0] not in "~."]
        if not paths:
            raise InputError(f"{path}: holds no CSV file or workbook. Name the folder with the examples.")
    for file in sorted(paths, key=lambda file: natural(file.name)):
        yield from tables.read_grids(file) if sheet is None else [tables.read_grid(file, sheet)]


def _array(part: Any, name: str) -> Any:
    try:
        return np.ma.asarray(part) if np.ma.isMaskedArray(part) else np.asarray(part)
    except ValueError:
        raise InputError(f"{name}: its rows differ in length. Give each row the same number of cells.") from None


def _from_frame(frame: Any, name: str) -> Source:
    index = frame.index
    # An unnamed index of numbers is a leftover of filtering or sorting, unless it counts from 1.
    labelled = any(index.names) or index.dtype.kind not in "iu" or list(index) == list(range(1, len(index) + 1))
    if not labelled and list(frame.columns) == list(range(frame.shape[1])):
        return Arrays(name, {"": frame.to_numpy()})
    rows = [list(frame.columns), *frame.astype(object).where(frame.notna(), "").to_numpy().tolist()]
    if labelled:
        rows = [[label, *row] for label, row in zip([index.name or "", *index], rows, strict=True)]
    return _grid(rows, name)


def _grid(rows: list[list[Any]], name: str) -> Grid:
    cells = np.array([list(map(text, row)) for row in rows], object)
    if not any(cells.flat):
        raise InputError(f"{name}: it is empty. Give a table with cells.")
    return Grid(cells, name)

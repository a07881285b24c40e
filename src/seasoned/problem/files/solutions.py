"""Solution files: .sol, JSON and CSV."""

from __future__ import annotations

import csv
import io
import json
import math
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from seasoned.errors import InputError
from seasoned.problem.files.numerals import number
from seasoned.problem.files.streams import FormatError, chunks, extensions, reading, write_chunks
from seasoned.problem.files.words import decoded, shown
from seasoned.problem.result import Result
from seasoned.storage import PathLike, check_writable

FORMATS = (".sol", ".json", ".csv")
# A spreadsheet runs a cell that starts like a formula, and takes an apostrophe before it to mean text.
FORMULA = re.compile(r"'*[=+\-@\t\r]")
NAME_HEADERS = ("name", "variable", "var", "column", "variable name", "varname")
VALUE_HEADERS = ("value", "x", "solution", "start", "val")
SOL_PREAMBLE = re.compile(
    r"(?i)#|solution status:|objective value:|no solution available|=obj=|=infeas=|"
    r"(?:optimal|infeasible|integer infeasible|unbounded|stopped on|status unknown).* - objective value"
)

Entry = tuple[int, str, Any]  # Line, name, value as the file has it.


def solution_record(result: Result, file: PathLike | None = None) -> dict[str, Any]:
    """A result as valid JSON, with zeros left out: one line of `solve --json`."""
    record: dict[str, Any] = {"file": None if file is None else str(file), "status": result.status}
    for key, value in (("objective", result.objective), ("bound", result.bound), ("seconds", result.seconds)):
        record[key] = float(value) if value is not None and math.isfinite(value) else None
    for key, values in (("values", result.values), ("duals", result.duals), ("reduced_costs", result.reduced_costs)):
        if values is not None:
            record[key] = {name: value if math.isfinite(value) else None for name, value in values.items() if value}
    return record


def check_solution_path(path: PathLike) -> None:
    """Refuse a place that `write_solution` would refuse, before a long solve instead of after it."""
    _format(path)
    check_writable(path)


def write_solution(result: Result, path: PathLike, file: PathLike | None = None) -> None:
    """Write a `Result` to `path`, in the format of its extension: .sol, .json or .csv.

    A .sol or CSV file lists every column, so that it is a whole start. `file` is the model's name, which JSON records.
    """
    check_solution_path(path)
    if _format(path) == ".json":
        text = json.dumps(solution_record(result, file), allow_nan=False) + "\n"
    elif _format(path) == ".csv":
        text = _csv_text(result)
    else:
        summary = "no solution available" if result.x is None else f"objective value: {result.objective}"
        lines = (f"{name} {value + 0.0}\n" for name, value in result.values.items())
        text = f"solution status: {result.status}\n{summary}\n{''.join(lines)}"
    write_chunks(path, [text.encode()])


def _csv_text(result: Result) -> str:
    text, costs = io.StringIO(), result.reduced_costs
    table = csv.writer(text, lineterminator="\n")
    table.writerow(["name", "value", *([] if costs is None else ["reduced_cost"])])
    for name, value in result.values.items():
        cell = "'" + name if FORMULA.match(name) else name
        table.writerow([cell, value + 0.0, *([] if costs is None else [costs.get(name, 0.0)])])
    return text.getvalue()


def read_solution(path: PathLike) -> dict[str, float]:
    """The values that a file gives, by column name: our formats, and .sol from SCIP, HiGHS, Gurobi and CBC.

    A column that the file does not name is unknown, not zero. Our JSON and the .sol files of SCIP and CBC leave
    zeros out, so they are partial starts, which a solver completes.
    """
    parse = {".sol": _sol_entries, ".json": _json_entries, ".csv": _csv_entries}[_format(path)]
    values: dict[str, float] = {}
    with reading(path):
        for line, name, given in parse(decoded(b"".join(chunks(path)).replace(b"\r", b""))):
            if not name:
                raise FormatError(line, "a value has no name", "Give its column's name, or remove it")
            value = given if isinstance(given, float) else _number(str(given))
            if not math.isfinite(value):
                cause = f"the value of {shown(name.encode(errors='replace'))} is not a finite number"
                raise FormatError(line, f"{cause}: {shown(str(given).encode(errors='replace'))}", "Write it as 2.5")
            if values.setdefault(name, value) != value:
                raise _two_values(line, name)
        if not values and parse is not _json_entries:
            raise FormatError(0, "it holds no values", "Give a column's name and its value on each line")
    return values


def _format(path: PathLike) -> str:
    name = Path(path).name.lower()
    if (suffix := Path(name.removesuffix(extensions(path)[1].replace(".zip", ""))).suffix) not in FORMATS:
        raise InputError(f"{path}: not the name of a solution file. End it in .sol, .json or .csv.")
    return suffix


def _number(text: str) -> float:
    try:
        return float(text.replace("_", "?"))
    except ValueError:
        return number(text.replace("\N{MINUS SIGN}", "-").strip().encode(errors="replace"))


def _json_entries(text: str) -> Iterator[Entry]:
    try:
        content = json.loads(text, object_pairs_hook=_unambiguous)
    except (ValueError, RecursionError) as error:
        raise FormatError(0, f"not valid JSON ({error})", "Give one object of names and values") from None
    if isinstance(content, dict) and isinstance(content.get("values"), dict):
        if content.get("objective", 0) is None and not content["values"]:
            raise FormatError(0, "it records a solve that found no solution", "Give another start")
        content = content["values"]
    if not isinstance(content, dict):
        raise FormatError(0, "it holds no object of names and values", 'Write it as {"x": 1, "y": 2.5}')
    return ((0, name, value) for name, value in content.items() if value is not None)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = dict(pairs)
    for name, value in pairs if len(content) < len(pairs) else ():
        if content[name] != value:
            raise _two_values(0, name)
    return content


def _two_values(line: int, name: str) -> FormatError:
    return FormatError(line, f"{shown(name.encode(errors='replace'))} has two values", "Remove one")


def _sol_entries(text: str) -> Iterator[Entry]:
    lines = list(enumerate(map(str.strip, text.split("\n")), 1))
    if text.lstrip().startswith("<"):
        raise FormatError(1, "this is XML, as CPLEX writes it", "Give a column's name and its value on each line")
    highs = re.search(r"(?m)^# Columns (-?)\d+", text)
    if highs:  # Rows, duals and a basis follow the columns.
        lines = lines[text.count("\n", 0, highs.end()) + 1 :]
    cbc = bool(re.match(r"[^\n]* - objective value", text.lstrip()))
    for line, content in lines:
        if highs and content.startswith("# "):
            return
        words = _without_cost(content).removeprefix("**" * cbc).split()
        if not words or (SOL_PREAMBLE.match(content) and not (content[0] == "#" and _is_entry(words))):
            continue
        if cbc:  # Index, name, value, reduced cost.
            words = words[1:3]
        elif highs and highs[1]:  # The sparse form ends each line with an index.
            words = words[:-1]
        if len(words) < 2:
            raise FormatError(line, "expected a column's name and its value", "Correct it")
        yield line, " ".join(words[:-1]), words[-1]


def _without_cost(line: str) -> str:
    """SCIP ends each line with the column's cost, as in `(obj:3)`."""
    entry, mark, _ = line.rpartition("(obj:")
    return entry if mark and line.endswith(")") else line


def _is_entry(words: list[str]) -> bool:
    """Whether a line that starts with # gives a column such as #1 its value, or is a comment."""
    return len(words) == 2 and words[0] != "#" and math.isfinite(_number(words[1]))


def _csv_entries(text: str) -> Iterator[Entry]:
    # Names such as x[1,2] hold separators, so the right one is the one that leaves most rows with a number.
    separator = max(";\t|,", key=lambda one: sum(_has_value(row) for _, row in islice(_csv_rows(text, one), 100)))
    rows = list(_csv_rows(text, separator))
    first, name, value, width = _csv_layout([row for _, row in rows[:100]])
    for line, row in rows[first:]:
        if any(row[width:]):
            raise FormatError(line, "this row has more cells than the table", "Quote a name or number that has a comma")
        if len(row) > max(name, value) and row[value]:  # An empty cell is an unknown value.
            cell = row[name][1:] if row[name].startswith("'") and FORMULA.match(row[name]) else row[name]
            yield line, cell, _cell_value(line, row[value])
        elif len(row) == 1 and any(map(_looks_numeric, re.split(r"[,;\t| ]", row[0])[1:])):
            raise FormatError(line, "this row has another separator than the rest", "Use one throughout")


def _cell_value(line: int, cell: str) -> float | str:
    """A number as a spreadsheet may write it, or else the cell as it is."""
    if math.isfinite(value := _number(cell)):
        return value
    from seasoned.tables.numerals import NUMERALS, read_number  # Few files need it, and every solve imports this.

    readings = filter(None, (read_number(cell, decimal) for decimal in NUMERALS))
    values = {value for value, unit in readings if math.isfinite(value) and not unit}
    if len(values) > 1:
        raise FormatError(line, f"{cell} may have a decimal or a thousands comma", "Write it as 1234.5")
    return values.pop() if values else cell


def _csv_rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, each with its line."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        yield from ((reader.line_num, [cell.strip() for cell in row]) for row in reader if "".join(row).strip())
    except csv.Error as error:
        raise FormatError(reader.line_num, f"not valid CSV ({error})", "Save it again") from None


def _has_value(row: list[str]) -> bool:
    return len(row) > 1 and any(map(_looks_numeric, row))


def _looks_numeric(cell: str) -> bool:
    return math.isfinite(_number(cell.replace(",", ".")))


def _csv_layout(rows: list[list[str]]) -> tuple[int, int, int, int]:
    """The first row of data, the columns of names and of values, and the table's width."""
    for at, row in enumerate(rows):
        header = [cell.lower() for cell in row]
        name = next((header.index(word) for word in NAME_HEADERS if word in header), None)
        value = next((header.index(word) for word in VALUE_HEADERS if word in header), None)
        if name is not None and value is not None:
            return at + 1, name, value, len(header)
    for at, row in enumerate(rows):
        filled = [place for place, cell in enumerate(row) if cell]
        if len(filled) == 2 and _looks_numeric(row[filled[1]]):
            return at, filled[0], filled[1], filled[1] + 1
        if any(map(_looks_numeric, row[1:])):
            break
    raise FormatError(0, "it has no table of names and values", "Head its two columns name and value")

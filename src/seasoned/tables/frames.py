"""A table as a DataFrame, with a header and typed columns."""

from __future__ import annotations

import difflib
import json
import re
import unicodedata
from collections.abc import Callable, Collection, Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from seasoned.arguments import as_list
from seasoned.errors import InputError
from seasoned.phrases import listing
from seasoned.storage import PathLike
from seasoned.tables.grids import Grid, address, read_grid
from seasoned.tables.layout import locate, names_of
from seasoned.tables.numerals import NUMERALS, Floats, read_column

if TYPE_CHECKING:
    import pandas as pd


def read_table(
    source: PathLike | Grid | pd.DataFrame,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    text: Collection[str] | Callable[[Any], object] = (),
    missing: Collection[str] = (),
) -> pd.DataFrame:
    """A file's table, indexed by its row numbers, or a copy of a DataFrame whose columns of text are typed likewise.

    Args:
        source: The path of a CSV file or a workbook, a `Grid`, or a DataFrame.
        sheet: The sheet of a workbook. By default, the fullest.
        decimal: "." or ",", where the numbers leave it open.
        text: The columns to keep as text, or a function that tells them by name. Any other column that is mostly
            numbers has to be all numbers.
        missing: More words that stand for a missing number, such as "timeout".
    """
    import pandas as pd

    if decimal not in (None, *NUMERALS):
        raise InputError(f"{decimal!r} is no decimal mark. Give a point or a comma.")
    missing = {mark.casefold() for mark in as_list(missing)}
    separator: str | None = ","
    if isinstance(source, pd.DataFrame):
        table = source
    else:
        grid = source if isinstance(source, Grid) else read_grid(source, sheet)
        table, separator = _framed(grid, missing), grid.separator
    if table.columns.has_duplicates:
        raise InputError(
            f"{where(table)}: two columns are named {table.columns[table.columns.duplicated()][0]}. Rename one."
        )
    kept = set(filter(text, table)) if callable(text) else {find_column(table, name) for name in as_list(text)}
    cells = {
        name: (column if column.dtype == object else column.astype(object)).to_numpy(na_value="")
        for name, column in table.items()
        if column.dtype == object or isinstance(column.dtype, pd.StringDtype)
    }
    if isinstance(source, pd.DataFrame):
        cells = {name: np.array([str(cell).strip() for cell in column], object) for name, column in cells.items()}
    marks = [decimal] if decimal else list(NUMERALS)
    readings = {name: _readings(table, name, cells[name], marks, missing) for name in cells if name not in kept}
    # A workbook's real numbers say nothing of how its author writes those that are stored as text.
    evident = {mark for options in readings.values() if separator and len(options) == 1 for mark in options}
    typed = []
    for name, column in table.items():
        if options := readings.get(name):
            typed.append(_whole_if_all(_chosen(table, name, cells[name], options, evident, separator)))
        else:
            typed.append(_words(cells[name], name in kept) if name in cells else column.array)
    result = pd.DataFrame(dict(enumerate(typed)), table.index).set_axis(table.columns, axis=1)
    result.attrs = table.attrs
    return result


def where(table: pd.DataFrame, row: Any = None, column: Hashable = None) -> str:
    """How a message begins that is about a table, or about the cell with this index label and column name."""
    name = table.attrs.get("source", "The table")
    if row is None:
        return name
    if column in (places := json.loads(table.attrs.get("places", "{}"))) and table.index.name == "row":
        return f"{name}, cell {address(row - 1, places[column])}"
    return f"{name}, row {row}"


def folded(name: object) -> str:
    """A name without what people vary: letter case, spaces, underscores and wide letters."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFKC", str(name)).casefold())


def find_column(table: pd.DataFrame, name: Hashable) -> Any:
    """The column that someone means by this name, whatever its letter case, spacing, or unit in brackets."""
    listed, found = list(map(str, table.columns.tolist())), list[str]()
    if listed.count(str(name)) == 1:
        return table.columns[listed.index(str(name))]
    others = json.loads(table.attrs.get("other names", "{}"))
    for spelled in listed, [others.get(each, "") for each in listed]:
        for key in folded, lambda other: re.sub(r"[(\[][^(\[]*[)\]]$", "", folded(other)):
            wanted = key(name)
            if len(places := [at for at, each in enumerate(spelled) if each and key(each) == wanted]) == 1:
                return table.columns[places[0]]
            found = found or [listed[at] for at in places[:40]]
    close = found or difflib.get_close_matches(str(name)[:200], listed, 1)
    hint = f"Did you mean {' or '.join(close)}?" if close else f"Choose from {listing(listed, 'or', 40)}."
    raise InputError(f"{where(table)}: no column is named {name!r}. {hint}")


def _framed(grid: Grid, missing: Collection[str]) -> pd.DataFrame:
    import pandas as pd

    header, rows, columns = locate(grid, missing)
    names, others = names_of(grid, header, rows[0], columns)
    table = pd.DataFrame(grid.cells[np.ix_(rows, columns)], pd.Index(rows + 1, name="row"), names, dtype=object)
    # As JSON, since pandas makes a deep copy of these for each column that it hands out.
    kept = {"places": columns.tolist(), "other names": others}
    table.attrs = {key: json.dumps(dict(zip(names, values, strict=True))) for key, values in kept.items()}
    table.attrs["source"] = grid.name
    return table


def _whole_if_all(values: Floats) -> Any:
    return values.astype(np.int64) if (np.abs(values) < 2**53).all() and (values % 1 == 0).all() else values


def _words(cells: Any, verbatim: bool) -> Any:
    import pandas as pd

    if not verbatim and {cell.lower() for cell in set(cells)} <= {"true", "false"}:
        return np.array([cell.lower() == "true" for cell in cells], bool)
    return pd.Series(np.where(cells == "", None, cells), dtype="str").array


def _readings(
    table: pd.DataFrame, name: Hashable, cells: Any, marks: list[str], missing: set[str]
) -> dict[str, Floats]:
    """The column's values under each decimal mark that fits all of it. None fits a column of text."""
    for mark in marks:  # No thousands are written like these, which saves reading a long column twice.
        if re.search(rf"(\b0|\d{{4}})[{mark}]|[{mark}](\d\d?|\d{{4,}})\n", "\n".join(cells[:100])):
            values, is_text = read_column(cells, mark, missing)
            if not is_text.any():
                return {mark: values}
    tried = {mark: read_column(cells, mark, missing) for mark in marks}
    if fitting := {mark: values for mark, (values, is_text) in tried.items() if not is_text.any()}:
        return fitting
    values, is_text = min(tried.values(), key=lambda reading: reading[1].sum())
    if is_text.sum() < np.count_nonzero(~np.isnan(values)):
        place = is_text.argmax()
        raise InputError(
            f"{where(table, table.index[place], name)}: {cells[place]!r} stands in {name}, a column of numbers. "
            "Write it as the other numbers are written, or leave the cell empty."
        )
    return {}


def _chosen(
    table: pd.DataFrame,
    name: Hashable,
    cells: Any,
    options: dict[str, Floats],
    evident: set[str],
    separator: str | None,
) -> Floats:
    first, *others = options.values()
    if not others or not len(differ := np.flatnonzero((first != others[0]) & ~np.isnan(first))):
        return first
    if len(evident) == 1:
        return options[min(evident)]
    if separator in (",", None) and "," not in "".join(cells):
        return options["."]
    place = differ[0]
    raise InputError(
        f"{where(table, table.index[place], name)}: {cells[place]!r} may be {first[place]:.15g} or "
        f"{others[0][place]:.15g}. Give the decimal mark, or save the file without thousands separators."
    )

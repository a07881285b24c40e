"""How a table is laid out, and how cells are written in that form."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from seasoned.acquisition.examples.sources import typed
from seasoned.acquisition.language import Array, Frame, Ints
from seasoned.phrases import natural

NAME = "*"  # In a form, it stands for the label of a row.


@dataclass(frozen=True)
class Layout:
    """Arrays, a grid, a list with a row for each assignment, or a list of matches in which two parties meet."""

    kind: Literal["arrays", "grid", "list", "matches"] = "arrays"
    header: bool = False
    labelled: bool = False  # The first column of a grid names its rows.
    columns: tuple[str, ...] = ()  # Of a list: the keys and the value. Of matches: the slot and the two parties.
    forms: tuple[str, ...] = ()  # How a grid's cells name other rows, such as `*` for home and `@*` for away.
    blanks: bool = False  # Whether an empty cell is a value.

    def namings(self, labels: Sequence[str]) -> dict[int, str]:
        """What a cell says to name each of the rows with these labels, by the row's signed number."""
        signed = zip((1, -1), self.forms, strict=False)
        return {sign * row: form.replace(NAME, label) for sign, form in signed for row, label in enumerate(labels, 1)}

    def write(self, frame: Frame, x: Ints) -> Any:
        """Cells in the form that the examples had: arrays, or a DataFrame."""
        parts = [array.shown(x[frame.cells(number)]) for number, array in enumerate(frame.arrays)]
        if self.kind == "arrays":
            return frame.named(parts)
        if self.kind == "grid":
            return self._write_grid(frame.arrays[0], parts[0])
        return self._write_list(frame.arrays[0], parts[0], x[frame.cells(0)])

    def _write_grid(self, array: Array, cells: Any) -> pd.DataFrame:
        ticks = list(array.ticks or [list(range(1, n + 1)) for n in array.shape])
        if self.forms:
            cells = np.vectorize(self.namings(array.axis_labels(0)).get, [object])(cells, "")
        if cells.ndim == 1:
            cells, ticks = (cells[:, None], [*ticks, ["value"]]) if self.labelled else (cells[None], [[], *ticks])
        index = pd.Index(ticks[0], name=array.axis(0)) if self.labelled else None
        return pd.DataFrame(cells, index, list(ticks[1]) if self.header else None)

    def _write_list(self, array: Array, cells: Any, coded: Ints) -> Any:
        if self.kind == "matches":
            parties, slots = array.axis_labels(0), array.axis_labels(1)
            rows = [(slots[s], parties[p], parties[coded[p, s] - 1]) for s, p in np.argwhere(coded.T > 0)]
        else:
            present = np.argwhere((coded != 0) | (not self.blanks))
            rows = [(*map(array.tick, range(coded.ndim), index), cells[tuple(index)]) for index in present]
        table = pd.DataFrame([list(map(typed, row)) for row in rows], columns=list(self.columns))
        return table if self.header else table[sorted(self.columns, key=natural)].to_numpy()

    def rows(self, table: Any) -> list[list[Any]]:
        """What `write` gives, as the rows of a file."""
        if isinstance(table, dict):
            return [[name, *np.ravel(part).tolist()] for name, part in table.items()]
        if isinstance(table, np.ndarray):
            return table.reshape(-1, table.shape[-1]).tolist()
        table = table.reset_index() if self.labelled else table
        rows = table.to_numpy().tolist()
        return [list(table.columns), *rows] if self.header else rows

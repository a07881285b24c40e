"""The cells of a table that break rules, as a list and as a marked copy."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.acquisition.examples.coding import Example
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.sources import Source, as_text, typed
from seasoned.acquisition.language import Frame, Ints, Rule
from seasoned.errors import InputError
from seasoned.storage import PathLike
from seasoned.tables import Grid, write_table


@dataclass(frozen=True)
class Violation:
    """One group of cells that breaks a rule.

    Attributes:
        number: Of the rule. None where several rows of a list fill one cell.
        text: The place and the demand, in words.
        cells: Indices from 0, after the array's name if there are several.
        places: Rows and columns of the file, from 0.
    """

    number: int | None
    text: str
    cells: tuple[tuple[Any, ...], ...]
    places: tuple[tuple[int, int], ...] = ()

    def __str__(self) -> str:
        return self.text


def offences(rules: Sequence[Rule], frame: Frame, example: Example, hard: bool) -> Iterator[tuple[int, Ints]]:
    """The rule's number and the cells at fault, for each breach of the hard rules, or else of the soft ones."""
    for number, rule in enumerate(rules, 1):
        if (rule.weight is None) == hard:
            yield from ((number, cells) for cells in rule.offences(frame, example.x, example.filled))


def violations(rules: Sequence[Rule], frame: Frame, example: Example) -> list[Violation]:
    own, sheet = example.frame, example.sheet
    demand = cache(lambda number: rules[number - 1].demand(own))

    def violation(number: int | None, cells: list[int], text: str) -> Violation:
        indices = [(own.array_of(cell).name, own.index(cell)) for cell in cells]
        places = tuple(place for _, index in indices for place in sheet.places.get(index, []))
        named = tuple((name, *index) if len(own.arrays) > 1 else index for name, index in indices)
        return Violation(number, f"At {own.place(cells)}: {text}", named, places)

    found = [violation(None, [own.cells(0)[index]], "several rows fill this one cell.") for index in sheet.clashes]
    for number, cells in offences(rules, frame, example, hard=True):
        found.append(violation(number, cells.tolist(), f"rule {number} demands that {demand(number)}."))
    return found


def write_marked(source: Source, layout: Layout, found: list[Violation], path: PathLike) -> None:
    if isinstance(source, Grid) and Path(source.path).resolve() == Path(path).resolve():
        raise InputError(f"{path}: the marked copy would replace the table itself. Name a new file.")
    cells = source.cells if isinstance(source, Grid) else as_text(source.parts.get("", np.zeros(0)))
    if np.ndim(cells) not in (1, 2) or not cells.size:
        raise InputError(f"{path}: only a list or a table can be marked. Use `violations` for other arrays.")
    marks: dict[Any, list[str]] = defaultdict(list)
    for violation in found:
        # An array has no places in a file, so its own indices serve.
        for place in violation.places or [(0, *index)[-2:] for index in violation.cells if not layout.columns]:
            marks[place].append(violation.text)
    rows = [map(typed, row) for row in np.atleast_2d(cells)]
    write_table(path, rows, marked={place: "\n".join(texts) for place, texts in marks.items()})

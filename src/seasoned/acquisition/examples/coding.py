"""Sheets as rows of whole numbers, in a frame that keeps the user's labels."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.recognising import recognise
from seasoned.acquisition.examples.sheets import Index, Sheet, read_sheet
from seasoned.acquisition.examples.sources import OPEN, Source, as_text
from seasoned.acquisition.language import Array, Flags, Frame, Ints
from seasoned.acquisition.language.spans import LARGEST
from seasoned.errors import InputError
from seasoned.phrases import listing
from seasoned.tables import Grid, folded
from seasoned.tables.numerals import read_number

DASH = "-"  # Among numbers, it is an empty cell.


@dataclass(frozen=True)
class Example:
    """A table as numbered cells. Those that are not `filled` are open, and hold 0."""

    x: Ints
    filled: Flags
    frame: Frame  # With this example's own labels.
    sheet: Sheet

    @property
    def given(self) -> dict[int, int]:
        return {int(cell): int(self.x[cell]) for cell in np.flatnonzero(self.filled)}


def whole(token: str) -> int | None:
    if re.fullmatch(r"-?[0-9]{1,9}", token):  # Most are plain, and this is many times faster.
        return int(token)
    number = read_number(token, ".") or read_number(token, ",")
    return int(number[0]) if number and not number[1] and number[0] % 1 == 0 and abs(number[0]) <= LARGEST else None


def code(source: Source, layout: Layout, frame: Frame, partial: bool = False) -> Example:
    """A cell is open if it is masked or holds a question mark. In a `partial` table that has none, empty ones are."""
    sheet = read_sheet(layout, source, frame.arrays[0], partial)
    names = [array.name for array in frame.arrays]
    if isinstance(source, Grid) and not layout.columns and sheet.parts[""].shape != frame.arrays[0].shape:
        with suppress(InputError):  # It may have labels that the examples lacked, or lack theirs.
            other = read_sheet(recognise([source], None, None), source, frame.arrays[0], partial)
            sheet = other if other.parts[""].shape == frame.arrays[0].shape else sheet
    if set(sheet.parts) - set(names) or (set(names) - set(sheet.parts) and not partial):
        wanted = "one array" if names == [""] else f"the arrays {listing(names)}"
        raise InputError(f"{source.name}: does not hold the same arrays as the examples. Give {wanted}.")
    columns = []
    for array in frame.arrays:
        part = sheet.parts.get(array.name, np.ma.masked_all(array.shape, int))
        if part.shape != array.shape:
            raise InputError(_misfit(sheet, array, part.shape))
        blanks = layout.blanks or (bool(layout.columns) and not array.labels)  # A row that a list lacks is a zero.
        columns.append(_numbers(sheet, part, replace(array, ticks=sheet.ticks or array.ticks), blanks, partial))
    x, filled, arrays = zip(*columns, strict=True)
    return Example(np.concatenate(x), np.concatenate(filled), Frame(arrays), sheet)


def _misfit(sheet: Sheet, array: Array, shape: Index) -> str:
    own, wanted = (" x ".join(map(str, sides)) or "1" for sides in (shape, array.shape))
    place = sheet.source.name
    if sheet.places and len(shape) == len(array.shape):
        # The first cell too many, or else the one after which more were expected.
        beyond = [
            n if n < length else 0 if n == length else length - 1 for n, length in zip(array.shape, shape, strict=True)
        ]
        place = sheet.where("", tuple(beyond))
    return (
        f"{place}: {array.name or 'the table'} has {own} cells, where {wanted} are expected. "
        "Give tables of one shape, or learn with --any-size (any_size=True)."
    )


def _numbers(sheet: Sheet, part: Any, array: Array, blanks: bool, partial: bool) -> tuple[Ints, Flags, Array]:
    filled, cells = ~np.ma.getmaskarray(part).ravel(), np.ma.getdata(part).ravel()
    if cells.dtype.kind in "biu" and not array.labels and np.abs(x := cells.astype(np.int64) * filled).max() <= LARGEST:
        return x, filled, array
    tokens, which = np.unique(np.where(filled, as_text(cells), OPEN).astype(str), return_inverse=True)
    left_open = {OPEN, ""} if partial and not (blanks and OPEN in tokens) else {OPEN}
    known, labels, numbers = {folded(label): n for n, label in enumerate(array.labels)}, list(array.labels), []
    for place, token in enumerate(tokens.tolist()):
        if token in left_open or (blanks and (not token or (token == DASH and not array.labels))):
            numbers.append(0)
        elif array.labels:
            numbers.append(known.get(folded(token), len(labels)))
            if numbers[-1] == len(labels):  # It is outside the domain, so a rule will object to it.
                labels.append(token)
        elif (number := whole(token)) is not None:
            numbers.append(number)
        else:
            index = tuple(map(int, np.unravel_index(np.argmax(which == place), array.shape)))
            cause = f"{token!r} is not a whole number up to {LARGEST:,}" if token else "it is empty"
            raise InputError(f"{sheet.where(array.name, index)}: {cause}. Correct the cell.")
    return np.array(numbers)[which], ~np.isin(tokens, list(left_open))[which], replace(array, labels=tuple(labels))


def complete(example: Example) -> Example:
    """An example to learn from, which has a value in each cell, and only one."""
    sheet, frame = example.sheet, example.frame
    sheet.refuse_clashes(frame)
    if not example.filled.all():
        cell = int(example.filled.argmin())
        place = sheet.where(frame.array_of(cell).name, frame.index(cell))
        raise InputError(f"{place}: it is left open. Fill it in, since rules are learned from whole examples.")
    return example

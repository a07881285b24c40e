"""Sheets as rows of whole numbers, in a frame that keeps the user's labels."""

from __future__ import annotations

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from seasoned.acquisition.examples.layouts import Index, Layout, Sheet
from seasoned.acquisition.examples.recognising import recognise
from seasoned.acquisition.examples.sources import OPEN, Source, as_text, natural
from seasoned.acquisition.examples.trimming import trimmed
from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.sequences import Minutes
from seasoned.acquisition.language.spans import LARGEST, Flags, Ints, Span, listing
from seasoned.errors import InputError
from seasoned.tables import Grid, folded
from seasoned.tables.numerals import ERROR_VALUE, read_number

logger = logging.getLogger("seasoned")

DASH = "-"  # Among numbers, it is an empty cell.
RARE = 0.02
MOST_VALUES = 1_000_000
MOST_FRACTIONS = 12  # So many serve as labels, as 7.5 hours may.


@dataclass(frozen=True)
class Example:
    x: Ints
    filled: Flags
    frame: Frame  # With this example's own labels.
    sheet: Sheet

    @property
    def given(self) -> dict[int, int]:
        return {int(cell): int(self.x[cell]) for cell in np.flatnonzero(self.filled)}

    @property
    def name(self) -> str:
        return self.sheet.source.name


def whole(token: str) -> int | None:
    if re.fullmatch(r"-?[0-9]{1,9}", token):  # Most are plain, and this is many times faster.
        return int(token)
    number = read_number(token, ".") or read_number(token, ",")
    return int(number[0]) if number and not number[1] and number[0] % 1 == 0 and abs(number[0]) <= LARGEST else None


def survey(sources: Sequence[Source], layout: Layout, values: Iterable[Any] | None) -> tuple[Layout, Frame]:
    """The frame that these good examples span. Its shape is the commonest, or the largest if lists may lack rows."""
    sheets = [replace(layout.read(source), places={}) for source in sources]  # Places take room, and can be read again.
    sizes = [sum(part.size for part in sheet.parts.values()) for sheet in sheets]
    first = sheets[sizes.index(max(sizes) if layout.kind == "list" else Counter(sizes).most_common(1)[0][0])]
    arrays, blanks, values = [], False, [] if values is None else list(map(as_text, _listed(values)))
    for name, part in first.parts.items():
        seen = _vocabulary([sheet.parts[name] for sheet in sheets if name in sheet.parts])
        words = Counter({token: n for token, n in seen.items() if token not in ("", OPEN) and whole(token) is None})
        if set(words) == {DASH} and len(seen) > 2:
            seen[""], words = seen[""] + seen.pop(DASH), Counter()
        for token, cause in _slips(seen, words, values):
            sheet = layout.read(next(s.source for s in sheets if token in as_text(s.parts.get(name, np.zeros(0)))))
            place = sheet.where(name, tuple(np.argwhere(as_text(sheet.parts[name]) == token)[0].tolist()))
            if cause:
                raise InputError(f"{place}: {token!r} {cause}")
            logger.warning("%s: %r occurs nowhere else. If it is mistyped, correct it and learn again.", place, token)
        blanks |= seen[""] > (0 if words or layout.columns else max(1, RARE * seen.total()))
        tokens = [token for token in seen if token != OPEN and (token or blanks)]
        array = span_values([*tokens, *values], part.shape, name)
        arrays.append(replace(array, ticks=first.ticks, **_names(layout, first)))
    return replace(layout, blanks=blanks), Frame(tuple(arrays))


def _listed(values: Iterable[Any]) -> list[Any]:
    if not isinstance(values, Iterable) or len(listed := list(islice(values, MOST_VALUES + 1))) > MOST_VALUES:
        raise InputError(f"The values are no list of up to {MOST_VALUES:,}. Give one such as range(1, 10), or none.")
    return listed


def _slips(seen: Counter[str], words: Counter[str], values: list[str]) -> Iterator[tuple[str, str]]:
    """Tokens that seem to be mistakes, each with why it is refused, or with nothing if it is only suspect."""
    strays = [token for token in words if token not in values]
    mostly_numbers, rare = 2 * words.total() < seen.total() - seen[""], words.total() < RARE * seen.total()
    for token in strays:
        if ERROR_VALUE.fullmatch(token.casefold()):
            yield token, "is a spreadsheet's error. Correct the cell."
        elif mostly_numbers and (rare or words[token] == 1):
            yield token, "is not a whole number. Correct the cell, or list it among the values."
        elif len(strays) > MOST_FRACTIONS and read_number(token, ".") and not token.isalpha():
            yield token, "is not a whole number. Scale the table to whole numbers."
    lone = [token for token in strays if words[token] == 1]
    yield from ((token, "") for token in lone[:3] if 2 * len(lone) <= len(seen))


def span_values(values: Iterable[Any], shape: tuple[int, ...], name: str = "") -> Array:
    """An array with these values. Whole numbers stand for themselves, and anything else is a label."""
    if isinstance(values, range) and values.step == 1 and values:
        return Array(shape, Span(values[0], values[-1]), name)
    tokens = list(map(as_text, _listed(values)))
    if not tokens:
        raise InputError("There are no values for the cells. Give at least one.")
    numbers = [whole(token) if token else 0 for token in tokens]
    if None not in numbers:
        return Array(shape, Span.of(number or 0 for number in numbers), name)
    labels = sorted({folded(token): token for token in reversed(tokens)}.values(), key=natural)
    return Array(shape, Span(0, len(labels) - 1), name, labels=tuple(labels))


def minutes_of(hours: Mapping[Any, float], array: Array) -> Minutes:
    """The measure of time worked, from the hours of each value. Values that are left out take no time."""
    labels, lengths = list(map(folded, array.labels)), dict[int, int]()
    for name, length in hours.items():
        token = folded(as_text(name))
        value = (labels.index(token) if token in labels else None) if labels else whole(token)
        if value is None or not array.domain.contains(np.array(value)):
            raise InputError(f"No example holds {name!r}. Give hours for {array.among(array.domain)}.")
        if not (isinstance(length, Real) and 0 <= float(length) <= 1000):
            raise InputError(f"{length!r} is no number of hours for {name!r}. Give one from 0 to 1,000.")
        lengths[value] = round(60 * float(length))
    return Minutes(tuple(sorted(lengths.items())))


def _vocabulary(parts: list[Any]) -> Counter[str]:
    """Each value as text, with its count. Spellings that differ in case or spacing are one value."""
    seen, cells = Counter[str](), [np.ma.compressed(part) for part in parts]
    if all(part.dtype.kind in "biuf" for part in cells):
        values, counts = np.unique(np.concatenate(cells), return_counts=True)
        return Counter(dict(zip(as_text(values).tolist(), counts.tolist(), strict=True)))
    spelling: dict[str, str] = {}
    for value, count in Counter(value for part in cells for value in part.tolist()).most_common():
        seen[spelling.setdefault(folded(as_text(value)), as_text(value))] += count
    return seen


def _names(layout: Layout, sheet: Sheet) -> dict[str, Any]:
    if layout.kind == "matches":
        return {"axes": ("participant", layout.columns[0]), "sides": layout.columns[1:]}
    if layout.kind == "list":
        return {"axes": layout.columns[:-1]}
    if layout.header and layout.labelled and isinstance(sheet.source, Grid):
        rows, columns = trimmed(sheet.source)
        axes = (sheet.source.cells[rows[0], columns[0]] or "row", "column")[: len(sheet.ticks)]
        return {"axes": axes, "sides": tuple(f'"{form}"' for form in layout.forms if len(layout.forms) == 2)}
    return {}


def code(source: Source, layout: Layout, frame: Frame, partial: bool = False) -> Example:
    """A cell is open if it is masked or holds a question mark. In a `partial` table that has none, empty ones are."""
    sheet = layout.read(source, frame.arrays[0], partial)
    names = [array.name for array in frame.arrays]
    if isinstance(source, Grid) and not layout.columns and sheet.parts[""].shape != frame.arrays[0].shape:
        with suppress(InputError):  # It may have labels that the examples lacked, or lack theirs.
            other = recognise([source], None, None).read(source, frame.arrays[0], partial)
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

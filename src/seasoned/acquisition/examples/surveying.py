"""The frame that examples span: their shape, their labels, and the values that a cell may hold."""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from seasoned.acquisition.examples.coding import DASH, whole
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.sheets import Sheet, read_sheet
from seasoned.acquisition.examples.sources import OPEN, Source, as_text, text
from seasoned.acquisition.examples.trimming import trimmed
from seasoned.acquisition.language import Array, Frame, Span
from seasoned.acquisition.language.sequences import Minutes
from seasoned.acquisition.language.spans import MOST_HOLES
from seasoned.errors import InputError
from seasoned.phrases import natural
from seasoned.tables import Grid, folded
from seasoned.tables.numerals import ERROR_VALUE, read_number

logger = logging.getLogger("seasoned")

RARE = 0.02  # A smaller share of words among numbers, or of empty cells, is taken for slips.
MOST_VALUES = 1_000_000
MOST_FRACTIONS = 12  # So many serve as labels, as 7.5 hours may.


def survey(sources: Sequence[Source], layout: Layout, values: Iterable[Any] | None) -> tuple[Layout, Frame]:
    """The frame that these good examples span. Its shape is the commonest, or the largest if lists may lack rows."""
    sheets = [
        replace(read_sheet(layout, source), places={}) for source in sources
    ]  # Places take room, and can be read again.
    sizes = [sum(part.size for part in sheet.parts.values()) for sheet in sheets]
    first = sheets[sizes.index(max(sizes) if layout.kind == "list" else Counter(sizes).most_common(1)[0][0])]
    given = [] if values is None else _tokens(values)
    arrays, blanks = [], False
    for name, part in first.parts.items():
        seen = _vocabulary([sheet.parts[name] for sheet in sheets if name in sheet.parts])
        words = Counter({token: n for token, n in seen.items() if token not in ("", OPEN) and whole(token) is None})
        if set(words) == {DASH} and len(seen) > 2:
            seen[""], words = seen[""] + seen.pop(DASH), Counter()
        for token, cause in _slips(seen, words, given):
            sheet = read_sheet(
                layout, next(s.source for s in sheets if token in as_text(s.parts.get(name, np.zeros(0))))
            )
            place = sheet.where(name, tuple(np.argwhere(as_text(sheet.parts[name]) == token)[0].tolist()))
            if cause:
                raise InputError(f"{place}: {token!r} {cause}")
            logger.warning("%s: %r occurs nowhere else. If it is mistyped, correct it and learn again.", place, token)
        blanks |= seen[""] > (0 if words or layout.columns else max(1, RARE * seen.total()))
        tokens = [token for token in seen if token != OPEN and (token or blanks)]
        array = _array([*tokens, *given], part.shape, name)
        arrays.append(replace(array, ticks=first.ticks, **_names(layout, first)))
    if not arrays:
        raise InputError(f"{first.source.name}: it is empty. Give a table with cells.")
    return replace(layout, blanks=blanks), Frame(tuple(arrays))


def _tokens(values: Iterable[Any]) -> list[str]:
    """The values that a user lists, as text."""
    if not isinstance(values, Iterable) or len(listed := list(islice(values, MOST_VALUES + 1))) > MOST_VALUES:
        raise InputError(f"The values are no list of up to {MOST_VALUES:,}. Give one such as range(1, 10), or none.")
    tokens = list(map(text, listed))
    numbers = set(_numbers(tokens))
    if numbers and len(Span.of(numbers)) > len(numbers):  # Plans would then draw on those in between.
        raise InputError(
            f"The values from {min(numbers):,} to {max(numbers):,} leave out over {MOST_HOLES:,} numbers. "
            "Count in a larger unit, or give the whole range."
        )
    return tokens


def _numbers(tokens: list[str]) -> list[int]:
    """Empty, unless each token is a whole number or a blank."""
    numbers = [whole(token) if token else 0 for token in tokens]
    return [] if None in numbers else [number or 0 for number in numbers]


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


def array_of(values: Iterable[Any], shape: tuple[int, ...]) -> Array:
    """An array whose cells may hold just these values."""
    if isinstance(values, range) and values.step == 1 and values:
        return Array(shape, Span(values[0], values[-1]))
    return _array(_tokens(values), shape, "")


def _array(tokens: list[str], shape: tuple[int, ...], name: str) -> Array:
    """Whole numbers stand for themselves, and anything else is a label."""
    if not tokens:
        raise InputError("There are no values for the cells. Give at least one.")
    if numbers := _numbers(tokens):
        return Array(shape, Span.of(numbers), name)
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

"""The numbers and names among the words of a graph file, each refused with its line."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from seasoned.heuristics.graphs.graph import LARGEST
from seasoned.problem import Floats, Ints, Mask
from seasoned.problem.files.numerals import numbers
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Text, shown

WHOLE = re.compile(r"(-?[0-9]{1,100})(?:\.0*)?")


def refuse_any(text: Text, words: Ints, wrong: Mask, cause: str, remedy: str = "Correct it") -> None:
    """Raise for the first wrong word. `cause` has `{}` in its place."""
    if wrong.any():
        word = words[wrong].min()
        raise FormatError(text.line_of(word), cause.format(shown(text.word(word))), remedy)


def finite(text: Text, words: Ints) -> Floats:
    values = numbers(text, words.ravel()).reshape(words.shape)
    refuse_any(text, words, ~(np.abs(values) < LARGEST), "{} is not a finite number")
    return values


def whole(text: Text, words: Ints, least: int, most: int, what: str) -> Ints:
    values = numbers(text, words.ravel()).reshape(words.shape)
    fits = (values >= least) & (values <= most) & (values == np.floor(values))
    refuse_any(text, words, ~fits, f"{what} {{}} is not a whole number from {least} to {most}")
    return values.astype(np.intp)


def columns(text: Text, lines: Ints, widths: tuple[int, ...], form: str, skip: Ints | int = 0) -> Ints:
    """A row of words for each line, without the first `skip`. All must be as wide as most are."""
    counts = text.counts[lines] - skip
    width = max(widths, key=lambda width: np.count_nonzero(counts == width))
    cause = f"this line has more or fewer than {width} fields"
    refuse_any(text, text.heads[lines], counts != width, cause, f"Write each as {form}")
    return (text.heads[lines] + skip)[:, None] + np.arange(width)


def labels_of(names: Sequence[Any]) -> list[Any]:
    """Whole numbers in text as numbers. But where 007 and 7 both stand, they are two things, and 007 stays text."""
    digits = [found[1] if isinstance(name, str) and (found := WHOLE.fullmatch(name)) else None for name in names]
    spellings = {each for each in digits if each}
    padding_counts = len({*map(int, spellings)}) < len(spellings)
    return [
        int(each) if each and not (padding_counts and each != str(int(each))) else name
        for name, each in zip(names, digits, strict=True)
    ]


def numbered(names: Sequence[Any]) -> tuple[list[Any], Ints]:
    """The distinct labels that these names stand for, and the place of each name among them."""
    places: dict[Any, int] = {}
    found = np.array([places.setdefault(label, len(places)) for label in labels_of(names)], np.intp)
    return list(places), found

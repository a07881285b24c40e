"""The lines of an MPS file: their fields, free or fixed, and how a faulty one is refused."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from seasoned.problem.files.numerals import numbers
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Text, as_words, shown
from seasoned.problem.soundness import INFINITY
from seasoned.problem.sparse import Floats, Ints, Mask


class NotFixed(Exception):
    """A line does not keep to the columns of fixed MPS."""


class Lines(Text):
    """A chunk of an MPS file. Comments count as lines without words."""

    def __init__(self, chunk: bytes, first_line: int, *, fixed: bool) -> None:
        super().__init__(chunk, first_line)
        self.margins = self.bytes.take(self.line_starts[:-1])
        if fixed:
            self._join_names()
        self.counts[self.margins == ord("*")] = 0
        if b"$" in chunk:
            dollars = np.flatnonzero((self.initials == ord("$")) & (self.lengths == 1))
            lines = np.searchsorted(self.heads, dollars, "right") - 1
            np.minimum.at(self.counts, lines, dollars - self.heads[lines])

    def _join_names(self) -> None:
        """Make one word of what stands in each name field of fixed MPS: columns 5-12, 15-22 and 40-47."""
        ink = self.bytes > 32
        lines = np.flatnonzero((self.counts > 1) & (self.margins == 32))
        starts, ends = self.line_starts[lines, None], self.line_starts[lines + 1, None] - 1
        if ink[np.minimum(starts + np.array([3, 12, 13, 22, 23]), ends)].any():
            raise NotFixed
        for column in (4, 14, 39):
            places = np.minimum(starts + column + np.arange(8), ends)
            field = ink[places]
            ink[places] = np.logical_or.accumulate(field, 1) & np.logical_or.accumulate(field[:, ::-1], 1)[:, ::-1]
        self.split(ink)

    def refuse(self, wrong: Mask, words: Ints, cause: str) -> None:
        """Name the first wrong word, in place of the braces in `cause`."""
        if wrong.any():
            word = words[wrong.argmax()]
            raise FormatError(self.line_of(word), cause.format(shown(self.word(word))))

    def values(self, words: Ints, *, finite: bool = True) -> Floats:
        values = numbers(self, words)
        self.refuse(np.isnan(values), words, "{} is not a number (write one as 2.5 or 1e3)")
        if finite:
            self.refuse(np.abs(values) >= INFINITY, words, "the coefficient {} is infinite (1e20 or more)")
        return values

    def codes(self, words: Ints, known: bytes, kind: str) -> Callable[[bytes], Mask]:
        """A test of which words are among some of the known codes, in either case."""
        case = np.uint64(0x2020)
        codes = self.words(words, np.minimum(self.lengths[words], 8)).view("<u8") | case

        def among(some: bytes) -> Mask:
            return (codes == as_words(some.split()).view("<u8")[:, None] | case).any(axis=0)

        self.refuse(~among(known), words, f"{{}} is not a type of {kind} ({known.decode()})")
        return among


def pairs(words: Ints, twice: Mask) -> tuple[Ints, Any]:
    """The first word of each pair of a name and a value, and its line, where some lines hold two pairs."""
    if not twice.any():
        return words, slice(None)
    lines = np.repeat(np.arange(len(words)), twice + 1)
    return words.take(lines) + 2 * (np.diff(lines, prepend=-1) == 0), lines

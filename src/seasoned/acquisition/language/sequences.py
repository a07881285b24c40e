"""Measures of a line of cells in time: counts in windows, runs, successions, weekends and time worked."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from seasoned.acquisition.language.frame import Array
from seasoned.acquisition.language.measures import Extremes, Measure, Modeller, Number, any_of
from seasoned.acquisition.language.spans import NEVER, Flags, Ints, Span
from seasoned.phrases import listing

WEEK = 7


def _spread(starts: Flags, width: int) -> Flags:
    return np.convolve(starts, np.ones(width)) > 0


@dataclass(frozen=True)
class Count(Measure):
    """How many cells hold one of `values`, or without `values` their sum: in the group, or in any sliding window."""

    values: Span | None
    window: int = 0

    @property
    def order_free(self) -> bool:  # type: ignore[override]
        return not self.window

    @property
    def grows(self) -> bool:  # type: ignore[override]
        return not self.window and self.values is not None

    @property
    def stretches(self) -> bool:  # type: ignore[override]
        return self.values is not None

    def _counts(self, x: Ints) -> Ints:
        terms = x if self.values is None else self.values.contains(x)
        if not 0 < self.window < x.shape[-1]:
            return terms.sum(axis=-1, keepdims=True)
        counts: Ints = np.cumsum(terms, axis=-1, dtype=np.int64 if self.values is None else np.int32)
        return np.concatenate(
            [counts[..., self.window - 1, None], counts[..., self.window :] - counts[..., : -self.window]], -1
        )

    def of(self, x: Ints) -> Extremes:
        counts = self._counts(x)
        return counts.min(axis=-1), counts.max(axis=-1)

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        terms = [model.number(cell) if self.values is None else model.among(cell, self.values) for cell in cells]
        width = min(self.window or len(cells), len(cells))
        return [model.within(sum(terms[start : start + width]), span) for start in range(len(cells) - width + 1)]

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        what = "sum" if self.values is None else f"number of cells that are {array.among(self.values)}"
        return (f"in any {self.window} in a row, " if self.window else "") + f"the {what} is {span.words()}"

    def blame(self, x: Ints, span: Span) -> Flags:
        counts = self._counts(x)
        width = len(x) - len(counts) + 1
        guilty = _spread(~span.contains(counts), width)
        if self.values is not None and span.high is not None and counts.max() > span.high:
            guilty &= self.values.contains(x)
        return guilty


@dataclass(frozen=True)
class Runs(Measure):
    """The lengths of unbroken runs of `values`. One that touches an end may go on, so it is never too short."""

    values: Span
    stretches = True

    def _lengths(self, x: Ints) -> tuple[Ints, Flags]:
        """The length of the run so far at each cell, and where a run ends that touches neither end."""
        inside, steps = self.values.contains(x), np.arange(1, x.shape[-1] + 1, dtype=np.int32)
        lengths = steps - np.maximum.accumulate(~inside * steps, axis=-1)
        closed = inside & (lengths < steps) & ~np.roll(inside, -1, axis=-1)
        closed[..., -1] = False
        return lengths, closed

    def of(self, x: Ints) -> Extremes:
        lengths, closed = self._lengths(x)
        return np.where(closed, lengths, x.shape[-1]).min(axis=-1), lengths.max(axis=-1)

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        flags = [model.among(cell, self.values) for cell in cells]
        if span.high is not None:
            for start in range(len(cells) - span.high):
                yield model.within(sum(flags[start : start + span.high + 1]), Span(high=span.high))
        for length in range(1, min(span.low or 0, len(cells))):
            for start in range(1, len(cells) - length):
                run = sum(flags[start : start + length]) - flags[start - 1] - flags[start + length]
                yield model.within(run, Span(high=length - 1))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        if span == Span(high=span.high):
            return f"{span.words()} consecutive cells are {array.among(self.values)}"
        return f"a run of cells that are {array.among(self.values)} is {span.words()} long"

    def blame(self, x: Ints, span: Span) -> Flags:
        lengths, closed = self._lengths(x)
        guilty = np.zeros(len(x), bool)
        for end in np.flatnonzero(span.excludes(np.where(closed, lengths, len(x)), lengths)):
            guilty[end + 1 - lengths[end] : end + 1] = True
        return guilty


@dataclass(frozen=True)
class Succession(Number):
    """How often these values stand one directly after the other."""

    pattern: tuple[int, ...]
    stretches = True

    def _starts(self, x: Ints) -> Flags:
        count = max(x.shape[-1] - len(self.pattern) + 1, 0)
        return np.logical_and.reduce([x[..., k : k + count] == value for k, value in enumerate(self.pattern)])

    def value(self, x: Ints) -> Ints:
        return self._starts(x).sum(axis=-1)

    def _matches(self, model: Modeller, cells: list[int]) -> list[Any]:
        return [
            sum(model.among(cells[start + k], Span.only(value)) for k, value in enumerate(self.pattern))
            for start in range(len(cells) - len(self.pattern) + 1)
        ]

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        whole = Span.only(len(self.pattern))
        return sum(model.truth([model.within(matches, whole)]) for matches in self._matches(model, cells))

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        if span != NEVER:
            return super().conditions(model, cells, span)
        return [model.within(matches, Span(high=len(self.pattern) - 1)) for matches in self._matches(model, cells)]

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        first, rest = array.label(self.pattern[0]), listing([array.label(v) for v in self.pattern[1:]], "and then")
        if span == NEVER:
            return f"{first} is never followed by {rest}"
        return f"the number of times that {first} is followed by {rest} is {span.words()}"

    def blame(self, x: Ints, span: Span) -> Flags:
        starts = self._starts(x)
        return _spread(starts, len(self.pattern)) if starts.any() else super().blame(x, span)


@dataclass(frozen=True)
class Weekends(Number):
    """In how many weeks one of two days holds one of `values`. `saturday` is the place of the first, from 0."""

    values: Span
    saturday: int
    sides = ("high",)

    def days(self, length: int) -> list[list[int]]:
        weekends = ([day, day + 1] for day in range(self.saturday % WEEK - WEEK, length, WEEK))
        return [days for weekend in weekends if (days := [day for day in weekend if 0 <= day < length])]

    def value(self, x: Ints) -> Ints:
        return np.sum([self.values.contains(x[..., days]).any(axis=-1) for days in self.days(x.shape[-1])], axis=0)

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        return sum(any_of(model, [model.among(cells[d], self.values) for d in days]) for days in self.days(len(cells)))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        days = f"days {self.saturday + 1} and {(self.saturday + 1) % WEEK + 1} of each week"
        return f"the number of weekends ({days}) with a cell that is {array.among(self.values)} is {span.words()}"

    def blame(self, x: Ints, span: Span) -> Flags:
        return self.values.contains(x) & ((np.arange(len(x)) - self.saturday) % WEEK < 2)


@dataclass(frozen=True)
class Minutes(Number):
    """The time worked. `lengths` are values, each with its minutes."""

    lengths: tuple[tuple[int, int], ...]
    order_free = grows = True

    def value(self, x: Ints) -> Ints:
        return np.sum([minutes * (x == value).sum(axis=-1) for value, minutes in self.lengths], axis=0)

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        return sum(minutes * model.among(cell, Span.only(value)) for value, minutes in self.lengths for cell in cells)

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        lengths = ", ".join(f"{array.label(value)} {minutes}" for value, minutes in self.lengths)
        return f"the minutes worked ({lengths}) are {span.words()}"

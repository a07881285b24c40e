"""What the examples show of one array, and so which kinds of rule make sense for it."""

from __future__ import annotations

import math
from functools import cached_property
from itertools import product

import numpy as np

from seasoned.acquisition.language import NEVER, Rule, Span, structure
from seasoned.acquisition.language.links import Pairing
from seasoned.acquisition.language.measures import ALL_DIFFERENT, Key, Measure, Repeats
from seasoned.acquisition.language.scopes import MOST_PAIRS, Blocks, Scope, SlicePairs
from seasoned.acquisition.language.sequences import WEEK, Weekends
from seasoned.acquisition.observing.chance import Sample
from seasoned.tables import folded

FEW_VALUES = 12  # Up to so many, each value is counted by itself.
DAYS_OFF = ("", "-", "off", "o", "x", "free", "rest", "/", "0")
MOST_GATHERED = 100_000_000  # Values, to compare all pairs of slices.


class Traits:
    def __init__(self, sample: Sample, number: int) -> None:
        self.sample, self.frame, self.number = sample, sample.frame, number
        self.array = self.frame.arrays[number]
        self.domain, self.shape = self.array.domain, self.array.shape
        self.low, self.high = int(sample.values(number).min()), int(sample.values(number).max())
        self.signed = self.low < 0 < self.high
        self.slices = structure.slices(self.frame, number)
        self.axes = structure.long_axes(self.frame, number)
        self.lines = [structure.line(self.frame, number, axis) for axis in self.axes]

    def holds(self, scope: Scope, measure: Measure, span: Span) -> bool:
        return Rule(scope, measure, span).holds(self.frame, self.sample.x[:50])

    def all_differ(self, scope: Scope) -> bool:
        return self.holds(scope, *ALL_DIFFERENT)

    def length(self, scope: Blocks) -> int:
        return math.prod(scope.lengths(self.frame))

    @cached_property
    def pairing(self) -> tuple[Blocks, Pairing] | None:
        """Where values name positions. They are then no quantities, and none is special."""
        for line, idle, base in product(self.lines[::-1], (False, True), (1,) if self.signed else (1, 0)):
            measure = Pairing(base, self.signed, idle)
            if self.length(line) >= 4 and len(self.domain) >= 4 and self.holds(line, measure, NEVER):
                return line, measure
        return None

    @property
    def numeric(self) -> bool:
        return not (self.array.labels or self.pairing)

    @cached_property
    def blank(self) -> int | None:
        """The value that stands for nothing: zero, a label such as "off", or else the commonest label."""
        values, counts = np.unique(self.sample.values(self.number), return_counts=True)
        if not self.array.labels:
            return 0 if 0 in values else None
        return self._named_off[0] if self._named_off else int(values[counts.argmax()])

    @cached_property
    def _named_off(self) -> list[int]:
        labels = list(map(folded, self.array.labels))
        return [labels.index(word) for word in DAYS_OFF if word in labels][:1]

    @cached_property
    def working(self) -> list[Span]:
        """The sets of values that may mean "at work". Unless a label says which is the day off, any might be."""
        if self.pairing or not 2 <= len(self.domain) <= FEW_VALUES:
            return []
        guesses = self.domain.values.tolist() if len(self.domain) <= 6 else [self.blank]
        return [Span(without=(value,)) for value in self._named_off or guesses if value is not None]

    def sets(self, scope: Scope) -> list[Span]:
        """The sets of values that are worth counting."""
        signs = [Span(low=1), Span(high=-1)] if self.signed and len(self.domain) > 3 else []
        if self.all_differ(scope) and len(self.domain) > 2:
            return signs
        if self.pairing or len(self.domain) > FEW_VALUES:
            return signs + ([] if self.blank is None else [Span.only(self.blank)])
        return signs + [Span.only(value) for value in self.domain.values]

    def counted_sets(self, scope: Scope) -> list[Span]:
        """Of two values, the count of one gives that of the other."""
        return self.sets(scope)[1:] if len(self.domain) == 2 else self.sets(scope)

    @cached_property
    def repeats(self) -> list[Repeats]:
        """The senses in which values may all differ: with or without their sign, and with or without the blank."""
        keys = [Key(size=True), Key()] if self.signed else [Key()]
        return [Repeats(key, ignored) for ignored in dict.fromkeys((None, self.blank)) for key in keys]

    @cached_property
    def blocks(self) -> list[Blocks]:
        # Less than a whole round of meetings is luck.
        shortest = self.length(self.pairing[0]) - 1 if self.pairing else 2
        return [scope for scope in structure.blocks(self.frame, self.number) if self.length(scope) >= shortest]

    def slice_pairs(self, adjacent: bool) -> list[SlicePairs]:
        longest = min(MOST_GATHERED // self.sample.x.size, MOST_PAIRS // self.array.size)
        affordable = [axis for axis in self.axes if adjacent or self.shape[axis] <= longest]
        return [SlicePairs(axis, adjacent, self.number) for axis in affordable[::-1] if len(self.axes) > 1]

    def weekend_counts(self, line: Blocks, working: Span) -> list[Weekends]:
        """One for each day that may be the first Saturday, if the line may run through two weeks or more."""
        in_days = len(self.axes) > 1 or self.length(line) % WEEK == 0
        return [Weekends(working, day) for day in range(WEEK)] if in_days and self.length(line) >= 2 * WEEK else []


def traits(sample: Sample) -> list[Traits]:
    return [Traits(sample, number) for number in range(len(sample.frame.arrays))]

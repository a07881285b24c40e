"""Proposals that follow the structure of the arrays, the plainest first."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import product

import numpy as np

from seasoned.acquisition.language import structure
from seasoned.acquisition.language.links import (
    Combinations,
    Lexical,
    Lookup,
    Overlap,
    Pairing,
    Steps,
    Summary,
    Triangle,
)
from seasoned.acquisition.language.measures import (
    ALL_DIFFERENT,
    DIFFERENCE,
    Distance,
    Distinct,
    Key,
    Measure,
    Repeats,
    Tally,
    Total,
)
from seasoned.acquisition.language.rule import Rule
from seasoned.acquisition.language.scopes import MOST_PAIRS, Across, Blocks, Listed, Scope, SlicePairs, Strides, Triples
from seasoned.acquisition.language.sequences import NEVER, WEEK, Count, Runs, Succession, Weekends
from seasoned.acquisition.language.spans import Span
from seasoned.acquisition.observing.candidates import Proposal
from seasoned.acquisition.observing.chance import Sample
from seasoned.tables import folded

Proposals = Iterator[Proposal]

KINDS = 10  # About how many kinds of rule share the chance of a false one.
PLAINEST = {"permutations": 2, "differences": 3}  # The commonest kinds get a larger share.
FEW_VALUES = 12
DAYS_OFF = ("", "-", "off", "o", "x", "free", "rest", "/", "0")
LONGEST_WINDOW = 14
MOST_GATHERED = 100_000_000
ZERO, ONCE = Span.only(0), Span(high=1)
ORDERS = Span(high=-1), Span(low=1), Span(high=0), Span(low=0)


def regular(sample: Sample) -> Proposals:
    arrays = [Reading(sample, array) for array in range(len(sample.frame.arrays))]
    kinds = [
        *(Reading.pairings, Reading.reflections, Reading.permutations, Reading.differences, Reading.tilings),
        *(Reading.references, Reading.orders, Reading.successions, Reading.runs, Reading.weekends, Reading.workloads),
        *(Reading.counts, Reading.sums),
        *(Reading.neighbourhoods, Reading.parts, Reading.windows, Reading.gaps),
    ]
    for kind in kinds:
        proposals = [proposal for array in arrays for proposal in kind(array)]
        for proposal in proposals:
            proposal.tries = PLAINEST.get(kind.__name__, KINDS) * len(proposals)
        yield from proposals


class Reading:
    """One array, and which kinds of rule make sense for the values that it holds."""

    def __init__(self, sample: Sample, number: int) -> None:
        self.sample, self.frame, self.number, self.array = sample, sample.frame, number, sample.frame.arrays[number]
        self.domain, self.shape = self.array.domain, self.array.shape
        self.low, self.high = int(sample.values(number).min()), int(sample.values(number).max())
        self.signed = self.low < 0 < self.high
        self.slices = structure.slices(self.frame, number)
        self.axes = structure.long_axes(self.frame, number)
        self.lines = [structure.line(self.frame, number, axis) for axis in self.axes]

    def holds(self, scope: Scope, measure: Measure, span: Span) -> bool:
        return not Rule(scope, measure, span).broken(self.frame, self.sample.x[:50]).any()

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
        if self.holds(scope, *ALL_DIFFERENT) and len(self.domain) > 2:
            return signs
        if self.pairing or len(self.domain) > FEW_VALUES:
            return signs + ([] if self.blank is None else [Span.only(self.blank)])
        return signs + [Span.only(value) for value in self.domain.values]

    def counted_sets(self, scope: Scope) -> list[Span]:
        """Of two values, the count of one gives that of the other."""
        return self.sets(scope)[1:] if len(self.domain) == 2 else self.sets(scope)

    @cached_property
    def keys(self) -> list[Repeats]:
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

    def pairings(self) -> Proposals:
        if self.pairing:
            yield Proposal(*self.pairing, NEVER)

    def reflections(self) -> Proposals:
        for scope in structure.reflections(self.frame, self.number):
            yield Proposal(scope, DIFFERENCE, ZERO)
            if self.signed:
                yield from (Proposal(scope, Total(), ZERO), Proposal(scope, Distinct(Key(size=True)), ONCE))
            elif self.numeric:
                yield Proposal(scope, Total(), Span.only(self.low + self.high))

    def permutations(self) -> Proposals:
        full = [scope for scope in self.blocks if self.length(scope) == len(self.domain) and not self.pairing]
        for scope, measure in product([*self.slices, *full], self.keys):
            if self.length(scope) <= len(self.domain) or measure.ignored is not None:
                yield Proposal(scope, measure, ONCE)

    def differences(self) -> Proposals:
        if self.numeric and len(self.axes) == 1 and len(self.domain) > 2:
            yield from (Proposal(self.lines[0], Repeats(Key(slope=slope)), ONCE) for slope in (1, -1))
            steps: list[Measure] = [Steps(0, True), Triangle()] if self.array.size <= 200 else []
            steps += [Steps(1, True), Steps(1, False)]
            strictest = [measure for measure in steps if self.holds(self.lines[0], measure, NEVER)][:1]
            yield from (Proposal(self.lines[0], measure, NEVER) for measure in strictest)
        for scope in self.slice_pairs(False) if len(self.domain) > 2 and not self.pairing else ():
            one = Blocks(tuple(int(axis == scope.axis) for axis in range(len(self.shape))), self.number)
            if not self.holds(one, *ALL_DIFFERENT):  # Else no combination could occur twice.
                yield Proposal(scope, Combinations(), ONCE)

    def tilings(self) -> Proposals:
        for scope, measure in product([*self.blocks, *structure.diagonals(self.frame, self.number)], self.keys):
            if not isinstance(scope, Blocks) or self.length(scope) <= len(self.domain):
                yield Proposal(scope, measure, ONCE)
        for key, scope in product(structure.periods(self.domain) if self.numeric else (), self.slices):
            if self.length(scope) * key.period <= len(self.domain) + key.period:
                yield Proposal(scope, Repeats(key), ONCE)

    def references(self) -> Proposals:
        """Rules between this array and another, and one cell that sums up the others."""
        summed: list[Scope] = []
        for number, other in enumerate(self.frame.arrays):
            if number != self.number and self.numeric and 1 < other.size <= MOST_PAIRS / self.array.size:
                each = Across("each", self.number, number)
                if self.array.size == 1 and not other.labels:
                    summed.append(each)
                for base, target in product((0, 1), other.domain.values if len(other.domain) <= 3 else ()):
                    yield Proposal(each, Lookup(base, int(target)), NEVER)
            if number > self.number and other.shape == self.shape:
                yield Proposal(Across("joined", self.number, number), Combinations(), ONCE)
                aligned = Across("aligned", self.number, number)
                if self.array.labels == other.labels:
                    yield from (Proposal(aligned, DIFFERENCE, ZERO), Proposal(aligned, *ALL_DIFFERENT))
                if self.numeric and not other.labels:
                    yield from (Proposal(aligned, DIFFERENCE, span) for span in (*ORDERS, None))
        if len(self.shape) == len(self.frame.arrays) == 1 and self.array.size > 3 and self.numeric:
            summed += [Listed.of([np.roll(self.frame.cells(0), by)]) for by in (0, 1)]
        for scope, function in product(summed, ("max", "min", "distinct")):
            yield Proposal(scope, Summary(function), ZERO)

    def orders(self) -> Proposals:
        if self.numeric:
            for scope, span in product(structure.neighbours(self.frame, self.number, 1)[: len(self.axes)], ORDERS):
                yield Proposal(scope, DIFFERENCE, span)
            for lines, span in product(self.slice_pairs(True), ORDERS):
                yield Proposal(lines, Lexical(), span)

    def successions(self) -> Proposals:
        for line in self.lines:
            singles = [int(span.values[0]) for span in self.sets(line) if span.is_single]
            if len(singles) <= 2:  # Between two values, successions are the shortest and longest runs.
                continue
            yield from (Proposal(line, Succession(pair), NEVER) for pair in product(singles, repeat=2))
            for a, b, c in product(singles if len(singles) <= 5 else (), repeat=3):
                if a != c:
                    yield Proposal(line, Succession((a, b, c)), NEVER, ceiling=self._expected(line, a, b, c))

    def _expected(self, line: Blocks, a: int, b: int, c: int) -> float:
        """How often a, b, c would occur in the examples, given how often a, b and b, c do."""
        x = self.sample.x[:200].take(line.bundles(self.frame)[0], axis=1)
        middle = x[..., 1:-1] == b
        if a != b != c:  # Then it takes a lone b, which may be rare in itself.
            middle &= (x[..., :-2] != b) & (x[..., 2:] != b)
        into, out = (int((middle & side).sum()) for side in (x[..., :-2] == a, x[..., 2:] == c))
        return into * out / max(int(middle.sum()), 1) * len(self.sample.x) / len(x)

    def runs(self) -> Proposals:
        for line in self.lines:
            sets = self.sets(line) if self.length(line) > 3 and not (self.pairing and self.pairing[0] == line) else []
            singles = [span.low for span in sets if span.is_single and span.low is not None and len(self.domain) > 2]
            others = [Span(without=(value,)) for value in singles if len(singles) <= 6 or value == self.blank]
            for values in sets if self.pairing else [*sets, *others]:
                yield Proposal(line, Runs(values), pooled=not self.pairing)
                # These are forbidden successions of three, which need no wall.
                yield from (Proposal(line, Runs(values), span) for span in (Span(high=2), Span(low=2)))

    def weekend_counts(self, line: Blocks, working: Span) -> list[Weekends]:
        """One for each day that may be the first Saturday, if the line may run through two weeks or more."""
        in_days = len(self.axes) > 1 or self.length(line) % WEEK == 0
        return [Weekends(working, day) for day in range(WEEK)] if in_days and self.length(line) >= 2 * WEEK else []

    def weekends(self) -> Proposals:
        """The weekend is taken to be the two days of the week that are most often both free."""
        for line, working in product(self.lines, self.working):
            x = self.sample.x[:200].take(line.bundles(self.frame)[0], axis=1)
            if measures := self.weekend_counts(line, working):
                least = min(measures, key=lambda m: m.value(x).mean() / len(m.days(x.shape[-1])))
                yield Proposal(line, least, pooled=True, runs=(line, working))

    def workloads(self) -> Proposals:
        if self.number == 0 and self.sample.minutes:
            for axis, line in zip(self.axes, self.lines, strict=True):
                yield Proposal(line, self.sample.minutes, pooled=True)
                yield Proposal(structure.line(self.frame, 0, axis, WEEK), self.sample.minutes)

    def counts(self) -> Proposals:
        for scope in self.slices[::-1]:
            if len(self.domain) > 2 and not self.holds(scope, *ALL_DIFFERENT):
                if len(self.domain) <= 200 and not self.pairing:
                    yield Proposal(scope, Tally(self.domain))
                if self.pairing and scope in self.lines:
                    yield from (Proposal(scope, Repeats(measure.key, self.blank)) for measure in self.keys[:2])
            for values in self.counted_sets(scope):
                yield Proposal(scope, Count(values), pooled=not self.pairing)
        for lines in self.slice_pairs(False) if self.domain == Span(0, 1) else ():
            yield Proposal(lines, Overlap())

    def sums(self) -> Proposals:
        diagonals = structure.diagonals(self.frame, self.number)
        if self.domain == Span(0, 1):
            yield from (Proposal(scope, Count(Span.only(1)), ONCE) for scope in diagonals[:3])
        if self.numeric and len(self.domain) > 2:
            yield from (Proposal(scope, Total(), pooled=True) for scope in self.slices[::-1])
            yield from (Proposal(scope, Total()) for scope in diagonals[3:])

    def neighbourhoods(self) -> Proposals:
        if self.pairing:
            return
        near = structure.neighbours(self.frame, self.number)
        for scope in [*near, *structure.handovers(self.frame, self.number)]:
            yield Proposal(scope, *ALL_DIFFERENT)
        for scope, gap in product(near, range(1, min(len(self.domain) - 1, 4)) if self.numeric else ()):
            yield Proposal(scope, Distance(), Span(without=(gap,)))
        for additive in (True, False) if len(self.shape) == 1 and self.array.size <= 200 else ():
            yield Proposal(Triples(additive, self.number), Distinct(), Span(low=2))

    def parts(self) -> Proposals:
        """Counts and sums in parts of a line, and in square blocks."""
        for axis, line in zip(self.axes, self.lines, strict=True):
            parts = [s for s in self.blocks if 2 < self.length(s) == s.lengths(self.frame)[axis]]
            weekly = [Strides(axis, WEEK, self.number)] if self.shape[axis] > WEEK and not self.pairing else []
            for values in self.counted_sets(line):
                yield from (Proposal(scope, Count(values), runs=(line, values)) for scope in parts)
                yield from (Proposal(scope, Count(values), pooled=True) for scope in weekly)
            yield from (Proposal(scope, Total()) for scope in parts if self.numeric and len(self.domain) > FEW_VALUES)
        for scope in self.blocks if self.numeric else ():
            if len(set(scope.lengths(self.frame))) == 1 < len(self.shape):
                yield Proposal(scope, Total(), Span.only(self.sample.x[0, scope.groups(self.frame)[0]].sum()))
        for scope in self.slices if len(self.domain) > 3 and not self.pairing else ():
            if not self.holds(scope, *ALL_DIFFERENT):
                yield Proposal(scope, Distinct())

    def windows(self) -> Proposals:
        for line in self.lines:
            widths = range(3, min(LONGEST_WINDOW, self.length(line) // 2) + 1)
            for values, width in product(self.counted_sets(line), widths):
                yield Proposal(line, Count(values, width), runs=(line, values))
            for width in widths[:5] if self.numeric and len(self.domain) > 4 else ():
                yield Proposal(line, Count(None, width))

    def gaps(self) -> Proposals:
        if self.numeric:
            for scope, measure in product(
                structure.neighbours(self.frame, self.number), (Distance(), DIFFERENCE, Total())
            ):
                yield Proposal(scope, measure)
            yield Proposal(Blocks((1,) * len(self.shape), self.number), Total())

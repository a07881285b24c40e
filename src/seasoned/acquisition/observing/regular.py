"""Proposals that follow the structure of the arrays, the plainest first."""

from __future__ import annotations

from itertools import product

import numpy as np

from seasoned.acquisition.language import NEVER, ONCE, SIGNS, Span, links, structure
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
from seasoned.acquisition.language.scopes import MOST_PAIRS, Across, Blocks, Listed, Scope, Strides, Triples
from seasoned.acquisition.language.sequences import WEEK, Count, Runs, Succession
from seasoned.acquisition.observing.candidates import KINDS, Proposal, Proposals
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.traits import FEW_VALUES, Traits, traits

LONGEST_WINDOW = 14
ZERO = Span.only(0)
ORDERS = [SIGNS[sign] for sign in ("<", ">", "<=", ">=")]


def regular(sample: Sample) -> Proposals:
    arrays = traits(sample)
    plainest = {permutations: 2, differences: 3}  # The commonest kinds get a larger share of the chance.
    for kind in (
        pairings, reflections, permutations, differences, tilings, references, orders, successions, runs, weekends,
        workloads, counts, sums, neighbourhoods, parts, windows, gaps,
    ):  # fmt: skip
        proposals = [proposal for table in arrays for proposal in kind(table)]
        for proposal in proposals:
            proposal.tries = plainest.get(kind, KINDS) * len(proposals)
        yield from proposals


def pairings(table: Traits) -> Proposals:
    """Cells that name each other, as opponents do."""
    if table.pairing:
        yield Proposal(*table.pairing, NEVER)


def reflections(table: Traits) -> Proposals:
    """One part repeats another, perhaps with the other sign."""
    for scope in structure.reflections(table.frame, table.number):
        yield Proposal(scope, DIFFERENCE, ZERO)
        if table.signed:
            yield from (Proposal(scope, Total(), ZERO), Proposal(scope, Distinct(Key(size=True)), ONCE))
        elif table.numeric:
            yield Proposal(scope, Total(), Span.only(table.low + table.high))


def permutations(table: Traits) -> Proposals:
    """All differ in a slice, or in a block that has room for each value once."""
    full = [scope for scope in table.blocks if table.length(scope) == len(table.domain) and not table.pairing]
    for scope, measure in product([*table.slices, *full], table.repeats):
        if table.length(scope) <= len(table.domain) or measure.ignored is not None:
            yield Proposal(scope, measure, ONCE)


def differences(table: Traits) -> Proposals:
    """Steps between values all differ, as for queens, or else the combinations in two slices do."""
    if table.numeric and len(table.axes) == 1 and len(table.domain) > 2:
        yield from (Proposal(table.lines[0], Repeats(Key(slope=slope)), ONCE) for slope in (1, -1))
        steps: list[Measure] = [links.Steps(0, True), links.Triangle()] if table.array.size <= 200 else []
        steps += [links.Steps(1, True), links.Steps(1, False)]
        strictest = [measure for measure in steps if table.holds(table.lines[0], measure, NEVER)][:1]
        yield from (Proposal(table.lines[0], measure, NEVER) for measure in strictest)
    for scope in table.slice_pairs(False) if len(table.domain) > 2 and not table.pairing else ():
        one = Blocks(tuple(int(axis == scope.axis) for axis in range(len(table.shape))), table.number)
        if not table.all_differ(one):  # Else no combination could occur twice.
            yield Proposal(scope, links.Combinations(), ONCE)


def tilings(table: Traits) -> Proposals:
    """All differ in any block or diagonal, or lie in different periods."""
    for scope, measure in product([*table.blocks, *structure.diagonals(table.frame, table.number)], table.repeats):
        if not isinstance(scope, Blocks) or table.length(scope) <= len(table.domain):
            yield Proposal(scope, measure, ONCE)
    for key, scope in product(structure.periods(table.domain) if table.numeric else (), table.slices):
        if table.length(scope) * key.period <= len(table.domain) + key.period:
            yield Proposal(scope, Repeats(key), ONCE)


def references(table: Traits) -> Proposals:
    """Rules between this array and another, and one cell that sums up the others."""
    summed: list[Scope] = []
    for number, other in enumerate(table.frame.arrays):
        if number != table.number and table.numeric and 1 < other.size <= MOST_PAIRS / table.array.size:
            each = Across("each", table.number, number)
            if table.array.size == 1 and not other.labels:
                summed.append(each)
            for base, target in product((0, 1), other.domain.values if len(other.domain) <= 3 else ()):
                yield Proposal(each, links.Lookup(base, int(target)), NEVER)
        if number > table.number and other.shape == table.shape:
            yield Proposal(Across("joined", table.number, number), links.Combinations(), ONCE)
            aligned = Across("aligned", table.number, number)
            if table.array.labels == other.labels:
                yield from (Proposal(aligned, DIFFERENCE, ZERO), Proposal(aligned, *ALL_DIFFERENT))
            if table.numeric and not other.labels:
                yield from (Proposal(aligned, DIFFERENCE, span) for span in (*ORDERS, None))
    if len(table.shape) == len(table.frame.arrays) == 1 and table.array.size > 3 and table.numeric:
        summed += [Listed.of([np.roll(table.frame.cells(0), by)]) for by in (0, 1)]
    for scope, function in product(summed, ("max", "min", "distinct")):
        yield Proposal(scope, links.Summary(function), ZERO)


def orders(table: Traits) -> Proposals:
    """Neighbouring cells or slices are sorted."""
    if table.numeric:
        for scope, span in product(structure.neighbours(table.frame, table.number, 1)[: len(table.axes)], ORDERS):
            yield Proposal(scope, DIFFERENCE, span)
        for lines, span in product(table.slice_pairs(True), ORDERS):
            yield Proposal(lines, links.Lexical(), span)


def successions(table: Traits) -> Proposals:
    for line in table.lines:
        singles = [int(span.values[0]) for span in table.sets(line) if span.is_single]
        if len(singles) <= 2:  # Between two values, successions are the shortest and longest runs.
            continue
        yield from (Proposal(line, Succession(pair), NEVER) for pair in product(singles, repeat=2))
        for a, b, c in product(singles if len(singles) <= 5 else (), repeat=3):
            if a != c:
                yield Proposal(line, Succession((a, b, c)), NEVER, ceiling=_expected(table, line, a, b, c))


def _expected(table: Traits, line: Blocks, a: int, b: int, c: int) -> float:
    """How often a, b, c would occur in the examples, given how often a, b and b, c do."""
    x = table.sample.lines(line)
    middle = x[..., 1:-1] == b
    if a != b != c:  # Then it takes a lone b, which may be rare in ittable.
        middle &= (x[..., :-2] != b) & (x[..., 2:] != b)
    into, out = (int((middle & side).sum()) for side in (x[..., :-2] == a, x[..., 2:] == c))
    return into * out / max(int(middle.sum()), 1) * len(table.sample.x) / len(x)


def runs(table: Traits) -> Proposals:
    """The shortest and the longest stretch of one value, or of the others."""
    for line in table.lines:
        sets = table.sets(line) if table.length(line) > 3 and not (table.pairing and table.pairing[0] == line) else []
        singles = [span.low for span in sets if span.is_single and span.low is not None and len(table.domain) > 2]
        others = [Span(without=(value,)) for value in singles if len(singles) <= 6 or value == table.blank]
        for values in sets if table.pairing else [*sets, *others]:
            yield Proposal(line, Runs(values), pooled=not table.pairing)
            # These are forbidden successions of three, which need no wall.
            yield from (Proposal(line, Runs(values), span) for span in (Span(high=2), Span(low=2)))


def weekends(table: Traits) -> Proposals:
    """The weekend is taken to be the two days of the week that are most often both free."""
    for line, working in product(table.lines, table.working):
        x = table.sample.lines(line)
        if measures := table.weekend_counts(line, working):
            least = min(measures, key=lambda m: m.value(x).mean() / len(m.days(x.shape[-1])))
            yield Proposal(line, least, pooled=True, runs=(line, working))


def workloads(table: Traits) -> Proposals:
    """The minutes worked in a line, and in each of its weeks."""
    if table.number == 0 and table.sample.minutes:
        for axis, line in zip(table.axes, table.lines, strict=True):
            yield Proposal(line, table.sample.minutes, pooled=True)
            yield Proposal(structure.line(table.frame, 0, axis, WEEK), table.sample.minutes)


def counts(table: Traits) -> Proposals:
    for scope in table.slices[::-1]:
        if len(table.domain) > 2 and not table.all_differ(scope):
            if len(table.domain) <= 200 and not table.pairing:
                yield Proposal(scope, Tally(table.domain))
            if table.pairing and scope in table.lines:
                yield from (Proposal(scope, Repeats(measure.key, table.blank)) for measure in table.repeats[:2])
        for values in table.counted_sets(scope):
            yield Proposal(scope, Count(values), pooled=not table.pairing)
    for lines in table.slice_pairs(False) if table.domain == Span(0, 1) else ():
        yield Proposal(lines, links.Overlap())


def sums(table: Traits) -> Proposals:
    diagonals = structure.diagonals(table.frame, table.number)
    if table.domain == Span(0, 1):
        yield from (Proposal(scope, Count(Span.only(1)), ONCE) for scope in diagonals[:3])
    if table.numeric and len(table.domain) > 2:
        yield from (Proposal(scope, Total(), pooled=True) for scope in table.slices[::-1])
        yield from (Proposal(scope, Total()) for scope in diagonals[3:])


def neighbourhoods(table: Traits) -> Proposals:
    """Cells near each other differ, or are not some distance apart."""
    if table.pairing:
        return
    near = structure.neighbours(table.frame, table.number)
    for scope in [*near, *structure.handovers(table.frame, table.number)]:
        yield Proposal(scope, *ALL_DIFFERENT)
    for scope, gap in product(near, range(1, min(len(table.domain) - 1, 4)) if table.numeric else ()):
        yield Proposal(scope, Distance(), Span(without=(gap,)))
    for additive in (True, False) if len(table.shape) == 1 and table.array.size <= 200 else ():
        yield Proposal(Triples(additive, table.number), Distinct(), Span(low=2))


def parts(table: Traits) -> Proposals:
    """Counts and sums in parts of a line, and in square blocks."""
    for axis, line in zip(table.axes, table.lines, strict=True):
        pieces = [s for s in table.blocks if 2 < table.length(s) == s.lengths(table.frame)[axis]]
        weekly = [Strides(axis, WEEK, table.number)] if table.shape[axis] > WEEK and not table.pairing else []
        for values in table.counted_sets(line):
            yield from (Proposal(scope, Count(values), runs=(line, values)) for scope in pieces)
            yield from (Proposal(scope, Count(values), pooled=True) for scope in weekly)
        yield from (Proposal(scope, Total()) for scope in pieces if table.numeric and len(table.domain) > FEW_VALUES)
    for scope in table.blocks if table.numeric else ():
        if len(set(scope.lengths(table.frame))) == 1 < len(table.shape):
            yield Proposal(scope, Total(), Span.only(table.sample.x[0, scope.groups(table.frame)[0]].sum()))
    for scope in table.slices if len(table.domain) > 3 and not table.pairing else ():
        if not table.all_differ(scope):
            yield Proposal(scope, Distinct())


def windows(table: Traits) -> Proposals:
    for line in table.lines:
        widths = range(3, min(LONGEST_WINDOW, table.length(line) // 2) + 1)
        for values, width in product(table.counted_sets(line), widths):
            yield Proposal(line, Count(values, width), runs=(line, values))
        for width in widths[:5] if table.numeric and len(table.domain) > 4 else ():
            yield Proposal(line, Count(None, width))


def gaps(table: Traits) -> Proposals:
    """Limits on two cells near each other, and on any one."""
    if table.numeric:
        for scope in structure.neighbours(table.frame, table.number):
            yield from (Proposal(scope, measure) for measure in (Distance(), DIFFERENCE, Total()))
        yield Proposal(Blocks((1,) * len(table.shape), table.number), Total())

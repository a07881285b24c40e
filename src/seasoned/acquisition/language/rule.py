"""A rule, and the evidence for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from seasoned.acquisition.language.frame import Frame
from seasoned.acquisition.language.measures import Extremes, Measure, Total
from seasoned.acquisition.language.scopes import Blocks, Listed, Scope
from seasoned.acquisition.language.spans import Flags, Ints, Span
from seasoned.phrases import counted

Basis = Literal["given", "observed", "needed", "doubtful", "confirmed", "generalised", "assumed"]

CHUNK = 4_000_000  # Values that are gathered at once.


@dataclass(frozen=True)
class Evidence:
    basis: Basis = "given"
    examples: int = 0
    chance: float | None = None  # That shuffled examples would obey some rule as plain as this one.
    attained: int | None = None  # Groups of the examples that reach the rule's limit.
    rejects: int = 0  # Bad examples that no earlier rule explains.
    confirmed: tuple[int, int] | None = None  # The parts of the rule that answers have settled, out of how many.

    def __str__(self) -> str:
        facts = [f"holds in {counted(self.examples, 'example')}"] if self.examples else []
        if self.chance is not None and self.chance <= 1e-6:
            facts.append("by chance under 1 in 1,000,000")
        elif self.chance is not None:
            facts.append(f"by chance 1 in {1 / self.chance:,.0f}" if self.chance <= 0.5 else "may well be chance")
        facts += [f"limit reached {counted(self.attained, 'time')}"] if self.attained else []
        facts += [f"explains {counted(self.rejects, 'bad example')}"] if self.rejects else []
        if self.confirmed:
            facts.append(f"{self.confirmed[0]:,} of {counted(self.confirmed[1], 'part')} settled by answers")
        return f"{self.basis}: {', '.join(facts)}" if facts else self.basis


def observe(scope: Scope, measure: Measure, frame: Frame, x: Ints) -> Extremes:
    """A measure's least and most, with a row for each example and a column for each group."""
    columns = []
    for bundle in scope.bundles(frame):
        step = max(1, CHUNK // bundle.size)
        parts = [measure.of(x[start : start + step].take(bundle, axis=1)) for start in range(0, len(x), step)]
        columns.append(np.concatenate(parts, axis=1) if parts else np.zeros((2, 0, len(bundle)), np.int64))
    least, most = np.concatenate(columns, axis=2) if columns else np.zeros((2, len(x), 0), np.int64)
    return least, most


@dataclass(frozen=True)
class Rule:
    """In each group of the scope, the measure lies within the span. With a weight, a breach only costs that."""

    scope: Scope
    measure: Measure
    span: Span
    weight: float | None = None
    growth: str = ""  # How the span moves with the size of the array, as a key of `resizing.GROWTH`.
    evidence: Evidence = field(default=Evidence(), compare=False)

    @property
    def is_domain(self) -> bool:
        """Whether it says which values any cell of an array may hold."""
        return isinstance(self.scope, Blocks) and set(self.scope.sides) <= {1} and self.measure == Total()

    def broken(self, frame: Frame, x: Ints) -> Flags:
        """With a row for each example and a column for each group."""
        return self.span.excludes(*observe(self.scope, self.measure, frame, x))

    def rejects(self, frame: Frame, x: Ints) -> Flags:
        """For each example, whether some group breaks the rule."""
        return np.logical_or.reduce(self.broken(frame, x), axis=1)

    def holds(self, frame: Frame, x: Ints) -> bool:
        """In one example, or in all of several."""
        return not self.broken(frame, np.atleast_2d(x)).any()

    def owner(self, frame: Frame) -> int:
        """The array of its first cell."""
        return frame.owner(self.scope.bundles(frame)[0][0, 0])

    def offences(self, frame: Frame, x: Ints, filled: Flags) -> Iterator[Ints]:
        """The cells at fault in each broken group of one example. Open cells are at fault for nothing."""
        groups = self.scope.groups(frame)
        suspects = np.flatnonzero(self.broken(frame, x[None])[0]).tolist() if filled.all() else range(len(groups))
        for number in suspects:
            for cells, span in self._known_parts(groups[number], filled):
                if len(cells) and span.excludes(*self.measure.of(x[cells])):
                    yield cells[self.measure.blame(x[cells], span)]

    def _known_parts(self, cells: Ints, filled: Flags) -> list[tuple[Ints, Span]]:
        """What can be judged of a group, with its limits. While cells are open, only an upper one can be broken."""
        if (known := filled[cells]).all():
            return [(cells, self.span)]
        upper = Span(high=self.span.high)
        if self.measure.grows:
            return [(cells[known], upper)]
        pieces = np.split(cells, np.flatnonzero(np.diff(known)) + 1) if self.measure.stretches else []
        return [(piece, upper) for piece in pieces if filled[piece[0]]]

    def words(self, frame: Frame) -> str:
        demand, groups = self.demand(frame), self.scope.groups(frame)
        if len(groups) == 1 and all(frame.name(cell) in demand for cell in groups[0]):
            return demand
        return f"For {self.scope.words(frame)}: {demand}"

    def demand(self, frame: Frame) -> str:
        """What the rule asks of each group."""
        groups = self.scope.groups(frame)
        if not groups:
            return "nothing, at this size"
        if not self.span:
            return "nothing, since it has no limit"
        names = ["the first", "the second", *(f"cell {n + 1}" for n in range(2, len(groups[0])))][: len(groups[0])]
        if len(groups) == 1 and not isinstance(self.scope, Blocks):
            names = [frame.name(cell) for cell in groups[0]]
        return self.measure.words(self.span, frame.array_of(groups[0][-1]), names)


def domain_rule(frame: Frame, number: int, evidence: Evidence) -> Rule:
    """That each cell of an array holds one of the array's values."""
    array = frame.arrays[number]
    return Rule(Blocks((1,) * len(array.shape), number), Total(), array.domain, evidence=evidence)


def on_cells(cells: list[int], measure: Measure, span: Span) -> Rule:
    return Rule(Listed.of([cells]), measure, span)

"""Two questions about a rule that the examples obey: could that be chance, and is its limit a real wall?

A surprise is minus the logarithm of a chance.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seasoned.acquisition.language import Frame, Ints, Span, structure
from seasoned.acquisition.language.measures import Extremes
from seasoned.acquisition.language.scopes import Scope
from seasoned.acquisition.language.sequences import Minutes

SHUFFLED_CELLS = 300_000
FOR_CROSSING = 8  # With fewer examples, mixing their cells mostly gives the same examples back.


@dataclass(eq=False)
class Sample:
    """Different good examples of one shape, and shuffled copies that keep only part of their structure."""

    frame: Frame
    x: Ints
    rng: np.random.Generator
    minutes: Minutes | None = None  # The lengths of the shifts, if the user has given them.
    _by_runs: dict[tuple[Scope, Span], Ints] = field(default_factory=dict)

    def __post_init__(self) -> None:
        x = np.array(list({row.tobytes(): row for row in self.x}.values()))
        # Narrow numbers are several times faster to scan, and these leave room for a sum or a difference.
        self.x = x.astype(np.int16) if np.abs(x).max() < 2**13 else x

    def values(self, array: int) -> Ints:
        return self.x[:, slice(*self.frame.starts[array : array + 2])]

    def lines(self, scope: Scope) -> Ints:
        """The values in each group of a scope, in the first 200 examples."""
        return self.x[:200].take(scope.bundles(self.frame)[0], axis=1)

    @cached_property
    def _copies(self) -> Ints:
        return self.x[self.rng.permutation(np.clip(SHUFFLED_CELLS // self.frame.size, 100, 400)) % len(self.x)]

    def drawn(self, count: int) -> Ints:
        """Each cell drawn from all that its array holds."""
        arrays = enumerate(self.frame.arrays)
        return np.hstack([self.rng.choice(self.values(number).ravel(), (count, a.size)) for number, a in arrays])

    @cached_property
    def independent(self) -> Ints:
        return self.drawn(len(self._copies))

    @cached_property
    def shuffles(self) -> dict[Scope | None, Ints]:
        """The cells shuffled within each kind of slice. Under None, each is drawn from another example."""
        found: dict[Scope | None, Ints] = {}
        for number, array in enumerate(self.frame.arrays):
            scopes = structure.slices(self.frame, number)[:8]
            # A whole table's counts come from its lines' rules, so they must not explain those away.
            for scope in scopes[len(scopes) > 1 and array.size > len(array.domain) :]:
                found[scope], cells = self._copies.copy(), scope.bundles(self.frame)[0]
                found[scope][:, cells] = self.rng.permuted(self._copies[:, cells], axis=-1)
        if len(self.x) >= FOR_CROSSING:
            found[None] = self.rng.permuted(self._copies, axis=0)
        return found

    def runs_shuffled(self, lines: Scope, values: Span) -> Ints:
        """Each line with its runs of `values`, and the runs between them, in another order."""
        if (lines, values) not in self._by_runs:
            cells, shuffled = lines.bundles(self.frame)[0], self._copies.copy()
            flat = shuffled[:, cells].ravel()
            kinds = np.arange(len(flat)) // cells.shape[1] * 2 + values.contains(flat)
            starts = np.flatnonzero(np.diff(kinds, prepend=-1))
            lengths, order = np.diff(starts, append=len(flat)), np.empty(len(starts), int)
            order[np.argsort(kinds[starts], kind="stable")] = np.argsort(kinds[starts] + self.rng.random(len(starts)))
            moves = np.repeat(starts[order] - (np.cumsum(lengths[order]) - lengths[order]), lengths[order])
            shuffled[:, cells] = flat[np.arange(len(flat)) + moves].reshape(-1, *cells.shape)
            self._by_runs[lines, values] = shuffled
        return self._by_runs[lines, values]


def surprise(span: Span, shuffled: Extremes) -> float:
    """That of one shuffled example keeping all its groups within the span."""
    broken = span.excludes(*shuffled)
    if not broken.any():
        return 0.0
    counts = broken.sum(axis=1)
    if (spared := np.count_nonzero(counts == 0)) >= 3:
        return math.log(len(counts) / spared)
    # Too rare to count. Take the groups as independent, unless their breaches are seen to come in clumps.
    each = math.log((broken.size + 1) / (broken.size + 1 - counts.sum()))
    if broken.all():
        each = max(each, *(min(z * z / 2, 40) for z in _deviations(span, shuffled)), 0)
    return max(math.log(len(counts) / 3), min(each * broken.shape[1], counts.mean() ** 2 / (counts.var() + 1e-9)))


def birthday_surprise(sample: Sample, scope: Scope) -> float:
    """That of one group of independent cells in which no value comes twice."""
    cells = scope.groups(sample.frame)[-1]
    values = len(sample.frame.array_of(cells[0]).domain)
    return float(-np.log1p(-np.minimum(np.arange(len(cells)) / values, 0.9)).sum())


def _deviations(span: Span, shuffled: Extremes) -> Iterator[float]:
    for limit, values, sign in ((span.low, shuffled[0], -1), (span.high, shuffled[1], 1)):
        if limit is not None:
            yield max(sign * (values.mean() - limit), 0) / max(values.std(), 0.5)


def wall(distances: Ints) -> tuple[float, int]:
    """Given how far each observation stays from a limit: how many would lie past it, were nothing stopping them.

    The counts at the limit and just inside it are carried one step on, with the tail allowed to thin as it has
    begun to. The second number is the width of a step.
    """
    unit = max(int(np.gcd.reduce(distances)), 1)
    width = unit * max(round(distances.std() / unit / 3), 1)
    at, near, further = np.bincount(np.minimum(distances // width, 3), minlength=3)[:3]
    ratio = min(at / max(near, 1), 1)
    bend = min(ratio * further / near, 1) if near and further > near else 1
    return at * ratio * math.sqrt(bend), width // unit

"""Proposals about particular cells, as in a graph to colour or jobs to order. They need many examples."""

from __future__ import annotations

import math
from itertools import combinations, islice

import numpy as np

from seasoned.acquisition.language import Flags, Ints, Span
from seasoned.acquisition.language.measures import ALL_DIFFERENT, DIFFERENCE, Distance, Distinct, Total
from seasoned.acquisition.language.scopes import Listed
from seasoned.acquisition.observing.candidates import KINDS, Proposal, Proposals
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.regular import ORDERS
from seasoned.acquisition.observing.traits import FEW_VALUES, Traits, traits

MOST_CELLS = 3000
SCREENED = 300_000_000  # Pairs of cells times examples, for the limits on pairs.
MOST_PROPOSALS = 20_000
FEW_CELLS = 40


def irregular(sample: Sample, settled: Flags, anything: bool) -> Proposals:
    """`settled` are pairs that a regular rule speaks of. With `anything`, bad examples will pick among weak ones."""
    frame, lenient = sample.frame, anything and sample.frame.size <= FEW_CELLS
    if frame.size > MOST_CELLS or (len(sample.x) < 5 and not lenient):
        return
    arrays = traits(sample)
    # Small codes in a large table are kinds of shift or the like, whose sums and differences mean nothing.
    amounts = frame.per_cell([a.numeric and (not 3 <= len(a.domain) <= 6 or a.array.size <= FEW_CELLS) for a in arrays])
    varying = np.ptp(sample.x, axis=0) > 0
    pairs = frame.size * (frame.size - 1) / 2
    for found, tests in (
        (_values(sample, arrays), frame.size),
        (_unequal(sample, settled | ~varying | ~varying[:, None], 0 if lenient else 3), pairs),
        (_limits(sample, settled, np.flatnonzero(amounts & varying), lenient), 6 * pairs),
        (_triples(sample), pairs * frame.size / 3),
    ):
        proposals = list(islice(found, MOST_PROPOSALS))
        # Where many hold, a few false ones among them do less harm than losing the rest (Benjamini and Hochberg).
        strong = sum(
            p.span is not None and p.surprise(sample, p.span, slice(None)) > math.log(KINDS * tests) - 3
            for p in proposals[:2000]
        )
        for proposal in proposals:
            proposal.tries = max(KINDS * tests / max(strong, 1), 1)
        yield from proposals


def _values(sample: Sample, arrays: list[Traits]) -> Proposals:
    for table in arrays:
        present = set(np.unique(sample.values(table.number)).tolist())
        for cell in sample.frame.cells(table.number).ravel().tolist() if table.array.size > 1 else ():
            own, scope = set(np.unique(sample.x[:, cell]).tolist()), Listed.of([[cell]])
            if len(own) == 1 < len(present):
                yield Proposal(scope, Total(), Span.only(*own))
            elif own != present and (len(present) <= FEW_VALUES or not table.numeric):
                yield Proposal(scope, Total(), Span(without=tuple(sorted(present - own))))
            elif table.numeric and (min(own), max(own)) != (table.low, table.high):
                yield Proposal(scope, Total())


def _unequal(sample: Sample, settled: Flags, least: int) -> Proposals:
    """Two cells that are never the same, although by chance they would be at `least` so often."""
    x = np.ascontiguousarray(sample.x.T)
    for cell in range(len(x)):
        others = cell + 1 + np.flatnonzero(~settled[cell, cell + 1 :])
        others = others[(x[others, :200] != x[cell, :200]).all(axis=1)]
        others = others[(x[others] != x[cell]).all(axis=1)]
        # Values from different examples meet as often as they would by chance.
        meetings = sum((x[others] == np.roll(x[cell], by)).sum(axis=1) for by in (1, 2, 3))
        yield from (Proposal(Listed.of([[cell, other]]), *ALL_DIFFERENT) for other in others[meetings >= 3 * least])


def _limits(sample: Sample, settled: Flags, cells: Ints, lenient: bool) -> Proposals:
    """Two cells whose difference, distance or sum has a narrower range than that of cells from two examples."""
    x = np.ascontiguousarray(sample.x[: max(40, 2 * SCREENED // (len(cells) ** 2 + 1) // 6), cells])
    least = 1 if lenient else math.log(KINDS * len(cells) ** 2 + 1) - 2
    for place, cell in enumerate(cells[:-1]):
        own, crossed, others = x[:, place, None], np.roll(x[:, place, None], 1, axis=0), x[:, place + 1 :]
        for measure, function in (
            (DIFFERENCE, np.subtract),
            (Distance(), lambda a, b: np.abs(a - b)),
            (Total(), np.add),
        ):
            values, chance = function(own, others), function(crossed, others)
            low, high = values.min(axis=0), values.max(axis=0)
            beyond = ((chance < low) | (chance > high)).sum(axis=0, dtype=np.int32)
            ordered = ((low >= 0) | (high <= 0)) & (measure == DIFFERENCE)
            for other in np.flatnonzero((beyond >= least) | (ordered & lenient)):
                scope = Listed.of([[cell, cells[place + 1 + other]]])
                if not (settled[cell, cells[place + 1 + other]] and low[other] == high[other]):
                    yield Proposal(scope, measure)
                    yield from (Proposal(scope, measure, span) for span in ORDERS if ordered[other])


def _triples(sample: Sample) -> Proposals:
    """Three cells that are never all the same, although each two of them may be."""
    for triple in combinations(range(sample.frame.size), 3) if sample.frame.size <= FEW_CELLS else ():
        a, b, c = (sample.x[:, cell] == sample.x[:, other] for cell, other in combinations(triple, 2))
        if a.any() and b.any() and c.any() and not (a & b).any():
            yield Proposal(Listed.of([triple]), Distinct(), Span(low=2))

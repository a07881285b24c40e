"""Variables that a host's rows hold at one value, which the band beside a threshold must not shut out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from seasoned.modellers.hosts import Host

ROWS_READ = 1000  # So that embedding in a loop does not take time by the square of the model's size.
NARROW = 1e-6  # A range of this share of its ends counts as one value, since a band could cover it.

Terms = tuple[tuple[Hashable, float], ...]  # The key of each variable, with its coefficient. The first one is 1.


def pinned_values(host: Host) -> dict[Hashable, float]:
    """By its key, each variable that an equation pins, alone or with others that are pinned."""
    equations, variables = _equations(host)
    uses = defaultdict[Hashable, list[Terms]](list)
    for terms in equations:
        for key, _ in terms:
            uses[key].append(terms)
    values = {key: value for key in uses if not math.isnan(value := host.fixed(variables[key]))}
    pending = list(equations)
    for terms in pending:  # Grows while it is walked.
        if len(free := [(key, factor) for key, factor in terms if key not in values]) == 1:
            ((pinned, own),) = free
            values[pinned] = (equations[terms] - sum(factor * values.get(key, 0) for key, factor in terms)) / own
            pending += uses[pinned]
    return values


def _equations(host: Host) -> tuple[dict[Terms, float], dict[Hashable, Any]]:
    """The sums that one row or a pair of rows holds at one value, and the variable of each key."""
    ranges, known = defaultdict[Terms, tuple[float, float]](lambda: (-math.inf, math.inf)), dict[Hashable, Any]()
    for variables, factors, lower, upper in host.pinning_rows(ROWS_READ):
        keys = [host.key(each) for each in variables]
        known.update(zip(keys, variables, strict=True))
        if pairs := sorted(pair for pair in zip(keys, factors, strict=True) if pair[1]):
            first = pairs[0][1]
            sides = (-math.inf if lower is None else lower) / first, (math.inf if upper is None else upper) / first
            terms = tuple((key, factor / first) for key, factor in pairs)
            ranges[terms] = max(ranges[terms][0], min(sides)), min(ranges[terms][1], max(sides))
    narrow = {terms: ends for terms, ends in ranges.items() if math.isclose(*ends, rel_tol=NARROW)}
    return {terms: low / 2 + high / 2 for terms, (low, high) in narrow.items()}, known

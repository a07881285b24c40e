"""The ranges to which a host's rows confine its variables, which the band beside a threshold must not shut out."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable
from typing import Any

from seasoned.modellers.hosts import Host

SHORT = 8  # A longer equation seldom pins a variable, and would take long to read.
NARROW = 1e-6  # A sum whose range is this share of its ends counts as one value.
ANYWHERE = -math.inf, math.inf

Range = tuple[float, float]
Terms = tuple[tuple[Hashable, float], ...]  # The key of each variable, with its coefficient. The first one is 1.


def held_ranges(host: Host) -> dict[Hashable, Range]:
    """By its key, the range of each variable that has rows to itself, or that equations pin."""
    ranges, variables = _ranges_of_sums(host)
    equations = {terms: sum(ends) / 2 for terms, ends in ranges.items() if math.isclose(*ends, rel_tol=NARROW)}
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
    alone = {terms[0][0]: ends for terms, ends in ranges.items() if len(terms) == 1}
    return alone | {key: (value, value) for key, value in values.items() if ((key, 1),) not in equations}


def _may_pin(length: Any, equation: Any) -> Any:
    return (length <= 2) | (equation & (length <= SHORT))


def _ranges_of_sums(host: Host) -> tuple[dict[Terms, Range], dict[Hashable, Any]]:
    """What the short rows on each sum leave of it, and the variable of each key."""
    ranges, known = defaultdict[Terms, Range](lambda: ANYWHERE), dict[Hashable, Any]()
    for variables, factors, lower, upper in host.last_rows(_may_pin):
        keys = [host.key(each) for each in variables]
        known.update(zip(keys, variables, strict=True))
        if pairs := sorted(pair for pair in zip(keys, factors, strict=True) if pair[1]):
            first = pairs[0][1]
            sides = (-math.inf if lower is None else lower) / first, (math.inf if upper is None else upper) / first
            terms = tuple((key, factor / first) for key, factor in pairs)
            ranges[terms] = max(ranges[terms][0], min(sides)), min(ranges[terms][1], max(sides))
    return ranges, known

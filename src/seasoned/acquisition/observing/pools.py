"""Rows or columns that behave alike, such as staff on one contract, or the weekend's days."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np
from scipy.special import fdtrc

from seasoned.acquisition.language import Ints

CHANCE = 1e-3
LONGEST_PERIOD = 12


def pools(observed: Ints) -> list[Ints]:
    """Sets of the columns of `observed` that differ from the rest by more than chance. Each row is an example."""
    examples, groups = observed.shape
    if examples == 1:  # Then only repetition can show a difference.
        for period in _periods(groups):
            if found := pools(observed.reshape(-1, period)):
                return [np.flatnonzero(np.isin(np.arange(groups) % period, pool)) for pool in found]
        return []
    # Those that never have a value, such as staff who work no nights, differ even from those that rarely do.
    never, ordered = np.count_nonzero(observed, axis=0) == 0, np.argsort(observed.mean(axis=0), kind="stable")
    found = [np.sort(pool) for pool in _parted(observed, ordered) if not never[pool].all()]
    return [pool for pool in (np.flatnonzero(never), *found) if 0 < len(pool) < groups]


def picks(pool: Ints, groups: int) -> float:
    """How many pools are as plain as this one. Since the examples chose it, each of them counts as a rule tried."""
    inside = np.isin(np.arange(groups), pool)
    ways = [math.comb(groups, len(pool)), 2 * math.comb(groups, int(np.count_nonzero(np.diff(inside))))]
    ways += [2**period for period in _periods(groups) if (inside[period:] == inside[:-period]).all()]
    return float(min(*ways, 10**300))


def _periods(groups: int) -> list[int]:
    return [period for period in range(2, min(LONGEST_PERIOD, groups // 2) + 1) if groups % period == 0]


def _parted(observed: Ints, ordered: Ints) -> Iterator[Ints]:
    """An analysis of variance says whether to cut, and the cut is the one that explains the most."""
    values, count = observed[:, ordered], len(ordered)
    means = values.mean(axis=0)
    between, within = len(values) * means.var() * count / max(count - 1, 1), values.var(axis=0, ddof=1).mean()
    if between < 1e-12 or fdtrc(count - 1, count * (len(values) - 1), between / (within + 1e-12)) > CHANCE:
        yield ordered
        return
    sizes = np.arange(1, count)
    cut = 1 + np.argmax(np.cumsum(means - means.mean())[:-1] ** 2 / (sizes * (count - sizes)))
    yield from _parted(observed, ordered[:cut])
    yield from _parted(observed, ordered[cut:])

"""Best-subset regression."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import combinations, groupby

import numpy as np

from seasoned.problem import Floats, Ints

MOST_WORK = 3e6  # Subsets of one size that are tried in full.
BATCH_ENTRIES = 50_000  # Of the matrices that are worked on at once, so that they stay in the cache.
DEPENDENT = 1e-11  # A column of length 1 that leaves less than this, squared, lies in the span of the others.

Subset = tuple[int, ...]


def best_subsets(columns: Floats, values: Floats) -> Iterator[tuple[Subset, bool]]:
    """For 1, 2, ... columns beside a constant: those that fit best by least squares, and whether that is certain.

    Where the subsets are too many, the last size's is grown by one, and pairs are exchanged while that helps.
    """
    data = np.column_stack([columns, values])
    data = data - data.mean(axis=0)
    data /= np.maximum(np.linalg.norm(data, axis=0), 1e-300)
    gram, count, best = data.T @ data, columns.shape[1], Subset()
    for size in range(1, count + 1):
        rest = _swept(gram, np.array([best], int), 0)[0]
        gains = rest[-1, :-1] ** 2 / np.where(rest.diagonal()[:-1] > DEPENDENT, rest.diagonal()[:-1], np.inf)
        if not gains.any():
            return
        error, best = rest[-1, -1] - gains.max(), (*best, int(gains.argmax()))
        complete = math.comb(count, size) <= MOST_WORK / size**2 or size <= 2
        while size > 1:
            starts = combinations(range(count) if complete else best, size - 2)
            least, found = min(_with_best_pair(gram, *batch) for batch in _batches(starts, count, complete))
            if not least < error - 1e-14:
                break
            error, best = least, found
            if complete:
                break
        yield tuple(sorted(best)), complete


def _batches(starts: Iterable[Subset], count: int, later: bool) -> Iterator[tuple[Ints, int]]:
    """Subsets, with the first column that may be added to them: any, or one that is `later` than their own."""

    def first_after(subset: Subset) -> int:
        return max(subset, default=-1) + 1 if later else 0

    for first, group in groupby(sorted(starts, key=first_after), first_after):
        if first < count - 1:
            subsets, step = np.array(list(group), int), 1 + BATCH_ENTRIES // (count - first) ** 2
            yield from ((subsets[at : at + step], first) for at in range(0, len(subsets), step))


def _swept(gram: Floats, subsets: Ints, first: int) -> Floats:
    """For each subset, the products of what it leaves unexplained of the columns from the `first`."""
    factors, each = gram[subsets], np.arange(len(subsets))
    for step, columns in enumerate(subsets.T):  # Cholesky's method, which passes over a column that adds nothing.
        factors[:, step] -= np.einsum("sk,skc->sc", factors[each, :step, columns], factors[:, :step])
        pivots = factors[each, step, columns]
        factors[:, step] /= np.sqrt(np.where(pivots > DEPENDENT, pivots, np.inf))[:, None]
    return gram[first:, first:] - factors[:, :, first:].swapaxes(1, 2) @ factors[:, :, first:]


def _with_best_pair(gram: Floats, subsets: Ints, first: int) -> tuple[float, Subset]:
    """The least error that two more columns give any of the subsets, and that larger subset."""
    rest = _swept(gram, subsets, first)
    own = rest.diagonal(axis1=1, axis2=2)[:, :-1]
    scales = np.where(own > DEPENDENT, own, np.inf) ** -0.5
    alone, alike = rest[:, -1, :-1] * scales, rest[:, :-1, :-1] * scales[:, :, None] * scales[:, None]
    apart = (1 - alike**2) * own[:, None]  # What the one leaves of the other.
    usable = (apart > DEPENDENT) & (own[:, :, None] > DEPENDENT)
    added = (alone[:, None] - alone[:, :, None] * alike) ** 2 * own[:, None] / np.maximum(apart, DEPENDENT)
    errors = np.where(usable, (rest[:, -1, -1:] - alone**2)[:, :, None] - added, np.inf)
    which, *pair = np.unravel_index(errors.argmin(), errors.shape)
    return float(errors.min()), (*subsets[which].tolist(), *(first + int(each) for each in pair))

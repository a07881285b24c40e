"""Where to run a simulator first."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.stats import qmc

from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.surrogates.checks import MOST_POINTS, check_count, generator
from seasoned.surrogates.climbing import repaired, whole_boxes
from seasoned.surrogates.space import Space, check_space
from seasoned.surrogates.trust import distinct

POOL = 30  # Feasible points to choose from, for each that is needed.


def factorial(space: Space, levels: int | Mapping[str, int] = 3) -> pd.DataFrame:
    """Every feasible combination of all categories, and of so many evenly spaced levels of each numeric input.

    `levels` is one count, or a dict of them by name. The result has a row for each point.
    """
    check_space(space)
    given = levels if isinstance(levels, Mapping) else dict.fromkeys(space.names, levels)
    counts = {space.identity.position(name): check_count(count, "levels") for name, count in given.items()}
    axes = []
    for place, (each, start) in enumerate(zip(space.inputs, space.box.starts, strict=False)):
        axis = np.linspace(space.region.lower[start], space.region.upper[start], counts.get(place, 3))
        axis = np.unique(axis.round() if space.box.integer[start] else axis)
        axes.append(np.arange(len(each.categories)) if each.categories else axis)
    if (size := math.prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"That design has {size:,} points. Give fewer levels, or use a Latin hypercube.")
    points = space.spread(np.column_stack([axis.ravel() for axis in np.meshgrid(*axes, indexing="ij")]).astype(float))
    if not (feasible := space.holds(points)).any():
        space.nearest(points[0])
        raise InputError(
            "No combination of these levels meets the limits. Give other levels, or use a Latin hypercube."
        )
    return space.table(points[feasible])


def latin_hypercube(space: Space, count: int, seed: int = 0) -> pd.DataFrame:
    """A table of `count` points that cover each range evenly.

    Those that break a limit give way to feasible ones far from the others. There are fewer only if no more are found.
    """
    return check_space(space).table(spread_points(space, check_count(count, "count"), generator(seed)))


def spread_points(space: Space, count: int, rng: np.random.Generator) -> Floats:
    design = qmc.LatinHypercube(len(space.inputs), rng=rng).random(count)
    points = _placed(space, design)
    points = distinct(points[space.holds(points)])
    if len(points) == count:
        return points
    pool = feasible_points(space, min(POOL * count, 5 * count + 3000), rng)
    # Each point gets the number of the first that equals it, so that none is taken twice.
    both = np.vstack([points, pool])
    _, places, kinds = np.unique(both, axis=0, return_index=True, return_inverse=True)
    firsts = places[kinds]
    unit, taken, batch = space.unit(both), np.arange(len(both)) < len(points), 1 + count // 100
    chosen = list(range(len(points)))
    while len(chosen) < count and len(free := np.flatnonzero(~taken[firsts])):
        # The farthest of a few, since the farthest of all would always be a corner.
        some = np.resize(rng.permutation(free), (min(batch, count - len(chosen)), POOL // 3))
        gaps = KDTree(unit[chosen]).query(unit[some])[0]
        new = np.unique(firsts[some[np.arange(len(some)), gaps.argmax(axis=1)]])
        chosen, taken[new] = [*chosen, *new], True
    return both[chosen]


def feasible_points(space: Space, count: int, rng: np.random.Generator) -> Floats:
    """Random points: by rejection if that finds enough, or else by repair, or else by a MIP each."""
    points = _placed(space, rng.random((count, len(space.inputs))))
    if (feasible := space.holds(points)).sum() >= count / 10:
        return points[feasible]
    mended = repaired(space, points, whole_boxes(space.region, count), rng)
    found = mended[space.holds(mended)]
    return np.vstack([found, *map(space.nearest, points[: max(math.ceil(count / POOL) - len(found), 0)])])


def _placed(space: Space, shares: Floats) -> Floats:
    firsts, levels = space.box.starts[:-1], space.network.levels
    lower, upper = np.where(levels, [0 * levels, levels - 1], [space.region.lower[firsts], space.region.upper[firsts]])
    whole = space.box.integer[firsts]
    codes = lower + shares * (upper - lower + whole)
    return space.spread(np.where(whole, np.floor(codes), codes))

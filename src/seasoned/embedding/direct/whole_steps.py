"""Local search on the whole-number inputs, which the LPs of a network cannot move."""

from __future__ import annotations

import numpy as np

from seasoned.embedding.direct.boxes import SLACK
from seasoned.embedding.direct.search import Incumbent
from seasoned.problem import Floats
from seasoned.solvers import Clock

MOST_PAIRS = 2000  # That are tried in one round. Beyond, they are drawn at random.


def step_from(x: Floats, incumbent: Incumbent, clock: Clock, rounds: int) -> None:
    """Offer the point that the steepest steps reach: one input up or down by 1, or one up and another down.

    A pair also changes a category, and moves along a budget. From a point that breaks rows, the steps first mend them.
    """
    region, goal, random = incumbent.region, incumbent.goal, np.random.default_rng(0)
    movable = np.flatnonzero(region.integer & (region.lower < region.upper))
    best = -np.inf, -np.inf
    for _ in range(rounds if len(movable) else 0):
        # The place past the last column stands for no move.
        up, down = (np.append(movable[room[movable]], len(x)) for room in (x < region.upper, x > region.lower))
        count = len(up) * len(down)
        pairs = np.arange(count) if count <= MOST_PAIRS else random.integers(count, size=MOST_PAIRS)
        singles = np.append(np.arange(len(down) - 1, count, len(down)), np.arange(count - len(down), count))
        moves = np.array(np.divmod(np.union1d(pairs, singles), len(down)))
        points, rows = np.tile(np.append(x, 0), (moves.shape[1], 1)), np.arange(moves.shape[1])
        points[rows, up[moves[0]]] += 1
        points[rows, down[moves[1]]] -= 1
        sums = (points := points[:, :-1]) @ region.matrix.T
        excess = np.maximum(region.row_lower - sums, sums - region.row_upper) - SLACK * np.abs(sums)
        broken = np.maximum(excess, 0).sum(axis=1)
        points = points[broken == broken.min()]
        values = goal.of_scores(incumbent.predictor.core.scores(region.codes(points)))
        if (reached := (-broken.min(), values.max())) <= best or clock.stopped:
            break
        x, best = points[values.argmax()], reached
    incumbent.offer(x)

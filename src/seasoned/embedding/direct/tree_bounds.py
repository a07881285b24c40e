"""Bounds a sum of trees over a box, by a Lagrangian relaxation of the MIP of Mišić (2020).

Each tree picks a path and each feature a cell, on their own. A tree pays the price of each edge that it takes, and a
feature earns the prices of the edges that its cell agrees with. Any prices of zero or more give a bound, and the best
ones give the bound of the LP. A child starts from its parent's, so a few subgradient steps at each node go a long way.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seasoned.compiling import inlined
from seasoned.embedding.direct.boxes import Rows, charge, excess, propagate, repriced
from seasoned.embedding.direct.compiling import inner, kernel
from seasoned.embedding.direct.tree_boxes import Cells, Cuts, Forest, cells_of, restrict
from seasoned.problem import Floats, Ints

STEPS = 20
MEMORY = 0.2  # The share of a new subgradient in the direction of a step.
DEAD = -1e200  # The value of an edge that cannot lead to anything better.


class Picks(NamedTuple):
    """What the trees and the features choose at the present prices."""

    worth: Floats  # For each edge, the most that it and the edges below it give.
    gain: Floats  # What each cell earns.
    cell: Ints  # The best one of each feature.
    x: Floats  # The end of that cell that the rows' prices prefer.
    work: Floats  # Three rows of room, each for a number on every split, cell or column.


@kernel
def bound_box(
    cuts: Cuts, rows: Rows, forest: Forest, prices: Floats, low: Floats, high: Floats, cutoff: float, found: Floats
) -> tuple[float, float, int, bool]:
    """Bound the box, and take from it and from the forest what cannot beat the cutoff. `prices` are the rows'.

    Returns the bound; the best value met, whose box goes into `found`; a cut to branch on, and its likelier side.
    """
    cells, splits = cells_of(cuts, forest, low, high), len(forest.cut)
    chosen, work = np.zeros(len(cuts.levels), np.int32), np.zeros((3, len(cells.low) + 1))
    picks = Picks(np.zeros((splits, 2)), np.zeros(len(cells.low)), chosen, np.zeros(len(low)), work)
    sides, share, drifts = np.zeros(splits, np.int32), np.zeros(len(cells.low)), np.zeros((2, len(prices)))
    direction, edges = np.zeros(2 * splits), forest.prices.reshape(2 * splits)
    bound, value, pace = np.inf, cutoff, 0.5
    for step in range(1, STEPS + 2):
        total = _pick(cuts, rows, forest, cells, prices, low, high, picks)
        if total <= cutoff:
            return total, value, -1, False
        pace, bound = min(pace * 1.1, 2.0) if total < bound else pace * 0.85, min(bound, total)
        if step > STEPS:
            break
        _steer(cuts, forest, cells, picks, sides, direction, max(MEMORY, 1 / step))
        for cell in picks.cell:
            share[cell] += 2 * step / (STEPS * (STEPS + 1))
        if step % 5 == 0:
            value = _try_cells(cuts, rows, forest, sides, low, high, value, found, work)
        norm = 1e-9
        for edge in range(2, 2 * splits):
            norm += direction[edge] ** 2 if direction[edge] > 0 or edges[edge] > 0 else 0.0
        for row in range(len(prices)):
            past, reach = excess(rows, row, prices[row], picks.x, low, high)
            drifts[1, row] = 9 * len(forest.roots) / reach**2  # A row has all the trees to move, and an edge one.
            drifts[0, row] += max(MEMORY, 1 / step) * (past - drifts[0, row])
            norm += drifts[1, row] * drifts[0, row] ** 2
        length = pace * (bound - cutoff) / norm
        for edge in range(2, 2 * splits):
            edges[edge] = max(edges[edge] + length * direction[edge], 0.0)
        for row in range(len(prices)):
            prices[row] = repriced(rows, row, prices[row], length * drifts[1, row] * drifts[0, row])
    cut, right = _choose_cut(forest, cells, share, work)
    _discard(cuts, forest, cells, picks, total - cutoff, low, high)
    return bound, value, cut, right


@inlined
def _cleared(room: Floats, count: int) -> Floats:
    for at in range(count):
        room[at] = 0.0
    return room


@inner
def _pick(
    cuts: Cuts, rows: Rows, forest: Forest, cells: Cells, prices: Floats, low: Floats, high: Floats, picks: Picks
) -> float:
    """Let each tree and each feature choose, and return the bound."""
    (_, children, values, tolls, roots), (worth, gain, chosen, x, work) = forest, picks
    best, cost, borders, first = _cleared(work[0], 1), _cleared(work[1], len(x)), cells.border, cells.first
    total = values[0, 0] + charge(rows, prices, low, high, cost)
    for cell in range(first[-1]):
        gain[cell] = 0.0  # At first, what a cell earns more than the one before it.
    for split in range(1, len(values)):
        left = worth[split, 0] = best[np.uint32(children[split, 0])] + values[split, 0] - tolls[split, 0]
        right = worth[split, 1] = best[np.uint32(children[split, 1])] + values[split, 1] - tolls[split, 1]
        best[split], total, rise = max(left, right), total + tolls[split, 0], tolls[split, 1] - tolls[split, 0]
        if borders[split] >= 0:
            gain[np.uint32(borders[split])] += rise
        else:
            feature, before = cells.feature[split], 0
            for cell in range(first[feature], first[feature + 1]):
                now = 1 - cuts.subsets[~borders[split], cells.column[cell] - cuts.starts[feature]]
                gain[cell], before = gain[cell] + (now - before) * rise, now
    for root in roots:
        total += best[root]
    for feature in range(len(chosen)):
        earned, most = 0.0, -np.inf
        for cell in range(first[feature], first[feature + 1]):
            column, earned = cells.column[cell], earned + gain[cell]
            gain[cell], x[column] = earned + max(cost[column] * cells.low[cell], cost[column] * cells.high[cell]), 0.0
            if gain[cell] > most:
                most, chosen[feature] = gain[cell], cell
        cell, total = chosen[feature], total + most
        lean = 0.5 + 0.5 * np.sign(cost[cells.column[cell]])
        x[cells.column[cell]] = lean * cells.high[cell] + (1 - lean) * cells.low[cell]
    return total


@inner
def _steer(cuts: Cuts, forest: Forest, cells: Cells, picks: Picks, sides: Ints, direction: Floats, rate: float) -> None:
    """Turn towards raising the prices of edges that a tree takes, and lowering those that the cells agree with."""
    borders, features, chosen, worth, children = cells.border, cells.feature, picks.cell, picks.worth, forest.children
    for split in range(1, len(sides)):
        cell = chosen[np.uint32(features[split])]
        if borders[split] >= 0:
            right = int(cell >= borders[split])
        else:
            right = 1 - cuts.subsets[~borders[split], cells.column[cell] - cuts.starts[features[split]]]
        sides[split] = right
        direction[np.uint32(2 * split)] += rate * (right - 1 - direction[np.uint32(2 * split)])
        direction[np.uint32(2 * split + 1)] -= rate * (right + direction[np.uint32(2 * split + 1)])
    for split in forest.roots:
        while split:
            side = int(worth[split, 1] > worth[split, 0])
            direction[2 * split + side] += rate
            split = children[split, side]


@inner
def _try_cells(
    cuts: Cuts,
    rows: Rows,
    forest: Forest,
    sides: Ints,
    low: Floats,
    high: Floats,
    best: float,
    found: Floats,
    work: Floats,
) -> float:
    """Keep the box of the leaves that the chosen cells reach, if their sum beats `best` and the rows may hold there."""
    value = forest.values[0, 0]
    for split in forest.roots:
        while split:
            value, split = value + forest.values[split, sides[split]], forest.children[split, sides[split]]
    if value <= best:
        return best
    least, most = work[0], work[1]
    for column in range(len(low)):
        least[column], most[column] = low[column], high[column]
    for split in forest.roots:
        while split:
            restrict(cuts, np.int64(forest.cut[split]), sides[split] > 0, least, most)
            split = forest.children[split, sides[split]]
    if not propagate(rows, least, most):
        return best
    for column in range(len(low)):
        found[0, column], found[1, column] = least[column], most[column]
    return value


@inner
def _choose_cut(forest: Forest, cells: Cells, share: Floats, work: Floats) -> tuple[int, bool]:
    """The cut with most at stake on both sides. At stake are the prices of splits that the cells waver about."""
    left, stake, chosen, right, most = _cleared(work[0], len(share)), _cleared(work[1], len(share)), -1, False, 0.0
    for feature in range(len(cells.first) - 1):
        for cell in range(cells.first[feature] + 1, cells.first[feature + 1]):
            left[cell] = left[cell - 1] + share[cell - 1]
    # A categorical feature has one stake, and is cut by its highest split.
    coded = _cleared(work[2], len(cells.first))
    for split in range(1, len(forest.cut)):
        border, price = cells.border[split], forest.prices[split, 0] + forest.prices[split, 1] + 1e-100
        if border >= 0:
            stake[border] += price * (left[border] * (1 - left[border]) + 0.1)
        else:
            coded[cells.feature[split]] += price * 0.35
            if coded[cells.feature[split]] > most:
                chosen, most = forest.cut[split], coded[cells.feature[split]]
    for feature in range(len(cells.first) - 1):
        below = above = 0.0
        for cell in range(cells.first[feature], cells.first[feature + 1]):
            above += stake[cell]
        for cell in range(cells.first[feature], cells.first[feature + 1]):
            below += stake[cell]
            if stake[cell] > 0 and stake[cell] + 3 * min(below, above) > most:
                chosen, right, most = cells.cut[cell], left[cell] < 0.5, stake[cell] + 3 * min(below, above)
            above = max(above - stake[cell], 0.0)
    return chosen, right


@inner
def _discard(cuts: Cuts, forest: Forest, cells: Cells, picks: Picks, slack: float, low: Floats, high: Floats) -> None:
    """Drop the edges, the categories and the ends of ranges whose choice would cost the bound all its slack."""
    regret = _cleared(picks.work[0], len(forest.cut))
    for split in range(len(forest.cut) - 1, 0, -1):
        best = max(picks.worth[split, 0], picks.worth[split, 1])
        for side in range(2):
            regret[forest.children[split, side]] = loss = regret[split] + (best - picks.worth[split, side])
            if loss >= slack:
                forest.values[split, side], forest.children[split, side] = DEAD, 0
    for feature in range(len(picks.cell)):
        column, least, most = cuts.starts[feature], np.inf, -np.inf
        for cell in range(cells.first[feature], cells.first[feature + 1]):
            if picks.gain[picks.cell[feature]] - picks.gain[cell] < slack:
                least, most = min(least, cells.low[cell]), cells.high[cell]
            elif cuts.levels[feature]:
                high[cells.column[cell]] = 0
        if not cuts.levels[feature]:
            low[column], high[column] = least, most

"""A dense simplex for small LPs whose variables all have finite bounds. A pivot takes microseconds.

Every tableau row is an identity, so interval arithmetic on it gives a true bound at any basis, optimal or not.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seasoned.embedding.direct.boxes import ROUNDING
from seasoned.embedding.direct.compiling import allocating, inner, kernel
from seasoned.problem import Floats, Ints

TOLERANCE = 1e-9  # On rows and columns that are scaled to run from -1 to 1.


class Tableau(NamedTuple):
    """`x[basic] = table @ x[free]`, with the objective as one more row. The columns come first in `x`."""

    table: Floats
    basic: Ints
    free: Ints
    low: Floats
    high: Floats
    x: Floats
    probe: Floats  # A point that satisfies the first tableau, and so shows how far rounding has led a later one.
    middle: Floats  # Of each column, before scaling.
    radius: Floats
    norms: Floats  # The squared length of each edge that leaves the vertex, for choosing the steepest.
    work: Floats  # Room for one row.


@allocating
def tableau(matrix: Floats, row_low: Floats, row_high: Floats, low: Floats, high: Floats) -> Tableau:
    """The LP of these rows, less those that the bounds imply."""
    width, size, count = len(low), len(low) + len(matrix) + 1, 0
    table, middle, radius = np.zeros((len(matrix) + 1, width)), np.zeros(width), np.zeros(width)
    lows, highs, probe, norms = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(width)
    places = np.zeros(size, np.int64)
    for j in range(size):
        places[j] = j
    for j in range(width):
        norms[j] = 1.0
        middle[j], radius[j] = low[j] / 2 + high[j] / 2, high[j] / 2 - low[j] / 2
        lows[j], highs[j], probe[j] = -1.0, 1.0, (j * 0.618034) % 1 * 2 - 1
    for i in range(len(matrix)):
        centre = reach = noise = 0.0
        for j in range(width):
            centre += matrix[i, j] * middle[j]
            noise += 2 * ROUNDING * abs(matrix[i, j] * middle[j])
            reach += abs(matrix[i, j]) * radius[j]
        least, most = row_low[i] - centre - noise, row_high[i] - centre + noise
        if least > -reach or most < reach:
            reach = max(reach, 1e-200)
            lows[width + count], highs[width + count] = max(least / reach, -2.0), min(most / reach, 2.0)
            for j in range(width):
                table[count, j] = matrix[i, j] * radius[j] / reach
                probe[width + count] += table[count, j] * probe[j]
            count += 1
    basic, free = places[width : width + count], places[:width]
    x, work = np.zeros(size), np.zeros(width)
    return Tableau(table[: count + 1], basic, free, lows, highs, x, probe, middle, radius, norms, work)


@inner
def maximize(lp: Tableau, cost: Floats, enough: float) -> float:
    """An upper bound on `cost @ x`, which is -inf if there is no `x`.

    With a finite `enough`, it starts from the basis that an earlier call left, and gives up on reaching that much.
    """
    table, basic, free, low, high, _, probe, middle, radius, _, _ = lp
    rows, width = len(basic), len(free)
    constant = scale = probe[-1] = 0.0
    for j in range(width):
        constant += cost[j] * middle[j]
        scale += abs(cost[j]) * radius[j]
    scale = max(scale, 1e-200)
    for j in range(width):
        table[rows, j] = cost[free[j]] * radius[free[j]] / scale if free[j] < width else 0.0
        probe[-1] += cost[j] * radius[j] / scale * probe[j]
    for i in range(rows):
        if basic[i] < width and cost[basic[i]] != 0:
            factor = cost[basic[i]] * radius[basic[i]] / scale
            for j in range(width):
                table[rows, j] += factor * table[i, j]
    if enough < np.inf:
        _primal(lp, (enough - constant) / scale)
    elif not _dual(lp):
        return -np.inf
    bound = drift = 0.0
    for j in range(width):
        bound += max(table[rows, j] * low[free[j]], table[rows, j] * high[free[j]])
        drift += table[rows, j] * probe[free[j]]
    return constant + scale * (bound + 100 * abs(drift - probe[-1]))


@kernel
def feasible_point(matrix: Floats, row_low: Floats, row_high: Floats, low: Floats, high: Floats, point: Floats) -> bool:
    """Whether the LP has a point. If so, a vertex is written into `point`."""
    lp = tableau(matrix, row_low, row_high, low, high)
    found = _dual(lp)
    vertex(lp, point)
    return found


@inner
def vertex(lp: Tableau, point: Floats) -> None:
    """Write the values of the first columns into `point`."""
    for j in range(len(point)):
        point[j] = lp.middle[j] + lp.radius[j] * min(max(lp.x[j], -1.0), 1.0)


@inner
def _dual(lp: Tableau) -> bool:
    """Reach the optimum from any basis, flipping bounds where that saves a pivot. False if there is no point."""
    table, basic, free, low, high, x, probe, _, _, _, values = lp
    rows, width = len(basic), len(free)
    for j in range(width):
        x[free[j]] = high[free[j]] if table[rows, j] > 0 else low[free[j]]
    for _ in range(20 + 3 * (rows + width)):
        for j in range(width):
            values[j] = x[free[j]]
        row, worst = -1, 0.0
        for i in range(rows):
            total, norm = 0.0, 1.0
            for j in range(width):
                total += table[i, j] * values[j]
                norm += table[i, j] * table[i, j]
            x[basic[i]] = total
            excess = max(low[basic[i]] - total, total - high[basic[i]])
            if low[basic[i]] > high[basic[i]] + TOLERANCE:
                return False
            if excess > TOLERANCE and excess * excess > worst * norm:
                row, worst = i, excess * excess / norm
        if row < 0:
            break
        leaving = basic[row]
        sign, target = (1.0, low[leaving]) if x[leaving] < low[leaving] else (-1.0, high[leaving])
        excess = sign * (target - x[leaving])
        while excess > TOLERANCE:
            column, ratio, gain = -1, np.inf, 0.0
            for j in range(width):
                slope = sign * table[row, j]
                helps = slope * ((high[free[j]] if slope > 0 else low[free[j]]) - x[free[j]])
                if helps > 1e-13 and abs(table[rows, j]) + TOLERANCE < ratio * abs(slope):
                    column, ratio, gain = j, (abs(table[rows, j]) + TOLERANCE) / abs(slope), helps
            if column < 0:
                drift = probe[leaving]
                for j in range(width):
                    drift -= table[row, j] * probe[free[j]]
                return excess <= 100 * abs(drift)
            excess -= gain
            if excess > TOLERANCE:
                x[free[column]] = high[free[column]] if sign * table[row, column] > 0 else low[free[column]]
            else:
                x[leaving] = target
                _pivot(lp, np.int64(row), np.int64(column))
    return True


@inner
def _primal(lp: Tableau, enough: float) -> None:
    table, basic, free, low, high, x, _, _, _, norms, _ = lp
    rows, width = len(basic), len(free)
    for _ in range(20 + 3 * (rows + width)):
        column, best, move, value = -1, 0.0, 0.0, 0.0
        for j in range(width):
            cost = table[rows, j]
            room = (high[free[j]] if cost > 0 else low[free[j]]) - x[free[j]]
            value += cost * x[free[j]]
            if cost * room > TOLERANCE and cost * cost > best * norms[j]:
                column, best, move = j, cost * cost / norms[j], room
        if column < 0 or value >= enough:
            return
        row, share, lenient = -1, 1.0, 1.0
        for i in range(rows):
            change = table[i, column] * move
            room = max(high[basic[i]] - x[basic[i]] if change > 0 else x[basic[i]] - low[basic[i]], 0.0)
            if room + TOLERANCE < lenient * abs(change):  # The slack prefers a large pivot among near ties.
                row, share, lenient = i, room / abs(change), (room + TOLERANCE) / abs(change)
        x[free[column]] += share * move
        for i in range(rows):
            x[basic[i]] += share * move * table[i, column]
        if row >= 0:
            _pivot(lp, np.int64(row), np.int64(column))


@inner
def _pivot(lp: Tableau, row: int, column: int) -> None:
    table = lp.table
    norms, inverse, line = lp.norms, 1 / table[row, column], lp.work
    table[row, column] = -1.0
    for j in range(len(line)):
        line[j], table[row, j], norms[j] = -inverse * table[row, j], 0.0, 1.0
    table[row, column] = 1.0
    for i in range(len(table)):
        factor, table[i, column] = table[i, column], 0.0
        for j in range(len(line)):
            entry = table[i, j] = table[i, j] + factor * line[j]
            norms[j] += entry * entry
    lp.basic[row], lp.free[column] = lp.free[column], lp.basic[row]

"""The LP relaxation of a network: it bounds a node, narrows the node's units, and says which one to branch on."""

from __future__ import annotations

import numpy as np

from seasoned.embedding.direct.boxes import Rows, propagate
from seasoned.embedding.direct.compiling import allocating, kernel
from seasoned.embedding.direct.relaxation import (
    RELU,
    SOFTPLUS,
    Units,
    activate,
    band,
    bent,
    image,
    narrow,
    weighted_sum,
)
from seasoned.embedding.direct.simplex import Tableau, maximize, tableau, vertex
from seasoned.problem import Floats, Ints

WORTH = 0.05  # An LP is spent on a bound only while it may still move by this share of the unit's range.


@kernel
def solve_node(
    units: Units, rows: Rows, low: Floats, high: Floats, first: int, count: int, points: Floats
) -> tuple[float, Floats, int]:
    """Narrow the objective, which must stay above its lower bound, and then `count` bent units from `first` on.

    `points` gets the LP's own inputs, and the best feasible ones met. Returns the objective at those, how much each
    unit adds to the LP's error, and the next unit to narrow.
    """
    blame = np.zeros(len(low))
    if not propagate(rows, low, high):
        high[-1] = -np.inf
        return -np.inf, blame, len(low)
    lp, sums, own = _relax(units, rows, low, high)
    width = len(lp.free)
    high[-1] = min(high[-1], maximize(lp, sums[-1], np.inf) + sums[-1, width])
    if high[-1] == -np.inf:
        return -np.inf, blame, len(low)
    vertex(lp, points[0])
    value = _try_vertex(units, rows, lp, points[1], -np.inf)
    _share_error(units, lp, sums, own, low, high, blame)
    # Only a unit that the LP holds against its chord gains from a shorter one.
    pressure, cost, most = np.zeros(width), np.zeros(width), 0.0
    for j in range(width):
        if len(rows.integer) <= lp.free[j] < width:
            pressure[lp.free[j]] = abs(lp.table[-1, j])
            most = max(most, pressure[lp.free[j]])
    while first < len(low) and count:
        count, unit = count - (own[first] > 0), first - len(rows.integer)
        for sign in (-1.0, 1.0):
            if pressure[own[first]] > WORTH * most and bent(units.kind[unit], low[first], high[first]):
                for j in range(width):
                    cost[j] = sign * sums[unit, j]
                end = sign * ((high[first] if sign > 0 else low[first]) - sums[unit, width])
                limit = sign * maximize(lp, cost, end - WORTH * (high[first] - low[first])) + sums[unit, width]
                narrow(low, high, first, -np.inf if sign > 0 else limit, limit if sign > 0 else np.inf)
                value = _try_vertex(units, rows, lp, points[1], value)
        first += 1
    return value, blame, first


@allocating
def _relax(units: Units, rows: Rows, low: Floats, high: Floats) -> tuple[Tableau, Floats, Ints]:
    """The LP over the inputs and, for each bent unit, a column of its `own`: its height above the slope of its chord.

    Also returns each unit before its activation as a sum of those columns, with the constant last.
    """
    starts, sources, weights, bias, kind, leak = units
    columns = width = used = len(rows.integer)
    for unit in range(len(bias)):
        width += bent(kind[unit], low[columns + unit], high[columns + unit])
    count, size = len(rows.matrix), len(rows.matrix) + 2 * (width - columns) + len(bias)
    sums, heights = np.zeros((len(bias), width + 1)), np.zeros((len(bias), width + 1))
    matrix, limits, box = np.zeros((size, width)), np.zeros((2, size)), np.zeros((2, width))
    own = np.zeros(len(low), np.int64)
    for j in range(columns):
        box[0, j], box[1, j] = low[j], high[j]
        for i in range(count):
            matrix[i, j], limits[0, i], limits[1, i] = rows.matrix[i, j], rows.lower[i], rows.upper[i]
    for unit in range(len(bias)):
        at = columns + unit
        z, h = sums[unit], heights[unit]
        z[width] = bias[unit]
        for entry in range(starts[unit], starts[unit + 1]):
            weight, source = weights[entry], sources[entry]
            if source < columns:
                z[source] += weight
                continue
            for j in range(width + 1):
                z[j] += weight * heights[source - columns, j]
        least = most = z[width]
        for j in range(used):
            least += min(z[j] * box[0, j], z[j] * box[1, j])
            most += max(z[j] * box[0, j], z[j] * box[1, j])
        narrow(low, high, at, least, most)
        slope, least, most = band(kind[unit], leak[unit], low[at], high[at])
        for j in range(width + 1):
            h[j] = slope * z[j]
        if bent(kind[unit], low[at], high[at]):
            h[used], box[0, used], box[1, used], own[at], used = 1.0, least, most, used, used + 1
        else:
            h[width] += most
        for row in range(3):
            # A ReLU's bounds follow from its other rows, or from other units, unless a branch has set one to zero.
            if row == 0 and (kind[unit] != RELU or low[at] == 0 or high[at] == 0):
                on_z, on_h, least, most = 1.0, 0.0, low[at], high[at]
            elif row == 1 and own[at]:
                least, most = (0.0, np.inf) if kind[unit] == RELU else image(kind[unit], leak[unit], low[at], high[at])
                on_z, on_h = -leak[unit], 1.0
            elif row == 2 and own[at] and (kind[unit] == RELU or kind[unit] == SOFTPLUS):
                on_z, on_h, least, most = -1.0, 1.0, 0.0, np.inf
            else:
                continue
            for j in range(used):
                matrix[count, j] = on_z * z[j] + on_h * h[j]
            constant = on_z * z[width] + on_h * h[width]
            limits[0, count], limits[1, count], count = least - constant, most - constant, count + 1
    return tableau(matrix[:count], limits[0], limits[1], box[0], box[1]), sums, own


@allocating
def _try_vertex(units: Units, rows: Rows, lp: Tableau, best: Floats, value: float) -> float:
    """Run the network on the inputs of the LP's vertex, and keep them if they are feasible and beat `value`."""
    columns, values = len(best), np.zeros(len(best) + len(units.bias))
    vertex(lp, values[:columns])
    for j in range(columns):
        values[j] = np.rint(values[j]) if rows.integer[j] else values[j]
    for unit in range(len(units.bias)):
        values[columns + unit] = activate(units.kind[unit], units.leak[unit], weighted_sum(units, unit, values))
    if values[-1] <= value or not propagate(rows, values, values):
        return value
    for j in range(columns):
        best[j] = values[j]
    return values[-1]


@allocating
def _share_error(units: Units, lp: Tableau, sums: Floats, own: Ints, low: Floats, high: Floats, blame: Floats) -> None:
    """Blame each unit for its own error at the vertex, and for widening the later units that have one."""
    columns, point = len(low) - len(units.bias), np.zeros(sums.shape[1])
    vertex(lp, point[:-1])
    point[-1] = 1.0
    for at in range(len(low) - 2, columns - 1, -1):
        kind, leak, z = units.kind[at - columns], units.leak[at - columns], 0.0
        slope, least, most = band(kind, leak, low[at], high[at])
        for j in range(len(point)):
            z += sums[at - columns, j] * point[j]
        if own[at]:
            error = abs(slope * z + point[own[at]] - activate(kind, leak, z))
            blame[at] = abs(sums[-1, own[at]]) * (error + 0.01 * (most - least)) + 1e-200
            for later in range(at + 1, len(low)):
                if own[later]:
                    widening = abs(sums[later - columns, own[at]]) * (most - least) / (high[later] - low[later])
                    blame[at] += blame[later] * widening / 2
        elif kind == RELU and low[at] != 0 != high[at] and z * (low[at] + high[at]) < 0:
            blame[at] = 1e-250  # It has strayed to its other side, so it needs its row after all.

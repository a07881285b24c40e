"""The compiled loop of the local search: minimize `cost @ z` over `A z <= limit`, for z of zeros and ones.

It keeps the cost below the best found, and flips columns to mend violated rows. A row's weight grows for as long as
the row stays violated, which drives the search out of local minima.
"""

# ruff: noqa: NPY002 (compiled code has Numba's own generator, not NumPy's global one)

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seasoned.compiling import inlined, kernel
from seasoned.problem import Floats, Ints

EPSILON = 1e-9
SPLURGE = 0.001  # How often a row may be mended at a cost, where it has columns that cost nothing.
TABU, TOO_DEAR = -1e300, -1e200  # The values of flips that are taken only if there is no other.
SAMPLE = 1024  # Of the flips that lower the cost, how many are compared at a time.


class Sparse(NamedTuple):
    starts: Ints
    indices: Ints
    values: Floats


@inlined
def _toggle(members: Ints, places: Ints, count: int, item: int) -> int:
    """Add an item to a set kept as a list and the items' places in it, or take it out. Returns the new size."""
    if places[item] < 0:
        members[count], places[item] = item, count
        return count + 1
    last = members[count - 1]
    members[places[item]], places[last] = last, places[item]
    places[item] = -1
    return count - 1


@inlined
def _credit(rows: Sparse, row: int, weight: float, excess: float, direction: Floats, gain: Floats) -> None:
    """Credit each column of a row with the weighted violation that flipping it would remove."""
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        column = rows.indices[entry]
        gain[column] += weight * (max(excess, 0.0) - max(excess + rows.values[entry] * direction[column], 0.0))


@inlined
def _best_saving(saving: Ints, count: int, gain: Floats, cost: Floats, flipped_at: Ints, now: int) -> int:
    """Of a sample of the flips that lower the cost, the one that violates least for what it saves."""
    chosen, top, first = -1, -np.inf, np.random.randint(count)
    for place in range(first, first + min(count, SAMPLE)):
        column = saving[place if place < count else place - count]
        # Less one, so that among flips that violate nothing the largest saving wins.
        value = (gain[column] - 1) / abs(cost[column]) if flipped_at[column] < now - 2 else TABU
        if chosen < 0 or value > top or (value == top and flipped_at[column] < flipped_at[chosen]):
            chosen, top = column, value
    return chosen


@inlined
def _best_mend(
    rows: Sparse,
    row: int,
    gain: Floats,
    cost: Floats,
    direction: Floats,
    flipped_at: Ints,
    now: int,
    unit: float,
    room: float,
) -> int:
    """The flip that mends a row with most gain for its price, or -1. One that costs more than `room` comes last."""
    chosen, top, tenure = -1, -np.inf, 2 + np.random.randint(3)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        column = rows.indices[entry]
        if rows.values[entry] * direction[column] < 0:
            price = max(cost[column] * direction[column], unit)
            value = gain[column] / price if gain[column] > 0 else gain[column] * price
            if flipped_at[column] >= now - tenure:
                value = TABU
            elif cost[column] * direction[column] > room:
                value = TOO_DEAR
            if chosen < 0 or value > top or (value == top and flipped_at[column] < flipped_at[chosen]):
                chosen, top = column, value
    return chosen


@kernel(nogil=True)
def search(
    rows: Sparse,
    columns: Sparse,
    limit: Floats,
    largest: Floats,
    cost: Floats,
    z: Floats,
    best: float,
    floor: float,
    step: float,
    patience: int,
    seed: int,
    stop: Ints,
) -> float:
    """Search from `z`, and leave in it the best point found that beats `best`. Returns that point's cost.

    It ends at a cost of `floor`, or after `patience` flips with no gain, or when `stop[0]` is set.
    """
    np.random.seed(seed)
    height, width = len(limit), len(cost)
    direction = 1 - 2 * z  # What a flip adds to z.
    excess, weight, gain = -limit, np.ones(height), np.zeros(width)
    flipped_at = np.full(width, -10)
    violated, violated_places, violations = np.empty(height, np.int64), np.full(height, -1), 0
    saving, saving_places, savings = np.empty(width, np.int64), np.full(width, -1), 0
    total, unit, has_free = 0.0, np.inf, np.zeros(height, np.bool_)
    for row in range(height):
        for entry in range(rows.starts[row], rows.starts[row + 1]):
            excess[row] += rows.values[entry] * z[rows.indices[entry]]
            has_free[row] |= cost[rows.indices[entry]] == 0
        _credit(rows, row, 1.0, excess[row], direction, gain)
        if excess[row] > EPSILON:
            violations = _toggle(violated, violated_places, violations, row)
    for column in range(width):
        total += cost[column] * z[column]
        if cost[column] != 0:
            unit = min(unit, abs(cost[column]))
        if cost[column] * direction[column] < 0:
            savings = _toggle(saving, saving_places, savings, column)
    if unit == np.inf:
        unit = 1.0

    now, last_gain = 0, 0
    while now < last_gain + patience and best > floor and not stop[0]:
        now += 1
        if violations == 0 and total <= best - step:
            best, last_gain = total, now
            for column in range(width):
                z[column] = direction[column] < 0
        if total > best - step:
            if savings == 0:
                break
            chosen = _best_saving(saving, savings, gain, cost, flipped_at, now)
        else:
            if best < np.inf or now > 4 * height:  # The first point is built greedily.
                for place in range(violations):
                    row = violated[place]
                    weight[row] += 1
                    _credit(rows, row, 1.0, excess[row], direction, gain)
            row = violated[np.random.randint(violations)]
            # Reopening a bin mends its row at a stroke, but emptying it is the only way to a better point.
            room = best - step - total if np.random.random() > SPLURGE and has_free[row] else np.inf
            chosen = _best_mend(rows, row, gain, cost, direction, flipped_at, now, unit, room)
            if chosen < 0:
                break  # No flip can ever mend this row.

        move, undo = direction[chosen], -gain[chosen]
        for place in range(columns.starts[chosen], columns.starts[chosen + 1]):
            row = columns.indices[place]
            before = excess[row]
            after = excess[row] = before + columns.values[place] * move
            if max(before, after) + largest[row] > EPSILON:  # Otherwise no single flip violates the row.
                change = max(after, 0.0) - max(before, 0.0)
                for entry in range(rows.starts[row], rows.starts[row + 1]):
                    column = rows.indices[entry]
                    shift = rows.values[entry] * direction[column]
                    gain[column] += weight[row] * (change - max(after + shift, 0.0) + max(before + shift, 0.0))
                if (before > EPSILON) != (after > EPSILON):
                    violations = _toggle(violated, violated_places, violations, row)
        gain[chosen], direction[chosen], flipped_at[chosen] = undo, -move, now
        total += cost[chosen] * move
        if cost[chosen] != 0:
            savings = _toggle(saving, saving_places, savings, chosen)
    return best

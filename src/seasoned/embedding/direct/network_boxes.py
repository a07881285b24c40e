"""Splits the inputs of a network, depth first, at some microseconds a box.

A box is an array of three rows: lower bounds, upper bounds, and what the next bound starts from. They run over the
columns, the units with the objective last, and then the side constraints.
"""

from __future__ import annotations

import numpy as np

from seasoned.embedding.direct.boxes import Rows, charge, excess, propagate, repriced
from seasoned.embedding.direct.compiling import inner, kernel
from seasoned.embedding.direct.relaxation import RELU, Units, bent, substitute_back, weighted_sum
from seasoned.problem import Floats

STEPS = 3  # Of descent on the bound of each box, which starts from its parent's slopes and prices.
FEW = 6  # With no more bent units than this, an LP settles a box sooner than splitting does.
DEEPEST = 100


@kernel
def split_boxes(units: Units, rows: Rows, box: Floats, cutoff: float, most: int) -> tuple[Floats, bool]:
    """Bound up to `most` parts of the box. Returns those left open, and whether the last of them needs an LP."""
    columns = len(rows.integer)
    size, top = columns + len(units.bias), 0
    stack, lines, work = np.empty((DEEPEST + 1, *box.shape)), np.zeros((size, 4)), np.zeros((3, box.shape[1]))
    _copy(box, stack[0])
    for count in range(most):
        low, high = stack[top, 0, :size], stack[top, 1, :size]
        alive = propagate(rows, low, high)
        if alive:
            substitute_back(units, low, high, lines, np.bool_(False))
            high[-1] = min(high[-1], _descend(units, rows, low, high, stack[top, 2], lines, cutoff, work))
        if not alive or high[-1] <= cutoff:
            top -= 1
            if top < 0:
                break
            continue
        column, error, crooked = _blame(units, low, high, lines, work)
        # Where the relaxation's error is not what keeps the box open, only a better point or the rows can close it.
        if column < 0 or top == DEEPEST or (count and (crooked <= FEW or error < high[-1] - cutoff)):
            return stack[: top + 1], True
        _copy(stack[top], stack[top + 1])
        middle, rising = low[column] / 2 + high[column] / 2, int(work[0, column] > 0)
        stack[top + 1 - rising, 1, column] = np.floor(middle) if rows.integer[column] else middle
        stack[top + rising, 0, column] = np.floor(middle) + 1 if rows.integer[column] else middle
        top += 1
    return stack[: top + 1], False


@inner
def _copy(box: Floats, target: Floats) -> None:
    for side in range(3):
        for at in range(box.shape[1]):
            target[side, at] = box[side, at]


@inner
def _descend(
    units: Units, rows: Rows, low: Floats, high: Floats, duals: Floats, lines: Floats, cutoff: float, work: Floats
) -> float:
    """Bound the objective, and move the slopes of the lines below the ReLUs, and the rows' prices, to lower that."""
    starts, sources, weights, bias, kind, leak = units
    columns, size, best = len(rows.integer), len(low), np.inf
    factors, values, moves, prices = work[0], work[1], work[2], duals[len(low) :]
    for step in range(STEPS + 1):
        for at in range(size):
            factors[at] = at == size - 1
        bound = charge(rows, prices, low, high, factors)
        for unit in range(len(bias) - 1, -1, -1):
            at = columns + unit
            if kind[unit] == RELU and low[at] < 0 < high[at]:
                lines[at, 2] = duals[at] = min(max(duals[at], leak[unit]), 1.0)
            side = 0 if factors[at] > 0 else 2
            sloped = factors[at] * lines[at, side]
            bound += sloped * bias[unit] + factors[at] * lines[at, side + 1]
            for entry in range(np.uint64(starts[unit]), np.uint64(starts[unit + 1] if sloped != 0 else 0)):
                factors[np.uint64(sources[entry])] += sloped * weights[entry]
        for at in range(columns):
            values[at] = high[at] if factors[at] > 0 else low[at]
            bound += factors[at] * values[at]
        best = min(best, bound)
        if best <= cutoff or step == STEPS:
            break
        norm = 1e-300
        for unit in range(len(bias) - 1):
            at = columns + unit
            side, z = 0 if factors[at] > 0 else 2, weighted_sum(units, unit, values) if lines[at, 0] != 0 else 0.0
            values[at], moves[at] = lines[at, side] * z + lines[at, side + 1], 0.0
            if side and kind[unit] == RELU and low[at] < 0 < high[at] and duals[at] != (1.0 if z > 0 else leak[unit]):
                moves[at] = z / (high[at] - low[at])
                norm -= moves[at] * factors[at] * z
        for row in range(len(prices)):
            past, reach = excess(rows, row, prices[row], values, low, high)
            moves[size + row] = past / reach * (bound - cutoff) / reach
            norm += moves[size + row] * past
        length = min(1.5 * (bound - cutoff) / norm, 1.0)
        for at in range(columns, size - 1):
            duals[at] += length * moves[at]
        for row in range(len(prices)):
            prices[row] = repriced(rows, row, prices[row], length * moves[size + row])
    return best


@inner
def _blame(units: Units, low: Floats, high: Floats, lines: Floats, work: Floats) -> tuple[int, float, int]:
    """The column that causes most of the relaxation's error, that error, and the number of bent units."""
    starts, sources, weights, bias, kind, _ = units
    columns, factors, spread, blame = len(low) - len(bias), work[0], work[1], work[2]
    for at in range(len(low)):
        spread[at], blame[at] = (high[at] - low[at]) * (abs(lines[at, 0]) if at >= columns else 1.0), 0.0
    error, crooked, column = 0.0, 0, -1
    for unit in range(len(bias) - 1, -1, -1):
        at = columns + unit
        if bent(kind[unit], low[at], high[at]):
            own = abs(factors[at]) * (lines[at, 1] - lines[at, 3])
            error, crooked = error + own, crooked + 1
            blame[at] += own * (0.3 if kind[unit] == RELU and factors[at] < 0 else 1.0)
        if blame[at] > 0:
            entries, total = range(np.uint64(starts[unit]), np.uint64(starts[unit + 1])), 1e-300
            for entry in entries:
                total += abs(weights[entry]) * spread[np.uint64(sources[entry])]
            share = blame[at] / total
            for entry in entries:
                blame[np.uint64(sources[entry])] += share * abs(weights[entry]) * spread[np.uint64(sources[entry])]
    for at in range(columns):
        if blame[at] > (blame[column] if column >= 0 else 0.0) and spread[at] > 1e-14 * abs(high[at]):
            column = at
    return column, error, crooked

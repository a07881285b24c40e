"""What the side constraints say about a box of inputs."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seasoned.embedding.direct.compiling import inner, kernel
from seasoned.problem import Floats, Mask

ROUNDING = 1e-14  # Sums are trusted to this share of the size of their terms.
SLACK = 1e-11  # A row holds if it is off by at most this share of the size of its terms.


class Rows(NamedTuple):
    """`lower <= matrix @ x <= upper`, and whole numbers in the `integer` columns."""

    matrix: Floats
    lower: Floats
    upper: Floats
    integer: Mask
    floor: Floats  # The least size that a row's terms count as having.


@kernel
def propagate(rows: Rows, low: Floats, high: Floats) -> bool:
    """Narrow a finite box by each row in turn. False if nothing is left. For a point, that tests its feasibility."""
    matrix, lower, upper, integer, floor = rows
    for _ in range(10):
        narrowed = False
        for j in range(len(integer)):
            if integer[j]:
                low[j], high[j] = np.ceil(low[j]), np.floor(high[j])
            if low[j] > high[j]:
                return False
        for i in range(len(matrix)):
            for sign, limit in ((1.0, upper[i]), (-1.0, -lower[i])):
                room, size = limit, abs(limit) + floor[i]
                for j in range(len(integer) if limit < np.inf else 0):
                    term = min(sign * matrix[i, j] * low[j], sign * matrix[i, j] * high[j])
                    room, size = room - term, size + abs(term)
                if room < -SLACK * size:
                    return False
                for j in range(len(integer) if limit < np.inf else 0):
                    if abs(matrix[i, j]) * (high[j] - low[j]) > room and matrix[i, j] != 0:
                        reach = (max(room, 0.0) + ROUNDING * size) / abs(matrix[i, j])
                        reach = np.floor((room + SLACK * size) / abs(matrix[i, j])) if integer[j] else reach
                        narrowed |= reach < 0.9 * (high[j] - low[j])
                        if sign * matrix[i, j] > 0:
                            high[j] = min(high[j], low[j] + reach)
                        else:
                            low[j] = max(low[j], high[j] - reach)
        if not narrowed:
            break
    return True


@inner
def charge(rows: Rows, prices: Floats, low: Floats, high: Floats, cost: Floats) -> float:
    """Move the rows into the objective: take their prices off `cost`, and return the constant that goes with that."""
    constant = 0.0
    for i in range(len(prices)):
        if prices[i] != 0:
            constant += prices[i] * (rows.upper[i] if prices[i] > 0 else rows.lower[i])
            for j in range(len(rows.integer)):
                cost[j] -= prices[i] * rows.matrix[i, j]
                # Where a box only just meets a row, the price grows until rounding alone would close the box.
                constant += 10 * ROUNDING * abs(prices[i] * rows.matrix[i, j]) * max(-low[j], high[j])
    return constant


@inner
def excess(rows: Rows, row: int, price: float, x: Floats, low: Floats, high: Floats) -> tuple[float, float]:
    """How far `x` is past the limit of the row that has this price, and how far the row ranges over the box."""
    activity, reach = 0.0, 1e-100
    for j in range(len(rows.integer)):
        activity += rows.matrix[row, j] * x[j]
        reach += abs(rows.matrix[row, j]) * (high[j] - low[j])
    if price > 0 or (price == 0 and activity > rows.upper[row]):
        return activity - rows.upper[row], reach
    return activity - rows.lower[row] if price < 0 or activity < rows.lower[row] else 0.0, reach


@inner
def repriced(rows: Rows, row: int, price: float, change: float) -> float:
    """The changed price. It is above zero for the upper limit and below for the lower, and stops between the two."""
    changed = price + change
    limit = rows.upper[row] if changed > 0 else rows.lower[row]
    return 0.0 if abs(limit) == np.inf or (changed * price < 0 and rows.lower[row] < rows.upper[row]) else changed

"""The compiled loops behind the features of a formula.

`clauses` is the starts, variables and signs of the formula's rows, and `occurrences` the same for its transpose.
A variable's value is 1, -1, or 0 while it is open.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.compiling import inner, kernel
from seasoned.problem import Floats, Ints

Rows = tuple[NDArray[np.int64], NDArray[np.int32], Floats]
Heap = list[tuple[float, float, Any]]
NOISE = 1e-9
# SAPS's published defaults (Hutter, Tompkins and Hoos 2002).
SCALING, RETAINED, SMOOTHING_CHANCE, WALKING_CHANCE = 1.3, 0.8, 0.05, 0.01


@kernel
def neighbour_counts(clauses: Rows, occurrences: Rows, sample: Ints) -> Floats:
    """For each of these variables, how many others share a clause with it."""
    counts, seen = np.zeros(len(sample)), np.zeros(len(occurrences[0]), np.int64)
    for index, variable in enumerate(sample):
        seen[variable] = index + 1
        for clause in occurrences[1][occurrences[0][variable] : occurrences[0][variable + 1]]:
            for other in clauses[1][clauses[0][clause] : clauses[0][clause + 1]]:
                counts[index] += seen[other] != index + 1
                seen[other] = index + 1
    return counts


@kernel
def dive(clauses: Rows, occurrences: Rows, order: Ints, signs: Floats) -> Floats:
    """Decide open variables in this order, with unit propagation, until a contradiction or a solution.

    Returns the number of propagations so far at each depth, from 0.
    """
    starts, size = clauses[0], len(order)
    values, propagations = np.zeros(size), np.zeros(size + 1)
    not_false, units = np.zeros(len(starts) - 1, np.int64), np.zeros(len(starts), np.int64)
    depth = waiting = place = 0
    for clause in range(len(not_false)):
        not_false[clause], units[waiting] = starts[clause + 1] - starts[clause], clause
        waiting += not_false[clause] == 1
        if not_false[clause] == 0:
            return propagations[:1]
    while waiting or place < size:
        if waiting:
            waiting -= 1
            at = starts[units[waiting]]
            while values[clauses[1][at]] == -clauses[2][at]:
                at += 1
            variable, value = np.int64(clauses[1][at]), clauses[2][at]
            propagations[depth] += values[variable] == 0
        else:
            variable, value = order[place], signs[place]
            place += 1
            if values[variable] == 0:
                depth += 1
                propagations[depth] = propagations[depth - 1]
        if values[variable] != 0:
            continue
        values[variable] = value
        for at in range(occurrences[0][variable], occurrences[0][variable + 1]):
            if occurrences[2][at] != value:
                clause = occurrences[1][at]
                not_false[clause] -= 1
                units[waiting] = clause
                waiting += not_false[clause] == 1
                if not_false[clause] == 0:
                    return propagations[: depth + 1]
    return propagations[: depth + 1]


@inner
def _tally(clauses: Rows, clause: int, values: Floats, weight: float, gains: Floats) -> bool:
    """Add what this clause contributes to the gain of each flip, and say whether it is violated."""
    true = sole = 0
    for at in range(clauses[0][clause], clauses[0][clause + 1]):
        if values[clauses[1][at]] == clauses[2][at]:
            true, sole = true + 1, clauses[1][at]
    if true == 1:
        gains[sole] -= weight
    if true == 0:
        for at in range(clauses[0][clause], clauses[0][clause + 1]):
            gains[clauses[1][at]] += weight
    return true == 0


@inner
def _offer(clauses: Rows, clause: int, gains: Floats, draw: float, heap: Heap) -> int:
    """Queue the improving flips in this clause, with ties in random order. Returns its length."""
    for variable in clauses[1][clauses[0][clause] : clauses[0][clause + 1]]:
        if gains[variable] > NOISE:
            heappush(heap, (-gains[variable], (variable + 1) * 1e3 * draw % 1, np.int64(variable)))
    return clauses[0][clause + 1] - clauses[0][clause]


@kernel
def walk(clauses: Rows, occurrences: Rows, values: Floats, draws: Floats, saps: bool, work: int) -> Floats:
    """SAPS or GSAT from `values`, with a row of three `draws` a step, until a solution or until `work` is spent.

    Returns a row for each step: the violated clauses before it, and whether that was a local minimum.
    """
    size, count = len(values), len(clauses[0]) - 1
    gains, weights, violated, trace = np.zeros(size), np.ones(count), np.zeros(count), np.zeros((len(draws), 2))
    total, heap, reweighted = 0.0, [(0.0, 0.0, 0) for _ in range(0)], True
    for clause in range(count):
        violated[clause] = _tally(clauses, clause, values, 1.0, gains)
        total += violated[clause]
    for step in range(len(draws)):
        for clause in range(count * reweighted):
            if violated[clause]:
                _offer(clauses, clause, gains, draws[step, 0], heap)
        while heap and abs(heap[0][0] + gains[heap[0][2]]) > NOISE:  # Its gain has changed since it was queued.
            heappop(heap)
        stuck = len(heap) == 0
        trace[step, 0], trace[step, 1] = total, stuck
        work -= (size + count) * stuck
        if total == 0 or work < 0 or step == len(draws) - 1:
            return trace[: step + 1]
        if reweighted := saps and stuck and draws[step, 1] >= WALKING_CHANCE:
            _reweight(clauses, values, violated, weights, gains, draws[step, 2] < SMOOTHING_CHANCE)
            continue
        flipped = first = int(draws[step, 0] * size) if stuck else heap[0][2]
        for other in range(first - size * (stuck and not saps), first):  # GSAT takes the flip that does least harm.
            if gains[other] > gains[flipped]:
                flipped = other % size
        touched = occurrences[1][occurrences[0][flipped] : occurrences[0][flipped + 1]].astype(np.int64)
        for clause in touched:
            total -= _tally(clauses, clause, values, -weights[clause], gains)
        values[flipped] = -values[flipped]
        for clause in touched:
            violated[clause] = _tally(clauses, clause, values, weights[clause], gains)
            total += violated[clause]
        for clause in touched:
            work -= _offer(clauses, clause, gains, draws[step, 2], heap)
    return trace


@inner
def _reweight(clauses: Rows, values: Floats, violated: Floats, weights: Floats, gains: Floats, smooth: bool) -> None:
    """SAPS's step in a local minimum: scale the violated clauses' weights, and maybe pull all towards their mean."""
    total = 0.0
    for clause in range(len(weights)):
        if violated[clause]:
            _tally(clauses, clause, values, (SCALING - 1) * weights[clause], gains)
            weights[clause] *= SCALING
        total += weights[clause]
    if smooth:
        gains.fill(0.0)
        for clause in range(len(weights)):  # Dividing by the mean changes no choice, and keeps the weights finite.
            weights[clause] = RETAINED * weights[clause] * len(weights) / total + 1 - RETAINED
            _tally(clauses, clause, values, weights[clause], gains)

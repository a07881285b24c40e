"""The travelling salesman problem: the shortest round trip through all cities."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.errors import InputError, SolverError
from seasoned.heuristics.compiling import kernel
from seasoned.heuristics.graphs.cities import EXACT, Cities, distance
from seasoned.heuristics.graphs.graph import Graph
from seasoned.problem import Floats, Ints

# A city's distance to its neighbours and to the tour, and what its cheapest and its next cheapest insertion add.
SPACING, GAP, DETOUR, SECOND_DETOUR = range(4)
LINKED = 6
MARGIN = 64  # Cities on each side that an insertion looks at, however far they are.
SKELETON_FROM = 5000
CLUSTERED_SHARE = 0.3


class Tour:
    """A step inserts a city where it lengthens the tour least."""

    def __init__(self, cities: Cities) -> None:
        self.cities, everyone = cities, np.arange(cities.size)
        near, lengths = cities.nearest(LINKED)
        self.unit = float(lengths.mean()) if lengths.any() else 1.0
        links = Graph(cities.size, everyone.repeat(near.shape[1]), near.ravel()).links
        self.links = links.weighted(0.4 / (1 + cities.between(links.tails, links.heads) / self.unit))
        gaps = cities.between(everyone, everyone[:1])
        self.features = (np.column_stack([lengths.mean(1), gaps, 2 * gaps, 2 * gaps]) / self.unit).astype(np.float32)
        self.open = everyone > 0
        self.after, self.before = np.where(self.open, -1, 0), np.where(self.open, -1, 0)
        self.beside = np.zeros((cities.size, 2), np.intp)  # The cities after which those two would put it.
        self.count, self.usual_gap, self.due = 1, np.inf, 0.0
        if cities.size > SKELETON_FROM:  # A coarse tour through random cities keeps each later step local.
            for city in np.random.default_rng(0).choice(everyone[1:], cities.size // 16, replace=False).tolist():
                self.take(city)

    def take(self, vertex: int) -> float:
        if self.count > self.due:
            gaps = np.sort(self.features[self.open, GAP])
            self.usual_gap, self.due = float(gaps[len(gaps) * 19 // 20]), 1.2 * self.count
        self.open[vertex], self.count, cities = False, self.count + 1, self.cities
        reach = 2 * self.unit * max(self.usual_gap, float(self.features[vertex, GAP]))
        low, high = cities.axis.searchsorted([cities.axis[vertex] - reach, cities.axis[vertex] + reach]).tolist()
        window = max(low - MARGIN, 0), min(high + MARGIN, cities.size)
        state = self.after, self.before, self.beside, self.features
        return -_insert(cities.points, cities.metric, self.unit, vertex, *window, *state)

    def classical(self) -> tuple[NDArray[Any], float]:
        """Regret insertion: the city that would lose most by its second choice goes first."""
        return self.features[:, SECOND_DETOUR] - self.features[:, DETOUR] + 1e-4 * self.features[:, GAP], 0

    def solution(self) -> Ints:
        order, after = [0][: self.cities.size], self.after.tolist()
        while len(order) < len(after):
            order.append(after[order[-1]])
        return np.array(order, np.intp)


@kernel
def _insert(
    points: Floats,
    metric: int,
    unit: float,
    city: int,
    low: int,
    high: int,
    after: Ints,
    before: Ints,
    beside: Ints,
    features: NDArray[Any],
) -> float:
    least, left = np.inf, beside[city, 0]
    for other in range(low, high):
        for a in (other, before[other]):
            if after[other] >= 0 and (a == other or not low <= a < high):
                detour = distance(points, metric, a, city) + distance(points, metric, city, after[a])
                detour -= distance(points, metric, a, after[a])
                if detour < least:
                    least, left = detour, a
    right = after[left]
    after[left], before[city], after[city], before[right] = city, left, right, city
    first, second = distance(points, metric, left, city), distance(points, metric, city, right)
    for other in range(low, high):
        if after[other] < 0:
            gap = distance(points, metric, city, other)
            features[other, GAP] = min(features[other, GAP], gap / unit)
            best, second_best = features[other, DETOUR], features[other, SECOND_DETOUR]
            a, b = beside[other, 0], beside[other, 1]
            # The broken edge gives way to the two new ones. An older third choice, if better, is not found again.
            if b == left:
                second_best = np.inf
            if a == left:
                best, a, second_best = second_best, b, np.inf
            for start, end, length in ((left, left, first), (city, right, second)):
                detour = (gap + distance(points, metric, end, other) - length) / unit
                if detour < best:
                    best, a, second_best, b = detour, start, best, a
                elif detour < second_best:
                    second_best, b = detour, start
            features[other, DETOUR], features[other, SECOND_DETOUR] = best, second_best
            beside[other, 0], beside[other, 1] = a, b
    return (first + second - distance(points, metric, left, right)) / unit


def objective(cities: Cities, solution: Ints) -> float:
    if not np.array_equal(np.sort(solution), np.arange(cities.size)):
        raise SolverError("The tour does not visit each city once. Please report this, with the file.")
    lengths = cities.between(solution, np.roll(solution, 1))
    if (lengths >= cities.barrier).any():
        raise InputError("No tour along the graph's edges was found. Give all distances, or points headed `x y`.")
    return lengths.sum()


def random_instance(size: int, rng: np.random.Generator) -> Cities:
    """Uniform in a square, or in normal clusters."""
    if rng.random() >= CLUSTERED_SHARE:
        return Cities(rng.random((size, 2)), EXACT)
    centres = rng.random((rng.integers(2, 7), 2))
    return Cities(rng.normal(centres[rng.integers(len(centres), size=size)], 0.07), EXACT)

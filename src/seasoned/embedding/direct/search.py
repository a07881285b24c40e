"""Branch and bound, whatever the nodes are. The loop is Python, so the clock and Ctrl-C reach it between nodes."""

from __future__ import annotations

import heapq
import itertools
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from seasoned.embedding.direct.goal import Goal
from seasoned.embedding.direct.region import Region
from seasoned.predictors import Predictor
from seasoned.problem import Floats
from seasoned.solvers import Clock

MOST_BYTES = 300e6  # Of open nodes. Beyond, the search goes depth first, which adds none for long.
NOISE = 1e-12  # Values that differ by less than this share of their range count as equal.


@dataclass
class Incumbent:
    """The best point so far, by the predictor itself, and the value that a node must be able to beat."""

    predictor: Predictor
    region: Region
    goal: Goal
    gap: float
    floor: float | None = None  # If set, any point above it ends the search, and none below it counts.
    x: Floats | None = None
    value: float = -np.inf
    cutoff: float = -np.inf
    noise: float = 0.0
    unbounded: bool = False

    @property
    def enough(self) -> float:
        """The value above which a point ends the search."""
        return np.inf if self.floor is None else self.floor

    def expect(self, lowest: float, highest: float) -> None:
        """Take note of bounds on the value."""
        self.noise = NOISE * (highest - lowest) + 1e-14 * max(abs(lowest), abs(highest), 1e-200)
        self.cutoff = max(self.cutoff, max(lowest, -np.inf if self.floor is None else self.floor) - self.noise)

    def offer(self, x: Floats | None, slack: float = 0.0) -> bool:
        """Whether these columns are feasible and the best so far."""
        if x is None or not self.region.holds(x := np.clip(x, self.region.lower, self.region.upper), slack):
            return False
        value = float(self.goal.of_scores(self.predictor.core.scores(self.region.codes(x)[None]))[0])
        if value <= self.value:
            return False
        self.x, self.value = x, value
        if self.floor is not None:
            self.cutoff = np.inf if value > self.floor else max(self.cutoff, value + self.noise)
            return True
        # A flat link would let a gap on the output alone hide a far better score.
        output = self.goal.output_at(value)
        enough = min(
            self.goal.value_at(output + self.goal.sign * self.gap * abs(output)), value + self.gap * abs(value)
        )
        self.cutoff = max(self.cutoff, value + max(0.99 * (enough - value), self.noise))
        return True


class Child(NamedTuple):
    bound: float
    node: tuple[Any, ...] | None  # None where rounding keeps the bound up, and nothing is left to branch on.
    dive: bool = False  # For the last child: whether it comes next, before the node with the best bound.


class Search(Protocol):
    root: tuple[Any, ...]
    lowest: float
    highest: float
    able: bool
    suits: bool  # Whether it should do better than a MIP solver.

    def expand(self, node: Any, incumbent: Incumbent) -> list[Child]: ...


def branch_and_bound(search: Search, incumbent: Incumbent, clock: Clock) -> float:
    """The best bound among the nodes that are left open. All others cannot beat the incumbent's cutoff."""
    heap: list[tuple[float, int, int, Any]] = []
    stack, order, held, stuck = [Child(search.highest, search.root)], itertools.count(), 0, -np.inf
    bound = -np.inf  # That of the node in hand.
    try:
        while (stack or (heap and -heap[0][0] > incumbent.cutoff)) and not clock.stopped:
            bound = stack[-1].bound if stack else -heap[0][0]
            if stack:
                node = stack.pop().node
            else:
                *_, size, node = heapq.heappop(heap)
                held -= size
            if node is None:
                stuck = max(stuck, bound)
            children = search.expand(node, incumbent) if node is not None and bound > incumbent.cutoff else []
            for child in children:
                if held > MOST_BYTES or (child.dive and child is children[-1]):
                    stack.append(child._replace(bound=min(bound, child.bound)))
                else:
                    held += (size := sum(getattr(part, "nbytes", 0) + 100 for part in child.node or ()))
                    heapq.heappush(heap, (-min(bound, child.bound), -next(order), size, child.node))
            bound = -np.inf
    except KeyboardInterrupt:
        clock.interrupt.set()
    return max(bound, stuck, *(child.bound for child in stack), -heap[0][0] if heap else -np.inf)

"""The nodes of the search over a network. It branches on inputs where they are few beside the units, else on units."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy import sparse

from seasoned.embedding.direct.goal import Goal
from seasoned.embedding.direct.network_boxes import FEW, split_boxes
from seasoned.embedding.direct.network_lp import solve_node
from seasoned.embedding.direct.region import Region
from seasoned.embedding.direct.relaxation import IDENTITY, RELU, SOFTPLUS, Units, first_bounds
from seasoned.embedding.direct.search import Child, Incumbent
from seasoned.embedding.direct.whole_steps import step_from
from seasoned.predictors import Layer, Network
from seasoned.problem import Floats, Mask
from seasoned.solvers import Clock

MOST_INPUTS = 16  # The boxes needed grow exponentially with the inputs, and the nodes with the bent units.
UNITS_FOR_AN_INPUT = 4  # Where the two cost about the same. A smooth unit counts as that many ReLUs.
LARGEST_TABLEAU = 400_000  # Entries. Beyond, a sparse solver's pivots are the cheaper.
BOXES_AT_A_TIME = 500
# Depth first finishes soonest, but leaves the bound where it is. So each such round is followed by single steps.
SINGLE_STEPS = 16
PATIENCE = 16  # Nodes before the first local search on whole numbers.


class NetworkSearch:
    """A node is a box as `network_boxes` has them, and whether it is due an LP."""

    able = True

    def __init__(self, network: Network, region: Region, goal: Goal, clock: Clock) -> None:
        self.units, self.rows, self.clock = _with_objective(network, goal), region.rows, clock
        low, high = first_bounds(self.units, region.lower, region.upper)
        self.columns, self.size = len(region.lower), len(low)
        self.box = np.pad([low, high, np.full(self.size, 0.5)], ((0, 0), (0, len(self.rows.matrix))))
        self.lowest, self.highest = low[-1], high[-1]
        bent, inputs = self._bent(self.box), int((region.lower < region.upper).sum())
        weight = np.where(self.units.kind == RELU, 1, UNITS_FOR_AN_INPUT)[bent].sum()
        self.on_inputs = inputs <= MOST_INPUTS and weight > UNITS_FOR_AN_INPUT * inputs
        self.small = (len(bent) + bent.sum() + len(self.rows.matrix)) * (self.columns + bent.sum()) <= LARGEST_TABLEAU
        self.suits, self.root = self.on_inputs or self.small, (self.box.copy(), self.small)
        self.points = np.zeros((2, self.columns))
        self.steps = self.rounds = self.expanded = self.stepped = 0

    def expand(self, node: tuple[Floats, bool], incumbent: Incumbent) -> list[Child]:
        box, due = node
        self.expanded += 1
        if self.expanded.bit_count() == 1 and incumbent.x is not None:
            self._step(incumbent.x, incumbent)
        box[0, self.size - 1] = floor = max(box[0, self.size - 1], incumbent.cutoff)
        count = int(self._bent(box).sum())
        if not self.on_inputs or count <= FEW:
            return self._branch(box, max(8, min(count // 3, LARGEST_TABLEAU // (self.size * count + 1))), incumbent)
        if due and self._solve(box, 0, 0, incumbent) is None:
            return []
        most = BOXES_AT_A_TIME if due or not self.steps else 1
        boxes, due = split_boxes(self.units, self.rows, box, max(floor, incumbent.cutoff), most)
        if most == 1:
            self.steps -= 1
        elif len(boxes) and not due:
            self.steps, self.rounds = SINGLE_STEPS, self.rounds + 1
            if self.rounds.bit_count() == 1 or not self.rounds % 32:
                self._climb(boxes[-1, :2, : self.columns].mean(axis=0), -np.inf, incumbent)
        if due and len(boxes) == 1 and np.array_equal(boxes[0, :2, : self.columns], box[:2, : self.columns]):
            return self._branch(box, 8, incumbent)
        last = [due and place == len(boxes) - 1 for place in range(len(boxes))]
        return [Child(each[1, self.size - 1], (each.copy(), lp), lp) for each, lp in zip(boxes, last, strict=True)]

    def _bent(self, box: Floats) -> Mask:
        (low, high), kind = box[:2, self.columns : self.size], self.units.kind
        return np.where(kind == RELU, (low < 0) & (high > 0), (kind != IDENTITY) & (low < high))

    def _solve(self, box: Floats, first: int, count: int, incumbent: Incumbent) -> tuple[Floats, int] | None:
        """Each unit's blame and the next one to narrow, or None if the box holds nothing better."""
        low, high = box[0, : self.size], box[1, : self.size]
        value, blame, first = solve_node(self.units, self.rows, low, high, first, count, self.points)
        if value > incumbent.value and incumbent.offer(self.points[1]):
            self._climb(self.points[1], value, incumbent)
        return (blame, first) if high[-1] > incumbent.cutoff else None

    def _branch(self, box: Floats, window: int, incumbent: Incumbent) -> list[Child]:
        first = self.columns
        while True:  # The LP is built anew after each window of units, since their chords have shortened.
            if (solved := self._solve(box, first, window, incumbent)) is None:
                return []
            if first == self.size or self.clock.stopped:
                break
            first = solved[1]
        blame, x, bound = solved[0], self.points[0], box[1, self.size - 1]
        widths = box[1, : self.columns] - box[0, : self.columns]
        # A smooth unit can be halved without end, so a fractional integer goes before it.
        kinked = blame.max() >= 1e-9 * (bound - self.lowest) and self.units.kind[blame[self.columns :].argmax()] == RELU
        doubt = np.abs(x - np.round(x)) * self.rows.integer * ((widths < 5) | (not kinked))
        if doubt.max() > 1e-9:
            at = int(doubt.argmax())
            ends = np.floor(x[at]), np.ceil(x[at])
        elif blame.any():
            at = int(blame.argmax())
            ends = (0.0 if self.units.kind[at - self.columns] == RELU else box[:2, at].mean(),) * 2
        else:
            return [Child(bound, None)]
        below, above = box.copy(), box
        below[1, at], above[0, at] = ends
        halves = [half for half in (below, above) if half[0, at] <= half[1, at]]
        return [Child(bound, (half, True), incumbent.x is None) for half in halves]

    def _climb(self, x: Floats, value: float, incumbent: Incumbent) -> None:
        """Look for a better incumbent by LPs over ever smaller boxes around a point."""
        lower, upper = self.box[:2, : self.columns]
        radius, points = min(0.2, 16 / len(self.units.bias)), np.zeros_like(self.points)
        x = np.where(self.rows.integer, np.round(x), x)
        for _ in range(40):
            if radius < 2e-3 or value > incumbent.enough or self.clock.stopped:
                break
            low, high = self.box[:2, : self.size].copy()
            reach = radius * (upper - lower) * ~self.rows.integer
            low[: self.columns], high[: self.columns] = np.clip([x - reach, x + reach], lower, upper)
            if (reached := solve_node(self.units, self.rows, low, high, 0, 0, points)[0]) > value + incumbent.noise:
                x, value = points[1].copy(), reached
            else:
                radius /= 3
        if value > incumbent.value:
            incumbent.offer(x)
        self._step(x, incumbent)

    def _step(self, x: Floats, incumbent: Incumbent) -> None:
        """The local search earns a round with each node, so that a problem that is soon proved does not pay for it."""
        if self.expanded >= PATIENCE and self.rows.integer.any() and incumbent.value <= incumbent.enough:
            step_from(x, incumbent, self.clock, self.expanded - self.stepped)
            self.stepped = self.expanded


def _with_objective(network: Network, goal: Goal) -> Units:
    """The network with the goal's value as its one last unit.

    The soft minimum of two margins is `a - softplus(a - b)`, and of more a chain of those.
    """
    *layers, last = network.layers
    weights, bias = goal.margins @ last.weights, goal.margins @ last.bias
    least, constant = weights[0], bias[0]
    for row, offset in zip(weights[1:], bias[1:], strict=True):
        difference = least - np.pad(row, (0, len(least) - len(row)))
        layers.append(Layer(sparse.csr_array(difference[None]), np.array([constant - offset]), "relu"))
        least = np.append(least, -1)
    layers.append(Layer(sparse.csr_array(goal.sign * least[None]), np.array([goal.sign * constant])))
    units = Units.of(replace(network, layers=layers))
    units.kind[len(units.kind) - len(bias) : -1] = SOFTPLUS  # The ReLUs above only kept their places.
    return units

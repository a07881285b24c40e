"""The nodes of the search over a tree ensemble."""

from __future__ import annotations

from typing import Any

import numpy as np

from seasoned.embedding.direct.boxes import propagate
from seasoned.embedding.direct.goal import Goal
from seasoned.embedding.direct.region import Region
from seasoned.embedding.direct.search import Child, Incumbent
from seasoned.embedding.direct.tree_bounds import bound_box
from seasoned.embedding.direct.tree_boxes import Cuts, Forest, contracted, restrict
from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats


class TreeSearch:
    """A node is a box and, for each term of the goal, a bound, the rows' prices and its parent's `Forest`."""

    def __init__(self, trees: TreeEnsemble, region: Region, goal: Goal) -> None:
        self.region, self.goal, self.found = region, goal, np.zeros((2, len(region.lower)))
        self.able = self.suits = trees.slopes is None
        splits, whole = np.flatnonzero(trees.feature >= 0)[::-1], region.integer[region.starts[:-1]]
        keys = np.empty(len(splits), complex)  # Complex numbers sort by their real part, and then by the other.
        keys.real, threshold = trees.feature[splits], trees.threshold[splits]
        keys.imag = np.where(whole[trees.feature[splits]], np.floor(threshold), threshold)
        keys, cut = np.unique(keys, return_inverse=True)
        feature, last = keys.real.astype(np.int64), keys.imag.copy()
        after = np.where(whole[feature], last + 1, np.nextafter(last, np.inf))
        self.cuts = Cuts(feature, last, after, np.ascontiguousarray(trees.subsets), trees.levels, region.starts)

        place, forests, ranges = np.zeros(len(trees.feature), np.int32), [], []
        place[splits] = np.arange(1, len(splits) + 1)
        cut, children = np.pad(cut, (1, 0)).astype(np.int32), np.pad(place[trees.children[splits]], ((1, 0), (0, 0)))
        for weights in goal.terms:
            least, most = _extremes(trees, weights, region)
            values = (trees.feature < 0) * (trees.value @ weights)
            values = np.vstack([[least[least == most].sum(), 0], values[trees.children[splits]]])
            forests.append(Forest(cut, children, values, 0 * values, place[trees.roots[least < most]]))
            ranges.append((least.sum(), most.sum()))
        self.least, most = np.array(ranges).T
        self.lowest, self.highest = goal.of_terms(self.least), goal.of_terms(most)
        self.root = (np.array([region.lower, region.upper]), most, np.zeros((len(most), len(region.matrix))), *forests)

    def expand(self, node: tuple[Any, ...], incumbent: Incumbent) -> list[Child]:
        box, bounds, prices, *forests = node
        bounds, prices, choices = bounds.copy(), prices.copy(), {}
        for term, own in enumerate(prices):
            if not propagate(self.region.rows, *box):
                return []
            forests[term] = forest = contracted(self.cuts, forests[term], *box)
            needed = max(self.goal.needed(bounds, term, incumbent.cutoff), self.least[term] - incumbent.noise)
            bound = forest.values[0, 0]
            if len(forest.roots) and needed < bounds[term]:
                bound, value, *choices[term] = bound_box(
                    self.cuts, self.region.rows, forest, own, *box, needed, self.found
                )
                if value > needed:
                    incumbent.offer(self.region.point_in(*self.found))
            bounds[term] = min(bounds[term], bound)
            if bounds[term] <= needed:
                return []
        bound, halves = self.goal.of_terms(bounds), (box.copy(), box)
        if choices:
            cut, right = choices[max(choices, key=lambda term: -self.goal.sign * bounds[term])]  # The weightiest term.
            restrict(self.cuts, cut, not right, *halves[0])
            restrict(self.cuts, cut, right, *halves[1])
        else:  # The value is the same all over this box, so what remains is to find a feasible point in it.
            if (x := self.region.vertex_in(*box)) is None:
                return []
            if (point := self.region.point_in(*box)) is not None:
                incumbent.offer(point)
                return []
            doubt = np.abs(x - np.round(x)) * self.region.integer
            if not doubt[at := doubt.argmax()]:
                return [Child(bound, None)]
            halves[0][1, at], halves[1][0, at] = np.floor(x[at]), np.ceil(x[at])
        return [Child(bound, (half, bounds, prices, *forests), True) for half in halves]


def _extremes(trees: TreeEnsemble, weights: Floats, region: Region) -> Floats:
    """Bounds from below and above on what each tree adds to this weighted sum of the scores."""
    ends = np.tile(trees.value @ weights, (2, 1))
    if trees.slopes is not None:
        terms = np.array([weights @ trees.slopes * side[region.starts[:-1]] for side in (region.lower, region.upper)])
        ends += np.sort(terms, axis=0).sum(axis=2)
    floors = [trees.roots]
    while len(splits := floors[-1][trees.feature[floors[-1]] >= 0]):
        floors[-1:] = splits, trees.children[splits].ravel()
    for splits in floors[-2::-1]:
        left, right = trees.children[splits].T
        ends[:, splits] = np.minimum(ends[0, left], ends[0, right]), np.maximum(ends[1, left], ends[1, right])
    return ends[:, trees.roots]

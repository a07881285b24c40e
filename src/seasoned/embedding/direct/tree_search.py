"""The nodes of the search over a tree ensemble."""

from __future__ import annotations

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
    """A node is a box, the rows' prices, and the arrays of its parent's `Forest`."""

    suits = True

    def __init__(self, trees: TreeEnsemble, region: Region, goal: Goal) -> None:
        self.region, self.found = region, np.zeros((2, len(region.lower)))
        splits, leaf = np.flatnonzero(trees.feature >= 0)[::-1], trees.feature < 0
        feature, threshold = trees.feature[splits], trees.threshold[splits]
        whole = region.rows.integer[region.starts[feature]]
        keys = np.empty(len(splits), complex)  # Complex numbers sort by their real part, and then by the other.
        keys.real, keys.imag = feature, np.where(whole, np.floor(threshold), threshold)
        keys, cut = np.unique(keys, return_inverse=True)
        feature, last = keys.real.astype(np.int64), keys.imag.copy()
        after = np.where(region.rows.integer[region.starts[feature]], last + 1, np.nextafter(last, np.inf))
        self.cuts = Cuts(feature, last, after, np.ascontiguousarray(trees.subsets), trees.levels, region.starts)

        value, place = leaf * (trees.value @ (goal.sign * goal.margins[0])), np.zeros(len(leaf), np.int32)
        place[splits] = np.arange(1, len(splits) + 1)
        values = np.vstack([[value[trees.roots].sum(), 0], value[trees.children[splits]]])
        children = np.pad(place[trees.children[splits]], ((1, 0), (0, 0)))
        forest = Forest(np.pad(cut, (1, 0)).astype(np.int32), children, values, 0 * values, place[trees.roots])
        self.root = (np.array([region.lower, region.upper]), np.zeros(len(region.rows.matrix)), *forest)
        self.lowest, self.highest = values[0, 0] + _extremes(trees, value)

    def expand(self, node: tuple[Floats, ...], incumbent: Incumbent) -> list[Child]:
        (box, prices, *arrays), rows = node, self.region.rows
        if not propagate(rows, *box):
            return []
        forest = contracted(self.cuts, Forest(*arrays), *box)  # type: ignore[arg-type]
        if not len(forest.roots):
            return self._settle(box, prices, forest, incumbent)
        cutoff = incumbent.cutoff
        bound, value, cut, right = bound_box(self.cuts, rows, forest, prices, *box, cutoff, self.found)
        if value > cutoff:
            incumbent.offer(self.region.point_in(*self.found))
        if cut < 0:
            return []
        halves = box.copy(), box
        for half, side in zip(halves, (not right, right), strict=True):
            restrict(self.cuts, cut, side, *half)
        return [Child(bound, (half, prices.copy(), *forest), True) for half in halves]

    def _settle(self, box: Floats, prices: Floats, forest: Forest, incumbent: Incumbent) -> list[Child]:
        """The sum is the same all over this box, so what remains is to find a feasible point in it."""
        value = forest.values[0, 0]
        if value <= incumbent.cutoff or (x := self.region.vertex_in(*box)) is None:
            return []
        if (point := self.region.point_in(*box)) is not None:
            incumbent.offer(point)
            return []
        doubt = np.abs(x - np.round(x)) * self.region.rows.integer
        if not doubt.any():
            return [Child(value, None)]
        below, above, at = box.copy(), box, doubt.argmax()
        below[1, at], above[0, at] = np.floor(x[at]), np.ceil(x[at])
        return [Child(value, (half, prices, *forest), True) for half in (below, above)]


def _extremes(trees: TreeEnsemble, value: Floats) -> Floats:
    """The sums of the least and of the greatest leaves of the trees that split, with zero counted as a leaf."""
    nodes = trees.roots[trees.feature[trees.roots] >= 0]
    owner, ends = np.arange(len(nodes)), np.zeros((2, len(nodes)))
    while len(nodes):
        np.minimum.at(ends[0], owner, value[nodes])
        np.maximum.at(ends[1], owner, value[nodes])
        split = trees.feature[nodes] >= 0
        nodes, owner = trees.children[nodes[split]].ravel(), np.repeat(owner[split], 2)
    return ends.sum(axis=1)

"""The leaves of an ensemble that the inputs can reach, and the conditions on the way to each."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.cells import Cells, cut
from seasoned.embedding.inputs import Inputs
from seasoned.embedding.sheet import Sheet
from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class Leaves:
    """Reachable leaves, tree by tree. Condition `k` asks of `leaf[k]` that the column `switch[k]` equals `left[k]`."""

    nodes: Ints
    trees: Ints
    leaf: Ints
    switch: Ints
    left: Mask
    cells: list[Cells]
    subsets: dict[int, tuple[int, Mask]]  # For the switch of a categorical split: its feature, and what goes left.

    @classmethod
    def of(cls, sheet: Sheet, inputs: Inputs, ensemble: TreeEnsemble, rightward: bool) -> Leaves:
        """Also puts a switch on the sheet for each distinct split that the bounds leave open."""
        tree, above = _descend(ensemble, _open_sides(sheet, inputs, ensemble))
        nodes = np.flatnonzero((tree >= 0) & (ensemble.feature < 0))
        nodes = nodes[np.argsort(tree[nodes], kind="stable")]
        steps = [(np.arange(len(nodes)), above[nodes])]
        while (going := steps[-1][1] >= 0).any():
            steps.append((steps[-1][0][going], above[steps[-1][1][going] // 2]))
        leaf, branch = map(np.concatenate, zip(*steps, strict=True))
        leaf, branch = leaf[branch >= 0], branch[branch >= 0]

        splits = np.flatnonzero(np.bincount(branch // 2))
        switch, cells, subsets = np.zeros(len(tree), int), [], dict[int, tuple[int, Mask]]()
        for feature in np.unique(ensemble.feature[splits]).tolist():
            own = splits[ensemble.feature[splits] == feature]
            if feature in inputs.categories:
                indicators = inputs.categories[feature]
                masks = ensemble.subsets[ensemble.threshold[own].astype(int), : len(indicators)]
                masks, places = np.unique(masks, axis=0, return_inverse=True)
                columns = _among(sheet, indicators, masks)
                switch[own] = columns[places]
                subsets |= {column: (feature, mask) for column, mask in zip(columns.tolist(), masks, strict=True)}
            else:
                every = ensemble.threshold[ensemble.feature == feature]
                found, switch[own] = cut(sheet, inputs, feature, ensemble.threshold[own], every, rightward)
                cells.append(found)
        # On an integer input, two splits of one path may be the same switch.
        width = 2 * len(sheet.lower)
        keys = np.sort(leaf * width + 2 * switch[branch // 2] + branch % 2)
        leaf, literal = np.divmod(keys[np.diff(keys, prepend=-1) > 0], width)
        # If the path takes both of its sides, no whole number reaches the leaf.
        possible = ~np.isin(np.arange(len(nodes)), leaf[1:][(np.diff(leaf) == 0) & (np.diff(literal // 2) == 0)])
        nodes, literal, leaf = nodes[possible], literal[possible[leaf]], (np.cumsum(possible) - 1)[leaf[possible[leaf]]]
        return cls(nodes, tree[nodes], leaf, literal // 2, literal % 2 == 0, cells, subsets)

    @property
    def conditional(self) -> Mask:
        """The leaves that are not the only one of their tree."""
        return np.bincount(self.leaf, minlength=len(self.nodes)) > 0

    def reached(self, x: Floats) -> Mask:
        return np.bincount(self.leaf, (x[self.switch] > 0.5) != self.left, len(self.nodes)) == 0


def _open_sides(sheet: Sheet, inputs: Inputs, ensemble: TreeEnsemble) -> Mask:
    """For each node, whether the inputs can go left, and whether right."""
    feature, threshold = ensemble.feature, ensemble.threshold
    sides = np.column_stack([inputs.lower[feature] <= threshold, inputs.upper[feature] > threshold])
    sides[threshold == -np.inf, 0] = False
    for coded, indicators in inputs.categories.items():
        possible = np.flatnonzero(sheet.span(indicators)[1] > 0)
        left = ensemble.subsets[threshold[feature == coded].astype(int)[:, None], possible]
        sides[feature == coded] = np.column_stack([left.any(axis=1), ~left.all(axis=1)])
    return sides & (feature >= 0)[:, None]


def _descend(ensemble: TreeEnsemble, sides: Mask) -> tuple[Ints, Ints]:
    """For each reachable node, its tree, and the last real choice above it as `2 * node + side`. Else -1."""
    tree, above = np.full((2, len(sides)), -1)
    level, choice = ensemble.roots, sides[:, 0] & sides[:, 1]
    tree[level] = np.arange(len(level))
    while len(level):
        places, side = np.nonzero(sides[level])
        parents = level[places]
        level = ensemble.children[parents, side]
        tree[level], above[level] = tree[parents], np.where(choice[parents], 2 * parents + side, above[parents])
    return tree, above


def _among(sheet: Sheet, indicators: Affine, masks: Mask) -> Ints:
    inside = indicators.through(masks.astype(float))
    switches = sheet.binaries("among", len(masks), inside)
    sheet.require(switches - inside, 0, 0)
    return switches.columns

"""A sum of decision trees."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from seasoned.storage import checked_array

PIECE = 1 << 16  # Pairs of a sample and a tree that are walked at a time.


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """The nodes of all trees in one table. The scores of a sample are the sum of the leaves that it reaches.

    A sample goes left when `x[feature] <= threshold`, exactly, in float64. A categorical feature holds a code from 0
    to below its `levels`. A split on one has a row of `subsets` as its threshold, and goes left where that is true.
    A leaf has the feature -1. Children come after their parent, so every walk ends. A constant is a tree of one leaf.
    """

    num_features: int
    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    children: NDArray[np.int32]  # Left and right, for each node.
    value: NDArray[np.float64]  # A row for each node, a column for each score.
    levels: NDArray[np.int32] = field(default_factory=lambda: np.zeros(0, np.int32))  # 0 for a numeric feature.
    subsets: NDArray[np.bool_] = field(default_factory=lambda: np.zeros((0, 0), bool))
    slopes: NDArray[np.float64] | None = None  # Linear leaves add `slopes[leaf] @ x`. Zero for categorical features.

    def __post_init__(self) -> None:
        count = len(checked_array(self.feature, np.int32, (None,)))
        if not len(self.levels):
            object.__setattr__(self, "levels", np.zeros(self.num_features, np.int32))
        checked_array(self.roots, np.int32, (None,))
        checked_array(self.children, np.int32, (count, 2))
        checked_array(self.threshold, np.float64, (count,))
        checked_array(self.value, np.float64, (count, None))
        checked_array(self.levels, np.int32, (self.num_features,))
        checked_array(self.subsets, np.bool_, (None, None))
        if self.slopes is not None:
            checked_array(self.slopes, np.float64, (*self.value.shape, self.num_features))
        if not all(np.isfinite(each).all() for each in (self.value, self.slopes) if each is not None):
            raise ValueError("a leaf holds no finite number")
        splits = np.flatnonzero(self.feature >= 0)
        below = self.children[splits]
        if (
            (self.feature >= self.num_features).any()
            or ((self.roots < 0) | (self.roots >= count)).any()
            or ((below <= splits[:, None]) | (below >= count)).any()
            or np.bincount(np.concatenate([self.roots, below.ravel()])).max(initial=0) > 1
            or ((rows := self.threshold[self.categorical]) < 0).any()
            or (rows >= len(self.subsets)).any()
            or (self.levels[self.feature[splits]] > self.subsets.shape[1]).any()
        ):
            raise ValueError("a tree refers to a node twice, or to a node or a feature that does not exist")

    @property
    def num_scores(self) -> int:
        return self.value.shape[1]

    @property
    def categorical(self) -> NDArray[np.bool_]:
        """The nodes that split on a categorical feature."""
        return (self.feature >= 0) & (self.levels[np.maximum(self.feature, 0)] > 0)

    def predict(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """The first score of each row of `samples`."""
        return self.scores(samples)[:, 0]

    def scores(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """A row of scores for each row of `samples`."""
        pieces = np.array_split(samples, 1 + len(samples) * len(self.roots) // PIECE)
        return np.concatenate([self._sum(piece, self.leaves(piece)) for piece in pieces])

    def leaves(self, samples: NDArray[np.float64]) -> NDArray[np.int32]:
        """The leaf that each sample reaches in each tree."""
        nodes = np.tile(self.roots, len(samples))
        offsets = np.repeat(np.arange(len(samples)) * self.num_features, len(self.roots))
        flat, children = samples.ravel(), self.children.ravel()
        walking = np.flatnonzero(self.feature[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            x, threshold = flat[offsets[walking] + self.feature[at]], self.threshold[at]
            right = x > threshold
            if len(self.subsets):
                coded = self.levels[self.feature[at]] > 0
                right[coded] = ~self.subsets[threshold[coded].astype(int), x[coded].astype(int)]
            at = nodes[walking] = children[2 * at + right]
            walking = walking[self.feature[at] >= 0]
        return nodes.reshape(len(samples), len(self.roots))

    def _sum(self, samples: NDArray[np.float64], leaves: NDArray[np.int32]) -> NDArray[np.float64]:
        total = self.value[leaves].sum(axis=1)
        return total if self.slopes is None else total + np.einsum("ntsf,nf->ns", self.slopes[leaves], samples)

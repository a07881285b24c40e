"""A sum of decision trees."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from seasoned.storage import checked_array

PIECE = 1 << 16  # Pairs of a sample and a tree that are walked at a time.


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """The nodes of all trees in one table. A sample goes left when `x[feature] <= threshold`.

    A leaf has the feature -1 and a value. Children come after their parent, so every walk ends.
    """

    num_features: int
    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: NDArray[np.float64]
    children: NDArray[np.int32]  # Left and right, for each node.
    value: NDArray[np.float64]

    def __post_init__(self) -> None:
        count = len(checked_array(self.feature, np.int32, (None,)))
        checked_array(self.roots, np.int32, (None,))
        checked_array(self.children, np.int32, (count, 2))
        checked_array(self.threshold, np.float64, (count,))
        checked_array(self.value, np.float64, (count,))
        splits = np.flatnonzero(self.feature >= 0)
        below = self.children[splits]
        if (
            (self.feature >= self.num_features).any()
            or ((self.roots < 0) | (self.roots >= count)).any()
            or ((below <= splits[:, None]) | (below >= count)).any()
        ):
            raise ValueError("a tree refers to a node or a feature that does not exist")

    def predict(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """The sum of the leaves that each row of `samples` reaches."""
        pieces = np.array_split(samples, 1 + len(samples) * len(self.roots) // PIECE)
        return np.concatenate([self._walk(piece) for piece in pieces])

    def _walk(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        nodes = np.tile(self.roots, len(samples))
        offsets = np.repeat(np.arange(len(samples)) * self.num_features, len(self.roots))
        flat, children = samples.ravel(), self.children.ravel()
        walking = np.flatnonzero(self.feature[nodes] >= 0)
        while len(walking):
            at = nodes[walking]
            at = nodes[walking] = children[2 * at + (flat[offsets[walking] + self.feature[at]] > self.threshold[at])]
            walking = walking[self.feature[at] >= 0]
        return self.value[nodes].reshape(len(samples), len(self.roots)).sum(axis=1)

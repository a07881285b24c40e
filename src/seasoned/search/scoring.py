"""Trees and small networks, evaluated in compiled code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats
from seasoned.search.native import inner, kernel
from seasoned.storage import checked_array


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Dense layers `x @ weights + bias` with a ReLU between them, ending in one score. One layer is a linear model."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]

    def __post_init__(self) -> None:
        width = None
        for weights, bias in zip(self.weights, self.biases, strict=True):
            width = checked_array(weights, np.float64, (width, None)).shape[1]
            checked_array(bias, np.float64, (width,))
        if width != 1:
            raise ValueError("a network must end in one score")

    @classmethod
    def linear(cls, weights: Floats, bias: float = 0.0) -> Perceptron:
        """The network of one layer, which scores `x @ weights + bias`."""
        return cls((np.array(weights, float).reshape(-1, 1),), (np.array([bias], float),))

    @property
    def num_features(self) -> int:
        """The width of its input."""
        return len(self.weights[0])

    def predict(self, samples: Floats) -> Floats:
        """The score of each row."""
        scores = np.empty(len(samples))
        score(compiled(self, samples.shape[1]), np.ascontiguousarray(samples, float), scores)
        return scores


class Scorer(NamedTuple):
    """Either kind of model in one type, so that what calls `score` is compiled once."""

    trees: NDArray[np.int32]  # For each tree, its root and its depth.
    nodes: NDArray[np.int32]  # The feature and the two children. A leaf is its own child.
    widths: NDArray[np.int32]  # Of a network: its inputs, then each layer. Empty for trees.
    numbers: Floats  # Each node's threshold and value, or each layer's weights and bias.


def compiled(model: TreeEnsemble | Perceptron, num_features: int) -> Scorer:
    """The model as `score` takes it. Raises ValueError unless it is safe to run on rows of so many features."""
    if model.num_features != num_features:
        raise ValueError(f"a model reads {model.num_features} features, not {num_features}")
    if isinstance(model, Perceptron):
        parts = [part.ravel() for layer in zip(model.weights, model.biases, strict=True) for part in layer]
        widths = np.array([num_features, *map(len, model.biases)], np.int32)
        return Scorer(np.zeros((0, 2), np.int32), np.zeros((0, 3), np.int32), widths, np.concatenate(parts))
    if model.levels.any() or model.slopes is not None or model.num_scores != 1:
        raise ValueError("a policy's trees must have numeric features, constant leaves and one score")
    leaf = model.feature < 0
    children = np.where(leaf[:, None], np.arange(len(leaf))[:, None], model.children)
    nodes = np.ascontiguousarray(np.column_stack([np.maximum(model.feature, 0), children]), np.int32)
    depths, tree, level = np.zeros_like(model.roots), np.arange(len(model.roots)), model.roots
    while (splits := ~leaf[level]).any():
        depths[tree[splits]] += 1
        tree, level = np.repeat(tree[splits], 2), children[level[splits]].ravel()
    numbers = np.column_stack([model.threshold, model.value]).ravel()
    return Scorer(np.column_stack([model.roots, depths]), nodes, np.zeros(0, np.int32), numbers)


@kernel
def score(scorer: Scorer, samples: Floats, scores: Floats) -> None:
    """Write the score of each row of `samples` into `scores`."""
    if len(scorer.widths):
        _run_network(scorer.widths, scorer.numbers, samples, scores)
    else:
        _walk_trees(scorer.trees, scorer.nodes, scorer.numbers, samples, scores)


@inner
def _walk_trees(trees: NDArray[np.int32], nodes: NDArray[np.int32], numbers: Floats, x: Floats, scores: Floats) -> None:
    # All samples take one step at a time: no branch is mispredicted, and their loads overlap.
    at = np.empty(len(x), np.uint32)
    for sample in range(len(x)):
        scores[sample] = 0.0
    for tree in range(len(trees)):
        for sample in range(len(x)):
            at[sample] = trees[tree, 0]
        for _ in range(trees[tree, 1]):
            for sample in range(len(x)):
                node = at[sample]
                at[sample] = nodes[node, 1 + (x[sample, np.uint32(nodes[node, 0])] > numbers[2 * node])]
        for sample in range(len(x)):
            scores[sample] += numbers[2 * at[sample] + 1]


@inner
def _run_network(widths: NDArray[np.int32], numbers: Floats, x: Floats, scores: Floats) -> None:
    # A row for each unit, so that the innermost loop runs over the samples and is vectorized.
    count, start = len(x), 0
    values = np.empty((widths[0], count))
    for sample in range(count):
        for feature in range(widths[0]):
            values[feature, sample] = x[sample, feature]
    for layer in range(1, len(widths)):
        inputs, width = widths[layer - 1], widths[layer]
        units = np.empty((width, count))
        for unit in range(width):
            total = units[unit]
            for sample in range(count):
                total[sample] = numbers[start + inputs * width + unit]
            for source in range(inputs):
                weight, value = numbers[start + source * width + unit], values[source]
                for sample in range(count):
                    total[sample] += weight * value[sample]
            if layer + 1 < len(widths):
                for sample in range(count):
                    total[sample] = max(total[sample], 0.0)
        values, start = units, start + (inputs + 1) * width
    for sample in range(count):
        scores[sample] = values[0, sample]

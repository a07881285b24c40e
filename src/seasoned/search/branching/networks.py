"""Branching by a graph network. It trains in PyTorch, and runs without it."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from seasoned import neural
from seasoned.arguments import check_seconds
from seasoned.errors import InputError, need_extra
from seasoned.neural.ops import Array, library, like, softmax
from seasoned.search.branching import convolution
from seasoned.search.branching.features import NUM_FEATURES, describe
from seasoned.search.branching.graph import Graph, Singles, graph_of, joined
from seasoned.search.branching.offline import BestScore, Samples
from seasoned.search.branching.rule import Rule
from seasoned.search.branching.sampling import Sample, collect_samples, pooled
from seasoned.search.policy import Trained
from seasoned.search.running import Run
from seasoned.search.scoring import Perceptron, compiled
from seasoned.solvers import Request

SHARPNESS = 2.0  # The expert's choice is a softmax of its scores, since it often has no clear favourite.
MOST_EDGES = 10**6  # In a batch of several graphs. Training holds about a kilobyte for each.
CARRIED, NODE_WIDTH = 4, 16  # What the hybrid keeps of each column from the root, and its hidden units at a node.


@dataclass(frozen=True, eq=False)
class _Network(Trained):
    weights: dict[str, Singles]
    scales: dict[str, Singles]

    def __post_init__(self) -> None:
        neural.check_like(self.weights, self._new_weights(np.random.default_rng(0)))
        shapes = {name: np.zeros((2, width), np.float32) for name, width in convolution.SCALED.items()}
        neural.check_like(self.scales, shapes)

    @classmethod
    def collect(cls, request: Request) -> list[Sample]:
        return collect_samples(request, graphs=True)

    @classmethod
    def train(cls, models: Any, budget: float = 60.0, **options: Any) -> Self:
        check_seconds(budget, "budget")
        need_extra("torch", "neural")  # Before any time is spent on collecting.
        options.setdefault("seconds", budget * 0.45)
        return super().train(models, budget * 0.6, **options)

    @classmethod
    def fit(cls, samples: Samples, seed: int = 0, steps: int | None = None, seconds: float = math.inf) -> Self:
        """By default it takes 5 steps for each sample."""
        nodes, rng = pooled(samples), np.random.default_rng(seed)
        if len(graphs := [node.graph for node in nodes if node.graph]) < len(nodes):
            raise InputError(f"These samples hold no graphs. Collect them for {cls.__name__}.")
        weights, scales = cls._new_weights(rng), dict[str, Singles]()
        graph, _ = joined([graphs[place] for place in rng.permutation(len(nodes))[:16]])
        convolution.forward(weights, scales, graph, np.arange(len(graph.columns)))

        def loss(tensors: neural.Weights, step: int, rng: np.random.Generator) -> Array:
            batch = cls._batch(nodes, rng)
            return _cross_entropy(cls._scores(tensors, scales, batch), batch)

        training = neural.Training(5 * len(nodes) if steps is None else steps, seconds, rate=3e-3, seed=seed)
        return cls(neural.train(weights, loss, training, "Training the graph network"), scales)

    @staticmethod
    @abstractmethod
    def _new_weights(rng: np.random.Generator) -> dict[str, Array]: ...

    @staticmethod
    @abstractmethod
    def _batch(nodes: list[Sample], rng: np.random.Generator) -> list[Sample]: ...

    @staticmethod
    @abstractmethod
    def _scores(weights: neural.Weights, scales: dict[str, Singles], batch: list[Sample]) -> Array: ...


class GraphBranching(_Network):
    """The graph network at every node (Gasse et al. 2019)."""

    def attach(self, model: Any, run: Run) -> None:
        _EveryNode(self).attach(model, run)

    @staticmethod
    def _new_weights(rng: np.random.Generator) -> dict[str, Array]:
        return convolution.new_weights(rng, 1)

    @staticmethod
    def _batch(nodes: list[Sample], rng: np.random.Generator) -> list[Sample]:
        batch = [nodes[place] for place in rng.integers(len(nodes), size=4)]
        return batch if sum(len(node.graph.edge_values) for node in batch if node.graph) < MOST_EDGES else batch[:1]

    @staticmethod
    def _scores(weights: neural.Weights, scales: dict[str, Singles], batch: list[Sample]) -> Array:
        graph, starts = joined([node.graph for node in batch if node.graph])
        wanted = np.concatenate([node.columns + start for node, start in zip(batch, starts, strict=True)])
        return convolution.forward(weights, scales, graph, wanted)[:, 0]


class _EveryNode(Rule):
    def __init__(self, policy: GraphBranching) -> None:
        self.policy = policy

    def choose(self) -> int:
        variables, columns, _ = describe(self.scip)
        return int(variables[_outputs(self.policy, graph_of(self.scip), columns).argmax()])


class HybridBranching(_Network):
    """The graph network at the root only (Gupta et al. 2020, their concatenating form, trained end to end).

    What it says of a column joins the named features as the input of a small network at each node.
    """

    def attach(self, model: Any, run: Run) -> None:
        _FromRoot(self).attach(model, run)

    @staticmethod
    def _new_weights(rng: np.random.Generator) -> dict[str, Array]:
        node = neural.new_mlp(rng, "node", [NUM_FEATURES + CARRIED, NODE_WIDTH, 1])
        return convolution.new_weights(rng, CARRIED) | node

    @staticmethod
    def _batch(nodes: list[Sample], rng: np.random.Generator) -> list[Sample]:
        root = nodes[rng.integers(len(nodes))].root  # One tree's nodes share one pass of the graph network.
        tree = [node for node in nodes if node.root is root]
        return [tree[place] for place in rng.permutation(len(tree))[:32]]

    @staticmethod
    def _scores(weights: neural.Weights, scales: dict[str, Singles], batch: list[Sample]) -> Array:
        wanted, places = np.unique(np.concatenate([node.columns for node in batch]), return_inverse=True)
        assert batch[0].root
        carried = convolution.forward(weights, scales, batch[0].root, wanted)
        named = like(carried, np.vstack([node.features for node in batch]))
        inputs = library(carried).concatenate([named, carried[like(carried, places)]], axis=1)
        return neural.mlp(weights, "node", inputs)[:, 0]


class _FromRoot(BestScore):
    def __init__(self, policy: HybridBranching) -> None:
        layers = (tuple(policy.weights[f"node.{depth}.{part}"].astype(float) for depth in (0, 1)) for part in "wb")
        super().__init__(compiled(Perceptron(*layers), NUM_FEATURES + CARRIED))
        self.policy = policy

    def restart(self) -> None:
        self.known = np.zeros((0, CARRIED))

    def choose(self) -> int:
        if not len(self.known):
            graph = graph_of(self.scip)
            self.known = _outputs(self.policy, graph, np.arange(len(graph.columns))).astype(float)
        return super().choose()


def _outputs(policy: _Network, graph: Graph, columns: Array) -> Array:
    with np.errstate(all="ignore"):  # An unlike model may overflow it, and then any candidate will do.
        return convolution.forward(policy.weights, policy.scales, graph, columns)


def _cross_entropy(scores: Array, batch: Sequence[Sample]) -> Array:
    nodes = zip(batch, scores.split([len(node.scores) for node in batch]), strict=True)
    losses = [-like(own, softmax(SHARPNESS * node.scores)) @ own.log_softmax(0) for node, own in nodes]
    return sum(losses) / len(batch)

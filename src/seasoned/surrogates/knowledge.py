"""Networks that are told what is known of a system (Borghesi et al. 2020), and so need fewer runs of it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seasoned.arguments import as_list
from seasoned.errors import InputError, need_extra
from seasoned.neural import Training, Weights, dense, mlp, new_dense, new_mlp, train
from seasoned.neural.ops import Array, library, like, plain, relu
from seasoned.predictors import Input, Predictor, as_predictor
from seasoned.problem import Floats, Ints
from seasoned.surrogates.checks import check_count, generator, numbers_of, table_of
from seasoned.surrogates.space import Space
from seasoned.tables import find_column

WAYS = ("features", "convolution", "penalty", "augmentation")
CHANNELS, BATCH = 2, 256
DUAL_RATE, RIDGE = 0.5, 3.0


def informed(
    rows: Any,
    values: Any,
    *,
    graph: Iterable[tuple[str, str]] = (),
    monotone: Mapping[str, int] | None = None,
    use: Collection[str] = WAYS,
    units: tuple[int, ...] = (16,),
    steps: int = 800,
    seed: int = 0,
) -> Predictor:
    """A ReLU network that is told what you know, as a predictor. It needs PyTorch to train.

    Args:
        rows: A table of numeric inputs.
        values: The output in each row.
        graph: Pairs of names: an input, and one that depends on it.
        monotone: 1 for an input with which the value never falls, and -1 for one with which it never rises.
        use: Some of "features" and "convolution" for the graph, and "penalty" and "augmentation" for the slopes.
        units: Of each hidden layer.
        steps: Of the training.
        seed: For the first weights and the batches.
    """
    table, use, pairs = table_of(rows), as_list(use), [as_list(edge) for edge in as_list(graph)]
    space, values = Space.of(table), numbers_of(values, len(table))
    units = tuple(check_count(count, "units") for count in as_list(units))
    if space.coded.any():
        raise InputError(f"{space.names[space.owner[space.coded.argmax()]]} has categories. Give numbers throughout.")
    if set(use) - set(WAYS):
        raise InputError(f"use is {use!r}. Give some of {', '.join(WAYS)}.")
    if not isinstance(monotone := monotone or {}, Mapping) or any(sign not in (-1, 0, 1) for sign in monotone.values()):
        raise InputError(f"monotone is {monotone!r}. Give a dict of 1 or -1 by name.")
    if any(len(edge) != 2 for edge in pairs):
        raise InputError("The graph is not a list of pairs. Give one such as [('x', 'product')].")

    def place(name: str) -> int:
        return table.columns.get_loc(find_column(table, name))

    x, signs = space.points(table), np.zeros(len(space.names))
    signs[[place(name) for name in monotone]] = list(monotone.values())
    edges = np.array([[place(tail), place(head)] for tail, head in pairs], int).reshape(-1, 2)
    sizes = np.where(np.ptp(x, axis=0), x.std(axis=0), 1)
    design = _Design(x.mean(axis=0), sizes, edges, set(use) if len(edges) else set())
    centre, size = values.mean(), values.std() or 1
    loss = _Loss(design, x, (values - centre) / size, signs, set(use) if signs.any() else set())
    weights = train(
        design.weights(units, seed), loss, Training(check_count(steps, "steps"), rate=0.02, seed=seed), "Informed"
    )
    torch = need_extra("torch", "neural")

    class Forward(torch.nn.Module):  # type: ignore[name-defined]
        def forward(self, x: Array) -> Array:
            return design({name: like(x, array) for name, array in weights.items()}, x) * size + centre

    predictor = as_predictor(Forward(), shape=(1, len(signs)))
    return replace(predictor, inputs=[Input(name) for name in space.names], float32=False)


@dataclass(frozen=True, eq=False)
class _Design:
    """A dense network on the inputs and the features of the edges, plus a graph convolution."""

    means: Floats
    sizes: Floats
    edges: Ints
    use: set[str]

    @property
    def joined(self) -> list[int]:
        """The inputs that are in the graph. The others have units of their own, and stay out of the pooling."""
        return np.unique(self.edges).tolist()

    def weights(self, units: tuple[int, ...], seed: int) -> dict[str, Array]:
        rng, count = generator(seed), len(self.means)
        weights = new_mlp(rng, "dense", [count + 2 * len(self.edges) * ("features" in self.use), *units, 1])
        if "convolution" in self.use:
            weights |= new_dense(rng, "mix", 3, CHANNELS) | new_dense(rng, "node", CHANNELS, 2)
            weights |= {
                "own": np.zeros((len(self.joined), 2), np.float32),
                "pools": np.array([[0.5], [-0.1]], np.float32),
            }
        return weights

    def __call__(self, weights: Weights, x: Array) -> Array:
        join, inputs = library(x).concatenate, (x - like(x, self.means)) / like(x, self.sizes)
        # Inputs that a graph joins are of one kind, so they keep their common unit.
        nodes = (x - float(self.means[self.edges].mean())) / float(self.sizes[self.edges].mean()) if self.use else x
        if "features" in self.use:
            tails, heads = (nodes[:, ends.tolist()] for ends in self.edges.T)
            inputs = join([inputs, heads - tails, _lesser(tails, heads)], 1)
        result = mlp(weights, "dense", inputs)
        if "convolution" in self.use:
            result = result + self._pooled(weights, nodes) @ weights["pools"]
        return result

    def _pooled(self, weights: Weights, x: Array) -> Array:
        """Each node reads its own input and the means of those before and after it. The least over the nodes counts."""
        links = np.zeros((len(self.means),) * 2)
        links[*self.edges.T] = 1
        x, links = x[:, self.joined], links[np.ix_(self.joined, self.joined)]
        means = [x @ like(x, each / np.maximum(each.sum(axis=0), 1)) for each in (links, links.T)]
        hidden = relu(dense(weights, "mix", library(x).stack([x, *means], 2)))
        scores = x[:, :, None] + 0.2 * dense(weights, "node", hidden) + weights["own"]
        while (count := scores.shape[1]) > 1:
            half = (count + 1) // 2
            scores = _lesser(scores[:, :half], scores[:, -half:])
        return scores[:, 0]


def _lesser(first: Array, second: Array) -> Array:
    return first - relu(first - second)


class _Loss:
    """The error on the runs, and what monotonicity adds to it."""

    def __init__(self, design: _Design, x: Floats, y: Floats, signs: Floats, use: set[str]) -> None:
        self.design, self.x, self.y, self.signs, self.use = design, x, y, signs, use
        self.ends, self.monotone = np.array([x.min(axis=0), x.max(axis=0)]), np.flatnonzero(signs)
        self.multipliers = np.zeros(len(signs))

    def __call__(self, weights: Weights, step: int, rng: np.random.Generator) -> Array:
        chosen, width = rng.permutation(len(self.x))[:BATCH], np.ptp(self.ends, axis=0)
        x, count, batches = self.x[chosen], len(chosen), {}
        if "augmentation" in self.use:
            # A point that dominates a run is at least as high as the run, and one that is dominated at most.
            sides = rng.choice([-1.0, 1.0], (count, 1))
            moves = self.signs * width * rng.random(x.shape) * (rng.random(x.shape) < 0.5)
            batches["made"] = np.clip(x + sides * moves, *self.ends)
        if "penalty" in self.use:
            along = rng.choice(self.monotone, count)
            batches["low"] = self.ends[0] + width * rng.random(x.shape)
            batches["high"] = np.clip(batches["low"] + np.diag(self.signs * width / 4)[along], *self.ends)
        model = weights["dense.0.w"]
        outputs = self.design(weights, like(model, np.vstack([x, *batches.values()]))).reshape(-1, count)
        at, y = dict(zip(batches, outputs[1:], strict=True)), like(model, self.y[chosen])
        sizes = sum((array**2).sum() for name, array in weights.items() if name.startswith("dense") and name[-1] == "w")
        loss = ((outputs[0] - y) ** 2).mean() + RIDGE / len(self.x) * sizes
        if "augmentation" in self.use:
            loss = loss + (relu(like(model, sides[:, 0]) * (y - at["made"])) ** 2).mean()
        if "penalty" in self.use:
            breaches = relu(at["low"] - at["high"])
            loss = loss + (like(model, self.multipliers[along]) * breaches).mean()
            # Dual ascent: each input's multiplier grows for as long as the network breaks its rule.
            self.multipliers += (
                DUAL_RATE * np.bincount(along, plain(breaches), len(self.signs)) * len(self.monotone) / count
            )
        return loss

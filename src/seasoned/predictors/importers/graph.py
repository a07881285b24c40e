"""Builds a `Network` from operations on tensors whose entries are affine in the columns and the units so far."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from seasoned.errors import InputError
from seasoned.predictors.importers.frame import FAR, Frame
from seasoned.predictors.links import Link
from seasoned.predictors.network import Activation, Layer, Network
from seasoned.predictors.predictor import Predictor

MOST_ENTRIES = 200_000  # Of one tensor. Reading an operation takes time by the square of this.


@dataclass(frozen=True, eq=False)
class Tensor:
    """The entries `weights @ values + bias`, flat in C order. Units that came later have no column."""

    shape: tuple[int, ...]
    weights: sparse.csr_array
    bias: NDArray[np.float64]
    softmax: bool = False  # The softmax of those entries, which can only be the network's result.

    def take(self, places: NDArray[Any]) -> Tensor:
        return Tensor(places.shape, self.weights[places.ravel()], self.bias[places.ravel()])

    def shaped(self, shape: Sequence[int]) -> Tensor:
        return replace(self, shape=self.places.reshape(tuple(shape)).shape)

    @property
    def places(self) -> NDArray[np.int64]:
        return np.arange(len(self.bias)).reshape(self.shape)


class Graph:
    """The layers so far. Affine operations only change tensors, so a chain of them costs no units."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.layers: list[Layer] = []
        self.width = int(np.maximum(frame.levels, 1).sum())

    def start(self, shape: Sequence[int] = ()) -> Tensor:
        """The frame's columns."""
        matrix, offsets = self.frame.affine()
        return Tensor(tuple(shape) or offsets.shape, matrix, offsets)

    def constant(self, array: NDArray[Any]) -> Tensor:
        return Tensor(array.shape, sparse.csr_array((array.size, self.width)), array.ravel().astype(float))

    def joined(self, parts: Sequence[Tensor]) -> Tensor:
        """The entries of all the parts in a row, with a column for every unit so far."""
        if any(part.softmax for part in parts):
            raise InputError("This network computes on from a softmax. End it at the softmax, or before.")
        blocks = [(part.weights.data, part.weights.indices, part.weights.indptr) for part in parts]
        wide = [sparse.csr_array(block, shape=(len(block[2]) - 1, self.width)) for block in blocks]
        bias = np.concatenate([part.bias for part in parts])
        return Tensor(bias.shape, sparse.vstack(wide, format="csr") if len(wide) > 1 else wide[0], bias)

    def linear(self, parts: Sequence[Tensor], matrix: Any, bias: Any = 0.0, shape: Sequence[int] = ()) -> Tensor:
        whole, matrix = self.joined(parts), sparse.csr_array(matrix, dtype=float)
        return Tensor(tuple(shape) or matrix.shape[:1], matrix @ whole.weights, matrix @ whole.bias + bias)

    def dense(self, tensor: Tensor, weights: NDArray[Any], bias: Any) -> Tensor:
        """A dense layer on the last axis. `affine` would read it too, in time by the cube of its width."""
        shape = (*tensor.shape[:-1], len(weights))
        blocks = sparse.block_diag([sparse.csr_array(weights)] * math.prod(shape[:-1]), format="csr")
        return self.linear([tensor], blocks, np.broadcast_to(bias, shape).ravel(), shape)

    def mixed(self, *terms: tuple[Any, Tensor]) -> Tensor:
        """The sum of tensors of one shape, each times a number or an array."""
        shape = terms[0][1].shape
        factors = [sparse.diags_array(np.broadcast_to(factor, shape).ravel().astype(float)) for factor, _ in terms]
        return self.linear([tensor for _, tensor in terms], sparse.hstack(factors), shape=shape)

    def affine(self, name: str, function: Callable[..., Sequence[Any]], parts: Sequence[Tensor]) -> list[Tensor]:
        """The results of an affine function of arrays, read off by calling it once for each entry.

        That leaves padding, strides, broadcasting and the like to the framework's own code.
        """
        ends = np.cumsum([len(part.bias) for part in parts])
        if ends[-1] > MOST_ENTRIES:
            raise InputError(f"The operation {name} reads over {MOST_ENTRIES:,} numbers. Use a smaller network.")

        def results(flat: NDArray[np.float64]) -> Sequence[Any]:
            pieces = zip(parts, ends, strict=True)
            return function(*(flat[end - len(part.bias) : end].reshape(part.shape).copy() for part, end in pieces))

        def flattened(flat: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.concatenate([np.ravel(result) for result in results(flat)])

        probe = np.zeros(ends[-1])
        with np.errstate(all="ignore"):
            origin, rows, slopes = flattened(probe), [], []
            for entry in range(len(probe)):
                probe[entry] = FAR
                moved = flattened(probe)
                probe[entry] = 0
                rows.append(np.flatnonzero(moved != origin))
                slopes.append((moved[rows[-1]] - origin[rows[-1]]) / FAR)
            entries = np.concatenate(slopes), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
            matrix = sparse.csc_array(entries, shape=(len(origin), len(probe)))
            probe = np.random.default_rng(0).normal(size=len(probe))
            slack = 1e-6 * (abs(matrix) @ np.abs(probe) + np.abs(origin))
            if not (np.abs(flattened(probe) - matrix @ probe - origin) <= slack).all():
                raise InputError(f"The operation {name} is not linear in what this network gives it. Do without it.")
        whole, shapes = self.linear(parts, matrix, origin), [np.shape(result) for result in results(probe)]
        pieces = np.split(whole.places, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return [whole.take(piece.reshape(shape)) for piece, shape in zip(pieces, shapes, strict=True)]

    def activate(self, tensor: Tensor, activation: Activation, leak: Any = 0.0) -> Tensor:
        if activation == "identity":
            return tensor
        if np.ndim(leak) or not 0 <= leak < 1:
            return self.mixed((leak, tensor), (1 - leak, self.activate(tensor, "relu")))
        self.layers.append(self._layer(tensor, activation, float(leak)))
        self.width += (count := len(tensor.bias))
        return Tensor(tensor.shape, sparse.eye_array(count, self.width, k=self.width - count).tocsr(), np.zeros(count))

    def aligned(self, *parts: Tensor) -> list[Tensor]:
        """The parts, broadcast to one shape."""
        spread = np.broadcast_arrays(*(part.places for part in parts))
        return [self.joined([part]).take(places) for part, places in zip(parts, spread, strict=True)]

    def larger(self, first: Tensor, second: Tensor) -> Tensor:
        first, second = self.aligned(first, second)
        return self.mixed((1, first), (1, self.activate(self.mixed((1, second), (-1, first)), "relu")))

    def product(self, first: Tensor, second: Tensor) -> Tensor:
        first, second = self.aligned(first, second)
        for known, other in (first, second), (second, first):
            if not known.weights.count_nonzero():
                return self.mixed((known.bias.reshape(known.shape), other))
        halves = self.joined([self.mixed((0.5, first), (sign, second)) for sign in (0.5, -0.5)])
        squares, places = self.activate(halves, "square"), halves.places.reshape(2, *first.shape)
        return self.mixed((1, squares.take(places[0])), (-1, squares.take(places[1])))

    def maximum(self, tensor: Tensor, groups: NDArray[Any]) -> Tensor:
        """The largest entry of each group of places, which run along the last axis. Negative places are padding."""
        groups = np.where(groups < 0, groups.max(axis=-1, keepdims=True), groups)
        tensor = self.joined([tensor]).take(groups)
        while (count := tensor.shape[-1]) > 1:
            places, half = tensor.places, count // 2
            larger = self.larger(tensor.take(places[..., :half]), tensor.take(places[..., half : 2 * half]))
            places = np.concatenate([larger.places, len(larger.bias) + places[..., 2 * half :]], axis=-1)
            tensor = self.joined([larger, tensor]).take(places)
        return tensor.shaped(groups.shape[:-1])

    def softmax(self, tensor: Tensor, axis: int) -> Tensor:
        if not 1 < tensor.shape[axis] == len(tensor.bias):
            raise InputError("This network takes a softmax of part of a tensor. Take one of all its scores, or none.")
        return replace(self.joined([tensor]), shape=tensor.shape, softmax=True)

    def replay(self, network: Network) -> Tensor:
        """The scores of another network on the same inputs."""
        count = int(network.starts[0])
        values = [Tensor((count,), sparse.eye_array(count).tocsr(), np.zeros(count))]
        for layer in network.layers:
            values.append(self.activate(self.linear(values, layer.weights, layer.bias), layer.activation, layer.leak))
        return values[-1]

    def network(self, scores: Tensor) -> Network:
        return Network(self.frame.levels, [*self.layers, self._layer(scores)])

    def _layer(self, tensor: Tensor, activation: Activation = "identity", leak: float = 0.0) -> Layer:
        whole = self.joined([tensor])
        if not (np.isfinite(whole.weights.data).all() and np.isfinite(whole.bias).all()):
            raise InputError("A weight of this model is not a finite number. Fit it again.")
        return Layer(whole.weights, whole.bias, activation, leak)

    def predictor(self, result: Tensor, *, float32: bool) -> Predictor:
        """The network that gives this result. A softmax or a sigmoid at its end becomes the link."""
        network, count = self.network(replace(result, softmax=False)), len(result.bias)
        *hidden, last = network.layers
        link, classes = Link(), list(range(count)) if result.softmax else []
        if result.softmax:
            link = Link("softmax")
        elif hidden and hidden[-1].activation == "sigmoid" and len(hidden[-1]) == count:
            copies = sparse.eye_array(count, self.width, k=self.width - count)
            if not last.bias.any() and not (last.weights != copies).nnz:
                network = replace(network, layers=[*hidden[:-1], replace(hidden[-1], activation="identity")])
                link = Link("sigmoid")
        return Predictor(self.frame.inputs, network, link, classes, bool(classes), float32)

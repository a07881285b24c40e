"""A neural network, as sparse affine maps and functions of one number."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import expit

from seasoned.storage import checked_array

Activation = Literal["identity", "relu", "sigmoid", "tanh", "square"]
PIECE = 1 << 20  # Pairs of a sample and a unit that are held at a time.


@dataclass(frozen=True, eq=False)
class Layer:
    """The units `activation(weights @ values + bias)`, where `values` are the columns and all earlier units."""

    weights: csr_array
    bias: NDArray[np.float64]
    activation: Activation = "identity"
    leak: float = 0.0  # The slope of a ReLU below zero, from 0 to below 1.

    def __post_init__(self) -> None:
        if (np.diff(self.weights.indptr) < 0).any():  # SciPy's check would read past the arrays.
            raise ValueError("the rows of a layer's weights overlap")
        self.weights.check_format(full_check=True)
        checked_array(self.weights.data, np.float64, (None,))
        checked_array(self.bias, np.float64, (self.weights.shape[0],))
        if not (np.isfinite(self.weights.data).all() and np.isfinite(self.bias).all()):
            raise ValueError("a weight is not a finite number")
        if self.activation not in get_args(Activation) or not 0 <= self.leak < 1:
            raise ValueError(f"a layer has the activation {self.activation!r}, with a leak of {self.leak}")

    def __len__(self) -> int:
        return len(self.bias)

    def activate(self, z: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.activation == "relu":
            return np.maximum(z, self.leak * z)
        return {"identity": np.positive, "sigmoid": expit, "tanh": np.tanh, "square": np.square}[self.activation](z)


@dataclass(frozen=True, eq=False)
class Network:
    """Layers that each read the columns and any earlier unit. The last layer, and no other, is linear: the scores.

    A numeric feature is one column. A categorical feature holds a code from 0 to below its `levels`, and is as many
    one-hot columns. A linear model is a network of one layer. Max pooling is `max(a, b) = a + relu(b - a)`, and the
    gates of an LSTM are `a b = ((a + b)^2 - (a - b)^2) / 4`.
    """

    levels: NDArray[np.int32]  # For each feature; 0 for a numeric one.
    layers: Sequence[Layer]

    def __post_init__(self) -> None:
        if (checked_array(self.levels, np.int32, (None,)) < 0).any() or not all(map(len, self.layers[-1:])):
            raise ValueError("a feature has fewer than no categories, or the network has no score")
        if [layer.weights.shape[1] for layer in self.layers] != self.starts[:-1].tolist():
            raise ValueError("a layer reads a unit that does not exist")
        if [layer.activation == "identity" for layer in self.layers] != [False] * (len(self.layers) - 1) + [True]:
            raise ValueError("the last layer, and no other, must be linear")

    @property
    def num_features(self) -> int:
        return len(self.levels)

    @property
    def num_scores(self) -> int:
        return len(self.layers[-1])

    @cached_property
    def column_starts(self) -> NDArray[np.int64]:
        """The first column of each feature, and then the number of columns."""
        return np.cumsum([0, *np.maximum(self.levels, 1)])

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """The place among the values of each layer's first unit, and then the number of values."""
        return np.cumsum([self.column_starts[-1], *map(len, self.layers)])

    def columns(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """The samples with each categorical feature spread over its one-hot columns."""
        feature = np.repeat(np.arange(self.num_features), np.maximum(self.levels, 1))
        codes = np.arange(len(feature)) - self.column_starts[feature]
        return np.where(self.levels[feature] > 0, samples[:, feature] == codes, samples[:, feature])

    def values(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each row of `samples`: its columns, then every unit after its activation, ending in the scores."""
        starts = self.starts
        values = np.empty((starts[-1], len(samples)))
        values[: starts[0]] = self.columns(samples).T
        for layer, start in zip(self.layers, starts, strict=False):
            values[start : start + len(layer)] = layer.activate(layer.weights @ values[:start] + layer.bias[:, None])
        return values.T

    def scores(self, samples: NDArray[np.float64]) -> NDArray[np.float64]:
        """A row of scores for each row of `samples`."""
        pieces = np.array_split(samples, 1 + len(samples) * self.starts[-1] // PIECE)
        return np.concatenate([self.values(piece)[:, -self.num_scores :].copy() for piece in pieces])

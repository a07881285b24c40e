"""A trained estimator, its predictions and its file."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from seasoned import storage
from seasoned.estimates.task import Entries, Layout, packed, unpacked
from seasoned.neural import Weights, check_like, mlp, new_mlp
from seasoned.neural.ops import Array

KIND, FORMAT = "estimator", 1
UNITS = (128, 128)
BLOCK = 2048  # Instances whose hidden layers fit in the cache.


@dataclass(frozen=True)
class Estimate:
    """For each entry of the summary, its median over what is hidden, and the ends of its interval."""

    value: dict[str, Any]
    low: dict[str, Any]
    high: dict[str, Any]
    familiar: Any  # Whether each known number lies in the range trained on. If not, the interval promises nothing.


@dataclass(frozen=True, eq=False)
class Estimator:
    """What `learn_estimator` returns: it predicts the summary of a solution from the known entries of an instance.

    On instances like those trained on, each number lies in its interval with a chance of at least `level`.
    `errors` has each entry's mean absolute error, on instances that the network was not fitted to.
    """

    known: Layout
    summary: Layout
    level: float
    guesses: Mapping[str, str]
    weights: Weights = field(repr=False)
    inputs: np.ndarray = field(repr=False)  # Rows: the centre, the spread, the least and the most.
    outputs: np.ndarray = field(repr=False)  # Rows: centre, spread, never negative, always whole, margin.
    errors: Mapping[str, float] = field(default_factory=dict)

    def predict(self, known: Entries) -> Estimate:
        """The `Estimate` for one instance's known entries, or for a table or arrays with one more axis in front."""
        rows = packed(self.known, known)
        low, value, high = (unpacked(self.summary, each) for each in self.quantiles(rows))
        return Estimate(value, low, high, ((rows >= self.inputs[2]) & (rows <= self.inputs[3])).all(-1))

    def quantiles(self, rows: np.ndarray) -> np.ndarray:
        """The low ends, the medians and the high ends."""
        if rows.ndim > 1 and len(rows) > BLOCK:
            return np.hstack([self.quantiles(rows[at : at + BLOCK]) for at in range(0, len(rows), BLOCK)])
        centre, spread, nonnegative, whole, margin = self.outputs
        scaled = forward(self.weights, ((rows - self.inputs[0]) / self.inputs[1]).astype(np.float32))
        ends = np.moveaxis(scaled, -2, 0) * spread + centre + guessed(self.known, self.summary, self.guesses, rows)
        ends = np.where(whole, ends.round(), ends)
        ends[0], ends[2] = np.minimum(ends[0], ends[1]) - margin, np.maximum(ends[2], ends[1]) + margin
        return np.where(nonnegative, np.maximum(ends, 0), ends) + 0.0  # Which turns -0 into 0.

    def save(self, path: storage.PathLike) -> None:
        """Write it to a file that `seasoned.load` opens."""
        storage.save(path, KIND, FORMAT, asdict(self))

    @classmethod
    def load(cls, path: storage.PathLike) -> Estimator:
        """Open a file that `save` wrote."""

        def build(saved: dict[str, Any]) -> Estimator:
            known, summary = (
                {name: tuple(each) for name, each in saved.pop(key).items()} for key in ("known", "summary")
            )
            loaded = cls(known, summary, **saved)
            sizes = [sum(map(math.prod, layout.values())) for layout in (known, summary)]
            storage.checked_array(loaded.inputs, np.float64, (4, sizes[0]))
            storage.checked_array(loaded.outputs, np.float64, (5, sizes[1]))
            check_like(loaded.weights, new_weights(np.random.default_rng(0), *sizes))
            if not (0 < loaded.level < 1 and np.isfinite(loaded.quantiles(loaded.inputs[0])).all()):
                raise ValueError("its level or its scales are out of range")
            return loaded

        return storage.load(path, KIND, FORMAT, build)


def new_weights(rng: np.random.Generator, inputs: int, outputs: int) -> dict[str, np.ndarray]:
    return new_mlp(rng, "quantiles", [inputs, *UNITS, 3 * outputs])


def forward(weights: Weights, rows: Array) -> Array:
    return mlp(weights, "quantiles", rows).reshape(*rows.shape[:-1], 3, weights["quantiles.2.b"].shape[0] // 3)


def guessed(known: Layout, summary: Layout, guesses: Mapping[str, str], rows: np.ndarray) -> np.ndarray:
    """The summary as the known entries guess it, and 0 where they do not."""
    entries, count = unpacked(known, rows), rows.shape[:-1]
    return packed(
        summary,
        {name: entries[guesses[name]] if name in guesses else np.zeros((*count, *summary[name])) for name in summary},
    )

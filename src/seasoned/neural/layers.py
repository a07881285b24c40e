"""Named weights, and the dense layers that every architecture here is made of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from seasoned.neural.ops import Array, relu
from seasoned.storage import checked_array

Weights = Mapping[str, Array]


def new_dense(rng: np.random.Generator, name: str, inputs: int, outputs: int, *, bias: bool = True) -> dict[str, Array]:
    """Random weights for `dense`, as `NAME.w` and `NAME.b`."""
    limit = max(inputs, 1) ** -0.5
    shapes = {f"{name}.w": (inputs, outputs), **({f"{name}.b": (outputs,)} if bias else {})}
    return {key: rng.uniform(-limit, limit, shape).astype(np.float32) for key, shape in shapes.items()}


def dense(weights: Weights, name: str, x: Array) -> Array:
    """The affine layer of this name, along the last axis of `x`."""
    product = x @ weights[f"{name}.w"]
    return product + weights[f"{name}.b"] if f"{name}.b" in weights else product


def new_mlp(rng: np.random.Generator, name: str, sizes: Sequence[int]) -> dict[str, Array]:
    """Random weights for `mlp`. `sizes` runs from the number of inputs to that of the outputs."""
    layers = (new_dense(rng, f"{name}.{depth}", *shape) for depth, shape in enumerate(pairwise(sizes)))
    return {key: value for layer in layers for key, value in layer.items()}


def mlp(weights: Weights, name: str, x: Array) -> Array:
    """Dense layers with a ReLU between each two."""
    x, depth = dense(weights, f"{name}.0", x), 1
    while f"{name}.{depth}.w" in weights:
        x, depth = dense(weights, f"{name}.{depth}", relu(x)), depth + 1
    return x


def check_like(weights: Weights, fresh: Weights) -> None:
    """Raise unless loaded weights are finite, and have the names, types and shapes of newly made ones."""
    if set(weights) != set(fresh):
        raise ValueError("its weights are those of another network")
    for name, array in fresh.items():
        if not np.isfinite(checked_array(weights[name], array.dtype, array.shape)).all():
            raise ValueError(f"the weights {name} are not finite")

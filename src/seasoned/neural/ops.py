"""The operations that NumPy and PyTorch spell differently. Arithmetic, `@`, indexing and `.sum(axis)` need none."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

import numpy as np

Array = Any  # A NumPy array or a PyTorch tensor.


def library(x: Array) -> ModuleType:
    """`numpy` or `torch`, for what both call by one name: `tanh`, `exp`, `log`, `where`, `concatenate`, `amax`..."""
    return np if isinstance(x, np.ndarray | np.generic) else sys.modules["torch"]


def like(model: Array, data: Any) -> Array:
    """NumPy data as the sort of array that `model` is, on its device. Floats take its precision."""
    data = np.asarray(data)
    if library(model) is np:
        return data.astype(model.dtype, copy=False) if data.dtype.kind == "f" else data
    return library(model).as_tensor(data, dtype=model.dtype if data.dtype.kind == "f" else None, device=model.device)


def plain(x: Array) -> np.ndarray:
    return x if library(x) is np else x.detach().cpu().numpy()


def relu(x: Array) -> Array:
    return np.maximum(x, 0) if library(x) is np else x.relu()


def softmax(x: Array) -> Array:
    """Over the last axis."""
    if library(x) is not np:
        return x.softmax(-1)
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def sum_into(x: Array, places: Array, count: int) -> Array:
    """`count` rows, each the sum of the rows of `x` that have it as their place."""
    if library(x) is not np:
        return x.new_zeros((count, *x.shape[1:])).index_add(0, places, x)
    from scipy.sparse import csc_array  # Ten times as fast as `np.add.at`.

    return csc_array((np.ones(len(x), x.dtype), places, np.arange(len(x) + 1)), (count, len(x))) @ x


def rows(x: Array, places: Array) -> Array:
    """`x[places]`, with a gradient that is several times as fast."""
    return x[places] if library(x) is np else x.index_select(0, places)

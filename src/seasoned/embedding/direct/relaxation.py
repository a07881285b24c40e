"""Linear bounds on activations, and the bounds on a network's units that follow from them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from seasoned.predictors import Network
from seasoned.problem import Floats, Ints

IDENTITY, RELU, SIGMOID, TANH, SQUARE, SOFTPLUS = range(6)
KINDS = {"identity": IDENTITY, "relu": RELU, "sigmoid": SIGMOID, "tanh": TANH, "square": SQUARE}


class Units(NamedTuple):
    """All the units of a network as one sparse matrix, whose columns are the network's and then the units."""

    starts: Ints
    sources: Ints
    weights: Floats
    bias: Floats
    kind: Ints
    leak: Floats

    @classmethod
    def of(cls, network: Network) -> Units:
        layers, sizes = network.layers, [len(layer) for layer in network.layers]
        return cls(
            np.cumsum(np.concatenate([[0], *(np.diff(layer.weights.indptr) for layer in layers)])),
            np.concatenate([layer.weights.indices for layer in layers], dtype=np.int64),
            np.concatenate([layer.weights.data for layer in layers]),
            np.concatenate([layer.bias for layer in layers]),
            np.repeat([KINDS[layer.activation] for layer in layers], sizes),
            np.repeat([float(layer.leak) for layer in layers], sizes),
        )


@njit(cache=True)
def activate(kind: int, leak: float, z: float) -> float:
    if kind == RELU:
        return max(z, leak * z)
    if kind == SIGMOID:
        return 0.5 + 0.5 * math.tanh(z / 2)
    if kind == TANH:
        return math.tanh(z)
    if kind == SOFTPLUS:
        return max(z, 0.0) + math.log1p(math.exp(-abs(z)))
    return z * z if kind == SQUARE else z


@njit(cache=True)
def image(kind: int, leak: float, low: float, high: float) -> tuple[float, float]:
    """The least and the most that the activation gives between `low` and `high`."""
    first, last = activate(kind, leak, low), activate(kind, leak, high)
    return 0.0 if kind == SQUARE and low < 0 < high else min(first, last), max(first, last)


@njit(cache=True)
def band(kind: int, leak: float, low: float, high: float) -> tuple[float, float, float]:
    """The slope of the activation's chord, and the least and the most of `activation(z) - slope * z` along it."""
    if kind == IDENTITY or (kind == RELU and (low >= 0 or high <= 0)):
        return leak if kind == RELU and high <= 0 else 1.0, 0.0, 0.0
    first = activate(kind, leak, low)
    slope = (activate(kind, leak, high) - first) / (high - low) if high > low else 0.0
    turn = 0.0  # Where the activation runs parallel to the chord. For an S-shaped one, so it does at `-turn`.
    if kind == SQUARE:
        turn = slope / 2
    elif kind != RELU:
        steepness = min(max(4 * slope if kind == SIGMOID else slope, 1e-300), 1 - 1e-16)
        if kind == SOFTPLUS:
            turn = math.log(steepness / (1 - steepness))
        else:
            turn = math.acosh(1 / math.sqrt(steepness)) * (2 if kind == SIGMOID else 1)
    least = most = first - slope * low
    for z in (turn, -turn):
        z = min(max(z, low), high)
        offset = activate(kind, leak, z) - slope * z
        least, most = min(least, offset), max(most, offset)
    return slope, least, most


def unit_bounds(network: Network, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """Bounds on every unit before its activation, the scores last, for finite bounds on the network's columns."""
    units = Units.of(network)
    low, high = (np.concatenate([side, units.bias]) for side in (lower, upper))
    substitute_back(units, low, high)
    return low[len(lower) :], high[len(lower) :]


@njit(cache=True, nogil=True)
def substitute_back(units: Units, low: Floats, high: Floats) -> None:
    """Fill in the units' bounds after those of the columns, as CROWN does (Zhang et al. 2018), or by intervals."""
    starts, sources, weights, bias, kind, leak = units
    columns = len(low) - len(bias)
    lines = np.zeros((len(bias), 2, 2))  # The slope and the offset of a line above each unit, and of one below it.
    least, most, factor = low.copy(), high.copy(), np.zeros(len(low))
    for unit in range(len(bias)):
        for sign in (1.0, -1.0):
            interval = linear = sign * bias[unit]
            last = 0
            for entry in range(starts[unit], starts[unit + 1]):
                source, weight = sources[entry], sign * weights[entry]
                interval += max(weight * least[source], weight * most[source])
                factor[source] += weight
                last = max(last, source)
            for value in range(last, -1, -1):
                weight, factor[value] = factor[value], 0.0
                if weight != 0 and value < columns:
                    linear += max(weight * low[value], weight * high[value])
                elif weight != 0:
                    earlier, side = value - columns, int(weight < 0)
                    linear += weight * (lines[earlier, side, 0] * bias[earlier] + lines[earlier, side, 1])
                    weight *= lines[earlier, side, 0]
                    for entry in range(starts[earlier], starts[earlier + 1] if weight != 0 else 0):
                        factor[sources[entry]] += weight * weights[entry]
            (high if sign > 0 else low)[columns + unit] = sign * min(interval, linear)
        value = columns + unit
        low[value], high[value] = min(low[value], high[value]), max(low[value], high[value])  # Rounding may cross them.
        least[value], most[value] = image(kind[unit], leak[unit], low[value], high[value])
        slope, lines[unit, 1, 1], lines[unit, 0, 1] = band(kind[unit], leak[unit], low[value], high[value])
        lines[unit, 0, 0] = lines[unit, 1, 0] = slope
        if kind[unit] == RELU:
            lines[unit, 1, 0] = 1.0 if high[value] > -low[value] else leak[unit]

"""Linear bounds on activations, and the bounds on a network's units that follow from them."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from seasoned.compiling import inlined
from seasoned.embedding.direct.compiling import inner, kernel
from seasoned.predictors import Network
from seasoned.problem import Floats, Ints

IDENTITY, RELU, SIGMOID, TANH, SQUARE, SOFTPLUS = range(6)
KINDS = {"identity": IDENTITY, "relu": RELU, "sigmoid": SIGMOID, "tanh": TANH, "square": SQUARE}
BATCH = 32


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
        for layer in layers:
            layer.weights.sum_duplicates()  # That also sorts each row.
        return cls(
            np.cumsum(np.concatenate([[0], *(np.diff(layer.weights.indptr) for layer in layers)])),
            np.concatenate([layer.weights.indices for layer in layers], dtype=np.int64),
            np.concatenate([layer.weights.data for layer in layers]),
            np.concatenate([layer.bias for layer in layers]),
            np.repeat([KINDS[layer.activation] for layer in layers], sizes),
            np.repeat([float(layer.leak) for layer in layers], sizes),
        )


@inner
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


@inner
def image(kind: int, leak: float, low: float, high: float) -> tuple[float, float]:
    """The least and the most that the activation gives between `low` and `high`."""
    first, last = activate(kind, leak, low), activate(kind, leak, high)
    return 0.0 if kind == SQUARE and low < 0 < high else min(first, last), max(first, last)


@inner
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
    low, high = first_bounds(Units.of(network), lower, upper)
    return low[len(lower) :], high[len(lower) :]


def first_bounds(units: Units, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    """The bounds on the columns, followed by bounds on the units."""
    unknown = np.full(len(units.bias), np.inf)
    low, high = np.concatenate([lower, -unknown]), np.concatenate([upper, unknown])
    substitute_back(units, low, high, np.zeros((len(low), 4)), True)
    return low, high


@inner
def bent(kind: int, low: float, high: float) -> bool:
    """Whether the activation is other than one straight line between these bounds."""
    return low < 0 < high if kind == RELU else kind != IDENTITY and low < high


@kernel
def substitute_back(units: Units, low: Floats, high: Floats, lines: Floats, thorough: bool) -> None:
    """Narrow the bounds of the bent units as CROWN does (Zhang et al. 2018), or if `thorough` of all, and by intervals.

    `lines` gets the slope and the offset of a line above each unit's activation, then those of a line below.
    """
    starts, sources, weights, bias, kind, leak = units
    columns = at = len(low) - len(bias)
    factors, reached = np.zeros((len(low), 2 * BATCH)), np.zeros(len(low), np.bool_)
    batch, sums = np.zeros(BATCH, np.int64), np.zeros(2 * BATCH)
    while at < len(low):
        first, count = at, 0  # A batch of units that do not read one another. Each has a lane, and so has its negative.
        while at < len(low) and count < BATCH:
            entries = range(starts[at - columns], starts[at - columns + 1])
            if len(entries) and sources[entries.stop - 1] >= first:
                break
            if thorough or bent(kind[at - columns], low[at], high[at]):
                least = most = bias[at - columns]
                batch[count], sums[2 * count], sums[2 * count + 1] = at, most, -least
                for entry in entries:
                    source, weight = sources[entry], weights[entry]
                    factors[source, 2 * count], factors[source, 2 * count + 1], reached[source] = weight, -weight, True
                    if thorough:
                        ends = low[source], high[source]
                        ends = (
                            ends if source < columns else image(kind[source - columns], leak[source - columns], *ends)
                        )
                        least += min(weight * ends[0], weight * ends[1])
                        most += max(weight * ends[0], weight * ends[1])
                if thorough:
                    low[at], high[at] = least, most
                count += 1
            at += 1
        lanes = (2 * count + 15) // 16 * 16  # Whole vectors are faster than a ragged end.
        for value in range(first - 1 if count else -1, -1, -1):
            if reached[value] and value < columns:
                middle, radius = low[value] / 2 + high[value] / 2, high[value] / 2 - low[value] / 2
                for j in range(lanes):
                    sums[j] += factors[value, j] * middle + abs(factors[value, j]) * radius
            elif reached[value]:
                unit, (up, above, down, below) = value - columns, lines[value]
                for j in range(lanes):
                    factor = factors[value, j]
                    factors[value, j] = sloped = factor * (up if factor > 0 else down)
                    sums[j] += sloped * bias[unit] + factor * (above if factor > 0 else below)
                for entry in range(starts[unit], starts[unit + 1] if up != 0 else 0):
                    source, weight = np.uint64(sources[entry]), weights[entry]
                    reached[source] = True
                    for j in range(lanes):
                        factors[source, j] += weight * factors[value, j]
            for j in range(lanes * reached[value]):
                factors[value, j] = 0.0
            reached[value] = False
        for j in range(count):
            narrow(low, high, batch[j], -sums[2 * j + 1], sums[2 * j])
        for value in range(first, at):
            unit = value - columns
            slope, lines[value, 3], lines[value, 1] = band(kind[unit], leak[unit], low[value], high[value])
            lines[value, 0] = lines[value, 2] = slope
            if kind[unit] == RELU and low[value] < 0 < high[value]:
                lines[value, 2] = 1.0 if high[value] > -low[value] else leak[unit]


@inner
def narrow(low: Floats, high: Floats, at: int, least: float, most: float) -> None:
    """Intersect with these bounds, without letting rounding cross the two."""
    low[at] = min(max(low[at], least), high[at])
    high[at] = max(min(high[at], most), low[at])


@inlined
def weighted_sum(units: Units, unit: int, values: Floats) -> float:
    """The unit before its activation."""
    total = units.bias[unit]
    for entry in range(np.uint64(units.starts[unit]), np.uint64(units.starts[unit + 1])):
        total += units.weights[entry] * values[np.uint64(units.sources[entry])]
    return total

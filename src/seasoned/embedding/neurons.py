"""The neuron constraint: bounds flow from a network's inputs to its outputs and back.

`low` and `high` bound the network's columns, and then each unit before its activation. They are tightened in place.
"""

from __future__ import annotations

import math

import numpy as np

from seasoned.compiling import inner, kernel
from seasoned.embedding.direct.relaxation import IDENTITY, RELU, SIGMOID, SQUARE, TANH, Units, activate, image
from seasoned.predictors import Network
from seasoned.problem import Floats, Ints

COLUMN = -1  # Its kind, which `activate` takes for the identity.
SLACK = 1e-9  # Each derived bound gives way by this share, for the rounding in its sums.
DEFLECTION = 0.5


def neurons_of(network: Network) -> Units:
    """Its units, after one for each column that reads nothing, so that one place indexes every array."""
    units, room = Units.of(network), (int(network.starts[0]), 0)
    padded = {name: np.pad(getattr(units, name), room) for name in ("starts", "bias", "leak")}
    return units._replace(**padded, kind=np.pad(units.kind, room, constant_values=COLUMN))


@kernel
def propagate(net: Units, low: Floats, high: Floats, targets: Ints, steps: int) -> bool:
    """Sweep, bound each target by `steps` of the Lagrangian, and sweep again. False if no point is left."""
    if not _sweep(net, low, high):
        return False
    for target in targets:
        for sign in (1.0, -1.0):
            _lagrangian(net, low, high, target, sign, steps)
        if (low > high).any():
            return False
    return _sweep(net, low, high)


@inner
def _preimage(kind: int, leak: float, least: float, most: float) -> tuple[float, float]:
    """Bounds on what gives a value between these."""
    if kind == RELU:
        if leak:
            return min(least, least / leak), min(most, most / leak)
        return least if least > 0 else -np.inf, max(most, 0)
    if kind == SQUARE:
        return -math.sqrt(max(most, 0)), math.sqrt(max(most, 0))
    if kind in (IDENTITY, COLUMN):
        return least, most
    stretch = 2 if kind == SIGMOID else 1
    least, most = stretch * least - (stretch - 1), stretch * most - (stretch - 1)
    edge = 1 - 1e-6  # Nearer the asymptote, rounding decides.
    return (
        stretch * math.atanh(min(least, edge)) if least > -edge else -np.inf,
        stretch * math.atanh(max(most, -edge)) if most < edge else np.inf,
    )


@inner
def _sweep(net: Units, low: Floats, high: Floats) -> bool:
    """Interval arithmetic through each neuron, forwards and then backwards."""
    count, first = len(low), (net.kind == COLUMN).sum()
    least, most, bottom, top = low.copy(), high.copy(), net.bias.copy(), net.bias.copy()
    for unit in range(first, count):
        size = abs(net.bias[unit])
        for entry in range(net.starts[unit], net.starts[unit + 1]):
            one, other = net.weights[entry] * least[net.sources[entry]], net.weights[entry] * most[net.sources[entry]]
            bottom[unit] += min(one, other)
            top[unit] += max(one, other)
            size += max(abs(one), abs(other))
        bottom[unit] -= SLACK * size
        top[unit] += SLACK * size
        low[unit], high[unit] = max(low[unit], bottom[unit]), min(high[unit], top[unit])
        least[unit], most[unit] = image(net.kind[unit], net.leak[unit], low[unit], high[unit])
    floor, ceiling = least.copy(), most.copy()
    for unit in range(count - 1, -1, -1):
        if floor[unit] > least[unit] or ceiling[unit] < most[unit]:
            one, other = _preimage(net.kind[unit], net.leak[unit], floor[unit], ceiling[unit])
            low[unit], high[unit] = max(low[unit], one), min(high[unit], other)
        if low[unit] > high[unit]:
            return False
        fall, rise = top[unit] - low[unit], high[unit] - bottom[unit]  # What one term may give up, or gain.
        for entry in range(net.starts[unit], net.starts[unit + 1]):
            source, weight = net.sources[entry], net.weights[entry]
            if weight:
                floor[source] = max(floor[source], most[source] - (fall if weight > 0 else rise) / abs(weight))
                ceiling[source] = min(ceiling[source], least[source] + (rise if weight > 0 else fall) / abs(weight))
    return True


@inner
def _peak(kind: int, leak: float, gain: float, price: float, low: float, high: float) -> tuple[float, float]:
    """The maximum of `gain * f(z) - price * z`, and where it is: at an end, at the kink, or where the slope is 0."""
    turn, ratio = 0.0, price / gain if gain else 0.0
    if kind == SQUARE:
        turn = ratio / 2
    elif kind in (SIGMOID, TANH):
        stretch = 2 if kind == SIGMOID else 1
        if 1e-15 < ratio * stretch**2 < 1:
            turn = math.copysign(stretch * math.atanh(math.sqrt(1 - ratio * stretch**2)), gain)
    best, place = -np.inf, low
    for z in (min(max(turn, low), high), low, high):
        value = gain * activate(kind, leak, z) - price * z
        if value > best:
            best, place = value, z
    return best, place


@inner
def _lagrangian(net: Units, low: Floats, high: Floats, target: int, sign: float, steps: int) -> None:
    """Lombardi and Gualandi (2016): bound `sign` times the target with each neuron's sum priced, and not enforced.

    That leaves one problem of one variable for each column and each neuron. Deflected subgradient steps lower the
    bound, from prices that follow the chords of the activations. A linear unit keeps its exact price.
    """
    prices, direction, places, values = np.zeros((4, target + 1))
    prices[target] = sign
    best, other_end = (high[target], low[target]) if sign > 0 else (-low[target], -high[target])
    linear = (net.kind == IDENTITY) | (low >= high) | ((net.kind == RELU) & ((low >= 0) | (high <= 0)))
    first, pace, lowest = (net.kind == COLUMN).sum(), 0.2, np.inf
    for step in range(steps + 1):
        gains, bound, size = np.zeros(target + 1), 0.0, 0.0
        for unit in range(target, -1, -1):
            kind, leak, span = net.kind[unit], net.leak[unit], high[unit] - low[unit]
            if first <= unit < target and (step == 0 or linear[unit]):
                rise = activate(kind, leak, high[unit]) - activate(kind, leak, low[unit])
                prices[unit] = gains[unit] * rise / span if span > 0 else 0.0
            peak, places[unit] = _peak(kind, leak, gains[unit], prices[unit], low[unit], high[unit])
            term = prices[unit] * net.bias[unit] + (peak if unit < target else 0)
            bound, size = bound + term, size + abs(term)
            if prices[unit]:
                for entry in range(net.starts[unit], net.starts[unit + 1]):
                    gains[net.sources[entry]] += prices[unit] * net.weights[entry]
        bound += SLACK * size
        pace, lowest, best = pace * (1.2 if bound < lowest else 0.5), min(bound, lowest), min(bound, best)
        room = bound - other_end
        if room < 0:
            break
        for column in range(first):  # A column far from its best end would cost more than there is room for.
            if gains[column] > 0:
                low[column] = max(low[column], high[column] - room / gains[column])
            elif gains[column] < 0:
                high[column] = min(high[column], low[column] - room / gains[column])
        for unit in range(target):
            total = net.bias[unit]
            for entry in range(net.starts[unit], net.starts[unit + 1]):
                total += net.weights[entry] * values[net.sources[entry]]
            if unit >= first and linear[unit]:
                places[unit] = total
            elif unit >= first:
                direction[unit] = DEFLECTION * direction[unit] + (1 - DEFLECTION) * (total - places[unit])
            if net.kind[unit] == RELU and linear[unit]:
                values[unit] = places[unit] * (1 if low[unit] >= 0 else net.leak[unit])
            else:
                values[unit] = activate(net.kind[unit], net.leak[unit], places[unit])
        norm = (direction**2).sum()
        if not norm:
            break
        prices -= pace * room / norm * direction
    if sign > 0:
        high[target] = best
    else:
        low[target] = -best

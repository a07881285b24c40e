"""Numerical kernels in which each variable has its own number of mantissa bits, with their dependency graphs."""

import numpy as np
from scipy.special import ndtr


def convolution(keep, rng):
    signal, taps, total = keep("signal", rng.uniform(0, 1, 80)), keep("taps", rng.normal(0.2, 0.3, 16)), 0
    for at in range(16):
        total = keep("total", total + keep("product", signal[:, at : at + 64] * taps[:, [at]]))
    return keep("result", total * keep("gain", np.array([1 / 3.7])))


def correlation(keep, rng):
    data = keep("data", rng.normal(5, 1, (24, 6)) + rng.normal(size=(24, 1)))
    centred = keep("centred", data - keep("mean", data.mean(axis=1, keepdims=True)))
    deviation = keep("deviation", np.sqrt(keep("square", centred**2).mean(axis=1, keepdims=True) + 1e-6))
    scaled, total = keep("scaled", centred / deviation), 0
    for row in range(24):
        total = keep("total", total + keep("product", scaled[:, row, :, None] * scaled[:, row, None]))
    return total / 24


def black_scholes(keep, rng):
    spot, strike = keep("spot", rng.uniform(80, 120, 64)), keep("strike", rng.uniform(80, 120, 64))
    years, volatility = keep("years", rng.uniform(0.3, 2, 64)), keep("volatility", rng.uniform(0.1, 0.5, 64))
    spread, moneyness = keep("spread", volatility * np.sqrt(years)), keep("moneyness", np.log(spot / strike))
    upper = keep("upper", (moneyness + 0.03 * years) / spread + spread / 2)
    lower, discounted = keep("lower", upper - spread), keep("discounted", strike * np.exp(-0.03 * years))
    held, owed = keep("held", spot * ndtr(upper)), keep("owed", discounted * ndtr(lower))
    return keep("price", held - owed)


# An edge runs from each operand to the variable that it is computed into.
KERNELS = {
    "convolution": (convolution, "signal>product taps>product product>total total>result gain>result"),
    "correlation": (
        correlation,
        "data>mean data>centred mean>centred centred>square square>deviation centred>scaled deviation>scaled "
        "scaled>product product>total",
    ),
    "black-scholes": (
        black_scholes,
        "volatility>spread years>spread spot>moneyness strike>moneyness moneyness>upper years>upper spread>upper "
        "upper>lower spread>lower strike>discounted years>discounted spot>held upper>held discounted>owed lower>owed "
        "held>price owed>price",
    ),
}


def graph(name):
    return [tuple(edge.split(">")) for edge in KERNELS[name][1].split()]


def variables(name):
    return list(dict.fromkeys(variable for edge in graph(name) for variable in edge))


def digits(name, bits, inputs=0):
    """The correct decimal digits of the kernel's result on the random inputs of this seed.

    `bits` has a number for each variable, or a column of them for many runs at once.
    """
    computed = {head for _, head in graph(name)}

    def run(precision):
        def keep(variable, values):
            """The values as a float with the variable's mantissa holds them. The first axis is the run."""
            values = values if variable in computed else values[None]
            shift = np.reshape(np.asarray(precision[variable]), (-1,) + (1,) * (values.ndim - 1))
            mantissa, exponent = np.frexp(values)
            return np.ldexp(np.round(np.ldexp(mantissa, shift)), exponent - shift)

        result = KERNELS[name][0](keep, np.random.default_rng(inputs))
        return result.reshape(len(result), -1)

    exact = run(dict.fromkeys(variables(name), 53))
    return -np.log10(np.linalg.norm(run(bits) - exact, axis=1) / np.linalg.norm(exact) + 1e-16)

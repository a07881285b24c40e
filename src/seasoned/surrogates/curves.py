"""Functions of one input, as networks of linear pieces."""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors import Predictor
from seasoned.predictors.importers.frame import Frame
from seasoned.predictors.importers.graph import Graph, Tensor
from seasoned.problem import Floats
from seasoned.surrogates.checks import check_count
from seasoned.surrogates.space import Space, check_space

Curve = Callable[[Floats], Floats]


def additive(space: Space, curves: Mapping[str, Curve], *, constant: float = 0.0, pieces: int = 32) -> Predictor:
    """A model whose form you know, as a predictor: a constant plus a function of each of some numeric inputs.

    Each of the `curves` takes an array of its input's values. It is followed in `pieces` over the input's range, which
    is exact for a range of no more whole numbers than that.
    """
    graph = Graph(Frame(inputs=check_space(space).inputs))
    x, parts = graph.replay(space.network), []
    for name, curve in curves.items():
        if space.coded[column := space.box.starts[space.identity.position(name)]] or not callable(curve):
            raise InputError(f"{name} has categories, or its curve is no function. Give functions of numeric inputs.")
        parts.append(in_pieces(graph, x, space, column, curve, pieces))
    whole = graph.linear([*parts, x], [np.append(np.ones(len(parts)), np.zeros(len(x.bias)))], constant)
    return Predictor(space.inputs, graph.network(whole))


def in_pieces(graph: Graph, x: Tensor, space: Space, column: int, curve: Curve, pieces: int) -> Tensor:
    low, high = space.box.lower[column], space.box.upper[column]

    def heights(at: Floats) -> Floats:
        if not np.isfinite(values := curve(at) + np.zeros(len(at))).all():
            raise InputError(f"The curve of {space.keys[column]} is not finite from {low:g} to {high:g}. Narrow that.")
        return values

    if check_count(pieces, "pieces") >= high - low and (space.box.integer[column] or low == high):
        knots = np.linspace(low, high, round(high - low) + 1)
    else:
        fine = np.linspace(low, high, 200 * pieces)
        # Knots stand closer where the curve bends more, which evens out the pieces' errors.
        bends = np.cumsum(np.sqrt(np.abs(np.diff(heights(fine), 2))) + 1e-300)
        knots = np.unique([low, *np.interp(np.arange(1, pieces) / pieces, bends / bends[-1], fine[1:-1]), high])
    own, values = x.take(np.array([column])), heights(knots)
    if len(knots) == 1:
        return graph.linear([own], [[0.0]], values[0])
    hinges = graph.activate(graph.linear([own], np.ones((len(knots) - 1, 1)), -knots[:-1]), "relu")
    return graph.linear([hinges], [np.diff(np.diff(values) / np.diff(knots), prepend=0)], values[0])

"""Short algebraic models, by best-subset regression over simple functions, as in ALAMO (Cozad et al. 2014)."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from itertools import combinations, permutations
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors import Predictor
from seasoned.predictors.importers.frame import Frame
from seasoned.predictors.importers.graph import Graph, Tensor
from seasoned.problem import Floats
from seasoned.surrogates.checks import check_count, numbers_of, table_of
from seasoned.surrogates.curves import in_pieces
from seasoned.surrogates.space import Space, check_space
from seasoned.surrogates.subsets import best_subsets

MOST_FUNCTIONS = 2000
# How each is written, what it is, and whether it suits a column with these ends.
SHAPES: dict[str, tuple[Callable[[Floats], Floats], Callable[[float, float], bool]]] = {
    "{}": (np.positive, lambda low, high: True),
    "{}^2": (np.square, lambda low, high: True),
    "{}^3": (lambda x: x**3, lambda low, high: True),
    "sqrt({})": (np.sqrt, lambda low, high: low >= 0),
    "log({})": (np.log, lambda low, high: low > 0),
    "exp({})": (np.exp, lambda low, high: low > -20 and high < 20),
    "{}^-1": (np.reciprocal, lambda low, high: low > 0 or high < 0),
}

Basis = tuple[tuple[int, str], ...]  # A product of one or two shapes, each of a column.


@dataclass(frozen=True, eq=False)
class Algebraic:
    """A short formula, which `str` gives. It is `exhaustive` if no other functions, as many, fit better."""

    space: Space = field(repr=False)
    terms: dict[Basis, float]
    constant: float
    exhaustive: bool

    def __str__(self) -> str:
        names = [f"({key[0]} == {key[1]})" if isinstance(key, tuple) else key for key in self.space.keys]
        products = (" * ".join(shape.format(names[column]) for column, shape in basis) for basis in self.terms)
        terms = (
            f" {'+-'[factor < 0]} {abs(factor):.6g} * {text}"
            for factor, text in zip(self.terms.values(), products, strict=True)
        )
        return f"{self.constant:.6g}{''.join(terms)}"

    def predict(self, rows: Any) -> Floats:
        """Its values at a table, a dict by name, or rows in order."""
        return _columns(list(self.terms), self.space.points(rows)) @ list(self.terms.values()) + self.constant

    def predictor(self, pieces: int = 32) -> Predictor:
        """As a network to embed. Products and squares are exact, and other shapes run in pieces over their range."""
        graph = Graph(Frame(inputs=self.space.inputs))
        x = graph.replay(self.space.network)

        def shaped(column: int, shape: str) -> Tensor:
            own = x.take(np.array([column]))
            if shape in ("{}", "{}^2"):
                return own if shape == "{}" else graph.activate(own, "square")
            return in_pieces(graph, x, self.space, column, SHAPES[shape][0], pieces)

        parts = [reduce(graph.product, (shaped(*factor) for factor in basis)) for basis in self.terms]
        whole = graph.linear([*parts, x], [[*self.terms.values(), *np.zeros(len(x.bias))]], self.constant)
        return Predictor(self.space.inputs, graph.network(whole))


def algebraic(rows: Any, values: Any, *, space: Space | None = None, most_terms: int = 12) -> Algebraic:
    """A formula for the `values` of the `rows`, with up to `most_terms` terms.

    It takes the best subset of each size, until the corrected Akaike criterion worsens.
    The functions are powers, roots, logarithms and exponentials of each input, and the products and ratios of pairs,
    as far as they are defined all over the `space`.
    """
    table = table_of(rows)
    space, count, values = check_space(space or Space.of(table)), len(table), numbers_of(values, len(table))
    if count < 5:
        raise InputError(f"There are only {count} rows. Give 5 or more.")
    bases = _bases(space)
    with np.errstate(all="ignore"):
        columns = _columns(bases, space.points(table))
    if not np.isfinite(columns).all():
        raise InputError("Some rows lie outside the space's ranges, or are huge. Leave them out.")

    def fitted(subset: tuple[int, ...], exhaustive: bool) -> tuple[float, Algebraic]:
        own = columns[:, subset] - columns[:, subset].mean(axis=0)
        factors = np.linalg.lstsq(own / own.std(axis=0), values - values.mean())[0] / own.std(axis=0)
        rest, size = values - columns[:, subset] @ factors, len(subset) + 1
        error = rest.var() + 1e-14 * values.var() + 1e-300  # An exact fit must not go on to fit its rounding.
        terms = {bases[place]: factor for place, factor in zip(subset, factors.tolist(), strict=True)}
        criterion = count * math.log(error) + 2 * size * count / (count - size - 1)
        return criterion, Algebraic(space, terms, float(rest.mean()), exhaustive)

    least, model = fitted((), True)
    for _, subset in zip(
        range(min(check_count(most_terms, "most_terms"), count - 3)), best_subsets(columns, values), strict=False
    ):
        criterion, larger = fitted(*subset)
        if criterion >= least:
            break
        least, model = criterion, larger
    return model


def _bases(space: Space) -> list[Basis]:
    box, varied = space.box, np.flatnonzero(space.box.lower < space.box.upper).tolist()
    binary = box.integer & (space.widths == 1)  # Every function of two values is a line.
    singles = [
        (column, shape)
        for column in varied
        for shape, (_, suits) in SHAPES.items()
        if shape == "{}" or (not binary[column] and suits(box.lower[column], box.upper[column]))
    ]
    bases: list[Basis] = [(each,) for each in singles]
    bases += [((one, "{}"), (other, "{}")) for one, other in combinations(varied, 2)]
    bases += [((one, "{}"), (other, "{}^-1")) for one, other in permutations(varied, 2) if (other, "{}^-1") in singles]
    if len(bases) > MOST_FUNCTIONS:
        raise InputError(
            f"These inputs give {len(bases):,} functions, and {MOST_FUNCTIONS:,} can be tried. Give fewer."
        )
    return bases


def _columns(bases: list[Basis], points: Floats) -> Floats:
    products = [np.prod([SHAPES[shape][0](points[:, column]) for column, shape in basis], axis=0) for basis in bases]
    return np.reshape(products, (len(bases), len(points))).T

"""The parts of a model that are not linear rows, each a typed block of arrays.

Leaving out any block but `QuadraticObjective` relaxes the model.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from seasoned.problem.sparse import Floats, Ints, Mask, SparseRows


def excess(value: Floats, lower: Floats, upper: Floats, unit: float = 1) -> Floats:
    """How far each value lies outside its range: absolute up to a size of `unit`, and in proportion beyond."""
    return np.maximum(np.maximum(lower - value, value - upper), 0) / np.maximum(np.abs(value) / unit, 1)


@dataclass(frozen=True, eq=False)
class Sos:
    """Special ordered sets. Each row of `members` is a set, with the weights that order it as values."""

    label: ClassVar[str] = "SOS"
    names: Sequence[str]
    types: Ints  # 1: at most one member is not zero. 2: at most two, and they are neighbours.
    members: SparseRows

    def violations(self, x: Floats) -> Floats:
        found = np.zeros(len(self.types))
        for index, span in enumerate(self.types):
            columns, weights = self.members.row(index)
            sizes = np.abs(x[columns[np.argsort(weights, kind="stable")]])
            if len(sizes) > span:
                first = np.convolve(sizes, np.ones(span), "valid").argmax()
                found[index] = np.delete(sizes, slice(first, first + span)).max()
        return found


@dataclass(frozen=True, eq=False)
class Indicators:
    """Rows that hold only while the binary column in `switches` equals `active`."""

    label: ClassVar[str] = "indicator row"
    names: Sequence[str]
    switches: Ints
    active: Mask
    matrix: SparseRows
    lower: Floats
    upper: Floats

    def violations(self, x: Floats) -> Floats:
        return excess(self.matrix @ x, self.lower, self.upper) * ((x[self.switches] > 0.5) == self.active)


@dataclass(frozen=True, eq=False)
class SemiContinuous:
    """Columns that are 0 or lie between `lower` and `upper`. The problem's own bounds span both cases."""

    label: ClassVar[str] = "semi-continuous column"
    names: Sequence[str]
    columns: Ints
    lower: Floats
    upper: Floats

    def violations(self, x: Floats) -> Floats:
        values = x[self.columns]
        return np.minimum(np.abs(values), excess(values, self.lower, self.upper))


@dataclass(frozen=True, eq=False)
class Products:
    """The terms `values * x[first] * x[second]`, with no factor of a half."""

    first: Ints
    second: Ints
    values: Floats

    def terms(self, x: Floats) -> Floats:
        return self.values * x[self.first] * x[self.second]


@dataclass(frozen=True, eq=False)
class QuadraticObjective:
    """Products that are added to the objective."""

    label: ClassVar[str] = "quadratic objective"
    names: ClassVar[Sequence[str]] = ()
    products: Products

    def violations(self, x: Floats) -> Floats:
        return np.zeros(0)


@dataclass(frozen=True, eq=False)
class QuadraticRows:
    """Rows with a linear part in `matrix`, and products. `rows` gives the row of each product."""

    label: ClassVar[str] = "quadratic row"
    names: Sequence[str]
    matrix: SparseRows
    rows: Ints
    products: Products
    lower: Floats
    upper: Floats

    def violations(self, x: Floats) -> Floats:
        activity = self.matrix @ x + np.bincount(self.rows, self.products.terms(x), len(self.matrix))
        return excess(activity, self.lower, self.upper)


# Each is convex or concave on either side of zero.
CURVES: dict[str, Callable[[Floats], Floats]] = {
    "sigmoid": lambda z: np.exp(-np.logaddexp(0, -z)),
    "tanh": np.tanh,
    "square": np.square,
    "exp": np.exp,
    "softplus": lambda z: np.logaddexp(0, z),
    "signed_square": lambda z: z * np.abs(z),
}


@dataclass(frozen=True, eq=False)
class Curves:
    """Each column in `results` is one of the `CURVES` of its column in `arguments`."""

    label: ClassVar[str] = "smooth function"
    names: Sequence[str]
    function: str
    arguments: Ints
    results: Ints

    def violations(self, x: Floats) -> Floats:
        wanted = CURVES[self.function](x[self.arguments])
        return excess(x[self.results], wanted, wanted)


Block = Sos | Indicators | SemiContinuous | QuadraticObjective | QuadraticRows | Curves


def columns_in(block: Block) -> Ints:
    """The columns that a block reads, some of them repeatedly."""
    match block:
        case Sos():
            return block.members.columns
        case Indicators():
            return np.concatenate([block.switches, block.matrix.columns])
        case SemiContinuous():
            return block.columns
        case QuadraticObjective():
            return np.concatenate([block.products.first, block.products.second])
        case QuadraticRows():
            return np.concatenate([block.matrix.columns, block.products.first, block.products.second])
        case Curves():
            return np.concatenate([block.arguments, block.results])

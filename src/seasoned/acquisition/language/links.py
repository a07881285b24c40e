"""Measures that relate cells to each other: references, differences, and two lines side by side."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from seasoned.acquisition.language.frame import Array
from seasoned.acquisition.language.measures import (
    COMPARISONS,
    Distinct,
    Extremes,
    Measure,
    Modeller,
    Number,
    halves,
    multiplicity,
    numbers,
)
from seasoned.acquisition.language.spans import Flags, Ints, Span


class Property(Measure):
    """A measure that counts faults, of which none is allowed."""

    sides = ()

    @abstractmethod
    def faults(self, x: Ints) -> Flags: ...

    def of(self, x: Ints) -> Extremes:
        count = self.faults(x).sum(axis=-1)
        return count, count


@dataclass(frozen=True)
class Pairing(Property):
    """Each cell names a position, counted from `base`, which names it back: with the other sign, if `signed`."""

    base: int
    signed: bool
    idle: bool = False  # Whether a cell may have no partner, shown by `base - 1` or, unsigned, by naming itself.

    def faults(self, x: Ints) -> Flags:
        own = np.arange(x.shape[-1])
        partner = (np.abs(x) if self.signed else x) - self.base
        reply = np.take_along_axis(x, np.clip(partner, 0, len(own) - 1), axis=-1)
        answered = reply == (own + self.base) * (-np.sign(x) if self.signed else 1)
        answered &= (partner >= 0) & (partner < len(own))
        return ~(answered | (partner == -1)) if self.idle else ~answered | (partner == own)

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        signs = (1, -1) if self.signed else (1,)
        for own, cell in enumerate(cells):
            others = [other for other in range(len(cells)) if other != own or (self.idle and not self.signed)]
            allowed = [sign * (other + self.base) for other in others for sign in signs]
            allowed += [self.base - 1] if self.idle else []
            yield model.within(model.among(cell, Span.of(allowed)), Span.only(1))
            for other, sign in product(range(own), signs):
                names = model.among(cell, Span.only(sign * (other + self.base)))
                named = model.among(cells[other], Span.only((-sign if self.signed else 1) * (own + self.base)))
                yield model.within(names - named, Span.only(0))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        roles = f", one as {array.sides[0]} and one as {array.sides[1]}" if array.sides else ", with the other sign"
        idle = ", or have no partner" if self.idle else ""
        return f"the cells form pairs that name each other{roles if self.signed else ''}{idle}"

    def blame(self, x: Ints, span: Span) -> Flags:
        return self.faults(x)


@dataclass(frozen=True)
class Steps(Property):
    """Differences between cells `lag` apart, or between any two with a lag of 0, that occur more than once."""

    lag: int
    absolute: bool

    def _ends(self, length: int) -> tuple[Ints, Ints]:
        first = np.arange(max(length - self.lag, 0))
        return (first, first + self.lag) if self.lag else np.triu_indices(length, 1)

    def faults(self, x: Ints) -> Flags:
        first, second = self._ends(x.shape[-1])
        steps = x[..., second] - x[..., first]
        return np.diff(np.sort(np.abs(steps) if self.absolute else steps, axis=-1)) == 0

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        steps = [model.number(cells[b]) - model.number(cells[a]) for a, b in zip(*self._ends(len(cells)), strict=True)]
        if len(steps) > 1:
            yield model.different([model.apply("abs", step) for step in steps] if self.absolute else steps)

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        between = {0: "any two cells", 1: "neighbours"}.get(self.lag, f"cells {self.lag} apart")
        return f"the {'distances' if self.absolute else 'differences'} between {between} all differ"


@dataclass(frozen=True)
class Triangle(Property):
    """`Steps` at every lag, each by itself."""

    def faults(self, x: Ints) -> Flags:
        return np.concatenate([Steps(lag, False).faults(x) for lag in range(1, max(x.shape[-1], 2))], axis=-1)

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        for lag in range(1, len(cells)):
            yield from Steps(lag, False).conditions(model, cells, span)

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        return "the differences between cells that are equally far apart all differ"


@dataclass(frozen=True)
class Combinations(Measure):
    """How often the commonest combination of values occurs in two lines side by side."""

    sides = ("high",)

    def of(self, x: Ints) -> Extremes:
        first, second = halves(x.astype(np.int64))
        most = multiplicity((first << 32) + second)
        return np.full_like(most, x.shape[-1]), most

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        first, second = (half.tolist() for half in halves(np.array(cells)))
        if span.high == 1:
            width = int(np.ptp(model.domain(second[0]).values)) + 1
            yield model.different(list(width * numbers(model, first) + numbers(model, second)))
            return
        for a, b in product(model.domain(first[0]).values, model.domain(second[0]).values):
            both = [
                model.among(i, Span.only(a)) + model.among(j, Span.only(b)) for i, j in zip(first, second, strict=True)
            ]
            yield model.within(
                sum(model.truth([model.within(count, Span(low=2))]) for count in both), Span(high=span.high)
            )

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        often = "twice" if span.high == 1 else f"over {span.high} times"
        return f"side by side, no combination of two values occurs {often}"


@dataclass(frozen=True)
class Overlap(Number):
    """The scalar product of two lines."""

    def value(self, x: Ints) -> Ints:
        return np.einsum("...i,...i", *halves(x.astype(np.int64)))

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        return sum(model.apply("product", a, b) for a, b in zip(*halves(numbers(model, cells)), strict=True))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        return f"the scalar product is {span.words()}"


@dataclass(frozen=True)
class Lexical(Number):
    """-1, 0 or 1, as the first of two lines comes before, with or after the second in a dictionary."""

    def value(self, x: Ints) -> Ints:
        signs = np.sign(np.subtract(*halves(x)))
        return np.take_along_axis(signs, (signs != 0).argmax(axis=-1)[..., None], axis=-1)[..., 0]

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        order: Any = 0
        for difference in np.subtract(*halves(numbers(model, cells)))[::-1]:
            lead = 2 * difference + order  # A difference here outweighs the order of all that follows.
            order = model.truth([model.within(lead, Span(low=1))]) - model.truth([model.within(lead, Span(high=-1))])
        return order

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        return f"in dictionary order, the first is {COMPARISONS.get(span, span.words())} the second"


@dataclass(frozen=True)
class Lookup(Property):
    """The first cell is a position among the others, counted from `base`, and the cell there holds `target`."""

    base: int
    target: int

    def faults(self, x: Ints) -> Flags:
        place = x[..., :1] - self.base + 1
        found = np.take_along_axis(x, np.clip(place, 0, x.shape[-1] - 1), axis=-1)
        return (found != self.target) | (place < 1) | (place >= x.shape[-1])

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        yield model.within(model.number(cells[0]), Span(self.base, self.base + len(cells) - 2))
        for place, cell in enumerate(cells[1:], self.base):
            named, holds = model.among(cells[0], Span.only(place)), model.among(cell, Span.only(self.target))
            yield model.within(named - holds, Span(high=0))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        return f"the first names a position of the second, counted from {self.base}, that holds {self.target}"

    def blame(self, x: Ints, span: Span) -> Flags:
        return np.isin(np.arange(len(x)), [0, x[0] - self.base + 1])


@dataclass(frozen=True)
class Summary(Number):
    """The first cell minus the "max", the "min" or the number of "distinct" values of the others."""

    function: str

    def value(self, x: Ints) -> Ints:
        rest = x[..., 1:]
        if self.function == "distinct":
            return x[..., 0] - Distinct().value(rest)
        return x[..., 0] - {"max": np.max, "min": np.min}[self.function](rest, axis=-1)

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        if self.function == "distinct":
            return model.number(cells[0]) - Distinct().expression(model, cells[1:])
        return model.number(cells[0]) - model.apply(self.function, *numbers(model, cells[1:]))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        what = {"max": "largest", "min": "smallest", "distinct": "number of different values"}[self.function]
        if span in COMPARISONS:
            return f"{names[0]} is {COMPARISONS[span]} the {what} of the others"
        return f"{names[0]} minus the {what} of the others is {span.words()}"

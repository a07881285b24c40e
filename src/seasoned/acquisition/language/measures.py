"""Measures of a group of cells. Each can be computed on many examples at once, stated to a solver, and put in words."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from seasoned.acquisition.language.frame import Array
from seasoned.acquisition.language.spans import ONCE, SIGNS, Flags, Ints, Span
from seasoned.phrases import listing

Extremes = tuple[Ints, Ints]

MOST_KEYS = 2000  # With more values than this, cells are compared with each other, and not with each value.


class Modeller(Protocol):
    """What a measure needs of a solver. Expressions are the solver's own, with + and *."""

    def domain(self, cell: int) -> Span: ...
    def prefers_flags(self, cell: int) -> bool: ...
    def number(self, cell: int) -> Any: ...
    def among(self, cell: int, values: Span) -> Any: ...
    def within(self, expression: Any, span: Span) -> Any: ...
    def different(self, expressions: Sequence[Any]) -> Any: ...
    def truth(self, conditions: Sequence[Any]) -> Any: ...
    def apply(self, function: str, *expressions: Any) -> Any: ...


class Measure(ABC):
    order_free = False  # The order of the cells does not matter.
    grows = False  # It is at least as large on a group as on any part of it.
    stretches = False  # That is so at least for parts without gaps.
    sides: tuple[str, ...] = ("low", "high")  # The limits that make sense for it.

    @abstractmethod
    def of(self, x: Ints) -> Extremes:
        """The least and the most that it finds in each group. The last axis of `x` runs through a group's cells."""

    @abstractmethod
    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        """What must all be true for the measure to lie in the span."""

    @abstractmethod
    def words(self, span: Span, array: Array, names: list[str]) -> str:
        """`names` are what to call the cells of a group."""

    def blame(self, x: Ints, span: Span) -> Flags:
        """The cells at fault in one group that leaves the span."""
        return np.ones(len(x), bool)


class Number(Measure):
    """A measure with one value in each group."""

    @abstractmethod
    def value(self, x: Ints) -> Ints: ...

    @abstractmethod
    def expression(self, model: Modeller, cells: list[int]) -> Any: ...

    def of(self, x: Ints) -> Extremes:
        value = self.value(x)
        return value, value

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        return [model.within(self.expression(model, cells), span)]


def halves(x: Any) -> tuple[Any, Any]:
    return x[..., : x.shape[-1] // 2], x[..., x.shape[-1] // 2 :]


def numbers(model: Modeller, cells: list[int]) -> Any:
    """The cells' expressions in an array, so that the code for values serves for them too."""
    return np.fromiter(map(model.number, cells), object, len(cells))


def any_of(model: Modeller, flags: Iterable[Any]) -> Any:
    return model.truth([model.within(sum(flags), Span(low=1))])


@dataclass(frozen=True)
class Total(Number):
    """A weighted sum, or without weights a plain one. A term with a mark counts 1 where its cell holds that value."""

    weights: tuple[int, ...] = ()
    marks: tuple[int | None, ...] = ()

    @property
    def order_free(self) -> bool:  # type: ignore[override]
        return not self.weights

    def value(self, x: Ints) -> Ints:
        if self.marks:
            raw = np.array([mark is None for mark in self.marks])
            x = np.where(raw, x, x == [mark or 0 for mark in self.marks])
        return np.einsum("...i,i", x, np.array(self.weights or (1,) * x.shape[-1]))

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        terms = [
            model.number(cell) if mark is None else model.among(cell, Span.only(mark))
            for cell, mark in zip(cells, self.marks or (None,) * len(cells), strict=True)
        ]
        return sum(w * term for w, term in zip(self.weights, terms, strict=True)) if self.weights else sum(terms)

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        if self == DIFFERENCE and span in COMPARISONS:
            return f"{names[0]} is {COMPARISONS[span]} {names[1]}"
        if self.marks and None not in self.marks and (set(self.weights), span) == ({1}, Span(high=len(names) - 1)):
            facts = [f"{name} is {array.label(mark or 0)}" for name, mark in zip(names, self.marks, strict=True)]
            return f"never {listing(facts, most=20)}{' together' * (len(facts) > 1)}"
        if self.weights:
            marks = self.marks or (None,) * len(names)
            terms = [
                f"{'-' if weight < 0 else '+'} {f'{abs(weight)} x ' * (abs(weight) != 1)}"
                + (name if mark is None else f"({name} is {array.label(mark)})")
                for weight, name, mark in zip(self.weights, names, marks, strict=True)
            ]
            return f"{' '.join(terms).removeprefix('+ ')} is {span.words()}"
        if len(names) == 1:
            return f"the value is {array.among(span)}"
        return "the values are opposite" if (len(names), span) == (2, Span.only(0)) else f"the sum is {span.words()}"


DIFFERENCE = Total((1, -1))
_SIGN_WORDS = "equal to", "different from", "at most", "at least", "less than", "greater than"
COMPARISONS = dict(zip(SIGNS.values(), _SIGN_WORDS, strict=True))


@dataclass(frozen=True)
class Distance(Number):
    def value(self, x: Ints) -> Ints:
        return np.abs(x[..., 0] - x[..., 1])

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        return model.apply("abs", model.number(cells[0]) - model.number(cells[1]))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        return f"the distance between the values is {span.words()}"


@dataclass(frozen=True)
class Key:
    """What is compared of a cell: its value or size, in periods from an origin, plus a multiple of its position."""

    size: bool = False
    period: int = 1
    origin: int = 0
    slope: int = 0

    def __call__(self, x: Ints, positions: Any) -> Ints:
        x = np.abs(x) if self.size else x
        x = (x - self.origin) // self.period if self.period > 1 else x
        return x + self.slope * positions if self.slope else x

    def flags(self, model: Modeller, cells: list[int], ignored: int | None = None) -> list[list[Any]]:
        """For each key, whether each cell that can have it does."""
        flags = defaultdict(list)
        for position, cell in enumerate(cells):
            sharing, values = defaultdict(list), model.domain(cell).values
            for value, key in zip(values.tolist(), self(values, position).tolist(), strict=True):
                if value != ignored:
                    sharing[key].append(value)
            for key, alike in sharing.items():
                flags[key].append(model.among(cell, Span.of(alike)))
        return list(flags.values())

    def matches(self, model: Modeller, cells: list[int]) -> list[list[Any]]:
        """For each cell, whether each earlier one has its key."""
        keys = list(self.expressions(model, cells))
        return [[model.truth([model.within(key - k, Span.only(0))]) for k in keys[:n]] for n, key in enumerate(keys)]

    def expressions(self, model: Modeller, cells: list[int]) -> Iterator[Any]:
        for position, cell in enumerate(cells):
            term = model.apply("abs", model.number(cell)) if self.size else model.number(cell)
            term = model.apply("floor", term - self.origin, self.period) if self.period > 1 else term
            yield term + self.slope * position if self.slope else term

    def words(self, array: Array) -> str:
        if self.period > 1:
            return f"periods of {self.period} values (counted from {self.origin})"
        if self.slope:
            return f"values {'plus' if self.slope > 0 else 'minus'} their positions"
        return ("partners" if array.sides else "values without their sign") if self.size else "values"


def multiplicity(keys: Ints) -> Ints:
    """How often the commonest key occurs along the last axis."""
    if keys.shape[-1] == 2:
        return 1 + (keys[..., 0] == keys[..., 1])
    keys = np.sort(keys, axis=-1)
    most, same = np.ones(keys.shape[:-1], np.int64), keys[..., 1:] == keys[..., :-1]
    while same.any():
        most += same.any(axis=-1)
        same = same[..., 1:] & same[..., :-1]
    return most


@dataclass(frozen=True)
class Repeats(Measure):
    """How often the commonest key occurs. At most once is "all different"."""

    sides = ("high",)
    key: Key = Key()
    ignored: int | None = None

    @property
    def order_free(self) -> bool:  # type: ignore[override]
        return not self.key.slope

    @property
    def grows(self) -> bool:  # type: ignore[override]
        return not self.key.slope

    def _keys(self, x: Ints) -> Ints:
        positions = np.arange(x.shape[-1])
        keys = self.key(x, positions)
        return keys if self.ignored is None else np.where(x == self.ignored, (1 << 40) + positions, keys)

    def of(self, x: Ints) -> Extremes:
        most = multiplicity(self._keys(x))
        return np.full_like(most, x.shape[-1]), most

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        if span.high is None:
            return []
        if span.high == 1 and self.ignored is None and not model.prefers_flags(cells[0]):
            return [model.different(list(self.key.expressions(model, cells)))]
        if len(model.domain(cells[0])) > MOST_KEYS:
            excuses = [0 if self.ignored is None else model.among(cell, Span.only(self.ignored)) for cell in cells]
            rows = list(zip(self.key.matches(model, cells), excuses, strict=True))[1:]
            return [model.within(sum(same) - len(cells) * excuse, Span(high=span.high - 1)) for same, excuse in rows]
        flags = self.key.flags(model, cells, self.ignored)
        # Where the cells need all the room that there is, saying so makes proofs and searches far shorter.
        low = span.high if self.ignored is None and len(flags) * span.high == len(cells) else None
        return [model.within(sum(alike), Span(low, span.high)) for alike in flags]

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        what = self.key.words(array) + ("" if self.ignored is None else f" other than {array.label(self.ignored)}")
        return f"the {what} all differ" if span.high == 1 else f"none of the {what} occurs over {span.high} times"

    def blame(self, x: Ints, span: Span) -> Flags:
        _, which, counts = np.unique(self._keys(x), return_inverse=True, return_counts=True)
        return span.excludes(np.full(len(x), len(x)), counts[which])


ALL_DIFFERENT = Repeats(), ONCE


@dataclass(frozen=True)
class Distinct(Number):
    """The number of different keys."""

    key: Key = Key()
    order_free = True

    def value(self, x: Ints) -> Ints:
        return 1 + np.count_nonzero(np.diff(np.sort(self.key(x, 0), axis=-1)), axis=-1)

    def expression(self, model: Modeller, cells: list[int]) -> Any:
        if len(model.domain(cells[0])) > MOST_KEYS:
            return len(cells) - sum(any_of(model, same) for same in self.key.matches(model, cells)[1:])
        return sum(any_of(model, alike) for alike in self.key.flags(model, cells))

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        what = self.key.words(array)
        plain = {Span(high=1): f"the {what} are the same", Span(low=2): f"the {what} are not all the same"}
        return plain.get(span, f"the number of different {what} is {span.words()}")


@dataclass(frozen=True)
class Tally(Measure):
    """How often each of some values occurs."""

    values: Span
    order_free = True

    def of(self, x: Ints) -> Extremes:
        values, rows = self.values.values, x.reshape(-1, x.shape[-1])
        places = np.where(self.values.contains(rows), np.searchsorted(values, rows), len(values))
        places += np.arange(len(rows))[:, None] * (len(values) + 1)
        counts = np.bincount(places.ravel(), minlength=len(rows) * (len(values) + 1)).reshape(*x.shape[:-1], -1)
        return counts[..., :-1].min(axis=-1), counts[..., :-1].max(axis=-1)

    def conditions(self, model: Modeller, cells: list[int], span: Span) -> Iterable[Any]:
        for value in self.values.values:
            yield model.within(sum(model.among(cell, Span.only(value)) for cell in cells), span)

    def words(self, span: Span, array: Array, names: list[str]) -> str:
        return f"the number of cells with any one value ({array.among(self.values)}) is {span.words()}"

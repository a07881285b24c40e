"""The cells that rules speak of: arrays of whole numbers laid end to end, with the user's names for everything."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from seasoned.acquisition.language.spans import LARGEST, Ints, Span
from seasoned.errors import InputError
from seasoned.phrases import listing
from seasoned.tables import folded

MOST_CELLS = 100_000
AXES = {1: ("position",), 2: ("row", "column"), 3: ("layer", "row", "column")}


def as_shape(shape: Any) -> tuple[int, ...]:
    lengths = np.atleast_1d(shape)
    if lengths.ndim > 1 or (lengths.size and lengths.dtype.kind not in "iu"):
        raise InputError(f"{shape!r} is no shape. Give whole numbers, such as (9, 9).")
    return tuple(lengths.tolist())


@dataclass(frozen=True)
class Array:
    """One array of an example. Its cells hold whole numbers, which may stand for text."""

    shape: tuple[int, ...]
    domain: Span
    name: str = ""
    axes: tuple[str, ...] = ()
    ticks: tuple[tuple[str, ...], ...] = ()  # The labels along each axis.
    labels: tuple[str, ...] = ()  # The text that each value stands for.
    shares: tuple[float, ...] = ()  # How common each value is in the examples, for plans that look like them.
    sides: tuple[str, ...] = ()  # If values are row numbers signed by a role: the positive and the negative role.

    def __post_init__(self) -> None:
        if min(self.shape, default=1) < 1 or self.size > MOST_CELLS or len(self.shape) > 6:
            raise InputError(
                f"A table of shape {self.shape} is refused. Give 1 to {MOST_CELLS:,} cells on up to 6 axes."
            )
        low, high = self.domain.low, self.domain.high
        if low is None or high is None or not -LARGEST <= low <= high <= LARGEST:
            raise InputError(f"Values from {low} to {high} are refused. Scale them to within {LARGEST:,} of zero.")
        if self.labels and not 0 <= low <= high < len(self.labels):
            raise InputError("Some value has no label. Give one for each.")
        if self.ticks and tuple(map(len, self.ticks)) != self.shape:
            raise InputError(f"The labels along the axes do not fit the shape {self.shape}. Give one for each place.")

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def axis(self, axis: int) -> str:
        names = self.axes or AXES.get(len(self.shape))
        return names[axis] if names else f"index {axis + 1}"

    def tick(self, axis: int, index: int) -> str:
        return self.ticks[axis][index] if self.ticks else str(index + 1)

    def axis_labels(self, axis: int) -> list[str]:
        return [self.tick(axis, index) for index in range(self.shape[axis])]

    def label(self, value: int) -> str:
        return (self.labels[value] or "(empty)") if 0 <= value < len(self.labels) else str(value)

    def shown(self, values: Ints) -> Any:
        """Coded values as the user has them."""
        values = np.array(self.labels)[values] if self.labels else values
        return values if self.shape else values.item()

    def among(self, span: Span) -> str:
        """A set of values, as it follows "is"."""
        signs = {Span(low=1): 0, Span(high=-1): 1}
        if span in signs and not self.labels:
            return (self.sides or ("positive", "negative"))[signs[span]]
        if self.sides and span in (others := [Span(high=0), Span(low=0)]):
            return f"not {self.sides[others.index(span)]}"
        if span.low is None and span.high is None:
            return f"not {listing([self.label(value) for value in span.without], 'or')}"
        if span.low is not None and span.high is not None and (self.labels or len(span) <= 3):
            return listing([self.label(value) for value in span.values], "or")
        return span.words(self.label)


@dataclass(frozen=True)
class Frame:
    """All arrays of an example. Cells are numbered through them, so an example is a vector, called `x`."""

    arrays: tuple[Array, ...]

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum([0, *(array.size for array in self.arrays)])

    @property
    def size(self) -> int:
        return int(self.starts[-1])

    @property
    def shapes(self) -> list[tuple[int, ...]]:
        return [array.shape for array in self.arrays]

    @property
    def has_text(self) -> bool:
        return any(array.labels for array in self.arrays)

    @cached_property
    def domains(self) -> list[Span]:
        """That of each cell."""
        return [array.domain for array in self.arrays for _ in range(array.size)]

    def per_cell(self, values: Sequence[Any]) -> Any:
        """A value for each array, repeated for each of its cells."""
        return np.repeat(values, np.diff(self.starts), axis=0)

    def named(self, parts: Iterable[Any]) -> Any:
        """A part for each array, as users get them: by name, unless there is one array and it has none."""
        by_name = {array.name: part for array, part in zip(self.arrays, parts, strict=True)}
        return by_name.get("", by_name)

    def changed(self, number: int, **changes: Any) -> Frame:
        """With these changes to one array."""
        return Frame(tuple(replace(a, **changes) if n == number else a for n, a in enumerate(self.arrays)))

    def cells(self, array: int) -> Ints:
        """The numbers of an array's cells, in its shape."""
        return np.arange(*self.starts[array : array + 2]).reshape(self.arrays[array].shape)

    def owner(self, cell: int) -> int:
        return int(np.searchsorted(self.starts, cell, "right")) - 1

    def array_of(self, cell: int) -> Array:
        return self.arrays[self.owner(cell)]

    def index(self, cell: int) -> tuple[int, ...]:
        owner = self.owner(cell)
        return tuple(map(int, np.unravel_index(cell - self.starts[owner], self.arrays[owner].shape)))

    def name(self, cell: int) -> str:
        array = self.array_of(cell)
        ticks = ", ".join(array.tick(axis, index) for axis, index in enumerate(self.index(cell)))
        return f"{array.name}[{ticks}]" if ticks else array.name

    @cached_property
    def by_name(self) -> dict[str, list[int]]:
        """The cells that go by each folded name. There are several where labels repeat."""
        cells = defaultdict(list)
        for cell in range(self.size):
            cells[folded(self.name(cell))].append(cell)
        return dict(cells)

    def place(self, cells: Iterable[int]) -> str:
        """Where some cells are: as a row, a column or a box if they fill one, and otherwise one by one."""
        cells = list(dict.fromkeys(map(int, cells)))
        array = self.array_of(cells[0])
        if len(cells) > 2 and self.owner(min(cells)) == self.owner(max(cells)):
            indices = np.array([self.index(cell) for cell in cells])
            first, last = indices.min(axis=0), indices.max(axis=0)
            if np.prod(last - first + 1) == len(cells):
                parts = [
                    f"{array.axis(axis)} {array.tick(axis, a)}" + (f" to {array.tick(axis, b)}" if a != b else "")
                    for axis, (a, b) in enumerate(zip(first.tolist(), last.tolist(), strict=True))
                    if b - a + 1 < array.shape[axis]
                ]
                return ", ".join(filter(None, [array.name, *parts])) or "the whole table"
        return listing([self.name(cell) for cell in cells], most=20)

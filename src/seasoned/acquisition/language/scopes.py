"""Scopes: families of groups of cells. All but `Listed` and `Some` are formulas on indices, and fit any size."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np

from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.spans import Ints
from seasoned.errors import InputError
from seasoned.phrases import listing

WHOLE, ROOT, HALF = 0, -1, -2  # Sides of a block that grow with the array.
MOST_PAIRS = 10_000_000


class Scope(ABC):
    particular = False  # It names cells or groups, and so fits only one size.

    def bundles(self, frame: Frame) -> list[Ints]:
        """The groups, as a matrix of cell numbers for each length. Groups are numbered through all the matrices."""
        return _cached_bundles(self, frame)

    def groups(self, frame: Frame) -> list[Ints]:
        return [group for bundle in self.bundles(frame) for group in bundle]

    @property
    def whole(self) -> Scope:
        """The scope of which this is a part, or itself."""
        return self

    @abstractmethod
    def _bundles(self, frame: Frame) -> list[Ints]: ...

    @abstractmethod
    def words(self, frame: Frame) -> str:
        """What follows "For"."""


@lru_cache(256)
def _cached_bundles(scope: Scope, frame: Frame) -> list[Ints]:
    return [bundle for bundle in scope._bundles(frame) if bundle.size]


def _by_length(groups: Iterable[Iterable[int]]) -> list[Ints]:
    ordered = sorted(map(list, groups), key=len)
    return [np.array(list(alike), np.int64) for _, alike in groupby(ordered, len)]


def _check_pairs(count: int) -> None:
    if count > MOST_PAIRS:
        raise InputError(f"At this size a rule compares over {MOST_PAIRS:,} pairs of cells. Take a smaller table.")


def _of(array: Array) -> str:
    return f" of {array.name}" if array.name else ""


@dataclass(frozen=True)
class Blocks(Scope):
    """The tiles with these sides: (1, WHOLE) are the rows, (3, 3) the boxes of a Sudoku, (1, 7) each row's weeks."""

    sides: tuple[int, ...]
    array: int = 0

    def lengths(self, frame: Frame) -> list[int]:
        return [
            max(1, {WHOLE: n, ROOT: math.isqrt(n), HALF: n // 2}.get(side, side))
            for side, n in zip(self.sides, frame.arrays[self.array].shape, strict=True)
        ]

    def _bundles(self, frame: Frame) -> list[Ints]:
        cells, sides = frame.cells(self.array), self.lengths(frame)
        if any(n % side for n, side in zip(cells.shape, sides, strict=True)):
            return []
        split = cells.reshape([part for n, side in zip(cells.shape, sides, strict=True) for part in (n // side, side)])
        return [split.transpose([*range(0, split.ndim, 2), *range(1, split.ndim, 2)]).reshape(-1, math.prod(sides))]

    def words(self, frame: Frame) -> str:
        array, sides = frame.arrays[self.array], self.lengths(frame)
        if math.prod(sides) == 1:
            return f"each cell{_of(array)}" if array.shape else array.name
        parts = [
            array.axis(axis)
            if side == 1
            else f"{'half' if 2 * side == n else f'block of {side}'} by {array.axis(axis)}"
            for axis, (side, n) in enumerate(zip(sides, array.shape, strict=True))
            if side < n
        ]
        if len(parts) == len(sides) > 1 and min(sides) > 1:
            parts = [f"{' x '.join(map(str, sides))} block"]
        return f"each {listing(parts)}{_of(array)}" if parts else f"all of {array.name or 'the table'}"


@dataclass(frozen=True)
class Strides(Scope):
    """Every `period`th cell of a line, such as one person's Sundays."""

    axis: int
    period: int
    array: int = 0

    def _bundles(self, frame: Frame) -> list[Ints]:
        cells = np.moveaxis(frame.cells(self.array), self.axis, -1)
        if cells.shape[-1] % self.period:
            return []
        count = cells.shape[-1] // self.period
        return [cells.reshape(-1, count, self.period).swapaxes(1, 2).reshape(-1, count)]

    def words(self, frame: Frame) -> str:
        array = frame.arrays[self.array]
        return f"the cells{_of(array)} that recur at steps of {self.period} by {array.axis(self.axis)}"


@dataclass(frozen=True)
class Diagonals(Scope):
    """The diagonals of a matrix that fall (1), rise (-1) or do either (0): all of them, or the main ones."""

    slope: int
    main: bool
    array: int = 0

    def _bundles(self, frame: Frame) -> list[Ints]:
        cells = frame.cells(self.array)
        offsets = [0] if self.main else range(2 - cells.shape[0], cells.shape[1] - 1)
        slopes = [self.slope] if self.slope else [1, -1]
        return _by_length(cells[:, ::slope].diagonal(offset) for slope in slopes for offset in offsets)

    def words(self, frame: Frame) -> str:
        kind = {1: "falling ", -1: "rising ", 0: ""}[self.slope]
        start = "each" if not (self.main and self.slope) else "the"
        return f"{start} {'main ' * self.main}{kind}diagonal{_of(frame.arrays[self.array])}"


# How the indices i and j of two cells on an axis of length n may be related, with a parameter k.
LINKS = {
    "any": (lambda i, j, n, k: (i >= 0) & (j >= 0), ""),
    "same": (lambda i, j, n, k: i == j, "of the same {axis}"),
    "step": (lambda i, j, n, k: j - i == k, "{k:+} by {axis}"),
    "half": (lambda i, j, n, k: 2 * (j - i) == n, "at the same {axis} of the first and second half"),
    "mirror": (lambda i, j, n, k: i + j == n - 1, "mirrored by {axis}"),
    "turn": (
        lambda i, j, n, k: (2 * i < n) & (2 * j >= n) & ((j - i - k) % max(n // 2, 1) == 0),
        "at the same {axis} of the two halves, with the second half rotated by {k}",
    ),
    "last-first": (lambda i, j, n, k: (i == n - 1) & (j == 0), "going from the last {axis} to the first"),
}


@dataclass(frozen=True)
class Pairs(Scope):
    """Two cells, the earlier one first, whose indices are related on each axis as a link of `LINKS` says."""

    links: tuple[tuple[str, int], ...]
    array: int = 0

    def _bundles(self, frame: Frame) -> list[Ints]:
        pairs = np.zeros((1, 2), np.int64)
        for (link, k), n in zip(self.links, frame.arrays[self.array].shape, strict=True):
            _check_pairs(n * n)
            along = np.argwhere(LINKS[link][0](np.arange(n)[:, None], np.arange(n), n, k))
            _check_pairs(len(pairs) * len(along))
            pairs = (pairs[:, None] * n + along).reshape(-1, 2)
        return [pairs[pairs[:, 0] < pairs[:, 1]] + frame.starts[self.array]]

    def words(self, frame: Frame) -> str:
        array = frame.arrays[self.array]
        parts = [LINKS[link][1].format(axis=array.axis(axis), k=k) for axis, (link, k) in enumerate(self.links)]
        return f"two cells{_of(array)} {', '.join(filter(None, parts))}".strip()


@dataclass(frozen=True)
class Transposed(Scope):
    array: int = 0

    def _bundles(self, frame: Frame) -> list[Ints]:
        cells = frame.cells(self.array)
        if cells.shape != cells.T.shape:
            return []
        return [np.column_stack([cells[cells < cells.T], cells.T[cells < cells.T]])]

    def words(self, frame: Frame) -> str:
        return f"two cells{_of(frame.arrays[self.array])} that face each other across the main diagonal"


@dataclass(frozen=True)
class Triples(Scope):
    """Positions i, j and i + j of a list, counted from 1, or three at equal steps."""

    additive: bool
    array: int = 0

    def _bundles(self, frame: Frame) -> list[Ints]:
        cells = frame.cells(self.array)
        _check_pairs(len(cells) ** 2)
        i, j = np.triu_indices(len(cells), not self.additive)
        triples = np.column_stack([i, j, i + j + 1 if self.additive else 2 * j - i])
        return [cells[triples[triples[:, 2] < len(cells)]]]

    def words(self, frame: Frame) -> str:
        which = "the positions i, j and i + j" if self.additive else "three evenly spaced positions"
        return which + _of(frame.arrays[self.array])


@dataclass(frozen=True)
class SlicePairs(Scope):
    """Two rows, or columns, one after the other: any two, or neighbours."""

    axis: int
    adjacent: bool
    array: int = 0

    def _bundles(self, frame: Frame) -> list[Ints]:
        cells = np.moveaxis(frame.cells(self.array), self.axis, 0)
        slices = cells.reshape(len(cells), -1)
        if self.adjacent:
            return [np.hstack([slices[:-1], slices[1:]])]
        _check_pairs(len(slices) * slices.size // 2)
        i, j = np.triu_indices(len(slices), 1)
        return [np.hstack([slices[i], slices[j]])]

    def words(self, frame: Frame) -> str:
        array = frame.arrays[self.array]
        return f"each {array.axis(self.axis)}{_of(array)} and {'the next' if self.adjacent else 'any later one'}"


@dataclass(frozen=True)
class Across(Scope):
    """Two arrays: "joined" end to end, "aligned" cell by cell, or "each" cell of one followed by all of the other."""

    how: str
    array: int
    other: int

    def _bundles(self, frame: Frame) -> list[Ints]:
        first, second = frame.cells(self.array).ravel(), frame.cells(self.other).ravel()
        if self.how == "each":
            _check_pairs(len(first) * len(second))
            return [np.column_stack([first, np.tile(second, (len(first), 1))])]
        if len(first) != len(second):
            return []
        return [np.column_stack([first, second]) if self.how == "aligned" else np.r_[first, second][None]]

    def words(self, frame: Frame) -> str:
        first, second = frame.arrays[self.array], frame.arrays[self.other]
        start = {"joined": "", "aligned": "the same cell of ", "each": "each cell of " * (first.size > 1)}[self.how]
        return f"{start}{first.name} and {'all of ' * (self.how == 'each')}{second.name}"


@dataclass(frozen=True)
class Listed(Scope):
    """Groups that follow no pattern."""

    cells: tuple[tuple[int, ...], ...]
    particular = True

    @classmethod
    def of(cls, groups: Iterable[Iterable[int]]) -> Listed:
        return cls(tuple(tuple(map(int, group)) for group in groups))

    def _bundles(self, frame: Frame) -> list[Ints]:
        return _by_length(self.cells)

    def words(self, frame: Frame) -> str:
        places, array = [frame.place(group) for group in self.cells], frame.array_of(self.cells[0][0])
        for axis in map(array.axis, range(len(array.shape))):  # "row 1, 2 and 5" says the axis once.
            if all(place.startswith(f"{axis} ") and "," not in place for place in places):
                return f"{axis} {listing([place.removeprefix(f'{axis} ') for place in places], most=len(places))}"
        return "; ".join(places)


@dataclass(frozen=True)
class Some(Scope):
    """Some groups of a scope, by number, such as the staff who share a contract."""

    scope: Scope
    chosen: tuple[int, ...]
    particular = True

    @property
    def whole(self) -> Scope:
        return self.scope

    def _bundles(self, frame: Frame) -> list[Ints]:
        groups = self.scope.groups(frame)
        return _by_length(groups[number] for number in self.chosen)

    def words(self, frame: Frame) -> str:
        groups = self.scope.groups(frame)
        others = sorted(set(range(len(groups))) - set(self.chosen))
        if not others:
            return self.scope.words(frame)
        if len(others) < len(self.chosen) / 2:
            return f"{self.scope.words(frame)}, except {Listed.of(groups[number] for number in others).words(frame)}"
        return Listed.of(self.groups(frame)).words(frame)

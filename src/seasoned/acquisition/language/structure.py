"""The one account of an array's structure: the scopes on which every learner looks for regular rules."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from itertools import product
from typing import TypeVar

from seasoned.acquisition.language.frame import Frame
from seasoned.acquisition.language.measures import Key
from seasoned.acquisition.language.scopes import HALF, ROOT, WHOLE, Blocks, Diagonals, Pairs, Scope, Transposed
from seasoned.acquisition.language.spans import Span

S = TypeVar("S", bound=Scope)

LONGEST_AXIS = 3000  # Links between indices are found by comparing all pairs of them.
SAME, ANY = ("same", 0), ("any", 0)


def distinct(scopes: Iterable[S], frame: Frame) -> list[S]:
    """Without those that have no groups, or the groups of an earlier one."""
    first: dict[tuple[object, ...], S] = {}
    for scope in scopes:
        if bundles := scope.bundles(frame):
            first.setdefault(tuple((bundle.shape, bundle.tobytes()) for bundle in bundles), scope)
    return list(first.values())


def line(frame: Frame, array: int, axis: int, side: int = WHOLE) -> Blocks:
    return Blocks(tuple(side if other == axis else 1 for other in range(len(frame.arrays[array].shape))), array)


def long_axes(frame: Frame, array: int) -> list[int]:
    """Those with more than one place, the last first: time usually runs along a row."""
    return [axis for axis, n in enumerate(frame.arrays[array].shape) if n > 1][::-1]


def slices(frame: Frame, array: int) -> list[Blocks]:
    """The whole array, its layers, its rows and its columns, the largest first."""
    sides = sorted(product((1, WHOLE), repeat=len(frame.arrays[array].shape)), key=sum)
    return [s for s in distinct((Blocks(side, array) for side in sides), frame) if math.prod(s.lengths(frame)) > 1]


def blocks(frame: Frame, array: int) -> list[Blocks]:
    """All other tilings, the largest tiles first."""
    shape = frame.arrays[array].shape
    tilings = [
        Blocks(sides, array)
        for sides in product(*map(_sides, shape))
        if sum(side not in (1, WHOLE) for side in sides) in (1, 2)
    ]
    known = [Blocks((1,) * len(shape), array), *slices(frame, array)]
    found = [scope for scope in distinct([*known, *tilings], frame) if scope not in known]
    return sorted(found, key=lambda scope: -math.prod(scope.lengths(frame)))


def diagonals(frame: Frame, array: int) -> list[Diagonals]:
    shape = frame.arrays[array].shape
    if len(shape) != 2 or shape[0] != shape[1] or shape[0] < 3:
        return []
    return [Diagonals(slope, main, array) for main in (False, True) for slope in (0, 1, -1)]


def reflections(frame: Frame, array: int) -> list[Scope]:
    """Ways in which one part of an array may repeat another."""
    shape, scopes = frame.arrays[array].shape, list[Scope]()
    for axis in long_axes(frame, array):
        n = shape[axis]
        links = [("half", 0), ("mirror", 0), *(("turn", k) for k in (1, -1) if n % 2 == 0 and n > 4)]
        links += [("step", n // parts) for parts in (3, 4, 6) if n % parts == 0 and n // parts > 2]
        scopes += [_along(len(shape), axis, link, array) for link in links if n <= LONGEST_AXIS]
    if len(shape) == 2 and max(shape) <= LONGEST_AXIS:
        scopes += [Pairs((("mirror", 0),) * 2, array), Transposed(array)]
    return distinct(scopes, frame)


def neighbours(frame: Frame, array: int, reach: int = 3) -> list[Pairs]:
    """Pairs of cells at a fixed small offset."""
    shape = frame.arrays[array].shape
    if not shape or max(shape) > LONGEST_AXIS:
        return []
    scopes = [_along(len(shape), axis, ("step", k), array) for k in range(1, reach + 1) for axis in range(len(shape))]
    if len(shape) == 2:
        offsets = [(1, 1), (1, -1), (1, 2), (1, -2), (2, 1), (2, -1)]
        scopes += [Pairs((("step", down), ("step", right)), array) for down, right in offsets]
    return distinct(scopes, frame)


def handovers(frame: Frame, array: int) -> list[Pairs]:
    """Pairs from one slice to the next, such as any two nurses of a day's last shift and the next day's first."""
    shape = frame.arrays[array].shape
    if not 2 <= len(shape) <= 4 or frame.arrays[array].size > 1000:
        return []
    return distinct((Pairs(links, array) for links in _handovers(len(shape))), frame)


def periods(domain: Span) -> list[Key]:
    """Ways to cut the values into equal periods, as slots make days: from the first value, or from zero."""
    count = len(domain)
    lengths = [length for length in range(3, min(count // 3, 48) + 1) if count % length == 0 and count > 9]
    origins = [1, 0] if domain.low == 1 else [domain.low or 0]
    return [Key(period=length, origin=origin) for origin in origins for length in lengths[::-1] if not domain.without]


def _sides(length: int) -> list[int]:
    root = [ROOT] if math.isqrt(length) ** 2 == length else []
    return [1, WHOLE, *root, HALF, *(side for side in range(2, length // 2) if length % side == 0)]


def _handovers(axes: int) -> Iterator[tuple[tuple[str, int], ...]]:
    for axis, others in product(range(axes), product((SAME, ANY, ("last-first", 0)), repeat=axes - 1)):
        if set(others) != {SAME} and ("last-first", 0) not in others[:axis]:
            yield (*others[:axis], ("step", 1), *others[axis:])


def _along(axes: int, axis: int, link: tuple[str, int], array: int) -> Pairs:
    return Pairs(tuple(link if other == axis else SAME for other in range(axes)), array)

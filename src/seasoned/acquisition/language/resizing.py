"""Rules and frames at another size."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.rule import Rule
from seasoned.acquisition.language.spans import Span
from seasoned.errors import InputError

# How a limit may depend on the shape, up to a constant. The last two sum 1 to n, and a magic square's row.
GROWTH: dict[str, Callable[[tuple[int, ...]], int]] = {
    "": lambda shape: 0,
    "length": lambda shape: shape[-1],
    "height": lambda shape: shape[0],
    "half length": lambda shape: shape[-1] // 2,
    "half height": lambda shape: shape[0] // 2,
    "triangle": lambda shape: shape[-1] * (shape[-1] + 1) // 2,
    "mean row": lambda shape: shape[-1] * (shape[0] * shape[-1] + 1) // 2,
}


def growth(name: str, old: Frame, new: Frame) -> int:
    """By how much a limit moves from one size to another."""
    return GROWTH[name](new.arrays[0].shape) - GROWTH[name](old.arrays[0].shape)


def resized_frame(frame: Frame, shapes: Sequence[tuple[int, ...]]) -> Frame:
    if list(map(len, shapes)) != list(map(len, frame.shapes)):
        raise InputError(f"The shapes {list(shapes)} have other axes than the rules. Give a length for each axis.")
    for number, (array, shape) in enumerate(zip(frame.arrays, shapes, strict=True)):
        if shape != array.shape:
            frame = frame.changed(number, shape=shape, domain=_resized_domain(array, shape), ticks=(), shares=())
    return frame


def _resized_domain(array: Array, shape: tuple[int, ...]) -> Span:
    """Where there are as many values as rows, columns or cells, with or without a sign, that stays so."""
    domain = array.domain
    if array.labels:
        return domain
    for old, new in zip((*array.shape, array.size), (*shape, math.prod(shape)), strict=True):
        if (domain.low, domain.high) == (-old, old) and old > 1:
            return replace(domain, low=-new, high=new)
        if len(domain) == old > 2 and not domain.without:
            return replace(domain, high=int(domain.values[0]) + new - 1)
    return domain


def resized_rule(rule: Rule, old: Frame, new: Frame) -> Rule:
    if old.shapes != new.shapes and rule.scope.particular:
        raise InputError(f'"{rule.words(old)}" names particular cells. Drop it, or learn with --any-size.')
    if rule.is_domain:
        before, after = (frame.arrays[rule.owner(old)].domain for frame in (old, new))
        return rule if before == after else replace(rule, span=after)
    shift = growth(rule.growth, old, new)
    return replace(rule, span=rule.span.shifted(shift)) if shift else rule

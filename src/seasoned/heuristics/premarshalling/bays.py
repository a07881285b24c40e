"""A bay, random ones, and the check of a plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Real

import numpy as np

from seasoned.errors import InputError

HEADROOM = 2  # Free tiers above the tallest stack, where no height is given: the benchmarks' convention.
MAX_STACKS, MAX_HEIGHT = 100, 40


@dataclass(frozen=True, init=False)
class Bay:
    """Stacks of containers, each listed by its priorities from the bottom up. A smaller number leaves sooner.

    `height` is the most that a stack holds: by default, two more than the tallest.
    """

    stacks: tuple[tuple[float, ...], ...]
    height: int

    def __init__(self, stacks: Iterable[Iterable[float]], height: int | None = None) -> None:
        try:
            rows = tuple(map(tuple, stacks))
        except TypeError:
            raise InputError("A bay is a list of stacks, each a list of priorities. Give it so.") from None
        tallest = max(map(len, rows), default=0)
        height = tallest + HEADROOM if height is None else height
        if not (0 < len(rows) <= MAX_STACKS and height in range(1, MAX_HEIGHT + 1)):
            raise InputError(
                f"The bay has {len(rows)} stacks and a height of {height}. Give 1 to {MAX_STACKS} stacks, and a "
                f"whole height of 1 to {MAX_HEIGHT}."
            )
        for place, stack in enumerate(rows, 1):
            if len(stack) > height:
                raise InputError(f"Stack {place} holds {len(stack)} containers. Give a height of at least that.")
            if wrong := [each for each in stack if not isinstance(each, Real) or each != each]:
                raise InputError(f"Stack {place} holds {wrong[0]!r}. Give each container's priority as a number.")
        object.__setattr__(self, "stacks", rows)
        object.__setattr__(self, "height", int(height))

    def is_sorted_by(self, moves: Iterable[Sequence[int]]) -> bool:
        """Whether these (from, to) moves, with stacks from 1, are legal and leave no container on a smaller number."""
        stacks = dict(enumerate(map(list, self.stacks), 1))
        for source, target in moves:
            if not stacks.get(source) or target not in stacks or source == target or len(stacks[target]) >= self.height:
                return False
            stacks[target].append(stacks[source].pop())
        return all(below >= above for stack in stacks.values() for below, above in pairwise(stack))


def random_bay(
    rng: np.random.Generator, stacks: int | None = None, tiers: int | None = None, height: int | None = None
) -> Bay:
    """Draw a `Bay` whose stacks are filled `tiers` high, with 1 to 5 containers of each priority.

    One bay in four has as many containers, but uneven stacks. What is not given is drawn: 3 to 16 stacks, 3 to 9
    tiers, and 2 to 4 tiers of headroom.
    """
    stacks = stacks or int(rng.choice([3, 4, 5, 5, 5, 6, 7, 7, 7, 8, 9, 10, 10, 10, 10, 12, 16]))
    drawn = int(rng.choice([3, 3, 4, 4, 5, 5, 5, 5, 5, 5, 5, 5, 6, 6, 7, 9]))
    tiers = tiers or (max(height - HEADROOM, 1) if height else min(drawn, stacks + 1))
    height = height or min(tiers + int(rng.choice([2, 2, 2, 2, 2, 3, 4])), MAX_HEIGHT)
    if not (0 < stacks <= MAX_STACKS and 0 < tiers <= height <= MAX_HEIGHT):
        raise InputError(
            f"No bay has {stacks} stacks, {tiers} tiers and a height of {height}. Give up to {MAX_STACKS} stacks, "
            f"and a height from the tiers up to {MAX_HEIGHT}."
        )
    numbers = rng.permutation(stacks * tiers) // rng.choice([1, 1, 1, 2, 2, 3, 3, 5]) + 1
    slots = rng.permutation(stacks * (height if rng.random() < 0.25 else tiers))[: len(numbers)]
    return Bay((numbers[slots % stacks == stack].tolist() for stack in range(stacks)), height)

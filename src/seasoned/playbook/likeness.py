"""Whether a problem is like those that a playbook was learned from."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from seasoned.features import outline
from seasoned.problem import Problem

SIZE_FACTOR = 4.0
SHARE_MARGIN = 0.2


@dataclass(frozen=True)
class Likeness:
    """The least and the greatest value of each feature in the history."""

    ranges: dict[str, list[float]]
    blocks: list[str]

    def __post_init__(self) -> None:
        self.ranges.update({name: [float(least), float(most)] for name, (least, most) in self.ranges.items()})
        self.blocks[:] = map(str, self.blocks)

    @classmethod
    def of(cls, problems: Sequence[Problem]) -> Self:
        seen = [outline.sizes(problem) | outline.shares(problem) for problem in problems]
        ranges = {name: [min(one[name] for one in seen), max(one[name] for one in seen)] for name in seen[0]}
        return cls(ranges, sorted({block.label for problem in problems for block in problem.blocks}))

    def difference(self, problem: Problem) -> str | None:
        """What sets the problem apart, in words, or None if nothing does."""
        return self._difference(Likeness.of([problem]))

    def covers(self, one: Likeness) -> bool:
        """Whether the problem that has this likeness to itself is like these."""
        return self._difference(one) is None

    def distance(self, one: Likeness) -> float:
        """From the middle of these ranges, where each feature's margin counts as 1."""
        pairs = ((name, sum(self.ranges.get(name, own)) / 2, own[0]) for name, own in one.ranges.items())
        return sum(
            abs(value - middle) / SHARE_MARGIN
            if _is_share(name)
            else abs(math.log((value + 1) / (middle + 1), SIZE_FACTOR))
            for name, middle, value in pairs
        )

    def _difference(self, one: Likeness) -> str | None:
        for label in one.blocks:
            if label not in self.blocks:
                return f"no model there had any {label}"
        for name, (value, _) in sorted(one.ranges.items(), key=lambda item: not _is_share(item[0])):
            least, most = self.ranges.get(name, (value, value))
            if _is_share(name):
                style, alike = ".0%", least - SHARE_MARGIN <= value <= most + SHARE_MARGIN
            else:
                style, alike = ",.0f", least / SIZE_FACTOR <= value <= most * SIZE_FACTOR
            if not alike:
                ends = dict.fromkeys(format(end, style) for end in (least, most))  # One, where they read the same.
                return f"its {name} is {value:{style}}, against {' to '.join(ends)}"
        return None


def _is_share(name: str) -> bool:
    return name.startswith("share")

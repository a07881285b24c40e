"""Whether a problem is like those that a playbook was learned from."""

from __future__ import annotations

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
        for block in problem.blocks:
            if block.label not in self.blocks:
                return f"no model there had any {block.label}"
        sizes = outline.sizes(problem)
        for name, value in (outline.shares(problem) | sizes).items():
            least, most = self.ranges.get(name, (value, value))
            if name in sizes:
                if not least / SIZE_FACTOR <= value <= most * SIZE_FACTOR:
                    return f"its {name} is {value:,.0f}, against {least:,.0f} to {most:,.0f}"
            elif not least - SHARE_MARGIN <= value <= most + SHARE_MARGIN:
                return f"its {name} is {value:.0%}, against {least:.0%} to {most:.0%}"
        return None

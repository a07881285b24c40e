"""A start from the rounded relaxation. It learns nothing, and is the baseline that the learned starts must beat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from seasoned.playbook.attempt import Attempt
from seasoned.playbook.neighbourhood import SEARCHES, Guess, search_around
from seasoned.playbook.options import Choices, Option
from seasoned.playbook.tactics.protocol import Example

NEAR_MISSES = 12  # About how many whole columns of the relaxation are nearly as doubtful as the fractional ones.


@dataclass(frozen=True)
class RoundedStart:
    option: ClassVar[Option] = Option("rounded_start", SEARCHES, group=True)
    summary: ClassVar[str] = "Starts from the rounded relaxation"

    @staticmethod
    def observe(example: Example) -> bool | None:
        return True if example.problem.integer.any() else None

    @classmethod
    def fit(cls, observations: Sequence[bool]) -> Self:
        return cls()

    def apply(self, attempt: Attempt, choices: Choices) -> None:
        if lp := attempt.lp:
            integer = attempt.problem.integer
            fractional = integer & (np.abs(lp.x - np.round(lp.x)) > 1e-6)
            # A whole column is the more likely to move, the less that costs.
            priced = np.flatnonzero(integer & (np.abs(lp.reduced_costs) > 1e-9))
            ranks = np.argsort(np.argsort(np.abs(lp.reduced_costs[priced]), kind="stable"))
            doubts = np.where(fractional, 0.5, 0)
            doubts[priced] = 0.2 * np.exp(-ranks / NEAR_MISSES)
            search_around(attempt, Guess(lp.x, doubts), choices[self.option.name], choices)

"""A start from the rounded relaxation. It learns nothing, and is the baseline that the learned starts must beat."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from seasoned.playbook.neighbourhood import SEARCHES, Guess
from seasoned.playbook.options import Option
from seasoned.playbook.tactics.protocol import Example, Start
from seasoned.problem import Problem

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution

NEAR_MISSES = 12  # About how many whole columns of the relaxation are nearly as doubtful as the fractional ones.


@dataclass(frozen=True)
class RoundedStart(Start):
    option: ClassVar[Option] = Option("rounded_start", SEARCHES, group=True)
    summary: ClassVar[str] = "Starts from the rounded relaxation"

    @staticmethod
    def observe(example: Example) -> bool | None:
        return True if example.problem.integer.any() else None

    @classmethod
    def fit(cls, observations: Sequence[bool]) -> Self:
        return cls()

    def guess(self, problem: Problem, lp: LpSolution, *, coherent: bool) -> Guess:
        fractional = problem.integer & (np.abs(lp.x - np.round(lp.x)) > 1e-6)
        # A whole column is the more likely to move, the less that costs.
        priced = np.flatnonzero(problem.integer & (np.abs(lp.reduced_costs) > 1e-9))
        ranks = np.argsort(np.argsort(np.abs(lp.reduced_costs[priced]), kind="stable"))
        doubts = np.where(fractional, 0.5, 0)
        doubts[priced] = 0.2 * np.exp(-ranks / NEAR_MISSES)
        return Guess(lp.x, doubts)

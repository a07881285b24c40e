"""What learning saw of the default solver, and when a plan hands over to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from seasoned.solvers import LABELS

OVERDUE = 1.5  # Times the longest solve that was seen.
LEAST_DUE = 5.0  # Seconds.


@dataclass(frozen=True)
class Rival:
    """The faster default solver."""

    solver: str = "highs"
    first_solution_seconds: float | None = None  # The longest that it took to find any solution, if it always did.
    longest_seconds: float | None = None  # Its longest solve.
    stalled_seconds: float | None = None  # Where the plan stalled on past models: when it was better to hand over.

    def __post_init__(self) -> None:
        times = self.first_solution_seconds, self.longest_seconds, self.stalled_seconds
        if self.solver not in LABELS or not all((one or 0) >= 0 for one in times):
            raise ValueError("the default solver's record is not valid")

    @property
    def due(self) -> float | None:
        """The seconds after which the default solver would surely have finished."""
        return max(OVERDUE * self.longest_seconds, LEAST_DUE) if self.longest_seconds else None

    def against(self, times: Sequence[float]) -> Self:
        """With the moment to hand over that would have cost least on these solves by a plan. `inf` did not finish.

        A lean search is quick on most models and hopeless on a few, and waiting for those can cost all that it saves.
        """
        due, longest = self.due, self.longest_seconds
        if not (due and longest and min(times, default=due) < due):
            return self

        def total(moment: float) -> float:
            return sum(seconds if seconds <= moment else moment + longest for seconds in times)

        moments = {max(OVERDUE * seconds, LEAST_DUE) for seconds in times if OVERDUE * seconds < due}
        best = min([due, *sorted(moments, reverse=True)], key=total)
        return self if best == due else replace(self, stalled_seconds=best)

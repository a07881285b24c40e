"""A start from the solutions of the nearest past problems, for problems that share their columns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from seasoned.playbook.matching import Layout
from seasoned.playbook.neighbourhood import SEARCHES, Guess
from seasoned.playbook.options import Option
from seasoned.playbook.tactics.protocol import Example, Start
from seasoned.problem import Floats, Problem
from seasoned.storage import checked_array

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution

NEIGHBOURS = 5
MOST_COLUMNS = 2_000_000  # Over all the solutions that a playbook keeps.

Past = dict[str, Any]  # The arrays of a `Layout`, and the `values` of its columns.


@dataclass(frozen=True, eq=False)
class NearestStart(Start):
    option: ClassVar[Option] = Option("nearest_start", SEARCHES, group=True)
    summary: ClassVar[str] = "Starts from the nearest past solutions"
    pasts: list[Past]

    def __post_init__(self) -> None:
        for past in self.pasts:
            checked_array(past["values"], np.float64, (len(Layout(**past["layout"]).names),))

    @staticmethod
    def observe(example: Example) -> Past | None:
        if example.x is None or not example.problem.integer.any():
            return None
        return {"layout": vars(Layout.of(example.problem)), "values": example.x[example.problem.integer]}

    @classmethod
    def fit(cls, observations: Sequence[Past]) -> Self | None:
        kept = list(observations[: MOST_COLUMNS // len(observations[0]["values"])])
        return cls(kept) if kept else None

    def votes(self, layout: Layout) -> Floats:
        """The values in the nearest solutions, nearest first, with NaN for a column that one does not have."""
        found = []
        for past in self.pasts:
            partners, distance = layout.match(Layout(**past["layout"]))
            found.append((distance, np.where(partners >= 0, past["values"][partners], np.nan)))
        return np.array([values for _, values in sorted(found, key=lambda pair: pair[0])[:NEIGHBOURS]])

    def guess(self, problem: Problem, lp: LpSolution, *, coherent: bool) -> Guess:
        # The relaxation has the last vote: it alone has seen today's data, and it fills in for new columns.
        relaxed = lp.x[problem.integer]
        votes = self.votes(Layout.of(problem))
        votes = np.vstack([np.where(np.isnan(votes), relaxed, votes), relaxed])
        chosen = votes[0] if coherent else np.round(np.median(votes, axis=0))
        values, doubts = lp.x.copy(), np.zeros(problem.num_columns)
        values[problem.integer] = chosen
        doubts[problem.integer] = np.minimum(np.abs(votes - chosen), 1).mean(axis=0)
        return Guess(values, doubts)

"""Carries over the cuts that mattered, as the weights of the rows behind each, after Becu, Dey, Qiu and Xavier (2024).

The cuts are derived again from today's rows, so a changed or mismatched row can make one useless, but never wrong.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from seasoned.features.signatures import row_hashes
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.options import ON, Choices, Option
from seasoned.playbook.rounding_cuts import RowSums, tightened
from seasoned.playbook.skeleton import Skeleton
from seasoned.playbook.tactics.protocol import Example
from seasoned.problem import Floats, Ints, Problem, SparseRows
from seasoned.storage import checked_array

MOST_ROWS = 100  # In one sum.
MOST_WEIGHTS = 300_000
MOST_BATCHES = 40


@dataclass(frozen=True, eq=False)
class CarriedCuts:
    # CP-SAT takes no cuts, since they have fractions.
    option: ClassVar[Option] = Option("carried_cuts", ON, {"solver": ("highs", "scip")}, group=True)
    summary: ClassVar[str] = "Derives the cuts that mattered again"
    skeleton: Skeleton
    weights: SparseRows  # Of the skeleton's rows, for each cut.
    pivots: Ints  # The column that each cut rounds.

    def __post_init__(self) -> None:
        if isinstance(self.skeleton, dict):
            object.__setattr__(self, "skeleton", Skeleton(**self.skeleton))
            object.__setattr__(self, "weights", SparseRows(**self.weights).checked())  # type: ignore[arg-type]
        pivots, columns = checked_array(self.pivots, np.int64, (len(self.weights),)), self.skeleton.num_columns
        if self.weights.width != len(self.skeleton.named_rows) or not ((pivots >= 0) & (pivots < columns)).all():
            raise ValueError("a cut has a row or a column that does not exist")

    @staticmethod
    def observe(example: Example) -> CarriedCuts | None:
        """SCIP does not tell how it derived a cut. But where the relaxation violates one most, the tableau does."""
        from seasoned.solvers.relaxation import Relaxation
        from seasoned.solvers.scip_cuts import root_cuts

        rows, clock = example.needed_rows, example.clock
        problem = replace(example.problem.with_rows(rows), blocks=())
        guides = root_cuts(problem, example.separation, clock.within(0.6 * clock.remaining))
        probe, relaxation = Relaxation(problem), Relaxation(problem)
        found, probing = list[tuple[SparseRows, Ints]](), clock.within(0.6 * clock.remaining)
        for cost in [problem.sign * problem.cost, *_batches(guides)]:
            probe.aim(cost)
            if vertex := probe.solve(probing):
                fractional = problem.integer & (np.abs(vertex.x - np.round(vertex.x)) > 0.01)
                found.append(probe.tableau(np.flatnonzero(fractional & ((cost != 0) | (not found)))))
        if not (found and (lp := relaxation.solve(clock))):
            return None
        weights, pivots = _distinct(*zip(*found, strict=True))
        best, sources = tightened(relaxation, lp, RowSums(problem, weights, pivots), clock)
        used = np.unique(sources[best.duals[len(rows) :] != 0] if best else sources)
        weights = weights.take(used).renumbered(rows, example.problem.num_rows)
        return CarriedCuts(example.skeleton, weights, pivots[used]) if len(used) else None

    @classmethod
    def fit(cls, observations: Sequence[Self]) -> Self | None:
        skeleton = observations[0].skeleton
        moved = [one._moved(skeleton, skeleton.num_columns, len(skeleton.named_rows)) for one in observations]
        weights, pivots = _distinct(*zip(*moved, strict=True))
        kept = np.flatnonzero(weights.starts[1:] <= MOST_WEIGHTS)
        return cls(skeleton, weights.take(kept), pivots[kept]) if len(kept) else None

    def apply(self, attempt: Attempt, choices: Choices) -> None:
        problem = attempt.problem
        sums = RowSums(problem, *self._moved(problem, problem.num_columns, problem.num_rows))
        attempt.strengthen(lambda relaxation, lp: tightened(relaxation, lp, sums, attempt.clock)[0])

    def _moved(self, other: Problem | Skeleton, columns: int, rows: int) -> tuple[SparseRows, Ints]:
        """On the other's places. A row that it lacks is left out of the sum."""
        places = self.skeleton.places_in(other)
        kept = np.flatnonzero(places[self.pivots] >= 0)
        weights = self.weights.take(kept).renumbered(places[self.skeleton.num_columns :] - columns, rows)
        return weights, places[self.pivots[kept]]


def _batches(cuts: SparseRows) -> Iterator[Floats]:
    """Sums of cuts that share no column, so that one vertex can violate them all."""
    left = np.argsort(cuts.lengths, kind="stable").tolist()
    for _ in range(MOST_BATCHES):
        total, waiting, left = np.zeros(cuts.width), left, []
        for cut in waiting:
            columns, values = cuts.row(cut)
            if total[columns].any():
                left.append(cut)
            else:
                total[columns] = values / np.abs(values).max(initial=1e-9)
        if waiting:
            yield total


def _distinct(weights: Sequence[SparseRows], pivots: Sequence[Ints]) -> tuple[SparseRows, Ints]:
    sums = SparseRows.stack(weights)
    first = np.sort(np.unique(row_hashes(sums), return_index=True)[1])
    first = first[(sums.lengths[first] > 0) & (sums.lengths[first] <= MOST_ROWS)]
    return sums.take(first), np.concatenate(pivots).astype(np.int64)[first]

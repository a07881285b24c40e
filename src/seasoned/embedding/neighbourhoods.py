"""Large neighbourhood search, for a `Problem` whose predictors are too large to prove."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from seasoned.embedding.handle import Embedding, Places
from seasoned.embedding.solving import checked, places_in, solve_placed
from seasoned.problem import Floats, Ints, Mask, Problem, Result
from seasoned.problem.check import with_whole_bounds
from seasoned.problem.result import relative_gap
from seasoned.solvers import Clock, Limits, Request, highs

PROOF_SHARE = 0.2  # Of the time, for the whole problem: it gives the bound, and may settle the matter.
STEP_SHARE = 0.04  # Of the time, at most, for one neighbourhood.
FIRST_SIZE = 30  # Binaries that are free in the first neighbourhood of each kind.
QUICK = {"mip_pscost_minreliable": 0, "mip_allow_restart": False, "mip_heuristic_run_feasibility_jump": False}


def improve(
    problem: Problem,
    embeddings: Embedding | Sequence[Embedding],
    *,
    time_limit: float = 60,
    start: Result | Mapping[str, float] | None = None,
    gap: float = 1e-4,
    seed: int = 0,
) -> Result:
    """The best solution that the time allows, with a proved bound. `problem` holds the `embeddings`.

    Ctrl-C ends the search with the best solution so far.
    """
    limits, started = Limits(gap, time_limit, 1, seed), time.monotonic()
    embeddings, clock = [embeddings] if isinstance(embeddings, Embedding) else embeddings, Clock().within(time_limit)
    problem = with_whole_bounds(problem)
    search = Search(problem, places_in(problem, embeddings), limits, np.random.default_rng(seed))
    values = start.values if isinstance(start, Result) else start or {}
    first = checked(problem, search.places, np.array([values.get(name, 0.0) for name in problem.column_names]))
    first = search.first_point(clock.within(PROOF_SHARE * time_limit)) if first is None else first
    whole = solve_placed(problem, search.places, limits, clock.within(PROOF_SHARE * time_limit), first)
    if whole.status == "unknown" and not clock.stopped:  # Without a solution there is no neighbourhood.
        whole = solve_placed(problem, search.places, limits, clock, None)
    if whole.status == "feasible" and whole.x is not None:
        x = search.run(whole.x, whole.bound, clock)
        proved = relative_gap(problem.objective(x), whole.bound) <= gap
        whole = replace(whole, status="optimal" if proved else "feasible", x=x, objective=problem.objective(x))
    return replace(whole, seconds=time.monotonic() - started, interrupted=clock.interrupt.is_set())


@dataclass
class Search:
    """Fixes most of the predictors' switches at the incumbent, and solves for the rest and for the user's columns."""

    problem: Problem
    places: Places
    limits: Limits
    random: np.random.Generator

    def run(self, x: Floats, bound: float | None, clock: Clock) -> Floats:
        problem, kinds = self.problem, [self._nearby, self._some_inputs, self._some_rows][: 2 + (len(self.places) > 1)]
        sizes, rewards = np.full(len(kinds), float(FIRST_SIZE)), np.ones(len(kinds))
        seconds = STEP_SHARE * (self.limits.time_limit or 0)
        try:
            while not clock.stopped and relative_gap(problem.objective(x), bound) > self.limits.gap:
                kind, step = self.random.choice(len(kinds), p=rewards / rewards.sum()), clock.within(seconds)
                fixed = self._fixed(x, kinds[kind], int(sizes[kind]))
                found, solved = self._solve(problem.with_fixed(fixed, x), step, x)
                found = None if found is None else checked(problem, self.places, found)
                gain = 0 if found is None else problem.sign * (problem.objective(x) - problem.objective(found))
                x, better = found if found is not None and gain >= 0 else x, gain > 1e-9 * abs(problem.objective(x))
                # A kind of neighbourhood grows while it is exhausted in vain, and shrinks when it is too hard.
                sizes[kind] = np.clip(sizes[kind] * (0.6 if not solved else 1 if better else 1.3), 5, len(x))
                rewards[kind] = 0.7 * rewards[kind] + 0.03 + 0.3 * better
        except KeyboardInterrupt:
            clock.interrupt.set()
        return x

    def first_point(self, clock: Clock) -> Floats | None:
        """A point of the user's own rows, with what the predictors make of it, if that is feasible."""
        problem, computed = self.problem, np.zeros(self.problem.num_columns, bool)
        for row, own in self.places:
            computed[own[np.concatenate([columns for columns, _ in row.sheet.rules])]] = True
        plain = np.flatnonzero(problem.matrix.per_row(computed[problem.matrix.columns] * 1.0) == 0)
        users = replace(problem.with_rows(plain), cost=0 * problem.cost, blocks=())
        x = highs.solve(Request(users, self.limits, clock)).x
        return None if x is None else checked(problem, self.places, x)

    def _solve(self, problem: Problem, clock: Clock, start: Floats) -> tuple[Floats | None, bool]:
        if problem.blocks or all(row.network for row, _ in self.places):
            result = solve_placed(problem, self.places, self.limits, clock, start)
            return result.x, result.status == "optimal"
        # Fixed switches rule out most leaves, and HiGHS loads and drops them far faster than SCIP.
        answer = highs.solve(Request(problem, self.limits, clock, QUICK, start))
        return answer.x, answer.status == "optimal"

    def _fixed(self, x: Floats, kind: Callable[[Floats, Ints, Ints], Floats], size: int) -> Mask:
        """All switches but the `size` that come first in a kind of neighbourhood."""
        groups = [
            (own[columns], np.abs(distance(x[own])), number)
            for number, (row, own) in enumerate(self.places)
            for columns, distance in row.sheet.switches
        ]
        fixed, counts = np.zeros(len(x), bool), [len(columns) for columns, _, _ in groups]
        if groups:
            columns, distances, rows = zip(*groups, strict=True)
            order = kind(np.concatenate(distances), np.repeat(np.arange(len(groups)), counts), np.repeat(rows, counts))
            fixed[np.concatenate(columns)[np.argsort(order)[size:]]] = True
        return fixed

    # Each kind ranks the switches, given their distances, their groups (an input of trees, or a layer) and their rows.

    def _nearby(self, distances: Floats, groups: Ints, rows: Ints) -> Floats:
        """A trust region: the thresholds and neurons that are nearest to changing sides."""
        return (distances + 0.01) * self.random.lognormal(0, 0.5, len(distances))

    def _some_inputs(self, distances: Floats, groups: Ints, rows: Ints) -> Floats:
        """Long moves along a few inputs, or within a few layers."""
        return self._nearby(distances, groups, rows) * self.random.lognormal(0, 2, groups[-1] + 1)[groups]

    def _some_rows(self, distances: Floats, groups: Ints, rows: Ints) -> Floats:
        """A few rows of inputs are wholly free."""
        return self.random.permutation(len(self.places))[rows] + distances / (1 + distances)

"""Large neighbourhood search, for a model whose predictors are too large or too many to prove."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from seasoned.embedding.bottleneck import Bottleneck
from seasoned.embedding.decisions import Decisions
from seasoned.embedding.handle import Embedding, Places, completed, computed_columns
from seasoned.embedding.solving import checked, places_in, solve_placed
from seasoned.errors import InputError
from seasoned.modellers.sources import opened
from seasoned.problem import Floats, Ints, Mask, Problem, Result
from seasoned.problem.check import with_whole_bounds
from seasoned.problem.result import relative_gap
from seasoned.solvers import Clock, Limits, Request, highs

PROOF_SHARE = 0.2  # Of the time, for the whole problem: it gives the bound, and may settle the matter.
STEP_SHARE = 0.04  # Of the time, at most, for one neighbourhood.
FIRST_SIZE = 30  # Binaries that are free in the first neighbourhood of each kind.
NODES = 50  # For a neighbourhood of decisions, in which the proof would take far longer than the gain.
QUICK = {"mip_pscost_minreliable": 0, "mip_allow_restart": False, "mip_heuristic_run_feasibility_jump": False}


def improve(
    problem: Any,
    embeddings: Embedding | Sequence[Embedding],
    *,
    time_limit: float = 60,
    start: Result | Mapping[str, float] | None = None,
    gap: float = 1e-4,
    seed: int = 0,
) -> Result:
    """Search a model that holds the `embeddings` by large neighbourhoods, for `time_limit` seconds or until the `gap`.

    The model is a `Problem`, or one of Pyomo, PuLP, PySCIPOpt or highspy, whose variables then get the solution.
    `start` is a result, or values for some variables by name. Returns the best solution, with a proved bound.
    Ctrl-C ends the search with the best solution so far.
    """
    limits, started = Limits(gap, time_limit, 1, seed), time.monotonic()
    if time_limit is None:
        raise InputError("A neighbourhood search has no end of its own. Give a time_limit in seconds.")
    embeddings, clock = [embeddings] if isinstance(embeddings, Embedding) else embeddings, Clock().within(time_limit)
    if not all(each.model is problem or type(each.model) is type(problem) is Problem for each in embeddings):
        raise InputError("An embedding belongs to another model. Give the `model` of the embeddings.")
    link = opened(problem)
    problem = with_whole_bounds(link.problem)
    search = Search(problem, places_in(problem, embeddings, link.variables), limits, np.random.default_rng(seed))
    given, share = start.values if isinstance(start, Result) else start or {}, PROOF_SHARE * time_limit
    first = search.first_point(clock.within(share), given) if given else None
    first = search.first_point(clock.within(share)) if first is None else first
    whole = solve_placed(problem, search.places, limits, clock.within(share), first)
    if whole.status == "unknown" and not clock.stopped:  # Without a solution there is no neighbourhood.
        whole = solve_placed(problem, search.places, limits, clock, None)
    if whole.status == "feasible" and whole.x is not None:
        x = search.run(whole.x, whole.bound, clock)
        proved = relative_gap(problem.objective(x), whole.bound) <= gap
        whole = replace(whole, status="optimal" if proved else "feasible", x=x, objective=problem.objective(x))
    link.load(result := replace(whole, seconds=time.monotonic() - started, interrupted=clock.interrupt.is_set()))
    return result


@dataclass
class Kind:
    """A kind of neighbourhood. It grows while it is exhausted in vain, and shrinks when it is too hard."""

    fixed: Callable[[Floats, int], Mask]  # The columns to fix, at an incumbent and for a size.
    size: float
    smallest: int
    largest: int
    reward: float = 1.0  # These two are running means, and its share of the time goes by their ratio.
    seconds: float = 0.1

    def learn(self, better: bool, solved: bool, seconds: float) -> None:
        self.size = min(max(self.size * (0.6 if not solved else 1 if better else 1.3), self.smallest), self.largest)
        self.reward = 0.7 * self.reward + 0.03 + 0.3 * better
        self.seconds = 0.7 * self.seconds + 0.3 * seconds


@dataclass
class Search:
    """Fixes most of the integer columns at the incumbent, and solves for the rest."""

    problem: Problem
    places: Places
    limits: Limits
    random: np.random.Generator

    def __post_init__(self) -> None:
        self.decisions, self.bottleneck = Decisions.of(self.problem, self.places), Bottleneck.of(self.problem)

    def run(self, x: Floats, bound: float | None, clock: Clock) -> Floats:
        kinds, seconds = self._kinds(), STEP_SHARE * (self.limits.time_limit or 0)
        try:
            while not clock.stopped and relative_gap(self.problem.objective(x), bound) > self.limits.gap:
                odds, began = np.array([kind.reward / kind.seconds**2 for kind in kinds]), time.monotonic()
                kind = kinds[self.random.choice(len(kinds), p=odds / odds.sum())]
                x, better, solved = self._step(x, kind.fixed(x, round(kind.size)), clock.within(seconds))
                kind.learn(better, solved, time.monotonic() - began)
        except KeyboardInterrupt:
            clock.interrupt.set()
        return x

    def _kinds(self) -> list[Kind]:
        if self.decisions:  # Trades between two rows take the least time, and larger ones find what those cannot.
            few = partial(self._all_but_few_rows, self.decisions)
            return [Kind(few, 2, 2, 2), Kind(few, 3, 3, len(self.places))]
        rankings = [self._nearby, self._some_inputs, self._some_rows][: 2 + (len(self.places) > 1)]
        return [Kind(partial(self._fixed, each), FIRST_SIZE, 5, self.problem.num_columns) for each in rankings]

    def first_point(self, clock: Clock, given: Mapping[str, float] | None = None) -> Floats | None:
        """A point of the user's own rows with the `given` values, and what the predictors make of it, if feasible."""
        problem, given = self.problem, given or {}
        if given and given.keys().isdisjoint(problem.column_names):
            raise InputError(f"The start names no variable of {problem.name}. Give values by the variables' names.")
        x = np.array([given.get(name, 0.0) for name in problem.column_names])
        if (found := self._accepted(x)) is not None and given:
            return found
        computed = computed_columns(self.places, problem.num_columns)
        plain = np.flatnonzero(problem.matrix.per_row(computed[problem.matrix.columns].astype(float)) == 0)
        users = replace(problem.with_rows(plain), cost=0 * problem.cost, blocks=())
        known = np.array([name in given for name in problem.column_names])
        found = highs.solve(Request(users.with_fixed(known, x), self.limits, clock)).x
        return None if found is None else self._accepted(found)

    def _accepted(self, x: Floats) -> Floats | None:
        if self.bottleneck and (found := checked(self.problem, self.places, self.bottleneck.tightened(x))) is not None:
            return found
        x = self.bottleneck.tightened(completed(x, self.places)) if self.bottleneck else x
        return checked(self.problem, self.places, x)

    def _step(self, x: Floats, fixed: Mask, clock: Clock) -> tuple[Floats, bool, bool]:
        """The next incumbent, whether it is better, and whether the neighbourhood was exhausted."""
        problem, start = self.problem, x
        if self.bottleneck and (slacks := self.bottleneck.slacks(x)).mean() > 1e-4:
            aim = max(np.quantile(slacks, self.random.uniform(0.1, 0.5)), slacks.mean() / 10)
            problem, start = self.bottleneck.levelling(x, float(aim))
        found, solved = self._solve(problem, np.pad(fixed, (0, len(start) - len(x))), start, clock)
        gain = -np.inf if found is None else problem.sign * (problem.objective(start) - problem.objective(found))
        if found is None or gain < 0 or (found := self._accepted(found[: len(x)])) is None:
            return x, False, solved
        return found, gain > 1e-7 * abs(problem.objective(start)), solved

    def _solve(self, problem: Problem, fixed: Mask, start: Floats, clock: Clock) -> tuple[Floats | None, bool]:
        problem = problem.with_fixed(fixed, start)
        if problem.blocks or (all(row.network for row, _ in self.places) and not self.decisions):
            result = solve_placed(problem, self.places, self.limits, clock, start)
            return result.x, result.status == "optimal"
        # Fixing rules out most leaves, or most predictors, and HiGHS loads and drops them far faster than SCIP.
        answer = highs.solve(
            Request(problem, self.limits, clock, QUICK, start, nodes=NODES if self.decisions else None)
        )
        return answer.x, answer.status == "optimal"

    def _all_but_few_rows(self, decisions: Decisions, x: Floats, count: int) -> Mask:
        """Frees the decisions and switches of some rows of inputs, and the other switches that are about to change."""
        order = self.random.permutation(decisions.count)
        if self.bottleneck:  # One of the tightest, with others that are likely to have some slack to give.
            slacks = decisions.least_of(self.problem, self.bottleneck.rows, self.bottleneck.slacks(x))
            tight = np.argsort(slacks)[min(self.random.geometric(6 / (6 + len(order))), len(order)) - 1]
            order = np.argsort(self.random.exponential(size=len(order)) / (np.abs(slacks) + slacks.mean() / 3 + 1e-12))
            order = np.append(tight, order[order != tight])
        return (self._fixed(self._nearby, x, FIRST_SIZE) | decisions.integer) & decisions.outside(order[:count])

    def _fixed(self, ranking: Callable[[Floats, Ints, Ints], Floats], x: Floats, size: int) -> Mask:
        """All switches but the `size` that come first in a ranking."""
        groups = [
            (own[columns], np.abs(distance(x[own])), number)
            for number, (row, own) in enumerate(self.places)
            for columns, distance in row.sheet.switches
        ]
        fixed, counts = np.zeros(len(x), bool), [len(columns) for columns, _, _ in groups]
        if groups:
            columns, distances, rows = zip(*groups, strict=True)
            order = ranking(
                np.concatenate(distances), np.repeat(np.arange(len(groups)), counts), np.repeat(rows, counts)
            )
            fixed[np.concatenate(columns)[np.argsort(order)[size:]]] = True
        return fixed

    # Each of these ranks the switches, given their distances, groups (an input of trees, or a layer) and rows.

    def _nearby(self, distances: Floats, groups: Ints, rows: Ints) -> Floats:
        """A trust region: the thresholds and neurons that are nearest to changing sides."""
        return (distances + 0.01) * self.random.lognormal(0, 0.5, len(distances))

    def _some_inputs(self, distances: Floats, groups: Ints, rows: Ints) -> Floats:
        """Long moves along a few inputs, or within a few layers."""
        return self._nearby(distances, groups, rows) * self.random.lognormal(0, 2, groups[-1] + 1)[groups]

    def _some_rows(self, distances: Floats, groups: Ints, rows: Ints) -> Floats:
        """A few rows of inputs are wholly free."""
        return self.random.permutation(len(self.places))[rows] + distances / (1 + distances)

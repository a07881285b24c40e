"""Learns, for each instance, whether some other way solves it faster than the model as written, and which."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from seasoned.errors import InputError, missing_extra
from seasoned.features.outline import shares, sizes
from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats, Problem
from seasoned.problem.check import with_whole_bounds
from seasoned.search.policy import Trained
from seasoned.search.reformulation.decomposing import HANDOVER, decomposed_ways
from seasoned.search.reformulation.quadratic import quadratic_ways
from seasoned.search.reformulation.standalone import GCG
from seasoned.search.reformulation.way import Way, checked
from seasoned.search.running import Run
from seasoned.solvers import Answer, Request, scip
from seasoned.solvers.protocol import Solve
from seasoned.storage import checked_array

TIE = math.log(1.1)  # A smaller gain is within the noise of one timing.
UNFINISHED = 2  # A run that ends without a proof counts as this many times the slowest other, or its limit.
PATIENCE = 2  # A way is stopped once it has taken this many times as long as the fastest so far.
TREES = 50
STRAY = 0.25  # How far a share may lie outside those of past winners. Trees know nothing of models unlike theirs.


@dataclass(frozen=True)
class Trial:
    """One way on one instance."""

    way: str
    features: dict[str, float]
    seconds: float
    plain_seconds: float  # For the model as written.


def ways_of(problem: Problem) -> list[Way]:
    """The other ways to solve a problem. Finding them solves nothing."""
    found = quadratic_ways(problem) if problem.blocks else decomposed_ways(problem)
    outline = sizes(problem) | shares(problem) if found else {}
    return [replace(way, features={**outline, **way.features, f"is {way.name}": 1.0}) for way in found]


def trials_of(ways: Sequence[Way], seconds: Sequence[float], cap: float) -> list[Trial]:
    """From the time of the model as written and then of each way, which is inf where there was no proof."""
    finished = [each for each in seconds if each < math.inf]
    unfinished = UNFINISHED * (max(finished) if seconds[0] < math.inf else min(cap, 1e9))
    plain, *others = (min(each, unfinished) for each in seconds)
    return [Trial(way.name, dict(way.features), each, plain) for way, each in zip(ways, others, strict=True)]


@dataclass(frozen=True, eq=False)
class Reformulation(Trained):
    """Extra trees for the logarithm of a way's speed-up, from features of the instance and of the way.

    Its sign answers the question of Bonami et al. (2018) and of Kruber et al. (2017), as a classifier would that
    weighs each instance by what a wrong answer loses. Its size ranks the ways.
    """

    features: tuple[str, ...]
    trees: TreeEnsemble
    winners: dict[str, Floats]  # By way: the least and the greatest value of each feature, where it was the faster.

    def __post_init__(self) -> None:
        for span in self.winners.values():
            checked_array(span, np.float64, (2, len(self.features)))
        if len(self.features) != self.trees.num_features or not self.trees.num_scores:
            raise ValueError("the trees and their features do not match")

    @staticmethod
    def applies(problem: Problem) -> bool:
        """Whether there is any other way to solve this problem."""
        return bool(ways_of(problem))

    @classmethod
    def collect(cls, request: Request, plain: Solve = scip.solve) -> list[Trial]:
        """Time the model as written, by `plain`, and then each way. Each may take an equal share of the time."""
        request = replace(request, problem=with_whole_bounds(request.problem))
        if not (ways := ways_of(request.problem)):
            return []
        cap = request.clock.remaining / (1 + len(ways))
        seconds: list[float] = []
        for solve in (plain, *(way.solve for way in ways)):
            seconds.append(_seconds(solve, request, min(cap, PATIENCE * min(seconds, default=cap))))
        return trials_of(ways, seconds, cap)

    @classmethod
    def fit(cls, samples: Sequence[Sequence[Trial]], seed: int = 0) -> Self:
        from sklearn.ensemble import ExtraTreesRegressor  # Needed to learn, not to solve.

        from seasoned.predictors import as_predictor

        if not (trials := [trial for instance in samples for trial in instance]):
            cause = "No model has a quadratic objective over binary columns, or blocks that a solver here can decompose"
            remedy = "Give other models." if GCG.library else missing_extra("GCG, for Dantzig-Wolfe", "gcg")
            raise InputError(f"{cause}. {remedy}")
        names = tuple(sorted({name for trial in trials for name in trial.features}))
        gains = np.log([trial.plain_seconds / trial.seconds for trial in trials])
        table = _table(trials, names)
        trees = as_predictor(ExtraTreesRegressor(TREES, random_state=seed).fit(table, gains)).core
        assert isinstance(trees, TreeEnsemble)
        ways = np.array([trial.way for trial in trials])
        won = {way: table[(ways == way) & (gains > TIE)] for way in ways[gains > TIE].tolist()}
        return cls(names, trees, {way: np.array([rows.min(axis=0), rows.max(axis=0)]) for way, rows in won.items()})

    @property
    def promising(self) -> bool:
        """Whether any way was ever the faster. If not, it always chooses the model as written."""
        return bool(self.winners)

    def choose(self, problem: Problem) -> Way | None:
        """The way that should be fastest, or None for the model as written."""
        if not (ways := [way for way in ways_of(problem) if self._is_like_a_winner(way)]):
            return None
        gains = self.trees.predict(_table(ways, self.features))
        return ways[gains.argmax()] if gains.max() > TIE else None

    def solve(self, request: Request, plain: Solve = scip.solve) -> Answer:
        """Solve the chosen way. Where that ends early without an optimum, `plain` has the last word."""
        way, clock = self.choose(request.problem), request.clock
        answer = checked(way.solve, request) if way else Answer("failed")
        out_of_time = answer.status == "stopped" and (clock.stopped or clock.remaining < HANDOVER)
        return answer if answer.status == "optimal" or out_of_time else plain(request)

    def attach(self, model: Any, run: Run) -> None:
        from seasoned.search.reformulation.handover import Handover  # It starts Numba, which `solve` can do without.

        Handover(run, self.choose).include(model)

    def _is_like_a_winner(self, way: Way) -> bool:
        if way.name not in self.winners:
            return False
        (least, greatest), own = self.winners[way.name], _table([way], self.features)[0]
        is_share = [name.startswith("share") for name in self.features]
        return bool((np.maximum(least - own, own - greatest)[is_share] <= STRAY).all())


def _seconds(solve: Solve, request: Request, cap: float) -> float:
    started = time.perf_counter()
    answer = checked(solve, replace(request, clock=request.clock.within(cap)))
    return time.perf_counter() - started if answer.status == "optimal" else math.inf


def _table(rows: Sequence[Way] | Sequence[Trial], names: Sequence[str]) -> Floats:
    return np.array([[row.features.get(name, 0.0) for name in names] for row in rows], float)

"""`refine`: solve, simulate, add, refit, until the simulator confirms the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from seasoned.arguments import as_list
from seasoned.errors import InputError
from seasoned.predictors import as_predictor
from seasoned.predictors.predictor import unnamed
from seasoned.problem import Floats, Mask
from seasoned.solvers import Clock
from seasoned.surrogates.algebra import Algebraic
from seasoned.surrogates.campaign import LEAST_RUNS, Campaign, Finding
from seasoned.surrogates.checks import check_count, check_size
from seasoned.surrogates.choosing import Budget
from seasoned.surrogates.formulas import Rule, column_of, read_rules, total
from seasoned.surrogates.limits import Limit, output_of
from seasoned.surrogates.models import MODELS, Fitter, boosted
from seasoned.surrogates.outcomes import Fit, ladder, worth_trying
from seasoned.surrogates.roles import Goal, Roles, keys_of, values_of
from seasoned.surrogates.simulator import Function, Simulator, opened
from seasoned.surrogates.solving import apart_from
from seasoned.surrogates.space import Space
from seasoned.surrogates.study import Side, Study, sides_of
from seasoned.surrogates.trust import TrustRegion

Fitting = Callable[[pd.DataFrame, pd.Series], Any]  # From inputs and one output to a trained model.
Learned = Callable[[pd.DataFrame], Limit]

PATIENCE = 6  # Rounds in a row that may end at a point that was run already.
# A linear model is left out, as it could never bend to a refuting run.
QUICK_MODELS = ["trees-40x6", "network-12", "trees-150x10", "network-32"]
FAILURE_CHANCE = 0.3


def refine(
    simulator: Simulator | Function,
    space: Space,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    where: str | Iterable[str | Learned] = (),
    fit: Fitting | None = None,
    calls: int = 100,
    initial: int | None = None,
    tolerance: float = 0.05,
    zoom: int = 0,
    prove: bool = True,
    time_limit: float = 2.0,
    seed: int = 0,
) -> Finding:
    """Optimize models of a simulator's outputs, run the answer, and refit, until the simulator confirms it.

    Args:
        simulator: A `Simulator`, or its function.
        space: The inputs, with their limits.
        maximize: The goal, as a sum of outputs and inputs.
        minimize: The same, to lower it.
        where: Limits on outputs, such as "soot <= 9". A function makes a `Limit` from the runs, in each round.
        fit: `fit(inputs, values)` gives a model of your own for each output.
        calls: The most runs in all.
        initial: The runs before the first model. By default, ten for each input, up to half of the calls.
        tolerance: How far, in the runs' standard deviations, a confirmed output may be from its prediction.
        zoom: So many times, halve the ranges around the best run and refine again, with models of that part alone.
        prove: Whether each solve tries to prove its optimum.
        time_limit: Seconds for each proof.
        seed: For the design, the models and the search.

    Returns:
        The best run that meets the limits. It is "confirmed" if it was as predicted, and the models saw none better.
    """
    seconds = Budget.of(time_limit, prove, seed).seconds
    stages = 1 + check_count(zoom, "zoom", least=0)
    check_size(tolerance, "tolerance")
    where = as_list(where)
    learned, written = [each for each in where if callable(each)], [each for each in where if not callable(each)]

    def read(table: pd.DataFrame) -> tuple[Goal, list[Rule]]:
        return Goal.of(maximize, minimize, table), read_rules(written, table)

    with opened(simulator) as running:
        campaign = Campaign(running, space, calls, seed)
        if initial is None:
            initial = max(min(calls // (2 * stages) + 1, 10 * len(space.inputs)), LEAST_RUNS)
        campaign.cover(initial, read)
        goal, rules = read(campaign.table)
        for later in range(zoom, -1, -1):
            loop = _Loop(campaign, goal, rules, learned, fit, tolerance, seed)
            confirmed, merits = loop.run(campaign.left // (later + 1), seconds, prove), loop.merits()
            if not later or campaign.left <= initial:
                break
            if merits.max() > -np.inf:
                campaign.space = space.around(campaign.points[merits.argmax()], 0.5 ** (stages - later))
                campaign.cover(initial)
    if merits.max() == -np.inf:
        return campaign.finding("unknown", None, None)
    status = "confirmed" if confirmed else "feasible"
    return campaign.finding(status, int(merits.argmax()), goal.sign * float(merits.max()))


@dataclass
class _Loop:
    campaign: Campaign
    goal: Goal
    rules: list[Rule]
    learned: list[Learned]
    fit: Fitting | None
    tolerance: float
    seed: int
    again: list[int] = field(default_factory=list)  # Runs that count once more, since a model was wrong about them.
    refuted: list[Limit] = field(default_factory=list)
    fitters: dict[str, Fitter] = field(default_factory=dict)
    shifts: dict[Side, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        keys = keys_of(self.goal.terms, *(rule.terms for rule in self.rules))
        self.outputs = [key for key in keys if column_of(key) not in self.campaign.space.names]
        self.sides = list(sides_of(self.rules, 0.5))
        if not self.outputs or self.campaign.good.sum() < LEAST_RUNS:
            raise InputError(f"There is nothing to model. Name an output, and allow {LEAST_RUNS} first runs that work.")

    def run(self, calls: int, seconds: float, prove: bool) -> bool:
        """Whether an answer was confirmed within so many calls."""
        campaign, repeats, last = self.campaign, 0, self.campaign.left - calls
        while campaign.left > last and repeats < PATIENCE:
            study = self._study()
            best = Budget(seconds, prove).solve(study)
            # Where the models see no way to meet the limits, the run goes where they come nearest.
            x = study.task().climbed(self.seed).nearest if best.x is None else best.x
            if x is None:
                break
            repeats = 0 if campaign.is_new(x[None])[0] else repeats + 1
            campaign.run([] if repeats else [x])
            if self._confirms(study, x) and best.x is not None:
                return True
        return False

    def merits(self) -> Floats:
        """The true goal of each run that meets the limits."""
        campaign = self.campaign
        met = [values_of(side.terms, campaign.table) <= 0 for side in self.sides]
        allowed = np.all([campaign.good, campaign.space.holds(campaign.points), *met], axis=0)
        return np.where(allowed, self.goal.sign * values_of(self.goal.terms, campaign.table), -np.inf)

    @property
    def _taught(self) -> Mask:
        """The runs that the models learn from: those in the ranges, if they are enough."""
        near = self.campaign.good & self.campaign.in_ranges
        return near if near.sum() >= LEAST_RUNS else self.campaign.good

    def _study(self) -> Study:
        campaign, space, taught = self.campaign, self.campaign.space, self._taught
        places = [*np.flatnonzero(taught), *self.again]
        table, points = campaign.table.iloc[places], campaign.points[places]
        fits = {name: self._fitted(table, points, name) for name in self.outputs}
        limits = [*(make(table) for make in self.learned), *self.refuted]
        if not all(isinstance(limit, Limit) for limit in limits):
            raise InputError("A function in where returns no Limit. Return one, such as that of probability.")
        if not campaign.good.all():
            failed = (~campaign.good).astype(float)
            failing = boosted(space, campaign.points, failed, self.seed, trees=20, leaves=6, min_data_in_leaf=1)
            limits.append(Limit("the simulator works", [output_of(failing) + -FAILURE_CHANCE]))
        roles = Roles(campaign.table[taught], space, points, self.outputs, self.rules, [], [])
        anywhere = TrustRegion(space, campaign.points, space.widths)
        return Study(roles, fits, anywhere, self.goal, self.sides, limits, self.seed, self.shifts)

    def _fitted(self, table: pd.DataFrame, points: Floats, name: str) -> Fit:
        space, values = self.campaign.space, table[name].to_numpy(float)
        if np.isnan(values).any():
            raise InputError(
                f"The simulator returns {name} for some runs only. Return it always, or NaN for a failure."
            )
        if self.fit:
            trained = self.fit(table[space.names], table[name])
            model = trained.predictor() if isinstance(trained, Algebraic) else as_predictor(trained)
            model = replace(model, inputs=space.inputs) if model.names == unnamed(len(space.inputs)) else model
            self.fitters[name] = lambda *_: model
        elif name not in self.fitters:
            tried = ladder(space, points, values, QUICK_MODELS, self.seed, Clock())
            self.fitters[name] = MODELS[worth_trying(tried)[0]]
        return Fit(space, points, values, self.fitters[name], self.seed)

    def _confirms(self, study: Study, x: Floats) -> bool:
        campaign, space, merits, predicted = self.campaign, self.campaign.space, self.merits(), study.values(x)
        place = int(np.abs(space.unit(campaign.points) - space.unit(x)).max(axis=1).argmin())
        if merits[place] == -np.inf and space.box.integer.all():
            self.refuted.append(apart_from(space, x, np.ones(len(x))))
        if not campaign.good[place]:
            return False
        run = campaign.table.iloc[place]
        # A model that is right to the tolerance still lands on the wrong side of a limit half the time.
        self.shifts |= {side: self.tolerance / 2 for side in self.sides if total(side.terms, run) > 0}
        agrees = all(
            abs(run[name] - predicted[name]) <= self.tolerance * study.size({name: 1}) for name in self.outputs
        )
        leads = merits[place] >= merits.max() - self.tolerance * study.size(self.goal.terms)
        self.again += [place] * 2 + [int(merits.argmax())] * (not leads)
        return agrees and leads and merits[place] > -np.inf

"""How a selector would have done on instances that it has not seen."""

from __future__ import annotations

import logging
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from seasoned.arguments import check_whole
from seasoned.errors import InputError
from seasoned.selection.cases import Floats
from seasoned.selection.scenario import Scenario
from seasoned.selection.schedules import finish
from seasoned.selection.selector import Selector

logger = logging.getLogger("seasoned")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a selector did on instances that it had not seen.

    Attributes:
        results: The PAR10 or the quality on each instance, in the columns selector, single_best and virtual_best.
        single_best: The algorithm that is best in the mean, chosen with hindsight. It needs no features.
    """

    results: pd.DataFrame
    single_best: str

    @property
    def gap_closed(self) -> float:
        """1 is as good as always knowing the best algorithm, and 0 is as good as the single best."""
        own, single, virtual = self.results.mean()
        return (single - own) / (single - virtual) if single != virtual else math.nan


def fit_scenario(scenario: Scenario, **settings: Any) -> Selector:
    """A `Selector` with these settings, fitted on the whole scenario."""
    selector = Selector(scenario.cutoff, maximize=scenario.maximize, **settings)
    tables = scenario.features, scenario.runtimes, scenario.feature_cost
    return selector.fit(*tables, steps=scenario.steps, presolved=scenario.presolved)


def replay(selector: Selector, scenario: Scenario) -> Floats:
    """The cost on each instance of the presolvers, the features and the schedule, by the recorded runs."""
    costs, place = scenario.costs, {name: place for place, name in enumerate(scenario.runtimes)}
    if not (cutoff := scenario.cutoff):
        return costs[np.arange(len(costs)), [place[name] for name in selector.predict(scenario.features)]]
    spent = scenario.feature_cost[selector.steps_].to_numpy().sum(axis=1)
    presolved = scenario.presolved[selector.steps_].to_numpy().any(axis=1)

    def cost(row: int, schedule: list[tuple[str, float]]) -> float:
        before, after = ([(costs[row, place[a]], t) for a, t in part] for part in (selector.presolvers_, schedule))
        # The features are an entry like any other, which succeeds if they solve the instance.
        features = (spent[row] if presolved[row] else math.inf, spent[row] + 1e-9)
        return finish(*(np.array([*before, features, *after]).T[:, None] / cutoff))[0]

    return cutoff * np.array([cost(*row) for row in enumerate(selector.schedule_all(scenario.features, spent))])


def cross_validate(scenario: Scenario, folds: int | None = None, **settings: Any) -> Evaluation:
    """Fit a `Selector` with these settings on all folds but one and replay it on that, for each fold.

    `folds` is a number of random folds. By default they are the scenario's own, or else ten.
    """
    costs = scenario.costs
    if folds is None and scenario.folds is not None:
        parts = scenario.folds.fillna(0).to_numpy()
    else:
        seed, count = Selector(**settings).seed, 10 if folds is None else check_whole(folds, "folds", 2)
        # Repeated runs of an instance share a fold, or it would be judged on what it has seen.
        places, instances = scenario.runtimes.index.factorize(use_na_sentinel=False)
        parts = (np.random.default_rng(seed).permutation(len(instances)) % count)[places]
    if len(np.unique(parts[scenario.runtimes.notna().to_numpy().any(axis=1)])) < 2:
        raise InputError("Cross-validation needs solved instances in two folds at least. Give more instances or folds.")
    own, names = np.empty(len(costs)), np.unique(parts)
    for done, part in enumerate(names):
        logger.info("Fold %d of %d.", done + 1, len(names), extra={"progress": (done, len(names))})
        own[parts == part] = replay(
            fit_scenario(scenario.rows(parts != part), **settings), scenario.rows(parts == part)
        )
    single = costs.mean(axis=0).argmin()
    results = {"selector": own, "single_best": costs[:, single], "virtual_best": costs.min(axis=1)}
    sign = -1 if scenario.maximize else 1
    return Evaluation(sign * pd.DataFrame(results, scenario.runtimes.index), scenario.runtimes.columns[single])

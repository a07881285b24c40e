"""Hydra (Xu, Hoos and Leyton-Brown 2010): a portfolio from one configurable algorithm, by repeated tuning."""

from __future__ import annotations

import logging
import math
import time
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from seasoned.arguments import check_whole
from seasoned.errors import InputError
from seasoned.runs import Journal, Runner
from seasoned.selection.evaluation import fit_scenario, replay
from seasoned.selection.scenario import Scenario
from seasoned.selection.selector import Selector
from seasoned.tuning.algorithm import Algorithm
from seasoned.tuning.instances import as_instances, components, features_of
from seasoned.tuning.racing import Config, Trial
from seasoned.tuning.searching import SEARCHES, started_tuner
from seasoned.tuning.spaces import as_space, defaults_of
from seasoned.tuning.study import prepared

logger = logging.getLogger("seasoned")

SEARCH_SHARE = 0.6  # Of a round. In the rest, its winner runs on all instances, and the selector is fitted.


def hydra(
    target: Any,
    space: Any,
    instances: Any,
    budget: float = 600,
    *,
    features: Any = "auto",
    size: int = 4,
    objective: str | None = None,
    maximize: bool = False,
    cutoff: float | None = None,
    method: str = "model",
    workers: int | None = None,
    seed: int = 0,
) -> Selector:
    """Build a portfolio from one configurable algorithm, by tuning it up to `size` times.

    In each round, a configuration costs on an instance the lower of its own cost and the portfolio's so far, so the
    winner is the one that adds most. The other arguments are `tune`'s.

    Returns:
        A selector among the members of the portfolio, which are its `configs_`.
    """
    started, space, listed = time.monotonic(), as_space(space), as_instances(instances)
    algorithm = prepared(target, space, listed, budget, objective, maximize, cutoff, method, seed)
    check_whole(size, "size", 1)
    deadline, rng = started + budget, np.random.default_rng(seed)
    order = rng.permutation(len(listed)).tolist()
    table, costs = (part if part is None else part.iloc[order] for part in features_of(listed, features))
    algorithm.entries = [algorithm.entries[place] for place in order]
    configs, columns, selector = dict[str, Config](), dict[str, list[float]](), None
    with Runner(workers) as runner:
        for rounds_left in range(size, 0, -1):
            now = time.monotonic()
            end, runner.journal = now + SEARCH_SHARE * (deadline - now) / rounds_left, Journal()
            if end <= now:
                break
            settings = {"instances": len(listed), "features": components(table), "seed": seed + rounds_left}
            try:
                tuner = started_tuner(algorithm, space, runner, end - now, **settings)
            except InputError:
                if not configs:
                    raise
                break  # The target is known to work, so too little time is left for it.
            SEARCHES[method](tuner, lambda: end - time.monotonic(), rng)  # noqa: B023
            if tuner.incumbent in configs.values():
                continue
            if not (column := _everywhere(replace(algorithm, ceilings={}), tuner.incumbent, runner, deadline)):
                break
            if columns and not np.less(column, np.min(list(columns.values()), axis=0)).any():
                continue  # Once nothing can be added, all configurations tie, and the default wins.
            name = f"config-{len(configs) + 1}"
            configs[name], columns[name] = tuner.incumbent, column
            limit = None if algorithm.quality else algorithm.cutoff
            runs = pd.DataFrame(columns, order) * (-1 if maximize else 1)
            scenario = Scenario.of(table, runs, costs, cutoff=limit, maximize=maximize)
            reached = replay(selector := fit_scenario(scenario, seed=seed), scenario)
            algorithm.ceilings = {entry: cost for entry, cost in enumerate(reached) if cost < (limit or math.inf)}
            logger.info("With %s, the portfolio's mean cost on these instances is %.4g.", name, reached.mean())
    if selector is None:
        raise InputError(f"A budget of {budget:g} s is too small to run a configuration on all instances. Give more.")
    selector.configs_, selector.defaults_ = configs, defaults_of(space)
    return selector


def _everywhere(algorithm: Algorithm, config: Config, runner: Runner, deadline: float) -> list[float] | None:
    """The cost on each instance, unless the time runs out first."""
    trials = (Trial(config, entry, algorithm.cutoff) for entry in range(len(algorithm.entries)))
    jobs = ((trial, algorithm.job(trial)) for trial in trials if time.monotonic() < deadline)
    costs = {trial.instance: algorithm.measure(trial, outcome).cost for trial, outcome in runner.run(jobs)}
    return [costs[entry] for entry in sorted(costs)] if len(costs) == len(algorithm.entries) else None

"""From a target that may not even run to its best configuration."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from ConfigSpace import ConfigurationSpace

from seasoned.errors import InputError
from seasoned.runs import Job, Runner
from seasoned.tuning.algorithm import Algorithm
from seasoned.tuning.calls import Run
from seasoned.tuning.local_search import iterated_local_search
from seasoned.tuning.racing import Config, Rules, Trial
from seasoned.tuning.tuner import Tuner
from seasoned.tuning.vectors import VectorSpace

SHIFT = 0.01  # Seconds. Differences far below this are noise.
DEFAULT_TRIES, MOST_CRASHES = 3, 12
FIRST_STAGE = 300  # Runs. Each later stage doubles their number, and halves the gain that a challenger needs.
FINEST_GAIN, LONGEST_HEAD_START = 0.01, 3


def started_tuner(
    algorithm: Algorithm, space: ConfigurationSpace, runner: Runner, seconds: float, **settings: Any
) -> Tuner:
    """A tuner whose incumbent works: the default, or else a random configuration. If none does, it says why."""
    vectors, deadline = VectorSpace(space, np.random.default_rng(settings["seed"])), time.monotonic() + seconds
    default, tried, working = vectors.complete({}), list[tuple[Trial, Run]](), list[Config]()
    others = vectors.scattered(vectors.encode([default])[0], list(space), 1000, nearness=0)

    def jobs() -> Iterator[tuple[Trial, Job]]:
        for number, config in enumerate([default] * min(DEFAULT_TRIES, settings["instances"]) + [None] * len(others)):
            crashes = sum(run.status != "timeout" for _, run in tried)
            left = deadline - time.monotonic() if number else seconds
            if working or crashes >= MOST_CRASHES or left <= 0:
                return
            config = config or vectors.decode(others[number % len(others)])
            trial = Trial(config, number % settings["instances"], min(algorithm.cutoff, left))
            yield trial, algorithm.job(trial)

    for trial, outcome in runner.run(jobs()):
        tried.append((trial, run := algorithm.record(trial, outcome)))
        working += [trial.config] * (run.status == "ok" or not algorithm.cost(trial, run).failed)
    if not working:
        first = next((run for _, run in tried if run.status != "timeout"), tried[0][1])
        remedy = "Raise the cutoff and the budget" if first.status == "timeout" else "Make it run with its defaults"
        if first.error.startswith("TypeError"):
            remedy += ". A function is called as function(config, instance), with all parameters in the dict config"
        raise InputError(f"The target failed in all of {len(tried)} runs: {first.error}. {remedy}.")
    quality = bool(algorithm.quality)
    tuner = Tuner(space, algorithm, runner, cutoff=algorithm.cutoff, shift=SHIFT, quality=quality, **settings)
    if not tuner.results:  # Otherwise it goes on from a journal.
        for trial, run in tried:
            tuner.record(trial, algorithm.cost(trial, run))
        tuner.incumbent = default if default in working else working[0]
    return tuner


def search_by_model(tuner: Tuner, time_left: Callable[[], float], rng: np.random.Generator) -> None:
    """Races get finer as the runs add up. If the space runs out first, the losers get a second, longer look."""
    rules, results, losers = Rules(bold=True), tuner.results, list[Config]()
    while time_left() > 0 and rules.head_start < LONGEST_HEAD_START:
        goal = max(FIRST_STAGE, 2 * len(results))
        tuner.search(math.inf, proposals=losers, rules=rules, spare=lambda: time_left() * (len(results) < goal))  # noqa: B023
        used_up = len(results) < goal
        if used_up:
            trials = (Trial(tuner.incumbent, entry, results.cutoff) for entry in range(tuner.instances))
            unseen = ((None, trial) for trial in trials if not results.answers(trial))
            list(tuner.serve(lambda: next(unseen, None), time_left))  # noqa: B023
        losers = list(results.configs.values()) if used_up else []
        rules = Rules(rules.head_start * (3 if used_up else 1), max(rules.gain / 2, FINEST_GAIN), bold=True)


SEARCHES = {"model": search_by_model, "ils": iterated_local_search}

"""`tune`: the best configuration of any algorithm, and its gain on instances that were kept apart."""

from __future__ import annotations

import hashlib
import logging
import math
import re
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager, suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.arguments import check_seconds, check_whole
from seasoned.errors import InputError
from seasoned.runs import Journal, Runner
from seasoned.storage import PathLike
from seasoned.tuning.algorithm import Algorithm
from seasoned.tuning.instances import as_instances, components, features_of
from seasoned.tuning.programs import Program, as_runnable
from seasoned.tuning.qualities import check_maximize
from seasoned.tuning.racing import Config, Results, Trial
from seasoned.tuning.searching import SEARCHES, started_tuner
from seasoned.tuning.spaces import as_space, defaults_of
from seasoned.tuning.tuned import Comparison, Tuned
from seasoned.tuning.tuner import Tuner

logger = logging.getLogger("seasoned")

TRAINING_RUNS, HELD_OUT_RUNS = 24, 10  # Few instances are repeated up to so many, where a second run can differ.
MOST_FOR_CHECKING = 0.25  # Of the budget.
LONGEST = 1e8  # Seconds. A run's timers are set to a multiple of its cutoff.


def tune(
    target: Any,
    space: Any,
    instances: Any = None,
    budget: float = 600,
    *,
    objective: str | None = None,
    maximize: bool = False,
    cutoff: float | None = None,
    method: str = "model",
    features: Any = None,
    holdout: float = 0.25,
    trials: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    journal: PathLike | None = None,
    seed: int = 0,
) -> Tuned:
    """Find the best configuration of a function or a program, and measure its gain on instances kept apart.

    Ctrl-C returns the best so far.

    Args:
        target: `function(config, instance)`, which also gets `seed` and `cutoff` if it names them; a `Program`; or a
            list of arguments.
        space: A mapping from each parameter's name to its range or choices, a `.pcs` file, or a `ConfigurationSpace`.
        instances: A list of anything, a folder, a pattern, or None.
        budget: Wall seconds in all.
        objective: "runtime" or "quality". By default it is the number that the target gives, or else its time.
        maximize: Whether a larger quality is better.
        cutoff: The seconds at which a run is stopped, by default a tenth of the budget.
        method: "model" for the model-based search, or "ils" for iterated local search.
        features: For the model: a row for each instance, a table's path, or "auto" for MIP, CNF and XCSP3 files.
        holdout: The share of the instances that is kept for the final comparison.
        trials: The most runs of the search, with those in the journal.
        workers: Runs at once, by default one for each core.
        executor: Where they run, by default on this machine.
        journal: A file that keeps every run, so that the same call goes on from them.
        seed: Of the search.

    Returns:
        The configuration, how it compares with the default, and every run.
    """
    started, space, listed = time.monotonic(), as_space(space), as_instances(instances)
    algorithm = prepared(target, space, listed, budget, objective, maximize, cutoff, method, seed)
    if not (isinstance(holdout, Real) and 0 <= holdout < 1):
        raise InputError(f"holdout is {holdout!r}. Give a share of the instances, from 0 to below 1.")
    most_runs = math.inf if trials is None else check_whole(trials, "trials", 1)
    rng = np.random.default_rng(seed)
    training, held_out = _split(len(listed), holdout, algorithm, rng)
    algorithm.entries = [(listed[place], int(rng.integers(1, 2**30))) for place in training + held_out]
    contexts = None if features is None else components(features_of(listed, features)[0])[training]

    with _journal(journal, algorithm, space) as kept, Runner(workers, executor=executor, journal=kept) as runner:
        settings = {"instances": len(training), "features": contexts, "seed": seed}
        tuner = started_tuner(algorithm, space, runner, budget / 2, **settings)
        default, apart = tuner.space.complete({}), type(tuner.results)(algorithm.cutoff, tuner.results.shift)
        checks = range(len(training), len(algorithm.entries))

        def time_left() -> float:
            # The default runs on the held-out instances and on as many others, and the winner on the first.
            usual = np.mean([record.run.seconds for record in algorithm.records[:5]]) + 0.005
            reserve = min(4 * len(checks) * usual / runner.workers, MOST_FOR_CHECKING * budget)
            enough = len(algorithm.records) >= most_runs
            return 0 if enough else float(started + budget - reserve - time.monotonic())

        with suppress(KeyboardInterrupt):
            SEARCHES[method](tuner, time_left, rng)
            logger.info("Comparing the best of %d configurations with the default.", len(tuner.results.configs))
            _check(tuner, algorithm, default, checks, apart, started + budget, budget / 10)
        best = tuner.incumbent
    return Tuned(
        dict(best),
        dict(default),
        "quality" if algorithm.quality else "runtime",
        Comparison.of(algorithm, tuner.results, default, best, range(len(training))),
        Comparison.of(algorithm, apart, default, best, checks),
        [(moment - started, config) for moment, config in tuner.trajectory],
        algorithm.records,
    )


def prepared(
    target: Any,
    space: Any,
    instances: Sequence[Any],
    budget: float,
    objective: str | None,
    maximize: bool,
    cutoff: float | None,
    method: str,
    seed: int,
) -> Algorithm:
    """The target on each of the instances, once the settings are checked."""
    budget = check_seconds(budget, "budget", LONGEST)
    cutoff = budget / 10 if cutoff is None else check_seconds(cutoff, "cutoff", LONGEST)
    check_maximize(maximize)
    if objective not in (None, "runtime", "quality") or (maximize and objective == "runtime"):
        raise InputError(f'objective is {objective!r}. Give "quality", or "runtime", which cannot be maximized.')
    if method not in tuple(SEARCHES):
        raise InputError(f"There is no method {method!r}. Choose from {', '.join(SEARCHES)}.")
    check_whole(seed, "seed")
    runnable = as_runnable(target, defaults_of(space), instances=instances[0] is not None)
    quality = True if maximize else None if objective is None else objective == "quality"
    if quality is None and isinstance(runnable, Program):
        quality = runnable.reads_a_number
    entries = [(instance, seed + place + 1) for place, instance in enumerate(instances)]
    return Algorithm(runnable, entries, cutoff, quality, maximize)


@contextmanager
def _journal(path: PathLike | None, algorithm: Algorithm, space: Any) -> Iterator[Journal]:
    """What was measured before for the same target, space, instances, cutoff and seed."""
    if path is None:
        yield Journal()
        return
    work = re.sub(r" at 0x[0-9a-f]+", "", repr((algorithm, space)))  # An address differs in each process.
    existed = Path(path).exists()
    with closing(Journal(path, hashlib.sha256(work.encode()).hexdigest())) as journal:
        if existed and not journal:
            logger.warning(
                "%s holds no run of this target, space, instances, seed and cutoff (%g s), so tuning starts afresh. "
                "To go on with another budget, give the earlier cutoff.",
                *(path, algorithm.cutoff),
            )
        algorithm.keep_records(journal.section("records"))
        yield journal


def _split(count: int, holdout: float, algorithm: Algorithm, rng: np.random.Generator) -> tuple[list[int], list[int]]:
    """Places in the list of instances. With none to spare, a target that takes seeds is held to new ones."""
    order, seeded = rng.permutation(count).tolist(), algorithm.runnable.seeded
    size = min(math.ceil(holdout * count), count - 1) if count > 2 else 0
    training, held_out = order[size:], order[:size] or order * (seeded and holdout > 0)
    if seeded or algorithm.quality is False:
        training *= max(TRAINING_RUNS // len(training), 1)
    return training, held_out * (max(HELD_OUT_RUNS // len(held_out), 1) if seeded and held_out else 1)


def _check(
    tuner: Tuner, algorithm: Algorithm, default: Config, entries: range, apart: Results, deadline: float, grace: float
) -> None:
    """Run the default and the winner on the held-out entries, and then the default on more of the winner's own."""
    best = tuner.incumbent
    pair = [best, default] if best != default else [best]
    wanted = [(apart, pair, entry) for entry in entries]
    wanted += [(tuner.results, pair[1:], entry) for entry in sorted(tuner.results.of(best))[: len(entries)]]

    def trials() -> Iterator[tuple[Results, Trial]]:
        for results, configs, entry in wanted:
            for config in configs if time.monotonic() < deadline or not len(apart) else ():
                trial = Trial(config, entry, min(algorithm.cutoff, deadline + grace - time.monotonic()))
                if trial.cap > 0 and not results.answers(trial):
                    yield results, trial

    for (results, trial), outcome in tuner.runner.run((tag, algorithm.job(tag[1])) for tag in trials()):
        if not (measured := algorithm.measure(trial, outcome)).censored or trial.cap == algorithm.cutoff:
            results.add(trial.config, trial.instance, measured)

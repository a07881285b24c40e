"""The entry point of learning."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from concurrent.futures import Executor
from contextlib import ExitStack

import numpy as np

from seasoned import search
from seasoned.arguments import as_list, check_seconds
from seasoned.errors import InputError
from seasoned.modellers.sources import Source, find_sources
from seasoned.playbook.playbook import Playbook, as_playbook
from seasoned.playbook.tactics import TACTICS, PolicyTactic
from seasoned.runs import Journal, Runner
from seasoned.solvers import Limits
from seasoned.storage import PathLike, check_replaceable


def learn(
    history: Source | Iterable[Source],
    budget: float = 300,
    *,
    gap: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    cluster: str | None = None,
    journal: PathLike | None = None,
    tactics: str | Collection[str] | None = None,
    update: Playbook | PathLike | None = None,
    output: PathLike | None = None,
) -> Playbook:
    """Learn how to solve models like these files, folders or problems, in at most `budget` seconds of wall time.

    The budget includes reading the files and converting model objects. The limits are those of the solves to come,
    as in `solve`. With a `time_limit` that the models do not finish in, it learns for the least gap at the limit.
    With a `journal` file, the same call goes on after an interruption.
    With an `output`, a new playbook is saved there, and this work then leaves the journal.
    `tactics` names those that may be tried: with none, it only chooses the solver and its settings.
    A history that mixes families of models gets a plan for each, and they share the budget.
    With a playbook to `update`, it learns from the most recent models, and returns that very playbook unless it loses.
    The jobs run here, on an `executor`, or on the Dask `cluster` at an address or, for "local", started here.
    """
    started = time.monotonic()
    # Workers import this package too, and need none of the tuner's libraries.
    from seasoned.playbook.learning import updating
    from seasoned.playbook.learning.families import learn_each, split
    from seasoned.playbook.learning.history import places_of_sample, read_sample
    from seasoned.playbook.learning.stages import Learning, Task
    from seasoned.playbook.learning.workshop import Workshop, logger

    previous = None if update is None else as_playbook(update)
    limits = (previous.limits if previous else Limits()).updated(gap, time_limit, threads, seed)
    check_seconds(budget, "budget")
    if output is not None:
        check_replaceable(output)
    wanted = list(TACTICS) if tactics is None else as_list(tactics)
    if unknown := [name for name in wanted if name not in TACTICS]:
        raise InputError(f"There is no tactic {unknown[0]!r}. Choose from {', '.join(TACTICS)}.")
    names = [name for name in TACTICS if name in wanted]
    if search.unavailable():
        names = [name for name in names if not issubclass(TACTICS[name], PolicyTactic)]
    if cluster is not None and executor is not None:
        raise InputError("Both a cluster and an executor are given. Leave one out.")
    sources = find_sources(history)
    with ExitStack() as stack:
        if cluster is not None:
            from seasoned.runs import clusters

            executor = stack.enter_context(clusters.cluster(cluster, workers, threads=limits.threads))
        runner = stack.enter_context(Runner(workers, threads=limits.threads, executor=executor))
        purpose = float(budget), limits, names, previous and previous.evidence.started
        runner.journal = record = Journal(journal, repr((*purpose, runner.machine)) if journal else "")
        stack.callback(record.close)
        if not places_of_sample(sources, record):
            record.clear()
        try:
            workshop, task = Workshop(runner, float(budget), started), Task(limits, names, len(sources), time.time())
            logger.info("Going on from the journal" if record else "Reading the history")
            if previous:
                playbook = updating.update(previous, task, updating.read_recent(previous, sources, workshop), workshop)
            else:
                order = np.random.default_rng(limits.seed).permutation(len(sources)).tolist()
                families = split(read_sample(sources, order, workshop), workshop)
                playbook = Playbook.of(learn_each(families, lambda *given: Learning(task, *given).playbook(), workshop))
        except InputError:
            # A refused history leaves nothing to go on from.
            record.close(delete=not (runner.journal.full or any(key.endswith("tuner/incumbent") for key in record)))
            raise
        if output is not None:
            if playbook is not previous:
                playbook.save(output)
            record.close(delete=True)  # Only now, so that a save that fails loses no measurement.
        return playbook

"""Times a playbook beside the default solvers."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import replace

from seasoned.errors import InputError, SolverError
from seasoned.modellers.sources import Source, find_sources, name_of
from seasoned.playbook.evidence import Comparison, Run
from seasoned.playbook.learning import jobs
from seasoned.playbook.playbook import Playbook, as_playbook
from seasoned.runs import Job, Runner
from seasoned.storage import PathLike

logger = logging.getLogger("seasoned")

LONGEST = 86_400.0  # Seconds after which a solve without a time limit counts as hung.


def compare(
    models: Source | Iterable[Source],
    playbook: Playbook | PathLike,
    *,
    gap: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
) -> list[Comparison]:
    """Solve each model with the playbook and with each default solver, under the same limits.

    Returns a comparison for each default solver that takes all the models, the faster solver first.
    """
    playbook = as_playbook(playbook)
    playbook = replace(playbook, limits=playbook.limits.updated(gap, time_limit, threads, seed))
    sources, timeout = find_sources(models), 2 * (playbook.limits.time_limit or LONGEST) + 60
    found: dict[int, dict[str, Run]] = {}
    with Runner(workers, threads=playbook.limits.threads) as runner:
        contests = ((place, Job(jobs.contest, (one, playbook), 3 * timeout)) for place, one in enumerate(sources))
        for place, outcome in runner.run(contests):
            name = name_of(sources[place])
            if outcome.status != "done":
                logger.warning("Skipped %s", outcome.about(name))
                continue
            sign, runs, notes = outcome.value
            if any(runs["playbook"].contradicts(run, sign) for run in runs.values()):
                raise SolverError(f"{name}: the answers disagree: {runs}. The model may be badly scaled.")
            for note in notes:
                logger.warning("%s: %s", name, note)
            found[place] = runs
            counts = len(found), len(sources)
            logger.info("Compared %d of %d models", *counts, extra={"progress": counts})
    if not found:
        raise InputError("None of the models could be compared. Give MPS or LP files.")
    names, rows = [name_of(sources[place]) for place in sorted(found)], [found[place] for place in sorted(found)]
    solvers = [solver for solver in rows[0] if solver != "playbook" and all(solver in row for row in rows)]
    ours = [row["playbook"] for row in rows]
    comparisons = [Comparison(names, solver, [row[solver] for row in rows], ours) for solver in solvers]
    return sorted(comparisons, key=lambda comparison: comparison.speedup)

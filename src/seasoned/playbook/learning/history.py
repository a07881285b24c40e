"""Samples and reads the past models."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.workshop import Workshop
from seasoned.playbook.recording import solution_beside
from seasoned.playbook.sources import Source, name_of
from seasoned.problem import Floats, Problem
from seasoned.runs import Job
from seasoned.solvers.relaxation import LpSolution

FEWEST, ENOUGH, MOST = 3, 8, 48
MOST_NONZEROS = 100_000_000  # Over the sample, which stays in memory.
READING_SHARE = 0.1


@dataclass(eq=False)
class Instance:
    key: str  # A digest of its numbers.
    problem: Problem
    reading: float  # Seconds that its file takes to read.
    given: Floats | None = None  # The checked solution that lay beside its file.
    lp: LpSolution | None = None
    observations: dict[str, Any] = field(default_factory=dict)  # By tactic.


def fingerprint(sources: list[Source]) -> str:
    """Changes when the history does."""
    digest = hashlib.sha256()
    for source in sources:
        if isinstance(source, Problem):
            digest.update(jobs.read(source)[1].encode())
        elif (path := Path(source)).exists():
            digest.update(repr((path.resolve(), path.stat().st_size, path.stat().st_mtime_ns)).encode())
    return digest.hexdigest()


def read_sample(sources: list[Source], wanted: Sequence[int], workshop: Workshop) -> list[Instance]:
    """Distinct models in the `wanted` order, as many as the budget can use. One that cannot be read is reported."""
    runner = workshop.runner
    order = runner.journal.get("sample") or wanted
    resumed, read = "sample" in runner.journal, dict[int, Instance]()

    def reads() -> Iterator[tuple[int, Job]]:
        for place, index in enumerate(order):
            large = sum(instance.problem.num_nonzeros for instance in read.values()) > MOST_NONZEROS
            late = workshop.spent > READING_SHARE * workshop.budget and not resumed
            if len(read) >= MOST or (len(read) >= ENOUGH and (late or large)) or not workshop.left:
                return
            yield place, workshop.job(jobs.read, sources[index], seconds=workshop.budget / 3)

    with runner.here() as readers:
        for place, outcome in readers.run(reads()):
            if workshop.succeeded(outcome, "", name_of(source := sources[order[place]])):
                problem, key, seconds = outcome.value
                read[place] = Instance(key, problem, seconds, _given_solution(source, problem, workshop))
    # A copy on both sides of the split would make the held-out figure a lie.
    sample = list({read[place].key: read[place] for place in sorted(read)}.values())
    if len(sample) < FEWEST:
        cause = f" {workshop.notes[0]}" if workshop.notes else ""
        remedy = "Give five or more" if workshop.left else "Give a larger budget"
        raise InputError(f"Only {len(sample)} different models could be read, which is too few. {remedy}.{cause}")
    runner.journal["sample"] = [order[place] for place in sorted(read)]
    # The first reads of a worker include its imports.
    rate = float(np.median([instance.reading / (instance.problem.num_nonzeros + 1000) for instance in sample]))
    for instance in sample:
        instance.reading = rate * (instance.problem.num_nonzeros + 1000)
    return sample


def _given_solution(source: Source, problem: Problem, workshop: Workshop) -> Floats | None:
    try:
        return None if isinstance(source, Problem) else solution_beside(source, problem)
    except InputError as error:
        workshop.report(f"Skipped {error}")
        return None

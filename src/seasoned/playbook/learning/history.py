"""Samples and reads the past models."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.modellers.sources import Source, name_of
from seasoned.phrases import counted
from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.workshop import Workshop
from seasoned.playbook.recording import solution_beside
from seasoned.problem import Floats, Problem
from seasoned.runs import Job, Journal
from seasoned.solvers.protocol import Basis

FEWEST, ENOUGH, MOST = 3, 8, 48
MOST_NONZEROS = 100_000_000  # Over the sample, which stays in memory.
READING_SHARE = 0.1


@dataclass(eq=False)
class Instance:
    key: str  # A digest of its numbers.
    problem: Problem
    reading: float  # Seconds that its file takes to read.
    given: Floats | None = None  # The checked solution that lay beside its file.
    basis: Basis | None = None  # Optimal for its relaxation.
    observations: dict[str, Any] = field(default_factory=dict)  # By tactic.


def places_of_sample(sources: list[Source], journal: Journal) -> list[int] | None:
    """Where the models of an interrupted run are now, unless one has changed. The folder may have grown since."""
    if "sample" not in journal:
        return None
    places = {_stamp(source): place for place, source in enumerate(sources)}
    return [places[stamp] for stamp in journal["sample"]] if places.keys() >= set(journal["sample"]) else None


def read_sample(sources: list[Source], wanted: Sequence[int], workshop: Workshop, most: int = MOST) -> list[Instance]:
    """Distinct models in the `wanted` order, as many as the budget can use. One that cannot be read is reported."""
    runner, read = workshop.runner, dict[int, Instance]()
    resumed = places_of_sample(sources, runner.journal)
    order = resumed or wanted

    def reads() -> Iterator[tuple[int, Job]]:
        for place, index in enumerate(order):
            large = sum(instance.problem.num_nonzeros for instance in read.values()) > MOST_NONZEROS
            late = workshop.spent > READING_SHARE * workshop.budget and not resumed
            enough = len(read) >= ENOUGH or place >= MOST  # The rest may all be copies.
            if len(read) >= most or (enough and (late or large)) or not workshop.left:
                return
            yield place, workshop.job(jobs.read, sources[index], seconds=workshop.budget / 3)

    with runner.here() as readers:
        for place, outcome in readers.run(reads()):
            if workshop.succeeded(outcome, "", name_of(source := sources[order[place]])):
                problem, key, seconds = outcome.value
                # A copy on both sides of the split would make the held-out figure a lie.
                if all(key != other.key for other in read.values()):
                    read[place] = Instance(key, problem, seconds, _given_solution(source, problem, workshop))
    places = sorted(read)[:most]
    sample = [read[place] for place in places]
    if len(sample) < FEWEST:
        cause = f" {workshop.notes[0]}" if workshop.notes else ""
        usable = counted(len(sample), "usable model")
        remedy = "Give five or more that differ" if workshop.left else "Give a larger budget"
        raise InputError(f"The history has {usable}, and learning needs at least {FEWEST}. {remedy}.{cause}")
    runner.journal["sample"] = [_stamp(sources[order[place]]) for place in places]
    workshop.resume()
    # The first reads of a worker include its imports.
    rate = float(np.median([instance.reading / (instance.problem.num_nonzeros + 1000) for instance in sample]))
    for instance in sample:
        instance.reading = rate * (instance.problem.num_nonzeros + 1000)
    return sample


def _stamp(source: Source) -> str:
    """Changes when the model does."""
    if isinstance(source, Problem):
        return jobs.read(source)[1]
    path = Path(source).resolve()
    return f"{path} {path.stat().st_size} {path.stat().st_mtime_ns}" if path.exists() else ""


def _given_solution(source: Source, problem: Problem, workshop: Workshop) -> Floats | None:
    try:
        return None if isinstance(source, Problem) else solution_beside(source, problem)
    except InputError as error:
        workshop.report(f"Skipped {error}")
        return None

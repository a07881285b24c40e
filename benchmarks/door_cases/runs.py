"""The job runner, with jobs that take no time. Each run starts its own worker."""

import math
from concurrent.futures import Executor
from contextlib import closing
from pathlib import Path

import numpy as np

import seasoned
from door_cases import Call, door
from seasoned.runs import Job, Journal, Runner


def run(count: int, executor: Executor | None = None) -> None:
    with Runner(1, executor=executor) as runner:
        outcomes = runner.run((number, Job(math.sqrt, (number,), 60)) for number in range(count))
        assert all(outcome.status == "done" for _, outcome in outcomes)


@door("Runner", "jobs", 1, 500)
def runner(size: int, folder: Path) -> Call:
    return lambda: run(size)


@door("Journal", "entries", 10, 2_000)
def journal(size: int, folder: Path) -> Call:
    def write_and_open() -> None:
        with closing(Journal(folder / "journal")) as kept:
            for number in range(size):
                kept[f"run {number}"] = {"seconds": number / 7, "x": np.arange(20.0)}
        with closing(Journal(folder / "journal")) as kept:
            assert len(kept) == size

    return write_and_open


@door("cluster", "jobs", 1, 10)
def cluster(size: int, folder: Path) -> Call:
    def start_and_run() -> None:
        with seasoned.cluster("local", 1) as executor:
            run(size, executor)

    return start_and_run

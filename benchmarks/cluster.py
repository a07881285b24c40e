"""On a local Dask cluster: what a second worker adds, and how busy 64 slots stay.

python benchmarks/cluster.py (workers | slots)
"""

import math
import sys
import time
import zlib

import numpy as np

import seasoned
from seasoned.families import SetCover
from seasoned.runs import Job, Outcome, Runner

SOLVES = 40
SLOTS, MACHINES, SECONDS, USUAL = 64, 4, 40, 2.0


def workers() -> None:
    """The jobs of a race: real solves, each timed on a worker."""
    from seasoned.playbook.learning import jobs
    from seasoned.playbook.plan import Plan
    from seasoned.solvers import Limits

    problems = [SetCover(rows=250, columns=500).instance(index) for index in range(10)]

    def solves(count: int, cap: float) -> list[tuple[int, Job]]:
        arguments = ((problems[n % len(problems)], Plan(), Limits(seed=n), cap, 0) for n in range(count))
        return [(n, Job(jobs.solve, one, 60, lasting=True)) for n, one in enumerate(arguments)]

    walls = []
    for count in (1, 2):
        with seasoned.cluster("local", count) as executor, Runner(executor=executor) as runner:
            list(runner.run(solves(count, 0.01)))  # Each worker's imports.
            started = time.monotonic()
            inside = sum(outcome.value["run"]["seconds"] for _, outcome in runner.run(solves(SOLVES, 60)))
            walls.append(time.monotonic() - started)
            print(f"{count} workers: {SOLVES} solves in {walls[-1]:.1f} s, of which the solver ran {inside:.1f} s")
    print(f"Two workers give {walls[0] / walls[1]:.2f}x one")


class StandIn:
    """A tuner's target that sleeps. Each choice changes the time by a fixed factor, and so does each instance."""

    def __init__(self) -> None:
        self.spans: list[tuple[float, float]] = []

    def job(self, trial) -> Job:
        keys = [*trial.config.items(), trial.instance]
        effects = [zlib.crc32(repr(key).encode()) / 2**32 - 0.5 for key in keys]
        seconds = USUAL * math.exp(0.2 * sum(effects[:-1]) + 2 * effects[-1])
        return Job(sleep, (min(seconds, trial.cap),), 600)

    def measure(self, trial, outcome: Outcome):
        from seasoned.tuning import Measurement

        self.spans.append(outcome.value)
        return Measurement(outcome.seconds, outcome.seconds >= trial.cap)


def slots() -> None:
    from seasoned.playbook.learning.space import space_of
    from seasoned.tuning import Tuner

    def report(what: str, spans: list[tuple[float, float]], started: float, seconds: float) -> None:
        busy = np.diff(np.clip(spans, started, started + seconds)).sum() / (SLOTS * seconds)
        print(f"{what}: {len(spans)} jobs, {busy:.1%} of {SLOTS} slots busy over {seconds} s", flush=True)

    with (
        seasoned.cluster("local", MACHINES, threads=SLOTS // MACHINES) as executor,
        Runner(executor=executor) as runner,
    ):
        list(runner.run((n, Job(sleep, (10,), 600)) for n in range(SLOTS)))  # Starts each slot's process.
        started, rng = time.monotonic(), np.random.default_rng(0)

        def ask() -> tuple[int, Job] | None:
            return (0, Job(sleep, (rng.uniform(0.5, 1.5),), 600)) if time.monotonic() < started + SECONDS / 4 else None

        report("Independent jobs", [outcome.value for _, outcome in runner.serve(ask)], started, SECONDS / 4)
        target, started = StandIn(), time.monotonic()
        Tuner(space_of({}), target, runner, instances=24, cutoff=30).search(SECONDS)
        report("The tuner's races", target.spans, started, SECONDS)


def sleep(seconds: float) -> tuple[float, float]:
    started = time.monotonic()
    time.sleep(seconds)
    return started, time.monotonic()


if __name__ == "__main__":
    import cluster  # Workers find functions by their module's name.

    {"workers": cluster.workers, "slots": cluster.slots}[sys.argv[1]]()

"""For tests that involve time, so that they give the same result on a slow or busy machine."""

import time
from dataclasses import asdict, replace

import numpy as np
from witnesses import problem_of

from seasoned.families import SetCover
from seasoned.playbook.evidence import Run
from seasoned.playbook.learning import entry, jobs
from seasoned.runs import Outcome, Runner

AT_ONCE = 0.001  # So fast that learning sees nothing to gain, and ends early.
OTHER_JOBS = 0.1  # Seconds.


def stubborn(seed=0):
    """A market split. Solvers have solutions and a bound within milliseconds, and no proof for hours."""
    weights = np.random.default_rng(seed).integers(100, size=(8, 70))
    return problem_of(-weights.sum(axis=0), weights, row_upper=weights.sum(axis=1) // 2, upper=1)


def covers(count):
    return [SetCover(rows=40, columns=80).instance(index, 1) for index in range(count)]


def pace(monkeypatch, seconds):
    """Stop the clock, and let only learning's jobs move it. They run as ever, in worker processes, one at a time.

    A solve takes these `seconds`, or `seconds(plan)`. At a time limit, it leaves a gap of 1% for each that it needs.
    """
    now, real = [time.monotonic()], time.monotonic

    class PacedRunner(Runner):
        workers = 1

        def serve(self, ask, *, gently=False):
            while asked := ask():
                tag, job = asked
                yield tag, {jobs.solve: self._solve, jobs.start: self._start}.get(job.function, self._run)(job)

        def _start(self, job):
            outcome = self._run(replace(job, arguments=(*job.arguments[:-1], 200)))
            run, bound = outcome.value
            return replace(outcome, value=(replace(run, seconds=AT_ONCE), bound))

        def _run(self, job, taken=OTHER_JOBS):
            now[0] += taken
            ours = job.function.__module__ == jobs.__name__  # A test's own job may be meant to overrun.
            waiting = iter([(0, replace(job, timeout=200 if ours else job.timeout, key=None))])
            with monkeypatch.context() as meanwhile:
                meanwhile.setattr(time, "monotonic", real)
                ((_, outcome),) = super().serve(lambda: next(waiting, None))
            return outcome

        def _solve(self, job):
            problem, plan, limits, cap, _ = job.arguments
            needed = seconds(plan) if callable(seconds) else seconds
            taken = min(needed, limits.time_limit or needed)
            if taken > cap:
                now[0] += max(cap, OTHER_JOBS)  # Or ever shorter runs would never use up the time.
                return Outcome("done", cap, {"run": asdict(Run(cap, "unknown", capped=True)), "first_solution": None})
            outcome = self._run(
                replace(job, arguments=(problem, plan, replace(limits, time_limit=None), 200, 0)), taken
            )
            run = outcome.value["run"] | {"seconds": taken}
            if taken < needed:
                gap = problem.sign * abs(run["objective"]) * needed / 100
                run |= {"status": "feasible", "bound": run["objective"] - gap}
            return replace(outcome, value=outcome.value | {"run": run, "first_solution": taken / 10})

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(entry, "Runner", PacedRunner)

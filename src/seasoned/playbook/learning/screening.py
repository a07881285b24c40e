"""Judges starts on their own, which takes a fraction of a whole solve, so that only good ones enter the race."""

from __future__ import annotations

import math

from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.arena import Arena
from seasoned.playbook.learning.workshop import Workshop
from seasoned.runs import Job, Outcome
from seasoned.tuning import Measurement, Trial

PROOF_SHARE = 0.3  # Of a solve's time, about what is left when it starts from the optimum.


class Screening:
    """A tuner's target on the solved instances. A start costs its own time, and a guess at the solve that follows."""

    def __init__(self, arena: Arena, workshop: Workshop, solve_seconds: float) -> None:
        self._arena, self._workshop, self._solve_seconds = arena, workshop, solve_seconds
        self.instances = arena.solved

    def job(self, trial: Trial) -> Job:
        instance = self.instances[trial.instance]
        arguments = instance.problem, self._arena.plan_for(instance, trial.config), self._arena.limits, trial.cap
        return self._workshop.job(jobs.start, *arguments, seconds=trial.cap)

    def measure(self, trial: Trial, outcome: Outcome) -> Measurement:
        if outcome.status != "done":
            return Measurement(math.inf)
        (run, bound), instance = outcome.value, self.instances[trial.instance]
        if run.finished or run.capped:
            return Measurement(run.seconds, run.capped)
        missed, solution = 1.0, self._arena.solution(instance)
        if run.objective is not None and bound is not None and solution is not None:
            # The tree grows with the start's distance from the optimum, measured against the root's gap.
            best, sign = instance.problem.objective(solution), instance.problem.sign
            distance = max(sign * (run.objective - best), 0) / max(sign * (best - bound), 1e-9)
            missed = math.sqrt(distance / (distance + 0.5))
        return Measurement(run.seconds + self._solve_seconds * (PROOF_SHARE + (1 - PROOF_SHARE) * missed))

"""Where plans meet instances: the tuner's target, and the solutions that its runs leave behind."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

from seasoned.playbook.evidence import Run
from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.learning.workshop import Workshop
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import Plan
from seasoned.playbook.rival import Rival
from seasoned.playbook.tactics import TACTICS, Tactic
from seasoned.problem import Floats
from seasoned.runs import Job, Outcome
from seasoned.solvers import Limits
from seasoned.tuning import Measurement, Trial

FOLDS = 3
FEWEST_ENTRIES, MOST_ENTRIES = 9, 24


class Arena:
    """The tuner's instance `k` is a past model and a seed. Its tactics were fitted on the other folds only."""

    def __init__(self, instances: Sequence[Instance], limits: Limits, workshop: Workshop) -> None:
        self.instances, self.limits, self._workshop = instances, limits, workshop
        self._journal = workshop.runner.journal
        self.entries = min(max(len(instances), FEWEST_ENTRIES), MOST_ENTRIES)
        self.folds: list[dict[str, Tactic]] = [{} for _ in range(FOLDS)]
        self.rival = Rival()
        self.nearest_miss: tuple[float, Choices] | None = None  # The least gap that a capped trial left, and its plan.

    @property
    def solved(self) -> list[Instance]:
        return [instance for instance in self.instances if self.solution(instance) is not None]

    def solution(self, instance: Instance) -> Floats | None:
        """The best solution known, once a solve has run to the user's own limits, or else the one that came with it."""
        solved = f"solved/{instance.key}" in self._journal
        return self._journal[f"best/{instance.key}"]["x"] if solved else instance.given

    def outside(self, fold: int) -> list[Instance]:
        return [instance for place, instance in enumerate(self.instances) if place % FOLDS != fold]

    def plan(self, choices: Choices, tactics: Mapping[str, Tactic]) -> Plan:
        """A tactic that had nothing to offer on its examples is off."""
        missing = {name: "off" for name in TACTICS if name not in tactics}
        return Plan({**choices, **missing}, tactics, self.rival)

    def plan_for(self, instance: Instance, choices: Choices) -> Plan:
        return self.plan(choices, self.folds[self.instances.index(instance) % FOLDS])

    def solve_job(self, instance: Instance, plan: Plan, cap: float, seed: int = 0, key: str | None = None) -> Job:
        limits, cap = replace(self.limits, seed=(self.limits.seed + seed) % 2**31), min(cap, self._workshop.left)
        arguments = instance.problem, plan, limits, cap, instance.reading
        return self._workshop.job(jobs.solve, *arguments, seconds=min(cap, limits.time_limit or cap), key=key)

    def job(self, trial: Trial) -> Job:
        seed, place = divmod(trial.instance, len(self.instances))
        return self.solve_job(
            self.instances[place], self.plan_for(self.instances[place], trial.config), trial.cap, seed
        )

    def measure(self, trial: Trial, outcome: Outcome) -> Measurement:
        run = self.run_of(self.instances[trial.instance % len(self.instances)], outcome)
        if run and run.capped and (self.nearest_miss is None or run.gap < self.nearest_miss[0]):
            self.nearest_miss = run.gap, trial.config
        return Measurement(math.inf) if run is None else Measurement(run.cost, run.capped)

    def run_of(self, instance: Instance, outcome: Outcome) -> Run | None:
        """The run, or None if it crashed, hung, or proved what a known solution refutes. Keeps its solution."""
        problem, best = instance.problem, self._journal.get(f"best/{instance.key}")
        if not self._workshop.succeeded(outcome, "a solve of", problem.name):
            return None
        run = Run(**outcome.value["run"])
        if best and run.contradicts(Run(0, "feasible", best["objective"]), problem.sign):
            self._workshop.report(f"Skipped a solve of {problem.name}: its bound contradicts a checked solution.")
            return None
        if run.objective is not None and (best is None or problem.sign * (run.objective - best["objective"]) < 0):
            self._journal[f"best/{instance.key}"] = {"objective": run.objective, "x": outcome.value["x"]}
        if run.objective is not None and not run.capped and f"solved/{instance.key}" not in self._journal:
            self._journal[f"solved/{instance.key}"] = True
        return run

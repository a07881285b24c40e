"""Where plans meet instances: the tuner's target, and the solutions that its runs leave behind."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from seasoned.playbook.evidence import Run
from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.budget import Budget
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import Plan
from seasoned.playbook.tactics import TACTICS, Tactic
from seasoned.problem import Floats
from seasoned.runs import Job, Journal, Outcome
from seasoned.solvers import Limits
from seasoned.tuning import Measurement, Trial

FOLDS = 3
FEWEST_ENTRIES, MOST_ENTRIES = 9, 18


class Arena:
    """The tuner's instance `k` is a past model and a seed. Its tactics were fitted on the other folds only."""

    def __init__(
        self,
        instances: Sequence[Instance],
        limits: Limits,
        budget: Budget,
        journal: Journal,
        report: Callable[[str], None],
    ) -> None:
        self.instances, self.limits, self._budget, self._journal, self._report = (
            instances,
            limits,
            budget,
            journal,
            report,
        )
        self.entries = min(max(len(instances), FEWEST_ENTRIES), MOST_ENTRIES)
        self.folds: list[dict[str, Tactic]] = [{} for _ in range(FOLDS)]
        self.first_solution_seconds: float | None = None

    def outside(self, fold: int) -> list[Instance]:
        return [instance for place, instance in enumerate(self.instances) if place % FOLDS != fold]

    def plan(self, choices: Choices, tactics: Mapping[str, Tactic]) -> Plan:
        """A tactic that had nothing to offer on these examples is off."""
        missing = {name: "off" for name in TACTICS if name not in tactics}
        return Plan({**choices, **missing}, tactics, self.first_solution_seconds)

    def solve_job(self, instance: Instance, plan: Plan, cap: float, seed: int = 0, key: str | None = None) -> Job:
        limits = replace(self.limits, seed=(self.limits.seed + seed) % 2**31)
        cap = min(cap, self._budget.left)
        seconds = min(cap, limits.time_limit or cap)
        return self._budget.job(
            jobs.solve, instance.problem, plan, limits, cap, instance.reading, seconds=seconds, key=key
        )

    def job(self, trial: Trial) -> Job:
        seed, place = divmod(trial.instance, len(self.instances))
        return self.solve_job(
            self.instances[place], self.plan(trial.config, self.folds[place % FOLDS]), trial.cap, seed
        )

    def measure(self, trial: Trial, outcome: Outcome) -> Measurement:
        run = self.run_of(self.instances[trial.instance % len(self.instances)], outcome)
        if run is None:
            return Measurement(math.inf)
        return Measurement(run.cost, run.capped)

    def run_of(self, instance: Instance, outcome: Outcome) -> Run | None:
        """The run, or None if it crashed, hung, or proved what a known solution refutes. Keeps its solution."""
        problem, best = instance.problem, self._journal.get(f"best/{instance.key}")
        if outcome.status != "done":
            if self._budget.left:
                self._report(f"Skipped a solve of {outcome.about(problem.name)}")
            return None
        run = Run(**outcome.value["run"])
        if best and run.contradicts(Run(0, "feasible", best["objective"]), problem.sign):
            self._report(f"Skipped a solve of {problem.name}: its bound contradicts a checked solution.")
            return None
        if run.objective is not None and (best is None or problem.sign * (run.objective - best["objective"]) < -1e-9):
            self._journal[f"best/{instance.key}"] = {"objective": run.objective, "x": outcome.value["x"]}
        if run.objective is not None and not run.capped and f"solved/{instance.key}" not in self._journal:
            self._journal[f"solved/{instance.key}"] = True
        return run

    def solution(self, instance: Instance) -> Floats | None:
        """The best solution known, once a solve has run to the user's own limits."""
        return self._journal[f"best/{instance.key}"]["x"] if f"solved/{instance.key}" in self._journal else None

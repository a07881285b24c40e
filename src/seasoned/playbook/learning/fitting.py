"""Fits the tactics, in the workers."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from seasoned.playbook.learning import jobs
from seasoned.playbook.learning.budget import Budget
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.tactics import Tactic
from seasoned.problem import Floats
from seasoned.runs import Job, Runner


class Fitter:
    def __init__(self, runner: Runner, budget: Budget, report: Callable[[str], None]) -> None:
        self._runner, self._budget, self._report = runner, budget, report

    def observe(
        self,
        instances: Sequence[Instance],
        names: Sequence[str],
        solution: Callable[[Instance], Floats | None],
        seconds: float,
    ) -> None:
        """Show the tactics as many of the instances as there is time for, solving their relaxations where needed."""
        deadline = self._budget.spent + seconds

        def observations() -> Iterator[tuple[Instance, Job]]:
            for instance in instances:
                if names and (left := deadline - self._budget.spent) > 0:
                    arguments = instance.problem, instance.lp, solution(instance), names, left
                    yield instance, self._budget.job(jobs.observe, *arguments, seconds=left)

        for instance, outcome in self._runner.run(observations()):
            if outcome.status == "done":
                instance.lp, seen = outcome.value
                instance.observations |= {name: value for name, value in seen.items() if value is not None}
            elif self._budget.left:
                self._report(f"Skipped the relaxation of {outcome.about(instance.problem.name)}")

    def fit(self, groups: Sequence[Sequence[Instance]], names: Sequence[str]) -> list[dict[str, Tactic]]:
        """For each group of instances, the tactics that have something to offer."""
        fitted: list[dict[str, Tactic]] = [{} for _ in groups]

        def fits() -> Iterator[tuple[tuple[int, str], Job]]:
            for name in names:
                for place, group in enumerate(groups):
                    if seen := [instance.observations[name] for instance in group if name in instance.observations]:
                        yield (place, name), self._budget.job(jobs.fit, name, seen, seconds=self._budget.left / 2)

        for (place, name), outcome in self._runner.run(fits()):
            if outcome.value is not None:
                fitted[place][name] = outcome.value
            elif outcome.status != "done" and self._budget.left:
                self._report(f"Skipped the tactic {outcome.about(name)}")
        return fitted

"""Measures the default solvers, and at the end the winning plan, on instances that nothing else has seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from seasoned.playbook.evidence import Comparison, Run, shifted_mean
from seasoned.playbook.learning.arena import Arena
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.learning.workshop import Workshop
from seasoned.playbook.plan import Plan
from seasoned.playbook.rival import Rival
from seasoned.runs import Job

FEWEST = 2  # Instances that every default solver runs on, whatever the time.
CONTESTED = 4  # On these, a solver still runs unless it is far behind. On the rest, only the leader does.
FAR_BEHIND, CLEAR_LEAD = 1.5, 2.0


class HeldOut:
    def __init__(self, instances: Sequence[Instance], arena: Arena, workshop: Workshop) -> None:
        self._instances, self._arena, self._workshop = instances, arena, workshop
        self._runs: dict[str, dict[Instance, Run]] = {}
        self._first_solutions: dict[str, list[float | None]] = {}
        self._longer: dict[Instance, Run] | None = None  # Made once, so that all plans meet the same runs.

    @property
    def solver(self) -> str:
        """The faster default solver."""
        return min(self._runs, key=lambda solver: (not self._runs[solver], self._mean(solver)))

    @property
    def measured(self) -> dict[Instance, Run]:
        return self._runs[self.solver] | (self._longer or {})

    @property
    def rival(self) -> Rival:
        times = self._first_solutions[self.solver]
        first_solution = None if None in times else max(filter(None, times), default=None)
        # A run that was cut short would have taken longer, by an unknown factor.
        longest = max((run.seconds * (1 if run.finished else 2) for run in self.measured.values()), default=None)
        return Rival(self.solver, first_solution, longest)

    def time_defaults(self, solvers: Sequence[str], seconds: float, least_cap: float) -> None:
        """Find the faster default solver, and time it on as many instances as `seconds` allow.

        Runs that end before `least_cap` could not show that a plan is faster.
        """
        self._runs, self._first_solutions = {one: {} for one in solvers}, {one: [] for one in solvers}
        for (solver, instance), outcome in self._workshop.runner.run(self._default_jobs(seconds, least_cap)):
            if run := self._arena.run_of(instance, outcome):
                self._runs[solver][instance] = run
                self._first_solutions[solver] += [outcome.value["first_solution"]] * (run.status != "infeasible")

    def compare(self, plan: Plan, patience: float = 3) -> Comparison | None:
        """The plan beside the default solver. A run that fails counts as a capped one that used all its time.

        A run may take `patience` times as long as the default solver's.
        """
        caps = {instance: patience * run.seconds + 0.5 for instance, run in self.measured.items()}
        workshop, last = self._workshop, list(caps)[-self._workshop.runner.workers :]
        # One slow solve must leave time for the others.
        jobs = (
            (one, self._arena.solve_job(one, plan, min(cap, workshop.left / (1 if one in last else 2))))
            for one, cap in caps.items()
            if workshop.left
        )
        runs: dict[Instance, Run] = {}
        for instance, outcome in self._workshop.runner.run(jobs):
            run = self._arena.run_of(instance, outcome)
            if run and run.capped and run.seconds < self.measured[instance].seconds:
                workshop.report(f"The held-out solve of {instance.problem.name} was cut short, and is left out.")
            elif run or workshop.left:
                runs[instance] = run or Run(caps[instance], "unknown", capped=True)
        if self._longer is None:
            self._longer = self._extended(runs)
        kept = [instance for instance in self._instances if instance in runs]
        names, defaults = [one.problem.name for one in kept], [self.measured[one] for one in kept]
        return Comparison(names, self.solver, defaults, [runs[one] for one in kept]) if kept else None

    def too_short(self, seconds: float) -> int:
        """How many runs of the default solver were stopped too soon to show that a solve of these seconds is faster."""
        return sum(run.capped and run.seconds < FAR_BEHIND * seconds for run in self.measured.values())

    def _extended(self, runs: dict[Instance, Run]) -> dict[Instance, Run]:
        """Run the default solver again where it was stopped before it fell far behind, as far as there is time."""
        measured, default = self.measured, Plan({"solver": self.solver})
        jobs = (
            (one, self._arena.solve_job(one, default, CLEAR_LEAD * run.seconds))
            for one, run in runs.items()
            if run.finished and measured[one].capped and measured[one].seconds < FAR_BEHIND * run.seconds
            if max(measured[one].seconds, run.seconds) < self._workshop.left
        )
        return {one: run for one, done in self._workshop.runner.run(jobs) if (run := self._arena.run_of(one, done))}

    def _mean(self, solver: str) -> float:
        """Over the instances that all the solvers have run."""
        shared = [one for one in self._instances if all(one in runs for runs in self._runs.values())]
        return shifted_mean([self._runs[solver][one].cost for one in shared] or [0])

    def _default_jobs(self, seconds: float, least_cap: float) -> Iterator[tuple[tuple[str, Instance], Job]]:
        workshop, limit = self._workshop, self._arena.limits.time_limit
        deadline = workshop.spent + seconds
        # A capped run only understates the speed-up, and more instances say more than a few exact times.
        cap = min(seconds * workshop.runner.workers / (FEWEST * len(self._runs)), seconds)
        cap = 2 * limit if limit and limit < 2 * cap else max(cap, min(least_cap, seconds), 0.1)
        # With many slots, the runs start before it is known who leads, and cost no time that is needed elsewhere.
        contested = max(CONTESTED, workshop.runner.workers // len(self._runs))
        for place, instance in enumerate(self._instances):
            for solver in sorted(self._runs, key=self._mean):
                key, mean = f"default/{solver}/{instance.key}", self._mean(solver)
                close = place < contested and mean <= FAR_BEHIND * self._mean(self.solver)
                wanted = (close or solver == self.solver) and workshop.spent + min(mean, cap) / 2 < deadline
                if place < FEWEST or wanted or key in workshop.runner.journal:
                    rivals = [runs[instance].cost for runs in self._runs.values() if instance in runs]
                    needed = min([cap, *(1.2 * FAR_BEHIND * cost + 0.1 for cost in rivals)])
                    yield (solver, instance), self._arena.solve_job(instance, Plan({"solver": solver}), needed, key=key)

"""Measures the default solvers, and at the end the winning plan, on instances that nothing else has seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from seasoned.playbook.evidence import Comparison, Run, shifted_mean
from seasoned.playbook.learning.arena import Arena
from seasoned.playbook.learning.budget import Budget
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.plan import Plan
from seasoned.runs import Job, Runner

BEHIND = 1.5  # A default solver that is this much slower than the other on the first instances is not run again.
FIRST = 2


class HeldOut:
    def __init__(self, instances: Sequence[Instance], arena: Arena, runner: Runner, budget: Budget) -> None:
        self.instances, self._arena, self._runner, self._budget = instances, arena, runner, budget
        self.solver = ""
        self.first_solution_seconds: float | None = None
        self._defaults: dict[str, dict[Instance, Run]] = {}
        self._first_solutions: dict[tuple[str, Instance], float | None] = {}

    @property
    def measured(self) -> dict[Instance, Run]:
        """The runs of the faster default solver."""
        return self._defaults.get(self.solver, {})

    def time_defaults(self, solvers: Sequence[str], seconds: float) -> None:
        """Find the faster default solver, and time it on as many instances as `seconds` allow."""
        deadline = self._budget.spent + seconds
        work = seconds * self._runner.workers
        # A capped run only understates the speed-up, and more instances say more than a few exact times.
        cap = min(max(work / (FIRST * len(solvers) + 1), 0.1), seconds)
        self._defaults = {solver: {} for solver in solvers}

        def means() -> dict[str, float]:
            shared = [one for one in self.instances if all(one in runs for runs in self._defaults.values())]
            return {
                solver: shifted_mean([runs[one].cost for one in shared] or [0])
                for solver, runs in self._defaults.items()
            }

        def runs() -> Iterator[tuple[tuple[str, Instance], Job]]:
            for place, instance in enumerate(self.instances):
                so_far = means()
                for solver in sorted(solvers, key=so_far.__getitem__):
                    key = f"default/{solver}/{instance.key}"
                    hopeless = so_far[solver] > BEHIND * min(so_far.values()) or place >= 2 * FIRST
                    wanted = not hopeless or so_far[solver] == min(so_far.values())
                    if (
                        place < FIRST
                        or key in self._runner.journal
                        or (wanted and self._budget.spent + so_far[solver] < deadline)
                    ):
                        rivals = [known[instance].cost for known in self._defaults.values() if instance in known]
                        limit = min([cap, *(2 * BEHIND * cost + 0.1 for cost in rivals)])
                        if place < FIRST and self._arena.limits.time_limit:
                            limit = max(limit, min(self._arena.limits.time_limit, 2 * cap))
                        yield (
                            (solver, instance),
                            self._arena.solve_job(instance, Plan({"solver": solver}), limit, key=key),
                        )

        for (solver, instance), outcome in self._runner.run(runs()):
            if run := self._arena.run_of(instance, outcome):
                self._defaults[solver][instance] = run
                self._first_solutions[solver, instance] = outcome.value["first_solution"]
        self._defaults = {solver: runs for solver, runs in self._defaults.items() if runs} or {solvers[0]: {}}
        self.solver = min(self._defaults, key=means().__getitem__)
        firsts = [
            self._first_solutions[self.solver, one] for one, run in self.measured.items() if run.status != "infeasible"
        ]
        self.first_solution_seconds = None if None in firsts else max(filter(None, firsts), default=None)

    def compare(self, plan: Plan) -> Comparison | None:
        """The plan beside the default solver. A run that fails counts as a capped one that used all its time."""
        caps = {instance: 3 * run.seconds + 0.5 for instance, run in self.measured.items()}
        pairs: dict[Instance, Run] = {}
        jobs = ((one, self._arena.solve_job(one, plan, cap)) for one, cap in caps.items() if self._budget.left)
        for instance, outcome in self._runner.run(jobs):
            run = self._arena.run_of(instance, outcome) or Run(caps[instance], "unknown", capped=True)
            # A run that the end of the budget cut short says something only if it had already lost.
            if not run.capped or run.seconds >= self.measured[instance].seconds:
                pairs[instance] = run
        kept = [instance for instance in self.measured if instance in pairs]
        names, defaults = [one.problem.name for one in kept], [self.measured[one] for one in kept]
        return Comparison(names, self.solver, defaults, [pairs[one] for one in kept]) if kept else None

"""A plan: the solver, its settings, and the tactics that go before it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from seasoned.playbook import neighbourhood, solver_options
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.default_way import solve_by_default
from seasoned.playbook.options import Choices
from seasoned.playbook.proving import prove
from seasoned.playbook.reduced_costs import objective_step
from seasoned.playbook.rival import Rival
from seasoned.playbook.tactics import TACTICS, PolicyTactic, Tactic
from seasoned.solvers import default_solvers, get_solver

OPTIONS = {
    option.name: option
    for option in (*solver_options.OPTIONS, *(tactic.option for tactic in TACTICS.values()), *neighbourhood.OPTIONS)
}
START_SHARE = 0.4  # Of a time limit, the most that goes to finding a start.
GRACE_SHARE = 0.25
NEAR_MISS_SHARE = 0.1
LAST_SECONDS = 0.5


@dataclass(frozen=True, eq=False)
class Plan:
    """Options that `choices` leaves out are at their defaults."""

    choices: Choices = field(default_factory=dict)
    tactics: Mapping[str, Tactic] = field(default_factory=dict)
    rival: Rival = field(default_factory=Rival)

    def __post_init__(self) -> None:
        for name, value in self.choices.items():
            if name not in OPTIONS or value not in OPTIONS[name].meanings:
                raise ValueError(f"{name} = {value} is not a choice that learning makes")
        changed = {name: value for name, value in self.choices.items() if value != OPTIONS[name].default}
        object.__setattr__(self, "choices", changed)
        object.__setattr__(self, "tactics", {name: self.tactics[name] for name in TACTICS if name in changed})

    @property
    def solver(self) -> str:
        return self.choices.get("solver", solver_options.SOLVER.default)

    @property
    def is_default(self) -> bool:
        """Whether this is only a solver at its defaults."""
        return set(self.choices) <= {"solver"}

    def without(self, *tactics: str) -> Plan:
        return replace(self, choices={**self.choices, **dict.fromkeys(tactics, "off")})

    def warm_up(self) -> None:
        """Import and load what the plan uses, so that the first solve is as fast as the later ones."""
        get_solver(self.solver)
        if self.tactics:
            get_solver("highs")
        if self.choices.get(neighbourhood.SUB_SOLVER.name) == "lean-scip":
            get_solver("scip")
        if "local-search" in self.choices.values():
            from seasoned.playbook import local_search

            local_search.warm_up()
        for tactic in self.tactics.values():
            if isinstance(tactic, PolicyTactic):
                tactic.warm_up(self.choices)

    def finish(self, attempt: Attempt) -> None:
        """Follow the plan, and the default way if that leaves anything open."""
        try:
            self._run(attempt)
        except Exception as error:  # Whatever goes wrong in something learned, the user still gets the answer.
            if error in attempt.clock.signalled:  # Such as a task queue's time-out, which is meant for the caller.
                raise
            attempt.note(f"the plan failed ({type(error).__name__}: {error}), so it is solved the default way.")
        if attempt.reformulation and attempt.x is not None and attempt.clock.remaining < LAST_SECONDS:
            return  # A decomposition stops a little early, and starting again would only lose its bound.
        if not attempt.over:
            attempt.bound = None  # An unfinished plan may have ended in an answer that failed the check.
        solve_by_default(attempt)

    def prepare(self, attempt: Attempt) -> None:
        """Apply the tactics."""
        limit, clock = attempt.limits.time_limit, attempt.clock
        with attempt.under(clock.within(START_SHARE * limit if limit else None)):
            for tactic in self.tactics.values():
                if not attempt.over:
                    tactic.apply(attempt, self.choices)
            if attempt.held and not attempt.over:
                attempt.relax()  # This releases the rows that the relaxation needs, and shows the rest bounded.

    def _run(self, attempt: Attempt) -> None:
        limit, clock = attempt.limits.time_limit, attempt.clock
        if self.is_default and self.solver in default_solvers(attempt.problem):
            solve_by_default(attempt, self.solver)
            return
        if limit is not None and attempt.x is None:
            grace = clock.within(self._grace(limit))
            with attempt.under(clock.until(lambda: attempt.x is None and not grace.remaining)):
                self._follow(attempt)
            if attempt.x is not None:
                return
            solve_by_default(attempt, self.rival.solver, any_solution=True)
        self._follow(attempt)

    def _grace(self, limit: float) -> float:
        """How long the plan may go without a solution, before the default solver is asked for one."""
        if self.tactics and "lazy_rows" not in self.tactics:
            return START_SHARE * limit  # A start on the whole model is itself the quickest way to a solution.
        # Held rows and lean settings may find nothing where the default solver would, so they get only spare time.
        needed = limit if self.rival.first_solution_seconds is None else self.rival.first_solution_seconds
        return min(GRACE_SHARE * limit, limit - 2 * needed)

    def _follow(self, attempt: Attempt) -> None:
        self.prepare(attempt)
        settings, clock, rival = solver_options.settings_of(self.choices), attempt.clock, self.rival
        # Without its heuristics a solver may never find the optimum on the day that the start falls short.
        lean = self.choices.get(f"{self.solver}.heuristics") in ("off", "fast", "light")
        if rival.due and (lean or rival.stalled_seconds):
            near_miss = _is_near_miss(attempt)
            patience = NEAR_MISS_SHARE * rival.due if near_miss else rival.stalled_seconds or rival.due
            with attempt.under(clock.within(patience)):
                prove(attempt, self.solver, settings)
                if not attempt.over:
                    return
            with attempt.under(clock.within(2 * rival.due)):  # The default solver gets one turn.
                solve_by_default(attempt, rival.solver, afresh=near_miss)
        prove(attempt, self.solver, settings)


def _is_near_miss(attempt: Attempt) -> bool:
    """Whether the start is one step from the bound. Mostly a solution is missing then, and not a proof."""
    if attempt.objective is None or attempt.bound is None:
        return False
    return abs(attempt.objective - attempt.bound) < 1.5 * objective_step(attempt.problem)

"""A plan: the solver, its settings, and the tactics that go before it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from seasoned.playbook import neighbourhood, solver_options
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.options import Choices
from seasoned.playbook.proving import prove, solve_by_default
from seasoned.playbook.tactics import TACTICS, Tactic
from seasoned.solvers import LABELS, default_solvers, get_solver

OPTIONS = {
    option.name: option
    for option in (*solver_options.OPTIONS, *(tactic.option for tactic in TACTICS.values()), *neighbourhood.OPTIONS)
}
START_SHARE = 0.4  # Of a time limit, the most that goes to finding a start.
GRACE_SHARE = 0.25


@dataclass(frozen=True)
class Rival:
    """The faster default solver on the history, and the longest that it took to find any solution, if it always did."""

    solver: str = "highs"
    first_solution_seconds: float | None = None

    def __post_init__(self) -> None:
        if self.solver not in LABELS or not (self.first_solution_seconds or 0) >= 0:
            raise ValueError("the default solver's record is not valid")


@dataclass(frozen=True, eq=False)
class Plan:
    """Options that `choices` leaves out are at their defaults."""

    choices: Choices = field(default_factory=dict)
    tactics: Mapping[str, Tactic] = field(default_factory=dict)
    rival: Rival = Rival()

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

    def without(self, tactic: str) -> Plan:
        return replace(self, choices={**self.choices, tactic: "off"})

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

    def run(self, attempt: Attempt) -> None:
        """Follow the plan. The attempt may be left unfinished, for the default way to take over."""
        limit, clock = attempt.limits.time_limit, attempt.clock
        if self.is_default and self.solver in default_solvers(attempt.problem):
            solve_by_default(attempt, self.solver)
            return
        if limit is not None and attempt.x is None:
            # Held rows and lean settings may find nothing by the limit where the default solver would. So while
            # there is no solution, the plan may use only time that the default solver can spare.
            needed = limit if self.rival.first_solution_seconds is None else self.rival.first_solution_seconds
            grace = clock.within(min(GRACE_SHARE * limit, limit - 2 * needed))
            try:
                attempt.clock = clock.until(lambda: attempt.x is None and not grace.remaining)
                self._follow(attempt)
            finally:
                attempt.clock = clock
            if attempt.x is not None:
                return
            solve_by_default(attempt, self.rival.solver, any_solution=True)
        self._follow(attempt)

    def prepare(self, attempt: Attempt) -> None:
        """Apply the tactics."""
        limit, clock = attempt.limits.time_limit, attempt.clock
        try:
            attempt.clock = clock.within(limit and START_SHARE * limit)
            for tactic in self.tactics.values():
                if not attempt.over:
                    tactic.apply(attempt, self.choices)
        finally:
            attempt.clock = clock

    def _follow(self, attempt: Attempt) -> None:
        self.prepare(attempt)
        prove(attempt, self.solver, solver_options.settings_of(self.choices))

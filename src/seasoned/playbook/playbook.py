"""A playbook: the plan that won on a history, the evidence for it, and its file."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Any

from seasoned import storage
from seasoned.errors import InputError
from seasoned.modellers.sources import Source, opened
from seasoned.playbook import recording
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.evidence import Evidence
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.plan import Plan
from seasoned.playbook.rival import Rival
from seasoned.playbook.solving import carry_out, result_of, start_vector
from seasoned.playbook.tactics import TACTICS
from seasoned.problem import Floats, Problem, Result
from seasoned.problem.files import read_solution
from seasoned.solvers import Clock, Limits, get_solver
from seasoned.storage import PathLike

KIND, FORMAT = "playbook", 3

Start = PathLike | Mapping[str, float] | Result


@dataclass(frozen=True, eq=False, repr=False)
class Playbook:
    """How to solve models like those that it was learned from. `learn` makes one, and `load` opens one.

    `plan.choices` has the solver, its settings and the tactics. `evidence.held_out` compares it with the default solver
    on models that learning did not see, and `evidence.gains` says what each tactic added.
    """

    plan: Plan
    limits: Limits  # Those that it was learned for. They apply unless `solve` is given others.
    likeness: Likeness
    evidence: Evidence
    others: tuple[Playbook, ...] = ()  # For the other families, where the history mixed some.

    @classmethod
    def of(cls, families: Sequence[Playbook]) -> Playbook:
        """One playbook that picks among these."""
        first, *others = (one for playbook in families for one in playbook.families)
        return replace(first, others=tuple(others)) if others else first

    @property
    def families(self) -> list[Playbook]:
        """A playbook for each family of models."""
        return [replace(self, others=()), *self.others] if self.others else [self]

    def __repr__(self) -> str:
        plans = (
            f"{', '.join([one.plan.solver, *one.plan.tactics])}; from {one.evidence.used} models"
            for one in self.families
        )
        return f"<Playbook: {' | '.join(plans)}>"

    def solve(self, source: Source, **options: Any) -> Result:
        """Solve one model, as fast as this playbook knows how. It takes the options of `seasoned.solve`."""
        return solve(source, self, **options)

    def without(self, *tactics: str) -> Playbook:
        """The same playbook with these tactics switched off."""
        return Playbook.of([replace(one, plan=one.plan.without(*tactics)) for one in self.families])

    def family_of(self, problem: Problem) -> Playbook:
        """The playbook of the nearest family, of those that the problem is like if there are any."""
        if not self.others:
            return self
        own = Likeness.of([problem])
        return min(self.families, key=lambda one: (not one.likeness.covers(own), one.likeness.distance(own)))

    def plan_for(self, attempt: Attempt) -> Plan | None:
        """The plan of the nearest family, or None, with a note, where the default way is the safer bet."""
        family = self.family_of(attempt.problem)
        difference = family.likeness.difference(attempt.problem)
        if difference is None and not get_solver(family.plan.solver).takes(attempt.problem):
            difference = "the playbook's solver cannot take it as written"
        if difference is None:
            return family.plan
        attempt.note(f"unlike the playbook's history ({difference}), so it is solved the default way.")
        return None

    def save(self, path: PathLike) -> None:
        """Write it to a file in one step, so that an earlier playbook there stays whole until then."""
        storage.save(path, KIND, FORMAT, asdict(self))

    @classmethod
    def load(cls, path: PathLike) -> Playbook:
        """Open a saved playbook, and load the solver and the compiled code that it needs."""

        def build(saved: dict[str, Any]) -> Playbook:
            tactics = {name: TACTICS[name](**state) for name, state in saved["plan"]["tactics"].items()}
            plan = Plan(saved["plan"]["choices"], tactics, Rival(**saved["plan"]["rival"]))
            likeness, evidence = Likeness(**saved["likeness"]), Evidence.from_saved(saved["evidence"])
            others = map(build, saved.get("others", ()))  # Format 1 has none.
            return cls.of([cls(plan, Limits(**saved["limits"]), likeness, evidence), *others])

        def ready(saved: dict[str, Any]) -> Playbook:
            if not (playbook := build(saved)).others:  # Of several plans, a process may need only one.
                playbook.plan.warm_up()  # This builds its policies, which check themselves.
            return playbook

        return storage.load(path, KIND, FORMAT, ready)


def solve(
    source: Source,
    playbook: Playbook | PathLike | None = None,
    *,
    gap: float | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    seed: int | None = None,
    start: Start | None = None,
    duals: bool = False,
    log: bool = False,
    record: PathLike | None = None,
    clock: Clock | None = None,
) -> Result:
    """Solve a model file, a `Problem` or a model object, and check the answer against it.

    Limits that are not given are the playbook's, or else a gap of 1e-4, no time limit, one thread and seed 0.
    `time_limit=math.inf` lifts a playbook's limit. `start` may leave columns out. `duals` adds the duals of the LP
    with the integers fixed. `log` prints the solver's log to standard error. `record` is a folder that keeps the
    model and its solution, to learn from. Ctrl-C, or the `clock`, ends the solve with the best checked solution so far.
    """
    playbook = None if playbook is None else as_playbook(playbook)
    limits = (playbook.limits if playbook else Limits()).updated(gap, time_limit, threads, seed)
    if record is not None:
        storage.make_folder(record)
    started = time.monotonic()
    problem, reading = (link := opened(source)).problem, time.monotonic() - started
    if family := playbook and playbook.family_of(problem):
        with suppress(*storage.DAMAGE):  # A damaged policy fails again in the plan, which then says so and gives way.
            family.plan.warm_up()  # The time limit is not for imports.
    started = time.monotonic() - reading
    clock = (clock or Clock()).within(limits.time_limit - reading if limits.time_limit else None)
    if duals and problem.blocks:
        raise InputError(f"{problem.name}: its {problem.blocks[0].label} has no LP to take duals from. Leave them out.")
    attempt = Attempt(problem, limits, clock, log)
    carry_out(attempt, family.plan_for(attempt) if family else None, _as_start(attempt, start))
    result = result_of(attempt, started, duals=duals)
    link.load(result)
    if record is not None:
        try:
            recording.keep(problem, result, record)
        except InputError as error:  # A full disk must not cost the user the answer.
            attempt.note(f"solved, but not recorded: {error}")
            return replace(result, notes=tuple(attempt.notes))
    return result


def as_playbook(playbook: Playbook | PathLike) -> Playbook:
    return playbook if isinstance(playbook, Playbook) else Playbook.load(playbook)


def _as_start(attempt: Attempt, start: Start | None) -> Floats | None:
    if start is None:
        return None
    if isinstance(start, str | os.PathLike):
        return start_vector(attempt, read_solution(start), os.fspath(start))
    values = start.values if isinstance(start, Result) else start
    if not hasattr(values, "keys"):
        raise InputError(
            f"The start, of type {type(start).__name__}, names no columns. "
            "Give a solution file, a Result, or a dict of values by name."
        )
    return start_vector(attempt, dict(values), "the start")

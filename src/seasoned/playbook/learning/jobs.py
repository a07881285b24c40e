"""What learning runs in its worker processes. Only `read` and `contest` open files: the rest carry their data."""

from __future__ import annotations

import hashlib
import math
import pickle
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from seasoned import search
from seasoned.modellers.sources import Source, as_problem
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.evidence import Run
from seasoned.playbook.neighbourhood import STARTS
from seasoned.playbook.plan import Plan
from seasoned.playbook.playbook import Playbook
from seasoned.playbook.proving import guided, prove
from seasoned.playbook.racing import stragglers
from seasoned.playbook.solver_options import settings_of
from seasoned.playbook.solving import carry_out
from seasoned.playbook.tactics import TACTICS, Example, Tactic
from seasoned.playbook.tactics.protocol import long_inequalities
from seasoned.playbook.tactics.rounded_start import RoundedStart
from seasoned.problem import Floats, Problem
from seasoned.problem.check import with_whole_bounds
from seasoned.problem.held_rows import HeldRows
from seasoned.solvers import Answer, Clock, Limits, Request, default_solvers
from seasoned.solvers.protocol import Basis
from seasoned.solvers.relaxation import Relaxation


def read(source: Source) -> tuple[Problem, str, float]:
    """A problem, a digest of its numbers, and the seconds that reading took."""
    started = time.monotonic()
    problem = as_problem(source)
    seconds, digest = time.monotonic() - started, hashlib.sha256(pickle.dumps((problem.maximize, problem.blocks)))
    sides = problem.lower, problem.upper, problem.row_lower, problem.row_upper
    for array in (problem.cost, problem.integer, *sides, problem.matrix.columns, problem.matrix.values):
        digest.update(np.ascontiguousarray(array).data)
    return problem, digest.hexdigest(), seconds


def observe(
    problem: Problem, basis: Basis | None, x: Floats | None, names: Sequence[str], plan: Plan | None, seconds: float
) -> tuple[Basis | None, dict[str, Any]]:
    """The relaxation's optimal basis, which may be known already, and what each tactic makes of the example."""
    problem, clock = with_whole_bounds(problem), Clock().within(seconds)
    for held in (HeldRows(problem, long_inequalities(problem)), None):
        relaxation = Relaxation(problem, held, basis)
        if lp := relaxation.solve(clock):
            example = Example(problem, lp, relaxation.basis(), x, clock=clock)
            if plan:
                request = _request_of(problem, plan, Clock().within(seconds))
                example = replace(example, choices=plan.choices, request=request, clock=Clock().within(seconds))
            return example.basis, {name: TACTICS[name].observe(example) for name in names}
    return None, {}


def _request_of(problem: Problem, plan: Plan, clock: Clock) -> Request | None:
    requests: list[Request] = []

    def note(request: Request) -> Answer:
        requests.append(request)
        return Answer("stopped")

    plan.warm_up()
    plan.prepare(attempt := Attempt(problem, Limits(), clock))
    prove(attempt, plan.solver, settings_of(plan.choices), note)
    return requests[0] if requests else None


def profile(problem: Problem, plan: Plan, limits: Limits, cap: float, reformulating: bool) -> tuple[Floats, bool]:
    """The seconds of the relaxation, the start and the root, and whether there are other ways to solve the problem."""
    plan.warm_up()
    attempt, started = Attempt(problem, limits, Clock().within(cap)), time.monotonic()
    plan.without(*STARTS).prepare(attempt)
    if plan.tactics.keys() & set(STARTS):
        attempt.relax()
    relaxed, solver = time.monotonic(), plan.solver
    plan.without(*set(TACTICS) - set(STARTS)).prepare(attempt)
    prepared, solve = time.monotonic(), guided(attempt, solver)
    prove(attempt, solver, settings_of(plan.choices), lambda request: solve(replace(request, nodes=1)))
    phases = np.diff([started, relaxed, prepared, time.monotonic()])
    return phases, reformulating and search.Reformulation.applies(attempt.problem)


def compile_search() -> None:
    Plan({"rounded_start": "local-search"}, {"rounded_start": RoundedStart()}).warm_up()


def fit(name: str, observations: Sequence[Any]) -> Tactic | None:
    return TACTICS[name].fit(observations)


def solve(problem: Problem, plan: Plan, limits: Limits, cap: float, reading: float) -> dict[str, Any]:
    """Solve as a user would, for at most `cap` seconds, as if `reading` of them had gone into reading the file."""
    plan.warm_up()
    allowed = min(cap, limits.time_limit or cap)
    started = time.monotonic() - reading
    first_solution: list[float] = []

    def note_first_solution() -> bool:
        if attempt.x is not None and not first_solution:
            first_solution.append(time.monotonic() - started)
        return False

    attempt = Attempt(problem, limits, Clock(started + allowed, (note_first_solution,)))
    carry_out(attempt, plan, racing=not plan.is_default)  # A default solver is timed as its users would run it.
    note_first_solution()
    capped = attempt.verdict is None and allowed != limits.time_limit
    run = Run(time.monotonic() - started, attempt.status, attempt.objective, attempt.bound, capped)
    for lane in stragglers():  # They must not slow down the next run.
        lane.join()
    return {"run": asdict(run), "x": attempt.x, "first_solution": min(first_solution, default=None)}


def start(problem: Problem, plan: Plan, limits: Limits, cap: float) -> tuple[Run, float | None]:
    """Only the tactics of a plan: the solution that they hand to the solver, and the bound of the relaxation."""
    plan.warm_up()
    started = time.monotonic()
    attempt = Attempt(problem, limits, Clock().within(cap))
    plan.prepare(attempt)
    run = Run(time.monotonic() - started, attempt.status, attempt.objective, capped=attempt.clock.stopped)
    return run, attempt.bound


def contest(source: Source, playbook: Playbook) -> tuple[float, dict[str, Run], list[str]]:
    """One model's sign, its runs under the playbook and each default solver, and why no plan applies, if none does."""
    problem, _, reading = read(source)
    plans = {name: Plan({"solver": name}) for name in default_solvers(problem)}
    attempt = Attempt(problem, playbook.limits, Clock())
    plans["playbook"] = playbook.plan_for(attempt) or next(iter(plans.values()))
    runs = {
        name: Run(**solve(problem, plan, playbook.limits, math.inf, reading)["run"]) for name, plan in plans.items()
    }
    return problem.sign, runs, attempt.notes

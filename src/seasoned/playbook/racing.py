"""A solve on several threads: complementary plans race, and share their solutions."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import replace
from functools import partial

import numpy as np

from seasoned.playbook.attempt import Attempt
from seasoned.playbook.default_way import solve_by_default
from seasoned.playbook.improving import improve
from seasoned.playbook.neighbourhood import search_locally
from seasoned.playbook.plan import Plan
from seasoned.playbook.tactics import RoundedStart, Start
from seasoned.solvers import default_solvers, get_solver
from seasoned.solvers.protocol import settle

LANE = "seasoned lane"
MOST_LANES = 4  # The last one gets the threads that are left.
HEAD_START = 0.1  # Seconds in which the first lane has the interpreter to itself, and most small solves end.
FIRST_PATIENCE = 5000
LAST_WORDS = 0.25  # Seconds that the other lanes get to report their bounds, once the clock has stopped the first.


def race(attempt: Attempt, plan: Plan | None) -> None:
    """The first lane does what one thread would do. The first proof ends the race."""
    limits, decided = attempt.limits, threading.Event()
    count, team = min(limits.threads, MOST_LANES), [attempt]
    for number in range(count):
        threads = limits.threads - number if number == MOST_LANES - 1 else 1
        own = replace(limits, threads=threads, seed=(limits.seed + number) % 2**31)
        clock = attempt.clock.until(decided.is_set)
        team.append(Attempt(attempt.problem, own, clock, attempt.log and not number, team=team, decided=decided))
    attempt.team, usual = team, plan or Plan({"solver": default_solvers(attempt.problem)[0]})

    def run(lane: Attempt, work: Callable[[Attempt], None]) -> Attempt:
        if not decided.wait(0 if lane is team[1] or limits.time_limit else HEAD_START):
            lane.catch_up()
            work(lane)
        return lane

    works: list[Callable[[Attempt], None]] = [plan.finish if plan else solve_by_default]
    works += [partial(_improve_and_prove, usual, min(count - 2, 1))]
    works += [partial(_prove_otherwise, usual, number) for number in (0, 2)][: count - 2]
    futures = [Future[Attempt]() for _ in works]
    try:
        for lane, work, future in zip(team[1:], works, futures, strict=True):
            # No daemon, since Python must not shut down around a solver that still calls back.
            threading.Thread(target=settle, args=(future, partial(run, lane, work)), name=LANE, daemon=False).start()
        _await_verdict(attempt, futures)
    finally:
        decided.set()
        # What a lane said of the solution in hand holds, whether or not that lane has ended.
        said = (note for lane in team[1:] if lane.x is not None and lane.x is attempt.x for note in lane.notes)
        attempt.notes = list(dict.fromkeys([*attempt.notes, *said]))


def stragglers() -> list[threading.Thread]:
    """Lanes that have lost a race. A solver may take seconds to notice, and the answer does not wait for that.

    A lane outlives every thread that it starts, so once these have been joined, nothing of the race is running.
    """
    return [thread for thread in threading.enumerate() if thread.name == LANE and thread.is_alive()]


def _await_verdict(attempt: Attempt, futures: list[Future[Attempt]]) -> None:
    running, deadline = set(futures), None
    while running and (deadline is None or time.monotonic() < deadline):
        try:
            done, running = wait(running, 0.05, FIRST_COMPLETED)
        except KeyboardInterrupt:
            attempt.clock.interrupt.set()
            continue
        attempt.catch_up()
        # Only the first lane's failure counts, as it would on one thread.
        for lane in (future.result() for future in done if future is futures[0] or not future.exception()):
            attempt.notes += lane.notes
            attempt.solver = lane.solver or attempt.solver
            if lane.verdict == "optimal":
                attempt.bound = None  # Its own bound is the one that meets the gap.
            trusted = lane.bound is not None and attempt.tighten(lane.bound)
            if lane.verdict == "unbounded":
                attempt.conclude_unbounded()
            elif (lane.verdict == "optimal" and trusted) or (lane.verdict == "infeasible" and attempt.x is None):
                attempt.verdict = lane.verdict
            if attempt.verdict:
                return
        if deadline is None and futures[0].done() and attempt.clock.stopped:
            deadline = time.monotonic() + LAST_WORDS


def _improve_and_prove(plan: Plan, number: int, lane: Attempt) -> None:
    """Search around the plan's guess for as long as that pays."""
    start = next((tactic for tactic in plan.tactics.values() if isinstance(tactic, Start)), RoundedStart())
    if lane.limits.time_limit and "local-search" in plan.choices.values():  # It is loaded, and needs no relaxation.
        search_locally(lane, np.clip(0, lane.problem.lower, lane.problem.upper), FIRST_PATIENCE, lane.limits.seed)
    _holding_rows(plan, {}).prepare(lane)
    lp = lane.relax()
    gained = lp and improve(lane, start.guess(lane.problem, lp, coherent=False), plan.choices)
    if gained and not plan.is_default:
        # A better solution settles more columns, so a new search may overtake the first.
        plan.without(start.option.name).finish(lane)
    else:
        _prove_otherwise(plan, number, lane)


def _prove_otherwise(plan: Plan, number: int, lane: Attempt) -> None:
    """With a solver at its defaults, which is strong where the plan has met an unusual model.

    Number 0 is the best that the first lane does not run, 1 is the other, and 2 is one that can use many threads.
    """
    if lane.over:
        return
    names = sorted(default_solvers(lane.problem), key=lambda name: name != plan.rival.solver)
    names = sorted(names, key=lambda name: plan.is_default and name == plan.solver)
    if number >= len(names) and get_solver("cpsat").takes(lane.problem):
        choices = {"solver": "cpsat", "cpsat.relaxation": "full"}
    else:
        choices = {"solver": names[number] if number < len(names) else default_solvers(lane.problem)[0]}
    _holding_rows(plan, choices).finish(lane)


def _holding_rows(plan: Plan, choices: dict[str, str]) -> Plan:
    """A plan of these choices that holds back the same rows."""
    return Plan(choices | {"lazy_rows": plan.choices.get("lazy_rows", "off")}, plan.tactics)

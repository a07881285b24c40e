"""Several threads race, share solutions, and give the answer of one."""

import math
import subprocess
import sys
import threading
import time

import forced
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pacing import stubborn
from witnesses import brute_force, is_feasible, random_problem, seeds

import seasoned
from seasoned.families import FacilityLocation, SetCover
from seasoned.playbook import improving, racing
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.plan import Plan
from seasoned.playbook.solver_options import LEAN_HIGHS, LEAN_SCIP, settings_of
from seasoned.playbook.tactics import RoundedStart
from seasoned.solvers import Answer, Clock, Limits, Request, get_solver

PLANS = [
    {"solver": "scip"},
    LEAN_HIGHS | {"lazy_rows": "loop"},
    LEAN_SCIP | {"lazy_rows": "callback", "rounded_start": "sub-mip"},
]


@pytest.fixture(autouse=True)
def no_head_start(monkeypatch):
    monkeypatch.setattr(racing, "HEAD_START", 0)
    yield
    for lane in racing.stragglers():
        lane.join(60)
        assert not lane.is_alive()


@given(seed=seeds, choices=st.sampled_from(PLANS), threads=st.sampled_from([2, 3, 5]))
@settings(max_examples=120)
def test_a_race_gives_the_answer_of_brute_force(seed, choices, threads):
    problem = random_problem(seed)
    playbook = forced.playbook(choices, forced.holding_everything(problem, {"rounded_start": RoundedStart()}))
    result, (status, optimum) = playbook.solve(problem, threads=threads), brute_force(problem)
    assert result.status == status
    if status == "optimal":
        assert result.objective == pytest.approx(optimum, rel=1e-4, abs=1e-5)
        assert result.gap <= 1e-4 or abs(result.objective - result.bound) < 1e-5
        assert is_feasible(problem, result.x)


def test_another_lane_proves_the_answer_when_the_plan_stalls(monkeypatch):
    def stall(request):
        while not request.clock.stopped:
            time.sleep(0.01)
        return Answer("stopped")

    problem = FacilityLocation(customers=15, facilities=15).instance(0)
    expected = seasoned.solve(problem).objective
    monkeypatch.setattr(get_solver("scip"), "solve", stall)
    result = forced.playbook({"solver": "scip", "scip.cuts": "off"}, {}).solve(problem, threads=3)
    assert (result.status, result.objective) == ("optimal", pytest.approx(expected, rel=1e-4))


@pytest.mark.parametrize("choices", [LEAN_HIGHS, LEAN_SCIP], ids=["highs", "scip"])
def test_a_running_solver_takes_a_solution_from_outside(choices):
    problem = SetCover(rows=1000, columns=1500).instance(0)
    attempt = Attempt(problem, Limits(), Clock())
    RoundedStart().apply(attempt, {"rounded_start": "local-search"})
    solver, news = get_solver(choices.get("solver")), [attempt.x]
    request = Request(problem, settings=settings_of(choices), nodes=3)
    alone = solver.solve(request)
    helped = solver.solve(Request(**vars(request) | {"better": lambda: news.pop() if news else None}))
    assert alone.x is None or problem.objective(alone.x) > attempt.objective
    assert problem.objective(helped.x) == pytest.approx(attempt.objective)


def test_the_neighbourhood_search_reaches_the_optimum_from_a_poor_solution(monkeypatch):
    monkeypatch.setattr(improving, "SHORTEST_ROUND", 600)  # So no round depends on the machine's speed.
    monkeypatch.setattr(improving, "LOCAL_SEARCH_AFTER", math.inf)
    problem = SetCover(rows=200, columns=250).instance(1)
    attempt = Attempt(problem, Limits(time_limit=600), Clock())
    attempt.offer(np.ones(problem.num_columns))
    assert improving.improve(attempt, RoundedStart().guess(problem, attempt.relax(), coherent=False), {})
    assert attempt.objective == pytest.approx(seasoned.solve(problem).objective)


@pytest.mark.parametrize("choices", PLANS)
def test_a_lane_that_has_lost_starts_no_solver_and_says_nothing(monkeypatch, choices):
    problem, decided, started = FacilityLocation(customers=5, facilities=5).instance(0), threading.Event(), []
    plan = Plan(choices, forced.holding_everything(problem, {"rounded_start": RoundedStart()}))
    lane = Attempt(problem, Limits(), Clock().until(decided.is_set), decided=decided)
    monkeypatch.setattr(Clock, "watch", lambda *given: started.append(given))
    decided.set()
    plan.finish(lane)
    racing._improve_and_prove(plan, 0, lane)
    racing._prove_otherwise(plan, 2, lane)
    lane.accept(Answer("stopped", np.zeros(problem.num_columns)))  # A point that would need repair.
    lane.note("the plan failed")
    assert (started, lane.notes) == ([], [])


def test_no_thread_outlives_the_stragglers(monkeypatch):
    start, of_lanes = threading.Thread.start, []

    def noting_start(thread):
        of_lanes.extend([thread] * (threading.current_thread().name == racing.LANE))
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", noting_start)
    assert seasoned.solve(stubborn(), threads=4, gap=0.05).status == "optimal"
    for lane in racing.stragglers():
        lane.join()
    assert {thread.is_alive() for thread in of_lanes} == {False}


TERMINATED = """
import os, signal, sys, threading, seasoned
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.plan import Plan
from seasoned.playbook.solving import carry_out
from seasoned.solvers import Clock, Limits

def terminate_once_there_is_a_solution():
    if attempt.x is not None and once.acquire(blocking=False):
        os.kill(os.getpid(), signal.SIGTERM)

signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
once, clock = threading.Lock(), Clock().until(terminate_once_there_is_a_solution)
attempt = Attempt(seasoned.read_model("a.mps"), Limits(threads=int(sys.argv[1]), time_limit=600), clock)
carry_out(attempt, Plan({"solver": "scip"}))
"""


@pytest.mark.parametrize("threads", ["1", "4"])
def test_a_program_exits_cleanly_in_the_middle_of_a_solve(tmp_path, threads):
    seasoned.write_model(stubborn(), tmp_path / "a.mps")
    done = subprocess.run([sys.executable, "-c", TERMINATED, threads], cwd=tmp_path, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (7, b"")

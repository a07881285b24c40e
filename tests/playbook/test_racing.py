"""Several threads race, share solutions, and give the answer of one."""

import time

import forced
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from witnesses import brute_force, is_feasible, random_problem, seeds

import seasoned
from seasoned.families import FacilityLocation, SetCover
from seasoned.playbook import racing
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.improving import improve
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
    # Only lanes: a solver's own thread may be listed before it has started, and cannot be joined then.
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


def test_the_neighbourhood_search_reaches_the_optimum_from_a_poor_solution():
    problem = SetCover(rows=200, columns=250).instance(1)
    attempt = Attempt(problem, Limits(time_limit=60), Clock().within(60))
    attempt.offer(np.ones(problem.num_columns))
    assert improve(attempt, RoundedStart().guess(problem, attempt.relax(), coherent=False), {})
    assert attempt.objective == pytest.approx(seasoned.solve(problem).objective)


def test_at_a_time_limit_a_race_returns_a_checked_solution_and_a_bound():
    problem = SetCover(rows=1500, columns=1500).instance(0)
    result = seasoned.solve(problem, threads=2, time_limit=3)
    assert result.status == "feasible"
    assert is_feasible(problem, result.x)
    assert 0 < result.bound < result.objective

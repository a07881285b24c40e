"""What a daily user asks of a solve."""

import math
import signal
import threading
from dataclasses import replace

import forced
import numpy as np
import pytest
from pacing import stubborn
from witnesses import is_feasible, problem_of

import seasoned
from seasoned.families import FacilityLocation, SetCover
from seasoned.playbook.solver_options import LEAN_SCIP
from seasoned.solvers import Limits, protocol

HARD = stubborn()
SITES = FacilityLocation(customers=12, facilities=12).instance(0)


@pytest.mark.parametrize("how", ["local-search", "sub-mip"])
def test_a_rerun_gives_the_same_values(how):
    covers = [
        replace(one := SetCover(rows=80, columns=120).instance(index), cost=one.cost * 0 + 1) for index in range(4)
    ]
    playbook = forced.playbook(LEAN_SCIP | {"predicted_start": how}, forced.fit(covers[:3]))
    assert playbook.solve(covers[3]).values == playbook.solve(covers[3]).values


@pytest.mark.parametrize("threads", [1, 2])
def test_a_time_limit_gives_a_checked_solution_and_a_bound(threads):
    result = seasoned.solve(HARD, time_limit=2, threads=threads)
    assert result.status == "feasible"
    assert is_feasible(HARD, result.x)
    assert result.bound < result.objective == HARD.cost @ result.x


def test_a_time_out_from_a_signal_handler_reaches_the_caller(monkeypatch):
    def time_out(*_):
        raise TimeoutError("the task is overdue")

    def wait(*arguments):
        if once.acquire(blocking=False):
            signal.raise_signal(signal.SIGUSR1)
        return real(*arguments)

    once, real, usual = threading.Lock(), protocol.wait, signal.signal(signal.SIGUSR1, time_out)
    monkeypatch.setattr(protocol, "wait", wait)
    try:
        with pytest.raises(TimeoutError, match="overdue"):
            forced.playbook(LEAN_SCIP, {}).solve(HARD, time_limit=20)
    finally:
        signal.signal(signal.SIGUSR1, usual)


def test_a_playbook_remembers_its_limits_until_others_are_given():
    playbook = replace(forced.playbook({}, {}), limits=Limits(gap=0.9, time_limit=1e-9))
    assert playbook.solve(HARD).status == "unknown"
    loose = playbook.solve(HARD, time_limit=math.inf)
    assert loose.status == "optimal"
    assert 1e-4 < loose.gap <= 0.9


def test_a_start_is_the_answer_when_there_is_no_time_for_a_better_one():
    result = seasoned.solve(HARD, start={"x0": 1}, time_limit=1e-9)
    assert (result.status, result.objective) == ("feasible", HARD.cost[0])


def test_a_partial_start_is_completed():
    opened = {name: 1 for name, whole in zip(SITES.column_names, SITES.integer, strict=True) if whole}
    result = seasoned.solve(SITES, start=opened, gap=0.999)
    assert (result.status, result.notes) == ("optimal", ())


def test_an_infeasible_start_is_named_and_left_out():
    result = seasoned.solve(SITES, start=dict.fromkeys([*SITES.column_names, "Total"], 0))
    assert result.objective == seasoned.solve(SITES).objective
    assert "such as Total" in result.notes[0]
    assert "is violated by" in result.notes[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": {"other": 1}}, "none of its names"),
        ({"start": {SITES.column_names[0]: "many"}}, "not a number"),
        ({"start": np.zeros(SITES.num_columns)}, "names no columns"),
        ({"gap": -1}, "gap is -1"),
        ({"gap": math.nan}, "gap is nan"),
        ({"time_limit": 0}, "time limit is 0"),
        ({"threads": 0}, "threads is 0"),
        ({"seed": 1.5}, "seed is 1.5"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(seasoned.InputError, match=message):
        seasoned.solve(SITES, **options)


@pytest.mark.parametrize("sign", [1, -1])
def test_duals_are_the_rates_at_which_the_objective_follows_the_limits(sign):
    matrix, limits = [[1, 1, -4], [1, 3, 0], [1, 0, 0]], np.array([0.0, 6, 9])
    shape = {"upper": [9, 9, 1], "integer": [False, False, True], "maximize": sign < 0}
    problem = problem_of(sign * np.array([-2, -3, 1]), matrix, row_upper=limits, **shape)
    result = seasoned.solve(replace(problem, row_names=["a", "b", "a"]), duals=True)
    rates = [
        (seasoned.solve(replace(problem, row_upper=limits + step)).objective - result.objective) / 0.1
        for step in 0.1 * np.eye(3)
    ]
    assert result.duals == pytest.approx(dict(zip(["a", "b", "a#2"], rates, strict=True)), abs=1e-4)
    assert rates[0] != 0

"""What every solver adapter must do."""

import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from pacing import stubborn
from witnesses import INF, brute_force, is_feasible, problem_of, random_problem, seeds

import seasoned
from seasoned.families import SetCover
from seasoned.playbook.solver_options import OPTIONS, settings_of
from seasoned.problem.blocks import Sos
from seasoned.solvers import LABELS, Clock, Limits, Request, get_solver
from seasoned.solvers.relaxation import Relaxation

HARD = stubborn()
EASY = SetCover(rows=20, columns=40, density=0.2).instance(0)


@pytest.fixture(params=LABELS, scope="module")
def solver(request):
    return get_solver(request.param)


@given(seed=seeds)
@settings(max_examples=80)
def test_answer_is_that_of_brute_force(solver, seed):
    problem = random_problem(seed, pure=solver is get_solver("cpsat"))
    assert solver.takes(problem)
    status, optimum = brute_force(problem)
    answer = solver.solve(Request(problem, Limits(gap=0)))
    if status == "optimal":
        assert answer.status == "optimal"
        assert (problem.objective(answer.x), answer.bound) == pytest.approx((optimum, optimum), abs=1e-5)
    else:
        assert answer.status in (status, "no_optimum")


@given(seed=seeds, length=...)
@settings(max_examples=60)
def test_lazy_rows_still_hold(solver, seed, length: bool):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-3, 7, (12, 10)) * (length or rng.random((12, 10)) < 0.3)
    problem = problem_of(-rng.integers(1, 9, 10), matrix, row_upper=rng.integers(2, 14, 12), upper=1)
    answer = solver.solve(Request(problem, lazy=rng.random(12) < 0.8))
    assert problem.objective(answer.x) == pytest.approx(brute_force(problem)[1])


def test_stops_at_the_deadline(solver):
    answer = solver.solve(Request(HARD, clock=Clock().within(0.3), start=np.zeros(HARD.num_columns)))
    assert answer.status == "stopped"
    assert answer.x is None or is_feasible(HARD, answer.x.round())


def test_reports_solutions_and_stops_on_an_alarm(solver):
    seen = []
    answer = solver.solve(Request(HARD, clock=Clock().until(lambda: bool(seen)), on_solution=seen.append))
    assert answer.status == "stopped"
    assert is_feasible(HARD, seen[0].round())


def test_node_limit_gives_the_same_answer_twice(solver):
    request = Request(HARD, nodes=20)
    first, second = solver.solve(request), solver.solve(request)
    assert first.x.tolist() == second.x.tolist()


def test_log_goes_to_standard_error_only_when_asked(solver, capfd):
    solver.solve(Request(EASY))
    assert capfd.readouterr() == ("", "")
    solver.solve(Request(EASY, log=True))
    out, err = capfd.readouterr()
    assert (out, len(err.splitlines()) > 5) == ("", True)


def test_thread_count_may_change_between_solves(solver):
    found = [EASY.objective(solver.solve(Request(EASY, Limits(threads=threads))).x) for threads in (1, 2, 1)]
    assert found == pytest.approx([found[0]] * 3)


@pytest.mark.parametrize("option", OPTIONS[1:], ids=lambda option: option.name)
def test_every_tunable_setting_is_taken_and_keeps_the_optimum(option):
    name = option.name.partition(".")[0]
    optimum = EASY.objective(get_solver("highs").solve(Request(EASY)).x)
    for value in option.meanings:
        answer = get_solver(name).solve(Request(EASY, settings=settings_of({"solver": name, option.name: value})))
        assert (answer.status, EASY.objective(answer.x)) == ("optimal", pytest.approx(optimum))


def test_cpsat_takes_only_what_converts_exactly():
    cpsat, whole = get_solver("cpsat"), problem_of([-1], [[0.01]], row_upper=0.29, upper=100)
    assert cpsat.solve(Request(whole)).x.tolist() == [29]
    assert not cpsat.takes(problem_of([1], [[1 / 3]], row_upper=1, upper=9))
    assert not cpsat.takes(replace(whole, integer=np.array([False])))
    assert not cpsat.takes(replace(whole, upper=np.array([INF])))


def test_an_error_inside_scips_callback_reaches_the_caller(monkeypatch):
    monkeypatch.setattr("seasoned.problem.held_rows.HeldRows.violations", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        get_solver("scip").solve(Request(EASY, lazy=np.ones(EASY.num_rows, bool)))


@given(seed=seeds)
@settings(max_examples=15)
def test_tiny_costs_give_the_same_optimum_in_their_own_unit(solver, seed):
    rng = np.random.default_rng(seed)
    weights = rng.integers(10, 60, (2, 9))
    problem = problem_of(-weights.sum(axis=0) - rng.integers(8, size=9), weights, row_upper=150, upper=1, offset=7.0)
    tiny = replace(problem, cost=problem.cost / 1e9, offset=7e-9)
    answer, optimum = solver.solve(Request(tiny, Limits(gap=0))), brute_force(problem)[1]
    assert (problem.objective(answer.x), 1e9 * answer.bound) == pytest.approx((optimum, optimum))


def test_highs_keeps_an_entry_that_is_tiny_only_beside_the_others_in_its_row():
    rng, units = np.random.default_rng(0), np.array([1e-7, 1e3, 1, 1])
    matrix, sides, cost = rng.integers(-4, 9, (3, 4)), rng.integers(2, 12, 3), -rng.integers(1, 9, 4)
    odd = problem_of(cost * units, matrix * units, row_upper=sides, upper=5 / units, integer=[False, False, True, True])
    assert get_solver("highs").solve(Request(odd)).bound == pytest.approx(-15.76)  # The optimum in plain units.


def test_the_relaxation_of_tiny_costs_has_their_duals():
    lp = Relaxation(problem_of([3e-9, 1e-9], [[2, 1]], row_lower=4, integer=False)).solve(Clock())
    assert 1e9 * np.array([lp.objective, *lp.duals, *lp.reduced_costs]) == pytest.approx([4, 1, 1, 0])


@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit])
def test_an_error_while_it_waits_stops_the_solver_before_it_is_raised(error):
    begun, asked, ended = threading.Event(), threading.Semaphore(0), []

    def alarm():
        if begun.is_set():
            raise error

    def work():  # Like SCIP between two stages, it may have to be asked twice.
        begun.set()
        ended.append(asked.acquire(timeout=60) and asked.acquire(timeout=60))

    with pytest.raises(error):
        Clock().until(alarm).watch(work, asked.release)
    assert ended == [True]


def test_an_error_from_outside_is_not_taken_for_the_solvers_failure(solver):
    with pytest.raises(ZeroDivisionError):
        solver.solve(Request(HARD, clock=Clock().until(lambda: 1 / 0)))


def test_probing_does_not_cut_off_the_optimum_across_wide_indicator_rows():
    problem = seasoned.read_model(Path(__file__).with_name("wide-indicators.mps"))
    assert get_solver("scip").solve(Request(problem)).bound == pytest.approx(2.2659, abs=1e-3)


def test_scip_reuses_its_threads_for_models_with_blocks():
    """With a fresh one each time, the 64th nonlinear solve of a process crashes."""
    problem, threads = problem_of([-1, -2], [[1, 1]], row_upper=3, upper=2), []
    problem = replace(problem, blocks=(Sos(["set"], np.ones(1, int), problem.matrix),))
    for _ in range(50):
        get_solver("scip").solve(Request(problem, on_solution=lambda _: threads.append(threading.current_thread())))
    assert 0 < len(set(threads)) <= 48

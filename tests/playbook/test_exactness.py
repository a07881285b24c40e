"""Whatever a plan is, and whatever it was learned from, the answer is the true one."""

import csv
from dataclasses import replace
from pathlib import Path

import forced
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from witnesses import INF, brute_force, is_feasible, problem_of, random_problem, seeds

import seasoned
from seasoned.families import FAMILIES, Auctions, FacilityLocation, SetCover, UnitCommitment
from seasoned.playbook.plan import OPTIONS
from seasoned.playbook.reduced_costs import DualBound
from seasoned.playbook.rival import Rival
from seasoned.playbook.solver_options import LEAN_SCIP
from seasoned.solvers import Answer, Clock, get_solver

MODEL_FILES = Path(__file__).parents[1] / "model-files"
SMALL = {
    "set-cover": {"rows": 60, "columns": 120},
    "auctions": {"items": 20, "bids": 60},
    "independent-set": {"nodes": 60},
    "facility-location": {"customers": 12, "facilities": 12},
    "unit-commitment": {"buses": 20, "units": 8, "hours": 6},
    "data-centre": {"services": 14, "largest": 0.5},
    "forest": {"parcels": 40},
}
plans = st.fixed_dictionaries({name: st.sampled_from(list(option.meanings)) for name, option in OPTIONS.items()}).map(
    lambda choices: choices | {"search.patience": "short"}
)


@pytest.fixture(scope="module")
def foreign():
    """Tactics fitted to set covers, and policies to auctions, which need branching."""
    covers = forced.fit([SetCover(rows=40, columns=80).instance(index) for index in range(4)])
    return (
        forced.fit([Auctions(items=40, bids=120).instance(index) for index in range(3)], forced.ALL_BUT_GRAPHS) | covers
    )


def stall(request):
    while not request.clock.stopped:
        request.clock.interrupt.wait(0.01)
    return Answer("stopped")


def assert_solved(problem, result, status, optimum):
    assert result.status == status
    assert not [note for note in result.notes if "failed" in note]
    if status == "optimal":
        assert result.objective == pytest.approx(optimum, rel=1e-4, abs=1e-5)
        assert problem.sign * (result.bound - optimum) <= 1e-5 * (1 + abs(optimum))
        assert is_feasible(problem, result.x)
    else:
        assert (result.objective, result.bound, result.values) == (None, None, {})


@given(seed=seeds, choices=plans)
@settings(max_examples=500)
def test_any_plan_on_any_small_problem_gives_the_answer_of_brute_force(foreign, seed, choices):
    problem = random_problem(seed)
    result = forced.playbook(choices, forced.holding_everything(problem, foreign)).solve(problem)
    assert_solved(problem, result, *brute_force(problem))


@pytest.fixture(scope="module", params=SMALL)
def family(request):
    family = FAMILIES[request.param](**SMALL[request.param])
    return family, forced.fit(
        [family.instance(index, 1) for index in range(4)], [*forced.CHEAP, "carried_cuts", "carried_branching"]
    )


@given(index=st.integers(0, 50), choices=plans, shuffle=...)
@settings(max_examples=15)
def test_any_plan_on_its_own_family_agrees_with_the_default_solver(foreign, family, index, choices, shuffle: bool):
    problem, tactics = family[0].instance(index, 2), foreign | family[1]
    optimum = problem.objective(get_solver("scip").solve(seasoned.solvers.Request(problem)).x)
    if shuffle:
        order = np.random.default_rng(index).permutation(problem.num_columns)
        arrays = {name: getattr(problem, name)[order] for name in ("cost", "lower", "upper", "integer")}
        problem = replace(problem, matrix=problem.matrix.transposed().take(order).transposed(), **arrays)
    choices |= {"cpsat.relaxation": "full", "cpsat.cores": "default"}  # Without an LP it takes minutes.
    result = forced.playbook(choices, forced.holding_everything(problem, tactics) | family[1]).solve(problem)
    assert_solved(problem, result, "optimal", optimum)


@given(seed=seeds)
@settings(max_examples=150)
def test_any_duals_at_all_give_a_valid_bound_and_settle_no_column_wrongly(seed):
    problem, rng = random_problem(seed, pure=True), np.random.default_rng(seed)
    status, optimum = brute_force(problem)
    if status == "optimal":
        found = DualBound(problem, rng.normal(size=problem.num_rows) * rng.choice([0, 0.1, 1]))
        assert problem.sign * (found.value - optimum) <= 1e-9
        x = seasoned.solve(replace(problem, cost=problem.cost + rng.normal(size=problem.num_columns) * 3)).x
        assert brute_force(problem.with_fixed(found.settled_columns(x), x))[1] == pytest.approx(optimum)


@pytest.mark.parametrize(
    "row", list(csv.DictReader((MODEL_FILES / "expected.csv").read_text().splitlines())), ids=lambda row: row["file"]
)
def test_model_files_give_their_expected_outcome(foreign, row):
    path = MODEL_FILES / row["file"]
    if row["outcome"] == "refused":
        with pytest.raises(seasoned.InputError, match=row["file"]):
            seasoned.solve(path)
        return
    choices = LEAN_SCIP | {"lazy_rows": "callback", "predicted_start": "sub-mip", "nearest_start": "local-search"}
    problem = seasoned.read_model(path)
    for playbook in (None, forced.playbook(choices, forced.holding_everything(problem, foreign))):
        assert_solved(problem, seasoned.solve(path, playbook), row["outcome"], float(row["objective"] or "nan"))


@pytest.mark.parametrize("choices", [{"lazy_rows": "loop"}, {"lazy_rows": "callback", "solver": "scip"}])
def test_a_model_that_is_unbounded_only_while_rows_are_held_back(choices):
    problem = problem_of([-1] * 9, [[2] * 9], row_upper=7)
    assert_solved(
        problem, forced.playbook(choices, forced.holding_everything(problem, {})).solve(problem), "optimal", -3
    )


@pytest.mark.parametrize(
    ("problem", "status", "optimum"),
    [
        (problem_of([], [], offset=4.0), "optimal", 4),
        (problem_of([], [[]], row_lower=1), "infeasible", None),
        (problem_of([1], [], lower=2, upper=1), "infeasible", None),
        (problem_of([1], [], lower=0.2, upper=0.8), "infeasible", None),
        (problem_of([1], [], lower=0.2, upper=1.8), "optimal", 1),
        (problem_of([-1], []), "unbounded", None),
        (problem_of([0, 0, -1], [[2, 4, 0]], 7, 7), "infeasible", None),  # Its relaxation is unbounded.
        (problem_of([1, 1e3], [[1, -1e9], [1, 0]], [-INF, 1], [0, INF], 0, [INF, 1], [False, True]), "optimal", 1001),
    ],
)
def test_odd_problems(foreign, problem, status, optimum):
    choices = LEAN_SCIP | {"rounded_start": "sub-mip", "predicted_start": "local-search", "lazy_rows": "loop"}
    for playbook in (None, forced.playbook(choices, forced.holding_everything(problem, foreign))):
        assert_solved(problem, seasoned.solve(problem, playbook), status, optimum)


@pytest.mark.parametrize(
    "lie",
    [
        Answer("optimal", np.zeros(120), 0.0),
        Answer("infeasible"),
        Answer("no_optimum"),
        Answer("optimal", np.ones(120), 1e9),
    ],
)
def test_an_answer_that_fails_the_check_is_solved_again_the_default_way(monkeypatch, lie):
    problem = SetCover(rows=60, columns=120).instance(0)
    optimum = seasoned.solve(problem).objective
    monkeypatch.setattr(get_solver("scip"), "solve", lambda request: lie)
    result = forced.playbook(LEAN_SCIP, {}).solve(problem)
    assert_solved(problem, result, "optimal", optimum)
    assert result.solver == "HiGHS"


def test_when_no_solver_passes_the_check_that_is_an_error(monkeypatch):
    for name in ("highs", "scip"):
        monkeypatch.setattr(get_solver(name), "solve", lambda request: Answer("optimal", np.zeros(120), 0.0))
    with pytest.raises(seasoned.SolverError, match="passes the check"):
        seasoned.solve(SetCover(rows=60, columns=120).instance(0))


def test_a_model_unlike_the_history_is_solved_the_default_way_with_one_line(foreign):
    covers = [SetCover(rows=40, columns=80).instance(index) for index in range(5)]
    playbook = forced.playbook(LEAN_SCIP, foreign, like=covers[:4])
    assert (playbook.solve(covers[4]).solver, playbook.solve(covers[4]).notes) == ("SCIP", ())
    for other in (Auctions(items=20, bids=60), FacilityLocation(customers=8, facilities=8)):
        result = playbook.solve(other.instance(0))
        assert (result.status, result.solver, len(result.notes)) == ("optimal", "HiGHS", 1)
        assert "unlike the playbook's history" in result.notes[0]


@pytest.mark.parametrize("first_solution_seconds", [None, 0.01])
def test_a_plan_that_finds_nothing_does_not_cost_a_feasible_answer_under_a_time_limit(
    monkeypatch, first_solution_seconds
):
    monkeypatch.setattr(get_solver("scip"), "solve", stall)
    problem = UnitCommitment(buses=20, units=8, hours=6).instance(0)
    playbook = forced.playbook(
        {"solver": "scip", "lazy_rows": "loop"}, forced.holding_everything(problem, {}), (), first_solution_seconds
    )
    result = playbook.solve(problem, time_limit=2)
    assert result.status in ("feasible", "optimal")
    assert is_feasible(problem, result.x)


BUDGET = problem_of(
    [10, 10, 11], [[2500001, 2500001, 2600000], [1, 0, 1], [0, 1, 1]], row_upper=[5e6, 1, 1], upper=1, maximize=True
)


@pytest.mark.parametrize("choices", [{"lazy_rows": "loop"}, {"lazy_rows": "loop", "rounded_start": "local-search"}, {}])
def test_a_row_of_millions_is_not_overdrawn_by_a_few_units(foreign, choices):
    playbook = forced.playbook(choices, forced.holding_everything(BUDGET, foreign))
    assert playbook.solve(BUDGET).objective == playbook.solve(BUDGET, start={"x0": 1, "x1": 1, "x2": 0}).objective == 11


@pytest.mark.parametrize("large", [2000.1, 2000000.1])
def test_rounding_in_the_sides_left_by_settled_columns_loses_no_solution(large):
    matrix = [[large, 0.2, 0.2, 0.21], [0, 1, 0, 1], [0, 0, 1, 1]]
    problem = problem_of([1000, 3, 3, 4], matrix, row_upper=[round(large + 0.4, 1), 1, 1], upper=1, maximize=True)
    assert forced.playbook({"solver": "cpsat"}, {}).solve(problem, start={"x0": 1, "x3": 1}).objective == 1006


def test_a_bound_that_is_whole_but_for_rounding_counts_as_whole():
    assert seasoned.solve(problem_of([-1], [], upper=2.9999999)).objective == -3
    assert seasoned.solve(problem_of([1], [], lower=0.99999999, upper=0.99999999)).objective == 1


def test_tiny_costs_do_not_make_a_poor_start_optimal(foreign):
    problem = problem_of([6e-7, 5e-7, 5e-7], [[6, 5, 5]], row_upper=10.9, upper=1, maximize=True)
    playbook = forced.playbook({"rounded_start": "local-search"}, foreign)
    assert playbook.solve(problem, start={"x0": 1, "x1": 0, "x2": 0}).objective == pytest.approx(1e-6)


@pytest.mark.parametrize("seed", [0, 8, 22, 78])
@pytest.mark.parametrize(("solver", "threads"), [("highs", 1), ("scip", 1), ("scip", 2)])
def test_the_units_of_continuous_columns_do_not_change_the_optimum(seed, solver, threads):
    rng, units = np.random.default_rng(seed), np.array([1e-7, 1e3, 1, 1])
    matrix, sides, cost = rng.integers(-4, 9, (3, 4)), rng.integers(2, 12, 3), -rng.integers(1, 9, 4)
    plain, odd = (
        problem_of(cost * unit, matrix * unit, row_upper=sides, upper=5 / unit, integer=[False, False, True, True])
        for unit in (1, units)
    )
    result = forced.playbook({"solver": solver}, {}).solve(odd, threads=threads)
    assert_solved(odd, result, *brute_force(plain))


@pytest.mark.parametrize("seed", [8, 22])
@pytest.mark.parametrize("solver", ["highs", "scip"])
@pytest.mark.parametrize("budget", [([1, 0, 0, 0, 0], 5e7), ([1, 0, 0, 0, -1], 0)], ids=["bound", "another column"])
def test_nor_does_a_row_in_those_units(seed, solver, budget):
    rng, units = np.random.default_rng(seed), np.array([1e-7, 1e3, 1, 1, 1e-7])
    matrix, sides, cost = rng.integers(-4, 9, (3, 4)), rng.integers(2, 12, 3), -rng.integers(1, 9, 4)
    integer, wider = [False, False, True, True, False], np.c_[matrix, np.zeros(3)] * units
    plain = problem_of(cost, matrix, row_upper=sides, upper=5, integer=integer[:4])
    odd = problem_of(
        np.r_[cost, 0] * units, [*wider, budget[0]], row_upper=[*sides, budget[1]], upper=5 / units, integer=integer
    )
    assert_solved(odd, forced.playbook({"solver": solver}, {}).solve(odd), *brute_force(plain))


def test_an_unbounded_quadratic_objective_is_unbounded(tmp_path):
    (tmp_path / "bowl.lp").write_text("Minimize\n x + [ - 2 x ^ 2 ] / 2\nSubject To\n x + y >= 1\nEnd\n")
    assert seasoned.solve(tmp_path / "bowl.lp").status == "unbounded"


def test_a_plan_without_heuristics_that_is_overdue_gives_the_default_solver_a_turn(monkeypatch):
    monkeypatch.setattr(get_solver("scip"), "solve", stall)
    monkeypatch.setattr("seasoned.playbook.rival.LEAST_DUE", 1.0)
    playbook, problem = forced.playbook(LEAN_SCIP, {}), SetCover(rows=20, columns=40, density=0.2).instance(0)
    result = replace(playbook, plan=replace(playbook.plan, rival=Rival("highs", 0.1, 0.1))).solve(problem)
    assert (result.status, result.solver) == ("optimal", "HiGHS")


def test_a_plan_that_stalled_on_past_models_hands_over_sooner(monkeypatch):
    monkeypatch.setattr(get_solver("scip"), "solve", stall)
    playbook, problem = forced.playbook({"solver": "scip", "scip.cuts": "off"}, {}), SetCover(rows=50).instance(0)
    playbook = replace(playbook, plan=replace(playbook.plan, rival=Rival("highs", 0.1, 1000, stalled_seconds=0.1)))
    result = playbook.solve(problem, clock=Clock().within(30))
    assert (result.status, result.solver) == ("optimal", "HiGHS")


@pytest.mark.parametrize(
    ("times", "moment"),
    [([1, 2, 6, 90, np.inf], 9), ([1, 1, np.inf], 5), ([1, 2, 25], None), ([1, 2], None), ([np.inf], None)],
)
def test_the_moment_to_hand_over_is_the_one_that_would_have_cost_least(times, moment):
    assert Rival("highs", 1, 20).against(times).stalled_seconds == moment


def test_a_start_one_step_from_the_bound_hands_over_early(foreign, monkeypatch):
    monkeypatch.setattr(get_solver("scip"), "solve", stall)
    monkeypatch.setattr("seasoned.playbook.plan.NEAR_MISS_SHARE", 1e-4)
    triangles = problem_of(np.ones(6), np.kron(np.eye(2), 1 - np.eye(3)), row_lower=1, upper=1)  # Bound 3, optimum 4.
    playbook = forced.playbook(LEAN_SCIP | {"rounded_start": "local-search"}, foreign)
    playbook = replace(playbook, plan=replace(playbook.plan, rival=Rival("highs", 0.1, 1000)))
    result = playbook.solve(triangles, clock=Clock().within(30))
    assert (result.status, result.objective, result.solver) == ("optimal", 4, "HiGHS")


@pytest.mark.parametrize("seed", range(12))
def test_a_budget_of_millions_is_not_overdrawn_by_a_unit(seed):
    rng = np.random.default_rng(seed)
    weights, worth = rng.integers(1, 4, 8) * 1e6 + rng.integers(0, 4, 8), rng.integers(1, 30, 8)
    result = seasoned.solve(problem_of(-worth, [weights], row_upper=7e6 + 1, upper=1), gap=0)
    choices = np.indices([2] * 8).reshape(8, -1).T
    assert (result.status, result.notes) == ("optimal", ())
    assert result.objective == -(choices @ worth)[choices @ weights <= 7e6 + 1].max()


def test_an_answer_that_only_meets_the_solvers_tolerance_is_the_last_resort_and_says_so(monkeypatch):
    for name in ("highs", "scip"):
        monkeypatch.setattr(get_solver(name), "solve", lambda request: Answer("optimal", np.ones(1), -1))
    result = seasoned.solve(problem_of([-1], [[3e6 + 1]], row_upper=3e6, upper=1))
    assert "is violated by 0.333" in result.notes[0]


def test_a_solver_that_calls_a_bounded_model_unbounded_is_not_believed(monkeypatch):
    monkeypatch.setattr(get_solver("highs"), "solve", lambda request: Answer("no_optimum"))
    result = seasoned.solve(problem_of([-2, -3], [[2, 2]], row_upper=3), start={"x0": 0, "x1": 0})
    assert (result.status, result.objective, result.solver) == ("optimal", -3, "SCIP")

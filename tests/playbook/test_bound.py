"""The tactics that carry over work on the bound."""

import itertools
from dataclasses import replace

import forced
import numpy as np
import pytest
from hypothesis import given, settings
from witnesses import is_feasible, problem_of, random_problem, seeds

import seasoned
from seasoned.families import Forest, SetCover, UnitCommitment
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.plan import Plan
from seasoned.playbook.rounding_cuts import RowSums
from seasoned.playbook.skeleton import Skeleton
from seasoned.problem import SparseRows
from seasoned.solvers import Clock, Limits, Request, get_solver
from seasoned.solvers.relaxation import Relaxation

FOREST = Forest(parcels=80)


def prepared(problem, tactics):
    attempt = Attempt(problem, Limits(), Clock())
    Plan(dict.fromkeys(tactics, "on"), tactics).prepare(attempt)
    return attempt


def scrambled(problem, seed=0):
    """In another order and under generic names, with where each column and row has gone."""
    rng = np.random.default_rng(seed)
    columns, rows = rng.permutation(problem.num_columns), rng.permutation(problem.num_rows)
    arrays = {name: getattr(problem, name)[columns] for name in ("cost", "lower", "upper", "integer")}
    moved = replace(problem, matrix=problem.matrix.transposed().take(columns).transposed(), **arrays).with_rows(rows)
    return generic(moved), np.append(np.argsort(columns), len(columns) + np.argsort(rows))


def generic(problem):
    names = [f"x{j}" for j in range(problem.num_columns)], [f"c{i}" for i in range(problem.num_rows)]
    return replace(problem, column_names=names[0], row_names=names[1])


def lot_sizing(day):
    """Make, store and set up in each period. The demands, and so the set-ups' coefficients, change by the day."""
    demand, one = np.random.default_rng(day).integers(20, 80, 12).astype(float), np.eye(12)
    matrix = np.block([[one, np.eye(12, k=-1) - one, 0 * one], [one, 0 * one, -np.diag(demand[::-1].cumsum()[::-1])]])
    sides = np.append(demand, np.full(12, -np.inf)), np.append(demand, np.zeros(12))
    upper, integer = np.repeat([np.inf, np.inf, 1], 12), np.repeat([False, False, True], 12)
    return problem_of(np.repeat([0, 1, 150], 12), matrix, *sides, 0, upper, integer)


@given(seed=seeds)
@settings(max_examples=150)
def test_cuts_from_any_weights_at_all_remove_no_solution(seed):
    problem, rng = seasoned.problem.check.with_whole_bounds(random_problem(seed)), np.random.default_rng(seed)
    weights = rng.choice([0, 0, 0.5, -0.5, 1 / 3, 1, 0.37], (30, problem.num_rows))
    sums = RowSums(problem, SparseRows.from_dense(weights), rng.integers(problem.num_columns, size=30))
    cuts, lower, _ = sums.cuts(np.clip(rng.normal(size=problem.num_columns), problem.lower, problem.upper))
    for row in range(min(len(cuts), 4)):
        cost = np.bincount(*cuts.row(row), problem.num_columns)
        least = replace(problem, cost=cost, offset=0.0, maximize=False)
        answer = get_solver("scip").solve(Request(least, Limits(gap=0), tight=True))
        assert answer.x is None or cost @ answer.x >= lower[row] - 1e-6


def test_the_cut_of_a_triangle_is_its_clique():
    problem = problem_of([1, 1, 1], 1 - np.eye(3), row_upper=1, upper=1, maximize=True)
    cuts, lower, _ = RowSums(problem, SparseRows.from_dense([[0.5, 0.5, 0.5]]), np.zeros(1, int)).cuts(np.full(3, 0.5))
    assert (cuts.values.tolist(), lower.tolist()) == ([-1, -1, -1], pytest.approx([-1], abs=1e-6))
    for point in itertools.product([0.0, 1.0], repeat=3):
        assert (cuts @ np.array(point) >= lower).all() == is_feasible(problem, np.array(point))


@pytest.mark.parametrize(
    ("make", "drift", "least"),
    [
        (FOREST.instance, generic, 0.8),
        (FOREST.instance, lambda one: scrambled(one)[0], 0.8),
        (lot_sizing, generic, 0.4),
    ],
)
def test_carried_cuts_close_much_of_the_gap_on_new_data(make, drift, least):
    tactics, today = forced.fit([generic(make(day)) for day in range(4)], ["carried_cuts"]), drift(make(9))
    optimum, plain = seasoned.solve(today, gap=0).objective, Relaxation(today).solve(Clock()).objective
    assert least <= (prepared(today, tactics).relax().objective - plain) / (optimum - plain) <= 1 + 1e-6


def test_places_are_found_by_structure_after_a_renumbering():
    past, (today, places) = generic(FOREST.instance(0)), scrambled(FOREST.instance(1))
    assert (Skeleton.of(past).places_in(today) == places).mean() > 0.95


def test_a_past_basis_saves_pivots_and_is_not_offered_for_unrelated_models():
    family = UnitCommitment(buses=20, units=8, hours=12)
    tactics, today = forced.fit([family.instance(day) for day in range(4)], ["root_basis"]), family.instance(5)
    cold, warm = Relaxation(today), Relaxation(today, basis=prepared(today, tactics).basis)
    assert warm.solve(Clock()).objective == pytest.approx(cold.solve(Clock()).objective)
    assert 2 * warm._highs.getInfo().simplex_iteration_count < cold._highs.getInfo().simplex_iteration_count
    assert not forced.fit([SetCover(rows=40, columns=80).instance(day) for day in range(4)], ["root_basis"])


def test_past_duals_bound_and_settle_before_any_relaxation():
    cover, rng = SetCover(rows=40, columns=120).instance(0), np.random.default_rng(0)
    *past, today = (replace(cover, cost=cover.cost * rng.uniform(0.97, 1.03, 120)) for _ in range(5))
    attempt, best = prepared(today, forced.fit(past, ["past_duals"])), seasoned.solve(today)
    assert attempt.lp is None
    assert 0.85 * best.objective < attempt.bound <= best.objective
    assert attempt.prices[0].settled_columns(best.x).mean() > 0.3


def test_sums_of_dense_rows_are_left_out_before_they_fill_the_memory():
    problem = problem_of(np.ones(5000), np.random.default_rng(0).integers(1, 99, (20, 5000)), row_upper=1e3, upper=1)
    sums = RowSums(problem, SparseRows.from_dense(np.full((20_000, 20), 0.3)), np.zeros(20_000, int))
    assert not len(sums.cuts(np.full(5000, 0.1))[0])

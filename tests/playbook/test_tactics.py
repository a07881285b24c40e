"""Each tactic does its own job, also when the history drifts."""

from dataclasses import replace

import forced
import numpy as np
import pytest

import seasoned
from seasoned.families import Forest, SetCover, UnitCommitment
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.matching import Layout
from seasoned.solvers import Clock, Limits

GRID = UnitCommitment(buses=60, units=14, hours=5, step=3, peak=0.6)


def generic(problem, first=1):
    columns, rows = (
        [f"{letter}{first + n}" for n in range(count)]
        for letter, count in [("x", problem.num_columns), ("c", problem.num_rows)]
    )
    return replace(problem, column_names=columns, row_names=rows)


def start_from(tactic, problem, how):
    attempt = Attempt(problem, Limits(), Clock())
    tactic.apply(attempt, {tactic.option.name: how})
    return attempt.objective


@pytest.fixture(scope="module")
def grid_tactics():
    return forced.fit([GRID.instance(index, 1) for index in range(8)])


def test_line_limits_are_held_back_whatever_the_names_and_the_hour(grid_tactics):
    problem = GRID.instance(40, 2)
    held = grid_tactics["lazy_rows"].rows_to_hold(problem)
    assert problem.matrix.lengths[held].sum() > 0.5 * problem.num_nonzeros
    assert (held == grid_tactics["lazy_rows"].rows_to_hold(generic(problem, 7))).mean() > 0.99
    # The rows that are loaded at once are the better guess at those that bind.
    long, tight = problem.matrix.lengths >= 8, problem.tight_rows(seasoned.solve(problem).x)
    assert tight[long & ~held].mean() > 5 * tight[long & held].mean()


def test_rows_that_mostly_matter_are_not_held_back():
    assert "lazy_rows" not in forced.fit([SetCover(rows=60, columns=300).instance(index) for index in range(3)])


@pytest.mark.parametrize("name", ["nearest_start", "predicted_start", "rounded_start"])
def test_a_sub_mip_around_the_guess_is_nearly_optimal(grid_tactics, name):
    problem = generic(GRID.instance(40, 2))
    assert start_from(grid_tactics[name], problem, "sub-mip") == pytest.approx(
        seasoned.solve(problem).objective, rel=0.03
    )


@pytest.mark.parametrize("name", ["nearest_start", "predicted_start", "rounded_start"])
def test_a_local_search_reaches_the_optimum_of_a_cover_of_another_size(name):
    tactic = forced.fit([SetCover(rows=60, columns=120).instance(index) for index in range(3)])[name]
    problem = SetCover(rows=150, columns=300).instance(9)
    assert start_from(tactic, problem, "local-search") == seasoned.solve(problem).objective


PAST, TODAY = (Forest(parcels=80).instance(index) for index in (0, 1))


def right_partners(today, originals):
    partners, _ = Layout.of(today).match(Layout.of(PAST))
    return (partners == originals)[originals < 80].mean()


def test_columns_match_by_name_in_any_order():
    order = np.random.default_rng(0).permutation(TODAY.num_columns)
    matrix, names = TODAY.matrix.transposed().take(order).transposed(), [TODAY.column_names[j] for j in order]
    shuffled = replace(TODAY, cost=TODAY.cost[order], matrix=matrix, column_names=names)
    assert right_partners(shuffled, order) == 1
    # With each name on the wrong column, structure has to overrule the names.
    assert right_partners(replace(shuffled, column_names=TODAY.column_names), order) > 0.9


def test_columns_match_when_some_have_gone():
    gone = np.random.default_rng(0).random(TODAY.num_columns) < 0.05
    assert right_partners(TODAY.without_fixed(gone, np.zeros(len(gone))), np.flatnonzero(~gone)) == 1


def test_the_nearest_past_solution_of_a_past_problem_is_its_own():
    problems = [Forest(parcels=40).instance(index) for index in range(4)]
    votes = forced.fit(problems)["nearest_start"].votes(Layout.of(generic(problems[2])))
    assert votes[0].tolist() == seasoned.solve(problems[2]).x.tolist()


def test_when_the_horizon_rolls_a_column_is_paired_with_the_hour_of_like_load():
    grid = UnitCommitment(buses=10, units=4, hours=24, step=6)
    past, today = grid.instance(0), grid.instance(1)
    partners, _ = Layout.of(generic(today)).match(Layout.of(generic(past)))
    hours = [np.array([int(name.split("_")[2]) for name in one.column_names[: 4 * 24]]) for one in (past, today)]
    loads = [one.row_lower[[name.startswith("balance") for name in one.row_names]] for one in (past, today)]
    paired = loads[0][hours[0][partners[: 4 * 24]]]
    now = loads[1][hours[1] - 6]
    assert np.abs(paired - now).mean() < 0.6 * np.abs(loads[0] - loads[1]).mean()

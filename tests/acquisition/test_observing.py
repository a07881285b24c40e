"""Rules from examples, judged on examples that the learner has not seen."""

from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np
import pytest
from acquisition_cases import is_season, rosters, season

from seasoned import InputError
from seasoned.acquisition import acquire, conacq

RNG = np.random.default_rng


def is_queens(x):
    return all(x[i] != x[j] and abs(x[i] - x[j]) != j - i for i, j in combinations(range(len(x)), 2))


def agreement(rules, tables, is_good):
    return np.mean([rules.accepts(table) == is_good(table) for table in tables])


def test_one_sudoku_gives_rows_columns_and_blocks_and_nothing_else():
    rows = "534678912 672195348 198342567 859761423 426853791 713924856 961537284 287419635 345286179"
    rules = acquire([[list(map(int, row)) for row in rows.split()]])
    assert [rule.words(rules.frame) for rule in rules][1:] == [
        f"For each {place}: the values all differ" for place in ("row", "column", "3 x 3 block")
    ]
    assert all(rule.evidence.chance < 1e-6 for rule in rules.rules[1:])


@pytest.mark.parametrize("teams", [12, 9])
def test_one_season_gives_a_league(teams):
    rules = acquire([season(teams, RNG(0))])
    other = season(teams, RNG(1))
    assert rules.accepts(other) and is_season(rules.solve(), calm=False)
    other[:, [0, 1]] = other[:, [1, 0]]
    assert not rules.accepts(other)


@pytest.mark.parametrize("shape, count", [((8, 14), 1), ((6, 6), 30), ((12,), 200)])
def test_noise_gives_no_rules(shape, count):
    assert [rule for rule in acquire(RNG(1).integers(4, size=(count, *shape))) if not rule.is_domain] == []


def test_rosters_give_successions_and_runs_in_the_users_labels():
    examples = np.array(list("-ELN"))[rosters(25, 10, 21, RNG(0))]
    rules = acquire(examples[:5])
    assert all(map(rules.accepts, examples[5:]))
    assert "N is never followed by E" in str(rules) and "at most 5 consecutive cells are not -" in str(rules)
    examples[5, 2] = list("-NE" + "-" * 18)
    assert [violation.cells for violation in rules.violations(examples[5])] == [((2, 1), (2, 2))]
    assert 0.3 < np.mean(rules.solve() != "-") < 0.9


def test_staff_on_one_contract_are_pooled():
    rng = RNG(0)

    def roster(totals):
        return np.array([rng.permutation(14) < total for total in totals]).astype(int)

    rules = acquire([roster([*rng.integers(9, 11, 5), *rng.integers(4, 6, 3)]) for _ in range(8)])
    assert rules.accepts(roster([9, 10, 9, 10, 10, 4, 5, 5]))
    assert not rules.accepts(roster([9, 10, 9, 10, 10, 4, 5, 9]))
    assert not rules.accepts(roster([9, 10, 5, 10, 10, 4, 5, 5]))


def test_a_graph_and_its_objective_come_from_its_colourings():
    edges, tables = [(0, 3), (1, 3), (0, 1), (2, 6), (4, 5)], RNG(0).integers(1, 6, size=(1200, 7))
    examples = [{"colours": x, "used": max(x) - (n % 7 == 0)} for n, x in enumerate(tables)]

    def is_good(example):
        return all(example["colours"][a] != example["colours"][b] for a, b in edges) and example["used"] == max(
            example["colours"]
        )

    assert agreement(acquire(list(filter(is_good, examples[:900]))), examples[900:], is_good) >= 0.99


def test_precedences_and_an_equation_between_particular_cells():
    tables = RNG(0).integers(20, size=(6000, 6))
    tables[::2, 5] = 2 * tables[::2, 1] - tables[::2, 3]

    def is_good(x):
        return x[0] + 4 <= x[2] and abs(x[1] - x[4]) >= 3 and x[5] == 2 * x[1] - x[3]

    assert agreement(acquire(list(filter(is_good, tables[:5500]))), tables[5500:], is_good) >= 0.99


def test_bad_examples_give_a_linear_inequality():
    tables, weights = RNG(0).integers(6, size=(900, 5)), [3, 1, 4, 2, 5]
    fits = tables[:600] @ weights <= 36
    rules = acquire(tables[:600][fits], tables[:600][~fits])
    assert agreement(rules, tables[600:], lambda x: x @ weights <= 36) >= 0.99


def test_good_examples_alone_give_a_linear_inequality():
    tables, weights = RNG(0).integers(8, size=(1000, 4)), [3, 1, 4, 2]
    rules = acquire([x for x in tables[:700] if x @ weights <= 36])
    assert agreement(rules, tables[700:], lambda x: x @ weights <= 36) >= 0.99


def test_queens_on_6_and_8_solve_50():
    boards = [
        np.array(x) + 1 for n in (6, 8) for x in permutations(range(n)) if len({v + i for i, v in enumerate(x)}) == n
    ]
    bad = [board for board in boards[::150] if not is_queens(board)]
    rules = acquire(list(filter(is_queens, boards))[::6], bad, any_size=True)
    plan = rules.resized(50).solve()
    assert sorted(plan) == list(range(1, 51)) and is_queens(plan) and rules.accepts(plan)


def test_a_count_that_grows_with_the_size_carries_over():
    def balanced(n, ones, seed):
        return RNG(seed).permuted(np.tile(np.arange(n) < ones, (5, 1)), axis=1).astype(int)

    rules = acquire([balanced(n, n // 2, seed) for n in (6, 8) for seed in range(6)], any_size=True)
    assert [rules.accepts(balanced(20, ones, 0)) for ones in (4, 9, 10)] == [False, False, True]


@pytest.mark.parametrize("learner", [acquire, conacq])
def test_the_version_space_is_open_then_converges_or_collapses(learner):
    every = list(product(range(4), repeat=3))
    good = [x for x in every if x[0] < x[1] != x[2]]
    bad = [x for x in every if x not in good]
    rules = learner(good, bad)
    assert rules.status == "converged" and list(filter(rules.accepts, every)) == good
    assert learner(good[::2], bad[:1]).status == "open"
    collapsed = learner(good, [*bad, good[3]])
    assert collapsed.status == "collapsed"
    assert f"Bad example {len(bad) + 1} is the same as Example 4" in collapsed.notes[0]


def test_a_collapse_names_the_good_examples_that_cause_it():
    rules = conacq([(0, 1, 2), (1, 1, 1), (2, 0, 1), (1, 0, 0)], [(0, 0, 1)], languages=["comparisons"])
    assert rules.status == "collapsed"
    assert "Bad example 1 breaks is broken by Example 1 or Example 2 too" in rules.notes[0]


def test_bad_examples_are_taken_where_two_arrays_have_values_far_apart():
    every = [{"x": x, "cost": 5000 + sum(x) % 2} for x in product(range(3), repeat=3)]
    good, bad = ([one for one in every if (one["x"][0] != one["x"][1]) == wanted] for wanted in (True, False))
    rules = acquire(good, bad)
    assert all(map(rules.accepts, good)) and not any(map(rules.accepts, bad))


def test_a_limit_that_is_only_the_largest_seen_claims_no_more_than_its_wall():
    rules = acquire(rosters(5, 10, 21, RNG(0)))
    (longest,) = (rule for rule in rules if "at most 5 consecutive" in rule.words(rules.frame))
    assert longest.evidence.chance >= np.exp(-longest.evidence.attained)


@pytest.fixture(scope="module")
def thin():
    """Rosters with a rule that is rarely reached, and so cannot be told from chance: at most three nights."""
    lines = rosters(1, 4000, 14, RNG(0))[0]
    lines = lines[(lines == 3).sum(axis=1) <= 3]
    examples = np.array(list("-ELN"))[lines[:48].reshape(6, 8, 14)]
    rules = acquire(examples)
    counts = [n for n, rule in enumerate(rules, 1) if "cells that are N" in rule.words(rules.frame)]
    return replace(rules.drop(*counts), habits=rules.habits), (examples == "N").sum(axis=2).max(axis=0)


def test_a_cautious_plan_passes_no_limit_that_the_examples_keep(thin):
    (rules, most), wishes = thin, [f"[2, {day}] == N" for day in range(1, 15)]
    cautious, bold = (rules.solve(wishes=wishes, cautious=cautious) for cautious in (None, False))
    assert ((cautious == "N").sum(axis=1) <= most).all() and (bold[1] == "N").sum() > most[1] and rules.accepts(bold)


def test_given_cells_overrule_only_the_habits_that_they_must(thin, caplog):
    (rules, most), given = thin, np.full((8, 14), "?")
    given[0, :4] = "N"
    plan = rules.solve(given, wishes=[f"[2, {day}] == N" for day in range(1, 15)], time_limit=None)
    assert (plan[0, :4] == "N").all() and (plan[1] == "N").sum() <= most[1] and "no example did" in caplog.text


def test_rules_for_any_size_name_no_rows_even_if_all_examples_have_one_shape():
    rng = RNG(0)
    rules = acquire([[rng.permutation(14) < n for n in (9, 9, 9, 4, 4)] for _ in range(8)], any_size=True)
    assert rules.resized((7, 14)).solve().shape == (7, 14)


def test_bad_examples_of_another_size_get_no_inequality():
    tables = RNG(0).integers(6, size=(60, 5))
    assert acquire(tables, tables[:20, :3], any_size=True).resized(4).solve().shape == (4,)


def test_plans_never_hold_a_value_that_was_not_listed():
    assert set(acquire([[0, 500, 500, 0]], values=[0, 500, 900]).solve()) <= {0, 500, 900}
    with pytest.raises(InputError, match="Count in a larger unit"):
        acquire([[0, 500, 500, 0]], values=[0, 500, 9000])
    with pytest.raises(InputError, match="values that are numbers"):
        acquire([list("abcabc")]).resized(6, ["b", "c"])

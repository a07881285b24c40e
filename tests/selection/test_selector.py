"""The selector, on made-up histories whose right answers are known."""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import seasoned
from seasoned import InputError, storage
from seasoned.selection import Scenario, Selector, Step, cross_validate, replay
from seasoned.selection.cases import Cases
from seasoned.selection.schedules import finish
from seasoned.selection.selector import METHODS

SMALL, LARGE = {"size": 5, "noise": 0.5}, {"size": 500, "noise": math.nan}


@pytest.mark.parametrize("method", [name for name in METHODS if name != "single"])
def test_each_method_learns_the_rule(world, method):
    features, runtimes = (pd.concat([table] * 2, ignore_index=True) for table in world)
    selector = Selector(100, method, schedules=False).fit(features[["size"]], runtimes[::-1])
    assert [selector.schedule(row) for row in (SMALL, LARGE)] == [[("small", 100)], [("large", 100)]]


@pytest.mark.parametrize("method", METHODS)
def test_a_held_out_case_does_not_see_its_own_result(method):
    rng = np.random.default_rng(0)
    scenario = Scenario.of(rng.random((300, 4)), rng.permuted(np.tile([1, 100], (300, 1)), axis=1), cutoff=100)
    cases, _ = Cases.of(scenario, list(scenario.steps))
    scores = METHODS[method].fit(cases, rng).opinion(cases.features, np.arange(300)).scores
    assert np.mean(scores.argmin(axis=1) == cases.costs.argmin(axis=1)) < 0.6


def test_the_default_closes_the_gap_and_keeps_to_the_cutoff(world, selector):
    assert cross_validate(Scenario.of(*world, cutoff=100), 2).gap_closed > 0.9
    for schedule in selector.schedule_all(world[0]):
        assert sum(seconds for _, seconds in selector.presolvers_ + schedule) == pytest.approx(100)
    assert sum(seconds for _, seconds in selector.presolvers_ + selector.schedule(SMALL, 30)) == pytest.approx(70)


def test_a_row_may_come_in_any_form(selector):
    rows = [pd.Series(LARGE)[::-1], pd.DataFrame([LARGE]), [500, None], LARGE | {"more": "text"}]
    assert all(selector.schedule(row) == selector.schedule(LARGE) for row in rows)
    assert selector.rank(LARGE) == ["large", "steady", "small"]
    assert selector.portfolio(SMALL, 2) == ["small", "large"]
    with pytest.raises(InputError, match="size is not given"):
        selector.schedule({"noise": 1})


def test_where_features_tell_nothing_the_time_is_divided():
    rng = np.random.default_rng(0)
    runtimes = rng.permuted(np.tile([5.0, np.inf, np.inf], (60, 1)), axis=1)
    scenario = Scenario.of(rng.random((60, 2)), runtimes, cutoff=100)
    assert cross_validate(scenario, 2, method="forest").results["selector"].max() < 100


def test_presolvers_spare_dear_features_and_the_backup_takes_what_has_none(world):
    features, runtimes = (table.copy() for table in world)
    runtimes["quick"] = np.where(np.arange(120) % 3, 100, 0.05)
    features.iloc[1::6], runtimes.iloc[1::6] = np.nan, [100, 100, 50, 100]
    selector = Selector(100, "forest").fit(features, runtimes, feature_cost=10)
    assert [name for name, seconds in selector.presolvers_ if seconds < 1] == ["quick"]
    assert selector.backup_ == "steady" == max(selector.schedule(None), key=lambda entry: entry[1])[0]


def test_steps_are_chosen_by_their_worth_with_what_they_require(world):
    features, runtimes = world
    steps = {"read": Step([]), "sizes": Step(["size"], ["read"]), "probing": Step(["noise"])}
    costs = pd.DataFrame({"read": 0.1, "sizes": 0.5, "probing": 40}, features.index)
    presolved = pd.DataFrame({"read": features.index == "i3"}, features.index)
    selector = Selector(100, "nearest", schedules=False).fit(
        features, runtimes, costs, steps=steps, presolved=presolved
    )
    assert (selector.steps_, selector.needs_) == (["read", "sizes"], ["size"])
    scenario = Scenario.of(features, runtimes, costs, cutoff=100, steps=steps, presolved=presolved)
    assert replay(selector, scenario)[2:4] == pytest.approx([0.6 + runtimes["small"]["i2"], 0.6])


def test_an_array_of_costs_goes_by_the_order_of_the_rows(world):
    features, runtimes = (table.reset_index(drop=True)[::-1] for table in world)
    scenario = Scenario.of(features, runtimes, np.arange(120) / 10, cutoff=100)
    assert scenario.feature_cost.loc[119].sum() == 0


def test_durations_are_read_as_seconds():
    assert Scenario.of([[1]], pd.DataFrame({"a": pd.to_timedelta(["2min"])}), cutoff=300).costs.tolist() == [[120]]


def test_qualities_and_text_features():
    features = pd.DataFrame({"family": ["red", "blue"] * 15})
    scores = pd.DataFrame({"a": [-1.0, -5.0] * 15, "b": [np.nan, -2.0] * 15})
    assert Selector(maximize=True).fit(features, scores).predict(features[:2]) == ["a", "b"]


ODD = np.arange(24) % 2
BY_PARITY = pd.DataFrame({"a": np.where(ODD, 50, 1), "b": np.where(ODD, 1, 50)})


@pytest.mark.parametrize(
    "column",
    [
        *(np.where(ODD, *pair) for pair in [("true", "false"), (" x", "Y "), ("1,5", "2,5"), ("n/a", "2")]),
        np.where(ODD, "1.0.0", "1.1.0"),
        pd.Categorical(ODD),
        pd.array([*ODD[:-1], None], "Int64"),
    ],
)
def test_a_new_instance_is_read_as_the_past_ones_were(column):
    features = pd.DataFrame({"f": column, "fraction": 0.5})
    selector = Selector(10, "nearest").fit(features, BY_PARITY)
    assert selector.predict(features[:2]) == [selector.rank(features.iloc[row])[0] for row in (0, 1)] == ["a", "b"]


@pytest.mark.parametrize("names", [np.arange(24) + 1, [f"day{n}" for n in range(24)]])
def test_a_column_of_instances_matches_the_rows(names):
    features, runtimes = pd.DataFrame({"odd": ODD, "Instance": names}), BY_PARITY.assign(instance=names)
    backwards, indexed = runtimes[::-1].reset_index(drop=True), features.set_index("Instance")
    pairs = [(features, backwards), (indexed, backwards), (features, backwards.set_index("instance"))]
    for tables in [*pairs, (features[["odd"]], runtimes[::-1])]:
        scenario = Scenario.of(*tables, np.zeros(24), cutoff=10)
        assert list(scenario.runtimes) == ["a", "b"]
        assert (scenario.features["odd"] == (scenario.runtimes["b"] == 1)).all()


def test_rows_may_have_names_of_several_levels():
    index = pd.MultiIndex.from_product([range(12), ["p", "q"]])
    scenario = Scenario.of(pd.DataFrame({"odd": ODD}, index)[::-1], BY_PARITY.set_axis(index), cutoff=10)
    assert scenario.features["odd"].tolist() == ODD.tolist()


def test_repeated_runs_of_an_instance_do_not_flatter_the_evaluation():
    rng = np.random.default_rng(0)
    features, runtimes = pd.DataFrame(rng.random(30)), pd.DataFrame(rng.permuted([[1, 99]] * 30, axis=1))
    scenario = Scenario.of(features, pd.concat([runtimes] * 20), cutoff=10)
    assert cross_validate(scenario, 2, method="nearest", schedules=False).gap_closed < 0.6


@pytest.mark.parametrize("shape", [(1, 1), (2, 3)])
def test_tiny_histories_work(shape):
    selector = Selector(10).fit(np.ones((shape[0], 2)), np.full(shape, 2.0) + np.arange(shape[1]))
    assert selector.schedule([1, 1])[0][0] == 0


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: -table, "negative time"),
        (lambda table: table + 100, "no run succeeded"),
        (lambda table: table.rename(index=str.upper), "share no instance"),
        (lambda table: table.assign(note="text"), "holds no numbers"),
        (lambda table: table[:0], "empty"),
    ],
)
def test_wrong_tables_are_refused(world, change, message):
    with pytest.raises(InputError, match=message):
        Selector(100).fit(world[0], change(world[1]))


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0.01, 0.5)), min_size=1, max_size=5), st.floats(0, 0.5))
def test_a_schedule_costs_what_running_it_step_by_step_does(entries, start):
    begins = itertools.accumulate((share for _, share in entries), initial=start)
    end = next((begin + time for begin, (time, share) in zip(begins, entries, strict=False) if time <= share), 10)
    if abs(end - 1) > 1e-9:
        assert finish(*np.array(entries).T[:, None], start)[0] == pytest.approx(end if end < 1 else 10)


def test_a_saved_selector_chooses_alike(world, selector, tmp_path):
    selector.save(tmp_path / "s")
    assert seasoned.load(tmp_path / "s").schedule_all(world[0]) == selector.schedule_all(world[0])


def test_counts_and_seeds_are_whole_numbers(world, selector):
    with pytest.raises(InputError, match="seed is -1"):
        Selector(100, seed=-1)
    with pytest.raises(InputError, match="cores is 0"):
        selector.portfolio(SMALL, 0)
    with pytest.raises(InputError, match="folds is 1"):
        cross_validate(Scenario.of(*world, cutoff=100), 1)


def test_format_1_opens():
    selector = seasoned.load(Path(__file__).parents[1] / "saved" / "format-1.selector")
    assert (list(selector.weights_), selector.predict([SMALL, LARGE])) == (list(METHODS), ["small", "large"])


@pytest.mark.parametrize(
    "damage", [{"algorithms": ["one"]}, {"presolvers": [[7, 0.1]]}, {"presolvers": [[0, 2]]}, {"weights": {"x": 1}}]
)
def test_a_damaged_file_is_refused(selector, tmp_path, damage):
    selector.save(path := tmp_path / "s")
    storage.save(path, "selector", 1, storage.load(path, "selector", 1, dict) | damage)
    with pytest.raises(InputError, match="damaged"):
        seasoned.load(path)

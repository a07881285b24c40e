import itertools
import math
import os
import time

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.tree import DecisionTreeRegressor

import seasoned
from seasoned import InputError, surrogates
from seasoned.surrogates import Simulator, Space
from seasoned.surrogates.subsets import best_subsets

BOX = Space({"a": (0.5, 2), "b": (1, 3)})
JOBS = list(itertools.product(range(4), repeat=2))
ASSIGNMENT = Space(
    {f"x{i}{j}": range(2) for i, j in JOBS},
    [" + ".join(form.format(i, j) for j in range(4)) + " = 1" for i in range(4) for form in ("x{0}{1}", "x{1}{0}")],
)


def test_designs_cover_the_ranges_and_keep_the_limits():
    cube = surrogates.latin_hypercube(BOX, 10)
    assert sorted((cube.a - 0.5) // 0.15) == list(range(10))
    mixture = Space({"a": (0, 1), "b": (0, 1), "c": (0, 1), "k": ["x", "y"]}, "a + b + c = 1")
    assert len(surrogates.factorial(mixture, 3)) == 12
    mixes = surrogates.latin_hypercube(mixture, 30)
    assert len(mixes.drop_duplicates()) == 30 and (mixes.a + mixes.b + mixes.c).to_numpy() == approx(1)
    plans = surrogates.latin_hypercube(ASSIGNMENT, 100).to_numpy().reshape(-1, 4, 4)
    assert 20 <= len(plans) <= 24 and (plans.sum(axis=1) == 1).all() and (plans.sum(axis=2) == 1).all()


def test_failures_are_survived_and_a_journal_is_resumed(tmp_path):
    def moody(x):
        if x["n"] == 1:
            os._exit(3)
        return {"y": math.nan if x["n"] == 2 else 1 / x["n"], "at": time.time()}

    with Simulator(moody, workers=2, journal=tmp_path / "j") as simulator:
        first = simulator.run({"n": [0, 1, 2, 4]})
    assert first.failure.str[:16].tolist() == ["ZeroDivisionErro", "its process died", "y is nan", ""]
    with Simulator(lambda x: {"y": -1}, journal=tmp_path / "j") as simulator:
        again = simulator.run({"n": [0, 1, 4]})
    assert again.y.fillna(9).tolist() == [-1, 9, 0.25] and again["at"][2] == first["at"][3]


def test_a_simulator_that_always_fails_says_why():
    with pytest.raises(InputError, match="KeyError: 'c'"):
        surrogates.search(lambda x: x["c"], BOX, minimize="value")


@pytest.mark.parametrize("smooth", [True, False])
def test_search_finds_the_best_assignment_and_calls_no_other_point(smooth):
    costs = np.random.default_rng(0).random((4, 4))
    found = surrogates.search(
        lambda x: sum(costs[i, j] * x[f"x{i}{j}"] for i, j in JOBS),
        ASSIGNMENT,
        minimize="value",
        calls=16,
        smooth=smooth,
    )
    assert found.objective == approx(min(costs[range(4), order].sum() for order in itertools.permutations(range(4))))
    plans = found.runs[ASSIGNMENT.names].to_numpy().reshape(16, 4, 4)
    assert (plans.sum(axis=1) == 1).all() and (plans.sum(axis=2) == 1).all()


def test_search_goes_round_failures_and_on_from_its_journal(tmp_path):
    def bowl(x):
        return math.nan if x["a"] > 1.7 else (x["a"] - 1) ** 2 + (x["b"] - 2) ** 2

    for calls in (10, 22):
        with Simulator(bowl, journal=tmp_path / "j") as simulator:
            found = surrogates.search(simulator, BOX, minimize="value", calls=calls)
    assert len(found.runs) == 22 and found.runs.failure.any() and found.objective < 0.01


def test_refining_ends_at_a_run_that_meets_the_limit():
    found = surrogates.refine(
        lambda x: {"area": x["a"] * x["b"]}, BOX, minimize="2 a + b", where="area >= 2.5", calls=40, time_limit=1000
    )
    assert found.status == "confirmed" and found.inputs["a"] * found.inputs["b"] >= 2.5
    assert found.objective == approx(2 * math.sqrt(5), rel=0.04)


def test_best_subsets_match_brute_force():
    rng = np.random.default_rng(0)
    columns = rng.normal(size=(30, 9)) + 2 * rng.normal(size=(30, 1))
    values = columns @ rng.normal(size=9)

    def error(subset):
        return np.linalg.lstsq(np.column_stack([columns[:, subset], np.ones(30)]), values)[1][0]

    for size, (subset, certain) in zip(range(1, 6), best_subsets(columns, values), strict=False):
        assert certain and subset == min(itertools.combinations(range(9), size), key=error)


def test_exploring_recovers_a_formula_that_can_be_optimized():
    result = surrogates.explore(lambda x: 3 + 2 * math.log(x["a"]) - x["a"] * x["b"], BOX)
    assert result.converged and len(result.runs) < 30 and str(result.model) == "3 + 2 * log(a) - 1 * a * b"
    best = seasoned.optimize(result.model.predictor(), {"a": (0.5, 2), "b": 2})
    assert best.objective == approx(1, abs=1e-3)


def test_knowledge_lowers_the_error_and_keeps_the_slope():
    rng = np.random.default_rng(0)
    seen, unseen = (pd.DataFrame(rng.uniform(0, 10, (count, 6)), columns=[*"abcdef"]) for count in (40, 300))
    known = {"graph": itertools.pairwise("abcdef"), "monotone": dict.fromkeys("abcdef", 1)}
    plain, wise = (surrogates.informed(seen, seen.min(axis=1), steps=150, **each) for each in ({}, known))
    errors = [np.abs(model.predict(unseen) - unseen.min(axis=1)).mean() for model in (plain, wise)]
    falls = [(model.predict(unseen + np.eye(6)[2]) < model.predict(unseen) - 0.02).mean() for model in (plain, wise)]
    assert errors[1] < 0.7 * errors[0] and falls[1] < 0.5 * falls[0]


def test_an_input_outside_the_graph_is_not_pooled_with_it():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(0, 10, (260, 3)), columns=[*"abc"]).assign(size=rng.uniform(-1e4, 0, 260))
    weakest = rows[[*"abc"]].min(axis=1)
    model = surrogates.informed(rows[:60], weakest[:60], graph=[("a", "b"), ("b", "c")], steps=150)
    assert np.abs(model.predict(rows[60:]) - weakest[60:]).mean() < 0.25 * weakest.std()


def test_exploring_takes_one_input_a_named_output_and_a_space_that_runs_out():
    result = surrogates.explore(lambda x: {"area": x["n"] ** 2}, Space({"n": range(1, 9)}))
    assert result.converged and len(result.runs) == 8 and result.model.predict([[20]]) == approx(400)


def test_a_misspelt_output_costs_one_call():
    with Simulator(lambda x: {"area": x["a"] * x["b"]}) as simulator:
        for loop in surrogates.search, surrogates.refine:
            with pytest.raises(InputError, match="Did you mean area"):
                loop(simulator, BOX, maximize="aera")
        assert len(simulator.runs) <= 2 and simulator.run({"a": 2, "b": 3})["area"].item() == 6


def test_zooming_refines_on_ever_nearer_runs():
    options = {
        "minimize": "value",
        "fit": lambda x, y: DecisionTreeRegressor(random_state=0).fit(x, y),
        "initial": 10,
        "prove": False,
    }
    with Simulator(lambda x: abs(x["a"] - 1.3) + abs(x["b"] - 1.7)) as simulator:
        wide, near = (surrogates.refine(simulator, BOX, zoom=zoom, **options) for zoom in (0, 4))
    assert near.objective < wide.objective / 2 and np.ptp(near.runs["b"][-5:]) <= 2 / 16


def test_an_additive_model_is_exact_at_whole_numbers():
    space = Space({"bits": range(2, 20), "kind": ["x", "y"], "load": (1, 4)})
    model = surrogates.additive(space, {"bits": lambda bits: 2.0**-bits, "load": np.log}, constant=1)
    rows = surrogates.factorial(space, {"bits": 18, "load": 2})
    assert model.predict(rows) == approx(1 + 2.0**-rows.bits + np.log(rows.load))
    assert model.predict({"bits": 3, "kind": "x", "load": 2.2}) == approx(1.125 + math.log(2.2), abs=1e-3)

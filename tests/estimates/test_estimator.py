from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import seasoned
from seasoned.estimates import learn_estimator


def task(**changes):
    """Its class is local, as one in a script or a notebook is to the workers."""

    class Stock:
        hidden = ("noise",)

        def generate(self, rng):
            return {"demand": rng.uniform(10, 50), "prices": rng.uniform(1, 2, 2), "noise": rng.normal()}

        def solve(self, instance):
            return instance["demand"] * (1 + 0.1 * instance["noise"])

        def summarize(self, instance, sold):
            return {"revenue": sold * instance["prices"], "lorries": sold // 10, "shops": 3}

    return type("Changed", (Stock,), changes)()


@pytest.fixture(scope="module")
def estimator():
    return learn_estimator(task(), 2000, steps=300, workers=1)


def test_medians_are_right_and_intervals_hold_and_adapt(estimator):
    rng = np.random.default_rng(1)
    demand, prices = rng.uniform(10, 50, 3000), rng.uniform(1, 2, (3000, 2))
    revenue = (demand * (1 + 0.1 * rng.normal(size=3000)))[:, None] * prices
    estimate = estimator.predict({"demand": demand, "prices": prices})
    value, low, high = (each["revenue"] for each in (estimate.value, estimate.low, estimate.high))
    assert np.abs(value / (demand[:, None] * prices) - 1).mean() < 0.03
    assert 0.87 < ((low <= revenue) & (revenue <= high)).mean() < 0.95
    assert (high - low)[demand > 40].mean() > 2 * (high - low)[demand < 20].mean()
    assert estimator.errors["revenue"] == pytest.approx(np.abs(value - revenue).mean(), rel=0.15)
    assert (estimate.value["lorries"] % 1 == 0).all()
    assert (estimate.high["shops"] == 3).all()


def test_many_instances_are_predicted_as_each_alone(estimator):
    demands = np.linspace(10, 40, 5000)
    many = estimator.predict({"demand": demands, "prices": [1.5, 1.2]})
    last = estimator.predict({"demand": demands[-1], "prices": [1.5, 1.2]})
    assert many.high["revenue"].shape == (5000, 2)
    assert many.high["revenue"][-1] == pytest.approx(last.high["revenue"], rel=1e-4)


def test_one_instance_a_table_and_a_saved_file_agree(estimator, tmp_path):
    estimator.save(tmp_path / "stock")
    one = seasoned.load(tmp_path / "stock").predict({"demand": 25, "prices": [1.5, 1.2], "noise": None})
    many = estimator.predict({"demand": pd.Series([25, 500]), "prices": [1.5, 1.2]})
    assert one.value["revenue"] == pytest.approx(many.value["revenue"][0], rel=1e-5)
    assert (one.value["lorries"], one.familiar, many.familiar.tolist()) == (2, True, [True, False])


def test_format_1_still_opens():
    saved = seasoned.load(Path(__file__).parents[1] / "saved" / "format-1.estimator")
    assert saved.predict({"demand": 25, "prices": [1.5, 1.2]}).value["revenue"] == pytest.approx([37.5, 30], rel=0.05)


@pytest.mark.parametrize(
    "damage", [{"level": 2}, {"guesses": {"shops": "none"}}, {"inputs": np.ones((4, 2))}, {"weights": {}}]
)
def test_a_damaged_file_is_refused(estimator, damage, tmp_path):
    replace(estimator, **damage).save(tmp_path / "stock")
    with pytest.raises(seasoned.InputError, match="damaged"):
        seasoned.load(tmp_path / "stock")


def test_a_failure_is_reported_and_the_next_run_solves_only_the_rest(tmp_path):
    log = tmp_path / "log"
    log.touch()

    def solve(self, instance):
        log.write_text(log.read_text() + ".")
        return 1 / (len(log.read_text()) - 15) * 0 + instance["demand"]

    with pytest.raises(seasoned.SolverError, match="Instances 13 to 13: ZeroDivisionError"):
        learn_estimator(task(solve=solve), 30, steps=2, workers=1, checkpoint=tmp_path / "run")
    learn_estimator(task(solve=solve), 30, steps=2, workers=1, checkpoint=tmp_path / "run")
    assert len(log.read_text()) == 30 + 3  # Each run first tries one instance itself, and one failed.


def test_misuse_is_refused(estimator):
    def ragged(self, rng):
        return {"demand": 1, "prices": np.ones(rng.integers(1, 9)), "noise": 0}

    for call, message in [
        (lambda: estimator.predict({"demand": 25}), "Nothing is given for prices"),
        (lambda: estimator.predict({"demand": 25, "prices": [1, 2, 3]}), r"prices is \[1, 2, 3\].*shape \(2,\)"),
        (lambda: estimator.predict({"demand": None, "prices": [1, 2]}), "a finite number"),
        (lambda: estimator.predict({"demand": [1, 2], "prices": np.ones((3, 2))}), "as many"),
        (lambda: learn_estimator(task(hidden=("nois",))), "'nois' is in no instance"),
        (lambda: learn_estimator(task(generate=ragged)), "list in `hidden`"),
        (lambda: learn_estimator(task(summarize=lambda *_: 3.0)), "a mapping of names"),
        (lambda: learn_estimator(task(guesses={"revenue": "demand"})), "no guess"),
        (lambda: learn_estimator(task(), 10), "from 2"),
        (lambda: learn_estimator(task(), level=90), "between 0 and 1"),
    ]:
        with pytest.raises(seasoned.InputError, match=message):
            call()

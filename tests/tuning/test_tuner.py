"""The tuner, on a made-up algorithm whose run times are known."""

import math

import numpy as np
import pytest
from ConfigSpace import Categorical, ConfigurationSpace, EqualsCondition, Float, ForbiddenAndConjunction, Integer
from ConfigSpace import ForbiddenEqualsClause as Is

from seasoned.runs import Job, Journal, Runner
from seasoned.tuning import Measurement, Trial, Tuner
from seasoned.tuning.forest import Forest

CUTOFF = 1000


def make_space():
    method = Categorical("method", ["plain", "fancy", "broken"], meta={"group": True})
    mode = Categorical("mode", ["a", "b", "c"], meta={"group": True})
    rate, depth = Float("rate", (1e-4, 1), default=0.3, log=True), Integer("depth", (1, 20), default=1)
    space = ConfigurationSpace()
    space.add(method, mode, rate, depth, EqualsCondition(rate, method, "fancy"))
    space.add(ForbiddenAndConjunction(Is(method, "fancy"), Is(mode, "c")))
    return space


def true_seconds(config, instance=0):
    factor = {"a": 1, "b": 0.6, "c": 1.5}[config["mode"]] * (1 + abs(config["depth"] - 12) / 10)
    factor *= 0.2 + 0.2 * abs(math.log10(config["rate"]) + 2.5) if config["method"] == "fancy" else 1
    return 10 * (1 + instance % 4) * factor


class Algorithm:
    def __init__(self):
        self.trials = []

    def job(self, trial):
        self.trials.append(trial)
        return Job(abs, (0,), 30)

    def measure(self, trial, outcome):
        if trial.config["method"] == "broken":
            return Measurement(math.inf)
        seconds = true_seconds(trial.config, trial.instance)
        return Measurement(min(seconds, trial.cap), seconds > trial.cap)


def tune(trials, journal=None, **options):
    algorithm = Algorithm()
    with Runner(1, journal=journal) as runner:
        tuner = Tuner(make_space(), algorithm, runner, instances=8, cutoff=CUTOFF)
        tuner.search(1e5, spare=lambda: 1e5 * (len(algorithm.trials) < trials), **options)
    return tuner, algorithm.trials


@pytest.fixture(scope="module")
def tuned():
    return tune(400)


def test_finds_nearly_the_best_configuration(tuned):
    assert true_seconds(tuned[0].incumbent) < 1.3 * true_seconds(
        {"method": "fancy", "mode": "b", "depth": 12, "rate": 10**-2.5}
    )


def test_respects_conditions_and_forbidden_pairs(tuned):
    for trial in tuned[1]:
        assert ("rate" in trial.config) == (trial.config["method"] == "fancy")
        assert (trial.config["method"], trial.config["mode"]) != ("fancy", "c")


def test_groups_come_first(tuned):
    assert {trial.config["depth"] for trial in tuned[1][:10]} == {1}
    assert len({trial.config["depth"] for trial in tuned[1]}) > 5


def test_losers_are_capped_and_dropped_early(tuned):
    tuner = tuned[0]
    final = true_seconds(tuner.incumbent)
    late = [trial for trial in tuned[1][200:] if true_seconds(trial.config) > 2 * final]
    assert late
    assert all(trial.cap < true_seconds(trial.config, trial.instance) for trial in late)
    assert all(len(tuner.results.of(trial.config)) == 1 for trial in late)
    assert len(tuner.results.of(tuner.incumbent)) == 8


def test_frozen_parameters_change_only_by_proposal():
    _, trials = tune(60, frozen=["mode"], proposals=[{"mode": "c"}])
    assert {trial.config["mode"] for trial in trials} == {"a", "c"}


def test_a_new_tuner_goes_on_from_the_journal():
    journal = Journal()
    first, before = tune(60, journal)
    reached = true_seconds(first.incumbent)
    second, after = tune(30, journal)
    assert true_seconds(second.incumbent) <= reached
    assert not [trial for trial in after if trial in before]


def test_scouting_finds_a_plan_that_finishes_without_waiting_for_the_default():
    algorithm = Algorithm()
    with Runner(1) as runner:
        tuner = Tuner(make_space(), algorithm, runner, instances=1, cutoff=CUTOFF)
        fancy = {"method": "fancy", "rate": 0.003, "depth": 12}
        assert tuner.scout([([{}, {"method": "broken"}], 1), ([{}, fancy], 3), ([{}], 9)], 1e5)
        assert tuner.incumbent["method"] == "fancy"
        assert max(trial.cap for trial in algorithm.trials) == 3
        assert [run.censored for _, run in tuner.evaluate([Trial(tuner.space.complete({}), 0, 100)])] == [False]


def test_the_forest_places_censored_runs_above_their_caps():
    features = np.linspace(0, 1, 200, dtype=np.float32)[:, None]
    truth = 3.0 * features[:, 0].astype(float)
    forest = Forest(features, np.minimum(truth, 1), truth > 1, np.random.default_rng(0))
    low, high = forest.predict(np.array([[0.1], [0.9]], np.float32))[0]
    assert low == pytest.approx(0.3, abs=0.1)
    assert high > 1.3


def test_an_instance_that_nothing_solves_gets_a_long_run_only_once(monkeypatch):
    honest = true_seconds
    monkeypatch.setitem(
        globals(), "true_seconds", lambda config, instance=0: 1e9 if instance == 1 else honest(config, instance)
    )
    tuner, trials = tune(150)
    assert honest(tuner.incumbent) < 0.5 * honest(tuner.space.complete({}))
    assert sum(trial.instance == 1 and trial.cap > 200 for trial in trials) == 1


def test_a_winner_on_easy_instances_is_deposed_again_by_a_hard_one(monkeypatch):
    def seconds(config, instance=0):
        return 10 if config["mode"] == "a" else 8 if instance != 6 else 1e9

    monkeypatch.setitem(globals(), "true_seconds", seconds)
    tuner, trials = tune(120, frozen=["method", "mode"], proposals=[{"mode": "b"}])
    assert any(trial.config["mode"] == "b" and trial.instance == 6 for trial in trials)
    assert tuner.incumbent["mode"] == "a"


def test_many_workers_all_get_a_trial_and_none_is_run_twice():
    class Rounds:
        """64 slots, of which one falls free at a time."""

        workers, journal = 64, Journal()

        def serve(self, ask):
            running = []
            while True:
                while len(running) < self.workers and (asked := ask()):
                    running.append(asked[0])
                if not running:
                    return
                busy.append(len(running))
                yield running.pop(0), None

    algorithm, busy = Algorithm(), []
    tuner = Tuner(make_space(), algorithm, Rounds(), instances=8, cutoff=CUTOFF)
    best = tuner.search(1e5, spare=lambda: 1e5 * (len(algorithm.trials) < 600))
    assert busy[0] == 8 and np.mean(busy[:-64]) > 0.9 * 64
    assert len({(str(trial.config), trial.instance, trial.cap) for trial in algorithm.trials}) == 600
    assert true_seconds(best) < true_seconds(tuner.space.complete({})) / 3

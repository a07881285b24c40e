import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from witnesses import problem_of

import seasoned
from seasoned.families import SetCover
from seasoned.playbook.evidence import Comparison, Run
from seasoned.playbook.learning import fitting
from seasoned.playbook.learning.arena import Arena
from seasoned.reports.words import summary
from seasoned.runs import Job


def test_learns_from_five_files_past_a_bad_one_a_crash_and_a_hang(history, tmp_path, monkeypatch):
    for path in sorted(history.iterdir())[:5]:
        shutil.copy(path, tmp_path)
    shutil.copy(tmp_path / "day0.mps", tmp_path / "copy.mps")
    (tmp_path / "cut.mps").write_bytes((tmp_path / "day0.mps").read_bytes()[:900])
    faults, job = {8: Job(os.abort, (), 30), 12: Job(time.sleep, (600,), 0.5)}, Arena.job
    calls = iter(range(10**6))
    monkeypatch.setattr(Arena, "job", lambda *arguments: faults.get(next(calls)) or job(*arguments))
    playbook = seasoned.learn([tmp_path], budget=20)
    notes = "\n".join(playbook.evidence.notes)
    assert ("cut.mps" in notes, "process died" in notes, "was stopped after" in notes) == (True, True, True)
    assert (playbook.evidence.found, playbook.evidence.used) == (7, 5)
    result = playbook.solve(history / "day7.mps")
    assert (result.status, result.objective) == ("optimal", seasoned.solve(history / "day7.mps").objective)


def test_no_instance_is_raced_or_judged_by_tactics_that_have_seen_it(history, monkeypatch):
    fit, solve_job, seen, uses = fitting.fit, Arena.solve_job, {}, []

    def spying_fit(workshop, groups, names):
        fitted = fit(workshop, groups, names)
        for group, tactics in zip(groups, fitted, strict=True):
            seen.update({id(tactic): (tactic, list(group)) for tactic in tactics.values()})
        return fitted

    def spying_job(self, instance, plan, *arguments, **options):
        uses.extend(instance in seen[id(tactic)][1] for tactic in plan.tactics.values())
        return solve_job(self, instance, plan, *arguments, **options)

    monkeypatch.setattr(fitting, "fit", spying_fit)
    monkeypatch.setattr(Arena, "solve_job", spying_job)
    seasoned.learn(history, budget=15, tactics=["predicted_start", "nearest_start"])
    assert uses
    assert not any(uses)


def test_says_plainly_when_there_is_no_speed_up_and_samples_a_long_history():
    trivial = [problem_of([1, 2 + n], [[1, 1]], row_lower=1) for n in range(2000)]
    playbook = seasoned.learn(trivial, budget=20)
    assert playbook.plan.is_default
    assert playbook.evidence.used < 100
    assert "No speed-up" in " ".join(summary(playbook))


def test_says_what_it_needs_when_the_budget_is_too_small():
    hard = [SetCover(rows=1500, columns=1500).instance(index) for index in range(5)]
    with pytest.raises(seasoned.InputError, match=r"too small for these models.*Give at least \d+ s, or a time limit"):
        seasoned.learn(hard, budget=10)


@pytest.mark.alone
def test_under_a_time_limit_it_learns_for_the_gap():
    hard = [SetCover(rows=1500, columns=750).instance(index) for index in range(7)]
    playbook = seasoned.learn(hard[:6], budget=30, time_limit=0.8)
    assert playbook.limits.time_limit == 0.8
    assert playbook.solve(hard[6]).gap < seasoned.solve(hard[6], time_limit=0.8).gap
    assert "At the time limit" in " ".join(summary(playbook))


def test_models_with_blocks_are_learned_on_scip():
    model = seasoned.read_model(Path(__file__).parents[1] / "model-files" / "sos1_and_sos2.lp")
    playbook = seasoned.learn([replace(model, cost=model.cost + n) for n in range(1, 6)], budget=10)
    assert (playbook.plan.solver, playbook.solve(model).objective) == ("scip", 16)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"history": []}, "Only 0 different models"),
        ({"history": ["absent.mps"]}, "absent.mps"),
        ({"history": [3]}, "not a model"),
        ({"history": [], "budget": 0}, "budget is 0"),
        ({"history": [], "workers": 0}, "workers is 0"),
        ({"history": [], "tactics": ["luck"]}, "no tactic 'luck'"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(seasoned.InputError, match=message):
        seasoned.learn(**arguments)


def test_the_interval_covers_the_true_speed_up_as_often_as_it_says():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1000):
        sides = ([Run(seconds, "optimal") for seconds in rng.lognormal(np.log(mean), 0.5, 4)] for mean in (300, 100))
        low, high = Comparison(list("abcd"), "highs", *sides).interval
        covered += low <= 3 <= high
    assert covered == pytest.approx(900, abs=30)


def test_the_plan_that_came_closest_gets_a_last_try(history, monkeypatch):
    monkeypatch.setattr("seasoned.playbook.learning.contest.SCOUTING_ROUNDS", 1)
    job = Arena.job
    # No scout can finish, and the last try can.
    monkeypatch.setattr(
        Arena, "job", lambda self, trial: job(self, trial if trial.cap > 1 else replace(trial, cap=0.01))
    )
    assert seasoned.learn(history, budget=10, tactics=(), workers=1).evidence.trials > 4

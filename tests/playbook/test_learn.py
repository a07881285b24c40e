import os
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pacing import AT_ONCE, covers, pace
from witnesses import problem_of

import seasoned
from seasoned.playbook.evidence import Comparison, Run
from seasoned.playbook.learning import fitting
from seasoned.playbook.learning.arena import Arena
from seasoned.playbook.learning.held_out import HeldOut
from seasoned.playbook.learning.stages import Learning
from seasoned.reports.words import summary
from seasoned.runs import Job


def test_learns_from_five_files_past_a_bad_one_a_crash_and_a_hang(tmp_path, monkeypatch):
    *past, today = covers(6)
    for day, problem in enumerate(past):
        seasoned.write_model(problem, tmp_path / f"day{day}.mps")
    shutil.copy(tmp_path / "day0.mps", tmp_path / "copy.mps")
    (tmp_path / "cut.mps").write_bytes((tmp_path / "day0.mps").read_bytes()[:900])
    faults, job = {2: Job(os.abort, (), 200), 4: Job(time.sleep, (600,), 0.5)}, Arena.job
    calls = iter(range(10**6))
    monkeypatch.setattr(Arena, "job", lambda *arguments: faults.get(next(calls)) or job(*arguments))
    pace(monkeypatch, 1)
    playbook = seasoned.learn([tmp_path], budget=40)
    notes = "\n".join(playbook.evidence.notes)
    assert ("cut.mps" in notes, "process died" in notes, "was stopped after" in notes) == (True, True, True)
    assert (playbook.evidence.found, playbook.evidence.used) == (7, 5)
    result = playbook.solve(today)
    assert (result.status, result.objective) == ("optimal", seasoned.solve(today).objective)


def test_no_instance_is_raced_or_judged_by_tactics_that_have_seen_it(monkeypatch):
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
    pace(monkeypatch, lambda plan: 0.2 if plan.tactics else 0.4)
    playbook = seasoned.learn(covers(8), budget=40, tactics=["predicted_start", "nearest_start"])
    assert playbook.plan.tactics
    assert playbook.evidence.held_out.speedup == pytest.approx(2)
    assert uses
    assert not any(uses)


def test_says_plainly_when_there_is_no_speed_up_and_samples_a_long_history(monkeypatch):
    pace(monkeypatch, AT_ONCE)
    trivial = [problem_of([1, 2 + n], [[1, 1]], row_lower=1) for n in range(2000)]
    playbook = seasoned.learn(trivial, budget=300)
    assert playbook.plan.is_default
    assert (playbook.evidence.used, playbook.evidence.seconds < 100) == (48, True)
    assert "No speed-up" in " ".join(summary(playbook))


def test_says_what_it_needs_when_the_budget_is_too_small(monkeypatch):
    pace(monkeypatch, 60)
    with pytest.raises(seasoned.InputError, match=r"too small for these models.*Give at least \d+ s, or a time limit"):
        seasoned.learn(covers(5), budget=10, tactics=())


def test_under_a_time_limit_it_learns_for_the_gap(monkeypatch):
    pace(monkeypatch, lambda plan: 2 if plan.choices.get("scip.branching") == "pseudocost" else 20)
    playbook = seasoned.learn(covers(6), budget=30, time_limit=0.8, tactics=())
    assert (playbook.limits.time_limit, playbook.plan.choices["scip.branching"]) == (0.8, "pseudocost")
    assert "has gap 2.00%, and with default HiGHS gap 20.00%" in " ".join(summary(playbook))


@pytest.mark.parametrize(("default", "kept"), [(3, False), (60, True)])
def test_a_plan_that_is_slow_on_the_held_out_models_is_kept_only_if_the_default_is_slower(monkeypatch, default, kept):
    """The default solvers are first stopped after under 2 s, and the plan needs 4 s there."""
    compare, judging = HeldOut.compare, []
    monkeypatch.setattr(HeldOut, "compare", lambda *given: judging.append(True) or compare(*given))
    monkeypatch.setattr(Learning, "_search", lambda *_: None)  # The first scout stands, and there is time to spare.
    pace(monkeypatch, lambda plan: default if plan.is_default else 4 if judging else 0.5)
    assert seasoned.learn(covers(6), budget=50, tactics=()).plan.is_default != kept


def test_models_with_blocks_are_learned_on_scip(monkeypatch):
    pace(monkeypatch, AT_ONCE)
    model = seasoned.read_model(Path(__file__).parents[1] / "model-files" / "sos1_and_sos2.lp")
    playbook = seasoned.learn([replace(model, cost=model.cost + n) for n in range(1, 6)], budget=300)
    assert (playbook.plan.solver, playbook.solve(model).objective) == ("scip", 16)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"history": []}, "has 0 usable models"),
        ({"history": ["absent.mps"]}, "absent.mps"),
        ({"history": [3]}, "not a model"),
        ({"history": [], "budget": 0}, "budget is 0"),
        ({"history": [], "workers": 0}, "workers is 0"),
        ({"history": [], "tactics": "luck"}, "no tactic 'luck'"),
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


def test_the_plan_that_came_closest_gets_a_last_try(monkeypatch):
    monkeypatch.setattr("seasoned.playbook.learning.contest.SCOUTING_ROUNDS", 1)
    pace(monkeypatch, 2)  # The scouts get half a second, and the last try five.
    assert seasoned.learn(covers(6), budget=40, tactics=()).evidence.trials > 4

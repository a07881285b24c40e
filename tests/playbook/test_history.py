"""Recording solves, solving many, and keeping a playbook up to date."""

import errno
import os
from dataclasses import replace

import forced
import numpy as np
import pytest
from pacing import AT_ONCE, covers, pace
from witnesses import is_feasible, problem_of

import seasoned
from seasoned.families import Auctions
from seasoned.playbook.learning.arena import Arena
from seasoned.playbook.learning.contest import Contest
from seasoned.playbook.recording import solution_beside
from seasoned.playbook.solver_options import LEAN_SCIP


def test_workers_record_side_by_side_and_go_on_past_a_bad_file(history, tmp_path):
    (bad := tmp_path / "bad.mps").write_text("ROWS\n")
    models = [*[history / "day0.mps"] * 3, bad, history / "day1.mps"]
    results = list(seasoned.solve_many(models, workers=2, record=tmp_path / "past", gap=0.2))
    assert sorted(name for name, _ in results) == sorted(map(str, models))
    assert isinstance(dict(results)[str(bad)], seasoned.InputError)
    recorded = sorted((tmp_path / "past").glob("*.mps.gz"))
    assert (len(recorded), len(list((tmp_path / "past").iterdir()))) == (4, 8)
    for path in recorded:
        problem = seasoned.read_model(path)
        source = str(history / f"{path.name.split('-')[2]}.mps")
        assert problem.objective(solution_beside(path, problem)) == dict(results)[source].objective


@pytest.mark.parametrize(
    ("title", "names", "kept"),
    [("../a b", ["ship[New York]", "Köln"], ["ship[New_York]", "Köln"]), ("", ["a b", "a_b"], ["x0", "x1"])],
)
def test_a_model_whose_names_no_file_can_hold_is_recorded(tmp_path, title, names, kept):
    problem = replace(problem_of([1, 2], [[1, 1]], row_lower=1), column_names=names, name=title)
    result = seasoned.solve(problem, record=tmp_path)
    (path,) = tmp_path.glob("*.mps.gz")
    recorded = seasoned.read_model(path)
    assert (list(recorded.column_names), list(result.values)) == (kept, names)
    assert solution_beside(path, recorded).tolist() == result.x.tolist()


def test_a_full_disk_costs_the_record_and_not_the_answer(tmp_path, monkeypatch):
    def full_at_the_second_file(descriptor):
        if list(tmp_path.glob("*.json.gz")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full_at_the_second_file)
    result = seasoned.solve(problem_of([1, 2], [[1, 1]], row_lower=1), record=tmp_path)
    assert (result.status, result.objective) == ("optimal", 1)
    assert "No space left" in result.notes[0]
    assert not list(tmp_path.iterdir())


def test_learn_checks_the_solutions_beside_the_models_and_labels_only_the_rest(tmp_path, monkeypatch):
    for number, problem in enumerate(covers(8)):
        seasoned.write_model(problem, path := tmp_path / f"day{number}.mps")
        result = seasoned.solve(path, gap=0.2)
        result = replace(result, x=np.zeros_like(result.x)) if number == 0 else result
        seasoned.write_solution(result, path.with_suffix([".sol", ".json", ".csv", ".sol.gz"][number % 4]))
    label, job, labelled, given = Contest.label, Arena.job, [], []

    def spying_label(contest, seconds):
        given.extend(one for one in contest._arena.instances if one.given is not None)
        with monkeypatch.context() as patch:
            patch.setattr(Arena, "job", lambda arena, trial: labelled.append(trial.instance) or job(arena, trial))
            label(contest, seconds)
        labelled[:] = [contest._arena.instances[place] for place in labelled]

    monkeypatch.setattr(Contest, "label", spying_label)
    pace(monkeypatch, 0.4)
    playbook = seasoned.learn(tmp_path, budget=30, tactics="nearest_start")
    assert ["day0.sol: not a solution" in note for note in playbook.evidence.notes if "Skipped" in note] == [True]
    assert len(given) >= 5
    assert all(is_feasible(one.problem, one.given) for one in given)
    assert not set(given) & set(labelled)


def test_an_update_follows_a_shift_and_forgets_the_old_family(history, monkeypatch):
    pace(monkeypatch, AT_ONCE)
    old = forced.playbook(LEAN_SCIP, {}, like=[seasoned.read_model(history / "day0.mps")])
    auctions = [Auctions(items=20, bids=60).instance(index) for index in range(6)]
    new = seasoned.learn([history, *auctions], budget=300, update=old, tactics=())
    assert new.evidence.used == 6
    assert not new.solve(Auctions(items=20, bids=60).instance(7)).notes


def test_retries_and_a_few_odd_models_do_not_unseat_a_playbook(monkeypatch):
    pace(monkeypatch, AT_ONCE)
    usual = [problem_of(np.arange(20) + n, np.ones((1, 20)), row_lower=1) for n in range(1, 9)]
    odd = [problem_of([1, 2 + n], [[1, 1]], row_lower=1) for n in range(3)]
    playbook = forced.playbook({}, {}, like=usual)
    assert seasoned.learn([*usual, *odd], budget=300, update=playbook, tactics=()) is playbook
    assert seasoned.learn([*usual, *usual[-1:] * 30], budget=300, update=playbook, tactics=()) is playbook


def test_an_update_replaces_a_slow_plan_and_keeps_one_that_nothing_beats(monkeypatch):
    pace(monkeypatch, lambda plan: 50 if plan.solver == "cpsat" else 0.5)
    models = covers(8)
    slow = forced.playbook({"solver": "cpsat", "cpsat.relaxation": "none"}, {}, like=models)
    fast = seasoned.learn(models, budget=30, update=slow, tactics=())
    assert fast.plan.solver != "cpsat"
    assert seasoned.learn(models, budget=30, update=fast, tactics=()) is fast


def test_a_misspelt_option_of_many_solves_is_refused_at_once():
    with pytest.raises(TypeError, match="timelimit"):
        seasoned.solve_many(covers(2), timelimit=5)

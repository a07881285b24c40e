"""Histories that mix families of models."""

import forced
import pytest
from click.testing import CliRunner
from pacing import AT_ONCE, pace

import seasoned
from seasoned.cli import main
from seasoned.families import Auctions, FacilityLocation, SetCover
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.learning.families import families_of
from seasoned.playbook.learning.history import Instance
from seasoned.solvers import Clock, Limits

COVERS = [SetCover(rows=40, columns=80).instance(index) for index in range(7)]
AUCTIONS = [Auctions(items=20, bids=60).instance(index) for index in range(6)]
ODD = FacilityLocation(customers=6, facilities=6).instance(0)


def grouped(problems):
    return [[one.problem for one in family] for family in families_of([Instance("", one, 0) for one in problems])]


def test_families_are_told_apart_and_a_few_odd_models_are_none():
    assert grouped([*AUCTIONS, ODD, *COVERS]) == [COVERS, AUCTIONS]
    assert grouped([ODD, *COVERS]) == [COVERS]


def test_each_model_gets_the_plan_of_its_family(tmp_path):
    families = [
        forced.playbook({"solver": name}, {}, like[1:]) for name, like in (("scip", COVERS), ("cpsat", AUCTIONS))
    ]
    seasoned.Playbook.of(families).save(path := tmp_path / "mixed")
    results = [seasoned.solve(problem, path) for problem in (COVERS[0], AUCTIONS[0], ODD)]
    assert [(one.solver, len(one.notes)) for one in results] == [("SCIP", 0), ("CP-SAT", 0), ("HiGHS", 1)]
    assert seasoned.load(path).plan_for(Attempt(AUCTIONS[0], Limits(), Clock())).solver == "cpsat"
    told = CliRunner().invoke(main, ["explain", str(path)]).stdout
    assert told.index("Family 1 of 2: about 40 rows") < told.index("Family 2 of 2") < told.index("CP-SAT")
    CliRunner().invoke(main, ["explain", str(path), "--html", "--options", str(tmp_path / "tuned.set")])
    assert (tmp_path / "mixed.html").read_text().count("<h1>") == 2
    assert "CP-SAT settings" in (tmp_path / "tuned.2.set").read_text()


def test_learning_makes_a_plan_for_each_family_and_an_update_keeps_those_that_it_does_not_see(monkeypatch):
    pace(monkeypatch, AT_ONCE)
    playbook = seasoned.learn([*AUCTIONS, *COVERS], budget=300, tactics=())
    assert [one.evidence.used for one in playbook.families] == [7, 6]
    assert playbook.family_of(AUCTIONS[0]) is playbook.others[0]
    updated = seasoned.learn([*COVERS, *AUCTIONS[:3]], budget=300, tactics=(), update=playbook, seed=1)
    assert updated.family_of(AUCTIONS[0]).plan is playbook.others[0].plan
    assert updated.solve(COVERS[0]).objective == pytest.approx(seasoned.solve(COVERS[0]).objective)

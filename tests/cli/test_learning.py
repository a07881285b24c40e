"""`seasoned learn` and `seasoned compare`."""

import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from click.testing import CliRunner
from pacing import AT_ONCE, covers, pace
from processes import children, is_running, wait_until

import seasoned
from seasoned.cli import main
from seasoned.playbook.learning import contest, stages
from seasoned.runs import Journal

TESTS = Path(__file__).parents[1]
SMALL, SAVED = TESTS / "model-files" / "pulp_max.lp", TESTS / "saved" / "format-1.playbook"


def call(*arguments):
    """In this process, where the clock can be paced."""
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done


def test_a_recorded_history_is_learned_from_and_an_update_that_loses_leaves_the_file_alone(tmp_path, monkeypatch):
    past, output, journal = tmp_path / "past", tmp_path / "daily.playbook", tmp_path / "daily.playbook.journal"
    for problem in covers(5):
        seasoned.solve(problem, record=past)
    with closing(Journal(journal, "a stopped run with other settings")) as other:
        other["kept"] = 1
    pace(monkeypatch, AT_ONCE)
    arguments = "learn", past, "-o", output, "--update"
    assert "Saved" in call(*arguments).stdout
    saved = output.read_bytes()
    assert ("Kept" in call(*arguments).stdout, output.read_bytes()) == (True, saved)
    with closing(Journal(journal, "a stopped run with other settings")) as other:
        assert dict(other) == {"kept": 1}


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_learn_goes_on_from_its_journal(history, tmp_path, stop, monkeypatch):
    output, journal = tmp_path / "daily.playbook", tmp_path / "daily.playbook.journal"
    shutil.copy(SAVED, output)
    past = shutil.copytree(history, tmp_path / "past")
    arguments = "learn", past, "-o", output, "--budget", "20m"
    with subprocess.Popen([sys.executable, "-m", "seasoned", *arguments]) as process:
        try:
            assert wait_until(lambda: journal.exists() and "tuner/incumbent" in journal.read_text(), 180)
            workers = children(process.pid)
        finally:
            process.send_signal(stop)
    assert workers
    assert wait_until(lambda: not any(map(is_running, workers)))
    assert output.read_bytes() == SAVED.read_bytes()

    shutil.copy(SMALL, past / "a.lp")  # Recorded meanwhile.
    pace(monkeypatch, 1e6)
    # With neither scouts nor races, only the journal can give it a plan.
    monkeypatch.setattr(contest, "SCOUTING_ROUNDS", 0)
    monkeypatch.setattr(stages.Learning, "_search", lambda *_: None)
    assert "Going on from the journal" in call(*arguments).stderr
    assert seasoned.load(output).evidence.used == 8
    assert sorted(tmp_path.iterdir()) == [output, past]


def test_compare_says_where_the_playbook_does_not_apply():
    assert "pulp_max.lp: unlike the playbook's history" in call("compare", SMALL, "--playbook", SAVED).stderr

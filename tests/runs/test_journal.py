import math
import resource
from contextlib import closing

import numpy as np
import pytest
from fuzzing import fuzz

from seasoned import InputError
from seasoned.runs import Journal


def held(path, purpose="work", **more):
    with closing(Journal(path, purpose)) as journal:
        for key, value in more.items():
            journal[key] = value
        return {key: np.asarray(value).tolist() for key, value in journal.items()}


def test_a_journal_cut_anywhere_keeps_its_whole_lines(tmp_path):
    path = tmp_path / "journal"
    journal = Journal(path, "work")
    journal["first"], journal["second"] = np.array([0.1, 2.0]), {"cost": math.inf}
    journal.close()
    whole = path.read_bytes()
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        journal = Journal(path, "work")
        journal["third"] = 3
        journal.close()
        journal = Journal(path, "work")
        assert list(journal) == [*["first", "second"][: max(whole[:size].count(b"\n") - 1, 0)], "third"]
        journal.close()
    assert (journal["first"].tolist(), journal["second"]) == ([0.1, 2.0], {"cost": math.inf})


def test_a_journal_serves_one_purpose_and_one_run_at_a_time(tmp_path):
    journal = Journal(tmp_path / "journal", "work")
    journal["key"] = 1
    with pytest.raises(InputError, match="another run"):
        Journal(tmp_path / "journal", "work")
    journal.close()
    assert not Journal(tmp_path / "journal", "other work")


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not a journal"):
        Journal(tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_damaged_line_costs_only_itself_and_is_never_misread(tmp_path):
    written = held(path := tmp_path / "journal", **{f"run {n}": [n, {"cost": n / 3}] for n in range(20)}, x=np.ones(3))

    def compare(found):
        assert all(written[key] == value for key, value in found.items())
        assert len(found) >= path.read_bytes().count(b"\n") - 7

    assert fuzz(held, path, path, 200, use=compare)["read"]


def test_a_run_for_another_purpose_destroys_nothing(tmp_path):
    held(path := tmp_path / "journal", first=1)
    for delete in (True, False):
        other = Journal(path, "other work")
        other["stale"] = 0
        other.clear()
        other["first"] = 2
        other.close(delete=delete)
    assert (held(path, second=3), held(path, "other work")) == ({"first": 1, "second": 3}, {"first": 2})


@pytest.mark.parametrize("order", ["ab", "ba", "aba", "bab", "abab"])
def test_finished_work_takes_only_its_own_lines_and_the_last_takes_the_file(tmp_path, order):
    for turn, purpose in enumerate(order):
        held(path := tmp_path / "journal", purpose, **{f"run {turn}": turn})
    others = held(path, "b")
    with closing(Journal(path, "a")) as again:
        again.clear()
        again["fresh"] = 1
        with pytest.raises(InputError, match="another run"):
            Journal(path, "b")
    assert (held(path, "a"), held(path, "b")) == ({"fresh": 1}, others)
    Journal(path, "a").close(delete=True)
    assert (held(path, "a"), held(path, "b"), len(others)) == ({}, others, order.count("b"))
    Journal(path, "b").close(delete=True)
    assert not list(tmp_path.iterdir())


def test_a_journal_of_version_0_2_opens(tmp_path):
    (path := tmp_path / "journal").write_text('{"journal": "work"}\n["first", 1]\n["second", [1, 2]]\n')
    held(path, third=3)
    assert (held(path, "other work"), held(path)) == ({}, {"first": 1, "second": [1, 2], "third": 3})


def test_it_goes_on_once_a_full_disk_has_room_again(tmp_path):
    journal, limits = Journal(tmp_path / "journal", "work"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, limits[1]))
    try:
        with pytest.raises(InputError, match="journal: cannot be written"):
            journal.section("part")["long"] = "x" * 100
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert journal.full
    journal["short"] = 1
    journal.close()
    assert held(tmp_path / "journal") == {"short": 1}

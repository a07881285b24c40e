"""A quick part of benchmarks/breaking.py."""

from dataclasses import replace

from breaking import Trial
from breaking_cases import CASES


def test_a_folder_solve_survives_kills_a_full_disk_and_a_twin(tmp_path):
    (trial := Trial(CASES["solve FOLDER"], tmp_path, seed=0)).run(kills=2)  # Ctrl-C is tested with the commands.
    assert trial.faults == []
    assert trial.counts["pairs"] and list((trial.folder / "kept").iterdir())


def test_the_trial_sees_a_file_that_is_lost_half_written_or_left(tmp_path):
    trial = Trial(replace(CASES["solve -o"], command="--version"), tmp_path, seed=0)
    (trial.folder / "out.sol").write_text("x 1\n")
    trial.finish("first", trial.start())
    (trial.folder / "out.sol").write_text("x")
    trial.end("second", trial.start())
    (trial.folder / "out.sol").rename(trial.folder / ".out.tmp")
    trial.finish("third", trial.start())
    assert [fault.split(": ")[1] for fault in trial.faults] == [
        "out.sol is not whole",
        "out.sol is lost",
        ".out.tmp is left",
    ]

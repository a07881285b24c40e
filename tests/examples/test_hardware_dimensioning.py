import re
import runpy
import sys
from importlib import import_module
from pathlib import Path

import numpy as np

FOLDER = Path(__file__).parents[2] / "examples" / "hardware_dimensioning"


def test_each_request_is_answered_and_promises_are_mostly_kept(monkeypatch, capsys):
    """The script itself checks its MIP by enumeration. What it measures is replaced, so that every run is the same."""
    monkeypatch.syspath_prepend(FOLDER)
    profiles = import_module("profiles")

    def steady_profile(*sizes, measure=profiles.knapsack_profile):
        runs = measure(*sizes)
        noise = np.random.default_rng(0).lognormal(0, 0.1, (2, len(runs)))
        work, slowdown = runs["items"] * 1.5 ** runs["setting"], runs["machine"].map(profiles.SLOWDOWNS).astype(float)
        return runs.assign(time=1e-5 * work * slowdown * noise[0], memory=1e-3 * work * noise[1])

    monkeypatch.setattr(profiles, "knapsack_profile", steady_profile)
    monkeypatch.setattr(sys, "argv", ["run.py", "--quick"])
    runpy.run_path(str(FOLDER / "run.py"), run_name="__main__")
    counts = re.findall(r"promised for (\d+) of 9, kept for (\d+)", capsys.readouterr().out)
    promised, kept = (sum(map(int, each)) for each in zip(*counts, strict=True))
    assert len(counts) == 3 and kept >= 0.9 * promised > 0

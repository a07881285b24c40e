import runpy
from pathlib import Path

import numpy as np
import pytest


def test_the_schedule_is_secure_and_as_cheap_as_the_default_solvers(run_example):
    printed = run_example("unit_commitment")
    *_, cost, by_default = printed.splitlines()[2].replace(",", "").split()
    assert float(cost) == pytest.approx(float(by_default), rel=2e-3)  # Each is within 1e-3 of the optimum.
    assert "secure under each of 9 outages" in printed


def test_the_check_finds_a_line_that_only_an_outage_overloads():
    simulator = runpy.run_path(Path(__file__).parents[2] / "examples" / "unit_commitment" / "power_system.py")
    system = simulator["simulated"](8, 4, 4)
    day, capacity = system.day(0, 0), system.units.maximum
    on, output = np.ones((4, 4), int), np.outer(capacity / capacity.sum(), day.loads.sum(axis=0))
    assert system.faults(day, on, output) == []
    system.rating = system.heaviest_flows(output, day.loads)[0]
    assert system.faults(day, on, output) == ["line ratings after an outage"]

from dataclasses import replace
from itertools import groupby, product

import numpy as np
import pytest
from pytest import approx

from seasoned.errors import InputError
from seasoned.families import UnitCommitment, Units


def power_flow(grid, injection, without=None):
    """Line flows from the bus angles, with no shift factors."""
    susceptance = np.where(np.arange(len(grid.ends)) == without, 0, grid.susceptance)
    laplacian = np.zeros((len(injection), len(injection)))
    for (a, b), value in zip(grid.ends, susceptance, strict=True):
        laplacian[[a, b, a, b], [a, b, b, a]] += [value, value, -value, -value]
    angles = np.linalg.lstsq(laplacian, injection)[0]
    return susceptance[:, None] * (angles[grid.ends[:, 0]] - angles[grid.ends[:, 1]])


def injections(family, output, index):
    injection = -family.bus_loads(index)
    np.add.at(injection, family.grid.unit_bus, output)
    return injection


def table(values, name, units, hours):
    return np.array([[values[f"{name}_{unit}_{hour}"] for hour in range(hours)] for unit in range(units)])


def test_optimal_flows_keep_their_ratings_and_reach_some(optimum):
    family = UnitCommitment(buses=20, units=8, hours=12)
    output = table(optimum(family.instance(0), gap=1e-3)[1], "output", 8, 12)
    injection = injections(family, output, 0)
    assert injection.sum(axis=0) == approx(0, abs=0.01)
    assert (np.abs(power_flow(family.grid, injection)) / family.grid.rating[:, None]).max() == approx(1, abs=1e-3)


def test_each_flow_row_is_the_power_flow_with_its_line_out():
    family = UnitCommitment(buses=10, units=6, hours=1, outages=99)
    problem, injection = family.instance(0), np.random.default_rng(0).dirichlet(np.ones(6))[:, None]
    output = injection * family.bus_loads(0).sum()
    x = np.zeros(problem.num_columns)
    x[[problem.column_names.index(f"output_{unit}_0") for unit in range(6)]] = output[:, 0]
    rows = {name: row for row, name in enumerate(problem.row_names)}
    activity, failed = problem.matrix @ x, set()
    for name in filter(lambda name: "line_max" in name, rows):
        words = name.split("_")
        without = int(words[1]) if words[0] == "outage" else None
        middle = (problem.row_upper[rows[name]] + problem.row_lower[rows[name.replace("max", "min")]]) / 2
        flows = power_flow(family.grid, injections(family, output, 0), without)
        assert activity[rows[name]] - middle == approx(flows[int(words[-2]), 0], abs=0.03)
        failed.add(without)
    assert len(failed) > 10


@pytest.mark.parametrize(("up", "down", "start"), [(1, 1, 0), (3, 1, 0), (1, 3, 0), (2, 2, 0), (1, 1, 2000)])
def test_commitment_against_all_schedules(optimum, case, up, down, start):
    """A cheap unit that always runs, and a dear one for the peaks."""
    pair = {"minimum": [0, 20], "maximum": [100, 100], "running_cost": [0, 900], "prices": [[10], [30]]}
    pair |= {"bus": [0, 1], "start_cost": [0, start], "ramp": [100, 100], "up_time": [1, up], "down_time": [1, down]}
    load = np.array([50, 120, 60, 60, 110, 50, 50])
    fleet = Units(**{key: np.array(value) for key, value in pair.items()})
    case.write_text(case.read_text().replace(" 80 ", " 0 ").replace(" 90 ", " 0 "))
    problem = UnitCommitment(case=case, fleet=fleet, loads=load, peak=0.6, hours=7).instance(0)
    cost = dict(zip(problem.column_names, problem.cost, strict=True))
    best = np.inf
    for on in map(np.array, product([0, 1], repeat=7)):
        runs = [(state, len(list(run))) for state, run in groupby([0] * down + list(on))]
        if all(length >= (up if state else down) for state, length in runs[:-1]) and on[load > 100].all():
            dear = np.maximum(load - 100, 20) * on
            energy = cost["segment_0_0_0"] * (load - dear) + cost["segment_1_0_0"] * (dear - 20 * on)
            starts = sum(state for state, _ in runs)
            best = min(best, energy.sum() + cost["on_1_0"] * on.sum() + cost["start_1_0"] * starts)
    assert optimum(problem)[0] == approx(best)


def test_ramps_hold_and_bind(optimum, case):
    pair = {"minimum": [0, 0], "maximum": [100, 100], "running_cost": [0, 0], "prices": [[10], [30]], "bus": [0, 0]}
    pair |= {"start_cost": [0, 0], "ramp": [30, 100], "up_time": [1, 1], "down_time": [1, 1]}
    fleet = Units(**{key: np.array(value) for key, value in pair.items()})
    family = UnitCommitment(case=case, fleet=fleet, loads=[20, 70, 70, 10], peak=0.35, hours=4)
    assert table(optimum(family.instance(0))[1], "output", 2, 4)[0] == approx([20, 50, 40, 10])


@pytest.mark.parametrize("system", range(4))
def test_wild_loads_and_outages_leave_it_feasible(optimum, system):
    loads = np.random.default_rng(system).uniform(0.01, 1, 5)
    family = UnitCommitment(buses=3 + 2 * system, units=1 + system, hours=5, loads=loads, system=system)
    assert optimum(replace(family, peak=0.95, outages=3).instance(1, seed=system), gap=1)[0] > 0


def test_a_rolling_horizon_shifts_names_and_loads_together():
    family = UnitCommitment(buses=8, units=4, step=6)
    first, second = (dict(zip(p.row_names, p.row_upper, strict=True)) for p in map(family.instance, [0, 1]))
    assert [name for name in second if "balance" in name] == [f"balance_{hour}" for hour in range(6, 30)]
    assert all(first[f"balance_{hour}"] == second[f"balance_{hour}"] for hour in range(6, 24))
    assert family.bus_loads(3)[:, 6:] == approx(family.bus_loads(4)[:, :-6])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"ramp": [1, 2]}, "ramp cannot be used"),
        ({"bus": 3}, "bus cannot be used"),
        ({"up_time": [1, 1.5, 2]}, "whole number for each"),
        ({"prices": [1, 2, 3]}, "row of numbers"),
        ({"prices": [[3, 2]] * 3}, "prices fall"),
        ({"maximum": [1, None, 1]}, "maximum cannot be used"),
        ({"minimum": [1e6] * 3}, "above its maximum"),
        ({"down_time": [0] * 3}, "below an hour"),
    ],
)
def test_units_may_be_lists_and_are_checked(change, message):
    family = UnitCommitment(buses=5, units=3, hours=3)
    lists = {name: array.tolist() for name, array in vars(family.plants).items()}
    assert replace(family, fleet=Units(**lists)).instance(0).cost.tolist() == family.instance(0).cost.tolist()
    with pytest.raises(InputError, match=message):
        Units(**lists | change)

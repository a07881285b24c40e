"""Reads what a DC model needs from a MATPOWER case of version 2."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from seasoned.errors import InputError
from seasoned.families.grid import Grid
from seasoned.families.matpower_tables import REMEDY, read_tables
from seasoned.problem import Floats, Ints

# The columns of the tables, under MATPOWER's names.
BUS_I, BUS_TYPE, PD = 0, 1, 2
GEN_BUS, GEN_STATUS, PMAX = 0, 7, 8
ENDS, BR_X, RATE_A, TAP, SHIFT, BR_STATUS = slice(2), 3, 5, 8, 9, 10
MODEL, NCOST, COST = 0, 3, 4
ISOLATED, POINTS, POLYNOMIAL = 4, 1, 2
LARGEST = 1e9  # Of a power, a price, a reactance or its inverse.


@np.errstate(all="ignore")  # What overflows is refused.
def read_case(path: Path) -> Grid:
    """The buses, lines and units that are in service."""
    from scipy.sparse import coo_array, csgraph

    base_power, bus, gen, branch, gencost = read_tables(path)
    _refuse_any(
        path,
        {
            # A second half prices reactive power.
            f"mpc.gencost has {len(gencost)} rows for {len(gen)} generators. Give one each.": (
                len(gencost) not in (len(gen), 2 * len(gen))
            ),
            "mpc.bus repeats a bus number. Give each bus its own.": len(np.unique(bus[:, BUS_I])) < len(bus),
        },
    )
    isolated, bus = bus[bus[:, BUS_TYPE] == ISOLATED, BUS_I], bus[bus[:, BUS_TYPE] != ISOLATED]
    branch = branch[(branch[:, BR_STATUS] > 0) & ~np.isin(branch[:, ENDS], isolated).any(axis=1)]
    units = np.flatnonzero((gen[:, GEN_STATUS] > 0) & (gen[:, PMAX] > 0) & ~np.isin(gen[:, GEN_BUS], isolated))
    reactance = branch[:, BR_X] * np.where(branch[:, TAP] == 0, 1, branch[:, TAP])
    shifted = branch[:, SHIFT] != 0
    ends = _positions(path, "branch", branch[:, ENDS], bus[:, BUS_I])
    links = coo_array((np.ones(len(ends)), tuple(ends.T)), (len(bus), len(bus)))
    _refuse_any(
        path,
        {
            "no generator in service has a Pmax above 0. Add one.": not len(units),
            "a generator's Pmax is infinite. Give its capacity.": not _usable(gen[units, PMAX]),
            "the loads (Pd) do not add up to a positive number. Add loads.": (
                not (_usable(bus[:, PD]) and bus[:, PD].sum() > 1 / LARGEST)
            ),
            "a branch has a reactance of 0 or Inf, or joins a bus to itself. Correct or remove it.": (
                not (_usable(reactance) and _usable(1 / reactance)) or (ends[:, 0] == ends[:, 1]).any()
            ),
            "a branch shifts the phase, which needs a finite angle and a positive mpc.baseMVA. Give both.": (
                shifted.any() and not (_usable(branch[:, SHIFT]) and 0 < base_power < LARGEST)
            ),
            "the branches in service do not join all buses. Keep one island.": (
                csgraph.connected_components(links)[0] > 1
            ),
        },
    )
    return Grid(
        demand=bus[:, PD],
        ends=ends,
        susceptance=1 / reactance,
        rating=np.where(branch[:, RATE_A] > 0, branch[:, RATE_A], np.inf),
        unit_bus=_positions(path, "gen", gen[units, GEN_BUS], bus[:, BUS_I]),
        unit_capacity=gen[units, PMAX],
        unit_price=np.array([_mean_price(path, unit, gencost[unit], gen[unit, PMAX]) for unit in units.tolist()]),
        push=np.where(shifted, -base_power * np.radians(branch[:, SHIFT]) / reactance, 0),
    )


def _refuse_any(path: Path, faults: Mapping[str, object]) -> None:
    for fault, found in faults.items():
        if found:
            raise InputError(f"{path}: {fault}")


def _usable(numbers: Floats | float) -> bool:
    return bool(np.all(np.abs(numbers) < LARGEST))


def _positions(path: Path, table: str, numbers: Floats, buses: Floats) -> Ints:
    if len(unknown := np.setdiff1d(numbers, buses)):
        raise InputError(f"{path}: mpc.{table} names bus {unknown[0]:g}, which mpc.bus lacks. Add that bus.")
    order = np.argsort(buses)
    return order[np.searchsorted(buses[order], numbers)]


def _mean_price(path: Path, unit: int, row: Floats, capacity: float) -> float:
    """The cost of a MWh at full output."""
    count, numbers, price = row[NCOST], row[COST:], np.nan
    if row[MODEL] == POINTS and count in range(2, len(numbers) // 2 + 1):
        power, cost = numbers[: 2 * int(count)].reshape(-1, 2).T
        if power[-1] > 0 and (np.diff(power) >= 0).all():
            price = np.interp(capacity, power, cost) / min(capacity, power[-1])
    elif row[MODEL] == POLYNOMIAL and count in range(1, len(numbers) + 1):
        price = float(np.polyval(numbers[: int(count)], capacity) / capacity)
    if not _usable(price):
        raise InputError(f"{path}: row {unit + 1} of mpc.gencost is not a whole cost curve of model 1 or 2. {REMEDY}")
    return float(price)

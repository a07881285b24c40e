"""Reads what a DC model needs from a MATPOWER case of version 2."""

import re
from pathlib import Path

import numpy as np

from seasoned.errors import InputError
from seasoned.families.grid import Grid
from seasoned.problem import Floats, Ints

WIDTHS = {"bus": 13, "gen": 10, "branch": 11, "gencost": 5}
ISOLATED = 4
REMEDY = "Save the case again with MATPOWER's savecase."


def read_case(path: Path) -> Grid:
    """The buses, lines and units that are in service. Phase shifters are taken at zero angle."""
    from scipy.sparse import coo_array, csgraph

    bus, gen, branch, gencost = _tables(path)
    if len(gencost) not in (len(gen), 2 * len(gen)):  # A second half prices reactive power.
        raise InputError(f"{path}: mpc.gencost has {len(gencost)} rows for {len(gen)} generators. Give one each.")
    if len(np.unique(bus[:, 0])) < len(bus):
        raise InputError(f"{path}: mpc.bus repeats a bus number. Give each bus its own.")
    isolated, bus = bus[bus[:, 1] == ISOLATED, 0], bus[bus[:, 1] != ISOLATED]
    branch = branch[(branch[:, 10] > 0) & ~np.isin(branch[:, :2], isolated).any(axis=1)]
    units = np.flatnonzero((gen[:, 7] > 0) & (gen[:, 8] > 0) & ~np.isin(gen[:, 0], isolated))
    reactance = branch[:, 3] * np.where(branch[:, 8] == 0, 1, branch[:, 8])
    ends = _positions(path, "branch", branch[:, :2], bus[:, 0])
    links = coo_array((np.ones(len(ends)), tuple(ends.T)), (len(bus), len(bus)))
    faults = {
        "no generator in service has a Pmax above 0. Add one.": not len(units),
        "a generator's Pmax is infinite. Give its capacity.": np.isinf(gen[units, 8]).any(),
        "the loads (Pd) do not add up to a positive number. Add loads.": not 0 < bus[:, 2].sum() < np.inf,
        "a branch has a reactance of 0 or Inf, or joins a bus to itself. Correct or remove it.": (
            (reactance == 0) | np.isinf(reactance) | (ends[:, 0] == ends[:, 1])
        ).any(),
        "the branches in service do not join all buses. Keep one island.": csgraph.connected_components(links)[0] > 1,
    }
    for fault, found in faults.items():
        if found:
            raise InputError(f"{path}: {fault}")
    return Grid(
        demand=bus[:, 2],
        ends=ends,
        susceptance=1 / reactance,
        rating=np.where(branch[:, 5] > 0, branch[:, 5], np.inf),
        unit_bus=_positions(path, "gen", gen[units, 0], bus[:, 0]),
        unit_capacity=gen[units, 8],
        unit_price=np.array([_mean_price(path, unit, gencost[unit], gen[unit, 8]) for unit in units.tolist()]),
    )


def _tables(path: Path) -> list[Floats]:
    try:
        text = path.read_text("utf-8-sig", errors="replace")  # Only comments and names hold anything but ASCII.
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a MATPOWER case.") from error
    # Block comments leave their line breaks behind, so that messages name the right line.
    text = re.sub(r"(?ms)^[ \t]*%\{\s*?$.*?^[ \t]*%\}|%[^\n]*", lambda found: "\n" * found[0].count("\n"), text)
    if code := re.search(rf"mpc\.({'|'.join(WIDTHS)})\s*\([^=\n]*\)\s*=(?!=)", text):
        line = text.count("\n", 0, code.start()) + 1
        raise InputError(f"{path}, line {line}: code changes mpc.{code[1]}, and code is not run. {REMEDY}")
    return [_table(path, text, name) for name in WIDTHS]


def _table(path: Path, text: str, name: str) -> Floats:
    found = list(re.finditer(rf"mpc\.{name}\s*=\s*\[([^\[\]]*)\]", text))
    if len(found) != 1:
        raise InputError(f"{path}: expected one table mpc.{name} = [...] and found {len(found)}. {REMEDY}")
    rows: list[list[float]] = []
    for number, line in enumerate(found[0][1].split("\n"), text.count("\n", 0, found[0].start(1)) + 1):
        for cells in filter(None, (part.replace(",", " ").split() for part in line.split(";"))):
            place = f"{path}, line {number}: a row of mpc.{name}"
            for cell in cells:
                if not re.fullmatch(r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf)", cell):
                    raise InputError(f"{place} holds {cell!r}, which is not a number. {REMEDY}")
            width = len(rows[0]) if rows else max(len(cells), WIDTHS[name])
            if len(cells) != width:
                raise InputError(f"{place} has {len(cells)} numbers in place of {width}. {REMEDY}")
            rows.append(list(map(float, cells)))
    if not rows:
        raise InputError(f"{path}: mpc.{name} is empty. {REMEDY}")
    return np.array(rows)


def _positions(path: Path, table: str, numbers: Floats, buses: Floats) -> Ints:
    if len(unknown := np.setdiff1d(numbers, buses)):
        raise InputError(f"{path}: mpc.{table} names bus {unknown[0]:g}, which mpc.bus lacks. Add that bus.")
    order = np.argsort(buses)
    return order[np.searchsorted(buses[order], numbers)]


def _mean_price(path: Path, unit: int, row: Floats, capacity: float) -> float:
    """The cost of a MWh at full output, from points (model 1) or from a polynomial (model 2)."""
    model, count, numbers = row[0], row[3], row[4:]
    if np.isfinite(row).all():
        if model == 1 and 2 <= count <= len(numbers) / 2:
            power, cost = numbers[: 2 * int(count)].reshape(-1, 2).T
            if power[-1] > 0:
                return float(np.interp(capacity, power, cost) / min(capacity, power[-1]))
        if model == 2 and 1 <= count <= len(numbers):
            return float(np.polyval(numbers[: int(count)], capacity) / capacity)
    raise InputError(f"{path}: row {unit + 1} of mpc.gencost is not a whole cost curve of model 1 or 2. {REMEDY}")

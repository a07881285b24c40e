"""The power system, and a check of a schedule that shares no calculation with the model."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array, csgraph

from seasoned.families import UnitCommitment, Units

EMERGENCY = 1.3  # After an outage, a line may carry this much of its rating.
RESERVE = 0.05


@dataclass(frozen=True)
class Day:
    loads: np.ndarray  # MW, by bus and hour.
    fuel: np.ndarray  # Each unit's costs, against their usual level.


class System:
    """A network with its units. `rating` is in MW, and `outages` are the lines whose loss leaves it connected."""

    def __init__(self, source: UnitCommitment):
        self._source, self.grid, self.units = source, source.grid, source.plants
        self.buses, lines = len(self.grid.demand), np.arange(len(self.grid.ends))
        self.outages = [line for line in lines.tolist() if self._is_connected(lines != line)]
        # The networks were not built for N-1. So lines are reinforced until all units, sharing the load, are secure.
        loads = np.hstack([source.bus_loads(day) for day in range(0, 365, 10)])
        shared = np.outer(self.units.maximum / self.units.maximum.sum(), loads.sum(axis=0))
        usual, after_outage = self.heaviest_flows(shared, loads)
        self.rating = np.maximum(self.grid.rating, np.ceil(1.1 * np.maximum(usual, after_outage / EMERGENCY)))

    def day(self, number: int, seed: int) -> Day:
        fuel = np.random.default_rng([seed, number]).uniform(0.95, 1.05, len(self.units.bus))
        return Day(self._source.bus_loads(number, seed), fuel)

    def heaviest_flows(self, output: np.ndarray, loads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each line's largest flow in any hour: with all lines in service, and after any one outage."""
        injections = -loads
        np.add.at(injections, self.units.bus, output)
        flows = [np.abs(self._power_flow(injections, lost)).max(axis=1) for lost in [None, *self.outages]]
        return flows[0], np.max(flows[1:], axis=0)

    def faults(self, day: Day, on: np.ndarray, output: np.ndarray) -> list[str]:
        """The rules that a schedule breaks by more than a kilowatt."""
        units, load = self.units, day.loads.sum(axis=0)
        usual, after_outage = self.heaviest_flows(output, day.loads)
        spells = [np.split(row, np.flatnonzero(np.diff(row)) + 1)[1:-1] for row in on]
        least = np.column_stack([units.down_time, units.up_time])
        excess = {
            "balance": np.abs(output.sum(axis=0) - load),
            "reserve": (1 + RESERVE) * load - units.maximum @ on,
            "unit limits": np.maximum(units.minimum[:, None] * on - output, output - units.maximum[:, None] * on),
            "ramps": np.abs(np.diff(output)) - np.maximum(units.ramp, units.minimum)[:, None],
            "up and down times": [least[unit, one[0]] - len(one) for unit, some in enumerate(spells) for one in some],
            "line ratings": usual - self.rating,
            "line ratings after an outage": after_outage - EMERGENCY * self.rating,
        }
        return [rule for rule, amounts in excess.items() if np.max(amounts, initial=0) > 1e-3]

    def _power_flow(self, injections: np.ndarray, lost: int | None) -> np.ndarray:
        """The DC power flow, from the voltage angles of the network without the lost line."""
        susceptance = np.where(np.arange(len(self.grid.ends)) == lost, 0, self.grid.susceptance)
        incidence = np.subtract(*np.eye(self.buses)[self.grid.ends.T])[:, 1:]
        angles = np.linalg.solve(incidence.T * susceptance @ incidence, injections[1:])
        return susceptance[:, None] * (incidence @ angles)

    def _is_connected(self, kept: np.ndarray) -> bool:
        links = coo_array((np.ones(kept.sum()), tuple(self.grid.ends[kept].T)), (self.buses, self.buses))
        return csgraph.connected_components(links)[0] == 1


def simulated(buses: int, units: int, hours: int) -> System:
    return System(UnitCommitment(buses=buses, units=units, hours=hours))


def ieee_118(data: Path, hours: int) -> System:
    return System(read_ieee_118(data, hours))


def read_ieee_118(data: Path, hours: int) -> UnitCommitment:
    """PGLib's network and ratings, UnitCommitment.jl's 54 units for it, and RTS-GMLC's year of loads."""
    units = json.loads(gzip.decompress((data / "uc_case118/2017-02-01.json.gz").read_bytes()))["Generators"].values()

    def column(key: str) -> np.ndarray:
        return np.array([unit[key] for unit in units])

    power, cost = column("Production cost curve (MW)"), column("Production cost curve ($)")
    fleet = Units(
        bus=np.array([int(bus.removeprefix("b")) - 1 for bus in column("Bus")]),
        minimum=power[:, 0],
        maximum=power[:, -1],
        running_cost=cost[:, 0],
        prices=np.diff(cost) / np.diff(power),
        start_cost=np.array([unit["Startup costs ($)"][0] for unit in units]),
        ramp=column("Ramp up limit (MW)"),
        up_time=column("Minimum uptime (h)"),
        down_time=column("Minimum downtime (h)"),
    )
    regions = np.loadtxt(data / "rts_gmlc_load/DAY_AHEAD_regional_Load.csv", delimiter=",", skiprows=1)[:, 4:]
    case = data / "pglib_opf/pglib_opf_case118_ieee.m"
    return UnitCommitment(case=case, fleet=fleet, loads=regions.sum(axis=1), hours=hours)

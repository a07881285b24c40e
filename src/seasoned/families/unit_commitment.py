"""Unit commitment with line limits. Days differ in loads and fuel costs, as in Xavier, Qiu and Ahmed 2019."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from seasoned.errors import InputError
from seasoned.families.builder import Builder, Term
from seasoned.families.family import LARGEST_KEY, Family, setting, stream
from seasoned.families.grid import Grid, Units, after_outage, random_grid, random_units
from seasoned.families.matpower import read_case
from seasoned.problem import Floats, Ints, Problem

RESERVE = 0.05
ENTRIES_OF_A_UNIT = 40  # About, in one hour and without the lines.
DAYS_BETWEEN_SEEDS = 137
DAY_SHAPE = {0: 0.68, 4: 0.6, 8: 0.86, 12: 0.92, 15: 0.9, 19: 1.0, 22: 0.8}  # By the hour, a share of the day's peak.


@dataclass(frozen=True, kw_only=True)
class UnitCommitment(Family):
    """Schedule power plants at the least cost within line limits, day by day."""

    name = "unit-commitment"
    buses: int = setting(60, "Buses of the generated network.", least=3, most=5000)
    units: int = setting(14, "Units of the generated network.")
    hours: int = setting(24, "Hours that an instance plans.", most=8784)
    step: int = setting(24, "Hours from one instance to the next. Fewer than --hours roll the horizon.", most=8784)
    peak: float = setting(0.75, "The highest load, as a share of all units' capacity.", least=0.1, most=0.95)
    outages: int = setting(0, "Lines whose loss the schedule must survive (N-1), the busiest first.", least=0)
    system: int = setting(0, "Chooses the network and units, which all seeds share.", least=0, most=LARGEST_KEY)
    case: Path | None = field(default=None, metadata={"help": "A MATPOWER case, in place of the generated network."})
    loads: Floats | None = field(
        default=None, repr=False, compare=False, metadata={"help": "Total loads by the hour from a midnight, repeated."}
    )
    fleet: Units | None = field(default=None, repr=False, metadata={"help": "Units, in place of the network's own."})

    @cached_property
    def grid(self) -> Grid:
        """The network of the `case`, or else a generated one."""
        if self.case is None:
            return random_grid(self.buses, self.units, stream("grid", self.system))
        return read_case(Path(self.case))

    @cached_property
    def _factors(self) -> Floats:
        try:
            return self.grid.shift_factors()
        except np.linalg.LinAlgError:
            raise InputError(f"{self.case}: its reactances cancel, so no flow is determined. Correct them.") from None

    @cached_property
    def plants(self) -> Units:
        """The `fleet` if one is given, and else units drawn for the network's generators."""
        return self.fleet or random_units(self.grid, stream("units", self.system))

    def _check(self) -> None:
        if self.loads is not None:
            loads = np.asarray(self.loads)
            numeric = loads.ndim == 1 and len(loads) > 0 and loads.dtype.kind in "iuf"
            self._require(numeric and ((loads > 0) & np.isfinite(loads)).all(), "give one positive load for each hour.")
        self._require(isinstance(self.fleet, Units | None), "fleet is not a `seasoned.families.Units`. Give one.")
        if self.case is None:  # Before the network is made.
            self._check_network(self.buses, self.buses * 3 // 2, len(self.fleet.bus) if self.fleet else self.units)
        buses = len(self.grid.demand)
        self._check_network(buses, len(self.grid.ends), len(self.plants.bus))
        self._require(np.isin(self.plants.bus, range(buses)).all(), f"the fleet's buses must be 0 to {buses - 1}.")

    def _check_network(self, buses: int, lines: int, units: int) -> None:
        line_rows = 2 * lines * (1 + min(self.outages, lines))
        self._check_size(max(lines * buses, (line_rows + ENTRIES_OF_A_UNIT) * units * self.hours))

    def bus_loads(self, index: int, seed: int = 0) -> Floats:
        """An instance's MW by bus and hour. Horizons that overlap agree on the hours that they share."""
        clock = 24 * DAYS_BETWEEN_SEEDS * seed + index * self.step + np.arange(self.hours)
        days = range(clock[0] // 24, clock[-1] // 24 + 2)
        draws = np.array([stream("loads", seed, day).uniform(0.9, 1.1, len(self.grid.demand) + 1) for day in days])
        weather, *local = (np.interp(clock / 24, days, draw) for draw in draws.T)
        if self.loads is None:
            season = 0.92 + 0.08 * np.cos(4 * np.pi * clock / 8760)  # Highest in winter and in summer.
            level = np.interp(clock, list(DAY_SHAPE), list(DAY_SHAPE.values()), period=24) * season * weather / 1.1
        else:
            level = np.take(self.loads, clock % len(self.loads)) / np.max(self.loads)
        shares = self.grid.demand[:, None] * local
        return shares / shares.sum(axis=0) * level * self.peak * self.plants.maximum.sum()

    def _build(self, index: int, seed: int) -> Problem:
        loads, units = self.bus_loads(index, seed), self.plants
        total = loads.sum(axis=0).round(2)
        # Limits give way wherever this plain schedule would break them, so that every instance is feasible.
        plain = np.outer(units.maximum / units.maximum.sum(), total)
        fuel = stream("fuel", seed, index * self.step // 24).uniform(0.95, 1.05, len(plain))
        units = replace(
            units,
            minimum=np.floor(100 * np.minimum(units.minimum, plain.min(axis=1))) / 100,
            ramp=np.ceil(np.maximum(units.ramp, np.abs(np.diff(plain)).max(axis=1, initial=0))),
            running_cost=(units.running_cost * fuel).round(2),
            prices=(units.prices * fuel[:, None]).round(2),
            start_cost=(units.start_cost * fuel).round(2),
        )
        first = index * self.step % 24
        hours = range(first, first + self.hours)
        model = Builder()
        output = _schedule(model, units, total, hours)
        for lost in [None, *self._failing_lines()]:
            self._limit_flows(model, lost, loads, plain, output, hours)
        return model.problem()

    def _failing_lines(self) -> Ints:
        """The lines with the most flow when all units share the load, but for those that alone join two parts."""
        grid, units, lines = self.grid, self.plants, np.arange(len(self.grid.ends))
        supply = np.bincount(units.bus, units.maximum / units.maximum.sum(), len(grid.demand))
        busiest = np.argsort(-np.abs(self._factors @ (supply - grid.demand / grid.demand.sum())), kind="stable")
        own_share = self._factors[lines, grid.ends[:, 0]] - self._factors[lines, grid.ends[:, 1]]
        return busiest[np.abs(own_share[busiest] - 1) > 1e-6][: self.outages]

    def _limit_flows(
        self, model: Builder, lost: int | None, loads: Floats, plain: Floats, output: Ints, hours: range
    ) -> None:
        name = "line" if lost is None else f"outage_{lost}_line"
        factors = self._factors if lost is None else after_outage(self._factors, self.grid.ends, lost)
        by_unit = factors[:, self.plants.bus].round(5)
        lines = np.flatnonzero(np.isfinite(self.grid.rating) & by_unit.any(axis=1))
        by_unit, looping = by_unit[lines], self.grid.loop_flows(factors, lost)[lines, None]
        drawn = (factors[lines] @ loads - looping).round(2)
        rating = np.maximum(self.grid.rating[lines, None], np.ceil(np.abs(by_unit @ plain - drawn)))
        axes, flow = (lines.tolist(), hours), (by_unit[:, None], output.T)
        model.rows(f"{name}_max", axes, flow, upper=(drawn + rating).round(2))
        model.rows(f"{name}_min", axes, flow, lower=(drawn - rating).round(2))


def _schedule(model: Builder, units: Units, load: Floats, hours: range) -> Ints:
    """Add the units and the load that they must meet. Returns the output columns, by unit and hour."""
    count, segments = units.prices.shape
    axes, later = (count, hours), (count, hours[1:])
    minimum, maximum, ramp = units.minimum[:, None], units.maximum[:, None], units.ramp[:, None]
    width = np.ceil(100 * (maximum - minimum)[..., None] / segments) / 100
    on = model.columns("on", axes, units.running_cost[:, None])
    start = model.columns("start", axes, units.start_cost[:, None])
    stop = model.columns("stop", axes)
    output = model.columns("output", axes, upper=maximum, integer=False)
    segment = model.columns("segment", (*axes, segments), units.prices[:, None], width, integer=False)
    reserve = model.columns("reserve", axes, upper=maximum, integer=False)

    model.rows("balance", [hours], (1, output.T), lower=load, upper=load)
    model.rows("spinning", [hours], (1, reserve.T), lower=(RESERVE * load).round(2))
    model.rows("curve", axes, (1, output), (-minimum, on), (-1, segment), lower=0, upper=0)
    model.rows("segment_max", (*axes, segments), (1, segment), (-width, on[..., None]), upper=0)
    model.rows("capacity", axes, (1, output), (1, reserve), (-maximum, on), upper=0)

    # Before the first hour, the cheapest units that cover its load have long been on, and the others long off.
    merit = np.argsort(units.running_cost / units.maximum + units.prices.mean(axis=1), kind="stable")
    was_on = (units.maximum[merit].cumsum() - units.maximum[merit] < (1 + RESERVE) * load[0])[np.argsort(merit)]
    is_first = np.arange(len(hours)) == 0
    before, state = (-1.0 * ~is_first, np.roll(on, 1, axis=1)), np.outer(was_on, is_first)
    model.rows("switch", axes, (1, on), before, (-1, start), (1, stop), lower=state, upper=state)
    model.rows("up_time", axes, _recent(start, units.up_time), (-1, on), upper=0)
    model.rows("down_time", axes, _recent(stop, units.down_time), (1, on), upper=1)

    jump = np.maximum(ramp, minimum)  # The most that a unit gives in its first and last hour.
    now, then = np.s_[:, 1:], np.s_[:, :-1]
    model.rows("ramp_up", later, (1, output[now]), (-1, output[then]), (-ramp, on[then]), (-jump, start[now]), upper=0)
    model.rows("ramp_down", later, (1, output[then]), (-1, output[now]), (-ramp, on[now]), (-jump, stop[now]), upper=0)
    return output


def _recent(columns: Ints, span: Ints) -> Term:
    """For each unit and hour, the sum of its columns over the last `span` hours."""
    lag = np.arange(min(span.max(), columns.shape[1]))
    hour = np.arange(columns.shape[1])[:, None] - lag
    return (hour >= 0) & (lag < span[:, None, None]), columns[:, np.maximum(hour, 0)]

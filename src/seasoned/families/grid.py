"""A power system as arrays: its network under the DC power flow, and its thermal units."""

from dataclasses import dataclass, fields, replace

import numpy as np

from seasoned.errors import InputError
from seasoned.families.forest import adjacent_pairs
from seasoned.problem import Floats, Ints

SEGMENTS = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Units:
    """Thermal units, as arrays or lists with an entry for each. Power is in MW and time in hours.

    `bus` is a position in the grid's buses, from 0. `running_cost` is for an hour at the `minimum`. `prices` has a row
    for each unit: the cost of a MWh on each of some equal segments from the `minimum` to the `maximum`, which must not
    fall. `ramp` is the most that the output changes in an hour. A unit that is switched stays on for its `up_time`, or
    off for its `down_time`.
    """

    bus: Ints
    minimum: Floats
    maximum: Floats
    running_cost: Floats
    prices: Floats
    start_cost: Floats
    ramp: Floats
    up_time: Ints
    down_time: Ints

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            try:
                array = np.asarray(getattr(self, name), float)
            except (TypeError, ValueError):
                array = np.zeros(0)
            whole, rank = name in ("bus", "up_time", "down_time"), 2 if name == "prices" else 1
            sound = array.ndim == rank and array.size and len(array) == len(self.bus) and np.isfinite(array).all()
            if not sound or (whole and (array % 1).any()):
                wanted = "a row of numbers" if rank == 2 else "a whole number" if whole else "a number"
                raise InputError(f"The units' {name} cannot be used. Give {wanted} for each unit.")
            object.__setattr__(self, name, array.astype(int) if whole else array)
        if not ((self.minimum >= 0) & (self.minimum <= self.maximum) & (self.maximum > 0)).all():
            raise InputError("A unit's minimum is negative or above its maximum, or its maximum is 0. Correct it.")
        if (np.diff(self.prices) < -1e-9).any():
            raise InputError("A unit's prices fall from one segment to the next. Give a convex cost curve.")
        if min(self.up_time.min(), self.down_time.min()) < 1:
            raise InputError("A unit's up or down time is below an hour. Give at least 1.")


@dataclass(frozen=True, eq=False, kw_only=True)
class Grid:
    """A connected network under the DC power flow. Buses are numbered by position, from 0.

    `demand` is by bus, and only its proportions count. `ends` has the two buses of each line, and a flow is positive
    from the first to the second. `rating` is in MW, with `inf` for no limit. `unit_price` is per MWh at full output.
    `push` is the MW that each line's phase shifter would send through it if both ends were at the same angle.
    """

    demand: Floats
    ends: Ints
    susceptance: Floats
    rating: Floats
    unit_bus: Ints
    unit_capacity: Floats
    unit_price: Floats
    push: Floats | float = 0.0

    def shift_factors(self) -> Floats:
        """The flow on each line for one MW put in at each bus and taken out at the first (PTDF)."""
        incidence = np.zeros((len(self.ends), len(self.demand)))
        incidence[np.arange(len(self.ends))[:, None], self.ends] = [1, -1]
        weighted = self.susceptance[:, None] * incidence[:, 1:]
        return np.pad(np.linalg.solve(incidence[:, 1:].T @ weighted, weighted.T).T, [(0, 0), (1, 0)])

    def loop_flows(self, factors: Floats, lost: int | None = None) -> Floats:
        """The MW that phase shifters alone drive through each line, given the shift factors without the `lost` one."""
        push = np.where(np.arange(len(self.ends)) == lost, 0, self.push)
        leaving = np.bincount(self.ends.ravel(), np.outer(push, [1, -1]).ravel(), len(self.demand))
        return push - factors @ leaving


def after_outage(factors: Floats, ends: Ints, line: int) -> Floats:
    """The shift factors once a line has failed. It must not be the only path between its ends."""
    transfer = factors[:, ends[line, 0]] - factors[:, ends[line, 1]]
    changed = factors + np.outer(transfer / (1 - transfer[line]), factors[line])
    changed[line] = 0
    return changed


def random_grid(buses: int, units: int, rng: np.random.Generator) -> Grid:
    """A planar network with three lines to two buses, on which the cheapest dispatch overloads a few."""
    from scipy.sparse import coo_array, csgraph

    places = rng.random((buses, 2))
    pairs = adjacent_pairs(places)
    length = np.linalg.norm(places[pairs[:, 0]] - places[pairs[:, 1]], axis=1)
    tree = csgraph.minimum_spanning_tree(coo_array((length, tuple(pairs.T)), (buses, buses))).toarray()
    in_tree = (tree + tree.T)[tuple(pairs.T)] > 0
    lines = np.sort(np.argsort(np.where(in_tree, 0, length * rng.uniform(1, 3, len(pairs))))[: buses * 3 // 2])
    capacity = rng.choice([60, 100, 200, 400], units, p=[0.3, 0.35, 0.2, 0.15]) * rng.uniform(0.8, 1.2, units)
    grid = Grid(
        demand=rng.gamma(2, size=buses),
        ends=pairs[lines],
        susceptance=1 / (length[lines] + length.mean() / 2),
        rating=np.full(len(lines), np.inf),
        unit_bus=rng.integers(buses, size=units),
        unit_capacity=capacity.round(),
        unit_price=35 * (capacity / 100) ** -0.25 * rng.uniform(0.6, 1.6, units),
    )
    # Planners rate a line for the flows that they expect: all units sharing the load, or the cheapest carrying it.
    factors, load = grid.shift_factors(), 0.6 * capacity.sum()
    order = np.argsort(grid.unit_price)
    cheapest = np.diff(np.minimum(capacity[order].cumsum(), load), prepend=0)[np.argsort(order)]
    shared, cheap = (
        np.abs(factors[:, grid.unit_bus] @ output - factors @ grid.demand * load / grid.demand.sum())
        for output in (0.6 * capacity, cheapest)
    )
    rating = np.maximum(1.4 * shared + shared.mean(), cheap * rng.uniform(0.7, 2, len(lines)))
    return replace(grid, rating=np.ceil(rating))


def random_units(grid: Grid, rng: np.random.Generator) -> Units:
    """Draw what a power flow case does not say about its units."""
    capacity, price, count = grid.unit_capacity, grid.unit_price, len(grid.unit_bus)
    minimum = capacity * rng.uniform(0.1, 0.25, count)
    hours = np.clip(np.round(3 * capacity / capacity.mean() * rng.uniform(0.7, 1.3, count)), 1, 8).astype(int)
    return Units(
        bus=grid.unit_bus,
        minimum=minimum,
        maximum=capacity,
        running_cost=price * (minimum + capacity * rng.uniform(0.05, 0.15, count)),
        prices=np.sort(price[:, None] * np.linspace(0.6, 1.2, SEGMENTS)),  # A price may be negative.
        start_cost=price * capacity * rng.uniform(0.5, 2, count),
        ramp=capacity * rng.uniform(0.4, 0.7, count),
        up_time=hours,
        down_time=hours,
    )

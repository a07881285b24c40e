"""A site with solar panels, a movable load, and a battery whose controller takes no orders. Power is in kW."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np

from seasoned import tables

HOURS, TICKS = 24, 4  # The controller acts every quarter of an hour.
MEAN_LOAD, PANELS = 40, 150
WORK, MOST_POWER = 300, 50  # The movable load needs so many kWh a day, at no more than this power.
CAPACITY, BATTERY_POWER, EFFICIENCY, RESERVE, FIRST_CHARGE = 200, 60, 0.94, 20, 100
FEED_IN, LEFT_OVER = 0.04, 0.12  # What a kWh earns when it is exported, and when it is in the battery at midnight.


class Days(NamedTuple):
    """A row for each day, and a column for each hour. The net load is the fixed load less the sun."""

    prices: np.ndarray  # Known a day ahead.
    forecast: np.ndarray
    actual: np.ndarray

    def take(self, rows) -> Days:
        return Days(*(field[rows] for field in self))


def controller(charge: np.ndarray, demand: np.ndarray) -> np.ndarray:
    """The battery's output. It covers any demand and stores any surplus, ever more slowly near empty and full."""
    most_out = np.clip((charge - RESERVE) * 1.5, 0, BATTERY_POWER)
    most_in = np.minimum((CAPACITY - charge) * 1.0, BATTERY_POWER)
    return np.clip(demand, -most_in, most_out)


def simulate(demand: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For days of hourly demand: the charge at each full hour, midnights included, and the power from the grid."""
    charges, grid = np.full((len(demand), HOURS + 1), float(FIRST_CHARGE)), demand.copy()
    for hour in range(HOURS):
        charge = charges[:, hour]
        for _ in range(TICKS):
            output = controller(charge, demand[:, hour]) / TICKS
            charge = charge - np.where(output > 0, output / EFFICIENCY, output * EFFICIENCY)
            grid[:, hour] -= output
        charges[:, hour + 1] = charge
    return charges, grid


def bills(prices: np.ndarray, demand: np.ndarray) -> np.ndarray:
    """What each day costs with the controller at work."""
    charges, grid = simulate(demand)
    return (grid * np.where(grid > 0, prices, FEED_IN)).sum(axis=1) - LEFT_OVER * (charges[:, -1] - FIRST_CHARGE)


def year(rng: np.random.Generator, folder: Path | None) -> Days:
    """Prices follow the load of the whole grid, less its sun. The site's own load follows that of one region."""
    hours, season = np.arange(HOURS), -np.cos(2 * np.pi * np.arange(366) / 366)[:, None]
    if folder:
        table = tables.read_table(folder / "DAY_AHEAD_regional_Load.csv")
        regions = table[["1", "2", "3"]].to_numpy().T.reshape(3, -1, HOURS)
    else:
        shape = 1 + 0.15 * np.exp(-(((hours - 8) / 3) ** 2)) + (0.4 + 0.2 * season) * np.exp(-(((hours - 18) / 4) ** 2))
        regions = shape * rng.lognormal(0, 0.08, (3, 366, 1))
    load, everyone = MEAN_LOAD * regions[0] / regions[0].mean(), regions.sum(axis=0) / regions.sum(axis=0).mean()
    clear = np.cos(np.clip((hours - 12) / (6 + 1.5 * season), -1, 1) * np.pi / 2) * (0.8 + 0.2 * season)
    sky = rng.beta(3, 1.5, (366, 1))
    real_sky = np.clip(sky + rng.normal(0, 0.08, sky.shape) + rng.normal(0, 0.08, load.shape), 0, 1)
    prices = 0.08 + 0.14 * np.maximum(everyone - 0.35 * clear * sky, 0) ** 3 * rng.lognormal(0, 0.1, load.shape)
    return Days(prices, load - PANELS * clear * sky, load * rng.normal(1, 0.05, load.shape) - PANELS * clear * real_sky)

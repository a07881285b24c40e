"""An epidemic under four measures, and stretches of its history: simulated, or read from the Oxford tracker."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.optimize import least_squares

from seasoned import tables

MEASURES = {  # The tracker's column, and the share of a measure's full effect at each level. Level 1 is advice.
    "schools": ("C1M_School closing", [0, 0.15, 0.55, 1]),
    "workplaces": ("C2M_Workplace closing", [0, 0.3, 0.6, 1]),
    "gatherings": ("C4M_Restrictions on gatherings", [0, 0.1, 0.3, 0.6, 1]),
    "home": ("C6M_Stay at home requirements", [0, 0.3, 1]),
}
TOP = np.array([len(shares) - 1 for _, shares in MEASURES.values()])
# The share of contacts that each measure prevents at its top level, and the share of recent growth that lasts.
EFFECTS = np.array([0.2, 0.25, 0.25, 0.15, 0.8])
COSTS = np.array([1.3, 1.5, 0.5, 1.1])  # Of a level of each measure for a fortnight.
PERIODS, DAYS = 4, 14  # A plan sets each measure for four fortnights.
LATENT, INFECTIOUS, LAG, FATIGUE = 3, 5, 4, 0.004  # Days, and the loss of compliance in a day of full lockdown.
UK_PEOPLE = 67e6


class Stretches(NamedTuple):
    """Each row is eight weeks, and what was known at their start. Cases are shares of the population."""

    cases: np.ndarray  # In the last fortnight.
    growth: np.ndarray  # The logarithm of those cases over the ones of the fortnight before.
    susceptible: np.ndarray
    levels: np.ndarray  # Of each measure, in the last fortnight.
    plans: np.ndarray  # Levels by fortnight and measure.
    outcomes: np.ndarray  # Cases by fortnight.

    def take(self, rows) -> Stretches:
        return Stretches(*(field[rows] for field in self))


def simulate(start: Stretches, plans: np.ndarray, effects: np.ndarray = EFFECTS) -> np.ndarray:
    """Cases by fortnight: a daily SEIR model, in which people follow the rules late and tire of them."""

    def prevented(levels):
        shares = [np.interp(levels[:, m], range(TOP[m] + 1), each[1]) for m, each in enumerate(MEASURES.values())]
        return 1 - np.prod(1 - effects[:-1] * np.column_stack(shares), axis=1)

    # The hidden state is that of an epidemic which has been growing steadily under the last fortnight's measures.
    daily, susceptible = effects[-1] * start.growth / DAYS, start.susceptible
    caution, compliance = prevented(start.levels), 1
    onsets = start.cases / np.exp(-np.outer(daily, np.arange(1, DAYS + 1))).sum(axis=1)
    exposed, infectious = onsets * LATENT, onsets / (np.expm1(daily) + 1 / INFECTIOUS)
    rate = exposed * (np.expm1(daily) + 1 / LATENT) / (infectious * susceptible * (1 - caution))
    cases = np.zeros((len(plans), PERIODS))
    for period in range(PERIODS):
        asked, strictness = prevented(plans[:, period]), (plans[:, period] / TOP).mean(axis=1)
        for _ in range(DAYS):
            compliance = compliance * (1 - FATIGUE * strictness)
            caution = caution + (asked * compliance - caution) / LAG
            infected, onsets = susceptible * -np.expm1(-rate * (1 - caution) * infectious), exposed / LATENT
            susceptible, exposed = susceptible - infected, exposed + infected - onsets
            infectious = infectious + onsets - infectious / INFECTIOUS
            cases[:, period] += onsets
    return cases


def simulated_history(count: int, effects: np.ndarray, rng: np.random.Generator) -> Stretches:
    """Regions that miscount their cases by about 5%. Half change their measures at random, and half only ease them."""
    levels = rng.integers(0, TOP + 1, (PERIODS + 1, count, len(TOP)))
    for period in range(PERIODS):
        levels[period + 1] = np.where(rng.random(levels[0].shape) < 0.4, levels[period], levels[period + 1])
    levels[1:, ::2] = -np.sort(-levels[1:, ::2], axis=0)
    cases, growth = 10 ** rng.uniform(-4, -2.5, count), rng.uniform(-1, 1, count)
    history = Stretches(cases, growth, rng.uniform(0.8, 1, count), levels[0], levels[1:].swapaxes(0, 1), cases)
    return history._replace(
        outcomes=simulate(history, history.plans, effects) * rng.lognormal(0, 0.05, (count, PERIODS))
    )


def real_history(folder: Path) -> tuple[Stretches, Stretches, np.ndarray]:
    """A stretch from each day of the United Kingdom's record, in two halves that share no day, and its costs."""
    days = tables.read_table(folder / "OxCGRT_GBR_national.csv").query("20200315 <= Date <= 20221222")
    columns, total = [column for column, _ in MEASURES.values()], days["ConfirmedCases"].to_numpy() / UK_PEOPLE
    marks = sliding_window_view(total, (PERIODS + 2) * DAYS + 1)[:, ::DAYS]
    means = days[columns].rolling(DAYS).mean().to_numpy()
    levels = sliding_window_view(means, (PERIODS + 2) * DAYS + 1, axis=0)[:, :, 2 * DAYS :: DAYS].swapaxes(1, 2)
    cases = np.diff(marks)
    growth = np.log(cases[:, 1] / cases[:, 0])
    costs = tables.read_table(folder / "uniform_random_costs.csv").query("CountryName == 'United Kingdom'").iloc[0]
    history = Stretches(cases[:, 1], growth, 1 - marks[:, 2], levels[:, 0], levels[:, 1:], cases[:, 2:])
    middle = len(cases) // 2
    halves = history.take(slice(middle - (PERIODS + 2) * DAYS)), history.take(slice(middle, None))
    return *halves, costs[[column.replace("M_", "_") for column in columns]].to_numpy(float)


def calibrated_effects(history: Stretches) -> np.ndarray:
    """The effects with which the simulator follows a real history best, if the assumed ones are right to about 0.1.

    One country changes its measures together, so its record alone cannot tell their effects apart.
    """

    def errors(effects):
        misses = np.log(simulate(history, history.plans, effects) / history.outcomes).ravel()
        return np.r_[misses / (PERIODS * DAYS) ** 0.5, (effects - EFFECTS) / 0.1]  # Stretches overlap for 56 days.

    return least_squares(errors, EFFECTS, bounds=(0, 0.9)).x

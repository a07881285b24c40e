"""A many-core chip under thermal control: simulated, or as the published tables of Intel's 48-core SCC describe it.

A job is known by its clocks per instruction (CPI). One with a low CPI never waits for memory, and runs hot.
A plan has a row for each core, with the CPI of each of its jobs.
"""

import numpy as np
from scipy.interpolate import RBFInterpolator

JOBS_A_CORE = 6
PROGRAMS = np.array([0.5, 0.8, 1.2, 2, 3, 4.5, 6.5, 9, 12, 15, 18, 22])  # The CPI of each.
LEAST_MEAN = 2  # No plan may give a core a lower mean CPI, since the tables have none.


class Chip:
    """Cores on a grid. Heat spreads to the neighbours and leaks at the rim, so the middle of the chip is hottest."""

    def __init__(self, rows, columns, rng):
        places = np.indices((rows, columns)).reshape(2, -1).T
        self.shape, self.cores = (rows, columns), len(places)
        self.beside = (np.abs(places[:, None] - places).sum(axis=2) == 1).astype(int)
        self.apart = 1 - self.beside - np.eye(self.cores, dtype=int)
        conductance = 4 * np.eye(self.cores) - self.beside + np.diag(rng.uniform(0.9, 1.1, self.cores))
        self.warming = np.linalg.inv(conductance)  # Of each core, by a unit of power at each.

    def features(self, plans):
        """For each core: its mean CPI, its lowest, the mean of its neighbours, and the mean of the other cores."""
        own = plans.mean(axis=-1)
        around = [own @ cores / cores.sum(axis=0) for cores in (self.beside, self.apart)]
        return np.stack([own, plans.min(axis=-1), *around], axis=-1)

    def efficiency(self, plans):
        """The share of its full speed at which each core runs, once its controller holds it under a temperature of 1.

        Jobs take turns of equally many instructions, so a core's steady heat follows its mean CPI. Its hottest job
        adds a peak. Heat grows with the square of the speed.
        """
        power, peak = 0.55 + 6 / (2 + plans.mean(axis=-1)), 0.8 / (2 + plans.min(axis=-1))
        own, squared = np.diag(self.warming) * power + peak, np.ones(power.shape)
        for _ in range(60):
            room = 1 - (power * squared) @ self.warming - peak * squared
            squared = np.clip(squared + 0.3 * room / own, 0.05, 1)
        return np.sqrt(squared)

    def samples(self, count, rng):
        """A table of features and efficiency for each core, from plans that range from well mixed to sorted."""
        jobs = np.array([random_jobs(self.cores, rng) for _ in range(count)])
        order = np.argsort(np.log(jobs) + rng.normal(size=jobs.shape) * rng.lognormal(0.5, 1, (count, 1)))
        plans = np.take_along_axis(jobs, order, axis=1).reshape(count, self.cores, -1)
        plans = np.array([rng.permutation(plan) for plan in plans])
        return np.dstack([self.features(plans), self.efficiency(plans)]).swapaxes(0, 1)


def random_jobs(cores, rng):
    return rng.choice(PROGRAMS, cores * JOBS_A_CORE, p=rng.dirichlet(np.full(len(PROGRAMS), 10)))


def published_samples(folder, rng):
    """The table of each core, in random order. The files hold CPI / 17.5 - 1, and efficiency / 0.6 - 1."""
    tables = [np.loadtxt(folder / f"ts{core}.txt", skiprows=3) for core in range(48)]
    return [rng.permutation((table + 1) * [17.5, 17.5, 17.5, 17.5, 0.6]) for table in tables]


def judge_from(chip, tables):
    """The efficiency of each core under a plan, by a spline through its table's rows."""

    def spread(features):
        return np.column_stack([np.log(features[:, :2]) * [2, 1], features[:, 2:] / 20])

    settings = {"kernel": "linear", "degree": 1, "smoothing": 0.3}
    splines = [RBFInterpolator(spread(table[:, :4]), table[:, 4], **settings) for table in tables]
    return lambda plan: np.hstack([each([x]) for each, x in zip(splines, spread(chip.features(plan)), strict=True)])

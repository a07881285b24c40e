"""Capacitated facility location as in Cornuéjols, Sridharan and Thizy 1991, with the sizes of Gasse et al. 2019."""

from dataclasses import dataclass

import numpy as np

from seasoned.families.builder import Builder
from seasoned.families.family import Family, setting, stream
from seasoned.problem import Problem


@dataclass(frozen=True, kw_only=True)
class FacilityLocation(Family):
    """Open facilities and serve all customers from them at the least cost."""

    name = "facility-location"
    customers: int = setting(100, "Customers, whose demand may be split.")
    facilities: int = setting(100, "Sites where a facility can open.")
    ratio: float = setting(5.0, "Total capacity over total demand.", most=1000)

    def _check(self) -> None:
        self._check_size(4 * self.customers * self.facilities)

    def _build(self, index: int, seed: int) -> Problem:
        rng = stream(self.name, seed, index)
        pairs = [self.customers, self.facilities]
        distance = np.linalg.norm(rng.random((self.customers, 1, 2)) - rng.random((self.facilities, 2)), axis=2)
        demand = rng.integers(5, 36, self.customers)
        size = rng.integers(10, 161, self.facilities)
        fixed = np.floor(rng.integers(100, 111, len(size)) * np.sqrt(size) + rng.integers(0, 91, len(size)))
        # Rounding the running total keeps the sum, so that even a ratio of 1 is feasible.
        capacity = np.diff(np.round(size.cumsum() / size.sum() * self.ratio * demand.sum()), prepend=0)

        model = Builder()
        serve = model.columns("serve", pairs, np.round(10 * distance * demand[:, None], 4), integer=False)
        opened = model.columns("open", [self.facilities], fixed)
        model.rows("demand", [self.customers], (1, serve), lower=1)
        model.rows("capacity", [self.facilities], (demand, serve.T), (-capacity, opened), upper=0)
        model.rows("total_capacity", [], (capacity, opened), lower=demand.sum())
        model.rows("link", pairs, (1, serve), (-1, opened), upper=0)
        return model.problem()

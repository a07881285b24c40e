"""A simulated forest: its parcels, and what each would earn year by year."""

import numpy as np
from scipy.spatial import Voronoi

SPECIES = 4


class Land:
    """Each parcel is the land nearest to one of the `centres`. Cutting both sides of a border has a cost."""

    def __init__(self, parcels: int, seed: int):
        rng, self._seed = np.random.default_rng(seed), seed
        self.centres = rng.random((parcels, 2))
        self.borders = np.sort(Voronoi(self.centres).ridge_points)
        self.border_costs = (50 * rng.uniform(0.7, 1.3, len(self.borders))).round(2)
        self._timber, self._species = rng.uniform(60, 140, parcels), rng.integers(SPECIES, size=parcels)

    def revenues(self, year: int) -> np.ndarray:
        """Prices are the mean of three years' shocks, so one year resembles the next."""
        shocks = [np.random.default_rng([self._seed, 1, year + lag]).uniform(0.8, 1.2, SPECIES) for lag in range(3)]
        yields = np.random.default_rng([self._seed, 2, year]).uniform(0.9, 1.1, len(self.centres))
        return (self._timber * np.mean(shocks, axis=0)[self._species] * yields).round(2)

    def profit(self, year: int, cut: np.ndarray) -> float:
        return self.revenues(year) @ cut - self.border_costs @ cut[self.borders].all(axis=1)

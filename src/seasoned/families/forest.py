"""Forest harvesting with a cost for adjacent cuts."""

from dataclasses import dataclass

import numpy as np

from seasoned.families.builder import Builder
from seasoned.families.family import LARGEST_KEY, Family, setting, stream
from seasoned.problem import Floats, Ints, Problem

SPECIES = 4


@dataclass(frozen=True, kw_only=True)
class Forest(Family):
    """Cut parcels for the most revenue, less a cost for each adjacent pair cut, year by year."""

    name = "forest"
    parcels: int = setting(1200, "Parcels on the map.", least=3)
    penalty: float = setting(50.0, "Mean cost of cutting two neighbours. A parcel earns about 100.", least=0)
    system: int = setting(0, "Chooses the map, which all seeds share.", least=0, most=LARGEST_KEY)

    def _check(self) -> None:
        self._check_size(9 * self.parcels)

    def _build(self, index: int, seed: int) -> Problem:
        land = stream("parcels", self.system)
        pairs = adjacent_pairs(land.random((self.parcels, 2)))
        timber = land.uniform(60, 140, self.parcels)
        species = land.integers(SPECIES, size=self.parcels)
        penalty = self.penalty * land.uniform(0.7, 1.3, len(pairs))
        # A price is the mean of three years' shocks, so that one year resembles the next.
        price = np.mean([stream("prices", seed, index + lag).uniform(0.8, 1.2, SPECIES) for lag in range(3)], axis=0)
        revenue = timber * price[species] * stream("yields", seed, index).uniform(0.9, 1.1, self.parcels)

        model = Builder()
        borders = [[f"{a}_{b}" for a, b in pairs.tolist()]]
        cut = model.columns("cut", [self.parcels], revenue.round(2))
        both = model.columns("both", borders, -penalty.round(2))
        model.rows("adjacent", borders, (1, cut[pairs]), (-1, both), upper=1)
        return model.problem(maximize=True)


def adjacent_pairs(points: Floats) -> Ints:
    """The pairs of points whose regions share a border, when all land belongs to its nearest point."""
    from scipy.spatial import Delaunay  # Slow to import, and every command imports the families for its help.

    sides = Delaunay(points).simplices[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
    return np.unique(np.sort(sides, axis=1), axis=0)

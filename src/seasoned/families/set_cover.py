"""Set cover as in Balas and Ho 1980, with the sizes of Gasse et al. 2019."""

from dataclasses import dataclass

import numpy as np

from seasoned.families.builder import Builder
from seasoned.families.family import Family, setting, stream
from seasoned.problem import Floats, Ints, Problem


@dataclass(frozen=True, kw_only=True)
class SetCover(Family):
    """Choose the cheapest sets that together cover every element."""

    name = "set-cover"
    rows: int = setting(500, "Elements to cover.")
    columns: int = setting(1000, "Sets to choose from.", least=2)
    density: float = setting(0.05, "Share of the matrix that is not zero.", least=0, most=1)

    @property
    def _entries(self) -> int:
        return round(self.rows * self.columns * self.density)

    def _check(self) -> None:
        self._check_size(self._entries)
        needed = max(2 * self.rows, self.columns)
        self._require(
            self._entries >= needed,
            f"density {self.density} gives {self._entries} entries, but two for each row and one for each column "
            f"take {needed}. Raise the density.",
        )

    def _build(self, index: int, seed: int) -> Problem:
        rng = stream(self.name, seed, index)
        # Dealing the shuffled columns to the rows in pairs uses every column, and gives every row two.
        deal = np.arange(max(2 * self.rows, self.columns))
        forced = np.sort(deal // 2 % self.rows * self.columns + rng.permutation(self.columns)[deal % self.columns])
        free = rng.choice(self.rows * self.columns - len(forced), self._entries - len(forced), replace=False)
        free += np.searchsorted(forced - deal, free, side="right")  # From a rank among the free cells to a cell.
        elements, sets = np.divmod(np.concatenate([forced, free]), self.columns)
        return covering(rng.integers(1, 101, self.columns).astype(float), elements, sets)


def covering(cost: Floats, elements: Ints, sets: Ints) -> Problem:
    """The model in which set `sets[k]` covers element `elements[k]`."""
    model = Builder()
    pick = model.columns("pick", [len(cost)], cost)
    model.sums("cover", elements, pick[sets], lower=1)
    return model.problem()

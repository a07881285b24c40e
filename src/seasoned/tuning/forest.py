"""The performance model: a random forest on log costs, some of which are only lower bounds."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_ndtr, ndtr
from sklearn.tree import DecisionTreeRegressor

Floats = NDArray[np.float64]

TREES = 10
IMPUTATIONS = 2
LEAST_SPREAD = 0.02
# A lower bound is never believed to hide less uncertainty than this: without it, trees that saw only
# censored runs would agree on the bound itself, and a capped loser would look like a near miss.
CENSORED_SPREAD = 0.4


class Forest:
    """Predicts a mean and a spread. Censored costs are filled in as by Schmee and Hahn (1979)."""

    def __init__(
        self, features: NDArray[np.float32], costs: Floats, censored: NDArray[np.bool_], rng: np.random.Generator
    ) -> None:
        self._rng = rng
        self._fit(features, costs)
        for _ in range(IMPUTATIONS if censored.any() else 0):
            mean, spread = self.predict(features[censored])
            spread = np.maximum(spread, CENSORED_SPREAD)
            cut = (costs[censored] - mean) / spread
            filled = costs.copy()
            filled[censored] = mean + spread * np.exp(_log_density(cut) - log_ndtr(-cut))
            self._fit(features, filled)

    def predict(self, features: NDArray[np.float32]) -> tuple[Floats, Floats]:
        votes = np.array([tree.predict(features, check_input=False) for tree in self._trees])
        return votes.mean(axis=0), np.maximum(votes.std(axis=0), LEAST_SPREAD)

    def expected_improvement(self, features: NDArray[np.float32], best: float) -> Floats:
        mean, spread = self.predict(features)
        ahead = (best - mean) / spread
        return spread * (ahead * ndtr(ahead) + np.exp(_log_density(ahead)))

    def _fit(self, features: NDArray[np.float32], costs: Floats) -> None:
        # Plain trees, since scikit-learn's forest spends longer on bookkeeping than on fitting so few runs.
        self._trees = []
        for seed in self._rng.integers(2**31, size=TREES).tolist():
            sample = self._rng.integers(len(costs), size=len(costs))
            tree = DecisionTreeRegressor(min_samples_split=3, max_features=0.7, random_state=seed)
            self._trees.append(tree.fit(features[sample], costs[sample], check_input=False))


def _log_density(z: Floats) -> Floats:
    return -0.5 * (z * z + np.log(2 * np.pi))

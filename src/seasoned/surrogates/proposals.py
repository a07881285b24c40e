"""Where to call a simulator next, in order to raise a value."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
from scipy import optimize, special, stats
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor, kernels

from seasoned.problem import Floats
from seasoned.solvers import Clock
from seasoned.surrogates.bounding import highest
from seasoned.surrogates.climbing import climb
from seasoned.surrogates.designs import feasible_points
from seasoned.surrogates.limits import output_of
from seasoned.surrogates.models import boosted
from seasoned.surrogates.space import Space

NODES = 150  # Of the direct search. Counting nodes, not seconds, keeps a run reproducible.
PROCESS_ROWS, TUNING_GROWTH = 300, 1.15
ENSEMBLE_EVERY = 4
SAME = 1e-4  # Points that differ by less than this share of the ranges are not worth two calls.


class Proposer:
    """Takes turns between the optimum of an ensemble with an exploration term, and a smooth model's best guess."""

    def __init__(self, space: Space, rng: np.random.Generator, exploration: float = 1.0, smooth: bool = True) -> None:
        self.space, self.rng, self.exploration, self.smooth = space, rng, exploration, smooth
        self.pool = feasible_points(space, 3000, rng)
        lengths = kernels.Matern(np.ones(len(space.owner)), (0.03, 100), nu=2.5)
        self._kernel = kernels.ConstantKernel(1, (0.05, 50)) * lengths + kernels.WhiteKernel(1e-3, (1e-7, 1))
        self._tuned = 0  # The number of runs when the kernel was last tuned.

    def batch(self, points: Floats, values: Floats, count: int) -> list[Floats]:
        """Up to so many new points. A failed run counts as the worst, and a pending one as a middling one."""
        values, chosen = np.nan_to_num(values, nan=np.nanmin(values)), list[Floats]()
        while len(chosen) < count and (x := self._next(points, _normal(values))) is not None:
            chosen.append(x)
            points, values = np.vstack([points, x]), np.append(values, np.median(values))
        return chosen

    def _next(self, points: Floats, values: Floats) -> Floats | None:
        if not self.smooth or len(points) % ENSEMBLE_EVERY == 0:
            x = self._by_ensemble(points, values)
            if x is not None and self.space.holds(x[None])[0] and self._gaps(x[None], points)[0] > SAME:
                return x
        if self.smooth and (x := self._by_process(points, values)) is not None:
            return x
        gaps = self._gaps(self.pool, points)
        return self.pool[gaps.argmax()] if gaps.max() > SAME else None

    def _gaps(self, candidates: Floats, points: Floats) -> Floats:
        return cdist(self.space.unit(candidates), self.space.unit(points)).min(axis=1)

    def _by_ensemble(self, points: Floats, values: Floats) -> Floats | None:
        """As in ENTMOOT (Thebelt et al. 2021), the exploration term is the distance to the runs. Here trees hold it."""
        seed, probes = int(self.rng.integers(2**31)), np.vstack([points, self.rng.permutation(self.pool)[:200]])
        gaps = self._gaps(probes, points)
        mean = boosted(self.space, points, values, seed, trees=30, leaves=6, extra_trees=True)
        far = boosted(self.space, probes, gaps / (gaps.max() or 1), seed, trees=10, leaves=8, extra_trees=True)
        promise = output_of(mean) + output_of(far) * self.exploration
        return highest(promise, self.space.region, -np.inf, Clock(), NODES)[1]

    def _by_process(self, points: Floats, values: Floats) -> Floats | None:
        """The greatest expected improvement under a Gaussian process, which places points finer than trees can."""
        order = np.argsort(-values, kind="stable")[:PROCESS_ROWS]
        tune = len(points) >= TUNING_GROWTH * self._tuned
        process = GaussianProcessRegressor(self._kernel, optimizer=_tuned if tune else None)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A length at its bound only means that an input does not matter.
            process.fit(self.space.unit(points[order]), values[order])
        self._kernel, self._tuned = process.kernel_, len(points) if tune else self._tuned

        def judge(candidates: Floats) -> tuple[Floats, Floats]:
            mean, deviation = process.predict(self.space.unit(candidates), return_std=True)
            deviation = np.sqrt(np.maximum(deviation**2 - process.kernel_.k2.noise_level, 1e-12))
            z = np.maximum((mean - values.max()) / deviation, -30)
            gain = deviation * (z * special.ndtr(z) + np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi))
            return gain, (self._gaps(candidates, points) <= SAME).astype(float)

        starts = np.vstack([points[order[:10]], self.rng.permutation(self.pool)[:200]])
        found = climb(self.space, judge, starts, np.inf, 8, self.rng)
        return None if found is None or found[2] else found[0]


def _normal(values: Floats) -> Floats:
    """Standardized, with the poor values pulled in, since a few very poor runs would flatten the rest."""
    size = stats.iqr(values) or np.ptp(values) or 1
    values = (values - np.median(values)) / size
    values = np.where(values < 0, np.arcsinh(values), values)
    return (values - values.mean()) / (values.std() or 1)


def _tuned(likelihood: Any, start: Floats, bounds: Floats) -> tuple[Floats, float]:
    """A few steps towards the likeliest settings, with a log-normal prior that keeps the lengths sane on few runs."""
    lengths = np.pad(np.ones(len(start) - 2), 1)

    def cost(theta: Floats) -> tuple[float, Floats]:
        value, slope = likelihood(theta)
        return value + lengths @ theta**2 / 3, slope + lengths * theta / 1.5

    result = optimize.minimize(cost, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 15})
    return result.x, result.fun

"""Chooses the next configuration to race."""

from __future__ import annotations

from collections.abc import Collection
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from seasoned.tuning.forest import Forest
from seasoned.tuning.racing import Config, Results, key_of
from seasoned.tuning.vectors import Vectors, VectorSpace

RANDOM_EVERY = 4  # Challengers that ignore the model, so that a wrong model is corrected.
MOST_RUNS = 2000  # The forest sees the latest runs only, which bounds the time of a fit.
CLIMBS = 3
CONTEXTS = 6  # Instances over which a prediction is averaged, where they have features.


class Challengers:
    def __init__(
        self, space: VectorSpace, results: Results, rng: np.random.Generator, contexts: NDArray[np.float32]
    ) -> None:
        """`contexts` has a row of features for each instance, and may have no columns."""
        self._space, self._results, self._rng, self._contexts = space, results, rng, contexts
        self._offered: set[str] = set()
        self._forest: Forest | None = None
        self._fitted_for: tuple[str, int] = ("", 0)
        self._ranking: tuple[object, Vectors] = (None, np.empty(0))

    def next(self, incumbent: Config, names: Collection[str], batch: int = 1, bold: bool = False) -> Config | None:
        """The untried configuration of most expected improvement that differs from the incumbent only in `names`.

        A ranking serves a `batch` of challengers: making one for each would leave many workers waiting.
        Unless it is `bold`, small changes come first, which suits a space in which every parameter matters.
        """
        home, occasion = self._space.encode([incumbent])[0], (key_of(incumbent), names, len(self._offered) // batch)
        if len(self._offered) % RANDOM_EVERY == RANDOM_EVERY - 1:
            neighbours = self._rng.permutation(self._space.neighbours(home, names))
            scattered = self._space.scattered(home, names, 50)
            candidates = np.concatenate([scattered, neighbours] if bold else [neighbours, scattered])
        else:
            if self._ranking[0] != occasion:
                self._ranking = occasion, self._ranked(incumbent, home, names, bold)
            candidates = self._ranking[1]
        # The space is not used up just because all that lies near the incumbent has been tried.
        anywhere = (vector for _ in range(bold) for vector in self._space.scattered(home, names, 300, nearness=0))
        for vector in chain(candidates, anywhere):
            config = self._space.decode(vector)
            if config not in self._results and key_of(config) not in self._offered:
                self._offered.add(key_of(config))
                return config
        return None

    def exclude(self, keys: Collection[str]) -> None:
        self._offered.update(keys)

    def has_untried_neighbour(self, incumbent: Config, names: Collection[str]) -> bool:
        neighbours = self._space.neighbours(self._space.encode([incumbent])[0], names)
        return any(self._space.decode(vector) not in self._results for vector in neighbours)

    def _ranked(self, incumbent: Config, home: Vectors, names: Collection[str], bold: bool) -> Vectors:
        forest = self._model(incumbent)
        candidates = np.concatenate([self._space.neighbours(home, names), self._space.scattered(home, names, 100)])
        contexts = self._rng.permutation(self._contexts)[:CONTEXTS] if self._contexts.size else self._contexts[:1]

        def promise(vectors: Vectors) -> NDArray[np.float64]:
            own = np.repeat(self._space.features(vectors)[:, None], len(contexts), axis=1)
            scores = forest.expected_improvement(np.dstack([own, np.tile(contexts, (len(own), 1, 1))]), 0.0)
            if bold:
                return scores
            return scores / np.sqrt(1 + (np.nan_to_num(vectors, nan=-1) != np.nan_to_num(home, nan=-1)).sum(axis=1))

        scores = np.empty(0)
        for climb in range(CLIMBS + 1):
            if len(candidates) > len(scores):
                scores = np.append(scores, promise(candidates[len(scores) :]))
            order = np.lexsort([self._rng.random(len(scores)), -scores])
            if climb < CLIMBS and len(order):
                candidates = np.concatenate([candidates, self._space.neighbours(candidates[order[0]], names)])
        return candidates[order]

    def _model(self, incumbent: Config) -> Forest:
        """A forest on losses less the incumbent's on the same instance, which removes how hard an instance is."""
        results, (key, size) = self._results, self._fitted_for
        if self._forest is None or key != key_of(incumbent) or len(results) > 1.05 * size:
            self._fitted_for, rival = (key_of(incumbent), len(results)), results.losses(incumbent)
            configs, instances, runs = zip(*[run for run in results if run[1] in rival][-MOST_RUNS:], strict=True)
            features = np.hstack([self._space.features(self._space.encode(configs)), self._contexts[list(instances)]])
            behind = np.array([results.loss(run) - rival[at] for at, run in zip(instances, runs, strict=True)])
            censored = np.array([run.censored for run in runs])
            self._forest = Forest(features, results.tamed(behind), censored, self._rng)
        return self._forest

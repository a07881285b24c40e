"""Many configurations of a space at once, as rows of ConfigSpace's vector form."""

from __future__ import annotations

import functools
from collections.abc import Collection, Sequence

import numpy as np
from ConfigSpace import (
    CategoricalHyperparameter,
    ConfigurationSpace,
    Constant,
    OrdinalHyperparameter,
)
from ConfigSpace.hyperparameters import FloatHyperparameter
from numpy.typing import NDArray

from seasoned.tuning.racing import Config, key_of

Vectors = NDArray[np.float64]  # A row for each configuration, with NaN where a parameter is inactive.

# The distances of a number's neighbours, as shares of its range. Small ones are lost in the noise of a run time.
COARSE, FINE = (0.1, 0.2, 0.4, 0.8), (0.005, 0.02, 0.06, 0.2, 0.6)
LEVELS = 7  # The values of a number, for a search that needs them to be few.


class VectorSpace:
    def __init__(self, space: ConfigurationSpace, rng: np.random.Generator, *, fine: bool = False) -> None:
        self.space, self._rng, self._steps = space, rng, np.array(FINE if fine else COARSE)
        self._parameters = list(space.values())  # Parents come before their children.
        self._defaults = np.array(
            [parameter.to_vector(parameter.default_value) for parameter in self._parameters], float
        )
        self._conditions = [
            (index, condition) for index, name in enumerate(space) for condition in space.parent_conditions_of[name]
        ]
        self._value = functools.lru_cache(4096)(self._look_up)  # ConfigSpace takes far longer than the forest.
        columns = [range(int(p.size)) if isinstance(p, CategoricalHyperparameter) else [-1] for p in self._parameters]
        self._widths, self._categories = list(map(len, columns)), np.concatenate(columns)  # Of `features`.
        self._encoded: dict[str, Vectors] = {}

    def encode(self, configs: Sequence[Config]) -> Vectors:
        """Parameters that a configuration leaves out take their defaults, and inactive ones are ignored."""
        for config in configs:
            if key_of(config) not in self._encoded:
                given = [p.to_vector(config[p.name]) if p.name in config else np.nan for p in self._parameters]
                self._encoded[key_of(config)] = self._settled(np.array([given], float))[0]
        return np.array([self._encoded[key_of(config)] for config in configs])

    def decode(self, vector: Vectors) -> Config:
        active = np.flatnonzero(~np.isnan(vector)).tolist()
        return {self._parameters[index].name: self._value(index, vector[index]) for index in active}

    def complete(self, config: Config) -> Config:
        return self.decode(self.encode([config])[0])

    def neighbours(self, vector: Vectors, names: Collection[str], *, on_grid: bool = False) -> Vectors:
        """Configurations that differ from this one in one active parameter among `names`."""
        found, names = [np.empty((0, len(vector)))], set(names)
        for index, parameter in enumerate(self._parameters):
            if parameter.name in names and not np.isnan(vector[index]) and not isinstance(parameter, Constant):
                if isinstance(parameter, CategoricalHyperparameter | OrdinalHyperparameter):
                    values = np.arange(float(parameter.size))
                else:
                    grid = np.append(np.linspace(0, 1, LEVELS), self._defaults[index])
                    steps = self._steps * self._rng.choice([-1.4, -1, -0.7, 0.7, 1, 1.4], len(self._steps))
                    nearby = grid if on_grid else np.clip(vector[index] + steps, 0, 1)
                    whole = not isinstance(parameter, FloatHyperparameter)
                    values = np.unique(parameter.to_vector(parameter.to_value(nearby)) if whole else nearby)
                changed = np.tile(vector, (len(values), 1))
                changed[:, index] = values
                found.append(changed[np.abs(values - vector[index]) > 1e-9])
        return self._allowed(self._settled(np.concatenate(found)))

    def scattered(self, vector: Vectors, names: Collection[str], count: int, nearness: float = 2) -> Vectors:
        """Random configurations at all distances from this one, from a few changes among `names` to a fresh draw."""
        vectors, rates = np.tile(vector, (count, 1)), self._rng.random(count) ** nearness
        state = np.random.RandomState(self._rng.integers(2**32))
        for index, parameter in enumerate(self._parameters):
            if parameter.name in names:
                redrawn = self._rng.random(count) < rates
                vectors[redrawn, index] = parameter.sample_vector(count, seed=state)[redrawn]
        return self._allowed(self._settled(vectors))

    def features(self, vectors: Vectors) -> NDArray[np.float32]:
        """What the forest splits on: a column for each category, and -1 for an inactive number."""
        values = np.repeat(vectors.astype(np.float32), self._widths, axis=1)
        values[np.isnan(values)] = -1
        return np.where(self._categories < 0, values, values == self._categories)

    def _look_up(self, index: int, position: float) -> object:
        parameter = self._parameters[index]
        listed = getattr(parameter, "choices", getattr(parameter, "sequence", None))
        value = listed[round(position)] if listed else parameter.to_value(position)  # That would turn 1 into 1.0.
        if isinstance(parameter, FloatHyperparameter):
            return float(f"{value:.12g}")  # Or a default would come back with the rounding of its scale.
        return value.item() if isinstance(value, np.generic) else value

    def _settled(self, vectors: Vectors) -> Vectors:
        vectors = np.where(np.isnan(vectors), self._defaults, vectors)
        for index, condition in self._conditions:
            vectors[~condition.satisfied_by_vector_array(vectors.T), index] = np.nan
        return vectors

    def _allowed(self, vectors: Vectors) -> Vectors:
        for clause in self.space.forbidden_clauses:
            vectors = vectors[~clause.is_forbidden_vector_array(vectors.T)]
        return vectors

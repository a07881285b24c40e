"""Models of one column: which is the most accurate, and how far the truth may be from it."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors import Predictor
from seasoned.problem import Floats, Mask
from seasoned.solvers import Clock
from seasoned.surrogates.checks import check_chance
from seasoned.surrogates.limits import Quantity, output_of
from seasoned.surrogates.models import FULL_BATCH_ROWS, MODELS, Fitter, boosted
from seasoned.surrogates.space import Space

FOLDS = 5
RANKING_ROWS = 150  # Models are ranked on as many folds as hold this many rows.
TIE, TOLERABLE = 1.02, 1.25  # Ratios of errors: as good as the best; and worth trying if the best cannot be proved.
LEAST_SPREAD = 0.15  # As a share of the mean error, since the optimizer also seeks where the spread is underrated.
DOUBT = 0.5  # Deviations of the folds' predictions that are added to a margin.


def conformal_quantile(scores: Floats, chance: float) -> float:
    """What a new score stays below with this chance, if it is exchangeable with these."""
    if (rank := math.ceil(round((len(scores) + 1) * check_chance(chance), 9))) > len(scores):
        needed = math.ceil(round(chance / (1 - chance), 9))
        raise InputError(f"{len(scores)} rows cannot vouch for a chance of {chance:g}. Give {needed}, or ask for less.")
    return float(np.partition(scores, rank - 1)[rank - 1])


@dataclass(eq=False)
class Fit:
    """One kind of model on one column, cross-validated. A large table has one fold, whose model is the one used."""

    space: Space
    points: Floats
    values: Floats
    fitter: Fitter
    seed: int
    _folds: list[tuple[Predictor, Floats]] = field(default_factory=list)

    @cached_property
    def held_out(self) -> list[Mask]:
        fold = np.random.default_rng(self.seed).permutation(len(self.points)) % FOLDS
        if len(fold) > FULL_BATCH_ROWS:
            return [(fold == 0) & (np.arange(len(fold)) % (1 + len(fold) // 25_000) == 0)]
        return [fold == each for each in range(FOLDS)]

    def folds(self, count: int = FOLDS) -> list[tuple[Predictor, Floats]]:
        """Each fold's model, with its residuals on the rows that it did not see."""
        for held in self.held_out[len(self._folds) : count]:
            model = self.fitter(self.space, self.points[~held], self.values[~held], self.seed + len(self._folds))
            self._folds.append((model, self.values[held] - self._at(model, self.points[held])))
        return self._folds[:count]

    @cached_property
    def error(self) -> float:
        """The root mean square error on the rows by which models are ranked."""
        residuals = [each for _, each in self.folds(math.ceil(RANKING_ROWS * FOLDS / len(self.points)))]
        return float(np.sqrt(np.mean(np.concatenate(residuals) ** 2)))

    @cached_property
    def predictor(self) -> Predictor:
        if len(self.held_out) == 1:
            return self.folds()[0][0]
        return self.fitter(self.space, self.points, self.values, self.seed + FOLDS)

    @cached_property
    def _calibration(self) -> tuple[Quantity, Floats]:
        """A model of the errors' size, and the residuals in units of it, each from a model that did not see it."""
        points = np.vstack([self.points[held] for held in self.held_out])
        residuals = np.concatenate([each for _, each in self.folds()])
        floor = LEAST_SPREAD * np.abs(residuals).mean() + 1e-12 * np.abs(self.values).max() + 1e-300
        sizes = Fit(self.space, points, np.abs(residuals), _small, self.seed)
        scores = [
            residuals[held] / (np.maximum(np.abs(residuals[held]) - off, 0) + floor)
            for held, (_, off) in zip(sizes.held_out, sizes.folds(), strict=True)
        ]
        return output_of(sizes.predictor) + floor, np.concatenate(scores)

    def margin(self, side: int, chance: float) -> Quantity:
        """How far the truth may be above (1) or below (-1) the prediction, at a point like the rows."""
        spread, scores = self._calibration
        return spread * conformal_quantile(side * scores, chance)

    def extreme(self, x: Floats, side: int, chance: float) -> float:
        """The same limit on the truth, for a point that was chosen by optimizing the predictor.

        Such a point lies where the predictor errs in its favour, and the folds' models, which the optimizer has not
        seen, tend to err the other way. So the limit starts from the farther, and adds the folds' disagreement.
        """
        spread, scores = self._calibration
        votes = np.concatenate([self._at(model, x[None]) for model, _ in self.folds()])
        size = max(spread(self.space.labelled(x[None]))[0], spread.constant)
        margin = size * conformal_quantile(side * scores, chance)
        farther = max(side * votes.mean(), side * self._at(self.predictor, x[None])[0])
        return float(side * (farther + margin + DOUBT * votes.std()))

    def _at(self, model: Predictor, points: Floats) -> Floats:
        return model.predict(self.space.labelled(points))


def _small(space: Space, points: Floats, values: Floats, seed: int) -> Predictor:
    least = max(len(points) // 12, 10)
    return boosted(space, points, values, seed, trees=12, leaves=4, learning_rate=0.2, min_data_in_leaf=least)


def ladder(space: Space, points: Floats, values: Floats, names: list[str], seed: int, clock: Clock) -> dict[str, Fit]:
    """The models of these names, as far as the clock allows."""
    fits: dict[str, Fit] = {}
    for name in names:
        fits[name] = Fit(space, points, values, MODELS[name], seed)
        if fits[name].error <= 1e-6 * values.std() or clock.stopped:  # An exact formula, such as a cost.
            break
    return fits


def worth_trying(fits: dict[str, Fit]) -> list[str]:
    """The most accurate model, and then ever simpler ones that are nearly as good."""
    names, least, chosen = list(fits), min(fit.error for fit in fits.values()), list[str]()
    while names and (best := min(fits[name].error for name in names)) <= TOLERABLE * least:
        chosen.append(next(name for name in names if fits[name].error <= TIE * best))
        names = names[: names.index(chosen[-1])]
    return chosen

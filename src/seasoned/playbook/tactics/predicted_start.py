"""A start from predicted values. The features use neither names nor order, so sizes and names may differ."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from seasoned.features.columns import column_features
from seasoned.playbook.neighbourhood import SEARCHES, Guess
from seasoned.playbook.options import Option
from seasoned.playbook.tactics.protocol import Example, Start
from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats, Mask, Problem

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution

MOST_SAMPLES = 5000  # Columns of one example.
BOOSTING = {
    "objective": "binary",
    "num_leaves": 16,
    "max_depth": 6,
    "learning_rate": 0.15,
    "min_data_in_leaf": 20,
    "lambda_l2": 3.0,
    "max_bin": 63,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}
ROUNDS = 50


@dataclass(frozen=True, eq=False)
class PredictedStart(Start):
    """Boosted trees for the chance that an integer column lies above its lower bound in the optimum."""

    option: ClassVar[Option] = Option("predicted_start", SEARCHES, group=True)
    summary: ClassVar[str] = "Starts from predicted values"
    features: list[str]
    trees: TreeEnsemble

    def __post_init__(self) -> None:
        if isinstance(self.trees, dict):
            object.__setattr__(self, "trees", TreeEnsemble(**self.trees))
        if len(self.features) != self.trees.num_features:
            raise ValueError("the trees and their features do not match")

    @staticmethod
    def observe(example: Example) -> tuple[dict[str, Floats], Mask] | None:
        problem = example.problem
        if example.x is None or not problem.integer.any():
            return None
        raised = (example.x > problem.lower + 0.5)[problem.integer]
        kept = np.random.default_rng(0).permutation(len(raised))[:MOST_SAMPLES]
        return {name: values[kept] for name, values in column_features(problem, example.lp).items()}, raised[kept]

    @classmethod
    def fit(cls, observations: Sequence[tuple[dict[str, Floats], Mask]]) -> Self | None:
        import lightgbm  # Needed to learn, not to solve.

        from seasoned.predictors.importers.lightgbm import from_booster

        names = list(observations[0][0])
        samples = np.vstack([np.column_stack([features[name] for name in names]) for features, _ in observations])
        raised = np.concatenate([labels for _, labels in observations])
        if raised.all() or not raised.any():
            return None
        return cls(names, from_booster(lightgbm.train(BOOSTING, lightgbm.Dataset(samples, raised), ROUNDS)))

    def guess(self, problem: Problem, lp: LpSolution, *, coherent: bool) -> Guess:
        features = column_features(problem, lp)
        chance = np.zeros(problem.num_columns)
        scores = self.trees.predict(np.column_stack([features[name] for name in self.features]))
        chance[problem.integer] = 0.5 + 0.5 * np.tanh(scores / 2)
        raised = (chance > 0.5) | np.isinf(problem.lower)
        values = np.where(raised, np.maximum(lp.x, problem.lower + 1), problem.lower)
        # That a general integer is above its bound does not say where.
        doubts = np.where(raised, np.where(problem.upper - problem.lower <= 1, 1 - chance, 0.5), chance)
        return Guess(np.where(problem.integer, values, lp.x), doubts)

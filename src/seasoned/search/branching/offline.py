"""Branching by a model of the named features, fitted to strong branching on past models."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats
from seasoned.search.branching.features import NAMES, NUM_FEATURES, describe
from seasoned.search.branching.ranking import differences, ranking_weights
from seasoned.search.branching.rule import Rule, node_scores
from seasoned.search.branching.sampling import Sample, collect_samples, pooled
from seasoned.search.native import kernel
from seasoned.search.policy import Trained
from seasoned.search.running import Run
from seasoned.search.scoring import Perceptron, Scorer, compiled, score
from seasoned.solvers import Request

Samples = Sequence[Sequence[Sample]]


@dataclass(frozen=True, eq=False)
class _Scored(Trained):
    model: TreeEnsemble | Perceptron

    def __post_init__(self) -> None:
        compiled(self.model, NUM_FEATURES)

    def attach(self, model: Any, run: Run) -> None:
        BestScore(compiled(self.model, NUM_FEATURES)).attach(model, run)

    @classmethod
    def collect(cls, request: Request) -> list[Sample]:
        return collect_samples(request)


@dataclass(frozen=True, eq=False)
class LinearBranching(_Scored):
    """A linear ranking of the candidates. It needs the fewest samples, and costs the least at a node."""

    model: Perceptron

    @classmethod
    def fit(cls, samples: Samples, seed: int = 0, penalty: float = 30.0, caution: float = 0.0) -> Self:
        """`caution` moves the score that is imitated from the product of the gains, at 0, to the smaller one, at 1."""
        if not (penalty > 0 and 0 <= caution <= 1):
            raise InputError(f"penalty is {penalty} and caution {caution}. Give one above 0, and one from 0 to 1.")
        pairs = [differences(node.features, node_scores(node.gains, caution)) for node in pooled(samples)]
        return cls(Perceptron.linear(ranking_weights(pairs, penalty)))

    @property
    def weights(self) -> dict[str, float]:
        """By the name of the feature."""
        return dict(zip(NAMES, self.model.weights[0][:, 0].tolist(), strict=True))


class ExtraTreesBranching(_Scored):
    """Regression on strong branching's scores with extremely randomized trees (Alvarez et al. 2017)."""

    @classmethod
    def fit(cls, samples: Samples, seed: int = 0, trees: int = 16, depth: int = 7) -> Self:
        """A forest of so many `trees`, of at most this `depth`."""
        from sklearn.ensemble import ExtraTreesRegressor

        from seasoned.predictors import as_predictor

        nodes = pooled(samples)
        forest = ExtraTreesRegressor(trees, max_depth=depth, min_samples_leaf=5, random_state=seed)
        targets = np.concatenate([node.scores - node.scores.mean() for node in nodes])
        core = as_predictor(forest.fit(np.vstack([node.features for node in nodes]), targets)).core
        assert isinstance(core, TreeEnsemble)
        return cls(core)


class LambdaMartBranching(_Scored):
    """Ranking of the candidates by boosted trees, with LambdaMART."""

    @classmethod
    def fit(cls, samples: Samples, seed: int = 0, trees: int = 30, depth: int = 3) -> Self:
        """So many boosted `trees`, of at most this `depth`."""
        import lightgbm

        from seasoned.predictors.importers.lightgbm import from_booster

        nodes, top = pooled(samples), 10
        # A grade is the geometric mean of the two gains, in tenths of the node's best.
        grades = np.concatenate([np.round(top * np.exp2((node.scores - node.scores.max()) / 2)) for node in nodes])
        data = lightgbm.Dataset(
            np.vstack([node.features for node in nodes]), grades, group=[len(node.scores) for node in nodes]
        )
        settings = {"objective": "lambdarank", "label_gain": list(range(top + 1)), "learning_rate": 0.2}
        settings |= {"max_depth": depth, "seed": seed, "num_threads": 1, "verbose": -1}
        return cls(from_booster(lightgbm.train(settings, data, trees)))


class BestScore(Rule):
    """Branches on the candidate with the best score for its features, followed by its column's row of `known`."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.known = scorer, np.zeros((0, 0))

    def choose(self) -> int:
        return _best(self.scip, *self.scorer, self.known)


@kernel
def _best(scip: int, trees: Any, nodes: Any, widths: Any, numbers: Floats, known: Floats) -> int:
    # The scorer comes in parts, since Numba takes some microseconds to type a tuple.
    variables, columns, features = describe(scip)
    if known.shape[1]:
        named, features = features, np.zeros((len(variables), NUM_FEATURES + known.shape[1]))
        for k in range(len(variables)):
            for feature in range(NUM_FEATURES):
                features[k, feature] = named[k, feature]
            for feature in range(known.shape[1] if 0 <= columns[k] < len(known) else 0):  # Pricing adds columns.
                features[k, NUM_FEATURES + feature] = known[columns[k], feature]
    scores, best = np.empty(len(variables)), 0
    score(Scorer(trees, nodes, widths, numbers), features, scores)
    for k in range(len(scores)):
        best = k if scores[k] > scores[best] else best
    return variables[best]

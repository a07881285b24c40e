"""`Selector`: learns from past runs which algorithms to run on an instance, and for how long."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from seasoned import storage
from seasoned.arguments import check_whole
from seasoned.errors import InputError
from seasoned.predictors import TreeEnsemble
from seasoned.selection import forests, neighbours, validation
from seasoned.selection.cases import Cases, Encoding, Floats, Indices, Method, Opinion, complements, records, shares
from seasoned.selection.running import Solved, run
from seasoned.selection.scenario import Scenario, Step, check_objective
from seasoned.selection.schedules import Scheduler

KIND, FORMAT = "selector", 1
METHODS: dict[str, Any] = {
    "forest": forests.Joint,
    "ratios": forests.RatioForest,
    "ranking": forests.Ranking,
    "regression": forests.Regression,
    "pairwise": forests.Pairwise,
    "nearest": neighbours.Nearest,
    "clusters": neighbours.Clusters,
    "single": neighbours.SingleBest,
}
MOST_CASES = 10_000  # Of more, a sample is taken, since a choice takes time for each.
PIECE = 500  # Rows of a table that are judged at a time.
FEATURELESS_PRIOR = 5  # The backup heeds all cases as much as so many of those without features.

Schedule = list[tuple[str, float]]
Rows = Sequence[Mapping[str, Any]]


@dataclass(eq=False)
class Selector:
    """Learns from past runs which algorithms to run on an instance, and for how long.

    Args:
        cutoff: The seconds at which runs are stopped. A run time at or past it, or a missing one, is a time-out.
            Without it, the table holds qualities, and one algorithm is picked.
        method: "auto" for a blend, or one of forest, ratios, ranking, regression, pairwise, nearest, clusters, single.
        schedules: Whether to divide the time. If not, the favourite has the whole cutoff, and there are no presolvers.
        maximize: Whether a larger quality is better.
        seed: Of the models.

    Attributes:
        algorithms_: The columns of the run times.
        presolvers_: Short runs to make before any feature is computed, as (algorithm, seconds).
        steps_: The feature steps that pay for themselves.
        needs_: The features that a choice needs.
        backup_: The favourite when no feature is known.
        weights_: Each method's weight in the blend.
        configs_: Of a selector from `hydra`, the configuration that each algorithm's name stands for.
    """

    cutoff: float | None = None
    method: str = "auto"
    schedules: bool = True
    maximize: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        check_objective(self.cutoff, self.maximize)
        if self.method not in ("auto", *METHODS):
            raise InputError(f"There is no method {self.method!r}. Choose from auto, {', '.join(METHODS)}.")
        self.cutoff, self.seed = self.cutoff and float(self.cutoff), check_whole(self.seed, "seed")
        # Where the algorithms are configurations of one target: those, and the defaults of its parameters.
        self.configs_: dict[str, Any] = {}
        self.defaults_: dict[str, Any] = {}
        self._methods: dict[str, Method] = {}

    def fit(
        self,
        features: Any,
        runtimes: Any,
        feature_cost: Any = None,
        *,
        steps: Mapping[str, Step] | None = None,
        presolved: pd.DataFrame | None = None,
    ) -> Self:
        """Learn from tables with a row for each instance, matched by their index or a column `instance`.

        Returns this selector.

        Args:
            features: A column for each feature. Values may be missing, or text.
            runtimes: A column for each algorithm.
            feature_cost: The seconds that the features took: one number, one for each instance, or a column a step.
            steps: The groups in which features are computed, by name.
            presolved: For each step, whether it solved the instance.
        """
        scenario = Scenario.of(
            features,
            runtimes,
            feature_cost,
            cutoff=self.cutoff,
            maximize=self.maximize,
            steps=steps,
            presolved=presolved,
        )
        rng = np.random.default_rng(self.seed)
        if len(scenario.runtimes) > MOST_CASES:
            scenario = scenario.rows(rng.permutation(len(scenario.runtimes)) < MOST_CASES)
        self.algorithms_, self.features_ = list(scenario.runtimes), list(scenario.features)
        self.steps_ = validation.choose_steps(scenario, rng)
        if (left := ~scenario.presolved[self.steps_].to_numpy().any(axis=1)).any():
            scenario = scenario.rows(left)
        self._cases, self._encoding = cases, _ = Cases.of(scenario, self.steps_)
        names = METHODS if self.method == "auto" else [self.method]
        self._methods = {name: METHODS[name].fit(cases, rng) for name in names}

        rows = validation.held_out_rows(len(cases), rng)
        opinions = {name: self._opinion(name, cases.features[rows], rows) for name in self._methods}
        self.weights_ = validation.weigh_methods(cases, rows, opinions)
        self._methods = {name: self._methods[name] for name in [*self.weights_, *self._judges]}
        self._reserved, self._presolvers = 1.0, []
        if self.cutoff and self.schedules:
            blend = self._blend(opinions)
            self._reserved, losses = validation.choose_reserved(cases, rows, blend.scores.argmin(1), blend.likeness)
            self._presolvers = validation.choose_presolvers(cases.costs[rows], losses)
        return self._ready()

    def schedule(self, features: Any, spent: float | None = None) -> Schedule:
        """What to run on one instance after `presolvers_` and the features, until an algorithm solves it.

        `spent` is the seconds that the features took. Without it, the last entry still includes them.
        """
        if spent is not None and not (isinstance(spent, Real) and spent >= 0):
            raise InputError(f"spent is {spent!r}. Give the seconds that the features took, or leave it out.")
        return self.schedule_all([features], None if spent is None else np.array([spent]))[0]

    def schedule_all(self, table: Any, spent: Floats | None = None) -> list[Schedule]:
        """A schedule for each row of a table. `spent` has the seconds that each row's features took."""
        spent = None if spent is None else np.asarray(spent, float)
        return [
            schedule
            for start, rows in self._pieces(table)
            for schedule in self._schedules(rows, None if spent is None else spent[start : start + PIECE])
        ]

    def rank(self, features: Any) -> list[str]:
        """All algorithms, the favourite for this instance first."""
        scores, _ = self._judge([self._row(features)])
        return [self.algorithms_[place] for place in scores[0].argsort(kind="stable")]

    def predict(self, table: Any) -> list[str]:
        """The favourite for each row of a table."""
        return [self.algorithms_[best] for _, rows in self._pieces(table) for best in self._judge(rows)[0].argmin(1)]

    def portfolio(self, features: Any, cores: int) -> list[str]:
        """Algorithms to run side by side on one instance: the favourite, and those that best make up for it."""
        return self.portfolio_all([features], cores)[0]

    def portfolio_all(self, table: Any, cores: int) -> list[list[str]]:
        """A portfolio for each row of a table."""
        check_whole(cores, "cores", 1)
        return [
            [self.algorithms_[place] for place in complements(self._cases.costs, weights, scores.argmin(), cores)]
            for _, rows in self._pieces(table)
            for scores, weights in zip(*self._judge(rows), strict=True)
        ]

    def run(self, instance: Any, programs: Any, features: Any = None, *, cores: int = 1) -> Solved:
        """Solve an instance. `programs` has a command or a `function(instance)` for each algorithm's name.

        `features` is the instance's, or a function that computes them. Without them, they are read from its file.
        """
        self._check_fitted()
        return run(self, instance, programs, features, check_whole(cores, "cores", 1))

    def save(self, path: storage.PathLike) -> None:
        """Write the selector to a file that `seasoned.load` opens. It holds no commands."""
        self._check_fitted()
        methods = {name: asdict(method) | {"cases": None} for name, method in self._methods.items()}  # type: ignore[call-overload]
        parts = {"settings": asdict(self), "cases": asdict(self._cases), "encoding": asdict(self._encoding)}
        learned = {name.strip("_"): getattr(self, name) for name in _SAVED}
        storage.save(path, KIND, FORMAT, {**parts, **learned, "methods": methods})

    @classmethod
    def load(cls, path: storage.PathLike) -> Selector:
        """Open a selector that `save` wrote."""

        def build(saved: dict[str, Any]) -> Selector:
            selector = cls(**saved["settings"])
            for name, kind in _SAVED.items():
                setattr(selector, name, kind(saved[name.strip("_")]))
            selector._cases, selector._encoding = Cases(**saved["cases"]), Encoding(**saved["encoding"])
            for name, parts in saved["methods"].items():
                trees = {"trees": TreeEnsemble(**parts["trees"])} if "trees" in parts else {}
                selector._methods[name] = METHODS[name](**parts | trees | {"cases": selector._cases})
            times = [selector._reserved, 1 - sum(time for _, time in selector._presolvers)]
            if len(selector.algorithms_) != selector._cases.costs.shape[1] or not all(0 < time <= 1 for time in times):
                raise ValueError("its parts do not fit together")
            return selector._ready()

        return storage.load(path, KIND, FORMAT, build)

    def _ready(self) -> Self:
        cases = self._cases
        self._scheduler = Scheduler(cases.costs, self._presolvers)
        self._fallback = shares(cases.featureless + FEATURELESS_PRIOR / len(cases))
        self.presolvers_ = self._named(self._presolvers)
        self.needs_ = self._encoding.names
        self.backup_ = self.predict([dict.fromkeys(self.needs_)])[0]  # It also builds what each choice will need.
        return self

    @property
    def _judges(self) -> list[str]:
        """The methods that say which cases are alike. Forests know best, since they have seen the run times."""
        joint = [name for name, method in self._methods.items() if isinstance(method, forests.Joint)]
        return joint or list(self._methods)

    def _opinion(self, name: str, features: Floats, held_out: Indices | None = None) -> Opinion:
        """Only a judge's likeness is kept, since it has a number for each pair of an instance and a case."""
        opinion = self._methods[name].opinion(features, held_out)
        return opinion if name in self._judges else Opinion(opinion.scores)

    def _blend(self, opinions: Mapping[str, Opinion]) -> Opinion:
        """Scores have no common unit, so each method's are standardized on each instance."""
        scores = np.array([opinions[name].scores for name in self.weights_])
        scores = (scores - scores.mean(axis=2, keepdims=True)) / (scores.std(axis=2, keepdims=True) + 1e-12)
        alike = [likeness for name in self._judges if (likeness := opinions[name].likeness) is not None]
        blended = np.tensordot(list(self.weights_.values()), scores, 1)
        return Opinion(blended, np.mean(alike, axis=0) if alike else None)

    def _schedules(self, rows: Rows, spent: Floats | None) -> list[Schedule]:
        scores, weights = self._judge(rows)
        order, slices = scores.argmin(axis=1)[:, None], np.ones((len(scores), 1))
        if self.cutoff is None:
            return [[(self.algorithms_[best], math.inf)] for best in order[:, 0]]
        if self._reserved < 1:
            order, slices = self._scheduler.plan(weights, order[:, 0], self._reserved)
        whole = 1 - sum(time for _, time in self._presolvers)
        used = weights @ self._cases.feature_cost if spent is None else spent / self.cutoff
        last = np.arange(len(slices)), np.count_nonzero(slices > 1e-9, axis=1) - 1
        slices = slices * np.maximum(whole - used, 0)[:, None]
        if spent is None:
            slices[last] += np.minimum(used, whole)
        return [self._named(list(zip(*row, strict=True))) for row in zip(order, slices.tolist(), strict=True)]

    def _pieces(self, table: Any) -> list[tuple[int, Rows]]:
        rows = [self._row(row) for row in (records(table) if isinstance(table, pd.DataFrame) else table)]
        return [(start, rows[start : start + PIECE]) for start in range(0, len(rows), PIECE)]

    def _judge(self, rows: Rows) -> tuple[Floats, Floats]:
        """The scores of the algorithms, and the weights of the cases."""
        features, featureless = self._encoding(rows)
        blend = self._blend({name: self._opinion(name, features) for name in self._methods})
        likeness = np.ones((len(features), len(self._cases))) if blend.likeness is None else blend.likeness
        scores, weights = blend.scores, self._scheduler.weights(likeness)
        scores[featureless], weights[featureless] = self._fallback @ self._cases.costs, self._fallback
        return scores, weights

    def _row(self, features: Any) -> dict[str, Any]:
        self._check_fitted()
        if isinstance(features, pd.DataFrame) and len(features) == 1:
            features = features.iloc[0]
        if features is None:
            return dict.fromkeys(self.features_)
        if isinstance(features, pd.Series):
            return dict(zip(map(str, features.index.tolist()), features.tolist(), strict=True))
        if isinstance(features, Mapping):
            return {str(name): value for name, value in features.items()}
        if np.shape(features) != (len(self.features_),):
            raise InputError(
                f"The features have shape {np.shape(features)}. Give one instance's, by name or as a row of "
                f"{len(self.features_)}."
            )
        return dict(zip(self.features_, features, strict=True))

    def _named(self, runs: Sequence[tuple[int, float]]) -> Schedule:
        return [(self.algorithms_[place], time * (self.cutoff or math.inf)) for place, time in runs if time > 1e-9]

    def _check_fitted(self) -> None:
        if not self._methods:
            raise InputError("This selector is not fitted. Call its fit first.")


_SAVED = {
    **dict.fromkeys(["algorithms_", "features_", "steps_", "_presolvers"], list),
    **dict.fromkeys(["weights_", "configs_", "defaults_"], dict),
    "_reserved": float,
}

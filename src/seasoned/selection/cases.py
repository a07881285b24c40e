"""Past instances as the arrays that the methods read."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from seasoned import tables
from seasoned.errors import InputError
from seasoned.selection.scenario import FAILURES, Scenario
from seasoned.storage import checked_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

QUANTILES = np.linspace(0, 1, 129)
MISSING = -0.25
MOST_CATEGORIES = 20
WHOLE = re.compile(r"^(-?\d+)\.0$")


@dataclass(frozen=True, eq=False)
class Encoding:
    """Each feature becomes its quantile among past instances, so that neither units nor outliers matter."""

    columns: Sequence[tuple[str, str | None]]  # A feature, and if it is text, the value that the column tells of.
    quantiles: Floats
    fill: Floats  # For a missing value.

    def __post_init__(self) -> None:
        checked_array(self.quantiles, np.float64, (len(self.columns), len(QUANTILES)))
        checked_array(self.fill, np.float64, (len(self.columns),))

    @classmethod
    def fit(cls, features: pd.DataFrame) -> Encoding:
        columns: list[tuple[str, str | None]] = []
        for name, column in features.items():
            if pd.api.types.is_numeric_dtype(column):
                columns.append((str(name), None))
            else:
                counts = pd.Series(map(_label, column)).value_counts()[:MOST_CATEGORIES]
                columns += [(str(name), value) for value in counts.index[counts > 1]]
        raw = pd.DataFrame(_raw(columns, records(features)))
        raw = raw.loc[:, raw.nunique(dropna=False) > 1]
        # That a feature is missing says something only if it was missing before.
        fill = np.where(raw.isna().any(), MISSING, 0.5)
        return cls([columns[place] for place in raw], raw.quantile(QUANTILES).to_numpy(float).T.copy(), fill)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name, _ in self.columns))

    def __call__(self, rows: Sequence[Mapping[str, Any]]) -> tuple[Floats, NDArray[np.bool_]]:
        """The encoded rows, and which of them have no feature at all. The first column is constant: trees need one."""
        raw = _raw(self.columns, rows)
        ranks = np.zeros((len(rows), 1 + len(self.columns)))
        for place, (values, known) in enumerate(zip(raw.T, self.quantiles, strict=True), 1):
            ranks[:, place] = np.interp(values, known, QUANTILES)
        ranks[:, 1:] = np.where(np.isnan(raw), self.fill, ranks[:, 1:])
        return ranks, np.isfinite(raw).sum(axis=1) == 0


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records") or [{}] * len(table)  # It may have no columns.


def _raw(columns: Sequence[tuple[str, str | None]], rows: Sequence[Mapping[str, Any]]) -> Floats:
    def number(row: Mapping[str, Any], name: str, category: str | None) -> float:
        try:
            value = row[name]
            if _is_missing(value):
                return np.nan
            if category is None:
                return _read(value) if isinstance(value, str) else float(value)
            return np.nan if (label := _label(value)) is None else label == _label(category)
        except KeyError:
            raise InputError(f"The feature {name} is not given. Give it, as NaN if it is unknown.") from None
        except (TypeError, ValueError):
            raise InputError(f"The feature {name} is {value!r}. Give a number, or NaN if it is unknown.") from None

    raw = np.array([[number(row, *column) for column in columns] for row in rows], float)
    return np.clip(raw, -1e300, 1e300).reshape(len(rows), len(columns))


def _is_missing(value: Any) -> bool:
    return value is None or value is pd.NA or value != value


def _label(value: Any) -> str | None:
    """A category, however it is spelt. In a row that also has fractions, pandas turns the category 7 into 7.0."""
    return None if _is_missing(value) else WHOLE.sub(r"\1", str(value).strip().casefold()) or None


@lru_cache(4096)
def _read(text: str) -> float:
    """A number that is given as text, such as 1,5, true or n/a, read as those of the past instances were."""
    try:
        return float(text)
    except ValueError:
        return float(tables.read_table(pd.DataFrame([text]), missing=FAILURES).to_numpy()[0, 0])


@dataclass(frozen=True, eq=False)
class Cases:
    """A row for each past instance. Times are in cutoffs."""

    features: Floats
    featureless: NDArray[np.bool_]
    costs: Floats  # PAR10, or how far a quality is from the instance's best, in units of the mean such distance.
    feature_cost: Floats
    timed: bool

    def __post_init__(self) -> None:
        count = len(checked_array(self.features, np.float64, (None, None)))
        checked_array(self.featureless, np.bool_, (count,))
        checked_array(self.costs, np.float64, (count, None))
        checked_array(self.feature_cost, np.float64, (count,))

    @classmethod
    def of(cls, scenario: Scenario, steps: Sequence[str]) -> tuple[Cases, Encoding]:
        features = scenario.features_of(steps)
        encoding = Encoding.fit(features)
        costs = scenario.costs
        if scenario.cutoff is None:
            costs = costs - costs.min(axis=1, keepdims=True)
        costs = costs / (scenario.cutoff or costs.mean() or 1)
        spent = scenario.feature_cost[list(steps)].to_numpy().sum(axis=1) / (scenario.cutoff or np.inf)
        return cls(*encoding(records(features)), costs, spent, scenario.cutoff is not None), encoding

    def __len__(self) -> int:
        return len(self.costs)

    @cached_property
    def logs(self) -> Floats:
        """Costs on a scale where a few time-outs do not drown all else. Tiny ones all look alike."""
        return np.log(self.costs + (0.002 if self.timed else 0.1))


@dataclass(frozen=True)
class Opinion:
    """For each instance asked about: a score for each algorithm, lower if better, and how like it each case is."""

    scores: Floats
    likeness: Floats | None = None


class Method(Protocol):
    """One way to choose. It is a dataclass of the `cases` and its own arrays, which are what is saved."""

    @classmethod
    def fit(cls, cases: Cases, rng: np.random.Generator) -> Self: ...

    def opinion(self, features: Floats, held_out: Indices | None = None) -> Opinion:
        """Where the rows are cases themselves, `held_out` says which, and their own results are not used."""


def shares(weights: NDArray[Any]) -> Floats:
    """Rows that add up to one. A row of zeros becomes even."""
    weights = weights + 1e-30
    return weights / weights.sum(axis=-1, keepdims=True)


def complements(costs: Floats, weights: Floats, first: int, count: int) -> list[int]:
    """A parallel portfolio: each further algorithm lowers the weighted cost of the best of them the most."""
    chosen = [first]
    while len(chosen) < min(count, costs.shape[1]):
        together = weights @ (np.minimum(costs, costs[:, chosen].min(axis=1, keepdims=True)) + 1e-9 * costs)
        together[chosen] = np.inf
        chosen.append(int(together.argmin()))
    return chosen

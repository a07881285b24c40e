"""What selection learns from: the features of past instances, and how each algorithm did on them."""

from __future__ import annotations

import logging
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from seasoned import tables
from seasoned.errors import InputError
from seasoned.tuning.instances import by_name, instance_column, rows_named, without_bookkeeping
from seasoned.tuning.qualities import check_maximize

logger = logging.getLogger("seasoned")

ONE_STEP, COSTS = "features", "feature_cost"
FAILURES = (
    *("timeout", "time out", "time-out", "timed out", "time limit", "to", "t/o", "tl", "dnf", "unsolved", "unknown"),
    *("memout", "mo", "oom", "crash", "crashed", "error", "fail", "failed", "other", "not_applicable"),
)
PENALTY = 10  # A time-out costs so many cutoffs.


@dataclass(frozen=True)
class Step:
    """Features that are computed together, and the steps that have to come first."""

    features: Sequence[str]
    requires: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Scenario:
    """Past instances, as tables with a row for each. Make one with `of`, `read_tables` or `read_aslib`.

    Attributes:
        features: A column for each feature.
        runtimes: A column for each algorithm, with NaN where a run failed. Without a cutoff, these are qualities.
        cutoff: The seconds at which runs were stopped.
        maximize: Whether a larger quality is better.
        steps: The groups in which features are computed, by name.
        feature_cost: The seconds of each step.
        presolved: Whether each step solved the instance.
        folds: The fold of each instance, where the scenario has its own.
    """

    features: pd.DataFrame
    runtimes: pd.DataFrame
    cutoff: float | None
    maximize: bool
    steps: Mapping[str, Step]
    feature_cost: pd.DataFrame
    presolved: pd.DataFrame
    folds: pd.Series | None = None

    @classmethod
    def of(
        cls,
        features: Any,
        runtimes: Any,
        feature_cost: Any = None,
        *,
        cutoff: float | None,
        maximize: bool = False,
        steps: Mapping[str, Step] | None = None,
        presolved: pd.DataFrame | None = None,
    ) -> Scenario:
        """Check the tables, and match their rows by the index. The arguments are those of `Selector` and its `fit`."""
        check_objective(cutoff, maximize)
        index = next((table.index for table in (runtimes, features) if isinstance(table, pd.DataFrame)), None)
        runtimes = _frame(runtimes, "runtimes", index)
        rows, key = runtimes.index, instance_column(runtimes)
        if key is not None and _numbered(rows) and runtimes[key].dtype.kind != "f":
            runtimes = without_bookkeeping(runtimes.set_index(key))
        runtimes = _numbers(runtimes, "runtimes", signed=cutoff is None)
        runtimes = runtimes.where(runtimes.abs() < (cutoff or math.inf))
        if not runtimes.notna().to_numpy().any():
            remedy = f"Give the times and the cutoff of {cutoff} in one unit" if cutoff else "Give finite qualities"
            raise InputError(f"runtimes: no run succeeded, so there is nothing to learn from. {remedy}.")

        def matched(table: Any, name: str) -> pd.DataFrame:
            """By the names of instances if both tables have them, and else by the index that `runtimes` came with."""
            table, labels = _frame(table, name, rows), runtimes.index
            if (keyed := by_name(table, labels)) is not None and _numbered(table.index) and not _numbered(labels):
                table = keyed
            elif _numbered(table.index):
                labels = rows
            return _matched(table, labels, name).set_axis(runtimes.index)

        features = matched(features, "features")
        if feature_cost is None or isinstance(feature_cost, Real):
            feature_cost = np.full(len(runtimes), feature_cost or 0.0)
        costs = _numbers(matched(feature_cost, COSTS), COSTS)
        costs = costs.fillna(0.0).clip(upper=cutoff)
        if steps and not (isinstance(steps, Mapping) and all(isinstance(step, Step) for step in steps.values())):
            raise InputError("steps has to be a mapping from each step's name to a Step. Give that, or leave it out.")
        if not (steps := steps or _steps_by_prefix(list(features), list(costs))):
            steps, costs = {ONE_STEP: Step(list(features))}, costs.sum(axis=1).to_frame(ONE_STEP)
        named = {*costs.columns[costs.any()], *(name for step in steps.values() for name in step.requires)}
        if unknown := named - set(steps):
            raise InputError(f"There is no feature step {min(unknown)}. Name costs and steps from {', '.join(steps)}.")
        costs = costs.reindex(columns=list(steps), fill_value=0.0)
        presolved = (pd.DataFrame() if presolved is None else presolved).reindex_like(costs).eq(True)
        return cls(features, runtimes, cutoff, maximize, steps, costs, presolved)

    @property
    def costs(self) -> np.ndarray:
        """PAR10, or qualities to minimize. There a failure trails the instance's worst as far as that does its best."""
        if self.cutoff:
            return self.runtimes.fillna(PENALTY * self.cutoff).to_numpy()
        values = -self.runtimes if self.maximize else self.runtimes
        worst, best = values.max(axis=1), values.min(axis=1)
        behind = (worst - best).where(worst > best, (worst - best).mean() or 1)
        return values.T.fillna((worst + behind).fillna(worst.max())).T.to_numpy()

    def rows(self, which: np.ndarray) -> Scenario:
        """The scenario of the instances that a mask picks."""
        parts = {name: getattr(self, name)[which] for name in ("features", "runtimes", "feature_cost", "presolved")}
        return replace(self, **parts, folds=None)

    def needed_for(self, steps: Collection[str]) -> list[str]:
        """These steps, and all that they require."""
        found = set(steps)
        while more := {name for step in found for name in self.steps[step].requires} - found:
            found |= more
        return [name for name in self.steps if name in found]

    def features_of(self, steps: Collection[str]) -> pd.DataFrame:
        """The columns of the features that these steps give."""
        return self.features.loc[:, self.features.columns.isin([f for s in steps for f in self.steps[s].features])]


def check_objective(cutoff: float | None, maximize: bool) -> None:
    if cutoff is not None and not (isinstance(cutoff, Real) and 0 < cutoff < math.inf):
        raise InputError(f"cutoff is {cutoff!r}. Give the seconds at which runs were stopped, or none for qualities.")
    check_maximize(maximize)
    if cutoff is not None and maximize:
        raise InputError("Run times are minimized. Leave out the cutoff to maximize a quality.")


def by_algorithm(results: pd.Series, algorithms: pd.Series, failed: float) -> pd.DataFrame:
    """From a row for each run to a column for each algorithm. Repeated runs give their median."""
    medians = results.fillna(failed).groupby([results.index, algorithms.to_numpy()]).median().unstack()
    if absent := int(medians.isna().to_numpy().sum()):
        logger.warning("%d pairs of an instance and an algorithm have no run. They count as failures.", absent)
    return medians


def _frame(table: Any, name: str, index: pd.Index | None) -> pd.DataFrame:
    """An array has no labels, so its rows are taken to be those of the `index`."""
    try:
        labels = index if isinstance(table, np.ndarray | list) else None
        frame = pd.DataFrame(pd.Series(table) if isinstance(table, Mapping) and name == COSTS else table, labels)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is no table with a row for each instance ({error}). Give a DataFrame.") from None
    if not frame.size:
        raise InputError(f"{name} is empty. Give a DataFrame with a row for each instance.")
    # Algorithms keep their labels, so that a choice can be looked up in the user's own table.
    frame = frame.rename(columns=lambda label: label if name == "runtimes" and type(label) is int else str(label))
    return tables.read_table(frame, missing=FAILURES)


def _numbers(table: pd.DataFrame, name: str, *, signed: bool = False) -> pd.DataFrame:
    if len(text := table.select_dtypes(exclude="number").columns):
        raise InputError(
            f"{name}: the column {text[0]} holds no numbers. Drop it, or head it `instance` if it names them."
        )
    table = table.apply(lambda column: column.dt.total_seconds() if column.dtype.kind == "m" else column).astype(float)
    if not signed and len(places := np.argwhere(table.to_numpy() < 0)):
        row, column = table.index[places[0, 0]], table.columns[places[0, 1]]
        raise InputError(f"{name}: {column} has a negative time on {row}. Leave it empty if that run failed.")
    return table


def _numbered(index: pd.Index) -> bool:
    """Whether it may hold no more than the numbers that pandas gives to rows."""
    return index.name is None and index.dtype.kind == "i"


def _matched(table: pd.DataFrame, instances: pd.Index, name: str) -> pd.DataFrame:
    if table.index.equals(instances):
        return table
    if not table.index.isin(instances).any():
        if (named := rows_named(table, instances)) is not None:
            return named
        raise InputError(
            f"{name} and runtimes share no instance: one has {table.index[0]!r}, the other {instances[0]!r}. "
            "Name the instances alike in both."
        )
    if table.index.has_duplicates:
        raise InputError(f"{name}: the instance {table.index[table.index.duplicated()][0]} has two rows. Keep one.")
    if len(absent := instances.difference(table.index)):
        logger.warning(
            "%s has no row for %d instances, such as %s. They count as missing.", name, len(absent), absent[0]
        )
    return table.reindex(instances)


def _steps_by_prefix(features: Collection[str], steps: Sequence[str]) -> dict[str, Step]:
    """Our own features are named `step.feature`, and their costs by the step. Each step builds on those before it."""
    found = {
        step: Step([name for name in features if name.startswith(f"{step}.")], steps[:place])
        for place, step in enumerate(steps)
    }
    return found if sum(len(step.features) for step in found.values()) == len(features) else {}

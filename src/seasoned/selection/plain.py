"""Reads a scenario from plain tables."""

from __future__ import annotations

import math
from collections.abc import Collection

import pandas as pd

from seasoned import tables
from seasoned.errors import InputError
from seasoned.selection.scenario import FAILURES, Scenario, by_algorithm
from seasoned.storage import PathLike
from seasoned.tuning.instances import read_by_instance

STATUS_COLUMNS = ("status", "runstatus", "result", "outcome", "solved", "success")
SUCCESSES = ("ok", "solved", "success", "done", "true", "optimal", "infeasible", "sat", "unsat")


def read_tables(
    features: PathLike,
    runtimes: PathLike,
    feature_cost: PathLike | None = None,
    *,
    cutoff: float | None,
    maximize: bool = False,
) -> Scenario:
    """The scenario in CSV files or workbooks. A column headed `instance`, or else the first, names their rows.

    Args:
        features: A column for each feature.
        runtimes: A column for each algorithm; or a row for each run, with `algorithm`, the result, and maybe `status`.
        feature_cost: The seconds that the features took.
        cutoff: The seconds at which runs were stopped, or None if the results are qualities.
        maximize: Whether a larger quality is better.
    """
    runs, failed = read_by_instance(runtimes, FAILURES), -math.inf if maximize else math.inf
    if algorithm := _column(runs, ("algorithm", "solver")):
        runs = by_algorithm(_results(runtimes, runs, algorithm), runs[algorithm].astype(str), failed)
    costs = None if feature_cost is None else read_by_instance(feature_cost)
    values = read_by_instance(features, FAILURES)
    try:
        return Scenario.of(values, runs, costs, cutoff=cutoff, maximize=maximize)
    except InputError as error:
        paths = " and ".join(str(path) for path in (features, runtimes, feature_cost) if path)
        raise InputError(f"{paths}: {error}") from None


def read_features(path: PathLike, names: Collection[str]) -> pd.DataFrame:
    """These features of new instances, however their names are spelt this time."""
    table = read_by_instance(path, FAILURES)
    if any(name.startswith("syntactic.") for name in table):  # Our own tables leave out what could not be measured.
        return table.reindex(columns=list(names))
    return table[[tables.find_column(table, name) for name in names]].set_axis(list(names), axis=1)


def _column(table: pd.DataFrame, names: Collection[str]) -> str | None:
    return next((column for column in table if tables.folded(column) in names), None)


def _results(path: PathLike, runs: pd.DataFrame, algorithm: str) -> pd.Series:
    """Of a table with a row for each run. NaN where it failed."""
    if runs[algorithm].isna().any():
        raise InputError(f"{path}: a run on {runs[algorithm].isna().idxmax()} has no algorithm. Name it.")
    status = _column(runs.select_dtypes(exclude="number"), STATUS_COLUMNS)
    values = [name for name in runs.select_dtypes("number") if name != algorithm]
    if len(values) != 1:
        raise InputError(f"{path}: the results may be in {' or '.join(values) or 'no column'}. Keep one such column.")
    results = runs[values[0]].astype(float)
    if status:
        said = runs[status].astype("string").fillna("failed").str.lower()
        if len(unknown := said[~said.isin([*SUCCESSES, *FAILURES, "false"])]):
            raise InputError(f"{path}: the status {unknown.iloc[0]!r} is unknown. Write ok, timeout or crash.")
        results = results.where(said.isin(SUCCESSES))
    return results

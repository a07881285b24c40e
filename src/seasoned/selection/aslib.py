"""Reads a scenario of the Algorithm Selection Library (Bischl et al. 2016)."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from seasoned.errors import InputError
from seasoned.selection.arff import read_arff
from seasoned.selection.scenario import Scenario, Step, by_algorithm
from seasoned.storage import PathLike, read_text, unreadable

INSTANCE = "instance_id"
NOTHING = ("", "~", "null", "?")


@dataclass(frozen=True)
class _Description:
    measure: str
    cutoff: float | None  # None for a quality.
    maximize: bool
    steps: dict[str, Step]


def read_aslib(folder: PathLike) -> Scenario:
    """The scenario in an ASlib folder, with its feature steps, their costs and its folds.

    The first performance measure counts. Repetitions of a run give their median, with failures as the worst.
    """
    folder = Path(folder)
    if folder.name == "description.txt":
        folder = folder.parent
    try:
        folder.stat()
    except OSError as error:
        raise unreadable(folder, error) from None
    if not folder.is_dir():
        raise InputError(f"{folder}: this is no folder. Name an ASlib scenario's folder, or two tables.")
    with _blaming(path := folder / "description.txt"):
        about = _description(read_text(path))
    with _blaming(path := folder / "algorithm_runs.arff"):
        runtimes = _runtimes(_table(path), about)
    with _blaming(path := folder / "feature_values.arff"):
        features = _means(_table(path))
    costs = presolved = folds = None
    if about.cutoff and (path := folder / "feature_costs.arff").exists():
        costs = _means(_table(path)).filter(list(about.steps))
    if about.cutoff and (path := folder / "feature_runstatus.arff").exists():
        presolved = _table(path).eq("presolved").groupby(INSTANCE).all()
    if (path := folder / "cv.arff").exists():
        with _blaming(path):
            folds = _table(path)["fold"].astype(float).groupby(INSTANCE).first().reindex(runtimes.index)
    try:
        scenario = Scenario.of(
            features,
            runtimes,
            costs,
            cutoff=about.cutoff,
            maximize=about.maximize,
            steps=about.steps,
            presolved=presolved,
        )
    except InputError as error:
        raise InputError(f"{folder}: {error}") from None
    return replace(scenario, folds=folds)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (yaml.YAMLError, LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())[:200]
        raise InputError(f"{path}: not as in an ASlib scenario ({cause}). Compare it with ASlib's format.") from None


def _description(text: str) -> _Description:
    # This loader leaves every name as text, and has no merge keys, by which a few lines can fill the memory.
    about = yaml.load(text, yaml.BaseLoader)

    def first(key: str, *choices: str) -> str:
        value = "".join(_names(about[key])[:1]).lower()
        if choices and value not in choices:
            raise ValueError(f"{key} is {value!r}, not {' or '.join(choices)}")
        return value

    timed = first("performance_type", "runtime", "solution_quality") == "runtime"
    steps = about["feature_steps"].items()
    return _Description(
        first("performance_measures"),
        float(first("algorithm_cutoff_time")) if timed else None,
        not timed and first("maximize", "true", "false", "yes", "no") in ("true", "yes"),
        {name: Step(_names(step["provides"]), _names(step.get("requires", ""))) for name, step in steps},
    )


def _names(given: Any) -> list[str]:
    """One name may stand without its list."""
    names = given if isinstance(given, list) else [] if given in NOTHING else [given]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("more than a list of names stands where one belongs")
    return names


def _table(path: Path) -> pd.DataFrame:
    """Indexed by the instance, and without the repetition."""
    table = read_arff(path)
    if table.shape[1] < 3 or table.iloc[:, 0].isna().any():
        raise InputError(f"{path}: each row needs its instance, its repetition and a value. Restore the file.")
    return table.iloc[:, 2:].set_axis(pd.Index(table.iloc[:, 0], name=INSTANCE))


def _runtimes(runs: pd.DataFrame, about: _Description) -> pd.DataFrame:
    runs = runs.rename(columns=str.lower)
    if runs.columns.has_duplicates:
        raise ValueError("two attributes have one name")
    # Some scenarios call their only measure by another name in this file.
    measures = runs.columns.drop(["algorithm", "runstatus"], errors="ignore")
    results = runs[measures[0] if len(measures) == 1 else about.measure].astype(float)
    if about.cutoff:  # A run that was stopped can still have reached a quality, but has no time.
        results = results.where(runs["runstatus"].str.lower() == "ok")
    return by_algorithm(results, runs["algorithm"], -math.inf if about.maximize else math.inf)


def _means(table: pd.DataFrame) -> pd.DataFrame:
    """Over the repetitions. Text has no mean, and takes its first value."""
    groups = table.groupby(INSTANCE)
    means = groups.mean(numeric_only=True)
    return pd.concat([means, groups.first().drop(columns=means.columns)], axis=1)[table.columns]

"""Tells the results of a run from its inputs, where the user has not said which a column is."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from seasoned.surrogates.formulas import is_categorical
from seasoned.surrogates.models import MODELS
from seasoned.surrogates.outcomes import Fit
from seasoned.surrogates.space import Space

RESULT = re.compile(
    r"(?<![a-z])(cost|yield|waste|scrap|defect|reject|emission|co2|profit|revenue|loss|error|score|quality|strength"
    r"|efficiency|output|result|outcome|latency|throughput|run ?time|(im)?purity|consumption|energy|conversion"
    r"|shrinkage|failure|wear|accuracy|passed|failed|defective|rejected|accepted|success)s?(?![a-z])",
    re.IGNORECASE,
)
MOST_ROWS, MOST_SUSPECTS = 600, 20
# Shares of a column's variance that the inputs explain: enough beside its name, and enough beside its place.
EXPLAINED, DETERMINED = 0.5, 0.9


def unnamed_results(table: pd.DataFrame, predicted: Collection[str], settled: Collection[str]) -> list[str]:
    """The columns that follow from the inputs, and that are either named like results or stand with them at the end.

    Neither sign is enough alone: a cost may be an input, and inputs that were varied together explain each other.
    """
    open_ = [name for name in table if name not in predicted and name not in settled]
    first = min((table.columns.get_loc(name) for name in predicted), default=0)
    last = [name for name in open_ if table.columns.get_loc(name) > first][: MOST_SUSPECTS + 1]
    if len(last) > min(first, MOST_SUSPECTS):
        last = []
    called = [name for name in open_ if RESULT.search(name)][:MOST_SUSPECTS]
    others = table.drop(columns=[*predicted, *called])
    found = [name for name in called if explained(table[name], others) >= EXPLAINED]
    last = [name for name in last if name not in found]
    others = table.drop(columns=[*predicted, *found, *last])
    follow = all(explained(table[name], others) >= DETERMINED and not _is_rest(table[name], others) for name in last)
    return found + last if follow else found


def _is_rest(column: pd.Series, inputs: pd.DataFrame) -> bool:
    """Whether it is about what the other parts of a mixture leave, and so falls with each input that it depends on."""
    if is_categorical(column):
        return False
    x, y = (
        each - each.mean(axis=0) for each in (inputs.select_dtypes("number").to_numpy(float), column.to_numpy(float))
    )
    slopes = np.linalg.lstsq(x, y)[0]
    return bool((y - x @ slopes).var() < 0.3 * y.var() and (slopes * x.std(axis=0) < 0.1 * y.std()).all())


def explained(column: pd.Series, inputs: pd.DataFrame) -> float:
    """The share of a column's variance that the inputs explain, on held-out rows. Trees would recall repeated runs."""
    some = np.random.default_rng(0).permutation(len(column))[:MOST_ROWS]
    values = (column == column.mode()[0] if is_categorical(column) else column).to_numpy(float)[some]
    if inputs.empty or not np.ptp(values):
        return 0.0
    points = (space := Space.of(inputs)).points(inputs.iloc[some])
    error = min(Fit(space, points, values, MODELS[name], 0).error for name in ("linear", "network-12"))
    return 1 - error**2 / values.var()

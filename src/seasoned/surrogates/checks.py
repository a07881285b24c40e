"""Checks of the arguments that several functions share."""

from __future__ import annotations

import math
from contextlib import suppress
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from seasoned.arguments import check_whole
from seasoned.errors import InputError
from seasoned.predictors.predictor import unnamed
from seasoned.problem import Floats
from seasoned.tables import read_table

MOST_POINTS = 1_000_000


def check_count(count: int, name: str, least: int = 1) -> int:
    return check_whole(count, name, least, MOST_POINTS)


def check_size(size: float, name: str) -> float:
    if not (isinstance(size, Real) and 0 <= size < math.inf):
        raise InputError(f"{name} is {size!r}. Give a number of 0 or more.")
    return size


def check_chance(chance: float) -> float:
    if not (isinstance(chance, Real) and 0 < chance < 1):
        raise InputError(f"chance is {chance!r}. Give a number between 0 and 1, such as 0.9.")
    return chance


def check_share(share: float) -> float:
    if not (isinstance(share, Real) and 0 < share <= 1):
        raise InputError(f"share is {share!r}. Give a number above 0, up to 1.")
    return share


def generator(seed: int) -> np.random.Generator:
    return np.random.default_rng(check_whole(seed, "seed"))


def table_of(rows: Any) -> pd.DataFrame:
    """The columns of an array are called as a predictor calls them."""
    if isinstance(rows, np.ndarray | list | dict):
        try:
            rows = pd.DataFrame(rows)
        except ValueError as error:
            raise InputError(f"The rows make no table ({error}). Give each row a value in each column.") from None
        rows.columns = unnamed(rows.shape[1]) if isinstance(rows.columns, pd.RangeIndex) else rows.columns
    table = read_table(rows).rename(columns=str)
    if table.empty:
        raise InputError("The table has no rows or no columns. Give some.")
    return table


def numbers_of(values: Any, count: int) -> Floats:
    """A finite number for each of so many rows."""
    with suppress(TypeError, ValueError):
        if len(numbers := np.asarray(values, float).ravel()) == count and np.isfinite(numbers).all():
            return numbers
    raise InputError(f"The values are not {count} numbers. Give one for each row, and leave out the rows without.")

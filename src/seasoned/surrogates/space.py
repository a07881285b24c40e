"""The inputs that may be chosen: ranges, categories and linear rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from math import ceil, floor
from typing import Any

import numpy as np
import pandas as pd
from scipy import optimize, sparse

from seasoned.arguments import as_list
from seasoned.embedding.direct.arguments import read_region
from seasoned.embedding.direct.region import Region
from seasoned.errors import InputError
from seasoned.predictors import Input, Layer, Network, Predictor
from seasoned.problem import Floats, Mask
from seasoned.surrogates.formulas import Key, Rule, Sum, column_of, is_categorical, read_rules
from seasoned.tables import where as place


class Space:
    """The inputs that may be chosen.

    Each of the `ranges`, by name, is `(lower, upper)`, a `range` of whole numbers, a list of categories, or a value.
    `where` has linear limits on them, such as "2 fuel + hours <= 12".

    A point is a row of columns: one for each numeric input, and one that is 0 or 1 for each category.
    """

    def __init__(self, ranges: Mapping[str, Any], where: str | Iterable[str | Rule] = ()) -> None:
        if not isinstance(ranges, Mapping) or not ranges or not all(isinstance(name, str) for name in ranges):
            raise InputError("The ranges are not a dict by name. Give one such as {'heat': (20, 90)}.")
        self.ranges: dict[str, Any] = {
            name: [given] if isinstance(given, str) else given for name, given in ranges.items()
        }
        self.inputs = [Input(name, given if isinstance(given, list) else ()) for name, given in self.ranges.items()]
        if twice := [each.name for each in self.inputs if len(set(each.categories)) < len(each.categories)]:
            raise InputError(f"{twice[0]} has a category twice. List each once.")
        levels = np.array([len(each.categories) for each in self.inputs], np.int32)
        self.owner = np.repeat(np.arange(len(levels)), np.maximum(levels, 1))  # Of each column.
        self.coded = levels[self.owner] > 0
        copies = Layer(sparse.eye_array(len(self.owner)).tocsr(), np.zeros(len(self.owner)))
        self.network = Network(levels, [copies])
        self.identity = Predictor(self.inputs, self.network)  # Its outputs are the columns.
        self.box = self._region([])
        loose = np.flatnonzero(~np.isfinite(self.box.upper - self.box.lower) | (self.box.lower > self.box.upper))
        if len(loose):
            raise InputError(f"The range of {self.names[self.owner[loose[0]]]} is empty or has no end. Correct it.")
        corners = self.corners()
        given = ([each] if isinstance(each, Rule) else read_rules(each, corners) for each in as_list(where))
        self.rules = [rule for rules in given for rule in rules]
        self.region = self._region(self.rules)

    @classmethod
    def of(cls, table: pd.DataFrame, where: str | Iterable[str | Rule] = ()) -> Space:
        """The values that a table's columns span. A column of whole numbers stays whole."""

        def span(column: pd.Series) -> Any:
            if is_categorical(column) or not pd.api.types.is_numeric_dtype(column) or column.dtype == bool:
                return column.astype("category").cat.categories.tolist()
            if not (finite := np.isfinite(column.to_numpy(float))).all():
                cell = place(table, column.index[finite.argmin()], column.name)
                raise InputError(f"{cell}: {column.name} is missing or infinite. Give a number, or leave the row out.")
            low, high = float(column.min()), float(column.max())
            return range(int(low), int(high) + 1) if (column % 1 == 0).all() and high - low < 1e9 else (low, high)

        return cls({str(name): span(column) for name, column in table.items()}, where)

    @property
    def names(self) -> list[str]:
        return self.identity.names

    @cached_property
    def keys(self) -> list[Key]:
        """Of each column."""
        own: list[Any] = [[(each.name, label) for label in each.categories] or [each.name] for each in self.inputs]
        return [key for keys in own for key in keys]

    @cached_property
    def widths(self) -> Floats:
        """Of each column's range, or 1 where it has none."""
        return np.where(self.box.upper > self.box.lower, self.box.upper - self.box.lower, 1)

    def unit(self, points: Floats) -> Floats:
        return (points - self.box.lower) / self.widths

    def around(self, centre: Floats, share: float) -> Space:
        """The same limits and categories, with this share of each numeric range, as nearly around a point as fits."""
        box, reach = self.box, share * (self.box.upper - self.box.lower) / 2
        middle, ranges = np.clip(centre, box.lower + reach, box.upper - reach), dict(self.ranges)
        lower, upper = np.minimum(middle - reach, centre), np.maximum(middle + reach, centre)  # Against rounding.
        for column in np.flatnonzero(~self.coded):
            low, high = max(lower[column], box.lower[column]), min(upper[column], box.upper[column])
            ranges[self.keys[column]] = range(floor(low), ceil(high) + 1) if box.integer[column] else (low, high)
        return Space(ranges, self.rules)

    def corners(self) -> pd.DataFrame:
        """Two rows, with the ends of each numeric range."""
        return self.table(np.where(self.coded, 0, [self.box.lower, self.box.upper]))

    def points(self, rows: Any) -> Floats:
        """From a table, a dict by name, or rows in order."""
        if isinstance(rows, pd.DataFrame) and set(self.names) <= set(rows):
            rows = dict(rows.items())  # A predictor takes x0, x1, ... for no names, and would go by the order.
        return self.spread(self.identity.encode(rows))

    def spread(self, codes: Floats) -> Floats:
        """Points, from a number for each input: its value, or its category's place."""
        return self.network.columns(codes)

    def codes(self, points: Floats) -> Floats:
        worth = np.where(self.coded, np.arange(len(self.owner)) - self.box.starts[self.owner], 1)
        return np.add.reduceat(points * worth, self.box.starts[:-1], axis=1)

    def labelled(self, points: Floats) -> dict[str, Any]:
        """An array for each input, with whole numbers and categories as such."""
        named = {}
        for each, start, codes in zip(self.inputs, self.box.starts, self.codes(points).T, strict=False):
            codes = codes.round().astype(int) if self.box.integer[start] else codes + 0.0
            named[each.name] = np.array(each.categories, object)[codes] if each.categories else codes
        return named

    def values(self, point: Floats) -> dict[str, Any]:
        return {name: column.tolist()[0] for name, column in self.labelled(point[None]).items()}

    def table(self, points: Floats) -> pd.DataFrame:
        return pd.DataFrame(self.categorized(self.labelled(points)))

    def categorized(self, columns: Any) -> Any:
        """The table or the dict of columns, changed so that each categorical input knows all its categories."""
        for each in self.inputs:
            if each.categories:
                columns[each.name] = pd.Categorical(columns[each.name], each.categories)
        return columns

    def factors(self, terms: Sum) -> Floats:
        """What a sum's terms on the inputs give to each column."""
        return np.array([terms.get(key, 0.0) for key in self.keys])

    def overshoot(self, points: Floats) -> Floats:
        """How far each point is above (or, if negative, below) each row's limits. Rounding errors count as 0."""
        region = self.region
        sums = points @ region.matrix.T
        beyond = sums - np.clip(sums, region.row_lower, region.row_upper)
        return beyond * (np.abs(beyond) > 1e-10 * (np.abs(points) @ np.abs(region.matrix.T)))

    def holds(self, points: Floats) -> Mask:
        inside = (self.region.lower <= points) & (points <= self.region.upper)
        return np.all([inside.all(axis=1), ~self.overshoot(points).any(axis=1)], axis=0)

    def nearest(self, point: Floats) -> Floats:
        """The feasible point that differs least. If there is none, the error names the rules that clash."""
        if (found := self._nearest(self.region, point)) is not None:
            return found
        clash = list(self.rules)
        for rule in self.rules:
            if self._nearest(self._region(rest := [each for each in clash if each is not rule]), point) is None:
                clash = rest
        names = dict.fromkeys(column_of(key) for rule in clash for key in rule.terms)
        spans = [f"{name} from {_span(self.ranges[name])}" for name in names if not isinstance(self.ranges[name], list)]
        raise InputError(
            f"{' and '.join(map(repr, dict.fromkeys(rule.text for rule in clash)))} cannot hold"
            f"{' together' * (len(clash) > 1)}{', with ' * bool(spans)}{', '.join(spans[:8])}. Loosen a limit."
        )

    def _region(self, rules: list[Rule]) -> Region:
        rows = [(dict(zip(self.keys, self.factors(rule.terms), strict=True)), rule.lower, rule.upper) for rule in rules]
        return read_region(self.identity, self.ranges, rows, None)

    def _nearest(self, region: Region, point: Floats) -> Floats | None:
        if (region.lower > region.upper).any():
            return None
        # Solvers' tolerances are absolute, so continuous columns and all rows are brought to size 1.
        count, units = len(point), np.where(region.integer, 1, self.widths)
        sizes = np.maximum(np.abs(region.matrix * units).max(axis=1), 1e-300)
        region = replace(region, matrix=region.matrix * units / sizes[:, None])
        eye = np.eye(count)
        rows = [
            (np.pad(region.matrix, ((0, 0), (0, 2 * count))), region.row_lower / sizes, region.row_upper / sizes),
            (np.hstack([eye, eye, -eye]), point / units, point / units),
        ]
        result = optimize.milp(
            np.repeat([0, 1, 1], count) * np.tile(units / self.widths, 3),
            constraints=[optimize.LinearConstraint(*each) for each in rows if len(each[0])],
            bounds=(
                np.pad(region.lower / units, (0, 2 * count)),
                np.append(region.upper / units, [np.inf] * 2 * count),
            ),
            integrality=np.pad(region.integer, (0, 2 * count)),
            options={"mip_rel_gap": 0.2},
        )
        if result.x is None:
            return None
        found = result.x[:count] * units
        return np.clip(np.where(region.integer, found.round(), found), region.lower, region.upper)


def check_space(space: Space) -> Space:
    if not isinstance(space, Space):
        raise InputError(f"The space is a {type(space).__name__}. Give a Space(ranges, where).")
    return space


def _span(given: Any) -> str:
    low, high = (given[0], given[-1]) if hasattr(given, "__len__") else (given, given)
    return f"{low:g} to {high:g}{' in whole numbers' * isinstance(given, range)}"

"""One row of a host's variables, expressions and constants, as expressions on a sheet."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from numbers import Real
from typing import Any

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.lost_terms import IN_LARGER_UNITS
from seasoned.embedding.pins import ANYWHERE, Range
from seasoned.embedding.sheet import INFINITY, Sheet
from seasoned.errors import InputError
from seasoned.modellers.hosts import Host
from seasoned.predictors import Input
from seasoned.problem import Floats, Ints, Mask
from seasoned.problem.check import TOLERANCE

LARGEST_DENOMINATOR = 10**9


class Reader:
    """Numbers the host's variables as it meets them."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.variables: list[Any] = []
        self._columns: dict[Hashable, int] = {}

    def expressions(self, entries: Sequence[Any], names: Sequence[str]) -> Affine:
        terms, constants = [], []
        for row, (entry, name) in enumerate(zip(entries, names, strict=True)):
            parsed = ((), entry) if isinstance(entry, Real | np.bool_) else self.host.terms(entry)
            if parsed is None or not math.isfinite(parsed[1]):
                raise InputError(
                    f"{name} is given {str(entry)[:60]} ({type(entry).__name__}). Give a finite number, or a variable "
                    f"or linear expression of {self.host.label}."
                )
            terms += [(row, self._column(variable), value) for variable, value in parsed[0]]
            constants.append(parsed[1])
        rows, columns, values = np.array(terms, float).reshape(-1, 3).T
        return Affine(rows.astype(int), columns.astype(int), values, np.array(constants, float))

    def _column(self, variable: Any) -> int:
        if not self.host.owns(variable):
            raise InputError(f"The variable {variable} belongs to another model. Give variables of this one.")
        column = self._columns.setdefault(self.host.key(variable), len(self.variables))
        if column == len(self.variables):
            self.variables.append(variable)
        return column

    def sheet(self) -> Sheet:
        """A sheet on the variables met so far."""
        lower, upper, integer = np.array([self.host.domain(each) for each in self.variables], float).reshape(-1, 3).T
        lower, upper = np.where(lower > -INFINITY, lower, -np.inf), np.where(upper < INFINITY, upper, np.inf)
        lower = np.where(integer, np.ceil(lower - TOLERANCE), lower)
        upper = np.where(integer, np.floor(upper + TOLERANCE), upper)
        if len(empty := np.flatnonzero(lower > upper)):
            raise InputError(f"The variable {self.variables[empty[0]]} has no value within its bounds. Correct them.")
        sheet = Sheet(lower, upper, integer > 0, self.host.takes, self.host.integral, self.host.digits)
        # The formulation holds only within these bounds, which may be widened later. Assertions cannot be.
        if not sheet.symbolic:
            sheet.require(Affine.of_columns(np.arange(sheet.known)), lower, upper)
        return sheet


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the predictor reads. A categorical input is its code, and also an indicator for each category."""

    names: list[str]
    values: Affine
    lower: Floats
    upper: Floats
    denominators: Ints  # An input is its constant plus a whole number over this. 0 for a continuous one.
    categories: dict[int, Affine]
    held: Floats | None = None  # The least and the most that the host's rows leave of each input.

    @classmethod
    def read(cls, reader: Reader, entries: Sequence[Any], inputs: Sequence[Input]) -> tuple[Sheet, Inputs]:
        chosen = {
            feature: _indicators(reader, entry, inputs[feature])
            for feature, entry in enumerate(entries)
            if inputs[feature].categories
        }
        categories = {feature: indicators for feature, indicators in chosen.items() if indicators is not None}
        names = [each.name for each in inputs]
        plain = [0 if feature in categories else entry for feature, entry in enumerate(entries)]
        values = reader.expressions(plain, [f"The input {name}" for name in names])
        sheet = reader.sheet()
        for feature in chosen:
            if feature not in categories:
                categories[feature] = _spread(sheet, values[feature], inputs[feature])
            _choose_one(sheet, categories[feature], names[feature])
        values = values * [feature not in categories for feature in range(len(names))]
        for feature, indicators in categories.items():
            values += (indicators * np.arange(len(indicators))).sum(feature, len(names))
        return sheet, cls(names, values, *sheet.span(values), _denominators(sheet, values), categories)

    def held_by(self, host: Host, variables: Sequence[Any], sheet: Sheet, ranges: dict[Hashable, Range]) -> Floats:
        """What the host's `held_ranges` leave of each input. Its `variables` are the sheet's first columns."""
        lower, upper = sheet.lower.copy(), sheet.upper.copy()
        for column, variable in enumerate(variables[: sheet.known]):
            fixed = host.fixed(variable)
            ends = ranges.get(host.key(variable), ANYWHERE) if math.isnan(fixed) else (fixed, fixed)
            lower[column], upper[column] = np.clip(ends, lower[column], upper[column])
        return np.array(self.values.span(lower, upper))

    def at(self, x: Floats) -> Floats:
        """The inputs at the values of a sheet's columns, cleared of what a solver's tolerances leave."""
        values, constant, parts = self.values(x), self.values.constant, np.maximum(self.denominators, 1)
        values = np.where(self.denominators, constant + np.round((values - constant) * parts) / parts, values)
        return np.clip(values, self.lower, self.upper)

    def require_bounds(self, needed: Mask, reason: str) -> None:
        if len(loose := np.flatnonzero(needed & ~np.isfinite(self.upper - self.lower))):
            side = "upper" if np.isfinite(self.lower[loose[0]]) else "lower"
            raise InputError(
                f"The input {self.names[loose[0]]} has no {side} bound, which {reason}. "
                "Give its variables bounds before embedding."
            )

    def refuse_large(self, sheet: Sheet, widths: Floats, most: float, predictor: str) -> None:
        """A MIP solver misses optima if a variable counts to more than `most` across the width in which they lie."""
        counts = sheet.units_across(self.values, np.where(np.isfinite(widths), widths, 0))
        if not sheet.logical and counts.max() > most:
            raise InputError(
                f"The input {self.names[counts.argmax()]} has a variable that ranges over {counts.max():.2g}. With "
                f"{predictor}, solvers give wrong answers beyond {most:g}. {IN_LARGER_UNITS}"
            )


def _indicators(reader: Reader, entry: Any, wanted: Input) -> Affine | None:
    """For a category, or a dict of a binary variable for each category. None for one variable that chooses."""
    labels = list(wanted.categories)
    if isinstance(entry, str | Real | np.bool_) and (entry in labels or not _is_variable(reader.host, entry)):
        entry = {entry: 1}
    if type(entry) is not dict:
        return None
    given = {wanted.code(label): each for label, each in entry.items()}
    names = [f"The category {label} of {wanted.name}" for label in labels]
    return reader.expressions([given.get(code, 0) for code in range(len(labels))], names)


def _is_variable(host: Host, entry: Any) -> bool:
    """The variables of a `Problem` are strings, as categories may be."""
    return isinstance(entry, str) and host.terms(entry) is not None


def _spread(sheet: Sheet, value: Affine, wanted: Input) -> Affine:
    """Indicators for a variable that holds the category itself if all are numbers, and else its place."""
    held = wanted.numbers
    if sheet.integral and (held % 1).any():
        raise InputError(f"{wanted.name} has fractions as categories. Give a dict of a Boolean for each category.")
    (lower,), (upper,) = sheet.span(value)
    possible = np.flatnonzero((lower - TOLERANCE <= held) & (held <= upper + TOLERANCE))
    held = held[possible]
    chosen = sheet.binaries("category", len(held), lambda x: np.arange(len(held)) == np.abs(held - value(x)).argmin())
    sheet.require((chosen * held).sum() - value, 0, 0)
    return chosen.sum(possible, len(wanted.categories))


def _choose_one(sheet: Sheet, indicators: Affine, name: str) -> None:
    (least,), (most,) = sheet.span(indicators.sum())
    if (_denominators(sheet, indicators) != 1).any() or (indicators.constant % 1).any() or not least <= 1 <= most:
        raise InputError(f"The input {name} must take exactly one of its categories. Give binary variables that can.")
    sheet.require(indicators.sum(), 1, 1)
    sheet.require(indicators[sheet.span(indicators)[0] < 0], lower=0)


def _denominators(sheet: Sheet, expressions: Affine) -> Ints:
    matrix, found = expressions.matrix, np.ones(len(expressions), np.int64)
    found[matrix.rows[~sheet.integer[matrix.columns]]] = 0
    for row in set(matrix.rows[matrix.values % 1 != 0].tolist()) & set(np.flatnonzero(found).tolist()):
        values = matrix.row(row)[1]
        common = math.lcm(*(Fraction(value).limit_denominator(LARGEST_DENOMINATOR).denominator for value in values))
        exact = common <= LARGEST_DENOMINATOR and np.allclose(values, np.round(values * common) / common, 1e-15, 0)
        if sheet.integral and not exact:
            raise InputError(
                f"An input has the coefficients {values}. For an integer solver, round them to 9 decimals."
            )
        found[row] = common if exact else 0
    return found

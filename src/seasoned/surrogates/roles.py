"""Sorts a table's columns into inputs and outcomes, and a user's limits by what they limit."""

from __future__ import annotations

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.surrogates.formulas import Key, Rule, Sum, column_of, is_categorical, read_rules, read_sum, total
from seasoned.surrogates.results import EXPLAINED, RESULT, explained, unnamed_results
from seasoned.surrogates.space import Space
from seasoned.tables import find_column, folded, where
from seasoned.tables.numerals import ERROR_VALUE, read_number

SURE = 0.95  # Of its variance: what other inputs must explain of a limited one, for it to deserve a note.
LEAST_ROWS, MOST_CATEGORIES, MOST_COLUMNS = 10, 50, 500
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(  # Not 10-10-10 or 1.2.10, which may be a fertilizer and a version.
    r"(\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{4}|\d\d?/\d\d?/\d\d|\d\d\.\d\d\.\d\d"
    rf"|\d\d?\.?[ -]{MONTH}[ -]\d{{2,4}}|{MONTH} \d\d?,? \d{{4}})([ T].*)?",
    re.IGNORECASE,
)
DATE_NAME = re.compile(r"(.*[\W_])?(date|timestamp)", re.IGNORECASE)  # Its dates may be numbers, such as 20240105.
SERIAL = re.compile(
    r"(.*[\W_])?(id|no|nr|index)\.?|.*((?-i:ID|Id)|#)"
    r"|(run|batch|lot|trial|test|experiment|sample|std)([\W_]?(number|order))?",
    re.IGNORECASE,
)
NO_VALUE = re.compile(rf"nan|null|{ERROR_VALUE.pattern}", re.IGNORECASE)  # Not NA or None, which may be labels.


@dataclass(frozen=True, eq=False)
class Goal:
    text: str
    terms: Sum
    sign: int  # 1 to maximize, and -1 to minimize.

    @classmethod
    def of(cls, maximize: str | None, minimize: str | None, table: pd.DataFrame) -> Goal:
        text = minimize if maximize is None else maximize
        if text is None or None not in (maximize, minimize):
            raise InputError("Give one column or formula, either to maximize or to minimize.")
        return cls(text, read_sum(text, table), -1 if maximize is None else 1)

    @property
    def column(self) -> str | None:
        """The one column that it reads, if there is only one."""
        names = {column_of(key) for key in self.terms if key}
        return names.pop() if len(names) == 1 else None


@dataclass(frozen=True, eq=False)
class Roles:
    table: pd.DataFrame  # The complete rows of the columns that are used.
    space: Space
    points: Floats  # The rows' inputs.
    outcomes: list[Key]
    rules: list[Rule]  # Those on outcomes. The others are the space's.
    fixed: list[str]
    notes: list[str]


def with_categories(table: pd.DataFrame, categorical: Collection[str] = ()) -> pd.DataFrame:
    """Text as categories. Labels that differ only in case, spacing or a final point take their commonest spelling."""
    table = table.rename(columns=str)
    chosen = {find_column(table, name) for name in categorical}
    for name, column in table.items():
        if name in chosen or column.dtype.kind not in "iuf":
            table[name] = _as_categories(column)
        elif not isinstance(column.dtype, np.dtype):
            table[name] = column.to_numpy(float, na_value=np.nan)
    return table


def _as_categories(column: pd.Series) -> pd.Categorical:
    counts, commonest = Counter(column.dropna().astype(object)), dict[str, Any]()
    spelled = {}
    for each, _ in counts.most_common():
        if not NO_VALUE.fullmatch(str(each)):
            plain = each if isinstance(each, int | float) else str(each)
            spelled[each] = commonest.setdefault(folded(plain).rstrip("."), plain)
    return pd.Categorical([spelled.get(each) for each in column.astype(object)], sorted(commonest.values(), key=folded))


def assign(
    table: pd.DataFrame,
    goals: list[Goal],
    rules: list[Rule],
    fix: Mapping[str, Any],
    predict: Iterable[str],
    decide: Iterable[str],
    ignore: Iterable[str],
) -> Roles:
    predicted, decided, ignored = ({find_column(table, name) for name in each} for each in (predict, decide, ignore))
    pins = {find_column(table, name): value for name, value in fix.items()}
    aims = {goal.column for goal in goals if goal.column} - decided - predicted
    predicted |= aims
    keys = keys_of(*(goal.terms for goal in goals), *(rule.terms for rule in rules))
    named = predicted | decided | set(pins) | set(map(column_of, keys))
    if clash := sorted(ignored & named) + sorted(predicted & (decided | set(pins))):
        raise InputError(f"{clash[0]} is given two roles. It can be predicted, an input, or ignored.")
    reasons = {name: _useless(column) for name, column in table.items() if name not in named | ignored}
    notes = [f"{name} is left out: {reason}." for name, reason in reasons.items() if reason]
    table = _complete(table[[name for name in table if name not in ignored and not reasons.get(name)]], notes)
    for name in unnamed_results(table, predicted, decided | set(pins)):
        predicted.add(name)
        notes.append(f"{name} is taken as a result, since it follows from the inputs. If you can set it, decide it.")
    if not predicted:
        raise InputError(f"{where(table)}: no column is predicted. Name the outcomes among the columns to predict.")
    inputs = table.drop(columns=list(predicted))
    if not 0 < len(inputs.columns) <= MOST_COLUMNS:
        raise InputError(f"{where(table)}: {len(inputs.columns)} columns are inputs. Give 1 to {MOST_COLUMNS}.")
    outcomes = [key for key in keys if column_of(key) in predicted]
    outcomes += [name for name in table if name in predicted and name not in keys and not is_categorical(table[name])]
    learned = [rule for rule in rules if any(column_of(key) in predicted for key in rule.terms)]
    alone = {column_of(key) for rule in rules for key in rule.terms if len(rule.terms) == 1} - decided - set(pins)
    notes += _doubts(table, inputs, alone, aims if len(predicted) > 1 else ())
    space = _with_context(inputs, [rule for rule in rules if rule not in learned], pins, notes)
    points = space.points(table)
    if not space.holds(points).any():
        space.nearest(points[0])  # It refuses impossible limits, before any time is spent.
    return Roles(table, space, points, outcomes, learned, list(pins), notes)


def _doubts(table: pd.DataFrame, inputs: pd.DataFrame, limited: Collection[str], aims: Collection[str]) -> list[str]:
    """Notes on each limited input that may be a result, and on each goal that may be an input."""
    notes = []
    for name in inputs:
        # A regression never explains nearly all of a class.
        least = EXPLAINED if is_categorical(inputs[name]) else SURE
        if name in limited and explained(inputs[name], inputs.drop(columns=name)) > least:
            notes.append(f"{name} is taken as an input that you can set. If it is a result, predict it.")
    for name in table.loc[:, : inputs.columns[-1]]:
        if name in aims and not RESULT.search(name):
            notes.append(f"{name} is taken as a result, since it is the goal. If you can set it, decide it.")
    return notes


def _pinned(name: str, value: Any, table: pd.DataFrame) -> Rule:
    text = f"{name} = {value}"
    if is_categorical(table[name]):
        return replace(read_rules(f"`{name}` in (`{value}`)", table)[0], text=text)
    if not (number := read_number(str(value), ".")) or not math.isfinite(number[0]) or "," in str(value):
        raise InputError(f"{name} is fixed at {value!r}. Give a number, such as 1234.5.")
    return Rule(text, {name: 1.0}, number[0], number[0])


def _with_context(inputs: pd.DataFrame, rules: list[Rule], pins: Mapping[str, Any], notes: list[str]) -> Space:
    """The space of the inputs, whose last rules fix the context."""
    ranges, fixed = Space.of(inputs).ranges, [_pinned(name, value, inputs) for name, value in pins.items()]
    for name, rule in zip(pins, fixed, strict=True):
        if not is_categorical(inputs[name]):
            at, low, high = rule.lower, ranges[name][0], ranges[name][-1]
            if not low <= at <= high:
                notes.append(f"{rule.text} is outside the table's {low:g} to {high:g}, so the model extrapolates.")
            if at % 1 or not low <= at <= high:
                ranges[name] = min(low, at), max(high, at)
    return Space(ranges, [*rules, *fixed])


def _useless(column: pd.Series) -> str:
    """Why a column that the user has not mentioned cannot be an input."""
    if str(column.name).startswith("Unnamed: "):
        return "it has no name"
    if column.isna().mean() > 0.5:
        return "most of its cells are empty"
    labels = column.cat.categories.astype(str).tolist() if is_categorical(column) else []
    if DATE_NAME.fullmatch(str(column.name)) or (labels and all(map(DATE.fullmatch, labels))):
        return "it holds dates"
    if labels:
        many = len(labels) > min(MOST_CATEGORIES, len(column) / 2)
        return f"its {len(labels)} different texts look like names or dates, not choices" if many else ""
    is_serial = SERIAL.fullmatch(str(column.name)) and column.is_unique and (column % 1 == 0).all()
    return "it counts the rows" if is_serial or (column.diff().iloc[1:] == 1).all() else ""


def _complete(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    for name, column in table.items():
        if not is_categorical(column) and (huge := np.abs(column.to_numpy(float)) > 1e100).any():
            cell = where(table, table.index[huge.argmax()], name)
            raise InputError(f"{cell}: {name} is infinite or nearly so. Give a number, or leave the cell empty.")
    gaps = table.isna().to_numpy()
    if gaps.any():
        row, column = np.argwhere(gaps)[0]
        first = where(table, table.index[row], table.columns[column])
        notes.append(f"Rows with an empty cell are left out: {gaps.any(axis=1).sum()} (the first: {first}).")
    table = table[~gaps.any(axis=1)]
    if len(table) < LEAST_ROWS:
        raise InputError(f"{where(table)}: only {len(table)} rows are complete. Give at least {LEAST_ROWS}.")
    used = {name: each.cat.remove_unused_categories() for name, each in table.items() if is_categorical(each)}
    return table.assign(**used)


def keys_of(*sums: Sum) -> list[Key]:
    return list(dict.fromkeys(key for terms in sums for key in terms if key))


def values_of(terms: Sum, table: pd.DataFrame) -> Floats:
    return np.asarray(total(terms, table), float)


def label_of(key: Key) -> str:
    return f"{key[0]} == {key[1]}" if isinstance(key, tuple) else key

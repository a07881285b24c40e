"""Reads sums and limits such as `a + 2 b <= 400` over a table's columns. They are parsed, never evaluated."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NoReturn

import pandas as pd

from seasoned.arguments import as_list
from seasoned.errors import InputError
from seasoned.tables import find_column, folded

Key = Any  # A column's name, or `(name, category)` for what is 1 where the column has that category.
Sum = dict[Key, float]  # The factor of each key, and under None the constant.

MOST_DEPTH, MOST_LENGTH, MOST_NUMBER = 50, 100_000, 1e100
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
QUOTED = r"`[^`]*`|\"[^\"]*\"|'[^']*'"
COMPARISON = r"<=|>=|=<|=>|==|≤|≥|<|>|="
IMPLIED_PRODUCT = r"\s*((?!and\b|or\b)[^\W\d]|[(`\"'])"  # What may follow a number, as in `2 b`.
MINUS = "[-\u2212\u2013]"
SEPARATOR = r"and\b|&&?|;|,(?!\d)"  # Between limits. A comma before a digit may belong to a number.
UNIT = r"\s*[(\[][^(\[]*[)\]]$"  # At the end of a column's name.
# What to write in place of text that begins like this.
REMEDIES = {
    r"or\b|\|": "All limits must hold, so try each side of an 'or' on its own",
    r"!=|<>|≠|(not\s+)?in\b": "Only categories can be listed or excluded, so make the column categorical",
    r"[\d,%°$€£]": "Write numbers without units or thousands separators, such as 1234.5",
    "": "Write sums of columns, with numbers such as 1234.5",
}


@dataclass(frozen=True, eq=False)
class Rule:
    """`lower <= sum of terms <= upper`, and how its user wrote it."""

    text: str
    terms: Sum
    lower: float = -math.inf
    upper: float = math.inf


def column_of(key: Key) -> str:
    return key[0] if isinstance(key, tuple) else key


def is_categorical(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def total(terms: Sum, table: Any) -> Any:
    """The sum's value in each row of a table, or at a dict of values."""
    return sum(
        factor * (1 if key is None else table[key[0]] == key[1] if isinstance(key, tuple) else table[key])
        for key, factor in terms.items()
    )


def read_sum(text: str, table: pd.DataFrame) -> Sum:
    parser = _Parser(text, table)
    terms = parser.linear(parser.sum())
    parser.finish()
    return parser.with_columns(terms)


def read_rules(where: str | Iterable[str], table: pd.DataFrame) -> list[Rule]:
    """The table gives the columns' names, their categories, and the signs of those that divide."""
    rules = []
    for text in as_list(where):
        parser = _Parser(text, table)
        rules += parser.rules()
        while parser.take(SEPARATOR):
            rules += parser.rules()
        parser.finish()
    return rules


def _added(first: Sum, second: Sum, factor: float = 1.0) -> Sum:
    return {key: first.get(key, 0) + factor * second.get(key, 0) for key in first | second}


def _spellings(names: Iterable[Any]) -> str:
    """A pattern for any of the names, since they may hold spaces and operators."""
    longest_first = sorted(filter(str.strip, map(str, names)), key=len)[::-1]
    patterns = (re.sub(r"(\\ |_)+", r"[\\s_]+", re.escape(name)) for name in longest_first)
    return rf"(?:{'|'.join(patterns) or '(?!)'})(?!\w)"


class _Parser:
    """Recursive descent. A value is a `Sum`, or a pair of them for a ratio."""

    def __init__(self, text: str, table: pd.DataFrame) -> None:
        if not isinstance(text, str):
            raise InputError(f'{text!r} is not a formula. Give text, such as "a + 2 b <= 400".')
        self.text, self.table, self.at, self.depth = text, table, 0, 0
        if len(text) > MOST_LENGTH:
            self.refuse(f"it is longer than {MOST_LENGTH:,} characters. Give its limits one by one")
        names = (each for name in map(str, table.columns) for each in {name, re.sub(UNIT, "", name)})
        self.names = _spellings(name for name in names if not re.fullmatch(NUMBER, name))

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"In {self.text[:200]!r}: {problem}.")

    def take(self, pattern: str) -> str:
        found = re.compile(rf"\s*({pattern})", re.IGNORECASE).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found[1] if found else ""

    def finish(self) -> None:
        if rest := self.text[self.at :].strip():
            remedy = next(text for start, text in REMEDIES.items() if re.match(start, rest, re.IGNORECASE))
            self.refuse(f"{rest[:20]!r} is not expected. {remedy}")

    def rules(self) -> list[Rule]:
        start, sides, signs = self.at, [self.sum()], []
        if self.take(r"between\b"):
            sides, signs = [self.sum(), *sides], ["<=", "<="]
            if not self.take(r"and\b"):
                self.refuse("it has no upper end. Write 'between 1 and 5'")
            sides.append(self.sum())
        while sign := self.take(COMPARISON):
            signs.append(sign)
            sides.append(self.sum())
        text = self.text[start : self.at].strip()
        if signs:
            return [self.compared(text, *parts) for parts in zip(sides, signs, sides[1:], strict=False)]
        if not all(isinstance(key, tuple) for key in self.linear(sides[0])):
            self.finish()
            self.refuse("nothing is compared. Add <=, >= or =, and a limit")
        return [Rule(text, self.with_columns(sides[0]), lower=1)]

    def compared(self, text: str, left: Any, sign: str, right: Any) -> Rule:
        if isinstance(left, tuple):
            left, right = left[0], _added({}, left[1], self.constant(right))
        elif isinstance(right, tuple):
            left, right = _added({}, right[1], self.constant(left)), right[0]
        terms = self.with_columns(_added(left, right, -1))
        limit, step = -terms.pop(None, 0), 0.0
        if sign in "<>":  # Solvers know no strict limit, so it is moved by a hair.
            sizes = {key: 1 if isinstance(key, tuple) else self.table[key].abs().max() or 1 for key in terms}
            step = min(0.5, 1e-5 * sum(abs(factor) * sizes[key] for key, factor in terms.items()))
        lower = -math.inf if "<" in sign or sign == "≤" else limit + step
        return Rule(text, terms, lower, math.inf if ">" in sign or sign == "≥" else limit - step)

    def with_columns(self, terms: Sum) -> Sum:
        terms = {key: factor for key, factor in terms.items() if factor}
        if not set(terms) - {None} or not all(abs(factor) <= MOST_NUMBER for factor in terms.values()):
            self.refuse("it depends on no column, or a number is too large. Check it")
        return terms

    def linear(self, value: Any) -> Sum:
        if isinstance(value, tuple):
            self.refuse("a ratio can only be compared with a number. Multiply it out")
        return value

    def constant(self, value: Any) -> float:
        if set(self.linear(value)) != {None}:
            self.refuse("a product of columns is not linear. Add it to the table, and predict that column")
        return value[None]

    def sum(self) -> Any:
        value = self.product()
        while sign := self.take(rf"\+|{MINUS}"):
            value = _added(self.linear(value), self.linear(self.product()), 1 if sign == "+" else -1)
        return value

    def product(self) -> Any:
        value = self.factor()
        while True:
            bare = isinstance(value, dict) and set(value) == {None}
            if self.take("/"):
                value = self.divided(self.linear(value), self.linear(self.factor()))
            elif self.take("[*\u00d7]") or (bare and re.match(IMPLIED_PRODUCT, self.text[self.at :], re.IGNORECASE)):
                other = self.linear(self.factor())
                value = _added({}, other, value[None]) if bare else _added({}, self.linear(value), self.constant(other))
            else:
                return value

    def divided(self, value: Sum, divisor: Sum) -> Any:
        if not any(divisor.values()):
            self.refuse("it divides by 0. Check it")
        if set(divisor) == {None}:
            return _added({}, value, 1 / divisor[None])
        if sum(pd.Series(total({key: factor}, self.table)).min() for key, factor in divisor.items()) < 0:
            self.refuse("it divides by what may be negative. Multiply it out")
        return value, divisor

    def factor(self) -> Any:
        sign = (-1) ** len(re.findall(MINUS, self.take(rf"(?:[+\s]|{MINUS})+")))
        value = self.atom()
        return value if sign > 0 else _added({}, self.linear(value), -1)

    def atom(self) -> Any:
        if not (name := self.take(rf"{self.names}|{QUOTED}")):
            if number := self.take(NUMBER):
                return {None: float(number)}
            if self.take(r"\("):
                return self.bracketed()
            name = self.take(r"\w+(?: (?!(?:and|between|in|not|or)\b)[^\W\d]\w*)*")
        if not name:
            self.refuse(f"a column or a number is missing after {self.text[: self.at][-20:]!r}. Add it")
        name = find_column(self.table, _unquoted(name))
        return self.categories(name) if is_categorical(self.table[name]) else {name: 1.0}

    def bracketed(self) -> Any:
        self.depth += 1
        if self.depth > MOST_DEPTH:
            self.refuse(f"brackets are nested more than {MOST_DEPTH} deep. Simplify it")
        value, self.depth = self.sum(), self.depth - 1
        return value if self.take(r"\)") else self.refuse("a bracket is not closed. Close it")

    def categories(self, name: str) -> Sum:
        labels = self.table[name].cat.categories.tolist()
        numeric = all(type(label) in (int, float) for label in labels)  # Then an equation is one of numbers.
        if not (test := self.take("==?|" * (not numeric) + r"!=|<>|≠|(?:not\s+)?in\s*[(\[{]").lower()):
            if all(isinstance(label, int | float) for label in labels):
                return {(name, label): float(label) for label in labels}
            self.refuse(f"{name} holds text, such as {labels[0]!r}, not numbers. Compare it by ==, != or in")
        chosen = [self.label(name, labels)]
        while "in" in test and self.take(","):
            chosen.append(self.label(name, labels))
        if "in" in test and not self.take(r"[)\]}]"):
            self.refuse("a list is not closed. Close it")
        return {(name, label): 1.0 for label in labels if (label in chosen) == test.startswith(("=", "in"))}

    def label(self, name: str, labels: list[Any]) -> Any:
        given = _unquoted(self.take(rf"{_spellings(labels)}|{QUOTED}|[^\s,)\]}}]+"))
        found = [label for label in labels if folded(label) == folded(given)]
        return found[0] if found else self.refuse(f"{name} is never {given!r}. Choose from {labels[:40]}")


def _unquoted(word: str) -> str:
    return word[1:-1] if re.fullmatch(QUOTED, word) else word

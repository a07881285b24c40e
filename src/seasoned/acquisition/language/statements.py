"""Rules as users state them: a cell compared with another or with a value, or a count of such cells."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np

from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.measures import DIFFERENCE, Total
from seasoned.acquisition.language.rule import Rule, on_cells
from seasoned.acquisition.language.sequences import Count
from seasoned.acquisition.language.spans import SIGNS, Span
from seasoned.errors import InputError
from seasoned.tables import folded

Statement = Rule | str | tuple[Any, str, Any]

SPELLINGS = {"<>": "!=", "≠": "!=", "≤": "<=", "≥": ">=", "=": "=="}
ANY_SIGN = "|".join(sorted([*SIGNS, *SPELLINGS], key=len, reverse=True))
# Labels may hold signs too, so the one that counts follows a closing bracket, or a name without any.
COMPARISON = re.compile(rf"([^\[]*?|.*?\] *)({ANY_SIGN})(.*)", re.DOTALL)
COUNT = re.compile(rf"\s*count\s*\((.*)\)\s*({ANY_SIGN})\s*(\d{{1,9}})\s*", re.IGNORECASE)


def as_rules(statements: Statement | Iterable[Statement], frame: Frame) -> list[Rule]:
    """One statement or several, less any that are blank."""
    given: Any = statements
    is_tuple = isinstance(given, tuple) and len(given) == 3 and _sign(given[1]) in SIGNS
    if is_tuple or isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    return [as_rule(one, frame) for one in given if not isinstance(one, str) or one.strip()]


def as_rule(statement: Statement, frame: Frame) -> Rule:
    """In text a cell is written as it is printed, `[Ann, Mon]`. In a tuple it is a tuple of indices from 0."""
    if isinstance(statement, Rule):
        return statement
    if isinstance(statement, str) and (counting := COUNT.fullmatch(statement)):
        return _count(counting, frame)
    found = COMPARISON.fullmatch(statement) if isinstance(statement, str) else None
    parts = found.groups() if found else statement
    if not isinstance(parts, list | tuple) or len(parts) != 3 or (sign := _sign(parts[1])) not in SIGNS:
        example = f"{frame.name(0)} != {frame.name(frame.size - 1)}"
        raise InputError(f"{statement!r} is no comparison. Write one such as {example}, with {' '.join(SIGNS)}.")
    first, second = _cell(parts[0], frame), _cell(parts[2], frame)
    if first is None:
        raise InputError(f"{statement!r} does not start with a cell. Write one as {frame.name(0)}, or as a tuple.")
    if second is not None:
        return on_cells([first, second], DIFFERENCE, SIGNS[sign])
    return on_cells([first], Total(), _values(sign, parts[2], frame.array_of(first), statement))


def _count(statement: re.Match[str], frame: Frame) -> Rule:
    """As in `count([*, Mon] == Night) >= 2`, where a star stands for any label."""
    inner = COMPARISON.fullmatch(statement[1])
    if not (inner and (cells := _starred(folded(inner[1]), frame))):
        line = re.sub(r"\[[^,\]]*", "[*", frame.name(0), count=1)
        raise InputError(f"{statement[0]!r} counts no cells. Write it as count({line} == VALUE) >= 2.")
    values = _values(_sign(inner[2]), inner[3], frame.array_of(cells[0]), statement[0])
    return on_cells(cells, Count(values), _compared(_sign(statement[2]), int(statement[3])))


def _starred(pattern: str, frame: Frame) -> list[int]:
    name, _, inside = pattern.removesuffix("]").partition("[")
    for number, array in enumerate(frame.arrays):
        if folded(array.name) == name and len(labels := inside.split(",")) == len(array.shape):
            places = [
                [place for place in range(n) if label in ("*", folded(array.tick(axis, place)))]
                for axis, (label, n) in enumerate(zip(labels, array.shape, strict=True))
            ]
            return frame.cells(number)[np.ix_(*places)].ravel().tolist()
    return []


def _compared(sign: str, number: int) -> Span:
    return Span(without=(number,)) if sign == "!=" else SIGNS[sign].shifted(number)


def _sign(text: Any) -> str:
    return SPELLINGS.get(text, text) if isinstance(text, str) else ""


def _values(sign: str, text: Any, array: Array, statement: Any) -> Span:
    """Those that compare so with a number, a label, or a side such as "home"."""
    value, sides = folded(text), list(map(folded, array.sides))
    labels = [folded(array.label(n)) for n in range(len(array.labels))]
    if value in sides and sign in ("==", "!="):
        return SIGNS[{"==": (">", "<"), "!=": ("<=", ">=")}[sign][sides.index(value)]]
    if value not in labels and (labels or not re.fullmatch(r"[-+]?\d{1,9}", value)):
        values = ", ".join([*array.sides, array.among(array.domain)])
        raise InputError(f"{statement!r}: {str(text).strip()!r} is neither a cell nor a value. Values are {values}.")
    return _compared(sign, labels.index(value) if labels else int(value))


def _cell(part: Any, frame: Frame) -> int | None:
    """The cell that one side of a comparison names, or None if it is a value."""
    if isinstance(part, tuple):
        name, index = (part[0], part[1:]) if part and isinstance(part[0], str) else (frame.arrays[0].name, part)
        for number, array in enumerate(frame.arrays):
            fits = len(index) == len(array.shape) and all(i in range(n) for i, n in zip(index, array.shape))  # noqa: B905
            if fits and folded(array.name) == folded(name):
                return int(frame.cells(number)[tuple(map(int, index))])
    elif isinstance(part, str) and (cells := frame.by_name.get(folded(part))):
        if len(cells) > 1:
            raise InputError(f"{part.strip()} names {len(cells)} cells. Learn from tables whose labels do not repeat.")
        return cells[0]
    elif "[" not in str(part):
        return None
    raise InputError(f"{str(part).strip()} is no cell. They run from {frame.name(0)} to {frame.name(frame.size - 1)}.")

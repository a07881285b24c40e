"""Reads SMAC's .pcs files, in the old syntax and the new.

ConfigSpace's own readers are deprecated, take one syntax each, and pass over lines that they cannot read.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import Any

import ConfigSpace as cs

from seasoned.errors import InputError
from seasoned.storage import PathLike, read_text
from seasoned.tuning.parameters import (
    MISTAKES,
    Parameters,
    assembled,
    cause,
    check_count,
    forbidding,
    joined,
    parameter,
)

DECLARATION = re.compile(
    r"(?P<name>[^\s\[{]+) ?(?P<kind>real|integer|categorical|ordinal)? ?"
    r"(?:\[(?P<range>[^]]*)]|\{(?P<choices>[^}]*)}) ?\[(?P<default>[^]]*)] ?(?P<flags>log|i?l?|li)",
    re.IGNORECASE,
)
TEST = re.compile(r"(?P<parent>[^\s=!<>]+) ?(?P<relation>==|!=|<|>| in\b) ?\{?(?P<values>[^{}]+)}?")
HEADING = re.compile(r"(conditionals?|forbidden):?", re.IGNORECASE)
CONDITIONS = {
    "==": cs.EqualsCondition,
    "!=": cs.NotEqualsCondition,
    "<": cs.LessThanCondition,
    ">": cs.GreaterThanCondition,
}


def read_pcs(path: PathLike) -> cs.ConfigurationSpace:
    lines = [" ".join(re.sub("#.*|['\"]", "", line).split()) for line in read_text(path).split("\n")]
    declared = {number: found for number, line in enumerate(lines, 1) if (found := DECLARATION.fullmatch(line))}
    rules = {number: line for number, line in enumerate(lines, 1) if line and number not in declared}
    parameters, conditions, forbidden, number = dict[str, Any](), defaultdict(list), [], 0
    try:
        check_count(len(declared), len(rules))
        for number, found in declared.items():  # noqa: B007 (a refusal names it)
            if found["name"] in parameters:
                raise ValueError(f"{found['name']} is declared twice")
            parameters[found["name"]] = _parameter(found)
        for number, line in rules.items():  # noqa: B007
            if line.startswith("{") and line.endswith("}"):
                forbidden.append(_forbidden(parameters, line[1:-1]))
            elif "|" in line:
                child, rule = map(str.strip, line.split("|", 1))
                ways = [[_test(parameters, child, test) for test in way.split("&&")] for way in rule.split("||")]
                conditions[child].append(joined(cs.OrConjunction, [joined(cs.AndConjunction, way) for way in ways]))
            elif not HEADING.fullmatch(line):
                raise ValueError("this is no parameter, condition or forbidden clause")
        number = 0
        return assembled(parameters, conditions.values(), forbidden)
    except MISTAKES as error:
        remedy = "Write lines such as `rate real [0.01, 1] [0.1] log`" if number else "Correct that"
        raise InputError(f"{path}{f', line {number}' if number else ''}: {cause(error)}. {remedy}.") from None


def _parameter(found: re.Match[str]) -> Any:
    kind, flags, default = (found["kind"] or "").lower(), found["flags"].lower(), found["default"].strip()
    if found["choices"] is not None:
        if "" in (choices := [choice.strip() for choice in found["choices"].split(",")]):
            raise ValueError("a choice is empty")
        return parameter(found["name"], {"choices": choices, "default": default, "ordered": kind == "ordinal"})
    number = _whole if kind == "integer" or "i" in flags else float
    *ends, start = map(number, (*found["range"].split(","), default))
    return parameter(found["name"], {"range": ends, "default": start, "log": "l" in flags})


def _forbidden(parameters: Parameters, text: str) -> Any:
    pairs = [[word.strip() for word in pair.split("=")] for pair in text.split(",")]
    if any(len(pair) != 2 for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise ValueError("a forbidden clause is {name=value, other=value}, with each name once")
    return forbidding(parameters, {name: _value(parameters[name], value) for name, value in pairs})


def _test(parameters: Parameters, child: str, text: str) -> Any:
    found = TEST.fullmatch(text.strip())
    if not found or (found["relation"] in CONDITIONS and "," in found["values"]):
        raise ValueError(f"{text.strip()!r} is no condition")
    parent = parameters[found["parent"]]
    values = [_value(parent, value.strip()) for value in found["values"].split(",")]
    if found["relation"] in CONDITIONS:
        return CONDITIONS[found["relation"]](parameters[child], parent, *values)
    return cs.InCondition(parameters[child], parent, values)


def _value(of: Any, text: str) -> Any:
    if isinstance(of.default_value, str):
        return text
    return float(text) if isinstance(of.default_value, float) else _whole(text)


def _whole(text: str) -> int:
    if not float(text).is_integer():
        raise ValueError(f"{text.strip()} is no whole number")
    return int(float(text))

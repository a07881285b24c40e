"""The parts of a space, checked, in ConfigSpace's classes. What is wrong raises one of `MISTAKES`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import ConfigSpace as cs
import numpy as np

Parameters = Mapping[str, Any]

KEYS = ("range", "choices", "default", "log", "ordered", "when")
MISTAKES = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)
MOST_PARAMETERS, MOST_RULES, MOST_CHOICES = 2_000, 5_000, 1_000
LARGEST_INTEGER, LARGEST_REAL = 1e15, 1e300  # A configuration is a vector of floats.


def check_count(parameters: int, rules: int) -> None:
    if parameters > MOST_PARAMETERS or rules > MOST_RULES:
        raise ValueError(f"the limit is {MOST_PARAMETERS:,} parameters and {MOST_RULES:,} conditions and clauses")


def parameter(name: str, spec: Mapping[str, Any]) -> Any:
    """One parameter from the keys of `KEYS`. A range is of integers if both its ends are."""
    if unknown := set(spec) - set(KEYS):
        raise ValueError(f"{min(unknown)} is unknown")
    if ("range" in spec) == ("choices" in spec):
        raise ValueError("it needs either a range or choices")
    if any(spec.get(switch, False) not in (True, False) for switch in ("log", "ordered")):
        raise ValueError("log and ordered have to be true or false, without quotes")
    return _number(name, spec) if "range" in spec else _choice(name, spec)


def forbidding(parameters: Parameters, values: Mapping[str, Any]) -> Any:
    clauses = [cs.ForbiddenEqualsClause(parameters[name], value) for name, value in values.items()]
    return joined(cs.ForbiddenAndConjunction, clauses)


def joined(conjunction: type, parts: Sequence[Any]) -> Any:
    return conjunction(*parts) if len(parts) > 1 else parts[0]


def assembled(
    parameters: Parameters, conditions: Iterable[Sequence[Any]], forbidden: Iterable[Any]
) -> cs.ConfigurationSpace:
    """`conditions` has, for each parameter that is not always active, the tests that all have to hold."""
    if not parameters:
        raise ValueError("there is no parameter")
    space = cs.ConfigurationSpace()
    # In one call, since each sorts and checks the whole space.
    space.add([*parameters.values(), *(joined(cs.AndConjunction, tests) for tests in conditions), *forbidden])
    return space


def cause(error: Exception) -> str:
    if isinstance(error, cs.exceptions.ForbiddenValueError):
        return "the defaults are forbidden"
    text = f"there is no parameter {error}" if isinstance(error, KeyError) else str(error)
    return " ".join(text.split())[:200].rstrip(".")


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _number(name: str, spec: Mapping[str, Any]) -> Any:
    ends = tuple(map(_plain, spec["range"]))
    whole = all(isinstance(end, Integral) for end in ends)
    largest = LARGEST_INTEGER if whole else LARGEST_REAL
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends) or not -largest <= ends[0] < ends[1] <= largest:
        raise ValueError(f"its range has to be two numbers, the lower first, and none beyond {largest:g}")
    if not (isinstance(default := spec.get("default", ends[0]), Real) and ends[0] <= default <= ends[1]):
        raise ValueError("its default has to be a number in its range")
    if whole and default % 1:
        raise ValueError(f"its default is no whole number. For fractions, write the range from {float(ends[0])}")
    if spec.get("log") and ends[0] <= 0:
        raise ValueError("a log scale has to start above 0")
    return (cs.Integer if whole else cs.Float)(name, ends, default=spec.get("default"), log=spec.get("log", False))


def _choice(name: str, spec: Mapping[str, Any]) -> Any:
    if len(spec["choices"]) > MOST_CHOICES:
        raise ValueError(f"it has more choices than the limit of {MOST_CHOICES:,}. Give it a range")
    choices = list(map(_plain, spec["choices"]))
    plain = all(isinstance(choice, str | Real | None) and choice == choice for choice in choices)
    if not (choices and plain) or isinstance(spec["choices"], str | Mapping):
        raise ValueError("its choices have to be a list of numbers and words")
    if (default := spec.get("default", choices[0])) not in choices:
        raise ValueError("its default is none of its choices")
    if len(choices) == 1:
        return cs.Constant(name, choices[0])
    return (cs.OrdinalHyperparameter if spec.get("ordered") else cs.CategoricalHyperparameter)(name, choices, default)

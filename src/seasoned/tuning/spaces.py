"""Parameter spaces, as users give them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from numbers import Real
from typing import Any

import ConfigSpace as cs
import numpy as np

from seasoned.errors import InputError
from seasoned.tuning.parameters import KEYS, MISTAKES, assembled, cause, check_count, forbidding, parameter
from seasoned.tuning.pcs import read_pcs


def as_space(space: Any) -> cs.ConfigurationSpace:
    """From a ConfigurationSpace, the path of a .pcs file, or a mapping from each parameter's name to its values."""
    if isinstance(space, str | os.PathLike):
        return read_pcs(space)
    if not isinstance(space, Mapping) or not space:
        raise InputError(f"The space is {space!r:.60}. Give a mapping from names to values, or a .pcs file.")
    return space if isinstance(space, cs.ConfigurationSpace) else _from_mapping(dict(space))


def defaults_of(space: cs.ConfigurationSpace) -> dict[str, Any]:
    """Of inactive parameters too."""
    return {name: np.asarray(each.default_value).item() for name, each in space.items()}


def _from_mapping(specs: dict[str, Any]) -> cs.ConfigurationSpace:
    forbidden, parameters, conditions, place = specs.pop("forbidden", ()), {}, [], "forbidden"
    try:
        forbidden = [forbidden] if isinstance(forbidden, Mapping) else forbidden
        check_count(len(specs), len(forbidden))
        for place in specs:
            specs[place] = _spelt_out(specs[place])
            parameters[place] = parameter(place, specs[place])
        for place, spec in specs.items():
            if tests := [
                cs.InCondition(parameters[place], parameters[parent], _listed(values))
                for parent, values in spec.get("when", {}).items()
            ]:
                conditions.append(tests)
        place = "forbidden"
        clauses = [forbidding(parameters, values) for values in forbidden]
        place = "when or forbidden"
        return assembled(parameters, conditions, clauses)
    except MISTAKES as error:
        remedy = f"Correct it, with {', '.join(KEYS)}"
        raise InputError(f"The space is wrong at {place}: {cause(error)}. {remedy}.") from None


def _spelt_out(spec: Any) -> Mapping[str, Any]:
    """A pair of numbers in a tuple is a range, and anything else the choices."""
    if isinstance(spec, Mapping):
        return spec
    if isinstance(spec, tuple) and len(spec) == 3 and str(spec[2]).lower().startswith("log"):
        raise ValueError('a log scale is written {"range": (low, high), "log": True}')
    is_range = isinstance(spec, tuple) and len(spec) == 2 and all(_is_number(end) for end in spec)
    return {"range": spec} if is_range else {"choices": _listed(spec)}


def _listed(values: Any) -> Any:
    return values if isinstance(values, list | tuple | range) or np.ndim(values) else [values]


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)

"""The forms in which a user gives inputs: in order or by name, one row or many."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.modellers import package_of
from seasoned.phrases import listing
from seasoned.predictors.predictor import Predictor, unnamed


@dataclass(frozen=True)
class Arguments:
    """Rows of entries in the order of the predictor's inputs, and the way back to the form that they came in."""

    rows: list[list[Any]]
    single: bool
    restore: Callable[[np.ndarray], Any]

    @classmethod
    def of(cls, x: Any, predictor: Predictor) -> Arguments:
        if "pandas" in package_of(x):
            keys = _keys(list(x.keys()), predictor)
            if x.ndim == 1:
                return cls([list(x[keys])], True, lambda points: type(x)(points[0], keys))
            return cls(x[keys].to_numpy(object).tolist(), False, lambda at: type(x)(at, x.index, keys).infer_objects())
        x, names = _opened(x), predictor.names
        if type(x) is dict:
            keys = _keys(x, predictor)
            entries = [_opened(x[key]) for key in keys]
            counts = {len(entry) for entry in entries if isinstance(entry, list)}
            if not counts:
                return cls([entries], True, lambda points: dict(zip(keys, points[0].tolist(), strict=True)))
            if len(counts) > 1:
                raise InputError(f"The columns of x have {sorted(counts)} entries. Give each one entry for each row.")
            rows = [[each[row] if isinstance(each, list) else each for each in entries] for row in range(*counts)]
            return cls(rows, False, lambda points: dict(zip(keys, points.T, strict=True)))
        items = [_opened(item) for item in x] if isinstance(x, list) else [x]
        if _are_rows(items, predictor):
            keys = _keys(items[0], predictor)
            rows = [[item[key] for key in _keys(item, predictor)] for item in items]
            return cls(rows, False, lambda points: [dict(zip(keys, row, strict=True)) for row in points.tolist()])
        entries, shape = flattened(items)
        if len(entries) == len(names) * len(items) and len(shape) > 1:
            rows = [entries[start : start + len(names)] for start in range(0, len(entries), len(names))]
            return cls(rows, len(shape) > 2 and len(rows) == 1, lambda points: points.reshape(shape))
        if len(entries) != len(names):
            raise InputError(
                f"x has the shape {shape}, and the predictor has {len(names)} inputs ({listing(names)}). "
                "Give an entry for each, or rows of them."
            )
        return cls([entries], True, lambda points: points.reshape(shape))


def flattened(x: Any) -> tuple[list[Any], tuple[int, ...]]:
    """The entries of nested sequences, and their shape. NumPy would take some packages' expressions apart too."""
    if not isinstance(x := _opened(x), list):
        return [x], ()
    parts = [flattened(item) for item in x]
    if len(shapes := {shape for _, shape in parts}) > 1:
        raise InputError(f"The rows of x have the shapes {sorted(shapes)}. Give each an entry for each input.")
    return [entry for entries, _ in parts for entry in entries], (len(x), *next(iter(shapes), ()))


def sample_shape(x: Any, predictor: Any) -> tuple[int, ...]:
    """A PyTorch module does not record what it reads. An `x` of three or more axes tells, being no list of rows."""
    shape = flattened(x)[1] if "torch" in package_of(predictor) else ()
    return () if len(shape) < 3 else (1, *shape[-3:])


def _opened(x: Any) -> Any:
    """A container as a list, or as a dict if its keys are names. Anything else as it is."""
    packages = package_of(x)
    if isinstance(x, np.ndarray) and not x.ndim:
        return x.item()
    if "pandas" in packages or (isinstance(x, np.ndarray | Sequence) and not isinstance(x, str)):
        return list(x)
    indexed = "pyomo" in packages and hasattr(x, "is_indexed") and x.is_indexed()
    if not indexed and (not isinstance(x, Mapping) or "pulp" in packages):  # PuLP's expressions are dicts.
        return x
    x = dict(x.items())
    if x and all(isinstance(key, tuple) for key in x):
        rows: dict[Any, dict[Any, Any]] = {}
        for (first, *rest), entry in x.items():
            rows.setdefault(first, {})[rest[0] if len(rest) == 1 else tuple(rest)] = entry
        return [_in_order(row) for row in rows.values()]
    return _in_order(x) if indexed else x


def _in_order(entries: dict[Any, Any]) -> Any:
    return entries if any(isinstance(key, str) for key in entries) else list(entries.values())


def _are_rows(items: list[Any], predictor: Predictor) -> bool:
    """A dict in a list may also be one input: the terms of an expression, or a variable for each category."""

    def may_be_input(item: dict[Any, Any]) -> bool:
        terms = all(isinstance(entry, Real) for entry in item.values())
        return terms or any(each.categories and item.keys() <= set(each.categories) for each in predictor.inputs)

    if not items or any(type(item) is not dict for item in items):
        return False
    return len(items) != len(predictor.names) or not all(map(may_be_input, items))


def _keys(entries: Any, predictor: Predictor) -> list[Any]:
    """The key of each input."""
    names = predictor.names
    # Where one side has no names, the order is all that there is to go by.
    nameless = names == unnamed(len(names)) or not any(isinstance(key, str) for key in entries)
    if nameless and len(entries) == len(names) and not set(names) & set(map(str, entries)):
        return list(entries)
    return predictor.in_order({key: key for key in entries})

"""Reads a region from the arguments of `scipy.optimize.milp`, or from ranges and categories by name."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from seasoned.embedding.direct.boxes import ROUNDING
from seasoned.embedding.direct.region import Region, column_starts, is_read
from seasoned.errors import InputError
from seasoned.predictors import Input, Predictor
from seasoned.predictors.predictor import unnamed
from seasoned.problem import Floats, Mask


def read_region(predictor: Predictor, bounds: Any, constraints: Any, integrality: Any) -> Region:
    inputs, starts = predictor.inputs, column_starts(predictor.inputs)
    ranges = _by_name(predictor, bounds) if _has_names(predictor, bounds) else _in_order(predictor, bounds)
    lower, upper = np.hstack([_columns(each, given) for each, given in zip(inputs, ranges, strict=True)])
    coded = predictor.core.levels > 0
    whole = coded | _integers(predictor, integrality) | [_is_whole(given) for given in ranges]
    integer = np.repeat(whole, np.diff(starts))
    owner = np.repeat(np.arange(len(inputs)), np.diff(starts))
    one_each = (owner == np.flatnonzero(coded)[:, None]).astype(float), np.ones(coded.sum()), np.ones(coded.sum())
    rows = [one_each, *(_rows(predictor, each) for each in _listed(constraints))]
    matrix, row_lower, row_upper = (np.concatenate(parts) for parts in zip(*rows, strict=True))
    # A row on one input is a bound. As that it holds exactly, which matters on a threshold.
    single = (matrix != 0).sum(axis=1) == 1
    for row in np.flatnonzero(single):
        column = int(np.flatnonzero(matrix[row])[0])
        ends = np.array([row_lower[row], row_upper[row]])[:: int(np.sign(matrix[row, column]))] / matrix[row, column]
        ends = np.round(ends, 9) if integer[column] else ends
        nearest = np.clip(ends, lower[column], upper[column])  # The division must not round a row past a bound.
        ends = np.where(np.isclose(ends, nearest, rtol=ROUNDING, atol=0), nearest, ends)
        lower[column], upper[column] = max(lower[column], ends[0]), min(upper[column], ends[1])
    lower, upper = np.where(integer, np.ceil(lower), lower), np.where(integer, np.floor(upper), upper)
    return Region(inputs, lower, upper, integer, matrix[~single], row_lower[~single], row_upper[~single])


def read_point(predictor: Predictor, point: Any, argument: str) -> Floats:
    """The codes of one point."""
    codes = predictor.encode(point if hasattr(point, "keys") or np.shape(point)[:1] == (1,) else [point])
    if len(codes) != 1:
        raise InputError(f"`{argument}` has {len(codes)} rows. Give one point.")
    return codes[0]


def read_units(predictor: Predictor, units: Any) -> Floats:
    """The change in each input that counts as a distance of one."""
    steps = np.ones(len(predictor.inputs))
    try:
        for place, step in units.items() if _has_names(predictor, units) else [(None, units)]:
            steps[slice(None) if place is None else predictor.position(place)] = step
    except (TypeError, ValueError):
        steps[:] = np.nan
    if not (steps > 0).all():
        raise InputError("`units` does not fit the inputs. Give one number above zero, or one for each input.")
    return np.where(predictor.core.levels > 0, np.inf, steps)


def as_given(predictor: Predictor, codes: Floats | None, bounds: Any) -> tuple[Floats | None, dict[str, Any]]:
    """A point as an array, and by name, spelled as in the `bounds`."""
    if codes is None:
        return None, {}
    pairs = zip(predictor.inputs, codes, strict=True)
    x = np.array([each.numbers[int(code)] if each.categories else code for each, code in pairs])
    spelled = (
        {predictor.position(name): str(name) for name, _ in bounds.items()} if _has_names(predictor, bounds) else {}
    )
    x, named = x + 0.0, predictor.decode(codes + 0.0).items()  # The sum turns -0 into 0.
    return x, {spelled.get(place, name): value for place, (name, value) in enumerate(named)}


def _has_names(predictor: Predictor, given: Any) -> bool:
    """A dict does. So do a `Series` and a `DataFrame`, unless they or the predictor have only an order to go by."""
    if not hasattr(given, "iloc"):
        return isinstance(given, Mapping)
    keys, names = list(given.keys()), predictor.names
    return any(key in names or (isinstance(key, str) and names != unnamed(len(names))) for key in keys)


def _ordered(predictor: Predictor, given: Any) -> Any:
    return predictor.in_order(given) if _has_names(predictor, given) else given


def _is_whole(given: Any) -> bool:
    return isinstance(given, range) or (np.iterable(given) and all(isinstance(end, bool | np.bool_) for end in given))


def _by_name(predictor: Predictor, bounds: Mapping[Any, Any]) -> list[Any]:
    given = {predictor.position(name): value for name, value in bounds.items()}
    given = {place: value for place, value in given.items() if value is not None or not predictor.core.levels[place]}
    for place, each in enumerate(predictor.inputs):
        if place not in given and not each.categories and is_read(predictor, place):
            raise InputError(f"The input {each.name} has no range. Give it (lower, upper) or a value.")
    return [given.get(place, each.categories or (None, None)) for place, each in enumerate(predictor.inputs)]


def _in_order(predictor: Predictor, bounds: Any) -> list[Any]:
    count = len(predictor.inputs)
    try:
        if isinstance(bounds, list) and len(bounds) == count == 2 and all(isinstance(b, tuple) for b in bounds):
            raise ValueError("two pairs could be the two inputs, or the lower and the upper bounds")
        if bounds is None or hasattr(bounds, "lb"):
            bounds = getattr(bounds, "lb", 0), getattr(bounds, "ub", None)
        sides = bounds if len(bounds) == 2 else list(zip(*bounds, strict=True))
        lower, upper = (np.broadcast_to(np.array(_ordered(predictor, side), object), count) for side in sides)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"bounds does not fit the {count} inputs ({error}). Give scipy.optimize.Bounds(lower, upper), "
            "or a dict of ranges by name."
        ) from None
    ranges: list[Any] = list(zip(lower, upper, strict=True))
    for place, each in enumerate(predictor.inputs):
        if each.categories:
            low, high = _range(each.name, ranges[place])
            ranges[place] = [label for label, x in zip(each.categories, each.numbers, strict=True) if low <= x <= high]
    return ranges


def _columns(each: Input, given: Any) -> Floats:
    """The lower and the upper bounds of the input's columns."""
    if not each.categories:
        return np.array(_range(each.name, given))[:, None]
    allowed = np.zeros((2, len(each.categories)))
    allowed[1, [int(each.code(label)) for label in ([given] if np.isscalar(given) else given)]] = 1
    return allowed


def _range(name: str, given: Any) -> tuple[float, float]:
    try:
        if isinstance(given, range) and given.step == 1:
            given = given.start, given.stop - 1
        elif isinstance(given, set | range | str):
            raise TypeError
        low, high = (given, given) if np.ndim(given) == 0 else given
        low, high = -np.inf if low is None else float(low), np.inf if high is None else float(high)
        if low < np.inf and high > -np.inf:
            return low, high
    except (TypeError, ValueError):
        pass
    raise InputError(f"The range of {name} is {given!r}. Give (lower, upper), a number, or range(first, last + 1).")


def _integers(predictor: Predictor, integrality: Any) -> Mask:
    count, integrality = len(predictor.inputs), _ordered(predictor, integrality)
    marks = np.ravel(0 if integrality is None else [*integrality] if isinstance(integrality, set) else integrality)
    if marks.dtype.kind in "UO" or not marks.size:
        return np.isin(np.arange(count), [predictor.position(name) for name in marks])
    if marks.size not in (1, count) or not np.isin(marks, (0, 1)).all():
        raise InputError(f"integrality is {integrality!r}. Give a 0 or a 1 for each of {count} inputs, or their names.")
    return np.broadcast_to(marks == 1, count)


def _listed(constraints: Any) -> list[Any]:
    if constraints is None:
        return []
    several = isinstance(constraints, list | tuple) and (
        len(constraints) != 3 or all(hasattr(each, "A") or _is_triple(each) for each in constraints)
    )
    return list(constraints) if several else [constraints]


def _is_triple(given: Any) -> bool:
    return isinstance(given, tuple | list) and len(given) == 3 and not np.isscalar(given[0])


def _rows(predictor: Predictor, constraint: Any) -> tuple[Floats, Floats, Floats]:
    inputs, starts = predictor.inputs, column_starts(predictor.inputs)
    try:
        terms, low, high = (constraint.A, constraint.lb, constraint.ub) if hasattr(constraint, "A") else constraint
        extra = np.zeros(starts[-1])
        if _has_names(predictor, terms):
            named, terms = terms, np.zeros((len(terms) if np.ndim(terms) == 2 else 1, len(inputs)))
            for key, factor in named.items():
                place = predictor.position(key[0] if isinstance(key, tuple) else key)
                if isinstance(key, tuple):
                    extra[starts[place] + inputs[place].categories.index(key[1])] += factor
                else:
                    terms[:, place] += np.asarray(factor, float)
        terms = np.atleast_2d(np.asarray(terms.toarray() if hasattr(terms, "toarray") else terms, float))
        worth = np.concatenate([each.numbers if each.categories else [1] for each in inputs])
        if terms.shape[1:] != (len(inputs),):
            raise ValueError(f"it has {terms.shape[-1]} columns")
        matrix = np.repeat(terms, np.diff(starts), axis=1) * worth + extra
        low, high = (
            np.broadcast_to(np.asarray(none if side is None else side, float), len(matrix))
            for side, none in ((low, -np.inf), (high, np.inf))
        )
        if not (np.isfinite(matrix).all() and (low < np.inf).all() and (high > -np.inf).all()):
            raise ValueError("a number is missing or infinite")
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A constraint does not fit the {len(inputs)} inputs ({error}). Give scipy.optimize.LinearConstraint, "
            "(A, lower, upper), or ({name: factor}, lower, upper)."
        ) from None
    return matrix, low, high

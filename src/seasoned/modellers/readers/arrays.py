"""A dict of the arguments of `scipy.optimize.milp`, or of those of `linprog`."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint

from seasoned.errors import InputError
from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts, bounds

NAME = "the arrays"
SHARED, LINPROG = {"c", "integrality", "bounds"}, {"A_ub", "b_ub", "A_eq", "b_eq"}
INTEGER, SEMI = 1, 2  # The bits of `integrality`.


def link(arguments: Mapping[str, Any]) -> Link:
    linprog = bool(LINPROG & arguments.keys())
    if unknown := arguments.keys() - SHARED - (LINPROG if linprog else {"constraints"}):
        raise InputError(
            f"{NAME}: {min(map(str, unknown))} is not part of a model. Give c, integrality, bounds, and either "
            "constraints or A_ub, b_ub, A_eq and b_eq. Limits are arguments of solve."
        )
    try:
        return _link(**(_from_linprog(**arguments) if linprog else arguments))
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        cause = str(error).rstrip(".")
        raise InputError(f"{NAME}: they do not fit together ({cause}). Give them as SciPy takes them.") from None


def _link(c: Any, integrality: Any = None, bounds: Any = None, constraints: Any = None) -> Link:
    cost = np.array(c, float, ndmin=1)
    if cost.ndim != 1:
        raise ValueError("c is not one-dimensional")
    kinds = np.broadcast_to(0 if integrality is None else integrality, cost.shape)
    if not np.isin(kinds, range(4)).all():
        raise ValueError("integrality holds something other than 0, 1, 2 and 3")
    box = Bounds(0) if bounds is None else bounds if isinstance(bounds, Bounds) else Bounds(*bounds)
    rows = _listed(constraints) or [LinearConstraint(np.zeros((0, len(cost))))]
    matrix = sparse.vstack([sparse.csr_array(part.A) for part in rows], format="csr")
    if matrix.shape[1] != len(cost):
        raise ValueError(f"the constraints have {matrix.shape[1]} columns, and c has {len(cost)}")
    parts = Parts(NAME)
    parts.semi.add(np.flatnonzero(kinds.astype(int) & SEMI))
    problem = parts.problem(
        cost=cost,
        lower=np.broadcast_to(box.lb, cost.shape),
        upper=np.broadcast_to(box.ub, cost.shape),
        integer=kinds.astype(int) & INTEGER,
        matrix=matrix,
        row_lower=np.concatenate([part.lb for part in rows]),
        row_upper=np.concatenate([part.ub for part in rows]),
    )
    return Link(problem)


def _listed(constraints: Any) -> list[Any]:
    """One `LinearConstraint`, its arguments as a tuple, or a sequence of either."""
    if isinstance(constraints, LinearConstraint):
        return [constraints]
    if constraints is not None and len(constraints) == 3:
        with suppress(TypeError, ValueError):  # Or else they are three constraints, as SciPy decides too.
            return [LinearConstraint(*constraints)]
    return [one if isinstance(one, LinearConstraint) else LinearConstraint(*one) for one in constraints or ()]


def _from_linprog(c: Any, integrality: Any = None, **given: Any) -> dict[str, Any]:
    """There, `bounds` is a pair for each column, or one for all."""
    pairs = np.array((0, None) if given.get("bounds") is None else given["bounds"], object)
    if pairs.size != 2 and pairs.shape[1:] != (2,):
        raise ValueError("bounds is not a lower and an upper bound for each column")
    pairs = pairs.reshape(-1, 2)
    for kind in ("ub", "eq"):
        if (given.get(f"A_{kind}") is None) != (given.get(f"b_{kind}") is None):
            raise ValueError(f"only one of A_{kind} and b_{kind} is given")
    sides = {"ub": -np.inf, "eq": given.get("b_eq")}
    rows = [
        LinearConstraint(given[f"A_{kind}"], lower, given.get(f"b_{kind}"))
        for kind, lower in sides.items()
        if given.get(f"A_{kind}") is not None
    ]
    box = Bounds(bounds(pairs[:, 0], -np.inf), bounds(pairs[:, 1], np.inf))
    return {"c": c, "integrality": integrality, "bounds": box, "constraints": rows}

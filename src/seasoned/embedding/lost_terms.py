"""Sums in which a solver would drop a term that counts, as it does beside a variable of size 1e9.

HiGHS scales each row so that its largest coefficient on a continuous variable is 1, and then drops the tiny ones. The
rows of a formulation avoid that. The user's own rows cannot be changed, so they are refused.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import Host, is_extreme
from seasoned.problem import Floats
from seasoned.problem.check import TOLERANCE

if TYPE_CHECKING:
    from seasoned.embedding.handle import Row

IN_LARGER_UNITS = "Count each variable in units near its size, and give the predictor a multiple, such as 1e9 * x."


def refuse_lost_terms(host: Host, rows: Sequence[Row]) -> None:
    """Look at the inputs, and at the host's rows, that hold a variable of the inputs with an extreme range."""
    faint = [row.variables[column] for row in rows for column in row.sheet.faint]
    if faint and (reason := host.misses_slopes(faint)):
        raise InputError(f"{reason}, along which the predictor's slope is too small for it to see. {IN_LARGER_UNITS}")
    keys, sums = set(), list[tuple[Sequence[Any], Any]]()
    for row in rows:
        extreme = np.flatnonzero(is_extreme(row.sheet.upper - row.sheet.lower)[: row.sheet.known])
        keys |= {host.key(row.variables[column]) for column in extreme.tolist()}
        matrix = row.inputs.values.matrix
        for feature in set(np.flatnonzero(matrix.lengths > 1).tolist()) - row.inputs.categories.keys():
            columns, factors = matrix.row(feature)
            sums.append(([row.variables[column] for column in columns], factors))
    if not keys or host.widest_ratio == np.inf:
        return
    sums += [row[:2] for row in host.last_rows(lambda length, _: length > 1)]
    for variables, factors in sums:
        sizes = np.abs(factors)
        if sizes.max() > host.widest_ratio * sizes.min() and not keys.isdisjoint(map(host.key, variables)):
            _check(host, variables, sizes)


def _check(host: Host, variables: Sequence[Any], sizes: Floats) -> None:
    lower, upper, integer = np.array([host.domain(each) for each in variables], float).T
    fixed = np.isclose(lower, upper, 1e-9, 1e-9) | ~np.isnan([host.fixed(each) for each in variables])
    counted = (integer == 0) & (sizes > 0) & ~fixed
    reach = sizes * np.where(counted, np.where(np.isfinite(upper - lower), upper - lower, np.inf), 0)
    largest = int(np.argmax(sizes * counted))
    matters = reach > TOLERANCE * min(sizes[largest], reach[largest])
    if len(lost := np.flatnonzero(matters & (host.widest_ratio * sizes < sizes[largest]))):
        raise InputError(
            f"A constraint or an input has the coefficient {sizes[lost[0]]:.3g} on {variables[lost[0]]}, and "
            f"{sizes[largest]:.3g} on {variables[largest]}. Solvers drop the smaller one, and give wrong answers. "
            + IN_LARGER_UNITS
        )

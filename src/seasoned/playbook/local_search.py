"""Repairs and improves a guess by local search, in problems whose solutions are whole numbers throughout."""

from __future__ import annotations

from functools import cache

import numpy as np

from seasoned.playbook import flips
from seasoned.playbook.reduced_costs import objective_step
from seasoned.problem import Floats, Problem, SparseRows
from seasoned.solvers import Clock

COLUMNS_PER_PATIENCE = 4000  # A larger problem needs more flips to get anywhere.


def improve(
    problem: Problem, guess: Floats, beat: float | None, bound: float | None, patience: int, seed: int, clock: Clock
) -> Floats | None:
    """A point near `guess` with an objective better than `beat`, if the search finds one.

    Each column chooses between two neighbouring whole values around its guess.
    """
    lower, upper = problem.lower, problem.upper
    low = np.maximum(np.minimum(np.floor(guess), upper - 1), lower)
    fixed = low + 1 > upper
    choices = problem.without_fixed(fixed, low)
    base = low[~fixed]
    rows, limit = _at_most_rows(choices, base)
    constant = problem.sign * choices.objective(base)
    best = np.inf if beat is None else problem.sign * beat - constant
    step = objective_step(problem) or 1e-7 * (np.abs(problem.cost).max(initial=0) or 1)
    floor = -np.inf if bound is None else problem.sign * bound - constant + step / 2
    patience *= max(choices.num_columns // COLUMNS_PER_PATIENCE, 1)
    z, stop = np.clip(np.round(guess[~fixed] - base), 0, 1), np.zeros(1, np.int64)
    matrices = [flips.Sparse(side.starts, side.columns, side.values) for side in (rows, rows.transposed())]
    cost, largest = problem.sign * choices.cost, rows.per_row(np.abs(rows.values), np.maximum)
    found = clock.watch(
        lambda: flips.search(*matrices, limit, largest, cost, z, best, floor, step, patience, int(seed), stop),
        lambda: stop.fill(1),
    )
    low[~fixed] += z
    return low if found < best else None


def _at_most_rows(problem: Problem, base: Floats) -> tuple[SparseRows, Floats]:
    """The rows as `A z <= limit` for `x = base + z`, scaled so that a typical entry has size 1."""
    matrix, taken = problem.matrix, problem.matrix @ base
    upper, lower = np.flatnonzero(np.isfinite(problem.row_upper)), np.flatnonzero(np.isfinite(problem.row_lower))
    limit = np.concatenate([(problem.row_upper - taken)[upper], (taken - problem.row_lower)[lower]])
    rows = matrix.take(np.concatenate([upper, lower]))
    sizes = np.where(rows.lengths, rows.per_row(np.abs(rows.values)) / np.maximum(rows.lengths, 1), 1)
    signs = np.repeat([1, -1], [len(upper), len(lower)])
    values = rows.values * np.repeat(signs / sizes, rows.lengths)
    return SparseRows(rows.starts, rows.columns, values, rows.width), limit / sizes


@cache
def warm_up() -> None:
    """Load the compiled code, or compile it on the first run after an install."""
    one, matrix = np.ones(1), SparseRows.from_dense([[1.0]])
    tiny = Problem(
        cost=one,
        lower=0 * one,
        upper=one,
        integer=one > 0,
        matrix=matrix,
        row_lower=one,
        row_upper=one,
        column_names=["x"],
        row_names=["r"],
    )
    improve(tiny, one, None, None, 1, 0, Clock())

"""Guards for models whose numbers are too small, or too far apart, for the solvers' tolerances."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from seasoned.problem import Floats, Problem
from seasoned.problem.blocks import QuadraticObjective

SMALLEST_COST, LARGEST_COST, LARGEST_OFFSET = 2.0**-6, 2.0**14, 2.0**50
LARGE_ENTRY, FAINT_COLUMN, NOISE = 1e4, 1e-4, 1e-12


def objective_unit(problem: Problem) -> float:
    """What to divide the objective by, for a solver. It is 1 for most models, and a power of two, which rounds nothing.

    HiGHS and SCIP compare objective values with absolute tolerances of about 1e-6, and prove wrong optima where costs
    are that small. So the smallest is lifted to `SMALLEST_COST`, as far as the largest stays below `LARGEST_COST`.
    """
    if not len(sizes := cost_sizes(problem)):
        return 1.0
    unit = max(min(sizes.min() / SMALLEST_COST, 1), sizes.max() / LARGEST_COST, abs(problem.offset) / LARGEST_OFFSET)
    # Large costs do harm only in a quadratic objective, which SCIP holds as a row.
    quadratic = any(isinstance(block, QuadraticObjective) for block in problem.blocks)
    return 2.0 ** round(math.log2(unit if quadratic else min(unit, 1)))


def in_unit(problem: Problem, unit: float) -> Problem:
    """The same problem, with its objective divided by the unit."""
    if unit == 1:
        return problem
    blocks = tuple(
        QuadraticObjective(replace(block.products, values=block.products.values / unit))
        if isinstance(block, QuadraticObjective)
        else block
        for block in problem.blocks
    )
    return replace(problem, cost=problem.cost / unit, offset=problem.offset / unit, blocks=blocks)


def column_units(problem: Problem) -> Floats:
    """What a solver should count each column in. It is 1, but for a continuous column whose entries are all tiny.

    That is a column of dollars among rows of millions. Solvers take its reduced cost for zero, and prove wrong optima.
    """
    units, costs = np.ones(problem.num_columns), np.abs(problem.cost)
    # No unit may make a cost huge, or shrink a column's range to a tolerance.
    least = np.maximum(costs / LARGEST_COST, 1 / np.maximum(problem.upper - problem.lower, 1))
    if not problem.blocks and (least[~problem.integer] < FAINT_COLUMN).any():
        entries = problem.matrix.per_column(np.abs(problem.matrix.values))
        sizes = np.maximum(np.where(entries > 0, entries, costs), least)
        faint = ~problem.integer & (sizes > NOISE) & (sizes < FAINT_COLUMN)
        units[faint] = 2.0 ** -np.round(np.log2(sizes[faint]))
    return units


def in_column_units(problem: Problem, units: Floats) -> Problem:
    """The same problem, for `x / units`."""
    matrix = replace(problem.matrix, values=problem.matrix.values * units[problem.matrix.columns])
    return replace(
        problem, cost=problem.cost * units, lower=problem.lower / units, upper=problem.upper / units, matrix=matrix
    )


def cost_sizes(problem: Problem) -> Floats:
    """Of the objective's terms that are not zero."""
    quadratic = [block.products.values for block in problem.blocks if isinstance(block, QuadraticObjective)]
    sizes = np.abs(np.concatenate([problem.cost, *quadratic]))
    return sizes[sizes > 0]


def is_badly_scaled(problem: Problem) -> bool:
    """Whether an entry is large, or an integer column's is large beside another in its row, as a big M is."""
    matrix, sizes = problem.matrix, np.abs(problem.matrix.values)
    if sizes.max(initial=0) > LARGE_ENTRY:
        return True
    of_integers = matrix.per_row(sizes * problem.integer[matrix.columns], np.maximum)
    return bool((of_integers > LARGE_ENTRY * matrix.per_row(sizes, np.minimum)).any())

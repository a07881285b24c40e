"""Guards for models whose numbers are too small, or too far apart, for the solvers' tolerances."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from seasoned.problem import Floats, Ints, Problem, SparseRows
from seasoned.problem.blocks import QuadraticObjective, columns_in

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
    """What a solver should count each column in. It is 1, but for continuous columns whose entries are all tiny.

    Those are dollars among rows of millions. Solvers take their reduced costs for zero, and prove wrong optima.
    Rows on such columns alone, as a budget in dollars is, do not count. They only give their columns one unit.
    """
    units, costs, matrix = np.ones(problem.num_columns), np.abs(problem.cost), problem.matrix
    wide = ~problem.integer & (problem.upper - problem.lower > 1 / FAINT_COLUMN)
    for block in problem.blocks:
        wide[columns_in(block)] = False
    if not wide.any():
        return units
    entries = np.abs(matrix.values)
    theirs = matrix.per_row(wide[matrix.columns] & (entries >= FAINT_COLUMN), np.logical_and) > 0
    sizes = np.where(matrix.per_column(entries), matrix.per_column(entries * ~theirs[matrix.rows]), costs)
    if (wide & (sizes > NOISE) & (sizes < FAINT_COLUMN)).any():
        rows = np.flatnonzero(theirs)
        groups = _groups(matrix.take(rows))
        # No unit may make a cost huge, or shrink a column's range to a tolerance.
        least = np.maximum(costs / LARGEST_COST, 1 / np.maximum(_ranges(problem, rows), 1))
        sizes, least = (_largest_of_group(values, groups) for values in (sizes, least))
        faint = wide & (sizes > NOISE) & (np.maximum(sizes, least) < FAINT_COLUMN)
        units[faint] = 2.0 ** -np.round(np.log2(np.maximum(sizes, least)[faint]))
    return units


def _groups(rows: SparseRows) -> Ints:
    """A number for each column, which those that the rows connect have in common."""
    from scipy.sparse import coo_array, csgraph

    ends = rows.columns, rows.columns[rows.starts[rows.rows]]
    return csgraph.connected_components(coo_array((np.ones(len(ends[0])), ends), (rows.width,) * 2), False)[1]


def _largest_of_group(values: Floats, groups: Ints) -> Floats:
    largest = np.zeros(len(groups))
    np.maximum.at(largest, groups, values)
    return largest[groups]


def _ranges(problem: Problem, rows: Ints) -> Floats:
    """Of the columns, within their bounds and those of these rows that have one entry."""
    matrix, lower, upper = problem.matrix, problem.lower.copy(), problem.upper.copy()
    rows = rows[matrix.lengths[rows] == 1]
    columns, factors = matrix.columns[matrix.starts[rows]], matrix.values[matrix.starts[rows]]
    low, high = np.sort([problem.row_lower[rows] / factors, problem.row_upper[rows] / factors], axis=0)
    np.maximum.at(lower, columns, low)
    np.minimum.at(upper, columns, high)
    return upper - lower


def in_column_units(problem: Problem, units: Floats) -> Problem:
    """The same problem, for `x / units`. The columns of its blocks must keep theirs."""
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

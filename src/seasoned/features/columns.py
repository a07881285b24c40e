"""What a column looks like in the model and in the optimum of its linear relaxation."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from seasoned.problem import Floats, Problem

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution


def column_features(problem: Problem, lp: LpSolution) -> dict[str, Floats]:
    """Features of the integer columns. Sums over rows use the rows that are tight in the relaxation."""
    cost, reduced = problem.sign * problem.cost, problem.sign * lp.reduced_costs
    rows = np.flatnonzero(problem.tight_rows(lp.x))
    tight, duals = problem.matrix.take(rows), problem.sign * lp.duals[rows]
    sizes, members = np.abs(tight.values), np.maximum(tight.lengths, 1)
    fraction = np.abs(lp.x - np.round(lp.x)) * problem.integer
    count = np.bincount(problem.matrix.columns, minlength=problem.num_columns)
    tight_count = tight.per_column(np.ones(len(sizes)))
    unit = np.abs(reduced[problem.integer]).mean() + np.abs(cost[problem.integer]).mean() + 1e-12

    def over_rows(per_row: Floats) -> Floats:
        return tight.per_column(np.repeat(per_row, tight.lengths))

    def around(per_column: Floats) -> Floats:
        """The mean, over a column's tight rows, of the mean over the columns in them."""
        return over_rows(tight.per_row(per_column[tight.columns]) / members) / np.maximum(tight_count, 1)

    priced = tight.values * np.repeat(duals, tight.lengths)
    features = {
        "cost": cost / (np.abs(cost[problem.integer]).mean() + 1e-12),
        "cost_per_row": cost / unit / np.maximum(count, 1),
        "rows": count / max(count[problem.integer].mean(), 1e-12),
        "range": np.minimum(problem.upper - problem.lower, 1e6),
        "entry_sum": np.bincount(problem.matrix.columns, np.abs(problem.matrix.values), problem.num_columns),
        "lp_value": np.minimum(lp.x - problem.lower, 1e6),
        "lp_fraction": fraction,
        "reduced_cost": reduced / unit,
        "reduced_cost_share": reduced / (np.abs(cost) + tight.per_column(np.abs(priced)) + 1e-12),
        "reduced_cost_of_objective": reduced / (abs(lp.objective) + 1e-9),
        "dual_earned": tight.per_column(np.maximum(priced, 0)) / unit,
        "dual_paid": tight.per_column(np.maximum(-priced, 0)) / unit,
        "dual_concentration": np.sqrt(tight.per_column(priced**2)) / (tight.per_column(np.abs(priced)) + 1e-12),
        "tight_share": tight_count / np.maximum(count, 1),
        "equalities": over_rows((problem.row_lower == problem.row_upper)[rows].astype(float)),
        "tight_row_length": over_rows(members.astype(float)) / np.maximum(tight_count, 1),
        "neighbour_value": around(np.clip(lp.x, -1, 1)),
        "neighbour_fraction": around(fraction),
        "distant_fraction": around(around(fraction)),
        "neighbour_reduced_cost": around(reduced) / unit,
    }
    return {name: values[problem.integer] for name, values in features.items()}

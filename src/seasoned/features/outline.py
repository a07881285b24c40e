"""The outline of a whole problem: a few numbers that tell one kind of model from another."""

from __future__ import annotations

import numpy as np

from seasoned.problem import Problem

SAMPLE = 2000  # Rows, which is enough for a share.
GOLDEN = (5**0.5 - 1) / 2  # Its multiples spread evenly, and never fall in step with a model's own period.


def sizes(problem: Problem) -> dict[str, float]:
    return {
        "number of columns": problem.num_columns,
        "number of rows": problem.num_rows,
        "mean length of a row": problem.num_nonzeros / max(problem.num_rows, 1),
    }


def shares(problem: Problem) -> dict[str, float]:
    """Shares from 0 to 1. They stay the same when a row or the objective is negated."""
    rows = np.arange(problem.num_rows)
    if len(rows) > SAMPLE:
        rows = (np.arange(SAMPLE) * GOLDEN % 1 * len(rows)).astype(int)
    sample = problem.matrix.take(rows)
    side = np.isfinite(problem.row_lower[rows]).astype(float) - np.isfinite(problem.row_upper[rows])
    counted = {
        "share of integer columns": problem.integer,
        "share of columns that cost": problem.sign * problem.cost > 0,
        "share of columns that earn": problem.sign * problem.cost < 0,
        "share of equations": problem.row_lower == problem.row_upper,
        "share of rows with two entries": problem.matrix.lengths == 2,
        "share of entries that are 1 or -1": np.abs(sample.values) == 1,
        "share of entries that cover a need": sample.values * np.repeat(side, sample.lengths) > 0,
    }
    return {name: float(mask.sum() / max(len(mask), 1)) for name, mask in counted.items()}

"""Small problems, and answers to them that owe nothing to the code under test."""

import itertools

import numpy as np
from hypothesis import strategies as st
from scipy.optimize import linprog

from seasoned.problem import Problem, SparseRows

INF = np.inf


def problem_of(cost, matrix, row_lower=-INF, row_upper=INF, lower=0, upper=INF, integer=True, **more):
    matrix = np.array(matrix, float).reshape(-1, len(cost)) if len(cost) else np.zeros((len(matrix), 0))
    height, width = matrix.shape
    return Problem(
        cost=np.array(cost, float),
        lower=np.full(width, lower, float),
        upper=np.full(width, upper, float),
        integer=np.full(width, integer, bool),
        matrix=SparseRows.from_dense(matrix),
        row_lower=np.full(height, row_lower, float),
        row_upper=np.full(height, row_upper, float),
        column_names=[f"x{j}" for j in range(width)],
        row_names=[f"r{i}" for i in range(height)],
        **more,
    )


def dense(matrix):
    filled = np.zeros((len(matrix), matrix.width))
    filled[matrix.rows, matrix.columns] = matrix.values
    return filled


def random_problem(seed, pure=False):
    """Up to six bounded integer columns, and continuous ones that may be unbounded. Some have no solution."""
    rng = np.random.default_rng(seed)
    integers, reals, height = rng.integers(1, 7), 0 if pure else rng.choice([0, 0, 1, 2]), rng.integers(1, 8)
    if reals:
        integers = min(integers, 3)
    width = integers + reals
    lower = np.concatenate([rng.choice([0, 0, 0, -1], integers), rng.choice([0, -2, -INF], reals)])
    upper = np.concatenate([rng.choice([1, 1, 2], integers), rng.choice([3, INF], reals)])
    matrix = rng.integers(-4, 6, (height, width)) * (rng.random((height, width)) < 0.7) / rng.choice([1, 1, 2, 10])
    middle = matrix @ rng.integers(0, 2, width) + rng.choice([0, 0, 0, 0, 0, 0.5, -2], height)
    sense = rng.choice(4, height, p=[0.45, 0.35, 0.1, 0.1])
    row_lower = np.where(sense == 0, -INF, middle - (sense != 2) * rng.integers(0, 3, height))
    row_upper = np.where(sense == 1, INF, middle + (sense != 2) * rng.integers(0, 3, height))
    cost = rng.integers(-9, 10, width) * rng.choice([1, 1, 3, 0.25])
    sides = row_lower.round(6), row_upper.round(6)
    more = {"offset": float(rng.choice([0, 7.5])), "maximize": bool(rng.integers(2))}
    return problem_of(cost, matrix, *sides, lower, upper, np.arange(width) < integers, **more)


seeds = st.integers(0, 10**6)


def brute_force(problem):
    """The status and the optimum, from every value of the integers and an LP for the rest."""
    matrix, whole, cost = dense(problem.matrix), problem.integer, problem.sign * problem.cost
    rows = np.vstack([matrix, -matrix])
    limits = np.concatenate([problem.row_upper, -problem.row_lower])
    rows, limits = rows[np.isfinite(limits)], limits[np.isfinite(limits)]
    ranges = [range(int(a), int(b) + 1) for a, b in zip(problem.lower[whole], problem.upper[whole], strict=True)]
    bounds = np.column_stack([problem.lower, problem.upper])[~whole]
    best = INF
    for point in itertools.product(*ranges):
        room, value = limits - rows[:, whole] @ point, cost[whole] @ point
        if whole.all():
            best = min(best, value) if (room >= -1e-9).all() else best
        elif linprog(0 * cost[~whole], rows[:, ~whole], room + 1e-9, bounds=bounds).status == 0:
            rest = linprog(cost[~whole], rows[:, ~whole], room + 1e-9, bounds=bounds)
            if rest.status != 0:
                return "unbounded", None
            best = min(best, value + rest.fun)
    return ("infeasible", None) if best == INF else ("optimal", problem.sign * best + problem.offset)


def is_feasible(problem, x):
    activity, slack = dense(problem.matrix) @ x, 1e-5
    return bool(
        np.all((x >= problem.lower - slack) & (x <= problem.upper + slack))
        and np.all(x[problem.integer] == np.round(x[problem.integer]))
        and np.all(activity >= problem.row_lower - slack * (1 + np.abs(activity)))
        and np.all(activity <= problem.row_upper + slack * (1 + np.abs(activity)))
    )

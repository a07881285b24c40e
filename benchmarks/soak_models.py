"""Random small MIPs for `soak_mips.py`, and answers to them that owe nothing to Seasoned or to its solvers.

Models come in families that share their structure, so that tactics can be fitted to other days of the same family.
Each is first written in small whole numbers, on which the witness works, and then perhaps scaled badly.
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pulp

from seasoned.problem import Problem, SparseRows
from seasoned.problem.blocks import Indicators, Products, QuadraticObjective, SemiContinuous, Sos

INF = np.inf
BADLY_SCALED = 0.4
WITNESS_SECONDS = 3


def written(cost, matrix, row_lower, row_upper, lower=0, upper=1, integer=True, **more) -> Problem:
    height, width = np.shape(matrix)
    return Problem(
        cost=cost,
        lower=np.full(width, lower, float),
        upper=np.full(width, upper, float),
        integer=np.full(width, integer, bool),
        matrix=SparseRows.from_dense(matrix),
        row_lower=np.full(height, row_lower, float),
        row_upper=np.full(height, row_upper, float),
        column_names=[f"x{column}" for column in range(width)],
        row_names=[f"r{row}" for row in range(height)],
        **more,
    )


def dense(matrix: SparseRows) -> np.ndarray:
    filled = np.zeros((len(matrix), matrix.width))
    filled[matrix.rows, matrix.columns] = matrix.values
    return filled


def _rows_around(point, height, family, day):
    """Inequalities, equations and ranges that hold at the point, until one day in four moves some."""
    matrix = family.integers(-9, 20, (height, len(point))) * (family.random((height, len(point))) < 0.8)
    sense = family.choice(4, height, p=[0.4, 0.3, 0.12, 0.18])
    middle = matrix @ point + (day.random() < 0.25) * day.choice([0, 1, 25, -40], height)
    below, above = day.integers(0, 15, (2, height)) * (sense != 2)
    return matrix, np.where(sense == 0, -INF, middle - below), np.where(sense == 1, INF, middle + above)


def general(family, day):
    width = family.integers(3, 10)
    lower = family.choice([0, 0, -1, -2, 3], width)
    upper = lower + family.choice([0, 1, 2, 3], width, p=[0.05, 0.3, 0.35, 0.3])
    rows = _rows_around(day.integers(lower, upper + 1), family.integers(1, 8), family, day)
    return written(family.integers(-20, 30, width) + day.integers(-4, 5, width), *rows, lower, upper)


def knapsacks(family, day):
    """Profits follow weights, so it takes a tree. Some weights are millions that differ in their last digits."""
    weights = family.integers(10, 60, (family.integers(1, 5), 15))
    cost = -weights.sum(axis=0) // len(weights) - day.integers(0, 8, 15)
    if family.random() < 0.3:
        weights = weights // 10 * 10 ** family.integers(4, 7) + family.integers(0, 4, weights.shape)
    return written(cost, weights, -INF, weights @ (day.random(15) < 0.5) - day.integers(0, 3, len(weights)))


def graph(family, day):
    """Pack or cover the ends of edges. Odd cycles make the relaxation fractional."""
    edges = np.argwhere(np.triu(family.random((15, 15)) < 0.3, 1))
    matrix, weights = np.eye(15)[edges].sum(axis=1), family.integers(8, 14, 15) + day.integers(0, 3, 15)
    return written(weights, matrix, 1, INF) if family.integers(2) else written(-weights, matrix, -INF, 1)


def assignment(family, day):
    """Five jobs for three agents, whose knapsacks are the blocks of a Dantzig-Wolfe decomposition."""
    loads = np.repeat(np.eye(3), 5, axis=1) * family.integers(3, 12, 15)
    sides = np.repeat([1, -INF], [5, 3]), np.append(np.ones(5), day.integers(9, 20, 3))
    return written(day.integers(1, 30, 15), np.vstack([np.tile(np.eye(5), 3), loads]), *sides)


def mixed(family, day):
    """With free columns, and some integer ones that have no upper bound."""
    whole, width = family.integers(0, 9), 9
    integer = np.arange(width) < whole
    lower = np.where(integer, family.choice([0, 0, -2], width), family.choice([0, 0, -3, -INF], width))
    upper = np.where(integer, family.choice([1, 1, 3, 5, 5, INF], width), family.choice([4, 9, INF], width))
    rows = _rows_around(day.integers(0, 2, width), family.integers(1, 8), family, day)
    return written(family.integers(-20, 30, width) + day.integers(-4, 5, width), *rows, lower, upper, integer)


def lot_sizing(family, day):
    """Make, store and set up in each period. Nothing is left over, so any larger M admits the same plans."""
    periods = family.integers(4, 9)
    demand, one = day.integers(0, 60, periods), np.eye(periods)
    most = np.diag(demand[::-1].cumsum()[::-1] + 1)
    matrix = np.block([[one, np.eye(periods, k=-1) - one, 0 * one], [one, 0 * one, -most]])
    sides = np.append(demand, np.full(periods, -INF)), np.append(demand, np.zeros(periods))
    upper = np.concatenate([np.full(2 * periods - 1, INF), [0], np.ones(periods)])
    cost = np.concatenate([day.integers(0, 4, periods), np.ones(periods), family.integers(50, 200, periods)])
    return written(cost, matrix, *sides, 0, upper, np.arange(3 * periods) >= 2 * periods)


def two_stage(family, day):
    """Five integer decisions and three scenarios, whose LPs are the subproblems of a Benders decomposition."""
    first = family.integers(0, 9, (9, 5)) * (family.random((9, 5)) < 0.6)
    second = np.kron(np.eye(3), np.ones((3, 3))) * family.integers(-2, 7, (9, 9))
    cost, upper = np.append(family.integers(10, 40, 5), day.integers(-2, 12, 9)), np.repeat([2, 6], [5, 9])
    return written(cost, np.hstack([first, second]), day.integers(5, 45, 9), INF, 0, upper, np.arange(14) < 5)


def quadratic(family, day):
    """Products of binary columns can be linearized, and those of general ones take semidefinite cuts."""
    upper = [np.ones(9), np.full(6, 4), np.repeat([1, 3], 4)][family.integers(3)].astype(int)
    first, second = np.triu_indices(len(upper))
    objective = QuadraticObjective(Products(first, second, day.integers(-9, 10, len(first)).astype(float)))
    rows = _rows_around(day.integers(0, upper + 1), 1, family, day)
    return written(day.integers(-20, 20, len(upper)), *rows, 0, upper, blocks=(objective,))


def logical(family, day):
    """With a special ordered set, two indicator rows and a semi-continuous column."""
    upper = np.array([1, 1, 3, 3, 3, 3, 5])
    members = SparseRows.from_dense([[0, 0, 1, 2, 3, 4, 0]])
    conditional = SparseRows.from_dense(family.integers(1, 6, (2, 7)) * (upper > 1))
    limits = np.array([-INF, day.integers(8, 25)]), np.array([day.integers(4, 20), INF])
    blocks = (
        Sos(["set"], family.integers(1, 3, 1), members),
        Indicators(["if", "unless"], np.arange(2), np.array([True, False]), conditional, *limits),
        SemiContinuous(["x6"], np.array([6]), np.array([3.0]), np.array([5.0])),
    )
    rows = _rows_around(day.integers(0, 2, 7), 2, family, day)
    return written(day.integers(-20, 12, 7), *rows, 0, upper, blocks=blocks)


KINDS = (general, knapsacks, mixed, graph, assignment, lot_sizing, mixed, two_stage, quadratic, general, logical)


@dataclass(frozen=True)
class Case:
    kind: str
    plain: Problem  # In whole numbers, and to be minimized.
    problem: Problem  # What Seasoned gets. It has the same integer solutions.
    unit: float  # The objective of `problem` is that of `plain` times this, plus its offset.
    badly_scaled: bool


def case(family: int, day: int) -> Case:
    kind, rng = KINDS[family % len(KINDS)], np.random.default_rng([family, 0])
    problem = plain = kind(rng, np.random.default_rng([family, 1, day]))
    rng = np.random.default_rng([family, 2])
    unit = rng.choice([-1.0, 1.0])
    if badly_scaled := rng.random() < BADLY_SCALED:
        unit *= rng.choice([1e-7, 1e-3, 1, 1, 1 / 3, 1e4, 1e7])
        problem = _rescaled(problem, rng, big_m=kind is lot_sizing)
    blocks = tuple(
        QuadraticObjective(replace(block.products, values=unit * block.products.values))
        if isinstance(block, QuadraticObjective)
        else block
        for block in problem.blocks
    )
    offset = unit * rng.choice([0, 0, 7.5, -300, 1e7])
    problem = replace(problem, cost=unit * problem.cost, offset=offset, maximize=bool(unit < 0), blocks=blocks)
    return Case(kind.__name__, plain, replace(problem, name=f"{family}/{day}"), float(unit), bool(badly_scaled))


def _rescaled(problem: Problem, rng: np.random.Generator, big_m: bool) -> Problem:
    """With rows and continuous columns in other units."""
    matrix = dense(problem.matrix)
    rows = 10.0 ** rng.integers(-3, 6, problem.num_rows) if np.abs(matrix).max() < 1e4 else np.ones(problem.num_rows)
    columns = np.where(problem.integer, 1, 10.0 ** rng.integers(-3, 3, problem.num_columns))
    if big_m:
        matrix[:, problem.integer] *= 10.0 ** rng.integers(0, 7)
    return replace(
        problem,
        cost=problem.cost * columns,
        lower=problem.lower / columns,
        upper=problem.upper / columns,
        matrix=SparseRows.from_dense(rows[:, None] * matrix * columns),
        row_lower=rows * problem.row_lower,
        row_upper=rows * problem.row_upper,
    )


@dataclass(frozen=True)
class Truth:
    witness: str
    status: str  # "unknown" if the witness ran out of time.
    optimum: float | None = None  # Of the plain problem.
    runner_up: np.ndarray | None = None  # The best solution that is not optimal, as a tempting start.


def truth(plain: Problem) -> Truth:
    enumerable = plain.integer.all() and np.isfinite(plain.upper).all()
    return _by_enumeration(plain) if enumerable else _by_cbc(plain)


def _by_enumeration(plain: Problem) -> Truth:
    """Every point, in integer arithmetic."""
    lower, sizes = plain.lower.astype(int), (plain.upper - plain.lower).astype(int) + 1
    feasible = np.ones(sizes.prod(), bool)
    for row, least, most in zip(dense(plain.matrix).astype(int), plain.row_lower, plain.row_upper, strict=True):
        terms = [weight * np.arange(low, low + size) for weight, low, size in zip(row, lower, sizes, strict=True)]
        activity = reduce(lambda rest, term: np.add.outer(term, rest).ravel(), reversed(terms))
        feasible &= (least <= activity) & (activity <= most)
    points = np.column_stack(np.unravel_index(np.flatnonzero(feasible), sizes)) + lower
    points = points[obeys_blocks(plain, points)]
    if not len(points):
        return Truth("enumeration", "infeasible")
    values = points @ plain.cost.astype(int)
    for products in (block.products for block in plain.blocks if isinstance(block, QuadraticObjective)):
        values += (points[:, products.first] * points[:, products.second]) @ products.values.astype(int)
    worse = np.flatnonzero(values > values.min())
    runner_up = points[worse[values[worse].argmin()]] if len(worse) else None
    return Truth("enumeration", "optimal", float(values.min()), runner_up)


def obeys_blocks(problem: Problem, points: np.ndarray) -> np.ndarray:
    obeys = np.ones(len(points), bool)
    for block in problem.blocks:
        if isinstance(block, Sos):
            used = points[:, block.members.columns] != 0
            span = used.shape[1] - used[:, ::-1].argmax(axis=1) - used.argmax(axis=1)
            obeys &= ~used.any(axis=1) | (span <= block.types[0])
        elif isinstance(block, Indicators):
            activity = points @ dense(block.matrix).T
            holds = (block.lower <= activity) & (activity <= block.upper)
            obeys &= (holds | (points[:, block.switches] != block.active)).all(axis=1)
        elif isinstance(block, SemiContinuous):
            obeys &= ((points[:, block.columns] == 0) | (points[:, block.columns] >= block.lower)).all(axis=1)
    return obeys


def _by_cbc(plain: Problem) -> Truth:
    """With rational data, a MIP is unbounded just if it has a solution and its relaxation has an improving ray."""
    cheapest = np.where(plain.cost > 0, plain.lower, plain.upper)[plain.cost != 0]
    if np.isinf(cheapest).any() and _cbc(_rays(plain))[1] < -1e-7:
        status = _cbc(replace(plain, cost=0 * plain.cost))[0]
        return Truth("CBC", "unbounded" if status == "optimal" else status)
    return Truth("CBC", *_cbc(plain))


def _rays(plain: Problem) -> Problem:
    """The directions in the unit box along which a solution of the relaxation stays one."""
    return replace(
        plain,
        lower=-1.0 * np.isinf(plain.lower),
        upper=1.0 * np.isinf(plain.upper),
        integer=np.zeros(plain.num_columns, bool),
        row_lower=np.where(np.isinf(plain.row_lower), -INF, 0),
        row_upper=np.where(np.isinf(plain.row_upper), INF, 0),
    )


def _cbc(plain: Problem) -> tuple[str, float | None]:
    model, x = pulp.LpProblem(), []
    for name, *bounds, integer in zip(plain.column_names, plain.lower, plain.upper, plain.integer, strict=True):
        bounds = [float(bound) if np.isfinite(bound) else None for bound in bounds]
        x.append(model.add_variable(name, *bounds, pulp.LpInteger if integer else pulp.LpContinuous))
    model += pulp.LpAffineExpression(zip(x, plain.cost.tolist(), strict=True))
    for row, least, most in zip(dense(plain.matrix).tolist(), plain.row_lower, plain.row_upper, strict=True):
        activity = pulp.LpAffineExpression(zip(x, row, strict=True))
        if np.isfinite(least):
            model += activity >= float(least)
        if np.isfinite(most):
            model += activity <= float(most)
    # Plain branch and bound has the fewest ways to go wrong.
    options = ["preprocess off", "heuristics off", "cuts off"]
    model.solve(
        pulp.PULP_CBC_CMD(msg=False, timeLimit=WITNESS_SECONDS, timeMode="cpu", presolve=False, options=options)
    )
    if model.sol_status == pulp.LpSolutionOptimal:
        return "optimal", float(plain.cost @ [each.value() for each in x])
    return "infeasible" if model.status == pulp.LpStatusInfeasible else "unknown", None

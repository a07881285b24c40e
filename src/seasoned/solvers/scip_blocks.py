"""Adds the parts of a problem that are not linear rows to a SCIP model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from pyscipopt import ExprCons, exp, log, quicksum

from seasoned.problem import Problem, SparseRows
from seasoned.problem.blocks import Curves, Indicators, Products, QuadraticObjective, QuadraticRows, SemiContinuous, Sos
from seasoned.solvers.protocol import finite

CURVES = {
    "sigmoid": lambda z: (1 + exp(-z)) ** -1,
    "tanh": lambda z: 2 * (1 + exp(-2 * z)) ** -1 - 1,
    "square": lambda z: z * z,
    "exp": exp,
    "softplus": lambda z: log(1 + exp(z)),
    "signed_square": lambda z: z * abs(z),
}
# Later layers multiply what the tolerance lets a curve miss by, so its row is weighted.
CURVE_WEIGHT = 100
# With its default of 1e-9, propagation through the weighted rows cuts off optima at which an argument is at its bound.
ROOM_FOR_ROUNDING = {f"constraints/nonlinear/{part}relaxamount": 1e-7 for part in ("consside", "varbound")}


def variables_of(model: Any) -> list[Any]:
    return sorted(model.getVars(), key=lambda variable: variable.getIndex())  # SCIP lists them by type.


def add_blocks(model: Any, problem: Problem, x: Sequence[Any]) -> None:
    """`x` holds the variable of each column."""

    def linear(matrix: SparseRows, row: int) -> Any:
        return quicksum(float(value) * x[column] for column, value in zip(*matrix.row(row), strict=True))

    def quadratic(products: Products, terms: Any) -> Any:
        return quicksum(float(products.values[k]) * x[products.first[k]] * x[products.second[k]] for k in terms)

    def add_conditional(switch: Any, active: bool, expression: Any, lower: float, upper: float) -> None:
        if np.isfinite(lower):
            model.addConsIndicator(expression >= float(lower), switch, activeone=active)
        if np.isfinite(upper):
            model.addConsIndicator(expression <= float(upper), switch, activeone=active)

    if any(isinstance(block, Indicators | SemiContinuous | Curves) for block in problem.blocks):
        # SCIP 10.0's probing presolve can cut off the optimum across nonlinear rows, and across wide indicator rows.
        model.setParam("propagating/probing/maxprerounds", 0)
    for block in problem.blocks:
        match block:
            case Sos():
                for row, kind in enumerate(block.types):
                    columns, weights = block.members.row(row)
                    members = [x[column] for column in columns[np.argsort(weights, kind="stable")]]
                    if members:
                        (model.addConsSOS1 if kind == 1 else model.addConsSOS2)(members, list(range(len(members))))
            case Indicators():
                for row, (switch, active) in enumerate(zip(block.switches, block.active.tolist(), strict=True)):
                    add_conditional(x[switch], active, linear(block.matrix, row), block.lower[row], block.upper[row])
            case SemiContinuous():
                for column, lower, upper in zip(block.columns, block.lower, block.upper, strict=True):
                    on = model.addVar(f"on{column}", "B")
                    add_conditional(on, True, x[column], lower, upper)
                    add_conditional(on, False, x[column], 0, 0)
            case QuadraticObjective():
                # SCIP's objective is linear, so a column of its own carries the quadratic part.
                part = model.addVar("quadratic", lb=None, obj=1.0)
                model.addCons(problem.sign * (quadratic(block.products, range(len(block.products.values))) - part) <= 0)
            case QuadraticRows():
                order = np.argsort(block.rows, kind="stable")
                groups = np.split(order, np.searchsorted(block.rows[order], np.arange(1, len(block.matrix))))
                for row, terms in enumerate(groups):
                    sides = finite(block.lower[row]), finite(block.upper[row])
                    if sides != (None, None):
                        model.addCons(ExprCons(linear(block.matrix, row) + quadratic(block.products, terms), *sides))
            case Curves():
                model.setParams(ROOM_FOR_ROUNDING)
                for argument, result in zip(block.arguments, block.results, strict=True):
                    model.addCons(CURVE_WEIGHT * (CURVES[block.function](x[argument]) - x[result]) == 0)

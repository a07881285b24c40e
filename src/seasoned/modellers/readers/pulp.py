"""PuLP's `LpProblem`."""

from __future__ import annotations

from itertools import chain, zip_longest
from typing import Any

import numpy as np
import pulp

from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts, bounds
from seasoned.problem import Result, SparseRows

# To PuLP, a solve that was stopped with a solution has the status "optimal", and only `sol_status` tells them apart.
STATUSES = {
    "optimal": (pulp.LpStatusOptimal, pulp.LpSolutionOptimal),
    "feasible": (pulp.LpStatusOptimal, pulp.LpSolutionIntegerFeasible),
    "infeasible": (pulp.LpStatusInfeasible, pulp.LpSolutionInfeasible),
    "unbounded": (pulp.LpStatusUnbounded, pulp.LpSolutionUnbounded),
    "unknown": (pulp.LpStatusNotSolved, pulp.LpSolutionNoSolutionFound),
}


class PulpLink(Link):
    def load(self, result: Result) -> None:
        """As CBC, PuLP's default solver, fills them in. What the result lacks is cleared."""
        self.model.assignStatus(*STATUSES[result.status])
        values, duals, costs = result.values, result.duals or {}, result.reduced_costs or {}
        for variable, name in zip(self.variables, self.problem.column_names, strict=True):
            variable.varValue, variable.dj = values.get(name), costs.get(name)
        activities = [] if result.x is None else (self.problem.matrix @ result.x).tolist()
        for row, name, activity in zip_longest(self.constraints, self.problem.row_names, activities):
            row.pi, row.slack = duals.get(name), None if activity is None else -row.constant - activity


def link(model: Any) -> Link:
    parts = Parts(f"PuLP model {model.name}")
    # PuLP 3.3 moved the dict of rows, and warns of any use under its old name.
    named = vars(model)["_constraints" if "_constraints" in vars(model) else "constraints"]
    rows, objective = list(named.values()), pulp.LpAffineExpression(model.objective)
    sets = [
        (name, kind, members) for kind, group in ((1, model.sos1), (2, model.sos2)) for name, members in group.items()
    ]
    # `model.variables()` is the same list, but gathers it term by term in Python.
    listed = [*chain(model._variables, objective, *(row.keys() for row in rows), *(members for _, _, members in sets))]
    variables = sorted(dict(zip(map(id, listed), listed, strict=True)).values(), key=lambda variable: variable.name)
    column_of = dict(zip(map(id, variables), range(len(variables)), strict=True)).__getitem__

    def matrix(sums: list[Any]) -> SparseRows:
        columns = np.fromiter(map(column_of, map(id, chain.from_iterable(one.keys() for one in sums))), np.int32)
        values = np.fromiter(chain.from_iterable(one.values() for one in sums), float)
        owners = np.repeat(np.arange(len(sums)), [len(one) for one in sums])
        return SparseRows.from_entries(owners, columns, values, (len(sums), len(variables)))

    for name, kind, members in sets:
        parts.add_sos(str(name), kind, [column_of(id(variable)) for variable in members], members.values())
    sides, senses = -np.array([row.constant for row in rows], float), np.array([row.sense for row in rows])
    costs = matrix([objective])
    problem = parts.problem(
        cost=costs.per_column(costs.values),
        offset=objective.constant,
        maximize=model.sense == pulp.LpMaximize,
        lower=bounds((variable.lowBound for variable in variables), -np.inf),
        upper=bounds((variable.upBound for variable in variables), np.inf),
        integer=[variable.cat == pulp.LpInteger for variable in variables],
        matrix=matrix(rows),
        row_lower=np.where(senses == pulp.LpConstraintLE, -np.inf, sides),
        row_upper=np.where(senses == pulp.LpConstraintGE, np.inf, sides),
        column_names=[variable.name for variable in variables],
        row_names=list(named),
    )
    return PulpLink(problem, model, variables, rows)

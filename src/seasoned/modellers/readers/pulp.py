"""PuLP's `LpProblem`."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from itertools import chain, zip_longest
from typing import Any, NamedTuple

import numpy as np
import pulp

from seasoned.modellers.readers.link import Link
from seasoned.modellers.readers.parts import Parts, bounds, collector_paused
from seasoned.problem import Result, SparseRows

# PuLP 4 keeps a model in Rust and makes its Python objects on demand. A solve's status is no longer on the model.
PULP_4 = hasattr(pulp, "LpSolveStats")
# To PuLP 3, a solve that was stopped with a solution has the status "optimal", and only `sol_status` tells them apart.
STATUSES = {
    "optimal": ("LpStatusOptimal", "LpSolutionOptimal"),
    "feasible": ("LpStatusOptimal", "LpSolutionIntegerFeasible"),
    "infeasible": ("LpStatusInfeasible", "LpSolutionInfeasible"),
    "unbounded": ("LpStatusUnbounded", "LpSolutionUnbounded"),
    "unknown": ("LpStatusNotSolved", "LpSolutionNoSolutionFound"),
}


class Contents(NamedTuple):
    """A model as both versions of PuLP can give it. Sums and sets name a variable by its key."""

    variables: dict[int, Any]
    names: list[str]
    rows: list[Any]
    sums: list[tuple[Iterable[int], Collection[float]]]  # The objective's terms, and then each row's.
    sets: list[tuple[Any, int, dict[int, float]]]


class PulpLink(Link):
    def load(self, result: Result) -> None:
        """As CBC, PuLP's default solver, fills them in. What the result lacks is cleared."""
        if not PULP_4:
            self.model.assignStatus(*(getattr(pulp, name) for name in STATUSES[result.status]))
        values, duals, costs = result.values, result.duals or {}, result.reduced_costs or {}
        for variable, name in zip(self.variables, self.problem.column_names, strict=True):
            variable.varValue, variable.dj = values.get(name), costs.get(name)
        activities = [] if result.x is None else (self.problem.matrix @ result.x).tolist()
        for row, name, activity in zip_longest(self.constraints, self.problem.row_names, activities):
            row.pi, row.slack = duals.get(name), None if activity is None else -row.constant - activity


@collector_paused()
def link(model: Any) -> Link:
    parts = Parts(f"PuLP model {model.name}")
    objective = pulp.lpSum([] if model.objective is None else [model.objective])
    by_key, names, rows, sums, sets = (_contents_in_rust if PULP_4 else _contents_in_python)(model, objective)
    keys = sorted(by_key, key=lambda key: by_key[key].name)
    variables, column_of = [by_key[key] for key in keys], dict(zip(keys, range(len(keys)), strict=True)).__getitem__

    def matrix(sums: list[Any]) -> SparseRows:
        columns = np.fromiter(map(column_of, chain.from_iterable(keys for keys, _ in sums)), np.int32)
        values = np.fromiter(chain.from_iterable(values for _, values in sums), float)
        owners = np.repeat(np.arange(len(sums)), [len(values) for _, values in sums])
        return SparseRows.from_entries(owners, columns, values, (len(sums), len(variables)))

    for name, kind, members in sets:
        parts.add_sos(str(name), kind, list(map(column_of, members)), members.values())
    sides, senses = -np.array([row.constant for row in rows], float), np.array([row.sense for row in rows])
    costs = matrix(sums[:1])
    problem = parts.problem(
        cost=costs.per_column(costs.values),
        offset=objective.constant,
        maximize=model.sense == pulp.LpMaximize,
        lower=bounds((variable.lowBound for variable in variables), -np.inf),
        upper=bounds((variable.upBound for variable in variables), np.inf),
        integer=[variable.cat == pulp.LpInteger for variable in variables],
        matrix=matrix(sums[1:]),
        row_lower=np.where(senses == pulp.LpConstraintLE, -np.inf, sides),
        row_upper=np.where(senses == pulp.LpConstraintGE, np.inf, sides),
        column_names=[variable.name for variable in variables],
        row_names=names,
    )
    return PulpLink(problem, model, variables, rows)


def _contents_in_python(model: Any, objective: Any) -> Contents:
    # PuLP 3.3 moved the dict of rows, and warns of any use under its old name.
    rows = vars(model)["_constraints" if "_constraints" in vars(model) else "constraints"]
    sums = [objective, *rows.values()]
    sets = [(name, kind, group[name]) for kind, group in ((1, model.sos1), (2, model.sos2)) for name in group]
    # `model.variables()` is the same list, but gathers it term by term in Python.
    listed = [*chain(model._variables, *(one.keys() for one in sums), *(members for _, _, members in sets))]
    return Contents(
        dict(zip(map(id, listed), listed, strict=True)),
        list(rows),
        list(rows.values()),
        [(map(id, one.keys()), one.values()) for one in sums],
        [(name, kind, {id(variable): members[variable] for variable in members}) for name, kind, members in sets],
    )


def _contents_in_rust(model: Any, objective: Any) -> Contents:
    core = model.toRustModel()  # Its rows give their terms without a Python variable for each.
    rows, terms = model.constraints(), (row.items() for row in core.list_constraints())
    return Contents(
        {variable.id: variable for variable in model.variables()},
        [row.name for row in rows],
        rows,
        [
            ([variable.id for variable in objective], objective.values()),
            *(([variable.id() for variable, _ in row], [value for _, value in row]) for row in terms),
        ],
        [(name or n, kind, dict(members)) for n, (kind, name, members) in enumerate(core.sos_export())],
    )

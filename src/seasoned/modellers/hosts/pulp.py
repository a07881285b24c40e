"""PuLP."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import pulp

from seasoned.modellers.hosts.protocol import Domain, Host, Part, Row, Terms, may_pin


class Adapter(Host):
    label = "PuLP"
    digits = 8  # CBC

    def terms(self, expression: Any) -> Terms | None:
        if not isinstance(expression, pulp.LpVariable | pulp.LpAffineExpression):
            return None
        linear = pulp.LpAffineExpression(expression)
        return linear.items(), linear.constant

    def domain(self, variable: Any) -> Domain:
        return variable.lowBound, variable.upBound, variable.cat == pulp.LpInteger

    def pinning_rows(self, last: int) -> Iterator[Row]:
        for row in self.model.constraints()[-last:]:
            if may_pin(len(row), row.sense == pulp.LpConstraintEQ):
                yield list(row.keys()), list(row.values()), row.getLb(), row.getUb()

    def prefix(self) -> str:
        names = (f"ml{number}" for number in count(self.model.numConstraints()))
        return next(name for name in names if self.model.get_constraint_by_name(f"{name}_row0") is None)

    def add(self, part: Part) -> Sequence[Any]:
        model, kinds = self.model, (pulp.LpContinuous, pulp.LpInteger)
        variables = [*part.known]
        variables += [model.add_variable(*column, kinds[integer]) for *column, integer in part.new_columns()]
        rows = {}
        for name, (used, values, lower, upper) in zip(part.problem.row_names, part.rows(variables), strict=True):
            body = pulp.LpAffineExpression(dict(zip(used, values, strict=True)))
            if upper is not None:
                sense = pulp.LpConstraintEQ if lower == upper else pulp.LpConstraintLE
                rows[name] = pulp.LpConstraint(body, sense, name, upper)
            if lower is not None and lower != upper:
                name += "_lower" * (upper is not None)
                rows[name] = pulp.LpConstraint(body, pulp.LpConstraintGE, name, lower)
        model.extend(rows)
        return variables

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        found = self.model.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible)
        return [variable.varValue for variable in variables] if found else None

"""PuLP."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import Any

import pulp

from seasoned.modellers.hosts.protocol import Domain, Host, Part, Row, Terms, may_pin
from seasoned.modellers.readers.pulp import PULP_4

_RELATIONS = {pulp.LpConstraintLE: operator.le, pulp.LpConstraintEQ: operator.eq, pulp.LpConstraintGE: operator.ge}
_sum = pulp.LpAffineExpression.from_dict if PULP_4 else pulp.LpAffineExpression


class Adapter(Host):
    label = "PuLP"
    digits = 8  # CBC

    def terms(self, expression: Any) -> Terms | None:
        if not isinstance(expression, pulp.LpVariable | pulp.LpAffineExpression):
            return None
        linear = pulp.lpSum([expression])
        return linear.items(), linear.constant

    def domain(self, variable: Any) -> Domain:
        return variable.lowBound, variable.upBound, variable.cat == pulp.LpInteger

    def owns(self, variable: Any) -> bool:
        if not PULP_4:
            return True
        core = self.model.toRustModel()
        return core.num_variables > 0 and core.get_variable(0).model_identity() == variable._var.model_identity()

    def key(self, variable: Any) -> Hashable:
        return variable.id if PULP_4 else id(variable)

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
        rows = []
        for name, (used, values, lower, upper) in zip(part.problem.row_names, part.rows(variables), strict=True):
            body = _sum(dict(zip(used, values, strict=True)))
            if upper is not None:
                rows.append((body, pulp.LpConstraintEQ if lower == upper else pulp.LpConstraintLE, name, upper))
            if lower is not None and lower != upper:
                rows.append((body, pulp.LpConstraintGE, name + "_lower" * (upper is not None), lower))
        if PULP_4:
            for body, sense, name, side in rows:
                model.addConstraint(_RELATIONS[sense](body, side), name)
        else:
            model.extend({row[2]: pulp.LpConstraint(*row) for row in rows})
        return variables

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        if PULP_4:  # Only what `solve` returned tells how it ended.
            found = solution is None or solution.has_solution
        else:
            found = self.model.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible)
        return [variable.varValue for variable in variables] if found else None

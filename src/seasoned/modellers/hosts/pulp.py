"""PuLP."""

from __future__ import annotations

import operator
from collections.abc import Hashable, Iterator, Sequence
from itertools import count
from typing import Any

import pulp

from seasoned.modellers.hosts.protocol import (
    HIGHS_RATIO,
    OWN_ROW,
    ROWS_READ,
    WIDEST_RATIO,
    Domain,
    Host,
    Part,
    Row,
    Terms,
    Wanted,
)
from seasoned.modellers.readers.pulp import PULP_4

SLACK = 1e-5  # Above the tolerances of solvers, and the rounding of what they report.

_RELATIONS = {pulp.LpConstraintLE: operator.le, pulp.LpConstraintEQ: operator.eq, pulp.LpConstraintGE: operator.ge}
_sum = pulp.LpAffineExpression.from_dict if PULP_4 else pulp.LpAffineExpression


class Adapter(Host):
    label = "PuLP"
    digits = 8  # CBC

    @property
    def _on_highs(self) -> bool:
        return "HiGHS" in type(self.model.solver).__name__

    @property
    def widest_ratio(self) -> float:  # type: ignore[override]
        return HIGHS_RATIO if self._on_highs else WIDEST_RATIO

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

    def last_rows(self, wanted: Wanted) -> Iterator[Row]:
        for row in self.model.constraints()[-ROWS_READ:]:
            if wanted(len(row), row.sense == pulp.LpConstraintEQ) and not OWN_ROW.match(row.name or ""):
                yield list(row.keys()), list(row.values()), row.getLb(), row.getUb()

    def misses_slopes(self, variables: Sequence[Any]) -> str | None:
        if self._on_highs:  # The rows were written for CBC.
            return f"HiGHS gets the large variable {variables[0]} from PuLP"
        used = {self.key(each) for row in self.last_rows(lambda *_: True) for each in row[0]}
        large = [each for each in variables if self.key(each) in used]
        return f"CBC gets a constraint on the large variable {large[0]}" if large else None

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
        if PULP_4:  # Its model does not keep how a solve ended, and a failed one leaves values too.
            found = _holds_a_solution(self.model)
        else:
            found = self.model.sol_status in (pulp.LpSolutionOptimal, pulp.LpSolutionIntegerFeasible)
        return [variable.varValue for variable in variables] if found else None


def _holds_a_solution(model: Any) -> bool:
    def holds(row: Any) -> bool:
        terms = [factor * (variable.varValue or 0) for variable, factor in row.items()]
        excess = sum(terms) + row.constant
        return bool((-row.sense * excess if row.sense else abs(excess)) <= SLACK * (1 + sum(map(abs, terms))))

    whole = (each.varValue or 0 for each in model.variables() if each.cat == pulp.LpInteger)
    return all(abs(value - round(value)) <= SLACK for value in whole) and all(map(holds, model.constraints()))

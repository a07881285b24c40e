"""Pyomo: each part is a block of the user's model."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import Any

import pyomo.core as pyo
from pyomo.core.expr import LinearExpression, MonomialTermExpression, SumExpression
from pyomo.core.expr.relational_expr import EqualityExpression, InequalityExpression, RangedExpression
from pyomo.repn import generate_standard_repn

from seasoned.errors import InputError
from seasoned.modellers import package_of
from seasoned.modellers.hosts.protocol import HIGHS_RATIO, ROWS_READ, Domain, Host, Part, Row, Terms, Wanted


class Adapter(Host):
    label = "Pyomo"
    widest_ratio = HIGHS_RATIO

    def __init__(self, model: Any) -> None:
        if not model.parent_component().is_constructed():
            raise InputError("This Pyomo model is abstract. Call create_instance, and embed in the result.")
        super().__init__(model)

    def terms(self, expression: Any) -> Terms | None:
        if "pyomo" not in package_of(expression) or expression.is_indexed():
            return None
        # A fixed variable stays a variable, since it may be freed or moved before the next solve.
        fixed = [variable for variable in pyo.expr.identify_variables(expression) if variable.fixed]
        try:
            for variable in fixed:
                variable.fixed = False
            form = generate_standard_repn(expression, quadratic=False)
        finally:
            for variable in fixed:
                variable.fixed = True
        return (zip(form.linear_vars, form.linear_coefs, strict=True), form.constant) if form.is_linear() else None

    def domain(self, variable: Any) -> Domain:
        bounds = (variable.value,) * 2 if variable.fixed and None in variable.bounds else variable.bounds
        return *bounds, variable.is_integer()

    def fixed(self, variable: Any) -> float:
        return variable.value if variable.fixed and variable.value is not None else super().fixed(variable)

    def last_rows(self, wanted: Wanted) -> Iterator[Row]:
        rows = self.model.component_data_objects(pyo.Constraint, active=True, descend_into=False)
        for row in deque(rows, ROWS_READ):
            lower, body, upper = row.to_bounded_expression()
            length = body.nargs() if isinstance(body, SumExpression) else 1
            if wanted(length, row.equality) and body.polynomial_degree() in (0, 1):
                sides = [None if side is None else pyo.value(side, False) for side in (lower, upper)]
                with suppress(ValueError):  # A parameter may have no value yet.
                    terms, constant = self.terms(body) or ((), 0)
                    if (pairs := list(terms)) and wanted(len(pairs), row.equality):
                        lower, upper = (None if side is None else side - constant for side in sides)
                        yield [each for each, _ in pairs], [factor for _, factor in pairs], lower, upper

    def prefix(self) -> str:
        first = len(self.model.component_map(pyo.Block))
        return next(name for number in count(first) if not hasattr(self.model, name := f"ml{number}"))

    def add(self, part: Part) -> Sequence[Any]:
        block, columns = pyo.Block(concrete=True), list(part.new_columns())
        self.model.add_component(part.problem.name, block)
        block.columns = pyo.Var(range(len(columns)))
        variables = list(block.columns.values())
        for variable, (_, lower, upper, integer) in zip(variables, columns, strict=True):
            variable.bounds = lower, upper
            if integer:
                variable.domain = pyo.Binary if (lower, upper) == (0, 1) else pyo.Integers
        variables = [*part.known, *variables]
        rows = [_relation(*row) for row in part.rows(variables)]
        block.rows = pyo.Constraint(range(len(rows)), rule=lambda _, row: rows[row])
        return variables

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None]:
        return [variable.value for variable in variables]


def _relation(variables: list[Any], values: list[float], lower: float | None, upper: float | None) -> Any:
    terms = zip(values, variables, strict=True)
    body = LinearExpression([term[1] if term[0] == 1 else MonomialTermExpression(term) for term in terms])
    if lower is None or upper is None:
        return InequalityExpression((body, upper) if lower is None else (lower, body), False)
    return EqualityExpression((body, upper)) if lower == upper else RangedExpression((lower, body, upper), (False,) * 2)

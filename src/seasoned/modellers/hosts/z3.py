"""Z3: a Solver or an Optimize. Its variables have no bounds, so those that it asserts are used."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import z3

from seasoned.modellers.hosts.protocol import Conjunctions, Domain, Host, Part, Terms, rows_of
from seasoned.problem.blocks import Indicators

# For each comparison, whether it limits its left side from below and from above.
LIMITS = {
    **dict.fromkeys([z3.Z3_OP_GE, z3.Z3_OP_GT], (True, False)),
    **dict.fromkeys([z3.Z3_OP_LE, z3.Z3_OP_LT], (False, True)),
    z3.Z3_OP_EQ: (True, True),
}


class Adapter(Host):
    label = "Z3"
    takes = (Indicators, Conjunctions)

    def terms(self, expression: Any) -> Terms | None:
        return _linear(expression) if z3.is_arith(expression) or z3.is_bool(expression) else None

    def domain(self, variable: Any) -> Domain:
        if z3.is_bool(variable):
            return 0, 1, True
        lower, upper = self._bounds[variable.get_id()]
        return lower, upper, variable.is_int()

    def key(self, variable: Any) -> Hashable:
        return variable.get_id()

    @cached_property
    def _bounds(self) -> dict[int, list[float]]:
        bounds: dict[int, list[float]] = defaultdict(lambda: [-math.inf, math.inf])
        facts = list(self.model.assertions())
        for fact in facts:  # Grows while it is walked.
            if z3.is_and(fact):
                facts += fact.children()
            elif z3.is_app(fact) and fact.decl().kind() in LIMITS and z3.is_arith(fact.arg(0)):
                terms, constant = _linear(fact.arg(0) - fact.arg(1))
                if len(terms) == 1 and (factor := terms[0][1]):
                    below, above = LIMITS[fact.decl().kind()][:: 1 if factor > 0 else -1]
                    known, side = bounds[terms[0][0].get_id()], -constant / factor
                    known[:] = max(known[0], side) if below else known[0], min(known[1], side) if above else known[1]
        return bounds

    def add(self, part: Part) -> Sequence[Any]:
        context, x, facts = self.model.ctx, [*part.known], []
        for name, lower, upper, integer in part.new_columns():
            if integer and (lower, upper) == (0, 1):
                x.append(z3.FreshBool(name, context))
            else:
                x.append((z3.FreshInt if integer else z3.FreshReal)(name, context))
                facts += _sides([x[-1]], [1], lower, upper)
        facts += [side for row in part.rows(x) for side in _sides(*row)]
        for block in (*part.problem.blocks, *part.logic):
            match block:
                case Indicators():
                    rows = rows_of(block.matrix, block.lower, block.upper, x)
                    for switch, active, row in zip(block.switches, block.active, rows, strict=True):
                        facts += [z3.Implies(x[switch] if active else z3.Not(x[switch]), side) for side in _sides(*row)]
                case Conjunctions():
                    facts += [result == z3.And(literals) for result, literals in block.spelled(x, z3.Not)]
        # As one implication, which the next search for bounds does not open.
        self.model.add(z3.Implies(z3.BoolVal(True, context), z3.And(*facts, context)))
        return x

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        try:
            found = self.model.model() if solution is None else solution
        except z3.Z3Exception:
            return None
        values = [found.eval(variable, model_completion=True) for variable in variables] if len(found) else None
        return values and [z3.is_true(value) if z3.is_bool(value) else _number(value) for value in values]


def _number(value: Any) -> float:
    value = value.approx(20) if z3.is_algebraic_value(value) else value
    return float(value.as_long() if z3.is_int_value(value) else value.as_fraction())


def _linear(expression: Any) -> tuple[list[tuple[Any, float]], float]:
    """Whatever is not a sum or a multiple serves as a variable."""
    if z3.is_int_value(expression) or z3.is_rational_value(expression):
        return [], _number(expression)
    kind = expression.decl().kind()
    if kind not in (z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS, z3.Z3_OP_TO_REAL, z3.Z3_OP_MUL, z3.Z3_OP_DIV):
        return [(expression, 1)], 0
    parts = [_linear(child) for child in expression.children()]
    factors = [-1.0 if kind == z3.Z3_OP_UMINUS else 1.0] + [-1.0 if kind == z3.Z3_OP_SUB else 1.0] * (len(parts) - 1)
    if kind in (z3.Z3_OP_MUL, z3.Z3_OP_DIV):
        first, *rest = sorted(parts, key=lambda part: not part[0]) if kind == z3.Z3_OP_MUL else parts
        product = math.prod(constant for _, constant in rest)
        if any(terms for terms, _ in rest) or not product:
            return [(expression, 1)], 0
        parts, factors = [first], [product if kind == z3.Z3_OP_MUL else 1 / product]
    weighted = list(zip(factors, parts, strict=True))
    terms = [(variable, factor * value) for factor, (terms, _) in weighted for variable, value in terms]
    return terms, sum(factor * constant for factor, (_, constant) in weighted)


def _sides(variables: list[Any], values: list[float], lower: float | None, upper: float | None) -> list[Any]:
    def number(value: float) -> Any:
        context = variables[0].ctx
        return z3.IntVal(int(value), context) if value == int(value) else z3.RealVal(value, context)

    terms = zip(variables, map(number, values), strict=True)
    body = z3.Sum(
        [z3.If(variable, value, 0) if z3.is_bool(variable) else value * variable for variable, value in terms]
    )
    if lower is not None and lower == upper:
        return [body == number(lower)]
    return ([] if lower is None else [body >= number(lower)]) + ([] if upper is None else [body <= number(upper)])

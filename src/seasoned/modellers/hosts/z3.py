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
            elif z3.is_app(fact) and fact.decl().kind() in LIMITS and all(map(_is_simple, fact.children())):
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


def _is_simple(side: Any) -> bool:
    return bool(z3.is_arith(side) and side.num_args() <= 1)


def _number(value: Any) -> float:
    value = value.approx(20) if z3.is_algebraic_value(value) else value
    return float(value.as_long() if z3.is_int_value(value) else value.as_fraction())


def _linear(expression: Any) -> tuple[list[tuple[Any, float]], float]:
    """Whatever is not a sum or a multiple serves as a variable."""
    terms, constant, pending = [], 0.0, [(expression, 1.0)]
    while pending:  # Python's `sum` nests as deep as it has terms, which is too deep for recursion.
        part, factor = pending.pop()
        kind, children = part.decl().kind(), part.children()
        numbers = [_numeral(child) for child in children] if kind in (z3.Z3_OP_MUL, z3.Z3_OP_DIV) else []
        if z3.is_int_value(part) or z3.is_rational_value(part):
            constant += factor * _number(part)
        elif kind in (z3.Z3_OP_ADD, z3.Z3_OP_SUB, z3.Z3_OP_UMINUS, z3.Z3_OP_TO_REAL):
            pending.append((children[0], -factor if kind == z3.Z3_OP_UMINUS else factor))
            pending += [(child, -factor if kind == z3.Z3_OP_SUB else factor) for child in children[1:]]
        elif kind == z3.Z3_OP_MUL and numbers.count(None) == 1:
            pending.append((children[numbers.index(None)], factor * math.prod(n for n in numbers if n is not None)))
        elif kind == z3.Z3_OP_DIV and numbers[1]:
            pending.append((children[0], factor / numbers[1]))
        else:
            terms.append((part, factor))
    return terms, constant


def _numeral(expression: Any) -> float | None:
    value = z3.simplify(expression)
    return _number(value) if z3.is_int_value(value) or z3.is_rational_value(value) else None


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

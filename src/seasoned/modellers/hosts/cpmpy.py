"""CPMpy: a model, or one of its solvers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cpmpy as cp
from cpmpy.expressions.core import Expression, Operator

from seasoned.modellers.hosts.protocol import Conjunctions, Diagram, Domain, Host, Part, Table, Terms, rows_of
from seasoned.problem.blocks import Indicators


class Adapter(Host):
    label = "CPMpy"
    takes = (Indicators, Conjunctions, Table, Diagram)
    integral = True

    def terms(self, expression: Any) -> Terms | None:
        # Any expression has bounds and a value here, so it serves as a variable.
        return ([(expression, 1)], 0) if isinstance(expression, Expression) else None

    def domain(self, variable: Any) -> Domain:
        lower, upper = variable.get_bounds()
        return lower, upper, True

    def add(self, part: Part) -> Sequence[Any]:
        x = [*part.known]
        for _, lower, upper, _ in part.new_columns():
            x.append(cp.boolvar() if (lower, upper) == (0, 1) else cp.intvar(int(lower or 0), int(upper or 0)))
        constraints = [side for row in part.rows(x, whole=True) for side in _sides(*row)]
        for block in (*part.problem.blocks, *part.logic):
            match block:
                case Indicators():
                    rows = rows_of(block.matrix, block.lower, block.upper, x, whole=True)
                    for switch, active, row in zip(block.switches, block.active, rows, strict=True):
                        constraints += [(x[switch] if active else ~x[switch]).implies(side) for side in _sides(*row)]
                case Conjunctions():
                    constraints += [cp.all(literals) == result for result, literals in block.spelled(x, lambda v: ~v)]
                case Table():
                    constraints.append(cp.Table([x[column] for column in block.columns], block.tuples))
                case Diagram():
                    constraints.append(cp.Regular([x[column] for column in block.columns], block.arcs, 0, [block.sink]))
        self.model.add(constraints)
        return x

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None]:
        return [variable.value() for variable in variables]


def _sides(variables: list[Any], values: list[int], lower: int | None, upper: int | None) -> list[Any]:
    body = variables[0] if values == [1] else Operator("wsum", [values, variables])
    if lower == upper:
        return [body == lower]
    return ([] if lower is None else [body >= lower]) + ([] if upper is None else [body <= upper])

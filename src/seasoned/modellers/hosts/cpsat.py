"""OR-Tools CP-SAT."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import Any

from ortools.sat.python import cp_model, cp_model_helper

from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import Conjunctions, Diagram, Domain, Host, Part, Table, Terms, rows_of
from seasoned.problem.blocks import Indicators


class Adapter(Host):
    label = "CP-SAT"
    takes = (Indicators, Conjunctions, Table, Diagram)
    integral = True

    def terms(self, expression: Any) -> Terms | None:
        if not isinstance(expression, cp_model.LinearExpr):
            return None
        flat = cp_model_helper.FlatFloatExpr(expression)
        return zip(flat.vars, flat.coeffs, strict=True), flat.offset

    def domain(self, variable: Any) -> Domain:
        return variable.domain.min(), variable.domain.max(), True

    def owns(self, variable: Any) -> bool:
        return variable.model_proto is self.model.proto

    def key(self, variable: Any) -> Hashable:
        return variable.index

    def add(self, part: Part) -> Sequence[Any]:
        model, x = self.model, [*part.known]
        x += [model.new_int_var(int(lower or 0), int(upper or 0), "") for _, lower, upper, _ in part.new_columns()]
        for row in part.rows(x, whole=True):
            self._add_row(*row)
        for block in (*part.problem.blocks, *part.logic):
            match block:
                case Indicators():
                    rows = rows_of(block.matrix, block.lower, block.upper, x, whole=True)
                    for switch, active, row in zip(block.switches, block.active, rows, strict=True):
                        self._add_row(*row).only_enforce_if(x[switch] if active else ~x[switch])
                case Conjunctions():
                    for result, literals in block.spelled(x, lambda variable: ~variable):
                        model.add_bool_and(literals).only_enforce_if(result)
                        model.add_bool_or([result, *(~literal for literal in literals)])
                case Table():
                    model.add_allowed_assignments([x[column] for column in block.columns], block.tuples.tolist())
                case Diagram():
                    model.add_automaton([x[column] for column in block.columns], 0, [block.sink], block.arcs)
        return x

    def _add_row(self, variables: list[Any], values: list[int], lower: int | None, upper: int | None) -> Any:
        sides = cp_model.INT_MIN if lower is None else lower, cp_model.INT_MAX if upper is None else upper
        return self.model.add_linear_constraint(cp_model.LinearExpr.weighted_sum(variables, values), *sides)

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        if not hasattr(solution, "response_proto"):
            raise InputError("CP-SAT keeps its solution outside the model. Pass the CpSolver: verified_point(solver).")
        return [solution.value(variable) for variable in variables] if len(solution.response_proto.solution) else None

"""Pyomo's expressions as linear terms and products."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pyomo.core.expr import LinearExpression, MonomialTermExpression, native_numeric_types, value
from pyomo.repn.quadratic import QuadraticRepnVisitor

from seasoned.modellers.readers.parts import Parts
from seasoned.problem import SparseRows


class Terms:
    """The terms of some expressions, in flat lists. `owners` are the components that a refusal names."""

    def __init__(self, expressions: Iterable[Any], owners: Sequence[Any], parts: Parts) -> None:
        self._parts, self._visitor = parts, QuadraticRepnVisitor({})
        self._variables: list[Any] = []
        self._coefficients: list[float] = []
        self._products: list[tuple[Any, ...]] = []  # The row, the ids of two variables, and the value.
        self._starts, constants = [0], []
        for expression, owner in zip(expressions, owners, strict=True):
            flat = type(expression) is LinearExpression
            constants.append(self._add_sum(expression) if flat else self._add_tree(expression, owner))
            self._starts.append(len(self._variables))
        self.constants = np.array(constants, float)

    def variables(self) -> dict[int, Any]:
        """Those that appear, by `id`, since Pyomo's variables cannot be keys."""
        factors = {key: self._visitor.var_map[key] for product in self._products for key in product[1:3]}
        return dict(zip(map(id, self._variables), self._variables, strict=True)) | factors

    def matrix(self, places: dict[int, int], first_row: int) -> SparseRows:
        """The linear terms, given each variable's column. The products go to the parts, from this row on."""
        if self._products:
            rows, first, second, values = zip(*self._products, strict=True)
            columns = ([places[key] for key in factor] for factor in (first, second))
            self._parts.products.add(np.add(rows, first_row), *columns, np.array(values, float))
        height = len(self.constants)
        return SparseRows.from_entries(
            np.repeat(np.arange(height), np.diff(self._starts)),
            np.fromiter(map(places.__getitem__, map(id, self._variables)), np.int32, len(self._variables)),
            np.fromiter(self._coefficients, float, len(self._coefficients)),
            (height, len(places)),
        )

    def _add_sum(self, expression: Any) -> float:
        """Nearly every row is a flat sum, on which Pyomo's visitor would take most of the conversion's time."""
        variables, coefficients, constant = self._variables, self._coefficients, 0.0
        for term in expression.args:
            if type(term) is MonomialTermExpression:
                coefficient, variable = term.args
                variables.append(variable)
                coefficients.append(coefficient if type(coefficient) in native_numeric_types else value(coefficient))
            elif type(term) not in native_numeric_types and term.is_variable_type():
                variables.append(term)
                coefficients.append(1.0)
            else:
                constant += value(term)
        return constant

    def _add_tree(self, expression: Any, owner: Any) -> float:
        found = self._visitor.walk_expression(expression)
        if found.nonlinear is not None:
            raise self._parts.refusal(f"the term {str(found.nonlinear)[:60]} in {owner.name}")
        self._variables += map(self._visitor.var_map.__getitem__, found.linear)
        self._coefficients += found.linear.values()
        if found.quadratic:
            self._products += [(len(self._starts) - 1, *keys, factor) for keys, factor in found.quadratic.items()]
        return found.constant

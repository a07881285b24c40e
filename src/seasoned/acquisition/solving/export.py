"""Rules as a CPMpy model, with the global constraints that a modeller would write."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain
from typing import Any

import cpmpy as cp

from seasoned.acquisition.language import Frame, Rule, Span
from seasoned.acquisition.solving.cpsat import whole_weights


class Export:
    """It is a `measures.Modeller`. `sections` are the constraints of `model`, under titles for a script."""

    def __init__(self, frame: Frame, rules: Sequence[Rule]) -> None:
        self.frame, self.model, self.arrays, self._cells = frame, cp.Model(), list[Any](), list[Any]()
        for array in frame.arrays:
            low, high, name = array.domain.low, array.domain.high, array.name or "x"
            cells = cp.intvar(low, high, (array.size,), name) if array.size > 1 else [cp.intvar(low, high, name=name)]
            self._cells.extend(cells)
            self.arrays.append(cp.cpm_array(cells).reshape(array.shape) if array.shape else cells[0])
        holes = [self._cells[c] != hole for c in range(frame.size) for hole in self.domain(c).without]
        self.sections = [("Values that do not occur", holes)] if holes else []
        for number, rule in enumerate(rules, 1):
            if rule.weight is None and not (rule.is_domain and {rule.span} == {array.domain for array in frame.arrays}):
                self.sections.append((f"{number}. {rule.words(frame)}", list(chain(*self._groups(rule)))))
        self.model += [constraints for _, constraints in self.sections]
        if soft := whole_weights(rules):
            self.model.minimize(sum(w * (1 - self.truth(group)) for rule, w in soft for group in self._groups(rule)))

    def _groups(self, rule: Rule) -> list[list[Any]]:
        groups = rule.scope.groups(self.frame)
        return [list(rule.measure.conditions(self, cells.tolist(), rule.span)) for cells in groups]

    def domain(self, cell: int) -> Span:
        return self.frame.domains[cell]

    def prefers_flags(self, cell: int) -> bool:
        return False

    def number(self, cell: int) -> Any:
        return self._cells[cell]

    def among(self, cell: int, values: Span) -> Any:
        return self.within(self._cells[cell], values)

    def within(self, expression: Any, span: Span) -> Any:
        if span.is_single:
            return self.truth([expression == span.low])
        sides = [expression >= span.low] if span.low is not None else []
        sides += [expression <= span.high] if span.high is not None else []
        return self.truth([*sides, *(expression != hole for hole in span.without)])

    def different(self, expressions: Sequence[Any]) -> Any:
        return cp.AllDifferent(expressions)

    def truth(self, conditions: Sequence[Any]) -> Any:
        return cp.all(conditions)

    def apply(self, function: str, *expressions: Any) -> Any:
        if function == "product":
            return expressions[0] * expressions[1]
        if function == "floor":  # CPMpy divides towards zero, so the dividend is first made positive.
            periods = max(0, -int(expressions[0].get_bounds()[0]))
            return (expressions[0] + periods * expressions[1]) // expressions[1] - periods
        return cp.abs(expressions[0]) if function == "abs" else getattr(cp, function)(expressions)

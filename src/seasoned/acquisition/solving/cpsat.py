"""Rules as a CP-SAT model. A cell with few values is a flag for each of them, and a number only where one is needed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from seasoned.acquisition.language import SIGNS, Flags, Frame, Ints, Rule, Span
from seasoned.acquisition.language.measures import Measure, Total
from seasoned.errors import InputError, SolverError
from seasoned.solvers import Clock

MOST_FLAGS = 128
FAR = 1 << 50
WEIGHT_SCALE = 10_000  # What the largest weight usually becomes.


def whole_weights(rules: Iterable[Rule]) -> list[tuple[Rule, int]]:
    """The soft rules, with weights in proportion to within 0.5%, since neither CPMpy nor CP-SAT takes fractions."""
    soft = [rule for rule in rules if rule.weight]
    weights = np.array([rule.weight for rule in soft], float)
    largest = np.abs(weights).max(initial=0)
    for scale in WEIGHT_SCALE * 10 ** np.arange(8):
        scaled = scale * weights / largest
        if np.allclose(scaled.round(), scaled, rtol=0.005, atol=0):
            return list(zip(soft, map(int, scaled.round()), strict=True))
    smallest = np.abs(weights).min()
    raise InputError(f"The weights {smallest:g} and {largest:g} are too far apart. Make the heavier one a hard rule.")


@dataclass(frozen=True)
class _Within:
    expression: Any
    domain: cp_model.Domain


@dataclass(frozen=True)
class Outcome:
    x: Ints | None
    settled: bool  # The point is proved best, or it is proved that there is none.
    cost: float = np.inf

    @property
    def impossible(self) -> bool:
        return self.x is None and self.settled


@lru_cache(4096)
def _domain(span: Span) -> cp_model.Domain:
    whole = cp_model.Domain(-FAR if span.low is None else span.low, FAR if span.high is None else span.high)
    return whole.intersection_with(cp_model.Domain.from_values(span.without).complement())


@lru_cache(256)
def allowed_pairs(measure: Measure, span: Span, first: Span, second: Span) -> Flags:
    """Which values of two cells may go together."""
    return ~span.excludes(*measure.of(np.stack(np.meshgrid(first.values, second.values, indexing="ij"), axis=-1)))


class Model:
    """It is a `measures.Modeller`. `sat` is open to further constraints and an objective."""

    def __init__(self, frame: Frame, rules: Iterable[Rule] = ()) -> None:
        self.frame, self.sat = frame, cp_model.CpModel()
        self._few = frame.per_cell([len(array.domain) <= MOST_FLAGS for array in frame.arrays]).tolist()
        self._numbers: dict[int, Any] = {}
        self._flags: dict[int, dict[int, Any]] = {}
        self._among: dict[tuple[int, Span], Any] = {}
        self._solution: list[int] = []
        for rule in rules:
            self.require(rule)

    def require(self, rule: Rule) -> None:
        for cells in rule.scope.groups(self.frame):
            self.require_group(rule.measure, rule.span, cells.tolist())

    def require_group(self, measure: Measure, span: Span, cells: list[int]) -> None:
        if len(cells) == 1 and self.prefers_flags(cells[0]):
            values = self.domain(cells[0]).values
            for value in values[span.excludes(*measure.of(values[:, None]))].tolist():
                self.sat.add_bool_or(~self.flags(cells[0])[value])
        elif len(cells) == 2 and cells[0] != cells[1] and all(map(self.prefers_flags, cells)):
            allowed = allowed_pairs(measure, span, *map(self.domain, cells))
            first, second = (np.fromiter(self.flags(cell).values(), object) for cell in cells)
            for flags, others, rows in ((first, second, allowed), (second, first, allowed.T)):
                for flag, row in zip(flags, rows, strict=True):
                    if 2 * row.sum() <= len(row):
                        self.sat.add_bool_or([~flag, *others[row]])
                    elif not row.all():
                        self.sat.add_at_most_one([flag, *others[~row]])
        else:
            for condition in measure.conditions(self, cells, span):
                if isinstance(condition, _Within):
                    self.sat.add_linear_expression_in_domain(condition.expression, condition.domain)
                else:
                    self.sat.add_all_different(condition)

    def holds(self, measure: Measure, span: Span, cells: list[int]) -> Any:
        return self.truth(list(measure.conditions(self, cells, span)))

    def breaches(self, rule: Rule) -> list[Any]:
        """For each group, whether it breaks the rule."""
        if rule.measure == Total() and all(bundle.shape[1] == 1 for bundle in rule.scope.bundles(self.frame)):
            # A wish about one cell then costs a sum of its flags, which the LP understands.
            flags = [self.among(int(cells[0]), rule.span) for cells in rule.scope.groups(self.frame)]
            return [self.sat.new_constant(1) if isinstance(flag, int) else ~flag for flag in flags]
        return [~self.holds(rule.measure, rule.span, cells.tolist()) for cells in rule.scope.groups(self.frame)]

    def fix(self, cells: Iterable[int], values: Iterable[int]) -> None:
        for cell, value in zip(cells, values, strict=True):
            self.sat.add(self.among(int(cell), Span.only(value)) == 1)

    def suggest(self, rng: np.random.Generator) -> None:
        """Start from values as common as in the examples. Left alone, the search fills a roster with days off."""
        for number, array in enumerate(self.frame.arrays):
            if len(array.shares) == len(array.domain):
                drawn = rng.choice(array.domain.values, array.size, p=np.divide(array.shares, sum(array.shares)))
                for cell, value in zip(self.frame.cells(number).ravel().tolist(), drawn.tolist(), strict=True):
                    for other, flag in self.flags(cell).items():
                        self.sat.add_hint(flag, other == value)

    def resume(self) -> None:
        """Start the next search from the last point found."""
        self.sat.clear_hints()
        self.sat.proto.solution_hint.vars.extend(range(len(self._solution)))
        self.sat.proto.solution_hint.values.extend(self._solution)

    def exclude(self, x: Ints) -> None:
        self.sat.add(sum(self.among(cell, Span.only(value)) for cell, value in enumerate(x)) < len(x))

    def solve(
        self,
        seed: int = 0,
        clock: Clock | None = None,
        effort: float | None = None,
        shuffle: bool = False,
        **settings: Any,
    ) -> Outcome:
        """`effort` is CP-SAT's deterministic time."""
        solver, clock = cp_model.CpSolver(), clock or Clock()
        limits = {"max_time_in_seconds": clock.remaining, "max_deterministic_time": effort or np.inf}
        fixed = {"num_workers": 1, "random_seed": seed % 2**31, "catch_sigint_signal": False}
        lean = {"symmetry_level": 0, "cp_model_probing_level": 0, "max_presolve_iterations": 1}
        order = {"permute_variable_randomly": shuffle, "permute_presolve_constraint_order": shuffle}
        text = " ".join(f"{name}: {value}" for name, value in {**fixed, **limits, **lean, **order, **settings}.items())
        solver.parameters.parse_text_format(text)
        status = clock.watch(lambda: solver.solve(self.sat), solver.stop_search)
        if clock.interrupt.is_set():
            raise KeyboardInterrupt
        if status == cp_model.MODEL_INVALID:
            raise SolverError(f"CP-SAT refuses these rules ({self.sat.validate()[:200]}). Scale the values down.")
        if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
            return Outcome(None, status == cp_model.INFEASIBLE)
        self._solution, rng = list(solver.response_proto.solution), np.random.default_rng(seed % 2**31)
        x = np.array([self._read(cell, rng) for cell in range(self.frame.size)])
        return Outcome(x, status == cp_model.OPTIMAL, solver.objective_value)

    def value(self, variable: Any) -> int:
        return self._solution[variable.index]

    def _read(self, cell: int, rng: np.random.Generator) -> int:
        if cell in self._flags:
            return next(value for value, flag in self._flags[cell].items() if self.value(flag))
        if cell in self._numbers:
            return self.value(self._numbers[cell])
        domain = self.domain(cell)
        return int(rng.choice(domain.values) if self.prefers_flags(cell) else domain.low or 0)

    # What measures call.

    def domain(self, cell: int) -> Span:
        return self.frame.domains[cell]

    def prefers_flags(self, cell: int) -> bool:
        return self._few[cell]

    def flags(self, cell: int) -> dict[int, Any]:
        if cell not in self._flags:
            self._flags[cell] = {value: self.sat.new_bool_var("") for value in self.domain(cell).values.tolist()}
            self.sat.add_exactly_one(self._flags[cell].values())
            self._link(cell)
        return self._flags[cell]

    def number(self, cell: int) -> Any:
        if cell not in self._numbers:
            self._numbers[cell] = self.sat.new_int_var_from_domain(_domain(self.domain(cell)), "")
            self._link(cell)
        return self._numbers[cell]

    def _link(self, cell: int) -> None:
        if cell in self._numbers and cell in self._flags:
            for value, flag in self._flags[cell].items():
                self.sat.add(self._numbers[cell] == value).only_enforce_if(flag)
                self.sat.add(self._numbers[cell] != value).only_enforce_if(~flag)

    def among(self, cell: int, values: Span) -> Any:
        if values.is_single and self.prefers_flags(cell):
            return self.flags(cell).get(values.low, 0)  # type: ignore[arg-type]
        if (cell, values) not in self._among:
            if self.prefers_flags(cell):
                inside = values.contains(self.domain(cell).values)
                flags = np.fromiter(self.flags(cell).values(), object)
                flag = self.sat.new_bool_var("")
                self.sat.add_exactly_one([~flag, *flags[inside]])
                self.sat.add_exactly_one([flag, *flags[~inside]])
            else:
                flag = self.truth([self.within(self.number(cell), values)])
            self._among[cell, values] = flag
        return self._among[cell, values]

    def within(self, expression: Any, span: Span) -> _Within:
        return _Within(expression, _domain(span))

    def different(self, expressions: Sequence[Any]) -> list[Any]:
        return [self._variable(expression) for expression in expressions]

    def truth(self, conditions: Sequence[Any]) -> Any:
        atoms, flags = [], []
        for condition in conditions:
            if isinstance(condition, _Within):
                atoms.append(condition)
            else:
                atoms.extend(self.within(a - b, SIGNS["!="]) for a, b in combinations(condition, 2))
        for atom in atoms:
            flags.append(flag := self.sat.new_bool_var(""))
            self.sat.add_linear_expression_in_domain(atom.expression, atom.domain).only_enforce_if(flag)
            self.sat.add_linear_expression_in_domain(atom.expression, atom.domain.complement()).only_enforce_if(~flag)
        if len(flags) == 1:
            return flags[0]
        flag = self.sat.new_bool_var("")
        self.sat.add_bool_and(flags).only_enforce_if(flag)
        self.sat.add_bool_or([flag, *(~other for other in flags)])
        return flag

    def apply(self, function: str, *expressions: Any) -> Any:
        result = self._fresh(2 if function == "product" else 1)
        if function == "floor":
            self.sat.add_linear_constraint(expressions[0] - expressions[1] * result, 0, expressions[1] - 1)
        elif function == "abs":
            self.sat.add_abs_equality(result, *expressions)
        else:
            name = {"product": "multiplication"}.get(function, function)
            getattr(self.sat, f"add_{name}_equality")(result, list(expressions))
        return result

    def _variable(self, expression: Any) -> Any:
        if isinstance(expression, cp_model.IntVar):
            return expression
        self.sat.add((variable := self._fresh(2)) == expression)
        return variable

    def _fresh(self, power: int) -> Any:
        """A variable with room for a difference of two cells, or a product of two such."""
        largest = max(abs(side or 0) for array in self.frame.arrays for side in (array.domain.low, array.domain.high))
        reach = min((2 * largest + 1) ** power + self.frame.size, FAR)
        return self.sat.new_int_var(-reach, reach, "")

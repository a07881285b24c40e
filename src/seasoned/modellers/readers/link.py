"""A problem that was read from a model object, and the way back for its result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from seasoned.problem import Problem, Result


@dataclass(frozen=True, eq=False)
class Link:
    """`variables` are the package's own objects for the columns, and `constraints` those for the rows.

    Where the problem has blocks, it lacks the rows that went into them. It then has no duals either.
    """

    problem: Problem
    model: Any = None
    variables: Sequence[Any] = ()
    constraints: Sequence[Any] = ()

    def load(self, result: Result) -> None:
        """Put a result where the package's own solvers would, if it has such a place."""

    def start(self) -> dict[str, float]:
        """The values that the variables hold now, by column name. Pyomo and PuLP keep them there."""
        held = zip(self.problem.column_names, map(self._value, self.variables), strict=True)
        return {name: value for name, value in held if value is not None}

    @staticmethod
    def _value(variable: Any) -> float | None:
        return variable.value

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

    def held(self, attribute: str) -> dict[str, float]:
        """The values that the variables hold under this attribute, by column name, for a warm start."""
        values = (getattr(variable, attribute) for variable in self.variables)
        return {name: value for name, value in zip(self.problem.column_names, values, strict=True) if value is not None}

"""What a solve returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from seasoned.problem.sparse import Floats

Status = Literal["optimal", "feasible", "infeasible", "unbounded", "unknown"]


def relative_gap(objective: float | None, bound: float | None) -> float:
    """The distance from an objective value to its bound, as a share of the objective."""
    if objective is None or bound is None:
        return float("inf")
    return abs(objective - bound) / max(abs(objective), 1e-9)


@dataclass(frozen=True, eq=False)
class Result:
    """An answer that has been checked against the whole model."""

    status: Status
    objective: float | None = None  # None without a solution.
    bound: float | None = None  # Proved: no solution is better. None where nothing finite is known.
    x: Floats | None = field(default=None, repr=False)  # In the order of `names`.
    names: Sequence[str] = field(default=(), repr=False)
    seconds: float = 0.0  # Wall time from opening the file to the checked answer.
    solver: str = ""
    notes: tuple[str, ...] = ()  # What the user should know about how it was solved, a line each.
    interrupted: bool = False
    duals: dict[str, float] | None = field(default=None, repr=False)
    reduced_costs: dict[str, float] | None = field(default=None, repr=False)

    @cached_property
    def values(self) -> dict[str, float]:
        """Every column's value by name, or nothing without a solution."""
        return {} if self.x is None else dict(zip(self.names, self.x.tolist(), strict=True))

    @property
    def gap(self) -> float:
        return relative_gap(self.objective, self.bound)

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
    """An answer that has been checked against the whole model.

    Attributes:
        status: `optimal`, `feasible`, `infeasible`, `unbounded` or `unknown`.
        objective: That of the solution, or None without one.
        bound: Proved: no solution is better. None where nothing finite is known.
        x: The solution, in the order of `names`, or None.
        names: Those of the columns.
        seconds: Wall time from opening the file to the checked answer.
        solver: The one that gave the answer.
        notes: What you should know about how it was solved, a line each.
        interrupted: Whether Ctrl-C ended the solve.
        duals: By row name, if they were asked for.
        reduced_costs: By column name, along with the duals.
    """

    status: Status
    objective: float | None = None
    bound: float | None = None
    x: Floats | None = field(default=None, repr=False)
    names: Sequence[str] = field(default=(), repr=False)
    seconds: float = 0.0
    solver: str = ""
    notes: tuple[str, ...] = ()
    interrupted: bool = False
    duals: dict[str, float] | None = field(default=None, repr=False)
    reduced_costs: dict[str, float] | None = field(default=None, repr=False)

    @cached_property
    def values(self) -> dict[str, float]:
        """Every column's value by name, or nothing without a solution."""
        return {} if self.x is None else dict(zip(self.names, self.x.tolist(), strict=True))

    @property
    def gap(self) -> float:
        """The distance from the objective to the bound, as a share of the objective. Infinite if either is missing."""
        return relative_gap(self.objective, self.bound)

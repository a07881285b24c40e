"""Seasoned in the place of `scipy.optimize.milp`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from scipy.optimize import OptimizeResult

from seasoned.modellers.readers.arrays import link
from seasoned.playbook.playbook import Playbook
from seasoned.plugins.calls import solve_with
from seasoned.storage import PathLike

STATUSES = {"optimal": 0, "feasible": 1, "unknown": 1, "infeasible": 2, "unbounded": 3}


def milp(
    c: Any,
    *,
    integrality: Any = None,
    bounds: Any = None,
    constraints: Any = None,
    options: Mapping[str, Any] | None = None,
    playbook: Playbook | PathLike | None = None,
    record: PathLike | None = None,
) -> OptimizeResult:
    """The arguments and the result of `scipy.optimize.milp`, with a playbook. It counts no nodes."""
    problem = link({"c": c, "integrality": integrality, "bounds": bounds, "constraints": constraints}).problem
    given = {"playbook": playbook, "record": record, **(options or {})}
    show = bool(given.pop("disp", False))
    result = solve_with(problem, given.items(), show=show)
    if result.interrupted:
        raise KeyboardInterrupt
    found = {"x": result.x, "fun": result.objective, "mip_dual_bound": result.bound, "mip_node_count": None}
    return OptimizeResult(
        status=STATUSES[result.status],
        success=result.status == "optimal",
        message=result.status,
        mip_gap=None if result.x is None else result.gap,
        **found,
    )

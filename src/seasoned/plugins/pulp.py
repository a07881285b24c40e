"""Seasoned as a solver of PuLP."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any, Self

import pulp

from seasoned.modellers.readers.pulp import PULP_4, link
from seasoned.playbook.playbook import Playbook, as_playbook
from seasoned.plugins.calls import solve_with
from seasoned.problem import Result
from seasoned.storage import PathLike

NUMBER = re.compile(r"[\d.][\d.e+-]*")
ENDINGS = {  # In the words of PuLP 4.
    "optimal": "Optimal",
    "feasible": "TimeLimit",
    "infeasible": "Infeasible",
    "unbounded": "Unbounded",
    "unknown": "NotSolved",
}


class PulpSolver(pulp.LpSolver):
    """`model.solve(PulpSolver("daily.playbook"))`.

    It takes PuLP's `mip`, `msg`, `timeLimit`, `gapRel`, `threads`, `warmStart`, `logPath` and `options`, and also
    `seed` and `record`. `duals=False` saves the LP that gives `pi` and `dj`. `result` is the last solve's `Result`.
    """

    name = "SEASONED"

    def __init__(self, playbook: Playbook | PathLike | None = None, *, duals: bool = True, **options: Any) -> None:
        super().__init__(**options)
        self.playbook, self.duals = None if playbook is None else as_playbook(playbook), duals
        self.result: Result | None = None

    def available(self) -> bool:
        return True

    def copy(self) -> Self:
        return copy.copy(self)

    def actualSolve(self, model: Any, **more: Any) -> Any:
        started = pulp.apis.core.clocks() if PULP_4 else None
        linked = link(model)
        problem = linked.problem if self.mip else replace(linked.problem, integer=linked.problem.integer & False)
        named = {"playbook": self.playbook, "timeLimit": self.timeLimit, **self.optionsDict, **more}
        start = linked.held("varValue") if named.pop("warmStart", False) else None
        log_file = named.pop("logPath", None)
        options = [*_pairs(self.options), *named.items()]
        self.result = solve_with(problem, options, start=start, duals=self.duals, show=self.msg, log_file=log_file)
        linked.load(self.result)
        if self.result.interrupted:
            raise KeyboardInterrupt
        if not PULP_4:
            return model.status
        status, found = pulp.LpSolveStatus[ENDINGS[self.result.status]], self.result.x is not None
        return self.buildStats(model, status, found, start=started, best_bound=self.result.bound)

    def actualResolve(self, model: Any, **more: Any) -> Any:
        return self.actualSolve(model, **more)


def _pairs(options: Iterable[Any]) -> Iterator[tuple[str, Any]]:
    """From `["sec 10"]` as for CBC, `["--tmlim", "10"]` as for GLPK, or `[("TimeLimit", 10)]` as for Gurobi."""
    for option, following in pairwise([*options, ""]):
        if isinstance(option, tuple | list):
            yield option[0], option[1]
        elif not NUMBER.fullmatch(str(option)):
            key, _, value = option.replace("=", " ").strip().partition(" ")
            yield key, value or (following if NUMBER.fullmatch(str(following)) else "")

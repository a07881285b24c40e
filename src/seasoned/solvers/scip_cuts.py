"""The cuts that SCIP's separators find at the root."""

from __future__ import annotations

import re
from typing import Any

import pyscipopt

from seasoned.problem import Problem, SparseRows
from seasoned.solvers import scip
from seasoned.solvers.protocol import Clock, Request, Settings

# Without presolve, SCIP's columns are the problem's own.
AS_WRITTEN: Settings = {
    "presolving": "off",
    "heuristics": "off",
    "misc/usesymmetry": 0,
    "branching/pscost/priority": 100_000,
}


class _Watcher(pyscipopt.Sepa):
    def __init__(self) -> None:
        self.cuts: dict[str, list[tuple[int, float]]] = {}

    def sepaexeclp(self) -> dict[str, Any]:
        priced = [row for row in self.model.getLPRowsData() if row.getDualsol() and not re.fullmatch(r"r\d+", row.name)]
        self.cuts = {row.name: self.cuts.get(row.name) or _entries(row) for row in priced}
        return {"result": pyscipopt.SCIP_RESULT.DIDNOTRUN}


def _entries(row: Any) -> list[tuple[int, float]]:
    side, columns = 1 if row.getDualsol() > 0 else -1, (column.getVar().name for column in row.getCols())
    return [(int(name.removeprefix("t_x")), side * value) for name, value in zip(columns, row.getVals(), strict=True)]


def root_cuts(problem: Problem, settings: Settings, clock: Clock) -> SparseRows:
    """The coefficients of those that hold the bound up at the end, each turned to read "at least". No blocks."""
    watcher = _Watcher()

    def extend(model: Any) -> None:
        scip.apply_settings(model, AS_WRITTEN)  # Here they hold however badly the model is scaled.
        model.includeSepa(watcher, "watcher", "reads the cuts", 10**6, freq=0)

    scip.solve(Request(problem, clock=clock, settings=settings, nodes=1), extend)
    entries = [(row, *entry) for row, cut in enumerate(watcher.cuts.values()) for entry in cut]
    rows, columns, values = zip(*entries, strict=True) if entries else ((), (), ())
    return SparseRows.from_entries(rows, columns, values, (len(watcher.cuts), problem.num_columns))

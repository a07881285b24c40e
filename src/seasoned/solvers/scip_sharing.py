"""Hands a running SCIP the solutions that other threads find."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import pyscipopt

from seasoned.problem import Floats
from seasoned.solvers.scip_native import Native

FREQUENCY = "heuristics/shared/freq"
WHEN = pyscipopt.SCIP_HEURTIMING.BEFORENODE | pyscipopt.SCIP_HEURTIMING.DURINGLPLOOP


class Sharing(pyscipopt.Heur):
    """A heuristic that is on only while a solution waits, since a call at every node would queue for the GIL."""

    def __init__(self, model: Any, native: Native, better: Callable[[], Floats | None]) -> None:
        self._native, self._better = native, better
        self._waiting: list[Floats] = []
        model.includeHeur(self, "shared", "solutions from other threads", "S", 10**7, freq=-1, timingmask=WHEN)

    def poll(self) -> bool:
        """An alarm that never rings: the thread that watches the clock calls it."""
        if (x := self._better()) is not None:
            self._waiting.append(x)
            self.model.setIntParam(FREQUENCY, 1)
        return False

    def heurexec(self, timing: int, infeasible: bool) -> dict[str, int]:
        self.model.setIntParam(FREQUENCY, -1)
        while self._waiting:
            self._native.add_start(self._waiting.pop(), partial=False)
        return {"result": pyscipopt.SCIP_RESULT.DIDNOTFIND}

"""SCIP, HiGHS and CP-SAT behind one protocol. Each is imported when it is first used."""

from importlib import import_module
from typing import cast

from seasoned.problem import Problem
from seasoned.solvers.protocol import Answer, Clock, Limits, Request, Settings, Solver

__all__ = ["LABELS", "Answer", "Clock", "Limits", "Request", "Settings", "Solver", "default_solvers", "get_solver"]

LABELS = {"highs": "HiGHS", "scip": "SCIP", "cpsat": "CP-SAT"}


def get_solver(name: str) -> Solver:
    """The adapter for one of the names in `LABELS`."""
    return cast(Solver, import_module(f"{__name__}.{name}"))


def default_solvers(problem: Problem) -> list[str]:
    """The general-purpose solvers for this problem. The first one is "the default way"."""
    return ["scip"] if problem.blocks else ["highs", "scip"]

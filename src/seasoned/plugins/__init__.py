"""Seasoned as a solver of Pyomo, PuLP and SciPy. This module imports none of them."""

from __future__ import annotations

import sys
from typing import Any


def offer_to_pyomo() -> None:
    """Make `SolverFactory("seasoned")` work, whether Pyomo is imported already, later or never.

    Pyomo looks for solvers in no entry point, and importing it here would take most of a second.
    """
    if "pyomo.opt" in sys.modules:
        _register()
    else:
        sys.meta_path.insert(0, _PyomoWatch())


class _PyomoWatch:
    """Finds no module. It only notices the moment at which Pyomo registers its own solvers."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pyomo.opt.plugins":
            _register()


def _register() -> None:
    sys.modules["pyomo.opt"].SolverFactory.register("seasoned", doc="MIP solves that learn from past ones")(_solver)


def _solver(**options: Any) -> Any:
    from seasoned.plugins.pyomo import PyomoSolver

    return PyomoSolver(**options)

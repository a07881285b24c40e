"""Adds rows and columns to a user's own model, with one thin adapter for each package."""

from importlib import import_module
from typing import cast

from seasoned.errors import InputError
from seasoned.modellers import package_of
from seasoned.modellers.hosts.protocol import Host

__all__ = ["Host", "host_of"]

# By package: its adapter, and the classes of it that take constraints.
_HOSTS = {
    "pyomo": ("pyomo", {"BlockData"}),
    "pulp": ("pulp", {"LpProblem"}),
    "pyscipopt": ("scip", {"Model"}),
    "highspy": ("highs", {"Highs"}),
    "ortools": ("cpsat", {"CpModel"}),
    "cpmpy": ("cpmpy", {"Model", "SolverInterface"}),
    "z3": ("z3", {"Solver", "Optimize"}),
    "seasoned": ("problem", {"Problem"}),
}


def host_of(model: object) -> Host:
    kinds = {kind.__name__ for kind in type(model).__mro__}
    for package, (adapter, models) in _HOSTS.items():
        if package in package_of(model) and kinds & models:
            return cast(Host, import_module(f"{__name__}.{adapter}").Adapter(model))
    raise InputError(
        f"A {type(model).__name__} is not a model that takes a predictor. Give, as the first argument, a model of "
        "Pyomo, PuLP, PySCIPOpt, highspy, CP-SAT or CPMpy, a Z3 Solver or Optimize, or a Problem."
    )

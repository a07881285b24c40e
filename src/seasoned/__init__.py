"""Optimization that learns from experience."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seasoned.errors import InputError, SeasonedError, SolverError

if TYPE_CHECKING:
    from seasoned.playbook.comparing import compare
    from seasoned.playbook.learning import learn
    from seasoned.playbook.playbook import Playbook, load, solve
    from seasoned.problem import Problem, Result
    from seasoned.problem.files import read_model, write_model, write_solution

__version__ = "0.1.0"

__all__ = [
    "InputError",
    "Playbook",
    "Problem",
    "Result",
    "SeasonedError",
    "SolverError",
    "compare",
    "learn",
    "load",
    "read_model",
    "solve",
    "write_model",
    "write_solution",
]

# Imported on first use, so that `import seasoned` costs nothing and solving never loads what learning needs.
_HOMES = {
    "playbook.comparing": ["compare"],
    "playbook.learning": ["learn"],
    "playbook.playbook": ["Playbook", "load", "solve"],
    "problem": ["Problem", "Result"],
    "problem.files": ["read_model", "write_model", "write_solution"],
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]

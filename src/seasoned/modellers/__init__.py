"""Models of other packages. A package's adapter is imported only when one of its objects turns up."""

from __future__ import annotations

from collections.abc import Mapping
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from seasoned.modellers.readers.link import Link

# Each reader's package, and the classes of it that are whole models.
_READERS = {
    "pyomo": ("pyomo.", {"BlockData", "IBlock"}),
    "pulp": ("pulp.", {"LpProblem"}),
    "scip": ("pyscipopt.", {"Model"}),
    "highs": ("highspy.", {"_Highs", "HighsLp", "HighsModel"}),
    "mathopt": ("ortools.math_opt.", {"Model"}),
}


def package_of(thing: object) -> set[str]:
    """The top-level packages of an object's class and of its ancestors."""
    return {kind.__module__.partition(".")[0] for kind in type(thing).__mro__}


def is_model(source: object) -> bool:
    """Whether this is one model of a known package. Some of those can be iterated, as a list of models can."""
    return _reader_of(source) is not None


def link(source: object) -> Link | None:
    """The model as a `Problem`, with the way back for its result. None for an object of no known kind."""
    reader = _reader_of(source)
    return import_module(f"{__name__}.readers.{reader}").link(source) if reader else None


def _reader_of(source: object) -> str | None:
    if isinstance(source, Mapping) and "c" in source:
        return "arrays"
    for reader, (package, names) in _READERS.items():
        if any(kind.__name__ in names and kind.__module__.startswith(package) for kind in type(source).__mro__):
            return reader
    return None

"""What users hand over as a model."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from seasoned import modellers
from seasoned.arguments import as_list
from seasoned.errors import InputError
from seasoned.modellers.readers.link import Link
from seasoned.problem import Problem
from seasoned.problem.files import model_paths, read_model
from seasoned.problem.soundness import sound
from seasoned.storage import PathLike

Source = PathLike | Problem | Any  # Or a model object that `modellers` knows.


def as_problem(source: Source) -> Problem:
    return opened(source).problem


def opened(source: Source) -> Link:
    """The problem, and the way back for its result."""
    if isinstance(source, Problem):
        return Link(sound(source))
    if isinstance(source, str | os.PathLike):
        return Link(read_model(source))
    if link := modellers.link(source):
        return link
    raise InputError(
        f"A {type(source).__name__} is not a model. Give the path of an MPS or LP file, a Problem, a model of Pyomo, "
        "PuLP, PySCIPOpt, highspy or MathOpt, or a dict of the arguments of scipy.optimize.milp."
    )


def find_sources(models: Any) -> list[Source]:
    """The models in the given files, folders and problems."""
    found: list[Source] = []
    for source in [models] if models is None or modellers.is_model(models) else as_list(models):
        if isinstance(source, str | os.PathLike):  # A file keeps the spelling that the user gave it.
            found += model_paths([source]) if Path(source).is_dir() else [source]
        elif isinstance(source, Problem):
            found.append(source)
        else:  # Model objects mostly share one name.
            try:
                problem = as_problem(source)
            except InputError as error:
                raise InputError(f"Model {len(found) + 1}: {error}") from None
            found.append(replace(problem, name=f"{problem.name} {len(found) + 1}"))
    return found


def name_of(source: Source) -> str:
    return source.name if isinstance(source, Problem) else os.fspath(source)

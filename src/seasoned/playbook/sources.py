"""What users hand over as a model."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from seasoned.errors import InputError
from seasoned.problem import Problem
from seasoned.problem.files import model_paths, read_model
from seasoned.storage import PathLike

Source = PathLike | Problem


def as_problem(source: Source) -> Problem:
    if isinstance(source, Problem):
        return source
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"A {type(source).__name__} is not a model. Give the path of an MPS or LP file, or a Problem.")
    return read_model(source)


def find_sources(models: Source | Iterable[Source]) -> list[Source]:
    """The models in the given files, folders and problems."""
    given = list(models) if isinstance(models, Iterable) and not isinstance(models, str) else [models]
    found: list[Source] = []
    for source in given:
        if not isinstance(source, str | os.PathLike):
            found.append(as_problem(source))
        else:  # A file keeps the spelling that the user gave it.
            found += model_paths([source]) if Path(source).is_dir() else [source]
    return found


def name_of(source: Source) -> str:
    return source.name if isinstance(source, Problem) else os.fspath(source)

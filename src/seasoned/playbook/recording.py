"""A history on disk: each model, with its solution beside it."""

from __future__ import annotations

import re
import secrets
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.problem import Floats, Problem, Result
from seasoned.problem.check import first_violation, snapped
from seasoned.problem.files import read_solution, write_model, write_solution
from seasoned.problem.files.streams import extensions
from seasoned.problem.files.words import MAX_WORD
from seasoned.storage import PathLike

ENDINGS = (".json.gz", ".sol", ".sol.gz", ".json", ".csv")


def keep(problem: Problem, result: Result, folder: PathLike) -> None:
    """Write a model and its solution under a name that no other process can take, and that sorts by time."""
    title = re.sub(r"[^\w-]+", "_", _stem(Path(Path(problem.name).name or "model")).name)[:40]
    stem = Path(folder, f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{title}-{secrets.token_hex(6)}")
    model, solution, problem = Path(f"{stem}.mps.gz"), Path(f"{stem}.json.gz"), _writable(problem)
    try:
        if result.x is not None:  # First, so that a `learn` that sees the model also sees this.
            write_solution(replace(result, names=problem.column_names, duals=None, reduced_costs=None), solution)
        write_model(problem, model)
    except InputError:
        solution.unlink(missing_ok=True)
        raise


def solution_beside(path: PathLike, problem: Problem) -> Floats | None:
    """The checked solution that lies beside a model file. A column that it leaves out is zero."""
    for file in (Path(f"{stem}{ending}") for stem in (_stem(Path(path)), path) for ending in ENDINGS):
        if not file.is_file():
            continue
        surely = ".sol" in file.suffixes  # A table or a JSON file of that name may as well be the model's data.
        try:
            values = read_solution(file)
        except InputError:
            if surely:
                raise
            continue
        unknown = values.keys() - set(problem.column_names)
        if unknown and surely:
            raise InputError(f"{file}: {min(unknown)} is not a column of {path}.")
        if values and not unknown:
            x = snapped(problem, np.array([values.get(name, 0.0) for name in problem.column_names]))
            if violation := first_violation(problem, x, strict=False):
                raise InputError(f"{file}: not a solution of {path}, since {violation}.")
            return x
    return None


def _stem(path: Path) -> Path:
    return path.with_name(path.name[: len(path.name) - len("".join(extensions(path)))] or "model")


def _writable(problem: Problem) -> Problem:
    """Modelling packages allow names that MPS does not."""

    def renamed(block: Any, prefix: str) -> Any:
        return replace(block, names=_plain(block.names, prefix)) if "names" in vars(block) else block

    blocks = tuple(renamed(block, f"b{number}_") for number, block in enumerate(problem.blocks))
    return replace(
        problem, column_names=_plain(problem.column_names, "x"), row_names=_plain(problem.row_names, "r"), blocks=blocks
    )


def _plain(names: Sequence[str], prefix: str) -> list[str]:
    """The names with `_` for each space, or else numbers."""
    plain = re.sub(r"[\x01- ]", "_", "\0".join(names)).split("\0")
    distinct = set(plain)
    fit = len(plain) == len(names) and max(map(len, map(str.encode, distinct))) <= MAX_WORD
    if fit and len(distinct) == len(set(names)) and not distinct & {"", "$"}:
        return plain
    return [f"{prefix}{number}" for number in range(len(names))]

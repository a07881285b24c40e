"""Read and write a model in the format that its name shows."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

import numpy as np

from seasoned.errors import InputError
from seasoned.problem.files.lp_reader import read_lp
from seasoned.problem.files.lp_writer import lp_text
from seasoned.problem.files.mps_reader import read_mps
from seasoned.problem.files.mps_writer import mps_text
from seasoned.problem.files.streams import CHUNK, FormatError, extensions, reading, write_chunks
from seasoned.problem.model import Problem
from seasoned.problem.soundness import sound
from seasoned.storage import PathLike


def read_model(path: PathLike) -> Problem:
    """Read an MPS or LP file as a `Problem`.

    The name of `path` gives the format: `.mps` or `.lp`, followed by `.gz`, `.bz2`, `.xz` or `.zip` if it is packed.
    What cannot be read as written is refused with an `InputError` that names the line.
    """
    with reading(path):
        Path(path).stat()
        # Freeing one large block makes glibc keep smaller ones for reuse, and spares each chunk its page faults.
        np.empty(16 * CHUNK, np.uint8)
        problem = read_mps(path) if _format(path) == ".mps" else read_lp(path)
    return replace(problem, name=os.fspath(path))


def write_model(problem: Problem, path: PathLike) -> None:
    """Write a `Problem` as an MPS or LP file, from which `read_model` gets the same numbers, bit for bit.

    The name of `path` gives the format, as for `read_model`. The file is written whole or not at all.
    """
    if not isinstance(problem, Problem):
        raise InputError(f"{path}: a {type(problem).__name__} is not a Problem. Write it with its own package.")
    sound(problem)
    with reading(path):
        write_chunks(path, mps_text(problem) if _format(path) == ".mps" else lp_text(problem))


def _format(path: PathLike) -> str:
    if Path(path).is_dir():
        raise FormatError(0, "this is a folder", "Name a model file")
    if form := extensions(path)[0]:
        return form
    raise FormatError(
        0, "not the name of a model file", "Use .mps or .lp, followed by .gz, .bz2, .xz or .zip if packed"
    )

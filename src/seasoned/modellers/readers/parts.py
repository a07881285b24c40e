"""What a reader has gathered from a model object, and how that becomes a checked `Problem`."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.problem import Floats, Problem
from seasoned.problem.files.draft import Draft, as_limits, unsupported
from seasoned.problem.files.streams import reading
from seasoned.problem.soundness import sound


class Parts(Draft):
    """A reader logs here what is not linear, as the readers of files do, and hands the rest to `problem`."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    def refusal(self, part: str) -> InputError:
        return InputError(f"{self.name}: {unsupported(0, part)}")

    def add_sos(self, name: str, kind: int, columns: Sequence[int], weights: Iterable[float]) -> None:
        self.members.add(len(self.sets), columns, list(weights))
        self.sets.append((name.encode(), kind))

    def problem(self, *, column_names: Sequence[str] = (), row_names: Sequence[str] = (), **linear: Any) -> Problem:
        """From the fields of a `Problem`. Its rows include the linear parts of indicator and quadratic rows."""
        names: dict[str, Any] = {"column_names": _distinct(column_names, "x"), "row_names": _distinct(row_names, "r")}
        problem = Problem(**names, **linear, name=self.name)
        limits = {side: as_limits(getattr(problem, side)) for side in ("lower", "upper", "row_lower", "row_upper")}
        problem = replace(problem, offset=float(problem.offset), **limits)  # type: ignore[arg-type]
        with reading(self.name):
            return sound(self._with_blocks(problem))


@contextmanager
def collector_paused() -> Iterator[None]:
    """Or Python's garbage collector walks the user's whole model again and again, as a reader's lists grow."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def bounds(values: Iterable[Any], missing: float) -> Floats:
    """Bounds of which some are None."""
    return np.array([missing if value is None else value for value in values], float)


def _distinct(names: Sequence[str], prefix: str) -> list[str]:
    """A missing name becomes the prefix and the place. A repeated one gets `#2`, `#3`."""
    given = [name or f"{prefix}{place}" for place, name in enumerate(names)]
    taken, seen = set(given), Counter[str]()
    for place, name in enumerate(given if len(taken) < len(given) else ()):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name}#{seen[name]}" in taken:
                seen[name] += 1
            given[place] = f"{name}#{seen[name]}"
    return given

"""What the loops around a simulator share: the runs so far, a budget of calls, and the result."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from seasoned.errors import InputError
from seasoned.problem import Floats, Mask
from seasoned.surrogates.checks import check_count, generator
from seasoned.surrogates.designs import spread_points
from seasoned.surrogates.simulator import FAILURE, Simulator
from seasoned.surrogates.space import Space, check_space
from seasoned.surrogates.trust import distinct

LEAST_RUNS = 5


@dataclass(frozen=True, eq=False)
class Finding:
    """The best run of `search` or `refine`.

    Attributes:
        status: "confirmed", "feasible", or "unknown" if no run met the limits.
        inputs: By name.
        outputs: The simulator's own, not a model's.
        objective: The goal's value at this run.
        runs: A row for each call so far.
    """

    status: str
    inputs: dict[str, Any]
    outputs: dict[str, float]
    objective: float | None
    runs: pd.DataFrame = field(repr=False)


class Campaign:
    """The simulator's runs that have this space's inputs. Earlier ones, such as a journal's, count as calls."""

    def __init__(self, simulator: Simulator, space: Space, calls: int, seed: int) -> None:
        self.simulator, self.space, self.calls = simulator, check_space(space), check_count(calls, "calls")
        self.rng = generator(seed)
        self._read()

    def cover(self, count: int | None, check: Callable[[pd.DataFrame], object] = len) -> None:
        """Run a design, until the ranges hold so many runs. `check` sees the first, so a misspelt name wastes few."""
        if count is None:
            count = max(min(self.calls // 3 + 1, 2 * len(self.space.inputs) + 2), LEAST_RUNS)
        design = spread_points(self.space, min(check_count(count, "initial"), self.calls), self.rng)
        design = design[self.is_new(design)][: np.clip(len(design) - self.in_ranges.sum(), 0, self.left)]
        self.run(design[: self.simulator.workers])
        if self.good.any():
            check(self.table)
        self.run(design[self.simulator.workers :])
        if not self.good.any():
            first = self.runs[FAILURE].iloc[0]
            raise InputError(f"All {len(self.runs)} calls of the simulator failed (the first: {first}). Mend it.")

    @property
    def in_ranges(self) -> Mask:
        return np.all((self.space.box.lower <= self.points) & (self.points <= self.space.box.upper), axis=1)

    @property
    def left(self) -> int:
        return max(self.calls - len(self.runs), 0)

    def run(self, points: Iterable[Floats]) -> None:
        if len(points := np.array([*points])):
            self.simulator.run(self.space.table(distinct(points)))
            self._read()

    def is_new(self, points: Floats) -> Mask:
        return KDTree(self.space.unit(self.points)).query(self.space.unit(points), p=np.inf)[0] > 1e-6

    def finding(self, status: str, place: int | None, objective: float | None) -> Finding:
        if place is None:
            return Finding(status, {}, {}, None, self.runs)
        outputs = self.runs.drop(columns=[*self.space.names, FAILURE]).iloc[place].to_dict()
        return Finding(status, self.space.values(self.points[place]), outputs, objective, self.runs)

    def _read(self) -> None:
        self.runs = self.simulator.runs
        if len(self.runs) and not set(self.space.names) <= set(self.runs.dropna(axis=1)):
            raise InputError("The simulator has runs with other inputs than this space's. Give it a new journal.")
        self.points = self.space.points(self.runs) if len(self.runs) else np.zeros((0, len(self.space.owner)))
        self.good: Mask = (self.runs[FAILURE] == "").to_numpy()
        table = self.runs.drop(columns=FAILURE)
        self.table = self.space.categorized(table) if len(table) else table

"""What was measured: a playbook beside the default solver, on the same instances."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from seasoned.problem import Floats
from seasoned.problem.result import relative_gap

SHIFT = 0.1  # Seconds added before a geometric mean, so that trivial solves do not dominate it.
CONFIDENCE = 0.9
NO_SOLUTION_GAP = 100.0


def shifted_mean(values: Iterable[float]) -> float:
    return float(np.exp(np.mean(np.log(np.array(list(values)) + SHIFT))) - SHIFT)


@dataclass(frozen=True)
class Run:
    """One timed solve, from the file to the checked answer."""

    seconds: float
    status: str
    objective: float | None = None
    bound: float | None = None
    capped: bool = False  # It was stopped before the user's own limits would have ended it.

    def __post_init__(self) -> None:
        if not (self.seconds >= 0 and self.gap >= 0):
            raise ValueError("a run has a negative time")

    @property
    def finished(self) -> bool:
        return self.status in ("optimal", "infeasible", "unbounded")

    @property
    def gap(self) -> float:
        if self.finished:
            return 0.0
        return NO_SOLUTION_GAP if self.objective is None else min(relative_gap(self.objective, self.bound), 10)

    @property
    def cost(self) -> float:
        """Seconds. A run that ended at the user's time limit costs more, the wider the gap that it left."""
        return self.seconds if self.capped else self.cost_with_gap

    @property
    def cost_with_gap(self) -> float:
        return self.seconds * math.sqrt(1 + 1000 * self.gap)

    def contradicts(self, other: Run, sign: float) -> bool:
        """Whether one of the two proved something that the other's solution refutes."""
        return self._refutes(other, sign) or other._refutes(self, sign)

    def _refutes(self, other: Run, sign: float) -> bool:
        if self.objective is None:
            return self.status == "unbounded" and other.status in ("optimal", "infeasible")
        if other.bound is None:
            return other.status == "infeasible"
        return sign * (other.bound - self.objective) > 1e-4 * max(1, abs(self.objective))


@dataclass(frozen=True)
class Comparison:
    """Pairs of runs. `default` is the faster of the default solvers over all the instances."""

    instances: list[str]
    solver: str
    default: list[Run]
    playbook: list[Run]

    def __post_init__(self) -> None:
        if not len(self.instances) == len(self.default) == len(self.playbook) > 0:
            raise ValueError("the runs do not pair up")

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        runs = ([Run(**run) for run in saved[side]] for side in ("default", "playbook"))
        return cls([str(name) for name in saved["instances"]], str(saved["solver"]), *runs)

    @property
    def speedup(self) -> float:
        """The ratio of shifted geometric means. Where most runs end at a time limit, it counts their gaps too."""
        default, playbook = (shifted_mean(self._costs(runs)) for runs in (self.default, self.playbook))
        return default / max(playbook, 1e-9)

    @property
    def ratios(self) -> list[float]:
        """The speed-up on each instance."""
        return ((self._costs(self.default) + SHIFT) / (self._costs(self.playbook) + SHIFT)).tolist()

    @property
    def interval(self) -> tuple[float, float] | None:
        """Student's interval for the speed-up, from the spread of the paired log ratios."""
        from scipy.special import stdtrit

        count = len(self.instances)
        if count < 2:
            return None
        error = np.std(np.log(self.ratios), ddof=1) / math.sqrt(count)
        factor = math.exp(stdtrit(count - 1, (1 + CONFIDENCE) / 2) * error)
        return self.speedup / factor, self.speedup * factor

    @property
    def timed_out(self) -> bool:
        """Whether gaps say more than times: all runs were capped, or the playbook's mostly met the user's limit."""
        at_limit = sum(not (run.finished or run.capped) for run in self.playbook)
        return self.all_capped or 2 * at_limit >= len(self.playbook)

    @property
    def all_capped(self) -> bool:
        return all(run.capped and not run.finished for run in (*self.default, *self.playbook))

    @property
    def seconds_saved(self) -> float:
        """By the average solve."""
        return float(np.mean([a.seconds - b.seconds for a, b in zip(self.default, self.playbook, strict=True)]))

    def _costs(self, runs: list[Run]) -> Floats:
        if self.all_capped:
            return np.array([run.cost_with_gap for run in runs])
        return np.array([run.cost if self.timed_out else run.seconds for run in runs])


@dataclass(frozen=True)
class Evidence:
    """How a playbook was learned, and what it did on instances that were kept out of all fitting and racing."""

    held_out: Comparison | None
    found: int  # Models in the history.
    used: int
    seconds: float
    trials: int
    gains: dict[str, float] = field(default_factory=dict)  # How much slower the races were without each tactic.
    notes: list[str] = field(default_factory=list)
    versions: dict[str, str] = field(default_factory=dict)
    started: float = 0.0  # When the history was read, in seconds since 1970. Later files are new to the playbook.
    tried: list[str] = field(default_factory=list)  # The plans that were raced, for an update to pass over.

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> Self:
        return cls(
            Comparison.from_saved(saved["held_out"]) if saved["held_out"] else None,
            *(int(saved["found"]), int(saved["used"]), float(saved["seconds"]), int(saved["trials"])),
            {name: float(gain) for name, gain in saved["gains"].items()},
            [str(note) for note in saved["notes"]],
            {name: str(version) for name, version in saved["versions"].items()},
            float(saved["started"]),
            [str(plan) for plan in saved["tried"]],
        )

    @property
    def payback(self) -> int | None:
        """After how many solves the time saved exceeds the time spent learning."""
        saved = self.held_out.seconds_saved if self.held_out else 0
        return math.ceil(self.seconds / saved) if saved > 1e-3 else None

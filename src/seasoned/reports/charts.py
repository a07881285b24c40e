"""The geometry of the page's two charts. The template draws them as SVG."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from seasoned.playbook.evidence import Comparison, Run

SIDE = 300  # Of the square that holds the data.
LEAST_SECONDS, LEAST_GAP = 1e-3, 1e-5  # A logarithmic axis has no zero.


@dataclass(frozen=True)
class Axis:
    """A logarithmic axis for the time of a run or, where the runs end at a time limit, for its gap."""

    title: str
    measure: Callable[[Run], float]
    label: Callable[[float], str]
    low: float
    high: float

    @classmethod
    def of(cls, comparison: Comparison) -> Self:
        title, measure, label = _GAPS if comparison.timed_out else _SECONDS
        values = [measure(run) for run in comparison.default + comparison.playbook]
        return cls(title, measure, label, min(values) / 1.6, max(values) * 1.6)

    def place(self, value: float) -> float:
        return round(SIDE * math.log(value / self.low) / math.log(self.high / self.low), 1)

    def of_run(self, run: Run) -> float:
        return self.place(self.measure(run))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)))
        steps = (1, 2, 5) if self.high / self.low < 300 else (1,)
        values = [step * 10.0**decade for decade in decades for step in steps]
        values = [value for value in values if self.low <= value <= self.high]
        return [(self.place(value), self.label(value)) for value in values[:: len(values) // 9 + 1]]

    @property
    def guides(self) -> list[tuple[float, int]]:
        """How far from the diagonal lies the line of each factor that fits."""
        return [(self.place(self.low * one), one) for one in (3, 10, 100) if 2.5 * one < self.high / self.low]


_SECONDS = "seconds", lambda run: max(run.seconds, LEAST_SECONDS), "{:g}".format
_GAPS = "gap at the end", lambda run: max(run.gap, LEAST_GAP), lambda gap: f"{100 * gap:g}%"


def staircase(runs: Sequence[Run], axis: Axis, *, gaps: bool) -> str:
    """The SVG path of the share of runs that are done by each point of the axis."""
    places = sorted(axis.of_run(run) for run in runs if run.finished or (gaps and run.objective is not None))
    steps = (f"H{place}V{SIDE - SIDE * count / len(runs):.1f}" for count, place in enumerate(places, 1))
    # Of the time after a run was stopped, nothing is known.
    end = SIDE if len(places) == len(runs) else max(map(axis.of_run, runs))
    return f"M0,{SIDE}{''.join(steps)}H{end}"

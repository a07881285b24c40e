"""What tuning found, and what that is worth."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import stdtrit

from seasoned.phrases import counted
from seasoned.tuning.algorithm import Algorithm, Record
from seasoned.tuning.racing import Config, Results, Trial


@dataclass(frozen=True)
class Comparison:
    """The default and the tuned configuration on the same instances.

    Attributes:
        runs: Of each.
        default: Its typical seconds, or its mean quality.
        tuned: The same for the tuned configuration.
        gain: The speed-up, or how much better the quality is.
        interval: Of the gain, with 95% confidence.
        failures: Of the default, and of the tuned configuration.
    """

    runs: int
    default: float
    tuned: float
    gain: float
    interval: tuple[float, float] | None
    failures: tuple[int, int]

    @classmethod
    def of(
        cls, algorithm: Algorithm, results: Results, default: Config, tuned: Config, entries: Iterable[int]
    ) -> Comparison | None:
        """On the entries where both ran to their end. A failure has no quality, so there it is only counted."""
        both = [
            [results.of(config)[entry] for config in (default, tuned)]
            for entry in entries
            if all(results.answers(Trial(config, entry, results.cutoff)) for config in (default, tuned))
        ]
        usable = [pair for pair in both if not (algorithm.quality and any(run.failed for run in pair))]
        if not usable:
            return None
        losses = np.array([[results.loss(run) for run in pair] for pair in usable])
        ahead, count = losses[:, 0] - losses[:, 1], len(usable)
        gain = float if algorithm.quality else math.exp
        margin = stdtrit(count - 1, 0.975) * ahead.std() / math.sqrt(count - 1) if count > 1 else None
        before, after = (results.cost_at(loss) * (-1 if algorithm.maximize else 1) for loss in losses.mean(0).tolist())
        interval = None if margin is None else (gain(ahead.mean() - margin), gain(ahead.mean() + margin))
        failures = sum(pair[0].failed for pair in both), sum(pair[1].failed for pair in both)
        return cls(len(both), before, after, gain(ahead.mean()), interval, failures)


@dataclass(frozen=True)
class Tuned:
    """What `tune` found. Printing it gives a summary.

    Attributes:
        config: The best configuration, without inactive parameters.
        default: The space's default.
        objective: "runtime" or "quality".
        training: The two compared on the search's own runs, which flatters the winner.
        held_out: The two compared on instances that the search never saw.
        trajectory: Each new incumbent, with the seconds at which it was found.
        records: Every run.
    """

    config: dict[str, Any]
    default: dict[str, Any]
    objective: str
    training: Comparison | None
    held_out: Comparison | None
    trajectory: Sequence[tuple[float, Config]] = field(repr=False)
    records: Sequence[Record] = field(repr=False)

    def __str__(self) -> str:
        counts = Counter(record.run.status for record in self.records)
        lines = [f"{name} = {value}" for name, value in self.config.items() if value != self.default.get(name)]
        lines = lines or ["Nothing beat the defaults."]
        lines += [f"Training: {self._words(self.training)}", f"Held out: {self._words(self.held_out)}"]
        level = float(self.objective == "runtime")
        if self.config != self.default and self.held_out and min(self.held_out.interval or [level]) <= level:
            lines.append("The held-out runs do not show that the gain is real. More instances would tell.")
        lines.append(f"Runs: {', '.join(f'{count} {status}' for status, count in counts.most_common())}.")
        errors = [record.run.error for record in self.records if record.run.status in ("crash", "unreadable")]
        return "\n".join([*lines, *(f"The first failure: {error}" for error in errors[:1])])

    def _words(self, result: Comparison | None) -> str:
        if result is None:
            return "no runs to compare."
        unit, times = (" s", "x") if self.objective == "runtime" else ("", "")
        interval = " (95%: {:.3g} to {:.3g})".format(*result.interval) if result.interval else ""
        failed = "; the default failed in {}, the tuned in {}".format(*result.failures) if any(result.failures) else ""
        return (
            f"{result.default:.4g}{unit} by default, {result.tuned:.4g}{unit} tuned, "
            f"a gain of {result.gain:.3g}{times}{interval} in {counted(result.runs, 'run')}{failed}."
        )

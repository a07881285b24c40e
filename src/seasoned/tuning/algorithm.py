"""A user's target on the user's instances, in the form that the tuner drives."""

from __future__ import annotations

import math
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from seasoned.errors import InputError
from seasoned.runs import Job, Journal, Outcome
from seasoned.tuning.calls import Call, Run, Runnable
from seasoned.tuning.racing import Config, Measurement, Trial


@dataclass(frozen=True)
class Record:
    """One run of the target: its configuration, instance and seed, and how it ended."""

    config: Config
    instance: Any
    seed: int
    run: Run


@dataclass
class Algorithm:
    """The tuner's instances are the `entries`: an instance and a seed each."""

    runnable: Runnable
    entries: Sequence[tuple[Any, int]]
    cutoff: float
    quality: bool | None  # None until the first result shows whether the target gives one.
    maximize: bool = False
    ceilings: Mapping[int, float] = field(default_factory=dict)  # Costs that an entry never exceeds.
    records: list[Record] = field(default_factory=list)
    _guessed: bool = False
    _journal: Journal | None = field(default=None, repr=False)

    def keep_records(self, journal: Journal) -> None:
        """Go on from the records that the journal holds, and add each new one to it."""
        self._journal = journal
        for saved in journal.values():
            instance, seed = self.entries[saved["entry"]]
            self.records.append(Record(saved["config"], instance, seed, Run(**saved["run"])))

    def job(self, trial: Trial) -> Job:
        return self.runnable.job(self._call(trial))

    def measure(self, trial: Trial, outcome: Outcome) -> Measurement:
        return self.cost(trial, self.record(trial, outcome))

    def record(self, trial: Trial, outcome: Outcome) -> Run:
        if (raw := outcome.value) and raw.status == "ok" and not raw.error:
            if self.quality is None:
                self.quality, self._guessed = raw.value is not None, True
            elif self._guessed and not self.quality and raw.value is not None:
                raise InputError("The target returns None at times, and numbers at others. Give the objective.")
        run = self._call(trial).run_of(outcome)
        if run.status == "ok" and self.quality is not False and (run.value is None or not math.isfinite(run.value)):
            run = replace(run, status="unreadable", error=run.error or f"it gave {run.value}")
        status = "capped" if run.status == "timeout" and self._call(trial).cap < self.cutoff else run.status
        shown = replace(run, status=status, error="" if status in ("ok", "capped") else run.error)
        self.records.append(Record(trial.config, *self.entries[trial.instance], shown))
        if self._journal is not None:  # The key is not a count, which a damaged line would set back.
            self._journal[uuid.uuid4().hex] = {"config": trial.config, "entry": trial.instance, "run": asdict(shown)}
        return run

    def cost(self, trial: Trial, run: Run) -> Measurement:
        cost, censored = math.inf, run.status == "timeout"
        if self.quality:
            # A target that was told to stop before the full cutoff may have been able to do better.
            censored |= trial.cap < self.cutoff and run.seconds > 0.9 * trial.cap
            if run.status == "ok" and not censored:
                cost = -run.value if self.maximize else run.value
        elif run.status == "ok" or censored:
            cost = min(run.seconds, trial.cap)
        if trial.instance in self.ceilings and cost >= (ceiling := self.ceilings[trial.instance]):
            return Measurement(ceiling)
        return Measurement(cost, censored)

    def _call(self, trial: Trial) -> Call:
        (instance, seed), timed = self.entries[trial.instance], self.quality is False
        cap = min(trial.cap, self.ceilings.get(trial.instance, math.inf)) if timed else trial.cap
        return Call(dict(trial.config), instance, cap, seed, timed)

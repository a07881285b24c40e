"""Racing: a challenger meets the incumbent on one instance after another, and is dropped once it falls behind."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

Config = Mapping[str, Any]

# In log cost, summed over the runs so far: a head start for luck, and the gain that each run must then bring.
HEAD_START = 0.25
GAIN_PER_RUN = 0.055
LEAST_GAIN = 0.03


def key_of(config: Config) -> str:
    return json.dumps(config, sort_keys=True)


@dataclass(frozen=True)
class Trial:
    """One run. It may be stopped once its cost is known to exceed `cap`."""

    config: Config
    instance: int
    cap: float


@dataclass(frozen=True)
class Measurement:
    """A run's cost, such as its seconds. A censored one is a lower bound; a run that failed costs infinity."""

    cost: float
    censored: bool = False

    @property
    def failed(self) -> bool:
        return self.censored or self.cost == math.inf


class Results:
    """Every measurement, by configuration and instance. Costs compare by their shifted geometric mean."""

    def __init__(self, cutoff: float, shift: float) -> None:
        self.cutoff, self.shift = cutoff, shift
        self.configs: dict[str, Config] = {}
        self._runs: dict[str, dict[int, Measurement]] = {}

    def __contains__(self, config: Config) -> bool:
        return key_of(config) in self._runs

    def __len__(self) -> int:
        return sum(map(len, self._runs.values()))

    def __iter__(self) -> Iterator[tuple[Config, int, Measurement]]:
        for key, runs in self._runs.items():
            for instance, measurement in runs.items():
                yield self.configs[key], instance, measurement

    def add(self, config: Config, instance: int, measurement: Measurement) -> None:
        self.configs[key_of(config)] = config
        self._runs.setdefault(key_of(config), {})[instance] = measurement

    def of(self, config: Config) -> Mapping[int, Measurement]:
        return self._runs.get(key_of(config), {})

    def answers(self, trial: Trial) -> bool:
        """Whether the trial could tell nothing new."""
        known = self.of(trial.config).get(trial.instance)
        return known is not None and (not known.censored or known.cost >= 0.98 * trial.cap)

    def log_cost(self, measurement: Measurement) -> float:
        """A run that failed or used the whole cutoff counts as twice the cutoff."""
        lost = measurement.cost == math.inf or (measurement.censored and measurement.cost >= 0.98 * self.cutoff)
        return math.log((2 * self.cutoff if lost else measurement.cost) + self.shift)

    def log_costs(self, config: Config) -> dict[int, float]:
        return {instance: self.log_cost(measurement) for instance, measurement in self.of(config).items()}


class Race:
    """One challenger's way through the incumbent's instances."""

    def __init__(self, challenger: Config, instances: int, rng: np.random.Generator, first: int | None = None) -> None:
        """A rematch starts on the instance `first`, where the incumbent has done badly."""
        self.challenger, self._first = challenger, first
        self.running: set[int] = set()
        self._luck = rng.gumbel(size=instances)
        if first is not None:
            self._luck[first] = math.inf

    def advance(self, results: Results, incumbent: Config) -> Trial | bool | None:
        """The next run, capped at what would lose the race, or whether the challenger has won, or None to wait.

        A challenger that is well ahead gets several runs at once, so that later ones meet the better rival sooner.
        """
        rival, own = results.log_costs(incumbent), results.of(self.challenger)
        lost = {instance for instance, run in results.of(incumbent).items() if run.failed} - {self._first}
        quick = 2 * math.exp(max((cost for instance, cost in rival.items() if instance not in lost), default=math.inf))
        behind, count, waiting = 0.0, 0, 0
        # Cheap instances tend to come first, so that most losers cost little.
        for instance in sorted(rival, key=lambda index: rival[index] - self._luck[index]):
            if instance in self.running:
                waiting += 1
                continue
            if instance in lost:
                # Matching a failure proves nothing and takes the whole cutoff. Only a quick success counts.
                trial = Trial(self.challenger, instance, min(quick, results.cutoff))
                if not results.answers(trial):
                    return None if waiting else trial
                if not own[instance].failed:
                    behind += results.log_cost(own[instance]) - rival[instance]
                continue
            count += 1
            allowed = HEAD_START - GAIN_PER_RUN * count
            if count == len(rival) - len(lost):
                allowed = min(allowed, -LEAST_GAIN * count)
            cap = math.exp(rival[instance] + allowed - behind) - results.shift
            trial = Trial(self.challenger, instance, min(cap, results.cutoff))
            if cap > 0 and not results.answers(trial):
                return trial if not waiting or behind < -HEAD_START * waiting else None
            if cap > 0:
                behind += results.log_cost(own[instance]) - rival[instance]
            if cap <= 0 or behind > allowed or own[instance].failed:
                return None if waiting else False
        return None if waiting else behind < 0

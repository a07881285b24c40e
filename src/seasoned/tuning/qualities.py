"""Racing on a quality: a number of any sign and scale, which is known only once a run has ended."""

from __future__ import annotations

import math

import numpy as np

from seasoned.errors import InputError
from seasoned.tuning.racing import Config, Measurement, Race, Results, Rules, Trial

FAILURE = 10  # A failure is behind the worst quality by so many times the range of all.
MOST_TIES = 5


def check_maximize(maximize: object) -> None:
    if maximize not in (True, False):
        raise InputError(f"maximize is {maximize!r}. Give true or false, without quotes.")


class Qualities(Results):
    """Costs compare by their plain mean, and no run can be capped."""

    _best, _worst = math.inf, -math.inf

    def add(self, config: Config, instance: int, measurement: Measurement) -> None:
        super().add(config, instance, measurement)
        if not measurement.failed:
            self._best, self._worst = min(self._best, measurement.cost), max(self._worst, measurement.cost)

    def loss(self, measurement: Measurement) -> float:
        if not measurement.failed:
            return measurement.cost
        return self._worst + FAILURE * (self._worst - self._best or 1) if self._best < math.inf else 0.0

    def cost_at(self, loss: float) -> float:
        return loss

    def cap_at(self, loss: float) -> float:
        return self.cutoff

    def effort(self, cost: float) -> float:
        return 1.0

    def hopeless(self, config: Config) -> float:
        return self.cutoff

    def is_outlier(self, config: Config, measurement: Measurement) -> bool:
        return False

    def tamed(self, differences: np.ndarray) -> np.ndarray:
        """In units of a small difference, and on a log scale beyond, so that the model resolves the close ones."""
        sizes = np.abs(differences[differences != 0])
        return np.arcsinh(differences / np.quantile(sizes, 0.1)) / 4 if len(sizes) else differences


class QualityRace(Race):
    def advance(self, results: Results, incumbent: Config, rules: Rules) -> Trial | bool | None:
        """The head start is in units of twice the mean difference between the two, as there is no other unit."""
        if self.running:
            return None
        rival, own = results.losses(incumbent), results.losses(self.challenger)
        behind = apart = 0.0
        for count, instance in enumerate(sorted(rival, key=lambda index: self._luck[index]), 1):
            if instance not in own:
                return Trial(self.challenger, instance, results.cutoff)
            behind += own[instance] - rival[instance]
            apart += abs(own[instance] - rival[instance])
            if behind > rules.head_start * 2 * apart / count or (not apart and count == MOST_TIES):
                return False
        return behind < 0

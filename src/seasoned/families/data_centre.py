"""Packing services onto machines: bin packing in two dimensions."""

from dataclasses import dataclass

import numpy as np

from seasoned.families.builder import Builder
from seasoned.families.family import LARGEST_KEY, Family, setting, stream
from seasoned.problem import Floats, Problem

# Gigabytes and cores of the kinds of machine that a site has bought over the years.
KINDS = np.array([[192.0, 48.0], [256.0, 64.0], [384.0, 48.0], [192.0, 96.0]])
SWING = np.array([0.2, 0.5])  # The share of each that a service gives back in its quietest hour.


@dataclass(frozen=True, kw_only=True)
class DataCentre(Family):
    """Place services on the fewest machines, within memory and processor capacity, hour by hour."""

    name = "data-centre"
    services: int = setting(1300, "Services to place.")
    largest: float = setting(0.025, "The most of the smallest machine that one service needs.", least=0.01, most=1)
    system: int = setting(0, "Chooses the services and machines, which all seeds share.", least=0, most=LARGEST_KEY)

    def _check(self) -> None:
        self._check_size(3 * self.services**2 * self.largest)

    def _build(self, index: int, seed: int) -> Problem:
        site = stream("services", self.system)
        peak = KINDS[0] * self.largest * site.uniform(0.1, 1, (self.services, 2))
        busiest_hour = site.normal(14, 3, (self.services, 1))
        stock = KINDS[site.integers(len(KINDS), size=self.services)]
        machines = _first_fit(peak, stock)  # No load passes its peak, so these are enough in every hour.
        quiet = (1 - np.cos(2 * np.pi * (index - busiest_hour) / 24)) / 2
        load = peak * (1 - SWING * quiet) * stream("loads", seed, index).uniform(0.9, 1, peak.shape)
        load = np.floor(load * 100) / 100

        model = Builder()
        place = model.columns("place", [self.services, machines])
        on = model.columns("on", [machines], 1)
        model.rows("run", [self.services], (1, place), lower=1, upper=1)
        for resource, need, capacity in zip(["memory", "processor"], load.T, stock[:machines].T, strict=True):
            model.rows(resource, [machines], (need, place.T), (-capacity, on), upper=0)
        return model.problem()


def _first_fit(loads: Floats, capacity: Floats) -> int:
    """How many machines it takes when each service goes to the first with room."""
    room = capacity.copy()
    for load in loads:
        room[(room >= load).all(axis=1).argmax()] -= load
    return int((room < capacity).any(axis=1).sum())

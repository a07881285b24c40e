"""A simulated data centre: its machines, and what its services need hour by hour."""

import numpy as np

RESOURCES = ("memory", "cores")
KINDS = np.array([[192, 48], [256, 64], [384, 48], [192, 96]])  # Gigabytes and cores.
SWING = np.array([0.2, 0.5])  # The share of each that a service gives back in its quietest hour.


class Site:
    """`capacity` has a row for each machine. There are enough for all services to peak at once."""

    def __init__(self, services: int, seed: int):
        rng, self._seed = np.random.default_rng(seed), seed
        self._peak = KINDS[0] * rng.uniform(0.0025, 0.025, (services, 2))
        self._busiest_hour = rng.normal(14, 3, (services, 1))
        stock = KINDS[rng.integers(len(KINDS), size=services)]
        self.capacity = stock[: first_fit(self._peak, stock).max() + 1]

    def needs(self, hour: int) -> np.ndarray:
        """Memory and cores, with a row for each service."""
        quiet = (1 - np.cos(2 * np.pi * (hour - self._busiest_hour) / 24)) / 2
        noise = np.random.default_rng([self._seed, hour]).uniform(0.9, 1, self._peak.shape)
        return np.floor(100 * self._peak * (1 - SWING * quiet) * noise) / 100

    def usage(self, hour: int, hosts: np.ndarray) -> np.ndarray:
        """The share of each machine's memory and cores that is taken, when service `s` runs on `hosts[s]`."""
        taken = np.zeros(self.capacity.shape)
        np.add.at(taken, hosts, self.needs(hour))
        return taken / self.capacity


def first_fit(needs: np.ndarray, capacity: np.ndarray) -> np.ndarray:
    """The machine of each service, when each in turn goes to the first with room."""
    room, hosts = capacity.astype(float), np.zeros(len(needs), int)
    for service, need in enumerate(needs):
        hosts[service] = (room >= need).all(axis=1).argmax()
        room[hosts[service]] -= need
    return hosts

"""A simulated street grid in the morning rush: avenues run east, streets run south, and cars queue at each junction.

Without a light the avenue has priority, and the street waits for gaps. A light shares the time between the two and
loses some at each change. A linked light takes its neighbour's cycle, and turns green as that one's cars arrive.
"""

import itertools

import numpy as np

STEP, STEPS = 4, 200  # Seconds in a step, and steps in a run.
DRIVE = 5  # Steps from one junction to the next.
FLOW, ROOM, TURNING = 2.0, 30, 0.12  # Cars that a green step lets through, cars in a block, and the share that turns.
PRICES = {"add": 4, "remove": 1, "link": 1}


class City:
    """A plan has a 0 or a 1 for each light, and for each link of a light to the one that is west or north of it."""

    def __init__(self, size, seed):
        rng = np.random.default_rng(seed)
        self.size, self.junctions = size, list(itertools.product(range(size), repeat=2))
        self.demand = FLOW * rng.uniform([[0.15], [0.05]], [[0.45], [0.35]], (2, size))
        self.cycles, self.offsets = rng.integers(13, 20, (size, size)), rng.integers(20, size=(size, size))
        self.lights = [f"light_{row}_{column}" for row, column in self.junctions]
        self.links = {}  # The light that follows, and the one that leads.
        for row, column in self.junctions:
            if column:
                self.links[f"west_{row}_{column}"] = f"light_{row}_{column}", f"light_{row}_{column - 1}"
            if row:
                self.links[f"north_{row}_{column}"] = f"light_{row}_{column}", f"light_{row - 1}_{column}"
        self.today = {light: int(rng.random() < 0.6) for light in self.lights} | dict.fromkeys(self.links, 0)
        self.prices = {light: PRICES["remove" if self.today[light] else "add"] for light in self.lights}
        self.prices |= dict.fromkeys(self.links, PRICES["link"])

    def cost(self, plan):
        return sum(price for name, price in self.prices.items() if plan[name] != self.today[name])

    def allows(self, plan):
        """A link needs both of its lights, and a light follows one other at most."""
        linked = [pair for name, pair in self.links.items() if plan[name]]
        return all(plan[light] for pair in linked for light in pair) and len(dict(linked)) == len(linked)

    def delay(self, plan, days=range(4)):
        """The seconds that a car waits on its way, as a mean over the random arrivals of these days."""
        green, lit = self._greens(plan), np.reshape([plan[light] for light in self.lights], (self.size,) * 2) > 0
        # The axes: the direction, the road, the junction along it, and the day. Swapping two gives the crossing road.
        arrivals = np.stack(
            [np.random.default_rng(day).poisson(self.demand, (STEPS, 2, self.size)) for day in days], -1
        )
        queues, waited = np.zeros((2, self.size, self.size, len(days))), 0.0
        driving = np.zeros((DRIVE, *queues[:, :, 1:].shape))
        capacity, gives_way = np.empty_like(queues), ~lit.T[..., None]
        for step in range(STEPS):
            queues[:, :, 0] += arrivals[step]
            queues[:, :, 1:] += driving[step % DRIVE]
            capacity[:] = green[step]
            capacity[1] *= np.exp(-1.6 * np.minimum(queues[0], FLOW).swapaxes(0, 1) * gives_way)
            capacity[:, :, :-1] *= queues[:, :, 1:] < ROOM
            leaving = np.minimum(queues, capacity)
            queues -= leaving
            driving[step % DRIVE] = ((1 - TURNING) * leaving + TURNING * leaving[::-1].swapaxes(1, 2))[:, :, :-1]
            waited += queues.sum()
        return float(STEP * waited / arrivals.sum())

    def _greens(self, plan):
        """The cars that each approach may let through in each step."""
        cycles, offsets = self.cycles.copy(), self.offsets.copy()
        for row, column in self.junctions:
            for side, leader in ("west", (row, column - 1)), ("north", (row - 1, column)):
                if plan.get(f"{side}_{row}_{column}"):
                    cycles[row, column], offsets[row, column] = cycles[leader], offsets[leader] + DRIVE
        phase = (np.arange(STEPS)[:, None, None] - offsets) % cycles
        lit, change = np.reshape([plan[light] for light in self.lights], cycles.shape), (0.55 * cycles).round()
        avenue = np.where(lit, (phase > 0) & (phase < change), 0.9)
        street = np.where(lit, phase > change, 0.6)
        return FLOW * np.stack([avenue, street.swapaxes(1, 2)], 1)[..., None]

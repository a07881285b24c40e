"""Load planning as a `Task`, and a booking from its estimator, before any container is weighed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from seasoned.errors import InputError
from seasoned.estimates.estimator import Estimate, Estimator
from seasoned.estimates.learning import learn_estimator
from seasoned.estimates.task import Entries
from seasoned.estimates.trains import fleet
from seasoned.estimates.trains.loading import MAX_CONTAINERS, MAX_PLATFORMS, Booking, LoadPlan, Yard, plan_load

SHIPPED = Path(__file__).with_name("shipped.estimator")


@dataclass(frozen=True)
class LoadPlanning:
    """Up to so many platforms and containers, in any mix. The guess is the best booking if nothing weighed anything.

    Beside the best plan's railcars and containers, the summary has those containers that the guessed train can carry.
    """

    platforms: int = 50
    containers: int = 150

    hidden: ClassVar = ("weights_40", "weights_53")
    guesses: ClassVar = {"railcars": "light_railcars", "containers": "light_containers", "carried": "light_containers"}

    def __post_init__(self) -> None:
        if not (0 < self.platforms <= MAX_PLATFORMS and 0 < self.containers <= MAX_CONTAINERS):
            raise InputError(
                f"A yard of {self.platforms} platforms and {self.containers} containers is out of range. "
                f"Give 1 to {MAX_PLATFORMS}, and 1 to {MAX_CONTAINERS}."
            )

    def generate(self, rng: np.random.Generator) -> Entries:
        """A random yard, with the weights of its containers."""
        railcars = np.zeros(len(fleet.RAILCARS), int)
        left, total = rng.integers([self.platforms, self.containers]) + 1
        for car in rng.choice(len(railcars), self.platforms + 20, p=rng.dirichlet(np.ones(len(railcars)))).tolist():
            if (needed := len(fleet.RAILCARS[car].platforms)) <= left:
                railcars[car], left = railcars[car] + 1, left - needed
        railcars[0] += left
        containers = np.diff([0, rng.integers(total + 1), total])
        short, long = (fleet.weights_at(rng.random(count), size) for size, count in enumerate(containers))
        return {**known_of(railcars, containers), "weights_40": short, "weights_53": long}

    def solve(self, instance: Entries) -> LoadPlan:
        """The optimal plan."""
        return plan_load(instance["railcars_at_hand"], instance["weights_40"], instance["weights_53"])

    def summarize(self, instance: Entries, solution: LoadPlan) -> Entries:
        """The plan's `railcars` and `containers`, and the containers that are `carried` by the guessed train."""
        guessed = Yard(instance["light_railcars"], instance["light_containers"])
        carried = guessed.best([instance["weights_40"], instance["weights_53"]])[0].containers
        return {**solution.booking._asdict(), "carried": carried}


def known_of(railcars: ArrayLike, containers: ArrayLike) -> Entries:
    yard = Yard(railcars, containers)
    light = yard.best_if_light()
    (short, long), (platforms, long_places, wells) = light.containers, light.railcars @ fleet.CAPACITIES
    # The share of the containers at hand that must be light enough to go on top: of all, of 53 ft and of 40 ft ones.
    on_top = np.array([short + long - platforms, long - wells, short + min(long, wells) - platforms, short - platforms])
    at_hand = yard.containers[[0, 1, 0, 0]] + [yard.containers[1], 0, 0, 0]
    spare = np.array([2 * platforms - short - long, wells + long_places - long, *(yard.containers - light.containers)])
    return {
        "railcars_at_hand": yard.railcars,
        "containers_at_hand": yard.containers,
        "light_railcars": light.railcars,
        "light_containers": light.containers,
        "strain": np.concatenate([np.maximum(on_top, 0) / np.maximum(at_hand, 1), 1 / (1 + spare)]),
    }


def estimate_load(railcars: ArrayLike, containers: ArrayLike, estimator: Estimator | None = None) -> Estimate:
    """The best plan's `railcars` of each type and `containers` of each size, from the numbers at hand."""
    return _fitting(estimator).predict(known_of(railcars, containers))


def book(railcars: ArrayLike, containers: ArrayLike, estimator: Estimator | None = None) -> Booking:
    """A `Booking` from the numbers at hand of each type of railcar, and of 40 and 53 ft containers.

    It has the predicted railcars, and no more containers than they very likely carry. The lengths always fit.
    `estimator` is one from `train_load_planning`, in place of the shipped one.
    """
    known = known_of(railcars, containers)
    estimate = _fitting(estimator).predict(known)
    used = np.minimum(estimate.value["railcars"], known["railcars_at_hand"]).astype(int)
    safe = np.min([estimate.value["containers"], estimate.low["carried"], known["light_containers"]], 0).astype(int)
    if (used == known["light_railcars"]).all():
        return Booking(used, safe)
    return Yard(used, safe).best_if_light()


def train_load_planning(
    count: int = 40_000, *, platforms: int = 50, containers: int = 150, **options: Any
) -> Estimator:
    """Learn an estimator for `book` from `count` yards of up to so many platforms and containers.

    `options` are those of `learn_estimator`. The defaults give the shipped estimator.
    """
    return learn_estimator(LoadPlanning(platforms, containers), count, **{"level": 0.95, **options})


def _fitting(estimator: Estimator | None) -> Estimator:
    if estimator is not None and estimator.guesses != LoadPlanning.guesses:
        raise InputError("This estimator was not trained for load planning. Give one that was, or none.")
    return estimator or _shipped()


@cache
def _shipped() -> Estimator:
    return Estimator.load(SHIPPED)

"""The best load plan for known weights, and its check."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from seasoned.errors import InputError, SolverError
from seasoned.estimates.trains import fleet, kernels

MAX_PLATFORMS, MAX_CONTAINERS = 250, 2000


class Booking(NamedTuple):
    """How many railcars of each type are used, and how many 40 and 53 ft containers are loaded."""

    railcars: np.ndarray
    containers: np.ndarray


@dataclass(frozen=True, eq=False)
class LoadPlan:
    """`slots` has a row for each platform, in the order of the railcars' types: its bottom and top container, or -1.

    Containers are numbered from 0 as they were given, the 40 ft ones first.
    """

    booking: Booking
    slots: np.ndarray


def plan_load(railcars: ArrayLike, weights_40: ArrayLike, weights_53: ArrayLike) -> LoadPlan:
    """The checked, optimal `LoadPlan` for these numbers of each type of railcar, and containers' gross tonnes.

    It loads the most containers; then uses the shortest train; then loads the most 53 ft ones.
    """
    by_size = [_weights(weights_40), _weights(weights_53)]
    weights, sizes = np.concatenate(by_size), np.repeat([0, 1], [len(each) for each in by_size])
    yard = Yard(railcars, np.bincount(sizes, minlength=2))
    booking, above = yard.best(by_size)
    stacked = (above >= 0) | np.isin(np.arange(len(weights)), above)
    alone = [
        np.flatnonzero(~stacked & (sizes == size))[: count - (sizes[stacked] == size).sum()]
        for size, count in enumerate(booking.containers)
    ]
    bottoms = np.concatenate([np.flatnonzero(above >= 0), *alone])
    loads = np.column_stack([bottoms, above[bottoms]])
    kinds = _platforms(booking.railcars)
    slots = np.full((len(kinds), 2), -1)
    slots[np.argsort(-kinds)[: len(loads)]] = loads[np.argsort(-_kinds_needed(loads, sizes))]
    plan = LoadPlan(booking, slots)
    _check(plan, yard.railcars, weights, sizes)
    return plan


class Yard:
    """The railcars and the numbers of containers at hand, with what can be worked out before any is weighed."""

    def __init__(self, railcars: ArrayLike, containers: ArrayLike) -> None:
        self.railcars = _counts(railcars, len(fleet.RAILCARS), "types of railcar")
        self.containers = _counts(containers, 2, "sizes of container, 40 and 53 ft")
        platforms, long_places, wells = self.railcars @ fleet.CAPACITIES
        if platforms > MAX_PLATFORMS or self.containers.sum() > MAX_CONTAINERS:
            raise InputError(
                f"The limits are {MAX_PLATFORMS} platforms and {MAX_CONTAINERS} containers. Split the yard."
            )
        # A train's cost holds its railcars as digits below its length. That breaks ties, and tells the train.
        self._places = np.cumprod([1, *(self.railcars + 1)])
        long, total = self.containers[1], self.containers.sum()
        self._table = np.empty((min(wells, long) + 1, min(platforms, total) + 1, min(long_places, long) + 1), np.int64)
        costs = fleet.LENGTHS * self._places[-1] + self._places[:-1]
        kernels.cheapest_trains(self.railcars, fleet.CAPACITIES, costs, self._table)

    def best(self, by_size: Sequence[np.ndarray], most: np.ndarray | None = None) -> tuple[Booking, np.ndarray]:
        """The best booking for these weights, within `most` containers of each size; and each container's top."""
        weights, sizes = np.concatenate(by_size), np.repeat([0, 1], [len(each) for each in by_size])
        ranks, allowances = np.concatenate([each.argsort().argsort() for each in by_size]), fleet.allowance(weights)
        boxes, above = np.array([sizes, ranks, np.argsort(-weights), np.argsort(-allowances)]), np.empty_like(sizes)
        most = self.containers if most is None else np.minimum(most, self.containers)
        *loaded, cost = kernels.best_load(boxes, weights, allowances, most, self._table, above)
        return Booking(cost % self._places[1:] // self._places[:-1], np.array(loaded)), above

    def best_if_light(self) -> Booking:
        return self.best([np.ones(count) for count in self.containers])[0]


def is_loadable(booking: Booking, weights_40: ArrayLike, weights_53: ArrayLike) -> bool:
    """Whether the booked railcars can carry the booked numbers out of the containers with these gross tonnes."""
    by_size = [_weights(weights_40), _weights(weights_53)]
    loaded = Yard(booking.railcars, booking.containers).best(by_size, np.array([*map(len, by_size)]))[0].containers
    return bool((loaded == booking.containers).all())


def _weights(given: ArrayLike) -> np.ndarray:
    try:
        weights = np.asarray(given, float).ravel()
    except (TypeError, ValueError):
        raise InputError(f"The weights are {given!r:.80}. Give a list of gross tonnes.") from None
    if len(wrong := weights[~((weights > 0) & (weights <= fleet.HEAVIEST_CONTAINER))]):
        raise InputError(
            f"A container weighs {wrong[0]}. Give gross tonnes, above 0 and up to {fleet.HEAVIEST_CONTAINER}."
        )
    return weights


def _counts(given: ArrayLike, length: int, what: str) -> np.ndarray:
    counts = np.asarray(given)
    if counts.shape != (length,) or counts.dtype.kind not in "iuf" or not ((counts >= 0) & (counts % 1 == 0)).all():
        raise InputError(
            f"{counts.tolist()} are no counts for the {length} {what}. Give a whole number from 0 for each."
        )
    return counts.clip(max=1e6).astype(np.int64)


def _platforms(railcars: np.ndarray) -> np.ndarray:
    return np.array(
        [kind for car, count in zip(fleet.RAILCARS, railcars, strict=True) for kind in car.platforms * count], int
    )


def _kinds_needed(slots: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return (np.append(sizes, 0)[slots] * [fleet.LONG, fleet.LONG_ON_TOP]).max(1)


def _check(plan: LoadPlan, railcars: np.ndarray, weights: np.ndarray, sizes: np.ndarray) -> None:
    loaded, (bottom, top) = plan.slots[plan.slots >= 0], np.append(weights, 0)[plan.slots].T
    moment = fleet.TARE * fleet.TARE_CENTRE + bottom * fleet.BOTTOM_CENTRE + top * fleet.TOP_CENTRE
    if not (
        (plan.booking.railcars <= railcars).all()
        and len(set(loaded.tolist())) == len(loaded)
        and (np.bincount(sizes[loaded], minlength=2) == plan.booking.containers).all()
        and (_kinds_needed(plan.slots, sizes) <= _platforms(plan.booking.railcars)).all()
        and ((bottom > 0) | (top == 0)).all()
        and (bottom + top <= fleet.LOAD_LIMIT + 1e-9).all()
        and (moment <= fleet.CENTRE_LIMIT * (fleet.TARE + bottom + top) + 1e-9).all()
    ):
        raise SolverError("The load plan breaks a rule of loading. Report this, with the railcars and weights.")

"""Pre-marshalling as a `Puzzle`, and a guide for it that is not learned."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from seasoned.heuristics.premarshalling import kernels
from seasoned.heuristics.premarshalling.bays import Bay
from seasoned.heuristics.premarshalling.construction import construct


@dataclass(frozen=True)
class Premarshalling:
    """The `Puzzle` of bays with `width` stacks, whose priorities run from 1 to `largest`. `of` makes one for a bay."""

    width: int
    largest: int

    @classmethod
    def of(cls, bay: Bay) -> tuple[Premarshalling, np.ndarray]:
        """The puzzle and its starting state."""
        ranks = {number: rank for rank, number in enumerate(sorted(set().union(*bay.stacks)), 1)}
        state = np.zeros((len(bay.stacks), bay.height), np.int16)
        for row, stack in zip(state, bay.stacks, strict=True):
            row[: len(stack)] = [ranks[number] for number in stack]
        return cls(len(state), len(ranks)), state

    @cached_property
    def touches(self) -> np.ndarray:
        """The source and the target of each move."""
        return np.argwhere(~np.eye(self.width, dtype=bool))

    def describe(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The bound of Bortfeldt and Forster, and the features of each stack."""
        bounds = np.empty(len(states))
        features = np.zeros((self.width, len(states), kernels.NUM_STACK_FEATURES), np.float32)
        kernels.describe(states, self.largest, bounds, features)
        return bounds, features.swapaxes(0, 1)

    def moves(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which moves are legal, and their features."""
        legal = np.zeros((len(self.touches), len(states)), bool)
        features = np.zeros((*legal.shape, kernels.NUM_MOVE_FEATURES), np.float32)
        kernels.moves(states, self.largest, legal, features)
        return legal.T, features.swapaxes(0, 1)

    def play(self, states: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Make one move in each state, in place, at a cost of 1."""
        each, (sources, targets) = np.arange(len(moves)), self.touches[moves].T
        # The lowest free slot is the first zero. A full stack has none, and -1 is then its top.
        free = (states[each, sources] > 0).argmin(1), states[each, targets].argmin(1)
        states[each, targets, free[1]] = states[each, sources, free[0] - 1]
        states[each, sources, free[0] - 1] = 0
        return states, np.ones(len(moves))

    def finish(self, state: np.ndarray) -> tuple[np.ndarray, float] | None:
        """The moves of a construction without search, and their number, or None if it fails."""
        plan = np.empty((3 * state.size * state.shape[1], 2), np.int64)
        if (count := construct(state, plan)) < 0:
            return None
        sources, targets = plan[:count].T
        return sources * (self.width - 1) + targets - (targets > sources), count


@dataclass(frozen=True)
class RulesOfThumb:
    """Place containers well and tightly; else dig where it is cheapest. Prefer bays with much usable room."""

    puzzle: Premarshalling

    def regrets(self, parts: np.ndarray, moves: np.ndarray) -> np.ndarray:
        of_move = dict(zip(kernels.MOVE_FEATURES, np.moveaxis(moves, 2, 0), strict=True))
        digging = (_feature(parts, "misplaced") + _feature(parts, "level"))[:, self.puzzle.touches[:, 0]]
        return (
            0.8 * (of_move["was_well_placed"] - of_move["is_well_placed"] - of_move["level_gain"])
            + (of_move["waste"] + 0.3 * of_move["distance"])
            + (0.5 * of_move["spoils"] - 0.2 * of_move["in_order"] + 0.4 * digging)
        )

    def excess(self, parts: np.ndarray) -> np.ndarray:
        homeless = _feature(parts, "homeless").sum(1)
        return 0.3 * homeless + 3 * _feature(parts, "level").mean(1) + 0.1 * _feature(parts, "bay_misplaced")[:, 0]


def _feature(parts: np.ndarray, name: str) -> np.ndarray:
    return parts[:, :, kernels.STACK_FEATURES.index(name)]

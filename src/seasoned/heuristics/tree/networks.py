"""The policy and value networks. They share weights among a state's parts, so one pair serves every size."""

from __future__ import annotations

import numpy as np

from seasoned.errors import InputError
from seasoned.heuristics.policy import PolicyLike, as_policy
from seasoned.heuristics.tree.puzzle import Puzzle
from seasoned.neural import Weights, dense, mlp, new_dense, new_mlp
from seasoned.neural.ops import Array, library, like, relu, rows

METHOD = "tree-search"
PART_UNITS, MOVE_UNITS = 48, 16
TEMPERATURE = 0.3  # The regret, in moves of mean cost, that makes a move e times less likely.


def new_weights(puzzle: Puzzle, state: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    (bounds, parts), (legal, moves) = puzzle.describe(state[None]), puzzle.moves(state[None])
    wanted = (1, len(puzzle.touches))
    if bounds.shape != (1,) or parts.ndim != 3 or legal.shape != wanted or moves.shape[:-1] != wanted:
        raise InputError(
            f"For one state, the puzzle's `describe` gives shapes {bounds.shape} and {parts.shape}, and its `moves` "
            f"{legal.shape} and {moves.shape}. Give (1,) and (1, parts, features), and {wanted} and one axis more."
        )
    weights = {
        **new_dense(rng, "part", parts.shape[2], PART_UNITS),
        **new_mlp(rng, "context", [2 * PART_UNITS, PART_UNITS, PART_UNITS]),
        **new_dense(rng, "mixed", PART_UNITS, PART_UNITS, bias=False),
        **new_mlp(rng, "value", [2 * PART_UNITS, PART_UNITS, 1]),
        **new_dense(rng, "total", PART_UNITS, 1, bias=False),
        **new_dense(rng, "move", moves.shape[2], MOVE_UNITS, bias=False),
        **new_dense(rng, "setting", PART_UNITS, MOVE_UNITS),
        **new_dense(rng, "logit", MOVE_UNITS, 1, bias=False),
    }
    for role in range(puzzle.touches.shape[1]):
        weights |= new_dense(rng, f"role{role}", PART_UNITS, MOVE_UNITS, bias=False)
    return {**weights, "unit": np.ones(1, np.float32)}  # The mean cost of a move, which training measures.


def embedded(weights: Weights, parts: Array) -> Array:
    """Shaped (part, state, unit): with the parts first, pooling over them runs along long rows."""
    lib = library(parts)
    own = relu(dense(weights, "part", parts.swapaxes(0, 1)))
    context = mlp(weights, "context", lib.concatenate([own.mean(0), lib.amax(own, 0)], 1))
    return relu(dense(weights, "mixed", own) + context)


def value(weights: Weights, parts: Array) -> Array:
    """The excess over the bound, in moves of mean cost. The linear term lets it grow past the sizes seen."""
    lib, total = library(parts), parts.sum(0)
    pooled = lib.concatenate([total / len(parts), lib.amax(parts, 0)], 1)
    return (mlp(weights, "value", pooled) + dense(weights, "total", total / 8))[:, 0]


def logits(weights: Weights, parts: Array, moves: Array, touches: np.ndarray) -> Array:
    hidden = dense(weights, "move", moves.swapaxes(0, 1)) + dense(weights, "setting", parts.mean(0))
    for role, touched in enumerate(touches.T):
        hidden += rows(dense(weights, f"role{role}", parts), like(parts, touched))
    return dense(weights, "logit", relu(hidden))[:, :, 0].T


class Networks:
    """The guide that trained weights make for one puzzle."""

    def __init__(self, weights: Weights, puzzle: Puzzle) -> None:
        self.weights, self.touches, self.unit = weights, puzzle.touches, weights["unit"][0]

    @classmethod
    def of(cls, policy: PolicyLike, puzzle: Puzzle, state: np.ndarray) -> Networks:
        policy = as_policy(policy)
        policy.check_purpose(policy.problem, METHOD)
        policy.check_shapes(new_weights(puzzle, state, np.random.default_rng(0)))
        return cls(policy.weights, puzzle)

    def regrets(self, parts: np.ndarray, moves: np.ndarray) -> np.ndarray:
        parts = embedded(self.weights, like(self.unit, parts))
        return -TEMPERATURE * self.unit * logits(self.weights, parts, like(self.unit, moves), self.touches)

    def excess(self, parts: np.ndarray) -> np.ndarray:
        return self.unit * value(self.weights, embedded(self.weights, like(self.unit, parts)))

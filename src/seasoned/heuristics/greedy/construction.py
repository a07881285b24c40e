"""The protocol of a greedy construction, and the loop that runs one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from seasoned.errors import InputError
from seasoned.heuristics.graphs.graph import Links
from seasoned.heuristics.greedy.structure2vec import Embedding, has_drifted, new_weights
from seasoned.heuristics.policy import PolicyLike, as_policy
from seasoned.neural import Weights
from seasoned.neural.threads import one_thread
from seasoned.problem import Mask

METHOD = "greedy"
# Work is counted in links visited, which take about this long. So a run does not depend on the clock.
SECONDS_PER_WORK = 1e-8
BASE_WORK, WORK_PER_LINK, WORK_PER_CALL = 2e7, 60, 6000


class Construction(Protocol):
    """A solution that grows by one vertex at a time. The policy sees only the open vertices and their links."""

    links: Links  # Messages between neighbours are multiplied by its weights. Keep these near 1 / degree.
    features: NDArray[Any]  # A row for each vertex, of numbers near 1.
    open: Mask  # The vertices that may be taken next. The solution is complete when there are none.

    def take(self, vertex: int) -> float:
        """Add an open vertex, close it, bring `features` and `open` up to date, and return the reward."""


Built = TypeVar("Built", bound=Construction)
Scorer = Callable[[], tuple[NDArray[Any], float]]  # The higher the better, and the work that they took.


@one_thread()
def construct(construction: Built, policy: PolicyLike, *, time_limit: float = math.inf) -> Built:
    """Complete a construction by a policy from `train_greedy`, or its file, and return the construction.

    Under a short `time_limit`, more steps share one evaluation of the network.
    """
    check(construction)
    trained = as_policy(policy)
    trained.check_purpose(trained.problem, METHOD)
    trained.check_shapes(new_weights(np.random.default_rng(0), construction.features.shape[1]))
    follow(construction, trained.weights, time_limit)
    return construction


def follow(construction: Construction, weights: Weights, time_limit: float = math.inf) -> float:
    embedding = Embedding(weights, construction.links)
    return complete(construction, lambda: embedding.refresh(construction.features, construction.open), time_limit)


def complete(construction: Construction, score: Scorer, time_limit: float) -> float:
    """Take the best open vertex until there is none, and return the sum of the rewards.

    Where scoring after each step would cost too much, the next best are taken too, unless their features have
    drifted since they were scored.
    """
    reward = 0.0
    left = min(BASE_WORK + WORK_PER_LINK * len(construction.links.heads), time_limit / SECONDS_PER_WORK)
    while len(candidates := np.flatnonzero(construction.open)):
        scores, work = score()
        work += WORK_PER_CALL + len(scores) / 2
        stride, left = math.ceil(len(candidates) * work / max(left, work)), left - work
        scores = -scores.take(candidates)
        if stride == 1:
            reward += take(construction, int(candidates[scores.argmin()]))
            continue
        best = np.argpartition(scores, min(stride, len(scores)) - 1)[:stride]
        best = candidates[best[np.argsort(scores[best], kind="stable")]]
        for vertex, scored in zip(best.tolist(), construction.features[best], strict=True):
            if construction.open[vertex] and not has_drifted(scored, construction.features, vertex):
                reward += take(construction, vertex)
    return reward


def take(construction: Construction, vertex: int) -> float:
    reward = construction.take(vertex)
    if construction.open[vertex]:
        raise InputError(
            f"{type(construction).__name__}.take left vertex {vertex} open, and would never end. Close it."
        )
    return reward


def check(construction: Construction) -> None:
    """Refuse what would lead compiled code outside its arrays."""
    links, features, is_open = construction.links, construction.features, construction.open
    if not isinstance(links, Links):
        fault = "`links` must be those of a Graph"
    elif not (isinstance(is_open, np.ndarray) and is_open.dtype == bool and is_open.shape == (links.size,)):
        fault = f"`open` must be an array of {links.size} booleans"
    elif not (isinstance(features, np.ndarray) and features.ndim == 2 and len(features) == links.size):
        fault = f"`features` must be an array with {links.size} rows"
    elif not np.isfinite(features).all():
        fault = "`features` must be finite"
    else:
        return
    raise InputError(f"{type(construction).__name__} is not a Construction: {fault}.")

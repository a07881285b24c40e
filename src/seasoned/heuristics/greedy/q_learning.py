"""Fitted n-step Q-learning: frozen weights play a batch of episodes, which the next gradient steps replay."""

from __future__ import annotations

import logging
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from seasoned import neural
from seasoned.errors import InputError
from seasoned.heuristics.graphs.graph import Links
from seasoned.heuristics.greedy.construction import METHOD, Construction, check, follow, take
from seasoned.heuristics.greedy.structure2vec import ROUNDS, Embedding, embed, graph_value, new_weights, vertex_value
from seasoned.heuristics.policy import Policy, PolicyLike, starting_weights
from seasoned.neural.ops import Array, like, plain, rows, sum_into

logger = logging.getLogger("seasoned")

Sampler = Callable[[np.random.Generator], Construction]

STEPS, REPLAY_STEPS = 15_000, 50
BATCH_VERTICES = 3000
MAX_VERTICES = 2000  # An episode keeps each of its states.
COPIES = 5
STAGES, JUDGED_BATCHES = 5, 4


@dataclass(frozen=True)
class Returns:
    """How the rewards of an episode become targets for Q."""

    # Rewards that are summed before Q takes over. None is all of them, for choices whose effects are too far away
    # for the network to see. An instance is then played several times, and each total is measured from their mean.
    lookahead: int | None = 20
    exploration: float = 0.08  # The share of random steps.
    dueling: bool = False  # Measure each vertex's value from the best one's, which leaves the state's to the graph.

    def __post_init__(self) -> None:
        if not ((self.lookahead is None or self.lookahead > 0) and 0 < self.exploration <= 1):
            raise InputError(f"{self} cannot be learned from. Give a positive lookahead, and a share for exploration.")


def train_greedy(
    sample: Sampler,
    problem: str,
    *,
    steps: int = STEPS,
    returns: Returns | None = None,
    start: PolicyLike | None = None,
    **settings: Any,
) -> Policy:
    """Learn to earn the most reward in the constructions that `sample(rng)` draws.

    `start` is a policy to go on from. Q-learning can unlearn, so the result is then whichever weights along the way
    earn most on one fixed sample. `problem` is a name for the policy, and `settings` are as for `train`.
    """
    training, returns = neural.Training(steps, **settings), returns or Returns()
    rng, replay = np.random.default_rng(training.seed), None
    fresh = new_weights(rng, _draw(sample, 1, rng)[0].features.shape[1])
    stages = [starting_weights(start, problem, METHOD, fresh)]

    def loss(tensors: neural.Weights, step: int, rng: np.random.Generator) -> Array:
        nonlocal replay
        if replay is None or step % REPLAY_STEPS == 0:
            frozen = {name: plain(tensor).copy() for name, tensor in tensors.items()}
            replay = Replay(frozen, _draw(sample, 1 if returns.lookahead else COPIES, rng), returns, rng)
            if step * STAGES // steps >= len(stages):
                stages.append(frozen)
        return replay.loss(tensors, rng)

    stages.append(neural.train(stages[0], loss, training, f"Greedy policy for {problem}"))
    weights = stages[-1]
    if start is not None:
        judged = [construction for _ in range(JUDGED_BATCHES) for construction in _draw(sample, 1, rng)]
        weights = max(stages, key=lambda stage: sum(follow(construction, stage) for construction in deepcopy(judged)))
        if weights is stages[0]:
            logger.warning("Training did not improve on the policy that it started from, so that one is kept.")
    return Policy(problem, METHOD, weights, {"steps": int(steps), "seed": int(training.seed)})


def _draw(sample: Sampler, copies: int, rng: np.random.Generator) -> list[Construction]:
    drawn, vertices, misses = [], 0, 0
    while vertices < BATCH_VERTICES:
        check(construction := sample(rng))
        if (size := construction.links.size) > MAX_VERTICES:
            raise InputError(f"A training graph has {size} vertices, over {MAX_VERTICES}. Train on `graph.piece`s.")
        if construction.open.any():
            drawn += [construction, *(deepcopy(construction) for _ in range(copies - 1))]
            vertices += copies * size
        elif (misses := misses + 1) > BATCH_VERTICES:
            raise InputError("The training instances leave nothing to choose. Give larger ones, with edges.")
    return drawn


class Replay:
    """Episodes that were played side by side, as one graph: each state, the choice made in it, and its target."""

    def __init__(
        self, weights: neural.Weights, episodes: list[Construction], returns: Returns, rng: np.random.Generator
    ) -> None:
        parts, self.dueling = [episode.links for episode in episodes], returns.dueling
        sizes = [part.size for part in parts]
        firsts, self.owners = np.cumsum([0, *sizes[:-1]]), np.repeat(np.arange(len(parts)), sizes)
        self.links = Links(
            np.cumsum(np.concatenate([[0], *(part.degrees for part in parts)])),
            np.concatenate([part.heads + first for part, first in zip(parts, firsts, strict=True)]),
            np.concatenate([part.weights for part in parts]),
        )
        self.tails, embedding, log = self.links.tails, Embedding(weights, self.links), []
        while (is_open := np.concatenate([episode.open for episode in episodes])).any():
            features = np.concatenate([episode.features for episode in episodes], dtype=np.float32)
            scores, counts = embedding.refresh(features, is_open)[0], np.add.reduceat(is_open, firsts, dtype=int)
            ranking = np.lexsort((-scores, ~is_open, self.owners))
            # A log-uniform rank explores mostly among the good choices, which are the hard ones to tell apart.
            ranks = ((counts + 1) ** rng.random(len(parts)) - 1).astype(int)
            chosen = ranking[firsts + ranks * (rng.random(len(parts)) < returns.exploration)]
            best, rewards = ranking[firsts], np.zeros(len(parts))
            for index in np.flatnonzero(counts):
                rewards[index] = take(episodes[index], int(chosen[index] - firsts[index]))
            values = graph_value(weights, np.add.reduceat(embedding.rounds[-1], firsts))
            values = np.where(counts, values if self.dueling else values + scores[best], 0)
            log.append((features, is_open, chosen, best, rewards, values, counts > 0))
        columns = map(np.array, zip(*log, strict=True))
        self.features, self.open, self.chosen, self.best, rewards, values, playing = columns
        self.lengths = playing.sum(0)
        if returns.lookahead:
            self.targets = n_step_returns(rewards, values, self.chosen != self.best, returns.lookahead)
        else:
            totals = rewards.sum(0).reshape(-1, COPIES)
            self.targets = np.broadcast_to((totals - totals.mean(1, keepdims=True)).ravel(), rewards.shape)

    def loss(self, tensors: neural.Weights, rng: np.random.Generator) -> Array:
        """The squared error of Q, in one random state of each episode."""
        model, times, episodes = tensors["own.0.w"], rng.integers(self.lengths), np.arange(len(self.lengths))
        is_open = self.open[times[self.owners], np.arange(len(self.owners))]
        vertices, places = np.flatnonzero(is_open), np.cumsum(is_open) - 1
        kept = np.flatnonzero(is_open[self.tails] & is_open[self.links.heads])
        tails, heads = like(model, places[self.tails[kept]]), like(model, places[self.links.heads[kept]])
        features = like(model, self.features[times[self.owners[vertices]], vertices])
        strengths = like(model, self.links.weights[kept, None])
        embeddings = embed(tensors, 0, features, None)
        for depth in range(1, ROUNDS):
            heard = sum_into(strengths * rows(embeddings, heads), tails, len(vertices))
            embeddings = embed(tensors, depth, features, heard)

        def value_of(choices: Array) -> Array:
            return vertex_value(tensors, rows(embeddings, like(model, places[choices[times, episodes]])))

        q = graph_value(tensors, sum_into(embeddings, like(model, self.owners[vertices]), len(episodes)))
        q = q + value_of(self.chosen) - (value_of(self.best) if self.dueling else 0)
        return ((q - like(model, self.targets[times, episodes])) ** 2).mean()


def n_step_returns(rewards: Array, values: Array, explored: Array, lookahead: int) -> Array:
    """Up to `lookahead` rewards and then the best Q. A return stops at an explored step, which is not the policy's."""
    returns = values
    for _ in range(lookahead):
        later = np.where(explored, values, returns)[1:]
        returns = rewards + np.concatenate([later, np.zeros_like(rewards[:1])])
    return returns

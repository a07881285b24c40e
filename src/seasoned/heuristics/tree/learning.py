"""Trains the networks on the trees of their own narrow beam searches, so that no exact solver is needed."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice

import numpy as np

from seasoned.errors import InputError
from seasoned.heuristics.policy import Policy, PolicyLike
from seasoned.heuristics.tree.networks import METHOD, TEMPERATURE, Networks, embedded, logits, new_weights, value
from seasoned.heuristics.tree.nodes import Incumbent, Tree
from seasoned.heuristics.tree.puzzle import Puzzle, mean_cost
from seasoned.neural import Training, Weights, train
from seasoned.neural.ops import Array, like, plain, softmax
from seasoned.storage import PathLike

Generator = Callable[[np.random.Generator], tuple[Puzzle, np.ndarray]]

WIDTH, CHILDREN, PATIENCE = 12, 8, 30  # Of the searches that label.
STEPS_PER_SEARCH, SEARCHES_PER_STEP, PAIRS_PER_SEARCH = 4, 16, 6
FEWEST_SEARCHES, MOST_SEARCHES = 16, 800
WORST_REGRET = 8.0  # In moves of mean cost. It stands for a dead end.


@dataclass(frozen=True, eq=False)
class Lesson:
    """The nodes that one search branched on, layer by layer, with labels in moves of mean cost."""

    puzzle: Puzzle
    shape: object  # Lessons of one shape can share a batch.
    states: np.ndarray
    layers: np.ndarray  # Where each begins, and then the number of nodes.
    excess: np.ndarray
    regrets: np.ndarray  # Shaped (node, move). Infinite for a move that was not tried.

    def pairs(self, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Features and labels of nodes, of which each two in a row were rivals in one layer."""
        layer = rng.integers(len(self.layers) - 1, size=PAIRS_PER_SEARCH).repeat(2)
        nodes = rng.integers(self.layers[layer], self.layers[layer + 1])
        features = self.puzzle.describe(self.states[nodes])[1], self.puzzle.moves(self.states[nodes])[1]
        return *features, self.excess[nodes], self.regrets[nodes]


def train_search(
    generate: Generator,
    *,
    problem: str = "custom",
    start: PolicyLike | None = None,
    steps: int = 2000,
    seconds: float = math.inf,
    seed: int = 0,
    checkpoint: PathLike | None = None,
) -> Policy:
    """Train a `Policy` that guides `search`, on the puzzles and starting states that `generate(rng)` draws.

    `problem` is a name for it, and `start` a policy to go on from. Training ends after `steps` or `seconds`, and with
    a `checkpoint` file the same call resumes.
    """
    training = Training(steps, seconds, 4e-3 if start is None else 1e-3, seed=seed, checkpoint=checkpoint)
    rng = np.random.default_rng(seed)
    examples = [generate(rng) for _ in range(FEWEST_SEARCHES)]
    initial = new_weights(*examples[0], rng) | {"unit": np.array([mean_cost(examples)], np.float32)}
    if start is not None:
        initial = dict(Networks.of(start, *examples[0]).weights)
    lessons: deque[Lesson] = deque(maxlen=MOST_SEARCHES)

    def loss(weights: Weights, step: int, rng: np.random.Generator) -> Array:
        for _ in range(max(FEWEST_SEARCHES - len(lessons), step % STEPS_PER_SEARCH == 0)):
            lessons.extendleft(_searched({name: plain(one) for name, one in weights.items()}, *generate(rng), rng))
        # Labels improve with the networks, and fastest at first, so only the latest tenth of them is used.
        recent = list(islice(lessons, FEWEST_SEARCHES + step // (10 * STEPS_PER_SEARCH)))
        if not recent:
            raise InputError("Each start so far was solved already, or too hard. Generate some that need a few moves.")
        first = recent[rng.integers(len(recent))]
        alike = [lesson for lesson in recent if lesson.shape == first.shape]
        drawn = [alike[place].pairs(rng) for place in rng.integers(len(alike), size=SEARCHES_PER_STEP)]
        return _loss(weights, first.puzzle.touches, *map(np.concatenate, zip(*drawn, strict=True)))

    weights = train(initial, loss, training, f"Tree search for {problem}")
    return Policy(problem, METHOD, weights, {"steps": int(steps), "seed": int(seed)})


def _loss(weights: Weights, touches: np.ndarray, *batch: np.ndarray) -> Array:
    parts, moves, excess, regrets = batch
    tried, model = np.isfinite(regrets), weights["unit"]
    wanted = softmax(-np.minimum(regrets, 1e3) / TEMPERATURE) * tried
    hidden = embedded(weights, like(model, parts.astype(np.float32, copy=False)))
    scores = logits(weights, hidden, like(model, moves.astype(np.float32, copy=False)), touches)
    policy = -(like(model, wanted) * (scores + like(model, np.where(tried, 0.0, -1e3))).log_softmax(1)).sum(1)
    errors = value(weights, hidden) - like(model, excess)
    # Rivals share the luck of their instance. Their difference is free of it, and is what a search goes by.
    rivals = errors[::2] - errors[1::2]
    return policy.mean() + (errors**2 + 1).sqrt().mean() + 4 * (rivals**2 + 1).sqrt().mean() - 5


def _searched(weights: Weights, puzzle: Puzzle, start: np.ndarray, rng: np.random.Generator) -> list[Lesson]:
    """Search with noise in the policy, and label the tree, if it took moves and solved the start.

    Labels from a failed search would rest on the estimates alone, and would feed on themselves.
    """
    guide = Networks(weights, puzzle)
    tree = Tree(puzzle, guide, start, Incumbent(), 0.0, PATIENCE)
    batch, layers = tree.alive(tree.root), []
    while len(batch.ids):
        batch = batch.only(tree.least(tree.nodes["estimate"][batch.ids], WIDTH))
        scores = tree.regrets(batch)
        scores = scores - TEMPERATURE * guide.unit * rng.gumbel(size=scores.shape)
        owners, moves = np.nonzero((scores <= np.sort(scores)[:, :CHILDREN][:, -1:]) & np.isfinite(scores))
        if not len(moves):
            break
        layers.append((batch, owners, np.arange(tree.size, tree.size + len(moves))))
        batch = tree.grow(batch.only(owners), moves)
    if not tree.best.moves:
        return []
    ids, states = map(np.concatenate, zip(*(batch for batch, _, _ in layers), strict=True))
    totals, regrets = _backed_up(tree, layers, float(guide.unit))
    shape = puzzle.touches.tobytes(), len(puzzle.touches), puzzle.describe(states[:1])[1].shape
    starts = np.cumsum([0, *(len(batch.ids) for batch, _, _ in layers)])
    return [Lesson(puzzle, shape, states, starts, (totals[ids] - tree.nodes["bound"][ids]) / guide.unit, regrets)]


def _backed_up(tree: Tree, layers: list, unit: float) -> tuple[np.ndarray, np.ndarray]:
    """The cost of the best solution through each node, and the regret of each move that was tried.

    A leaf is taken to be as much worse than the solution found as it seemed worse than the best of its layer, and a
    branch as good as its best child. Plain backups of the estimates would add up their optimism at every level.
    """
    nodes = tree.nodes[: tree.size]
    estimates = nodes["estimate"][nodes["twin"]] + nodes["cost"] - nodes["cost"][nodes["twin"]]
    behind, regrets = np.zeros(tree.size), []
    for _, _, children in layers:
        solved_by_now = nodes["depth"][children[0]] >= len(tree.best.moves or ())
        behind[children] = estimates[children] - (tree.best.cost if solved_by_now else estimates[children].min())
    for batch, owners, children in reversed(layers):
        twins = nodes["twin"][children]
        table = np.full((len(batch.ids), len(tree.puzzle.touches)), np.inf, np.float32)
        through = behind[twins] + nodes["cost"][children] - nodes["cost"][twins]
        table[owners, nodes["move"][children]] = np.maximum(through, 0) / unit
        behind[batch.ids] = unit * table.min(1, initial=WORST_REGRET)
        regrets.append(table)
    return np.maximum(tree.best.cost + behind, nodes["bound"]), np.concatenate(regrets[::-1])

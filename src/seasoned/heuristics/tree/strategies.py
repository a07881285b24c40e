"""The order in which a tree is searched. Each strategy starts again, wider and less trusting, while time is left."""

from __future__ import annotations

import heapq
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

import numpy as np

from seasoned.arguments import check_seconds
from seasoned.errors import InputError, SolverError
from seasoned.heuristics.policy import PolicyLike
from seasoned.heuristics.tree.networks import Networks
from seasoned.heuristics.tree.nodes import Batch, Incumbent, Tree
from seasoned.heuristics.tree.puzzle import Guide, Puzzle, mean_cost
from seasoned.neural.threads import one_thread

MOST_NODES = 4_000_000  # Of one tree, which then takes about 700 MB.
CHILDREN = 4  # That a beam evaluates for each node that it keeps.
AT_ONCE = 16  # Nodes that leave a queue together, since a call of the networks costs as much as dozens of nodes.
MARGIN = 0.4  # The most regret that a queue first accepts, in moves of mean cost.
WEIGHT = 1.1  # Of the cost to come, against the cost so far.

# The place in the queue, from a child's record, its rank among its siblings and its parent's place.
QUEUES: dict[str, Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]] = {
    "dfs": lambda nodes, ranks, above: (-nodes["depth"], above[:, 1] + ranks),
    "lds": lambda nodes, ranks, above: (above[:, 0] + ranks, -nodes["depth"]),
    "wbs": lambda nodes, ranks, above: (nodes["cost"] + WEIGHT * (nodes["estimate"] - nodes["cost"]), ranks),
}
STRATEGIES = ("beam", *QUEUES)


@dataclass(frozen=True)
class Plan:
    """The best moves found, if any. `optimal` and `infeasible` are proved, without the guide's word.

    `objective` is the cost of the moves in `solution`, and no plan costs less than `bound`.
    """

    status: Literal["optimal", "feasible", "infeasible", "unknown"]
    objective: float | None
    solution: list[Any] | None
    bound: float
    seconds: float
    nodes: int


@one_thread()
def search(
    puzzle: Puzzle,
    start: np.ndarray,
    guide: Guide | PolicyLike,
    *,
    strategy: str = "beam",
    time_limit: float = 1.0,
    good_enough: float = 0.0,
) -> Plan:
    """Find cheap moves that solve a puzzle from the state `start`, and return them as a replayed `Plan`.

    `guide` is a policy from `train_search`, its file, or a `Guide`. `strategy` is "beam", "wbs", "lds" or "dfs". It
    ends when the time is up, the plan is proved optimal, or it costs no more than `good_enough`.
    """
    if strategy not in STRATEGIES:
        raise InputError(f"There is no strategy {strategy!r}. Choose from {', '.join(STRATEGIES)}.")
    check_seconds(time_limit, "time limit", None)
    started, start, best = time.monotonic(), np.asarray(start), Incumbent()
    deadline, bound, nodes = started + time_limit, float(puzzle.describe(start[None])[0][0]), 0
    adviser = guide if isinstance(guide, Guide) else Networks.of(guide, puzzle, start)
    beams = _Beams(deadline)
    for attempt in count():
        tree = Tree(puzzle, adviser, start, best, max(0.8 - 0.1 * attempt, 0), 30 << min(attempt, 20))
        tree.complete(tree.root)
        steps = beams.run(tree) if strategy == "beam" else _queued(tree, strategy, attempt)
        stopped = any(
            best.cost <= max(bound, good_enough) or time.monotonic() > deadline or tree.size > MOST_NODES for _ in steps
        )
        nodes += tree.size
        if tree.whole and not stopped:
            bound = best.cost
        if stopped or best.cost <= max(bound, good_enough) or beams.spent:
            break
    if best.moves is None:
        status: Any = "infeasible" if bound == math.inf else "unknown"
        return Plan(status, None, None, bound, time.monotonic() - started, nodes)
    _check(puzzle, start, best.moves, best.cost)
    status = "optimal" if best.cost <= bound else "feasible"
    return Plan(status, best.cost, best.moves, bound, time.monotonic() - started, nodes)


class _Beams:
    """Beam searches, each four times as wide as the last, until one is paced to take the time that is left."""

    def __init__(self, deadline: float) -> None:
        self.deadline, self.width, self.spent = deadline, 1, False
        self.depth = 1  # Of the last search.
        self.pace = 0.0  # Seconds for each node kept.

    def run(self, tree: Tree) -> Iterator[None]:
        self.width *= 4
        depth = len(tree.best.moves) if tree.best.moves else self.depth
        most = MOST_NODES // (CHILDREN * (depth + 1))
        if self.pace and self.affordable(depth) < 4 * self.width:
            self.width = max(self.width, int(self.affordable(depth)))
        self.spent, self.width = self.width >= most, min(self.width, most)
        batch, kept, started = tree.alive(tree.root), 0, time.monotonic()
        for layer in count():
            if not len(batch.ids):
                return
            yield
            self.depth = layer + 1
            left = max((len(tree.best.moves) if tree.best.moves else depth) - layer, 2)
            width = int(max(min(self.width, self.affordable(left)), 2))
            batch = batch.only(tree.least(tree.nodes["estimate"][batch.ids], width))
            # The policy's forecast of a child decides which are worth asking the value network about.
            forecasts = tree.nodes["estimate"][batch.ids, None] + tree.regrets(batch)
            owners, moves = np.divmod(tree.least(forecasts.ravel(), CHILDREN * width), forecasts.shape[1])
            kept += max(len(batch.ids), len(moves) // CHILDREN)
            batch = tree.grow(batch.only(owners), moves)
            tree.complete(batch)
            if kept > 1000:  # With fewer, the calls cost more than the nodes.
                self.pace = (time.monotonic() - started) / kept

    def affordable(self, layers: int) -> float:
        return (self.deadline - time.monotonic()) / (max(layers, 1) * self.pace) if self.pace else math.inf


def _queued(tree: Tree, strategy: str, attempt: int) -> Iterator[None]:
    """Branch on the first nodes of a queue, by the moves whose regret is within a margin that widens each attempt."""
    queue = [(0.0, 0.0, 0, tree.root.states[0])]
    margin = MARGIN * 1.5**attempt * mean_cost([(tree.puzzle, tree.root.states[0])])
    while queue:
        yield
        *places, ids, states = zip(*(heapq.heappop(queue) for _ in range(min(AT_ONCE, len(queue)))), strict=True)
        batch = tree.alive(Batch(np.array(ids), np.array(states)))
        if not len(batch.ids):
            continue
        above = np.transpose(places)[np.isin(ids, batch.ids)]
        regrets = tree.regrets(batch)
        order = regrets.argsort(1)
        ranked = np.take_along_axis(regrets, order, 1)
        chosen = ranked <= margin
        tree.whole &= bool((chosen == np.isfinite(ranked)).all())
        (owners, ranks), first = np.nonzero(chosen), tree.size
        children = tree.grow(batch.only(owners), order[owners, ranks])
        tree.complete(children)
        made = children.ids - first
        keys = QUEUES[strategy](tree.nodes[children.ids], ranks[made], above[owners[made]])
        for entry in zip(keys[0].tolist(), keys[1].tolist(), children.ids.tolist(), children.states, strict=True):
            heapq.heappush(queue, entry)


def _check(puzzle: Puzzle, start: np.ndarray, moves: list[int], cost: float) -> None:
    states, total = start[None].copy(), 0.0
    for number, move in enumerate(moves, 1):
        if not puzzle.moves(states)[0][0, move]:
            raise SolverError(f"Move {number} of the plan is illegal. Check the puzzle's `finish` and `moves`.")
        states, costs = puzzle.play(states, np.array([move]))
        total += float(costs[0])
    if puzzle.describe(states)[0][0] > 0 or not math.isclose(total, cost, rel_tol=1e-6):
        raise SolverError("The plan does not solve the puzzle at its cost. Check the puzzle's `finish` and `play`.")

"""One instance of a graph problem, from its source to a checked answer."""

from __future__ import annotations

import math
import time
from typing import Any

import numpy as np

from seasoned.arguments import check_seconds, check_whole
from seasoned.errors import InputError
from seasoned.heuristics.answer import Answer
from seasoned.heuristics.budget import Budget
from seasoned.heuristics.policy import PolicyLike, as_policy

CONSTRUCTION_SHARE = 0.3  # Of a time limit.


def run(
    problem: str,
    source: Any,
    policy: PolicyLike | None = None,
    *,
    method: str | None = None,
    search: bool = True,
    time_limit: float | None = None,
    seed: int = 0,
) -> Answer:
    """Find a good tour, vertex cover or cut quickly. The `Answer` is checked to be feasible, and not proved optimal.

    Args:
        problem: "tsp", "vertex-cover" or "max-cut".
        source: A file, a NetworkX graph, a matrix, a table, a list of edges, or for a tour points.
        policy: One from `train`, or its file, in place of the shipped one.
        method: What builds the first solution: "greedy" or "attention" by a policy, or "classical" by a fixed rule.
        search: Whether local search then improves it.
        time_limit: Seconds, all of which the search uses. Without them it does its usual work, reproducibly.
        seed: Of the search.
    """
    started = time.monotonic()  # The time limit includes Numba's start, which the imports below bring.
    from seasoned.heuristics.attention import attention_tour
    from seasoned.heuristics.graphs.sources import naming
    from seasoned.heuristics.greedy.construction import complete, construct
    from seasoned.heuristics.problems.catalogue import graph_problem, shipped_name

    kind = graph_problem(problem)
    check_whole(seed, "seed")
    if time_limit is not None:
        check_seconds(time_limit, "time limit")
    if method not in (None, *kind.methods) and (method != "classical" or policy is not None):
        raise InputError(f"No method {method!r} fits. Choose {' or '.join(kind.methods)}, or classical with no policy.")
    trained = None if method == "classical" else as_policy(policy, shipped_name(problem, method))
    if trained:
        trained.check_purpose(problem, *([method] if method else kind.methods))
    with naming(source):
        instance, seconds = kind.read(source), CONSTRUCTION_SHARE * (time_limit or math.inf)
        if trained is None:
            construction = kind.construction(instance)
            complete(construction, construction.classical, seconds)
            solution = construction.solution()
        elif trained.method == "attention":
            solution = attention_tour(instance, trained)
        else:
            solution = construct(kind.construction(instance), trained, time_limit=seconds).solution()
        if search:
            solution = kind.improve(instance, solution, Budget(started, time_limit), np.random.default_rng(seed))
        objective = float(kind.objective(instance, solution))
    whole = objective.is_integer() and abs(objective) < 2**53
    return Answer(int(objective) if whole else objective, instance.named(solution), time.monotonic() - started)

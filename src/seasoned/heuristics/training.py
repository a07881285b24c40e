"""A policy for one of the graph problems, from random instances or from the user's own."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.heuristics.attention import train_attention
from seasoned.heuristics.graphs.graph import Graph
from seasoned.heuristics.graphs.sources import naming
from seasoned.heuristics.greedy.q_learning import train_greedy
from seasoned.heuristics.policy import Policy, PolicyLike, shipped
from seasoned.heuristics.problems.catalogue import GraphProblem, graph_problem, shipped_name

logger = logging.getLogger("seasoned")

SIZES = {"greedy": ((30, 100), 1000), "attention": ((20, 40), 200)}  # Those of the shipped policies, and the largest.
LEAST_SIZE = 4
REFINING_RATE = 3e-4


def train(
    problem: str,
    instances: Any = None,
    *,
    method: str = "greedy",
    sizes: tuple[int, int] | None = None,
    start: PolicyLike | None = None,
    **settings: Any,
) -> Policy:
    """Train a policy for "tsp", "vertex-cover" or "max-cut". With no other argument, this makes the shipped one.

    `instances` is a folder, a list of what `run` takes, or a function that draws one from a NumPy generator. Those
    larger than `sizes` are cut into pieces, and learning goes on from the shipped policy unless `start` is another.
    `method` is "greedy", or for tours "attention". `settings` are `steps`, `seconds`, `seed`, the learning `rate`, and
    a `checkpoint` file from which the same call resumes.
    """
    kind = graph_problem(problem)
    if method not in kind.methods:
        raise InputError(f"{problem} has no method {method!r} to train. Choose {' or '.join(kind.methods)}.")
    usual_sizes, largest = SIZES[method]
    least, most = sizes or usual_sizes
    if not LEAST_SIZE <= least <= most <= largest:
        raise InputError(
            f"The sizes are {least} to {most}. Give the smaller first, both from {LEAST_SIZE} to {largest}."
        )
    sample = kind.random_instance if instances is None else _pieces(kind, instances)
    if start is None and instances is not None:
        start = shipped(shipped_name(problem, method))
    if start is not None:
        settings.setdefault("rate", REFINING_RATE)
    if method == "attention":
        policy = train_attention(sample, (least, most), start=start, **settings)
    else:
        settings = {**kind.greedy_settings, "start": start, **settings}
        policy = train_greedy(
            lambda rng: kind.construction(sample(int(rng.integers(least, most + 1)), rng)), problem, **settings
        )
    return replace(policy, training={**policy.training, "sizes": [least, most]})


def _pieces(kind: GraphProblem, instances: Any) -> Callable[[int, np.random.Generator], Any]:
    if callable(instances):
        return lambda size, rng: kind.read(instances(rng)).piece(size, rng)
    is_one = isinstance(instances, str | os.PathLike | Graph) or hasattr(instances, "edges")
    pool = [each for each in _read_all(kind, [instances] if is_one else instances) if each.size >= LEAST_SIZE]
    if not pool:
        raise InputError(f"There is no instance of {LEAST_SIZE} vertices or more to train on. Name some.")
    return lambda size, rng: pool[rng.integers(len(pool))].piece(size, rng)


def _read_all(kind: GraphProblem, sources: Iterable[Any]) -> Iterator[Any]:
    for source in sources:
        is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
        for member in sorted(filter(Path.is_file, Path(source).glob("[!.]*"))) if is_folder else [source]:
            try:
                with naming(member):
                    yield kind.read(member)
            except InputError as error:
                if not is_folder:
                    raise
                logger.warning("Left out: %s", error)  # A folder of instances often holds notes and results too.

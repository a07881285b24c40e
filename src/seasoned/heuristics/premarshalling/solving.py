"""Sorts a bay, and trains the guide for that."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.arguments import check_seconds
from seasoned.errors import InputError, SolverError
from seasoned.heuristics.budget import LEAST_SHARE
from seasoned.heuristics.policy import Policy, PolicyLike, as_policy, shipped
from seasoned.heuristics.premarshalling.bays import Bay, random_bay
from seasoned.heuristics.premarshalling.files import read_bay
from seasoned.heuristics.premarshalling.puzzle import Premarshalling, RulesOfThumb
from seasoned.heuristics.tree.learning import train_search
from seasoned.heuristics.tree.networks import METHOD
from seasoned.heuristics.tree.strategies import Plan, search
from seasoned.storage import PathLike

PROBLEM = "premarshal"


def premarshal(
    bay: Bay | PathLike | Iterable[Iterable[float]],
    policy: PolicyLike | None = None,
    *,
    height: int | None = None,
    learned: bool = True,
    time_limit: float = 1.0,
    **options: Any,
) -> Plan:
    """Find few moves that sort a bay, given as a `Bay`, a file or a list of stacks.

    `policy` is one from `train_premarshal`, or its file, in place of the shipped one. Without `learned`, rules of thumb
    guide the same search. `height` replaces the bay's own, and `options` are those of `search`. The `Plan` has checked
    moves (from, to), with stacks from 1.
    """
    if policy is not None and not learned:
        raise InputError("A policy is named, and learned guidance is switched off. Leave one of the two out.")
    started, time_limit = time.monotonic(), check_seconds(time_limit, "time limit", None)
    if isinstance(bay, str | os.PathLike):
        bay = read_bay(bay, height)
    else:
        bay = Bay(bay.stacks, bay.height if height is None else height) if isinstance(bay, Bay) else Bay(bay, height)
    puzzle, start = Premarshalling.of(bay)
    guide: Any = RulesOfThumb(puzzle)
    if learned:
        guide = as_policy(policy, PROBLEM)
        guide.check_purpose(PROBLEM, METHOD)
    # The first call of each loop compiles it. Where that takes all the time, a late plan serves better than a poor one.
    puzzle.describe(start[None])
    puzzle.moves(start[None])
    puzzle.finish(start.copy())
    left = max(started + time_limit - time.monotonic(), LEAST_SHARE * time_limit)
    plan = search(puzzle, start, guide, time_limit=left, **options)
    if plan.solution is not None:
        moves = [(source, target) for source, target in (puzzle.touches[plan.solution] + 1).tolist()]
        if not bay.is_sorted_by(moves):
            raise SolverError("The plan does not sort the bay. Report this, with the bay.")
        plan = replace(plan, objective=len(moves), solution=moves, bound=int(plan.bound))
    return replace(plan, seconds=time.monotonic() - started)


def train_premarshal(
    *,
    stacks: int | None = None,
    tiers: int | None = None,
    height: int | None = None,
    steps: int = 10_000,
    **options: Any,
) -> Policy:
    """Train a `Policy` for `premarshal` on bays from `random_bay`, with the `options` of `train_search`.

    The defaults give the shipped policy. For a given size it goes on from that one, since untrained networks sort no
    tall bay to learn from.
    """
    if stacks or tiers or height:
        options.setdefault("start", shipped(PROBLEM))

    def generate(rng: np.random.Generator) -> tuple[Premarshalling, np.ndarray]:
        return Premarshalling.of(random_bay(rng, stacks, tiers, height))

    policy = train_search(generate, problem=PROBLEM, steps=steps, **options)
    return replace(policy, training={**policy.training, "stacks": stacks, "tiers": tiers, "height": height})

"""`search`: black-box optimization of a simulator under hard constraints."""

from __future__ import annotations

from functools import partial

import numpy as np

from seasoned.surrogates.campaign import Campaign, Finding
from seasoned.surrogates.checks import check_size
from seasoned.surrogates.proposals import Proposer
from seasoned.surrogates.roles import Goal, values_of
from seasoned.surrogates.simulator import Function, Simulator, opened
from seasoned.surrogates.space import Space


def search(
    simulator: Simulator | Function,
    space: Space,
    *,
    maximize: str | None = None,
    minimize: str | None = None,
    calls: int = 100,
    initial: int | None = None,
    exploration: float = 1.0,
    smooth: bool = True,
    seed: int = 0,
) -> Finding:
    """Optimize a simulator as a black box. Each call meets the space's limits.

    Args:
        simulator: A `Simulator`, or its function.
        space: The inputs, with their limits.
        maximize: The goal, as a sum of outputs and inputs.
        minimize: The same, to lower it.
        calls: The runs in all.
        initial: How many of them are a Latin hypercube. By default, about two for each input.
        exploration: The weight that the ensemble gives to the distance from earlier runs.
        smooth: Whether a Gaussian process chooses three points in four. Without it, the ensemble chooses all.
        seed: For the design, the models and the search.

    Returns:
        The best run.
    """
    check_size(exploration, "exploration")
    with opened(simulator) as running:
        campaign = Campaign(running, space, calls, seed)
        campaign.cover(initial, partial(Goal.of, maximize, minimize))
        goal, proposer = Goal.of(maximize, minimize, campaign.table), Proposer(space, campaign.rng, exploration, smooth)
        while True:
            merits = np.where(campaign.good, goal.sign * values_of(goal.terms, campaign.table), np.nan)
            if not (batch := proposer.batch(campaign.points, merits, min(running.workers, campaign.left))):
                break
            campaign.run(batch)
    merits[~space.holds(campaign.points)] = np.nan  # A journal may hold runs that were made under other limits.
    if np.isnan(merits).all():
        return campaign.finding("unknown", None, None)
    return campaign.finding("feasible", int(np.nanargmax(merits)), goal.sign * float(np.nanmax(merits)))

"""`explore`: a model of a simulator from few calls, by sampling where the model errs most."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from seasoned.surrogates.algebra import algebraic
from seasoned.surrogates.campaign import Campaign
from seasoned.surrogates.checks import check_size
from seasoned.surrogates.proposals import Proposer
from seasoned.surrogates.refining import Fitting
from seasoned.surrogates.simulator import VALUE, Function, Simulator, opened
from seasoned.surrogates.space import Space
from seasoned.tables import find_column

LEAST_PROBES = 6


@dataclass(frozen=True, eq=False)
class Exploration:
    """What `explore` found.

    Attributes:
        model: The last that was fitted.
        converged: Whether a whole round of calls failed to find an error above the tolerance.
        error: The model's largest error on any run, as a share of the output's range.
        runs: A row for each call.
    """

    model: Any
    converged: bool
    error: float
    runs: pd.DataFrame = field(repr=False)


def explore(
    simulator: Simulator | Function,
    space: Space,
    output: str | None = None,
    *,
    fit: Fitting | None = None,
    tolerance: float = 0.01,
    calls: int = 100,
    initial: int | None = None,
    seed: int = 0,
) -> Exploration:
    """Error maximization sampling (Cozad et al. 2014): fit, search the simulator for the model's worst error, refit.

    Args:
        simulator: A `Simulator`, or its function.
        space: The inputs, with their limits.
        output: The one to model, if there are several.
        fit: `fit(inputs, values)` gives a model with a `predict` method. By default it is `algebraic`.
        tolerance: The error that is good enough, as a share of the output's range.
        calls: The most runs in all.
        initial: The runs before the first model.
        seed: For the design and the search.
    """
    check_size(tolerance, "tolerance")

    def chosen(table: pd.DataFrame) -> str:
        outputs = table.drop(columns=space.names)
        outputs.attrs["source"] = "The simulator's outputs"
        return outputs.columns[0] if output is None and outputs.shape[1] == 1 else find_column(outputs, output or VALUE)

    with opened(simulator) as running:
        campaign = Campaign(running, space, calls, seed)
        campaign.cover(initial, chosen)
        name, proposer = chosen(campaign.table), Proposer(space, campaign.rng)
        wanted = max(LEAST_PROBES, len(space.inputs), running.workers)
        while True:
            good = campaign.table[campaign.good & campaign.in_ranges]
            model = fit(good[space.names], good[name]) if fit else algebraic(good[space.names], good[name], space=space)
            made, worst = _probe(campaign, proposer, model, name, wanted)
            # A round that ends early with calls to spare has run every point that there is.
            converged = worst <= tolerance and (made == wanted or campaign.left > 0)
            if converged or not made:
                return Exploration(model, converged, worst, campaign.runs)


def _probe(campaign: Campaign, proposer: Proposer, model: Any, name: str, count: int) -> tuple[int, float]:
    """Search for the model's largest error with up to so many calls. Returns the calls made, and that error."""
    made = 0
    while True:
        inside = campaign.in_ranges  # A journal may hold runs from other ranges, where the model has no meaning.
        truth = campaign.table[name].to_numpy(float)[inside]
        errors = np.abs(np.ravel(model.predict(campaign.table.loc[inside, campaign.space.names])) - truth)
        room = min(count - made, campaign.simulator.workers, campaign.left)
        batch = proposer.batch(campaign.points[inside], errors, room)
        if not batch:
            return made, float(np.nanmax(errors) / (np.ptp(truth[campaign.good[inside]]) or 1))
        campaign.run(batch)
        made += len(batch)

"""`optimize`: the best inputs of one trained model, under linear constraints."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from seasoned.embedding.direct.arguments import as_given, read_point, read_region
from seasoned.embedding.direct.engine import maximize_over, stopwatch
from seasoned.embedding.direct.goal import Goal
from seasoned.embedding.direct.search import Incumbent
from seasoned.errors import InputError
from seasoned.predictors import as_predictor
from seasoned.problem import Result, Status
from seasoned.solvers import Limits


@dataclass(frozen=True, eq=False)
class Optimum(Result):
    """A `Result` whose `objective` is what the predictor gives at `x`, and whose `values` name the categories."""

    labelled: dict[str, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def values(self) -> dict[str, Any]:
        return self.labelled


def optimize(
    predictor: Any,
    bounds: Any,
    maximize: bool = True,
    *,
    constraints: Any = None,
    integrality: Any = None,
    output: Any = None,
    start: Any = None,
    time_limit: float | None = None,
    gap: float = 1e-6,
    method: str = "auto",
) -> Optimum:
    """Find the inputs at which a trained model predicts the most, or the least, and prove it.

    `bounds`, `constraints` and `integrality` take the forms of `scipy.optimize.milp`. By name, they are
    `{name: (lower, upper) or a value or categories}`, `[({name: factor}, lower, upper)]` and a list of names.
    `output` picks a class, whose probability is then the objective, or one of a regressor's outputs. `start` is a
    point to beat, in order or by name, and is ignored if it is not feasible. `method` is "box", "mip" or "auto".

    Returns the `status`, `objective`, `bound`, and the point as `x` and as `values`. At the `time_limit` or at Ctrl-C,
    that is the best point so far, with a proved bound. It is optimal within the relative `gap`.
    """
    if not np.isscalar(maximize) or maximize not in (True, False):
        raise InputError(f"maximize is {maximize!r}. Give True or False.")
    started, limits = time.monotonic(), Limits().updated(gap, time_limit, None, None)
    with stopwatch(limits.time_limit) as clock:
        trained = as_predictor(predictor)
        goal, region = Goal.of(trained, output, maximize), read_region(trained, bounds, constraints, integrality)
        best = Incumbent(trained, region, goal, limits.gap)
        if start is not None:
            best.offer(region.columns(read_point(trained, start, "start")))
        bound, solver = maximize_over(best, method, clock)
    closed = bound <= best.cutoff + best.noise
    status: Status = (
        ("optimal" if closed else "feasible") if best.x is not None else ("infeasible" if closed else "unknown")
    )
    proved = goal.output_at(max(bound, best.cutoff))
    x, values = as_given(trained, None if best.x is None else region.codes(best.x), bounds)
    return Optimum(
        "unbounded" if best.unbounded else status,
        objective=None if best.x is None else goal.output_at(best.value),
        bound=proved if np.isfinite(proved) and status != "infeasible" else None,
        x=x,
        names=trained.names,
        seconds=time.monotonic() - started,
        solver=solver,
        interrupted=clock.interrupt.is_set(),
        labelled=values,
    )

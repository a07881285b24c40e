"""Hands to SCIP what the box search is not made for."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.embedding.direct.region import Region
from seasoned.embedding.direct.search import NOISE, Incumbent
from seasoned.embedding.formulating import Formulation
from seasoned.embedding.solving import solve_embedded
from seasoned.modellers.hosts import host_of
from seasoned.problem import Floats, Problem, SparseRows
from seasoned.solvers import Clock, Limits, Request, get_solver

TOLERANCE = 1e-6  # SCIP's own, within which its claim and the predictor count as agreeing.


def solve_mip(incumbent: Incumbent, clock: Clock) -> float:
    """Offer the incumbent the best point of the MIP, and return a bound on the value. It is `inf` if there is none."""
    predictor, region, goal = incumbent.predictor, incumbent.region, incumbent.goal
    problem, entries, units = problem_of(region)
    linear = len(goal.margins) == 1  # Or else the objective is the softmax's own probability.
    # Tightening a large network by LP takes seconds, during which the clock is not looked at.
    tighten = "lp" if sum(map(len, getattr(predictor.core, "layers", ()))) <= 300 else "linear"
    only = "scores" if linear else "outputs"
    embedding = Formulation(host_of(problem), predictor, only, tighten=tighten, banded=False).added(entries)
    model, floor = embedding.model, incumbent.floor
    cost, places = np.zeros(model.num_columns), [model.column_names.index(name) for name in embedding.outputs]
    np.add.at(cost, places, goal.sign * (goal.margins[0] if linear else np.arange(len(places)) == goal.output))
    # SCIP's tolerances are absolute, so a value of small range is scaled up to them.
    unit = min(incumbent.noise / NOISE, 1) if linear and incumbent.noise > 1e-30 else 1
    model, limits = replace(model, cost=cost / unit, maximize=True), Limits(incumbent.gap if floor is None else 0.9)
    if floor is not None:  # Counted from the floor, the gap ends the solve soon after any point above it.
        model = _at_least(model, floor / unit if linear else goal.sign * goal.output_at(floor))
    result = solve_embedded(model, [embedding], limits, clock, None if incumbent.x is None else incumbent.x / units)
    if result.status == "infeasible":
        return np.inf if floor is None and incumbent.x is not None else -np.inf  # A known point outranks its word.

    def value_of(objective: float) -> float:
        objective = unit * (objective - model.offset)
        return objective if linear else goal.value_at(goal.sign * objective)

    if result.x is not None:
        incumbent.offer(region.columns(predictor.encode(embedding.verified_point(result))[0]), slack=TOLERANCE)
    if result.bound is None:
        incumbent.unbounded = bool(np.isinf(region.upper - region.lower).any()) and _has_point(problem, clock)
        return np.inf
    bound = value_of(result.bound)
    if result.status == "optimal" and floor is None and result.objective is not None:
        slack = TOLERANCE * max(abs(result.objective), 1)
        if incumbent.value >= value_of(result.objective - slack):
            incumbent.cutoff = max(bound, incumbent.value)
    elif floor is not None and value_of(result.bound - TOLERANCE) <= floor and incumbent.value <= floor:
        return floor
    return bound


def problem_of(region: Region) -> tuple[Problem, dict[str, Any], Floats]:
    """The region as a problem, its inputs as `embed` takes them, and the unit in which each column counts."""
    names = [f"input{column}" for column in range(len(region.lower))]
    # SCIP loses solutions among numbers of size 1e8, so each column and row is brought near to size 1.
    units = np.where(region.integer, 1, _power_of_two(np.maximum(-region.lower, region.upper)))
    matrix = region.matrix * units
    sizes = _power_of_two(np.abs(matrix).max(axis=1))
    sizes[matrix[:, region.integer].any(axis=1) & (sizes > 1)] = 1  # A step of a whole number must stay visible.
    problem = Problem(
        cost=np.zeros(len(names)),
        lower=region.lower / units,
        upper=region.upper / units,
        integer=region.integer,
        matrix=SparseRows.from_dense(matrix / sizes[:, None]),
        row_lower=region.row_lower / sizes,
        row_upper=region.row_upper / sizes,
        column_names=names,
        row_names=["side"] * len(region.matrix),
    )
    entries: dict[str, Any] = {
        each.name: dict(zip(each.categories, names[start:], strict=False)) or {names[start]: units[start]}
        for each, start in zip(region.inputs, region.starts, strict=False)
    }
    return problem, entries, units


def _power_of_two(sizes: Floats) -> Floats:
    """Near each size, or 1 for none. Dividing by it is exact."""
    return np.ldexp(0.5, np.frexp(np.where((sizes > 0) & (sizes < np.inf), sizes, 1))[1])


def _at_least(problem: Problem, least: float) -> Problem:
    return replace(
        problem,
        offset=-least,
        matrix=SparseRows.stack([problem.matrix, SparseRows.from_dense([problem.cost])]),
        row_lower=np.append(problem.row_lower, least),
        row_upper=np.append(problem.row_upper, np.inf),
        row_names=[*problem.row_names, "floor"],
    )


def _has_point(problem: Problem, clock: Clock) -> bool:
    return not clock.stopped and get_solver("scip").solve(Request(problem, clock=clock)).x is not None

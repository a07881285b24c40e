"""Pseudocosts and priorities from past solves of models with the same columns. It needs no compiled code."""

from __future__ import annotations

from collections.abc import Sequence
from ctypes import c_char_p, c_double, c_int, c_longlong, c_void_p
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pyscipopt
from pyscipopt import SCIP_EVENTTYPE, SCIP_STAGE

from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.search.policy import Trained
from seasoned.search.running import Run, guarded
from seasoned.solvers import Request, scip
from seasoned.solvers.scaling import objective_unit
from seasoned.solvers.scip_native import Columns, c_function
from seasoned.storage import checked_array

LARGEST = 1e15
TRUST = 5  # The most observations that the past counts for. With as many, SCIP's default rule skips strong branching.

_find = c_function("SCIPfindVar", c_void_p, c_char_p, returns=c_void_p)
_transformed = c_function("SCIPvarGetTransVar", c_void_p, returns=c_void_p)
_place = c_function("SCIPvarGetProbindex", c_void_p)
_objective_scale = c_function("SCIPgetTransObjscale", c_void_p, returns=c_double)
_pseudocost = c_function("SCIPgetVarPseudocost", c_void_p, c_void_p, c_int, returns=c_double)
_observations = c_function("SCIPgetVarPseudocostCount", c_void_p, c_void_p, c_int, returns=c_double)
_branchings = c_function("SCIPvarGetNBranchings", c_void_p, c_int, returns=c_longlong)
_observe = c_function("SCIPupdateVarPseudocost", c_void_p, c_void_p, c_double, c_double, c_double)
_priority = c_function("SCIPvarGetBranchPriority", c_void_p)
_prioritize = c_function("SCIPchgVarBranchPriority", c_void_p, c_void_p, c_int)


@dataclass(frozen=True, eq=False)
class CarriedBranching(Trained):
    """Starts SCIP's own rule with what past solves observed of the columns that have these `names`.

    With `priorities`, the columns that most past solves branched on come before all others.
    """

    names: tuple[str, ...]
    pseudocosts: Floats  # Down and up, in the model's own objective.
    observations: Floats
    branched: Floats  # The share of solves that branched on each.
    priorities: bool = False

    def __post_init__(self) -> None:
        count = len(self.names)
        for array, shape in (self.pseudocosts, (count, 2)), (self.observations, (count, 2)), (self.branched, (count,)):
            if not ((checked_array(array, np.float64, shape) >= 0) & (array < 10 * LARGEST)).all():
                raise ValueError("a pseudocost or a count is negative or infinite")

    def attach(self, model: Any, run: Run) -> None:
        model.includeEventhdlr(_Seeder(self, run), run.name, "carried pseudocosts")

    @classmethod
    def collect(cls, request: Request) -> Self:
        seen: dict[str, list[float]] = {}

        def read(model: Any) -> None:
            if model.getStage() not in (SCIP_STAGE.SOLVING, SCIP_STAGE.SOLVED):
                return
            address = Columns(model, ()).scip
            scale = _objective_scale(address) * objective_unit(request.problem)
            for column in np.flatnonzero(request.problem.integer).tolist():
                variable = _find(address, b"x%d" % column)
                if any(counts := [_observations(address, variable, way) for way in (0, 1)]):
                    costs = [scale * _pseudocost(address, variable, way) for way in (0, 1)]
                    branched = any(_branchings(variable, way) for way in (0, 1))
                    seen[request.problem.column_names[column]] = [*costs, *counts, branched]

        scip.solve(request, finish=read)
        table = np.array(list(seen.values()), float).reshape(-1, 5).clip(0, LARGEST)
        return cls(tuple(seen), table[:, :2], table[:, 2:4], table[:, 4])

    @classmethod
    def fit(cls, samples: Sequence[Self], seed: int = 0, priorities: bool = False) -> Self:
        if not (samples := [sample for sample in samples if sample.names]):
            raise InputError("No solve observed a pseudocost. Give a larger budget, or models that need branching.")
        names, places = np.unique([name for sample in samples for name in sample.names], return_inverse=True)
        sums = np.zeros((len(names), 5))
        seen = [(each.pseudocosts * each.observations, each.observations, each.branched) for each in samples]
        np.add.at(sums, places, np.vstack([np.column_stack(each) for each in seen]))
        pseudocosts = sums[:, :2] / np.maximum(sums[:, 2:4], 1e-9)
        return cls(tuple(names.tolist()), pseudocosts, sums[:, 2:4], sums[:, 4] / len(samples), priorities)


class _Seeder(pyscipopt.Eventhdlr):
    def __init__(self, policy: CarriedBranching, run: Run) -> None:
        self.policy, self.run = policy, run

    @guarded()
    def eventinit(self) -> None:
        self.model.catchEvent(SCIP_EVENTTYPE.NODEFOCUSED, self)

    @guarded()
    def eventexec(self, event: Any) -> None:
        self.model.dropEvent(SCIP_EVENTTYPE.NODEFOCUSED, self)  # Pseudocosts last across restarts.
        self.run.calls += 1
        policy, names, address = self.policy, list(self.policy.names), Columns(self.model, ()).scip
        scale = _objective_scale(address)
        if (problem := self.run.problem) is not None:
            loaded = {name: column for column, name in enumerate(problem.column_names)}
            names, scale = [f"x{loaded.get(name)}" for name in names], scale * objective_unit(problem)
        costs = (policy.pseudocosts / scale).tolist()
        counts = np.ceil(policy.observations).clip(max=TRUST).astype(int).tolist()
        for name, cost, count, branched in zip(names, costs, counts, policy.branched.tolist(), strict=True):
            variable = (found := _find(address, name.encode())) and _transformed(found)
            if variable and _place(variable) >= 0:  # Not one that presolve has removed.
                for way in [0] * count[0] + [1] * count[1]:
                    _observe(address, variable, 2 * way - 1, cost[way], 1)
                if policy.priorities and branched > 0.5 and not _priority(variable):
                    _prioritize(address, variable, 1)

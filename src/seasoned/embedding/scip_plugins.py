"""What SCIP is told beside the rows: how to search, where to branch, and how to round."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyscipopt
from pyscipopt import SCIP_EVENTTYPE, SCIP_HEURTIMING, SCIP_RESULT

from seasoned.embedding.handle import Row, completed
from seasoned.modellers.hosts.protocol import LARGE
from seasoned.modellers.hosts.scip import keep_at_exit
from seasoned.solvers.scip_blocks import variables_of
from seasoned.solvers.scip_native import Columns

Placed = tuple[Row, Sequence[Any]]  # With SCIP's variable for each column.

# Most rows of trees are never violated, so they wait outside the LP. Every node has to look at them.
LAZY_ROWS = {"constraints/linear/sepafreq": 1, "constraints/varbound/sepafreq": 1, "separating/maxstallroundsroot": -1}
# On these formulations, long presolve, cuts and general heuristics cost far more than they bring.
LEAN = {
    "presolving/maxrounds": 2,
    "propagating/probing/maxprerounds": 0,  # In a presolve that is cut short, it has cut off optimal solutions.
    "presolving/maxrestarts": 0,
    "estimation/restarts/restartpolicy": "n",
    "misc/usesymmetry": 0,
    "conflict/enable": False,
    "branching/relpscost/maxreliable": 2.0,
    "branching/relpscost/maxproprounds": 0,
    "branching/relpscost/probingbounds": False,
    "timing/statistictiming": False,
}
# The LP of trees is too large for strong branching.
LEAN_TREES = {
    "presolving/maxrounds": 0,
    "branching/pscost/priority": 100_000,
    "constraints/linear/maxsepacutsroot": 2000,
}
SWITCHED_OFF = re.compile(r"(heuristics|separating)/(?!completesol|predictors)\w+/freq")
OWN_SHARE = 0.1  # With more integers or rows of its own than this, a model is no longer mostly predictors.
NOISE = 1e-10  # A tenth of the least difference that SCIP sees, so a solution that moves this far stays feasible.

_guides: WeakValueDictionary[int, Guide] = WeakValueDictionary()  # By the model's id. A model owns its plugins.


def assist_with(model: Any, rows: Sequence[Placed]) -> None:
    guide = _guides.get(id(model))
    if guide is None or guide.model is not model:
        guide = _guides[id(model)] = Guide()
        keep_at_exit(model)
        about = "completes a node's inputs by the predictors"
        model.includeHeur(guide, "predictors", about, "P", timingmask=SCIP_HEURTIMING.AFTERLPNODE)
        model.includeEventhdlr(ThinCells(guide.rows), "thin cells", "moves inputs back into their cells")
    guide.rows += rows
    # Over so wide a range, a reduced cost below the LP's tolerance adds up to a real gain, which SCIP would prune.
    if any((row.sheet.upper - row.sheet.lower)[: row.sheet.known].max(initial=0) > LARGE for row, _ in rows):
        model.setParam("lp/scaling", 2)
    if networks := [(*row.network, variables) for row, variables in rows if row.network and row.exact_network]:
        from seasoned.embedding.scip_neurons import NeuronConstraint  # It starts Numba, which trees need not.

        guide.neurons = guide.neurons or NeuronConstraint.of(model)
        guide.neurons.networks += networks


class Guide(pyscipopt.Heur):
    """Sets up the search once the whole model is known, and turns the inputs at a node into a solution."""

    def __init__(self) -> None:
        self.rows: list[Placed] = []
        self.neurons: Any = None

    def heurinit(self) -> None:
        model, variables = self.model, variables_of(self.model)
        self.columns, self.calls, self.next_call = Columns(model, variables), 0, 0
        self.cost = np.array([variable.getObj() for variable in variables])
        self.cost *= -1 if model.getObjectiveSense() == "maximize" else 1
        self.integer, self.best = np.array([each.vtype() != "CONTINUOUS" for each in variables]), np.inf
        place = {pointer: at for at, pointer in enumerate(self.columns.pointers.tolist())}
        self.places = [(row, np.array([place[each.ptr()] for each in own])) for row, own in self.rows]
        trees = any(row.network is None for row, _ in self.rows)
        if self._mostly_predictors():
            lean = LEAN | dict.fromkeys(filter(SWITCHED_OFF.fullmatch, model.getParams()), -1)
            lean |= LEAN_TREES if trees else {}
            model.setParams({name: value for name, value in lean.items() if self.columns.at_default(name)})
            for row, own in self.rows:
                for column, priority in row.sheet.priorities.items():
                    model.chgVarBranchPriority(model.getTransformedVar(own[column]), priority)
        model.setParams(LAZY_ROWS if trees else {})

    def _mostly_predictors(self) -> bool:
        sheets, constraints = [row.sheet for row, _ in self.rows], self.model.getConss()
        binaries = sum(sheet.integer[sheet.known :].sum() for sheet in sheets)
        rows = sum(len(matrix) for sheet in sheets for matrix, *_ in sheet.rows)
        own_integers, own_rows = self.integer.sum() - binaries, len(constraints) - rows
        small = own_integers <= OWN_SHARE * binaries + 10 and own_rows <= OWN_SHARE * rows + 50
        return small and all(constraint.getConshdlrName() == "linear" for constraint in constraints)

    def heurexec(self, timing: int, infeasible: bool) -> dict[str, int]:
        self.calls += 1
        if infeasible or self.calls < self.next_call or self.model.getLPSolstat() != pyscipopt.SCIP_LPSOLSTAT.OPTIMAL:
            return {"result": SCIP_RESULT.DIDNOTRUN}
        self.next_call = self.calls + self.calls // 5  # Ever more rarely, as the search turns from finding to proving.
        x = self.columns.values(None)
        x = completed(np.where(self.integer, np.round(x), x), self.places)
        found = self.cost @ x < self.best and self.columns.try_point(x)
        self.best = self.cost @ x if found else self.best
        return {"result": SCIP_RESULT.FOUNDSOL if found else SCIP_RESULT.DIDNOTFIND}


class ThinCells(pyscipopt.Eventhdlr):
    """Clears each new best solution of rounding that carries an input out of the cell that it has chosen.

    Most cells have margins against that. A single point, such as LightGBM's cell for zero, has no room for any.
    """

    def __init__(self, rows: list[Placed]) -> None:
        self.rows = rows

    def eventinit(self) -> None:
        self.watched = [(row, own, Columns(self.model, own)) for row, own in self.rows if row.cells]
        self.model.catchEvent(SCIP_EVENTTYPE.BESTSOLFOUND, self)

    def eventexec(self, event: Any) -> None:
        model = self.model
        for row, own, columns in self.watched:
            x = columns.best_values()
            assert x is not None
            values, placed = row.inputs.values(x), row.point(x)
            for feature in np.flatnonzero((placed != values) & (np.abs(placed - values) < NOISE)).tolist():
                value = row.inputs.values[feature]
                if len(value.columns) != 1:
                    continue
                column, wanted = value.columns[0], (placed[feature] - value.constant[0]) / value.values[0]
                # What presolve has replaced has no value of its own to set.
                if abs(wanted - x[column]) < NOISE and model.getTransformedVar(own[column]).isActive():
                    model.setSolVal(model.getBestSol(), own[column], wanted)

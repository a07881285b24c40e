"""Which open node to solve next. Only the order changes: no node is dropped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pyscipopt
from pyscipopt import SCIP_EVENTTYPE, SCIP_STAGE

from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.search.native import Function, address_of, check, kernel, view
from seasoned.search.policy import Policy, Trained
from seasoned.search.running import Run, guarded, solve
from seasoned.solvers import Request
from seasoned.storage import checked_array

FEATURES = (
    "bound above the root's",
    "estimate above the root's bound",
    "depth",
    "is the up branch",
    "distance from the parent's LP value",
    "distance from the root's LP value",
    "pseudocost of that move",
    "up branches on the path",
    "distance from the root's LP values on the path",
    # These two change as the search moves. The others are fixed when a node is made.
    "is a child",
    "is a sibling",
)
FIXED = len(FEATURES) - 2
NUMBER, COLUMN, BOUND = range(FIXED, FIXED + 3)  # What `_describe_children` gives after those.
LOWER_BOUND, ESTIMATE, DEPTH, UP, FROM_PARENT, FROM_ROOT, PSEUDOCOST, PATH_UPS, PATH_FROM_ROOT = range(FIXED)
FIRST, LAST = 10**7, -(10**7)  # Priorities among SCIP's selectors.
SLOTS = 1 << 20  # Scores are kept by node number modulo this. A clash can only change the order.
STEPS, RIVALS = 10, 10  # For each node that holds the optimum: choices to learn from, and other open nodes in each.

_children = Function("SCIPgetChildren", "ppp", "i")
_branchings = Function("SCIPnodeGetAncestorBranchings", "pppppi", "v")
_number = Function("SCIPnodeGetNumber", "p", "l")
_depth = Function("SCIPnodeGetDepth", "p", "i")
_bound = Function("SCIPnodeGetLowerbound", "p", "d")
_estimate = Function("SCIPnodeGetEstimate", "p", "d")
_root_bound = Function("SCIPgetLowerboundRoot", "p", "d")
_root_value = Function("SCIPvarGetRootSol", "p", "d")
_lp_value = Function("SCIPvarGetLPSol", "p", "d")
_place = Function("SCIPvarGetProbindex", "p", "i")
_pseudocost = Function("SCIPgetVarPseudocostVal", "ppd", "d")


@dataclass(frozen=True, eq=False)
class UctNodes(Policy):
    """Upper confidence bounds for the first `nodes` nodes (Sabharwal et al., 2012), by SCIP's selector."""

    nodes: int = 31
    exploration: float = 0.1

    def __post_init__(self) -> None:
        numbers = isinstance(self.nodes, Integral) and isinstance(self.exploration, Real)
        if not (numbers and 0 <= self.nodes <= 10**6 and 0 <= self.exploration <= 1):
            raise InputError(f"{self} cannot be run. Give up to a million nodes, and an exploration from 0 to 1.")

    def attach(self, model: Any, run: Run) -> None:
        settings = {"stdpriority": FIRST, "nodelimit": self.nodes, "weight": self.exploration}
        model.setParams({f"nodeselection/uct/{name}": value for name, value in settings.items()})


@dataclass(frozen=True, eq=False)
class OracleNodes(Trained):
    """A linear ranking that imitates an oracle, which takes the node that holds the optimum (He et al., 2014)."""

    weights: Floats  # Of `FEATURES`.

    def __post_init__(self) -> None:
        checked_array(self.weights, np.float64, (len(FEATURES),))

    @classmethod
    def collect(cls, request: Request) -> Floats:
        """Two rounds of DAgger: the oracle corrects SCIP's own order, and then the order that was learned from that."""
        first, second = _Tree(), _Tree()
        solve(replace(request, clock=request.clock.within(request.clock.remaining / 2)), first)
        if len(pairs := first.pairs()) and not request.clock.stopped:
            solve(request, second, cls.fit([pairs]))
        return np.vstack([pairs, second.pairs()])

    @classmethod
    def fit(cls, samples: Sequence[Floats], seed: int = 0) -> Self:
        from sklearn.linear_model import LogisticRegression  # Needed to learn, not to solve.

        pairs = np.vstack([np.empty((0, 1 + len(FEATURES))), *samples])
        if not len(pairs):
            raise InputError("No solve both branched and found a solution. Give harder models, or a larger budget.")
        weights, differences = pairs[:, 0] / pairs[:, 0].mean(), pairs[:, 1:]
        spread = np.sqrt((differences**2).mean(axis=0)) + 1e-12
        both, better = np.vstack([differences, -differences]) / spread, np.repeat([1, 0], len(pairs))
        ranking = LogisticRegression(C=0.1, fit_intercept=False).fit(both, better, np.tile(weights, 2))
        return cls(ranking.coef_[0] / spread)

    def attach(self, model: Any, run: Run) -> None:
        # Short of memory, SCIP turns to the selector with the highest second priority, which stays its own.
        model.includeNodesel(_Selector(self.weights, run), run.name, "imitates an oracle", FIRST, LAST)


class _Selector(pyscipopt.Nodesel):
    def __init__(self, weights: Floats, run: Run) -> None:
        self.run, self.weights, self.bonuses = run, weights[:FIXED].copy(), (*weights[FIXED:].tolist(), 0.0)
        self.table = np.zeros(SLOTS)
        self.scores = self.table.data  # It gives Python's own floats, which compare faster.

    @guarded(lambda self: self.model.setParam(f"nodeselection/{self.run.name}/stdpriority", LAST))
    def nodeinit(self) -> None:
        self.scip = address_of(self.model)

    @guarded(lambda self: {"selnode": self.model.getBestNode()})
    def nodeselect(self) -> dict[str, Any]:
        self.run.calls += 1
        model = self.model
        _score_children(self.scip, self.weights, self.table)
        options = zip((model.getBestChild(), model.getBestSibling(), model.getBestLeaf()), self.bonuses, strict=True)
        scored = {node: self.scores[node.getNumber() % SLOTS] + bonus for node, bonus in options if node is not None}
        return {"selnode": max(scored, key=scored.__getitem__, default=None)}

    @guarded(0)
    def nodecomp(self, one: Any, other: Any) -> int:
        return -1 if self.scores[one.getNumber() % SLOTS] > self.scores[other.getNumber() % SLOTS] else 1


class _Tree(pyscipopt.Eventhdlr):
    """Records a search, so that the oracle can judge its choices once the best solution is known."""

    EVENTS = (SCIP_EVENTTYPE.NODEFOCUSED, SCIP_EVENTTYPE.NODEBRANCHED, SCIP_EVENTTYPE.BESTSOLFOUND)

    def __init__(self) -> None:
        self.solved: list[int] = []  # Node numbers, in the order of the search.
        self.made: list[tuple[int, Floats]] = []  # The step that made a node, and its description.
        self.best: list[float] = []

    def attach(self, model: Any, run: Run) -> None:
        self.run = run
        model.includeEventhdlr(self, run.name, "records the tree")

    @guarded()
    def eventinit(self) -> None:
        for event in self.EVENTS:
            self.model.catchEvent(event, self)

    @guarded()
    def eventexec(self, event: Any) -> None:
        model, kind = self.model, event.getType()
        if kind == SCIP_EVENTTYPE.NODEBRANCHED:
            self.made += [(len(self.solved), child) for child in _describe_children(address_of(model))]
        elif kind == SCIP_EVENTTYPE.NODEFOCUSED and event.getNode().getDepth():
            self.solved.append(event.getNode().getNumber())
        elif model.getStage() == SCIP_STAGE.SOLVING:  # The presolve of a restart has other columns than this tree.
            if kind == SCIP_EVENTTYPE.NODEFOCUSED:  # A root, perhaps after a restart, which numbers all anew.
                self.solved, self.made = [], []
            solution = model.getBestSol() if model.getNSols() else None
            self.best = [model.getSolVal(solution, each) for each in model.getVars(True)] if solution else []

    def pairs(self) -> Floats:
        """A row for each comparison: its weight, and the features of the oracle's node less those of another."""
        rows, rng = [np.empty((0, 1 + len(FEATURES)))], np.random.default_rng(0)
        if not (self.made and self.best):
            return rows[0]
        born, nodes = (np.array(part) for part in zip(*self.made, strict=True))
        steps = {number: step for step, number in enumerate(self.solved)}
        taken = np.array([steps.get(number, len(steps)) for number in nodes[:, NUMBER]])
        # No solution has a value for a column that SCIP added later, or for a branching that is on no column.
        columns = np.minimum(nodes[:, COLUMN].astype(int), len(self.best))
        above = np.append(self.best, np.nan)[columns] - nodes[:, BOUND]
        agrees = np.where(nodes[:, UP], above, -above) > -1e-6
        family = dict(zip((taken + 1).tolist(), born.tolist(), strict=True))  # Of the node solved before each step.
        step = 0
        while len(holders := np.flatnonzero((born == step) & agrees)):
            holder = holders[0]
            last = taken[holder] if taken[holder] < len(steps) else step  # Else it was pruned at some unknown time.
            steps_open = np.unique(np.linspace(step, last, STEPS).astype(int))
            for now in steps_open:
                waiting = np.flatnonzero((born <= now) & (taken >= now))
                pair = np.append(holder, rng.permutation(waiting[waiting != holder])[:RIVALS])
                features = np.column_stack([nodes[pair, :FIXED], born[pair] == now, born[pair] == family.get(now, -1)])
                weight = nodes[holder, DEPTH] ** -0.5 / len(steps_open)  # A mistake near the root costs the most.
                rows.append(np.insert(features[0] - features[1:], 0, weight, axis=1))
            step = taken[holder] + 1
        return np.vstack(rows)


@kernel
def _score_children(scip: int, weights: Floats, table: Floats) -> None:
    children = _describe_children(scip)
    for child in range(len(children)):
        total = 0.0
        for feature in range(FIXED):
            total += weights[feature] * children[child, feature]
        table[int(children[child, NUMBER]) % SLOTS] = total


@kernel
def _describe_children(scip: int) -> Floats:
    """A row for each child of the current node: the fixed features, its number, and the branching that made it."""
    address, count = np.zeros(1, np.intp), np.zeros(1, np.intc)
    check(_children(scip, address.ctypes.data, count.ctypes.data))
    children, rows = view(address[0], count[0], np.intp), np.zeros((count[0], FIXED + 3))
    for child in range(len(children)):
        node, row = children[child], rows[child]
        depth = _depth(node)
        row[NUMBER], row[COLUMN], row[DEPTH] = _number(node), -1, depth
        if not depth:
            continue
        root = _root_bound(scip)
        scale = max(abs(root), 1e-6)
        row[LOWER_BOUND], row[ESTIMATE] = (_bound(node) - root) / scale, (_estimate(node) - root) / scale
        size, count[0] = 0, depth
        while size < count[0]:  # A branching can change many bounds, and SCIP then only says how much room it needs.
            size = count[0]
            variables, bounds, is_upper = np.empty(size, np.intp), np.empty(size), np.empty(size, np.intc)
            _branchings(node, variables.ctypes.data, bounds.ctypes.data, is_upper.ctypes.data, count.ctypes.data, size)
        for level in range(count[0]):  # From the node upwards.
            variable, bound, up = variables[level], bounds[level], 1 - is_upper[level]
            from_root = min(max((2 * up - 1) * (bound - _root_value(variable)), 0.0), 1.0)
            row[PATH_UPS] += up
            row[PATH_FROM_ROOT] += from_root
            if not level and _place(variable) >= 0:
                move = min(max(bound - _lp_value(variable), -1.0), 1.0)
                row[UP], row[FROM_PARENT], row[FROM_ROOT] = up, abs(move), from_root
                row[PSEUDOCOST] = _pseudocost(scip, variable, move) / scale
                row[COLUMN], row[BOUND] = _place(variable), bound
    return rows

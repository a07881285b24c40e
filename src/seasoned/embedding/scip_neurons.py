"""The neuron constraint as a propagator at SCIP's nodes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyscipopt
from pyscipopt import SCIP_PROPTIMING, SCIP_RESULT

from seasoned.embedding.networks import Layers
from seasoned.embedding.neurons import neurons_of, propagate
from seasoned.predictors import Network
from seasoned.problem import Floats

STEPS = 3  # Of the Lagrangian, at a node.
LONGEST_REST = 256  # Nodes. The rest doubles with each call that brings nothing.
ROOM = 1e-6  # SCIP's bounds are true only to its tolerance.


class NeuronConstraint(pyscipopt.Prop):
    """Reads a node's bounds on each network, propagates them, and hands back those that have moved."""

    def __init__(self) -> None:
        self.networks: list[tuple[Network, Layers, Sequence[Any]]] = []
        self.watches: list[_Watch] = []
        self.rest = self.resting = 0

    @classmethod
    def of(cls, model: Any) -> NeuronConstraint:
        constraint = cls()
        model.includeProp(constraint, "neurons", "bounds through networks", 0, 0, SCIP_PROPTIMING.BEFORELP)
        return constraint

    def propinitsol(self) -> None:
        self.watches = [_Watch(self.model, *network) for network in self.networks]
        self.rest = self.resting = 0

    def propexitsol(self, restart: bool) -> None:
        self.watches = []

    def propexec(self, timing: int) -> dict[str, int]:
        self.resting -= 1
        if self.resting >= 0 or self.model.inProbing() or not self.watches:
            return {"result": SCIP_RESULT.DIDNOTRUN}
        results = {watch.run() for watch in self.watches}
        if SCIP_RESULT.CUTOFF in results:
            self.rest //= 2
            return {"result": SCIP_RESULT.CUTOFF}
        moved = SCIP_RESULT.REDUCEDDOM in results
        self.resting = self.rest = min(self.rest + 1 if moved else 2 * self.rest + 1, LONGEST_REST)
        return {"result": SCIP_RESULT.REDUCEDDOM if moved else SCIP_RESULT.DIDNOTFIND}


class _Watch:
    """One network, and SCIP's variables that each equal `max(factor * value + shift, floor)` for a value of it."""

    def __init__(self, model: Any, network: Network, layers: Layers, own: Sequence[Any]) -> None:
        self.model, self.net, self.layers = model, neurons_of(network), layers
        self.scores = np.arange(*network.starts[-2:])
        columns, *mapping = map(np.concatenate, zip(*layers.watched, strict=True))
        variables = [model.getTransformedVar(own[column]) for column in columns]
        # SCIP cannot bound a variable that presolve has replaced by a sum.
        kept = [at for at, each in enumerate(variables) if each.getStatus() in ("LOOSE", "COLUMN")]
        self.variables = [variables[at] for at in kept]
        self.places, self.factor, self.shift, self.floor = (each[kept] for each in mapping)

    def run(self) -> int:
        bounds = np.array([(each.getLbLocal(), each.getUbLocal()) for each in self.variables]).reshape(-1, 2).T
        least, most = _loosened(bounds)
        ends = (np.array([np.where(least > self.floor, least, -np.inf), most]) - self.shift) / self.factor
        low, high = self.layers.low.copy(), self.layers.high.copy()
        np.maximum.at(low, self.places, ends.min(axis=0))
        np.minimum.at(high, self.places, ends.max(axis=0))
        if (low > high).any() or not propagate(self.net, low, high, self.scores, STEPS):
            return SCIP_RESULT.CUTOFF
        ends = np.sort(np.array([low[self.places], high[self.places]]) * self.factor + self.shift, axis=0)
        least, most = np.maximum(_loosened(ends), self.floor)
        # Only a bound that settles a neuron, or halves a range, is worth the LP's iterations.
        middle, result = bounds.mean(axis=0), SCIP_RESULT.DIDNOTFIND
        rises = (least > middle) | ((least > self.floor) & (bounds[0] <= self.floor))
        for moved, new, tighten in (
            (rises, least, self.model.tightenVarLb),
            (most < middle, most, self.model.tightenVarUb),
        ):
            for at in np.flatnonzero(moved).tolist():
                infeasible, tightened = tighten(self.variables[at], new[at])
                if infeasible:
                    return SCIP_RESULT.CUTOFF
                result = SCIP_RESULT.REDUCEDDOM if tightened else result
        return result


def _loosened(bounds: Floats) -> Floats:
    return bounds + ROOM * (1 + np.abs(bounds)) * [[-1], [1]]

"""Branching that is learned within the solve, and needs no past models."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from pyscipopt import SCIP_EVENTTYPE

from seasoned.arguments import check_whole
from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.search.branching.features import NUM_FEATURES, describe, pseudocost_scores
from seasoned.search.branching.ranking import differences, ranking_weights
from seasoned.search.branching.rule import Rule, log_scores, lp_bound, node_scores, telling
from seasoned.search.native import Function, kernel
from seasoned.search.policy import Policy
from seasoned.search.running import Run, guarded

MOST = 10**6  # Of any count among the options.

_cutoff = Function("SCIPgetCutoffbound", "p", "d")


@dataclass(frozen=True)
class EarlyRankingBranching(Policy):
    """Strong branching at the first `nodes`, then a ranking that is learned from them (Khalil et al. 2016).

    It considers the best `candidates` by pseudocosts. Those within `tolerance` of the best score count as good. The
    ranking is linear in the features, scaled from 0 to 1 within the node, and in their products in pairs.
    """

    nodes: int = 30
    candidates: int = 10
    tolerance: float = 0.2

    def __post_init__(self) -> None:
        check_whole(self.nodes, "nodes", 1, MOST)
        check_whole(self.candidates, "candidates", 1, MOST)
        if not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < 1):
            raise InputError(f"tolerance is {self.tolerance!r}. Give a share from 0 to below 1.")

    def attach(self, model: Any, run: Run) -> None:
        _EarlyRanking(self).attach(model, run)


class _EarlyRanking(Rule):
    PENALTY = 5.0  # The paper's C of 0.1.

    def __init__(self, policy: EarlyRankingBranching) -> None:
        self.policy = policy
        self.pairs: list[tuple[Floats, Floats]] = []
        self.weights: Floats | None = None

    def choose(self) -> int:
        variables, _, features = describe(self.scip)
        short = (-pseudocost_scores(features)).argsort()[: self.policy.candidates]
        terms = _quadratic_terms(features[short])
        if self.weights is not None:
            return int(variables[short[(terms @ self.weights).argmax()]])
        if (gains := self.strong_gains(variables[short])) is None:
            return 0
        scores = node_scores(gains)
        self.pairs.append(differences(terms, 1.0 * (scores >= scores.max() + np.log2(1 - self.policy.tolerance))))
        if len(self.pairs) == self.policy.nodes:
            self.weights = ranking_weights(self.pairs, self.PENALTY)
        return int(variables[short[scores.argmax()]])


@kernel
def _quadratic_terms(x: Floats) -> Floats:
    """The features, scaled in place from 0 to 1, and their products."""
    terms, term = np.empty((len(x), NUM_FEATURES * (NUM_FEATURES + 3) // 2)), 0
    for first in range(NUM_FEATURES):
        least, most = np.inf, -np.inf
        for k in range(len(x)):
            least, most = min(least, x[k, first]), max(most, x[k, first])
        for k in range(len(x)):
            terms[k, term] = x[k, first] = (x[k, first] - least) / (most - least + 1e-9)
            for second in range(first + 1):
                terms[k, term + 1 + second] = x[k, first] * x[k, second]
        term += first + 2
    return terms


@dataclass(frozen=True)
class OnlineBranching(Policy):
    """A linear regression on strong branching's scores, updated as they come in (Alvarez et al. 2016).

    A variable is strong-branched `reliability` times, and after that its score is predicted. A node tries candidates
    until `lookahead` in a row bring nothing. The `perpetual` form goes on learning from the real children's bounds.
    """

    reliability: int = 1
    lookahead: int = 4
    perpetual: bool = False

    def __post_init__(self) -> None:
        check_whole(self.reliability, "reliability", 1, MOST)
        check_whole(self.lookahead, "lookahead", 1, MOST)

    def attach(self, model: Any, run: Run) -> None:
        rule = _Online(self)
        rule.attach(model, run)
        if self.perpetual:
            model.attachEventHandlerCallback(rule.child_solved, [SCIP_EVENTTYPE.NODESOLVED], name=run.name)


class _Online(Rule):
    def __init__(self, policy: OnlineBranching) -> None:
        self.policy = policy
        self.weights = np.append(pseudocost_scores(np.eye(NUM_FEATURES)), 0.0)  # The last is the intercept.
        self.doubt = 0.1 * np.eye(NUM_FEATURES + 1)  # The covariance of the weights.
        self.doubt[-1, -1] = 100.0
        self.unit = 0.0  # A typical gain, taken from the first that are seen.

    def restart(self) -> None:
        self.tried: dict[int, int] = {}
        self.waiting: dict[int, tuple[Floats, float, list[float]]] = {}  # By node: features, bound, children's gains.

    def choose(self) -> int:
        variables, _, features = describe(self.scip)
        predicted = features @ self.weights[:-1] + self.weights[-1]
        best, most, stale, errors, measured = 0, -np.inf, 0, 0.0, set()
        for k in (-predicted).argsort():
            variable = int(variables[k])
            if self.tried.get(variable, 0) < self.policy.reliability:
                if (gains := self.strong_gains(variables[k : k + 1])) is None:
                    return 0
                self.tried[variable] = self.tried.get(variable, 0) + 1
                value = self.learn(features[k], gains[0])
                errors += value - predicted[k]
                measured.add(k)
            else:  # The features tell only how candidates compare, so the measured ones set this node's level.
                value = predicted[k] + errors / max(len(measured), 1)
            best, most, stale = (k, value, 0) if value > most else (best, most, stale + 1)
            if stale == self.policy.lookahead:
                break
        if self.policy.perpetual and best not in measured:
            self.waiting[self.model.getCurrentNode().getNumber()] = features[best].copy(), lp_bound(self.scip), []
        return int(variables[best])

    def learn(self, features: Floats, gains: Floats) -> float:
        self.unit = self.unit or float(telling(gains).max(initial=0))
        value = float(log_scores(gains, self.unit or 1.0))
        _regress(self.weights, self.doubt, features, value)
        return value

    @guarded()
    def child_solved(self, model: Any, event: Any) -> None:
        child = event.getNode()
        if child.getDepth() and (parent := child.getParent().getNumber()) in self.waiting:
            features, bound, gains = self.waiting[parent]
            gains.append(min(child.getLowerbound(), _cutoff(self.scip)) - bound)
            if len(gains) == 2:
                self.learn(features, np.array(gains))
                del self.waiting[parent]


@kernel
def _regress(weights: Floats, doubt: Floats, x: Floats, value: float) -> None:
    """A step of recursive least squares."""
    pull, error, spread = np.empty(len(weights)), value, 1.0
    for i in range(len(weights)):
        pull[i] = doubt[i, len(x)]
        for j in range(len(x)):
            pull[i] += doubt[i, j] * x[j]
        term = x[i] if i < len(x) else 1.0
        error, spread = error - weights[i] * term, spread + pull[i] * term
    for i in range(len(weights)):
        weights[i] += pull[i] * error / spread
        for j in range(len(weights)):
            doubt[i, j] -= pull[i] * pull[j] / spread

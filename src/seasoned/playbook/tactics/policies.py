"""The policies of `seasoned.search` as tactics: one for each way to collect samples, with a value for each policy."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any, ClassVar, Self

from seasoned import search
from seasoned.errors import InputError, SolverError
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.options import Choices, Option
from seasoned.playbook.tactics.protocol import Example
from seasoned.solvers import Request, Settings, get_solver

_ON_SCIP = {"solver": ("scip",)}


@dataclass(frozen=True, eq=False)
class PolicyTactic:
    """`variants` has, for each value of the option, the policy's class and its settings. The first one collects."""

    option: ClassVar[Option]
    summary: ClassVar[str]
    variants: ClassVar[dict[str, tuple[str, dict[str, Any]]]]
    policies: dict[str, dict[str, Any]]  # As saved, so that a process builds, and imports, only the one that it runs.

    @classmethod
    def observe(cls, example: Example) -> Any:
        if example.request is None:
            return None
        name, _ = next(iter(cls.variants.values()))
        return getattr(search, name).collect(replace(example.request, clock=example.clock))

    @classmethod
    def fit(cls, observations: Sequence[Any]) -> Self | None:
        policies = {}
        for value, (name, settings) in cls.variants.items():
            kind = getattr(search, name)
            try:
                policy = kind.fit(observations, **settings) if issubclass(kind, search.Trained) else kind(**settings)
            except InputError:  # Too few samples.
                return None
            policies[value] = search.to_content(policy)
        return cls(policies)

    def policy(self, choices: Choices) -> Any:
        return _built(self, choices[self.option.name])

    def apply(self, attempt: Attempt, choices: Choices) -> None:
        if policy := self.policy(choices):
            attempt.policies[self.option.name] = policy

    def warm_up(self, choices: Choices) -> None:
        """Numba loads a policy's compiled code at its first call."""
        with suppress(SolverError, ImportError, OSError):  # Where it cannot load, a solve says so and does without.
            if (policy := self.policy(choices)) and type(policy) not in _warm:
                search.solve(_small_request(), policy)
                _warm.add(type(policy))


_warm: set[type] = set()


@lru_cache(32)  # Not kept on the tactic, which is saved and sent to workers.
def _built(tactic: PolicyTactic, value: str) -> Any:
    content = tactic.policies.get(value)
    return content and search.from_content(content)


@cache
def _small_request() -> Request:
    from seasoned.families import Auctions

    settings: Settings = {"presolving": "off", "heuristics": "off", "separating/maxroundsroot": 1}
    return Request(Auctions(items=30, bids=100).instance(0), settings=settings, nodes=40)


def _option(name: str, when: Mapping[str, tuple[str, ...]] = _ON_SCIP, /, **meanings: str) -> Option:
    return Option(name, {"off": "", **meanings}, when, group=True)


class LearnedBranching(PolicyTactic):
    option = _option(
        "learned_branching",
        linear="a linear ranking",
        lambdamart="a ranking by boosted trees",
        extra_trees="a regression by extra trees",
        early="a ranking learned from each solve's first nodes",
        online="a regression learned during each solve",
        perpetual="a regression that never stops learning",
    )
    summary = "Branches as strong branching would"
    variants: ClassVar = {
        "linear": ("LinearBranching", {"caution": 0.6}),
        "lambdamart": ("LambdaMartBranching", {}),
        "extra_trees": ("ExtraTreesBranching", {}),
        "early": ("EarlyRankingBranching", {}),
        "online": ("OnlineBranching", {}),
        "perpetual": ("OnlineBranching", {"perpetual": True}),
    }


class GraphBranching(PolicyTactic):
    option = _option("graph_branching", hybrid="at the root only", every_node="at every node")
    summary = "Branches by a graph network"
    variants: ClassVar = {
        "hybrid": ("HybridBranching", {"seconds": 15}),
        "every_node": ("GraphBranching", {"seconds": 15}),
    }


class CarriedBranching(PolicyTactic):
    option = _option("carried_branching", pseudocosts="pseudocosts", priorities="pseudocosts and priorities")
    summary = "Starts branching from past solves"
    variants: ClassVar = {
        "pseudocosts": ("CarriedBranching", {}),
        "priorities": ("CarriedBranching", {"priorities": True}),
    }


class LearnedNodes(PolicyTactic):
    option = _option("learned_nodes", oracle="as an oracle would", uct="by upper confidence bounds")
    summary = "Orders the open nodes"
    variants: ClassVar = {"oracle": ("OracleNodes", {}), "uct": ("UctNodes", {})}


class PredictedDives(PolicyTactic):
    option = _option("predicted_dives", on="")
    summary = "Dives where it is likely to succeed"
    variants: ClassVar = {"on": ("PredictedDives", {})}


class RankedCuts(PolicyTactic):
    option = _option("ranked_cuts", on="")
    summary = "Picks cuts by their predicted gain"
    variants: ClassVar = {"on": ("RankedCuts", {})}


class SemidefiniteCuts(PolicyTactic):
    option = _option("semidefinite_cuts", learned="by a network's estimate", violated="by their violation")
    summary = "Picks small semidefinite cuts"
    variants: ClassVar = {"learned": ("SemidefiniteCuts", {})}

    @classmethod
    def fit(cls, observations: Sequence[Any]) -> Self | None:
        fitted = super().fit(observations)
        return fitted and cls({**fitted.policies, "violated": search.to_content(search.SemidefiniteCuts())})


class Reformulation(PolicyTactic):
    option = _option("reformulation", {}, on="")
    summary = "Linearizes or decomposes a model where that pays"
    variants: ClassVar = {"on": ("Reformulation", {})}

    @classmethod
    def observe(cls, example: Example) -> Any:
        request, plain = example.request, get_solver(example.choices.get("solver", "highs")).solve
        return request and search.Reformulation.collect(replace(request, clock=example.clock), plain)

    @classmethod
    def fit(cls, observations: Sequence[Any]) -> Self | None:
        fitted = super().fit(observations)
        return fitted if fitted and fitted.policy({cls.option.name: "on"}).promising else None

    def apply(self, attempt: Attempt, choices: Choices) -> None:
        attempt.reformulation = self.policy(choices)

    def warm_up(self, choices: Choices) -> None:
        self.policy(choices)

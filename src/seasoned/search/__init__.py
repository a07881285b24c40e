"""Learned decisions inside SCIP's branch and bound. Each keeps the proof of optimality."""

from importlib import import_module
from typing import TYPE_CHECKING

from seasoned.errors import SolverError
from seasoned.lazy import on_first_use

if TYPE_CHECKING:
    from seasoned.search.branching.carried import CarriedBranching
    from seasoned.search.branching.networks import GraphBranching, HybridBranching
    from seasoned.search.branching.offline import ExtraTreesBranching, LambdaMartBranching, LinearBranching
    from seasoned.search.branching.online import EarlyRankingBranching, OnlineBranching
    from seasoned.search.cuts.ranking import RankedCuts
    from seasoned.search.cuts.semidefinite import SemidefiniteCuts
    from seasoned.search.nodes import OracleNodes, UctNodes
    from seasoned.search.policy import Policy, Trained, collect
    from seasoned.search.primal import PredictedDives
    from seasoned.search.reformulation.choosing import Reformulation
    from seasoned.search.running import Run, attached, optimize, solve
    from seasoned.search.saving import from_content, load_policy, to_content
    from seasoned.search.scoring import Perceptron

# Imported on first use, so that a solve loads only the policies that it runs. A saved policy is found by its name here.
_HOMES = {
    "branching.carried": ["CarriedBranching"],
    "branching.networks": ["GraphBranching", "HybridBranching"],
    "branching.offline": ["ExtraTreesBranching", "LambdaMartBranching", "LinearBranching"],
    "branching.online": ["EarlyRankingBranching", "OnlineBranching"],
    "cuts.ranking": ["RankedCuts"],
    "cuts.semidefinite": ["SemidefiniteCuts"],
    "nodes": ["OracleNodes", "UctNodes"],
    "primal": ["PredictedDives"],
    "policy": ["Policy", "Trained", "collect"],
    "reformulation.choosing": ["Reformulation"],
    "running": ["Run", "attached", "optimize", "solve"],
    "saving": ["from_content", "load_policy", "to_content"],
    "scoring": ["Perceptron"],
}

__all__ = [
    "CarriedBranching",
    "EarlyRankingBranching",
    "ExtraTreesBranching",
    "GraphBranching",
    "HybridBranching",
    "LambdaMartBranching",
    "LinearBranching",
    "OnlineBranching",
    "OracleNodes",
    "Perceptron",
    "Policy",
    "PredictedDives",
    "RankedCuts",
    "Reformulation",
    "Run",
    "SemidefiniteCuts",
    "Trained",
    "UctNodes",
    "attached",
    "collect",
    "from_content",
    "load_policy",
    "optimize",
    "solve",
    "to_content",
    "unavailable",
]


def unavailable() -> str | None:
    """Why compiled policies cannot run with this installation, or None if they can."""
    try:
        import_module(f"{__name__}.native")
    except (SolverError, ImportError, OSError) as error:
        return str(error)
    return None


__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__

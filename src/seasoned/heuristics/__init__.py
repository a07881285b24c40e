"""Heuristics that are learned for a distribution of instances, and run without PyTorch."""

from typing import TYPE_CHECKING

from seasoned.lazy import on_first_use

if TYPE_CHECKING:
    from seasoned.heuristics.answer import Answer
    from seasoned.heuristics.descent.learning import train_descent
    from seasoned.heuristics.descent.minimizing import Minimum, descend
    from seasoned.heuristics.graphs.graph import Graph
    from seasoned.heuristics.graphs.sources import as_graph
    from seasoned.heuristics.greedy.construction import Construction, construct
    from seasoned.heuristics.greedy.q_learning import Returns, train_greedy
    from seasoned.heuristics.policy import Policy, shipped
    from seasoned.heuristics.premarshalling.bays import Bay, random_bay
    from seasoned.heuristics.premarshalling.files import read_bay
    from seasoned.heuristics.premarshalling.puzzle import Premarshalling
    from seasoned.heuristics.premarshalling.solving import premarshal, train_premarshal
    from seasoned.heuristics.running import run
    from seasoned.heuristics.training import train
    from seasoned.heuristics.tree.learning import train_search
    from seasoned.heuristics.tree.puzzle import Guide, Puzzle
    from seasoned.heuristics.tree.strategies import Plan, search

__all__ = [
    "Answer",
    "Bay",
    "Construction",
    "Graph",
    "Guide",
    "Minimum",
    "Plan",
    "Policy",
    "Premarshalling",
    "Puzzle",
    "Returns",
    "as_graph",
    "construct",
    "descend",
    "premarshal",
    "random_bay",
    "read_bay",
    "run",
    "search",
    "shipped",
    "train",
    "train_descent",
    "train_greedy",
    "train_premarshal",
    "train_search",
]

# Imported on first use, so that a command loads only its own problem.
_HOMES = {
    "answer": ["Answer"],
    "descent.learning": ["train_descent"],
    "descent.minimizing": ["Minimum", "descend"],
    "graphs.graph": ["Graph"],
    "graphs.sources": ["as_graph"],
    "greedy.construction": ["Construction", "construct"],
    "greedy.q_learning": ["Returns", "train_greedy"],
    "policy": ["Policy", "shipped"],
    "premarshalling.bays": ["Bay", "random_bay"],
    "premarshalling.files": ["read_bay"],
    "premarshalling.puzzle": ["Premarshalling"],
    "premarshalling.solving": ["premarshal", "train_premarshal"],
    "running": ["run"],
    "training": ["train"],
    "tree.learning": ["train_search"],
    "tree.puzzle": ["Guide", "Puzzle"],
    "tree.strategies": ["Plan", "search"],
}

__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__

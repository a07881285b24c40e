"""Independent set on Barabási-Albert graphs, with the clique rows of Gasse et al. 2019."""

from dataclasses import dataclass

import numpy as np

from seasoned.families.builder import Builder
from seasoned.families.family import Family, setting, stream
from seasoned.problem import Problem


@dataclass(frozen=True, kw_only=True)
class IndependentSet(Family):
    """Choose the most nodes of a graph with no edge between any two."""

    name = "independent-set"
    nodes: int = setting(500, "Nodes of the graph.", least=2)
    affinity: int = setting(4, "Edges from each new node to earlier ones.")

    def _check(self) -> None:
        self._check_size(2 * self.nodes * self.affinity)
        self._require(self.nodes > self.affinity, f"affinity {self.affinity} needs more nodes than {self.nodes}.")

    def _build(self, index: int, seed: int) -> Problem:
        neighbours = preferential_graph(self.nodes, self.affinity, stream(self.name, seed, index))
        leaders = _clique_leaders(neighbours)
        edges = [
            (a, b) for a, near in enumerate(neighbours) for b in sorted(near) if a < b and leaders[a] != leaders[b]
        ]
        model = Builder()
        pick = model.columns("pick", [self.nodes], 1)
        grouped = np.bincount(leaders)[leaders] > 1
        model.sums("clique", np.array(leaders)[grouped], pick[grouped], upper=1)
        ends = np.array(edges, int).reshape(-1, 2)
        model.rows("edge", [[f"{a}_{b}" for a, b in edges]], (1, pick[ends]), upper=1)
        return model.problem(maximize=True)


def preferential_graph(nodes: int, affinity: int, rng: np.random.Generator) -> list[set[int]]:
    """Each node's neighbours, where a new node joins earlier ones in proportion to their degrees."""
    neighbours: list[set[int]] = [set() for _ in range(nodes)]
    ends: list[int] = []  # A node stands here once for each of its edges.
    for node in range(affinity, nodes):
        targets = set() if ends else set(range(affinity))
        while len(targets) < affinity:
            targets.add(ends[rng.integers(len(ends))])
        for target in sorted(targets):
            neighbours[node].add(target)
            neighbours[target].add(node)
            ends += [node, target]
    return neighbours


def _clique_leaders(neighbours: list[set[int]]) -> list[int]:
    """A greedy partition into cliques, busiest nodes first, as the first member of each node's clique."""

    def busiest(node: int) -> tuple[int, int]:
        return -len(neighbours[node]), node

    leaders = [-1] * len(neighbours)
    for leader in sorted(range(len(neighbours)), key=busiest):
        clique: set[int] = set()
        if leaders[leader] < 0:
            for node in [leader, *sorted(neighbours[leader], key=busiest)]:
                if leaders[node] < 0 and clique <= neighbours[node]:
                    clique.add(node)
                    leaders[node] = leader
    return leaders

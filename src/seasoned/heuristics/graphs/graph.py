"""An undirected graph, as its edges were given and as lists of neighbours."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seasoned.errors import InputError
from seasoned.problem import Floats, Ints

MAX_VERTICES = 10_000_000
LARGEST = 1e100  # Of any number, so that squares and sums stay finite.


class Links(NamedTuple):
    """Vertex `v` has the neighbours `heads[starts[v] : starts[v + 1]]`. Each edge stands once from each end."""

    starts: Ints
    heads: Ints
    weights: Floats

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def degrees(self) -> Ints:
        return np.diff(self.starts)

    @property
    def tails(self) -> Ints:
        return np.repeat(np.arange(self.size), self.degrees)

    def weighted(self, weights: ArrayLike) -> Links:
        """The same links with other weights, or with one for all."""
        return self._replace(weights=np.full(len(self.heads), weights, float))

    def sums(self, values: NDArray[Any]) -> Floats:
        """For each vertex, the sum of the values on its links."""
        return np.bincount(self.tails, values, self.size).astype(float)


class Graph:
    """An undirected graph on the vertices 0 to `size - 1`, with an edge between each tail and its head.

    `weights` are the edges' and `costs` the vertices': one number each, or one for all. `labels` name the vertices in
    an answer. `as_graph` makes one from other forms.
    """

    def __init__(
        self,
        size: int,
        tails: ArrayLike,
        heads: ArrayLike,
        weights: ArrayLike = 1.0,
        costs: ArrayLike = 1.0,
        labels: Sequence[Any] | None = None,
    ) -> None:
        if not 0 <= size <= MAX_VERTICES:
            raise InputError(f"The graph has {size:,} vertices, and the limit is {MAX_VERTICES:,}. Split it.")
        try:
            ends = np.array([tails, heads]).reshape(2, -1)
            self.weights, self.costs = np.full(ends.shape[1], weights, float), np.full(size, costs, float)
        except (ValueError, TypeError) as error:
            raise InputError(f"The graph's arrays do not fit ({error}). Give one number an edge or vertex.") from None
        if ends.size and not (ends.dtype.kind in "iu" and ends.min() >= 0 and ends.max() < size):
            raise InputError(f"An edge ends outside the graph. Number the vertices from 0 to {size - 1}.")
        if not (np.abs(np.append(self.weights, self.costs)) < LARGEST).all():
            raise InputError("The graph has a weight that is missing or not finite. Give it a number.")
        self.size, (self.tails, self.heads) = int(size), ends.astype(np.intp)
        self.labels = range(size) if labels is None else labels
        if len(self.labels) != size:
            raise InputError(f"The graph has {size} vertices and {len(self.labels)} labels. Give one a vertex.")

    @cached_property
    def links(self) -> Links:
        """Loops are left out and parallel edges add up, but where all edges stand in both directions, they are one."""
        proper = self.tails != self.heads
        tails, heads, weights = self.tails[proper], self.heads[proper], self.weights[proper]
        pairs, places = np.unique(np.append(tails * self.size + heads, heads * self.size + tails), return_inverse=True)
        forth, back = (np.bincount(half, weights, len(pairs)).astype(float) for half in places.reshape(2, -1))
        starts = np.searchsorted(pairs, np.arange(self.size + 1) * self.size)
        mirrored = np.allclose(forth, back, 1e-6, 0)  # A computed matrix is often symmetric only up to rounding.
        return Links(starts, pairs % max(self.size, 1), (forth + back) / (2 if mirrored else 1))

    def named(self, vertices: Ints) -> list[Any]:
        """The labels of these vertices."""
        return [self.labels[vertex] for vertex in vertices.tolist()]

    def among(self, vertices: Ints) -> Graph:
        """These vertices, numbered in this order, and the edges between them."""
        places = np.full(self.size, -1)
        places[vertices] = np.arange(len(vertices))
        tails, heads = places[self.tails], places[self.heads]
        kept = (tails >= 0) & (heads >= 0)
        return Graph(len(vertices), tails[kept], heads[kept], self.weights[kept], self.costs[vertices])

    def piece(self, size: int, rng: np.random.Generator) -> Graph:
        """At most `size` vertices, grown from a random one along random edges."""
        if self.size <= size:
            return self
        starts, heads, weights = self.links
        found: set[int] = set()
        frontier: list[int] = []
        while len(found) < size:
            vertex = frontier.pop(rng.integers(len(frontier))) if frontier else int(rng.integers(self.size))
            if vertex not in found:
                found.add(vertex)
                frontier += heads[starts[vertex] : starts[vertex + 1]].tolist()
        # Only their own links are read, so that a piece of a huge graph costs no more than any other.
        vertices = np.array(sorted(found))
        own = np.concatenate([np.arange(starts[vertex], starts[vertex + 1]) for vertex in sorted(found)])
        own = own[np.isin(heads[own], vertices)]
        ends = vertices.searchsorted([starts.searchsorted(own, "right") - 1, heads[own]])
        return Graph(size, ends[0], ends[1], weights[own], self.costs[vertices])


def preferential(size: int, rng: np.random.Generator, affinity: int = 4) -> Graph:
    """A Barabási-Albert graph, in which each new vertex joins `affinity` earlier ones."""
    from seasoned.families.independent_set import preferential_graph

    around = preferential_graph(size, min(affinity, size - 1), rng)
    return Graph(size, *np.array([(a, b) for a, near in enumerate(around) for b in near if a < b]).T)

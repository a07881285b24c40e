"""Edge-weighting search for covers, after NuMVC (Cai, Su, Luo and Sattar, 2013), with costs on the vertices.

It keeps its set cheaper than the best cover, and raises the weight of each edge that stays uncovered.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seasoned.heuristics.budget import Budget
from seasoned.heuristics.compiling import inlined, inner, kernel
from seasoned.heuristics.graphs.graph import Links
from seasoned.problem import Floats, Ints, Mask

SLICE = 1000  # Steps.
TOLERANCE = 1e-9
BARE, STEP = range(2)


class _State(NamedTuple):
    starts: Ints
    heads: Ints
    twins: Ints  # The link in the other direction.
    weights: Floats
    costs: Floats
    stakes: Floats  # The weight of the edges that a vertex alone covers, or would.
    ages: Ints  # The step of its last move, or that negated while none of its neighbours has moved since it left.
    inside: Mask
    best: Mask
    bare: Ints  # The uncovered edges, by their lower link,
    places: Ints  # and where each stands there.
    counts: Ints


def weigh_edges(links: Links, costs: Floats, inside: Mask, budget: Budget, rng: np.random.Generator) -> Mask:
    size, count = links.size, len(links.heads)
    twins, stakes = np.argsort(links.heads * size + links.tails), links.sums(1.0 - inside[links.heads])
    ages, bare, places, counts = (np.zeros(length, np.intp) for length in (size, count, count, 2))
    graph = links.starts, links.heads, twins, np.ones(count), costs
    state = _State(*graph, stakes, ages, inside.copy(), inside.copy(), bare, places, counts)
    excess = 0.0
    for _ in budget.slices(min(500 * size, 1e8 / (size + 5 * count / size)) / SLICE):
        excess = _search(state, excess, rng.integers(1 << 62, size=SLICE))
    return state.best


@inner
def _move(s: _State, vertex: int) -> float:
    """Add the vertex or remove it, and return the change in cost."""
    s.inside[vertex] = joins = not s.inside[vertex]
    sign = 1 if joins else -1
    s.ages[vertex] = sign * s.counts[STEP]
    for link in range(s.starts[vertex], s.starts[vertex + 1]):
        other = s.heads[link]
        s.stakes[other] -= sign * s.weights[link]
        if not s.inside[other]:
            edge, s.ages[other] = min(link, s.twins[link]), abs(s.ages[other])
            s.counts[BARE] -= sign
            if joins:
                last = s.bare[s.counts[BARE]]
                s.bare[s.places[edge]], s.places[last] = last, s.places[edge]
            else:
                s.bare[s.counts[BARE] - 1], s.places[edge] = edge, s.counts[BARE] - 1
    return sign * s.costs[vertex]


@inlined
def _goes_first(s: _State, a: int, b: int, sign: int) -> bool:
    """Whether `a` has more at stake for its cost than `b` (less, with a sign of -1), or as much and is older."""
    lead = sign * (s.stakes[a] * s.costs[b] - s.stakes[b] * s.costs[a])
    return lead > 0 or (lead == 0 and s.ages[a] < s.ages[b])


@kernel
def _search(s: _State, excess: float, draws: Ints) -> float:
    """Make a step for each draw. `excess` is the set's cost less the best cover's, and is returned as it then is."""
    for draw in draws:
        s.counts[STEP] += 1
        added = -1
        if s.counts[BARE]:
            link = s.bare[draw % s.counts[BARE]]
            added, other = s.heads[link], s.heads[s.twins[link]]
            if s.ages[added] < 0 or (s.ages[other] >= 0 and _goes_first(s, other, added, 1)):
                added = other
            excess += _move(s, added)
        while True:
            if not s.counts[BARE] and excess < -TOLERANCE:
                excess = 0.0
                for vertex in range(len(s.best)):
                    s.best[vertex] = s.inside[vertex]
            if excess < -TOLERANCE:
                break
            least = added
            for vertex in range(len(s.inside)):
                if s.inside[vertex] and vertex != added and (least == added or _goes_first(s, vertex, least, -1)):
                    least = vertex
            if least < 0 or not s.inside[least]:
                break
            excess += _move(s, least)
        for place in range(s.counts[BARE]):
            for end in (s.bare[place], s.twins[s.bare[place]]):
                s.weights[end] += 1
                s.stakes[s.heads[end]] += 1
    return excess

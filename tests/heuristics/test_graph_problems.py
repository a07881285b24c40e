from itertools import combinations, permutations, product
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import cdist

from seasoned import InputError, SolverError, heuristics
from seasoned.heuristics import Graph, budget
from seasoned.heuristics.graphs.graph import preferential
from seasoned.heuristics.graphs.sources import as_cities
from seasoned.heuristics.problems import cover_search, tsp, vertex_cover


@st.composite
def small_graphs(draw):
    """Empty, disconnected and weighted ones, with loops and with free vertices."""
    graph, size = nx.Graph(), draw(st.integers(0, 8))
    graph.add_nodes_from((f"v{vertex}", {"weight": draw(st.sampled_from([1, 1, 0, 2.5, 7]))}) for vertex in range(size))
    ends = st.sampled_from(list(graph)) if size else st.nothing()
    graph.add_weighted_edges_from(draw(st.lists(st.tuples(ends, ends, st.integers(-3, 9)), max_size=2 * size)))
    return graph


def subsets(graph):
    return [
        {node for node, kept in zip(graph, mask, strict=True) if kept} for mask in product((0, 1), repeat=len(graph))
    ]


def length(matrix, tour):
    return sum(matrix[a, b] for a, b in zip(tour, np.roll(tour, 1), strict=True))


@settings(max_examples=40)
@given(small_graphs())
def test_covers_are_the_cheapest(graph):
    costs = {frozenset(chosen): sum(graph.nodes[node]["weight"] for node in chosen) for chosen in subsets(graph)}
    covers = {chosen: cost for chosen, cost in costs.items() if all({u, v} & chosen for u, v in graph.edges)}
    for options in ({"search": False}, {"search": False, "method": "classical"}, {}):
        answer = heuristics.run("vertex-cover", graph, **options)
        assert answer.objective == covers[frozenset(answer.solution)]
    assert answer.objective == min(covers.values())


@settings(max_examples=40)
@given(small_graphs())
def test_cuts_are_the_heaviest(graph):
    for options in ({"search": False}, {"search": False, "method": "classical"}, {}):
        answer = heuristics.run("max-cut", graph, **options)
        assert answer.objective == nx.cut_size(graph, answer.solution, weight="weight")
    assert answer.objective == max(nx.cut_size(graph, side, weight="weight") for side in subsets(graph))


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 6)), min_size=3, max_size=7))
def test_tours_are_the_shortest(points):
    matrix = cdist(points, points)
    for source, method, search in product((points, matrix), ("attention", "classical", "greedy"), (False, True)):
        answer = heuristics.run("tsp", source, method=method, search=search)
        assert sorted(answer.solution) == list(range(len(points))) and answer.solution[0] == 0
        assert answer.objective == pytest.approx(length(matrix, answer.solution))
    assert answer.objective == pytest.approx(
        min(length(matrix, (0, *rest)) for rest in permutations(range(1, len(points))))
    )


@pytest.mark.parametrize("method", ["greedy", "attention", "classical"])
@pytest.mark.parametrize(("points", "total"), [([], 0), ([(1, 2)], 0), ([(0, 0), (3, 4)], 10), ([(1, 1)] * 9, 0)])
def test_tours_of_hardly_any_cities(method, points, total):
    answer = heuristics.run("tsp", points, method=method)
    assert (answer.objective, sorted(answer.solution)) == (total, list(range(len(points))))


def test_a_shuffled_grid_gets_its_known_optimum():
    points = np.random.default_rng(0).permutation(list(product(range(14), repeat=2)))
    assert heuristics.run("tsp", points).objective == 196


def test_a_large_tour_is_near_the_mean_optimum():
    size = tsp.SKELETON_FROM + 1000
    assert heuristics.run("tsp", np.random.default_rng(0).random((size, 2))).objective < 1.03 * 0.716 * size**0.5


def test_a_tour_keeps_to_the_edges_of_a_sparse_graph():
    graph = nx.dodecahedral_graph()
    tour = heuristics.run("tsp", graph).solution
    assert all(graph.has_edge(a, b) for a, b in zip(tour, np.roll(tour, 1), strict=True))
    with pytest.raises(InputError, match="No tour along the graph's edges"):
        heuristics.run("tsp", nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(3)))


@pytest.mark.parametrize("small", [0, 1000])
@pytest.mark.parametrize("weighted", [False, True])
def test_both_cover_searches_match_a_mip(monkeypatch, small, weighted):
    monkeypatch.setattr(cover_search, "SMALL", small)
    graph, rng = nx.gnm_random_graph(60, 150, seed=1), np.random.default_rng(0)
    costs = rng.integers(1, 20, 60) if weighted else np.ones(60)
    nx.set_node_attributes(graph, dict(enumerate(costs)), "weight")
    best = milp(costs, constraints=LinearConstraint(nx.incidence_matrix(graph).T, 1), integrality=1, bounds=(0, 1))
    assert heuristics.run("vertex-cover", graph).objective == pytest.approx(best.fun)


def test_the_cover_of_a_large_bipartite_graph_is_near_its_matching():
    graph = nx.bipartite.gnmk_random_graph(3000, 3000, 6000, seed=0)
    matching = len(nx.bipartite.maximum_matching(graph, range(3000))) // 2
    assert matching <= heuristics.run("vertex-cover", graph).objective <= 1.002 * matching


@pytest.mark.parametrize(
    ("problem", "method", "within"),
    [
        ("vertex-cover", "greedy", 1.01),
        ("max-cut", "greedy", 1.025),
        ("tsp", "greedy", 1.07),
        ("tsp", "attention", 1.05),
    ],
)
def test_the_shipped_policies_are_good_alone(problem, method, within):
    rng, ratios = np.random.default_rng(5), []
    for _ in range(8):
        instance = rng.random((50, 2)) if problem == "tsp" else preferential(50, rng)
        alone, best = (heuristics.run(problem, instance, method=method, search=on).objective for on in (False, True))
        ratios.append(max(alone / best, best / alone))
    assert np.mean(ratios) < within


@pytest.mark.parametrize("problem", ["vertex-cover", "max-cut", "tsp"])
def test_a_seed_gives_the_same_answer_again(problem):
    rng = np.random.default_rng(0)
    instance = rng.random((30, 2)) if problem == "tsp" else preferential(30, rng)
    assert heuristics.run(problem, instance, seed=3).solution == heuristics.run(problem, instance, seed=3).solution


@pytest.mark.parametrize(("started", "ends"), [(0, 100), (-1000, 25)])
def test_a_budget_ends_at_its_limit_but_leaves_a_late_start_some_time(monkeypatch, started, ends):
    clock = [0.0]
    monkeypatch.setattr(budget, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    for spent in budget.Budget(started, 100).slices(3):
        assert 0 <= spent < 1
        clock[0] += 1
    assert ends - 3 <= clock[0] <= ends + 1


def test_the_checks_refuse_infeasible_solutions():
    with pytest.raises(SolverError, match="misses an edge"):
        vertex_cover.objective(Graph(3, [0, 1], [1, 2]), np.array([0]))
    with pytest.raises(SolverError, match="each city once"):
        tsp.objective(as_cities(list(combinations(range(4), 2))), np.array([0, 1, 2, 3, 4, 4]))


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        ("clique", {}, "Choose from tsp"),
        ("max-cut", {"method": "attention"}, "No method 'attention' fits"),
        ("max-cut", {"time_limit": 0}, "positive"),
        ("max-cut", {"policy": heuristics.shipped("tsp")}, "trained for tsp"),
    ],
)
def test_wrong_arguments_are_refused(problem, options, message):
    with pytest.raises(InputError, match=message):
        heuristics.run(problem, [(0, 1)], **options)

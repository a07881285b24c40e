import gzip
import math
import re
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse

from seasoned import InputError, heuristics
from seasoned.heuristics import Graph, as_graph
from seasoned.heuristics.graphs.sources import as_cities

EDGES = {(1, 2): 1.5, (2, 3): -2, (1, 4): 3}
FILES = {
    "dimacs.clq": "c a, note\np edge 4 3\ne 1 2 1.5\nc more\ne 2 3 -2\ne 1 4 3\n",
    "upper.COL": "\ufeffP EDGE 4 3\r\n\r\nE 1 2 1.5\r\nE 2 3 -2\r\n E\t1 4 3",
    "arcs.gr": "p sp 4 6\na 1 2 1.5\na 2 1 1.5\na 2 3 -2\na 3 2 -2\na 1 4 3\na 4 1 3\n",
    "pace.gr": "p td 4 3\n1 2 1.5\n2 3 -2\n1 4 3\n",
    "counted.mc": "4 3 \n1 2 1.5\n2 3 -2\n1 4 3e0\n",
    "market.mtx": "%%MatrixMarket matrix coordinate real symmetric\n%\n4 4 3\n2 1 1.5\n3 2 -2\n4 1 3\n",
    "plain.txt": "# a note\n1 2 1.5 # another\n\n2 3 -2\n1 4 3\n",
    "titled.txt": "My graph\nfrom to weight\n1 2 1.5\n2 3 -2\n1.0 4.0 3\n",
    "parallel.txt": "1 2 1\n2 1 0.5\n2 3 -2\n1 4 3\n",
    "networkx.edgelist": "1 2 {'weight': 1.5}\n2 3 {'hue': 'red', 'weight': -2}\n1 4 {'weight': np.float64(3.0)}\n",
    "bare.csv": "1,2,1.5\n2,3,-2\n1,4,3\n",
    "bare-german.csv": "1;2;1,5\n2;3;-2\n1;4;3\n",
    "tabs-german.txt": "1\t2\t1,5\n2\t3\t-2,0\n1\t4\t3\n",
    "bare-noted.csv": "# roads\r\n,,\r\n1,2,1.5\r\n2,3,-2\r\n1,4,3\r\n",
    "units.csv": "From,To,Distance (km)\n1,2,1.5\n2,3,-2\n1,4,3\n",
    "cost-first.csv": "from,to,cost,weight\n1,2,9,1.5\n2,3,9,-2\n1,4,9,3\n",
    "german.csv": "Exported today\n\nWeight;Source;Target\n1,5;1;2\n-2;2;3\n3;1;4\n",
}


def edges_of(graph):
    links, labels = graph.links, graph.labels
    triples = zip(links.tails, links.heads, links.weights, strict=True)
    return {(labels[u], labels[v]): weight for u, v, weight in triples if labels[u] < labels[v]}


def written(folder, text, name="graph.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_graph(tmp_path, name):
    assert edges_of(as_graph(written(tmp_path, FILES[name], name))) == EDGES


def test_objects_and_their_writers_give_the_same_graph(tmp_path):
    graph = nx.empty_graph(5)
    graph.add_weighted_edges_from(triples := [(u, v, weight) for (u, v), weight in EDGES.items()])
    matrix = nx.to_scipy_sparse_array(graph)
    nx.write_edgelist(graph, tmp_path / "graph.edges")
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "graph.csv")
    (tmp_path / "graph.clq.gz").write_bytes(gzip.compress(FILES["dimacs.clq"].encode()))
    matrices = [matrix, scipy.sparse.triu(matrix), scipy.sparse.csr_matrix(matrix), matrix.toarray()]
    matrices.append(matrix.toarray().tolist())
    others = [graph, graph.to_directed(), triples, np.array(triples), nx.to_pandas_edgelist(graph)]
    for source in [*matrices, *others, *tmp_path.iterdir()]:
        assert edges_of(as_graph(source)) == EDGES


@pytest.mark.parametrize(
    ("text", "cover"),
    [
        ("", []),
        ("# nothing\n", []),
        ("p edge 5 0\n", []),
        ("5 0\n", []),
        ("2 5\n2 1\n", [2]),
        ("10 70\n70 5\n", [70]),
        ("4 2\n0 1\n1 3\n", [1]),
        ("4 2\n1 2\n2 3\n", [2]),
        ("source target\nann bo\nbo cy\n", ["bo"]),
        ("Who knows whom\nsource target\nann bo\nbo cy\n", ["bo"]),
        ("a start\nstart end\nstart b\n", ["start"]),
        ("Java C#\nC# C # a note\n", ["C#"]),
        ("007 1\n007 2\n7 1\n7 2\n007 3\n7 4\n", ["007", 7]),
        ("007 001\n007 002\n007 003\n", [7]),
        ("9007199254740993 1\n9007199254740993 2\n", [9007199254740993]),
        ("p edge 3 2\nn 2 5\ne 1 2\ne 2 3\n", [1, 3]),
        ("p edge 3 2\ne 1 1\ne 1 2\n", [1]),
    ],
)
def test_solutions_are_numbered_as_in_the_file(tmp_path, text, cover):
    assert heuristics.run("vertex-cover", written(tmp_path, text)).solution == cover


def test_a_matrix_that_is_symmetric_up_to_rounding_counts_each_edge_once():
    matrix = 0.3 * (1 - np.eye(4))
    matrix[0, 1] = 0.1 + 0.2
    assert heuristics.run("max-cut", matrix).objective == pytest.approx(1.2)


@pytest.mark.parametrize(
    ("rows", "cut"),
    [([[0, 1, 1], [1, 0, 1], [1, 1, 0]], 2), ([[1, 2], [2, 3]], 2), ([[1, 2, 3], [2, 3, 1], [3, 1, 2]], 5)],
)
def test_a_small_square_reads_alike_as_lists_and_as_an_array(rows, cut):
    assert heuristics.run("max-cut", rows).objective == heuristics.run("max-cut", np.array(rows)).objective == cut


@pytest.mark.parametrize(("name", "text"), [("lost.tsp", ""), ("lost.clq", ""), ("lost.tsp", " \r\n")])
def test_an_empty_file_of_a_format_with_a_header_is_refused(tmp_path, name, text):
    with pytest.raises(InputError, match=f"{name}: the file is empty"):
        as_graph(written(tmp_path, text, name))


def tsplib(metric, section, size=3, form=""):
    keyword = "EDGE_WEIGHT_SECTION" if form else "NODE_COORD_SECTION"
    header = f"NAME: t\nTYPE : TSP\nDIMENSION: {size}\nEDGE_WEIGHT_TYPE : {metric}\n"
    return f"{header}{f'EDGE_WEIGHT_FORMAT: {form}' if form else ''}\n{keyword}\n{section}\nEOF\n"


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("p edge 3 2\ne 1 2\ne 2 4\n", 3, "vertex 4 is not a whole number from 1 to 3"),
        ("p edge 3 2\ne 0 2\ne 2 3\n", 2, "vertex 0"),
        ("p edge 3 2\ne 1 2\ne 2\n", 3, "fields"),
        ("p edge 3 2\ne 1 2\nx 2 3\n", 3, "begins with x"),
        ("c\np edge 3 3\ne 1 2\ne 2 3\n", 2, "3 edges are declared, and the file has 2"),
        ("p edge 3\ne 1 2\n", 1, "p edge VERTICES EDGES"),
        ("p edge 2 1\ne 1 2\np edge 2 1\n", 3, "second line p"),
        ("p edge 99999999999 1\ne 1 2\n", 1, "number of vertices"),
        ("e 1 2\ne 2 3\n", 1, "e is not the number of a vertex"),
        ("3 2\n1 2 1\n2 3 nan\n", 3, "nan is not a finite number"),
        ("3 3\n1 2 1\n2 3 1\n", 1, "3 edges are declared"),
        ("4 6\n1 2\n2 3\n3 4\n", 1, "6 edges are declared"),
        ("1 2\n2 x\n3 4\n", 2, "x is not the number of a vertex"),
        ("1 2\n2 3.5\n3 4\n", 2, "3.5"),
        ("weight source target\n5 1 2\n7 2 3\n", 1, "columns are not two vertices"),
        ("boy girl\nann bo\nbo cy\n", 1, "may be a header or an edge"),
        ("boy girl strength\nann bo 1\nbo cy 2\n", 1, "may be a header or an edge"),
        ("My friends\nsource target\nann bo\n", 1, "may be a header or an edge"),
        ("1 2 {'weight': 1}\n2 3 {'weight': 2\n3 4 {}\n", 2, "fields"),
        ("1 2 1\n2 3\n3 4 1\n", 2, "fields"),
        ("1\t2\t900\n2\t3\t1,500\n3\t4\t1\n", 2, "fields"),
        ("1 2 1\n2 3 0,5\n3 4 1\n", 2, "fields"),
        (tsplib("EUC_2D", "1 0 0\n2 1 x\n3 2 2"), 8, "x is not a finite number"),
        (tsplib("EUC_2D", "1 0 0\n2 1\n3 2 2"), 8, "fields"),
        (tsplib("EUC_2D", "1 0 0\ntwo 1 1\n3 2 2"), 8, "TWO"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1\n2 2 2"), 9, "city 2 is listed twice"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1"), 6, "2 cities, and DIMENSION asks for 3"),
        (tsplib("EUC_2D", "1 0 0\n2 1 1\n3 2 2\nFIXED_EDGES_SECTION\n1 2\n-1"), 10, "FIXED_EDGES_SECTION"),
        (tsplib("XRAY1", "1 0 0"), 4, "XRAY1 is not supported"),
        (tsplib("EUC_2D", "1 0 0").replace(": TSP", ": ATSP"), 2, "ATSP is not supported"),
        (tsplib("EXPLICIT", "1 2", form="UPPER_ROW"), 6, "2 distances, and DIMENSION asks for 3"),
        (tsplib("EXPLICIT", "0 1 2\n1 0 3\n2 4 0", form="FULL_MATRIX"), 8, "other direction"),
    ],
)
def test_a_malformed_file_is_refused_with_its_line(tmp_path, text, line, cause):
    with pytest.raises(InputError, match=rf"graph\.txt, line {line}: .*{re.escape(cause)}"):
        as_graph(written(tmp_path, text))


@pytest.mark.parametrize(
    ("problem", "source", "cause"),
    [
        ("max-cut", "nowhere.txt", "nowhere.txt: cannot be read"),
        ("max-cut", 7, "no graph"),
        ("max-cut", pd.DataFrame({"x": [1, 2, 3], "y": [2, 3, 1]}), "hold points"),
        ("max-cut", [(1, 2, 3, 4)], "no graph"),
        ("max-cut", [(1, 2, math.nan)], "not finite"),
        ("max-cut", scipy.sparse.eye_array(2, 3), "shape"),
        ("max-cut", pd.DataFrame({"source": [1], "target": [2], "flow": [3]}), "flow may be the edges' weight"),
        ("max-cut", pd.DataFrame({"from": [1], "to": [2], "cost": [3], "length": [4]}), "cost or length may be"),
        ("max-cut", pd.DataFrame({"source": [1, 2], "target": [2, None]}), "target is missing"),
        ("vertex-cover", Graph(2, [0], [1], costs=[1, -1]), "Vertex 1 has a negative weight"),
        ("tsp", [(0, 0), (1, math.inf), (2, 2)], "not finite"),
        ("tsp", np.arange(16).reshape(4, 4), "from 0 to 1 is 1, and back 4"),
        ("tsp", np.ones((9, 5)), "neither points nor"),
    ],
)
def test_other_faults_are_named(problem, source, cause):
    with pytest.raises(InputError, match=cause):
        heuristics.run(problem, source)


def geographic(p, q):
    (a, b), (c, d) = ([3.141592 * (int(x) + 5 * (x - int(x)) / 3) / 180 for x in city] for city in (p, q))
    q1, q2, q3 = math.cos(b - d), math.cos(a - c), math.cos(a + c)
    return int(6378.388 * math.acos(0.5 * ((1 + q1) * q2 - (1 - q1) * q3)) + 1)


def pseudo_euclidean(p, q):
    exact = math.dist(p, q) / math.sqrt(10)
    return int(exact + 0.5) + (int(exact + 0.5) < exact)


FORMULAS = {
    **dict.fromkeys(["EUC_2D", "EUC_3D"], lambda p, q: int(math.dist(p, q) + 0.5)),
    **dict.fromkeys(["MAN_2D", "MAN_3D"], lambda p, q: int(abs(p - q).sum() + 0.5)),
    **dict.fromkeys(["MAX_2D", "MAX_3D"], lambda p, q: int(abs(p - q).max() + 0.5)),
    "CEIL_2D": lambda p, q: math.ceil(math.dist(p, q)),
    "ATT": pseudo_euclidean,
    "GEO": geographic,
}


@pytest.mark.parametrize("metric", FORMULAS)
def test_each_distance_follows_its_definition(tmp_path, metric):
    points = np.random.default_rng(0).uniform(-80, 80, (25, 2 + metric.endswith("3D"))).round(3)
    section = "\n".join(f"{city + 1} {' '.join(map(str, point))}" for city, point in enumerate(points))
    path, formula = written(tmp_path, tsplib(metric, section, 25)), FORMULAS[metric]
    truth = {(a + 1, b + 1): formula(points[a], points[b]) for a, b in combinations(range(25), 2)}
    assert edges_of(as_graph(path)) == truth
    cities = as_cities(path)
    everything = np.sort(cities.between(*np.ogrid[:25, :25]))
    assert np.abs(cities.nearest(4)[1] - everything[:, 1:5]).max() <= 1  # Rounding may swap near ties.
    answer = heuristics.run("tsp", path, search=False)
    legs = zip(answer.solution, np.roll(answer.solution, 1), strict=True)
    assert answer.objective == sum(truth[min(leg), max(leg)] for leg in legs)


@pytest.mark.parametrize(
    ("form", "numbers"),
    {
        "FULL_MATRIX": "99 12 13 14 12 99 23 24\n13 23 99 34 14 24 34 99",
        "UPPER_ROW": "12 13 14 23 24 34",
        "LOWER_ROW": "12 13 23 14 24 34",
        "UPPER_COL": "12 13 23 14 24 34",
        "LOWER_COL": "12 13 14 23 24 34",
        "UPPER_DIAG_ROW": "0 12 13 14 0 23 24 0 34 0",
        "LOWER_DIAG_ROW": "0 12 0 13 23 0 14 24 34 0\nDISPLAY_DATA_SECTION\n1 0 0",
        "UPPER_DIAG_COL": "0 12 0 13 23 0 14 24 34 0",
        "LOWER_DIAG_COL": "0 12 13 14 0 23 24 0 34 0",
    }.items(),
)
def test_each_layout_of_a_matrix(tmp_path, form, numbers):
    graph = as_graph(written(tmp_path, tsplib("EXPLICIT", numbers, 4, form).lower()))
    assert edges_of(graph) == {(a, b): 10 * a + b for a, b in combinations(range(1, 5), 2)}


def test_a_tour_from_a_table_of_points_or_a_list_of_distances(tmp_path):
    answer = heuristics.run("tsp", written(tmp_path, "City,X,Y\nA a,0,0\nB,3,4\nC,3,0\nD,0,4\n", "stops.csv"))
    assert answer.objective == 14 and answer.solution[::2] == ["A a", "B"]
    assert as_cities(written(tmp_path, "X,Y,City\n0,0,A\n3,4,B\n", "stops.csv")).labels == ["A", "B"]
    assert heuristics.run("tsp", [(1, 2, 5), (2, 3, 6), (1, 3, 7)]).objective == 18


@pytest.mark.parametrize(
    ("text", "tour"),
    [
        ("0 0\n3 4\n3 0\n0 4\n", [1, 2]),
        ("-1.5,0\n1.5,4\n1.5,0\n-1.5,4\n", [1, 2]),
        ("4\n0 0\n3 4\n3 0\n0 4\n", [1, 2]),
        ("0 0 0\n1 3 4\n2 3 0\n3 0 4\n", [0, 1]),
        ("Our stops\n\nName Y X\nA 0 0\nB 3 4\nC 3 0\nD 0 4\n", ["A", "B"]),
        ("1 3 3\n3 2 4\n2 4 3\n4 1 4\n1 2 5\n", [1, 2]),
    ],
)
def test_a_tour_from_a_plain_list(tmp_path, text, tour):
    answer = heuristics.run("tsp", written(tmp_path, text), method="classical")
    assert answer.objective == 14 and answer.solution[::2] == tour


def test_pairs_that_may_be_points_or_edges_need_a_header_or_a_telling_name(tmp_path):
    pairs = "1 2\n2 3\n3 4\n4 1\n"
    with pytest.raises(InputError, match="line 1: these pairs may be points or edges"):
        heuristics.run("tsp", written(tmp_path, pairs))
    assert heuristics.run("tsp", written(tmp_path, "source target\n" + pairs)).objective == 4
    assert heuristics.run("tsp", written(tmp_path, pairs, "ring.edges")).objective == 4
    assert heuristics.run("tsp", written(tmp_path, "x y\n" + pairs)).objective == pytest.approx(8**0.5 + 2 * 10**0.5)


def test_a_first_edge_below_a_header_is_not_taken_for_the_counts(tmp_path):
    assert heuristics.run("max-cut", written(tmp_path, "source target\n4 3\n1 2\n2 3\n1 4\n")).objective == 4


def test_a_table_names_its_vertices_as_a_list_does(tmp_path):
    graph = as_graph(written(tmp_path, "source,target\n007,7\n7,hub\n8,7\n9,7\n", "edges.csv"))
    assert graph.labels == ["007", 7, "hub", 8, 9] and graph.links.degrees.tolist() == [1, 4, 1, 1, 1]


def test_a_piece_is_a_connected_subgraph_with_its_weights():
    whole = nx.grid_2d_graph(9, 9)
    nx.set_node_attributes(whole, {(x, y): 9 * x + y for x, y in whole}, "weight")
    nx.set_edge_attributes(whole, {(u, v): sum(u + v) for u, v in whole.edges}, "weight")
    piece = as_graph(whole).piece(20, np.random.default_rng(0))
    piece.labels = [divmod(int(cost), 9) for cost in piece.costs]
    part = whole.subgraph(piece.labels)
    assert len(part) == 20 and nx.is_connected(part) and edges_of(piece) == edges_of(as_graph(part))

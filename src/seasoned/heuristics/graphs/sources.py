"""A graph or cities from whatever the user holds."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.heuristics.graphs.cities import EXACT, MATRIX, Cities, check_matrix_size
from seasoned.heuristics.graphs.edge_files import parse_list
from seasoned.heuristics.graphs.edge_tables import from_table
from seasoned.heuristics.graphs.graph import Graph
from seasoned.heuristics.graphs.point_files import could_carry_a_tour
from seasoned.heuristics.graphs.tsplib import TSPLIB, parse_tsplib
from seasoned.problem.files.streams import FormatError, chunks, extensions, reading

TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
EDGE_LISTS = (".edges", ".edgelist", ".el")
LISTS = (*EDGE_LISTS, ".txt")  # An empty one is an empty graph. In other formats it is a lost file.
FORMATS = (*LISTS, ".tsp", ".clq", ".col", ".dimacs", ".gr", ".mc", ".mtx")  # What is looked for in a zip archive.
# The start of a CSV file without a header: any empty rows and comments, and then a row of numbers.
BARE_NUMBERS = re.compile(rb"(\xef\xbb\xbf)?(([,; \t]*|#[^\r\n]*)[\r\n])*+[ \t]*-?\d[-+\d.,;eE \t]*([\r\n]|\Z)")
MAX_MEBIBYTES = 1024
SORTS = "Give a path, a NetworkX graph, a matrix, a list of edges, or for a tour an array of points"


@contextmanager
def naming(source: Any) -> Iterator[None]:
    """Have each refusal begin with the file, if the source is one."""
    try:
        yield
    except InputError as error:
        if not isinstance(source, str | os.PathLike) or str(error).startswith(str(source)):
            raise
        raise InputError(f"{source}: {error}") from None


def as_graph(source: Any) -> Graph:
    """Read a `Graph` from a file, a NetworkX graph, a matrix, a table, or edges `(u, v)` or `(u, v, weight)`.

    Its vertices are numbered from 0, and its `labels` are their names in the source.
    """
    with naming(source):
        return _graph_of(_interpreted(source))


def _graph_of(found: Any) -> Graph:
    if isinstance(found, Graph):
        return found
    if isinstance(found, Cities):
        if found.metric == EXACT:
            raise InputError("The columns x and y hold points, as for a tour. Call an edge's ends source and target.")
        check_matrix_size(found.size)
        tails, heads = np.triu_indices(found.size, 1)
        return Graph(found.size, found.given[tails], found.given[heads], found.between(tails, heads), 1, found.labels)
    try:
        if _is_square(found) and (matrix := np.asarray(found)).dtype.kind in "biuf" and _is_matrix(matrix):
            tails, heads = np.argwhere(matrix).T
            return Graph(len(matrix), tails, heads, matrix[tails, heads])
        edges = found.tolist() if isinstance(found, np.ndarray) else found
        return _numbered({}, [(u, v, w) for u, v, w in ((*edge, 1) if len(edge) == 2 else edge for edge in edges)])
    except (TypeError, ValueError) as error:
        raise InputError(f"This {type(found).__name__} is no graph ({error}). {SORTS}.") from None


def as_cities(source: Any) -> Cities:
    """As `as_graph`, with weights for distances, but rows of two or three numbers are points."""
    found = _interpreted(source, for_tour=True)
    if isinstance(found, Cities):
        return found
    if isinstance(found, Graph):
        return _distances(found)
    try:
        array = np.array(found, float)
    except (TypeError, ValueError):
        return _distances(_graph_of(found))
    if array.ndim == 2 and _is_matrix(array):
        np.fill_diagonal(array, 0)
        return Cities(array, MATRIX)
    if array.size and (array.ndim != 2 or array.shape[1] > 3):
        raise InputError(f"An array of shape {array.shape} holds neither points nor all their distances. {SORTS}.")
    if array.ndim == 2 and array.shape[1] == 3 and could_carry_a_tour(array[:, :2]):
        return _distances(_graph_of(found))
    return Cities(array, EXACT)


def _interpreted(source: Any, *, for_tour: bool = False) -> Any:
    """A Graph or Cities where the type tells which, and otherwise the source itself."""
    if isinstance(source, str | os.PathLike):
        return _read(source, for_tour)
    if hasattr(source, "nodes") and hasattr(source, "edges"):
        return _numbered(dict(source.nodes(data="weight", default=1)), source.edges(data="weight", default=1))
    if hasattr(source, "tocoo"):
        if source.shape != (source.shape[0],) * 2:
            raise InputError(f"The matrix has shape {source.shape}. Give one row and one column a vertex.")
        matrix = source.tocoo()
        return Graph(matrix.shape[0], *(part[matrix.data != 0] for part in (matrix.row, matrix.col, matrix.data)))
    return from_table(source) if hasattr(source, "columns") else source


def _read(path: str | os.PathLike[str], for_tour: bool) -> Graph | Cities:
    with reading(path):
        if Path(path).suffix.lower() in TABLES:
            with Path(path).open("rb") as file:
                if not BARE_NUMBERS.match(file.read(4096)):
                    return from_table(path)
        form = extensions(path, FORMATS)[0]
        content = b"".join(chunks(path, FORMATS, MAX_MEBIBYTES)) if Path(path).stat().st_size else b""
        if form not in LISTS and (not content or content.isspace()):
            raise FormatError(0, "the file is empty", "Copy the whole file")
        if TSPLIB.search(content, 0, 1 << 16):
            return parse_tsplib(content)
        return parse_list(content, is_edges=form in EDGE_LISTS, for_tour=for_tour)


def _numbered(costs: dict[Any, Any], edges: Any) -> Graph:
    numbers = {label: number for number, label in enumerate(costs)}
    rows = [(numbers.setdefault(u, len(numbers)), numbers.setdefault(v, len(numbers)), w) for u, v, w in edges]
    tails, heads, weights = ([row[column] for row in rows] for column in range(3))
    return Graph(len(numbers), tails, heads, weights, list(costs.values()) or 1, list(numbers))


def _is_square(rows: Any) -> bool:
    """Tuples are edges, however many there are."""
    return isinstance(rows, np.ndarray) or (
        isinstance(rows, list) and all(isinstance(row, list) and len(row) == len(rows) for row in rows)
    )


def _is_matrix(array: np.ndarray) -> bool:
    """A square of two or three rows may as well be edges or points, which seldom mirror about a plain diagonal."""
    if array.shape != (len(array),) * 2:
        return False
    diagonal = array.diagonal()
    is_plain = (diagonal == diagonal[:1]).all() or np.isin(diagonal, (0, 1)).all()
    return bool(len(array) > 3 or (is_plain and np.allclose(array, array.T, 1e-6, 0)))


def _distances(graph: Graph) -> Cities:
    """A missing edge costs more than any tour without one."""
    check_matrix_size(graph.size)
    barrier = graph.size * graph.weights.max(initial=0) + 1
    matrix = np.full((graph.size,) * 2, barrier)
    np.minimum.at(matrix, (graph.tails, graph.heads), graph.weights)
    matrix = np.where(matrix == barrier, matrix.T, matrix)
    np.fill_diagonal(matrix, 0)
    return Cities(matrix, MATRIX, graph.labels, barrier)

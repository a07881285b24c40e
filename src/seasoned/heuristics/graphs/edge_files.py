"""Graph files with an edge a line: DIMACS, Matrix Market, and plain lists with or without a line of counts."""

from __future__ import annotations

import logging
import re

import numpy as np

from seasoned.heuristics.graphs.cities import Cities
from seasoned.heuristics.graphs.edge_tables import HEADS, TAILS, WEIGHTS
from seasoned.heuristics.graphs.fields import columns, finite, numbered, refuse_any, whole
from seasoned.heuristics.graphs.graph import MAX_VERTICES, Graph
from seasoned.heuristics.graphs.point_files import bare_points, points_under
from seasoned.problem import Floats, Ints
from seasoned.problem.files.numerals import number, numbers
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Text, decoded, distinct, strings

logger = logging.getLogger("seasoned")

DIMACS = re.compile(rb"(?im)^[ \t]*p[ \t]+(edges?|col|clq|graph|sp|td|tw|vc)\b")
NETWORKX_DATA, NETWORKX_WEIGHT = re.compile(rb"\{.*"), re.compile(rb"'weight': (?:np\.\w+\()?([^,)}]+)")
COMMENTS = [re.compile(mark + rb"(?<![A-Za-z].).*") for mark in (b"#", b"%")]  # C# is a name.
# Beside a semicolon; or after a tab, unless it may mark thousands.
DECIMAL_COMMA = re.compile(rb"; *-?\d+,\d|,\d+; *-?\d|\t *-?\d+,(?!\d{3}\b)\d")
EDGE = "two vertices and, on all lines or none, a weight such as 2.5"
MOST_EDGES, MOST_TITLE_LINES, MOST_COLUMNS = 2**40, 100, 50


def parse_list(content: bytes, *, is_edges: bool, for_tour: bool) -> Graph | Cities:
    """`is_edges` says that the file's name shows a list of edges. Otherwise a tour may be given as points."""
    is_market, is_dimacs = content[:14].lower() == b"%%matrixmarket", b"p" in content.lower() and DIMACS.search(content)
    if b"{" in content:
        content = NETWORKX_DATA.sub(_networkx_weight, content)
    for comment in COMMENTS:
        content = comment.sub(b"", content)
    has_decimal_commas = b"," in content and (b";" in content or b"\t" in content) and DECIMAL_COMMA.search(content)
    text = Text(content.replace(b",", b"." if has_decimal_commas else b" ").replace(b";", b" "), 1)
    lines: Ints = np.flatnonzero(text.counts)
    if is_dimacs:
        return _dimacs(text, lines)
    if is_market:
        return _matrix_market(text, lines)
    header, lines = _below_titles(text, lines)
    if not len(lines):
        return Graph(0, [], [])
    if "x" in header and "y" in header:
        return points_under(text, lines, header)
    if text.counts[lines[0]] == 2 and _begins_with_counts(text, lines, has_header=bool(header)):
        return _counted(text, text.heads[lines[0]], columns(text, lines[1:], (2, 3), EDGE), None)
    is_edges = is_edges or bool(header)
    if for_tour and not is_edges and (cities := bare_points(text, lines)):
        return cities
    return _listed(text, columns(text, lines, (2, 3), EDGE), may_have_header=not is_edges)


def _networkx_weight(data: re.Match[bytes]) -> bytes:
    if b"}" not in data[0]:
        return data[0]
    return found[1] if (found := NETWORKX_WEIGHT.search(data[0])) else b"1"


def _dimacs(text: Text, lines: Ints) -> Graph:
    lines = lines[text.initials[text.heads[lines]] | 32 != ord("c")]
    firsts = text.heads[lines]
    letters = np.where(text.lengths[firsts] == 1, text.initials[firsts] | 32, 0)
    is_problem, is_vertex, is_edge = (np.isin(letters, list(kinds)) for kinds in (b"p", b"nv", b"ea"))
    is_bare = text.initials[firsts] - ord("0") < 10  # The PACE challenges leave the letter out.
    refuse_any(text, firsts, ~(is_problem | is_vertex | is_edge | is_bare), "no line of DIMACS begins with {}")
    refuse_any(text, firsts, is_problem & (is_problem.cumsum() > 1), "this is a second line p", "Keep one graph a file")
    counts = columns(text, lines[is_problem], (2,), "p edge VERTICES EDGES", 2)[0]
    edges = is_edge | is_bare
    graph = _counted(text, counts[0], columns(text, lines[edges], (2, 3), f"e, {EDGE}", is_edge[edges].astype(int)), 1)
    weighted = columns(text, lines[is_vertex], (2,), "n VERTEX WEIGHT", 1)
    graph.costs[whole(text, weighted[:, 0], 1, graph.size, "vertex") - 1] = finite(text, weighted[:, 1])
    return graph


def _matrix_market(text: Text, lines: Ints) -> Graph:
    if not len(lines):
        raise FormatError(0, "no matrix follows the first line", "Copy the whole file")
    counts = columns(text, lines[:1], (3,), "rows, columns and entries")[0]
    size = whole(text, counts[:2], 0, MAX_VERTICES, "the size")
    refuse_any(text, counts[:2], size != size[0], "the matrix is not square", "Give one row and column a vertex")
    return _counted(text, counts[1], columns(text, lines[1:], (2, 3), EDGE), 1)


def _below_titles(text: Text, lines: Ints) -> tuple[list[str], Ints]:
    """A header that names edges or points, if there is one, and the lines below it or below the titles of numbers."""
    top = [_names_on(text, line) for line in lines[: MOST_TITLE_LINES + 1]]
    titles = next((at for at, names in enumerate(top) if any(map(_is_number, names[:2]))), len(top))
    # Where the vertices have names, only its length tells a title from an edge, and u and v are likely names.
    of_numbers = 2 * np.count_nonzero(text.initials[text.heads[lines]] - ord("0") < 10) >= len(lines)
    for place, names in enumerate(top[:titles]):
        is_edges = len(names) > 1 and names[0] in TAILS and names[1] in HEADS and (of_numbers or names[0] != "u")
        below = top[place + 1] if place + 1 < len(top) else []
        if is_edges or ({"x", "y"} <= {*names} and sum(map(_is_number, below)) > 1):
            return names, lines[place + 1 :]
        if not of_numbers and len(names) == text.counts[lines[-1]]:
            break
    if not of_numbers:
        return [], lines
    for line, names in zip(lines[:titles], top, strict=False):
        if len(names) == text.counts[lines[-1]] <= 3:
            if names[0] in WEIGHTS or (len(names) == 3 and names[2] in HEADS):
                remedy = "Save the table as CSV, where columns are read by name"
                raise FormatError(line + 1, "these columns are not two vertices and a weight", remedy)
            logger.info("Line %d is read as a title.", line + 1)
    return [], lines[titles:]


def _names_on(text: Text, line: int) -> list[str]:
    words = text.heads[line] + np.arange(min(text.counts[line], MOST_COLUMNS))
    return [decoded(text.word(word)).lower().strip('"') for word in words]


def _is_number(name: str) -> bool:
    return bool(np.isfinite(number(name.encode(), fortran=False)))


def _begins_with_counts(text: Text, lines: Ints, *, has_header: bool) -> bool:
    """Whether a first line of two words gives the numbers of vertices and of edges, and is no edge itself."""
    size, count = numbers(text, text.heads[lines[0]] + np.arange(2))
    if len(lines) > 1 and np.median(text.counts[lines[1:]]) > 2:
        return True
    if has_header:
        return False
    others = numbers(text, np.arange(text.heads[lines[0]] + 2, len(text.starts)))
    highest = np.nan_to_num(others).max(initial=0)
    if count == len(lines) - 1 and highest <= size <= MAX_VERTICES:
        if 0 < count <= size:
            logger.info("Line %d is read as the numbers of vertices and edges.", lines[0] + 1)
        return True
    # A second number far above all vertices is a count, in a file with a wrong vertex or cut short.
    is_count = max(size, highest) + 1 < count <= min(size, MAX_VERTICES) * (size - 1) / 2
    return is_count and (count == len(lines) - 1 or highest <= size)


def _weights(text: Text, edges: Ints) -> Floats | int:
    return finite(text, edges[:, 2]) if edges.shape[1] == 3 else 1


def _counted(text: Text, counts: int, edges: Ints, first: int | None) -> Graph:
    """Word `counts` and the next declare the vertices and the edges. Without a `first` number, that may be 0 or 1."""
    size = int(whole(text, np.array([counts]), 0, MAX_VERTICES, "the number of vertices")[0])
    count = int(whole(text, np.array([counts + 1]), 0, MOST_EDGES, "the number of edges")[0])
    if first is None:
        used = numbers(text, edges[:, :2].ravel())
        first = int(0 not in used or size in used)
    ends = whole(text, edges[:, :2], first, first + size - 1, "vertex") - first
    graph = Graph(size, ends[:, 0], ends[:, 1], _weights(text, edges), labels=range(first, first + size))
    if count != len(edges) and not 2 * count == len(edges) == len(graph.links.heads):
        cause = f"{count} edges are declared, and the file has {len(edges)}"
        raise FormatError(text.line_of(counts), cause, "Copy the whole file, or correct the number")
    return graph


def _listed(text: Text, edges: Ints, *, may_have_header: bool) -> Graph:
    """The vertices are those that the edges name, by numbers or by words."""
    words = edges[:, :2].ravel()
    values = numbers(text, words, fortran=False)
    if np.isfinite(values).mean() >= 0.5:
        wrong = ~((values >= 0) & (values == np.floor(values)))
        remedy = "Give all vertices whole numbers or names, or put `x y` above a list of points"
        refuse_any(text, words, wrong, "{} is not the number of a vertex", remedy)
    is_padded = (text.initials[words] == ord("0")) & (values > 0)
    ends: Ints
    if (values < 2**53).all() and not is_padded.any():
        used, ends = np.unique(values.astype(np.int64), return_inverse=True)
        labels = used.tolist()
    else:
        names, ends = distinct(text.words(words))
        labels, places = numbered(strings(names))
        ends = places[ends]
    stands_apart = len(edges) > 1 and np.isnan(values[:2]).all() and not np.isin(ends[2:], ends[:2]).any()
    if may_have_header and stands_apart and not np.isfinite(numbers(text, edges[0, 2:])).any():
        cause = "this line may be a header or an edge, since its names stand nowhere else"
        raise FormatError(text.line_of(words[0]), cause, "Put `source target` in its place, or above it")
    return Graph(len(labels), ends[::2], ends[1::2], _weights(text, edges), labels=labels)

"""Lists of the points that a tour visits, and how they are told from lists of edges."""

from __future__ import annotations

import logging

import numpy as np

from seasoned.heuristics.graphs.cities import EXACT, Cities
from seasoned.heuristics.graphs.fields import columns, finite, numbered, refuse_any
from seasoned.problem import Floats, Ints
from seasoned.problem.files.numerals import numbers
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Text, strings

logger = logging.getLogger("seasoned")

AXES = ("x", "y", "z")


def could_carry_a_tour(ends: Floats) -> bool:
    """Whether two columns are edges: whole numbers, with no loop, that each stand twice or more. Points seldom are."""
    vertices, degrees = np.unique(ends, return_counts=True)
    return bool(len(vertices) > 2 and degrees.min() > 1 and (ends == ends.round()).all() and np.diff(ends).all())


def points_under(text: Text, lines: Ints, header: list[str]) -> Cities:
    """The columns that the header calls x, y and z. If the first is another, it names the cities."""
    words = columns(text, lines, (len(header),), " ".join(header))
    points = finite(text, words[:, [header.index(axis) for axis in AXES if axis in header]])
    if header[0] in AXES:
        return Cities(points, EXACT, range(1, len(lines) + 1))
    labels, places = numbered(strings(text.words(words[:, 0])))
    refuse_any(text, words[:, 0], places != np.arange(len(lines)), "city {} is listed twice", "Give each its own name")
    return Cities(points, EXACT, labels)


def bare_points(text: Text, lines: Ints) -> Cities | None:
    """Lines of `x y` or `number x y` with no header, perhaps below their count. None for what can only be edges."""
    first = text.heads[lines[:1]]
    if text.counts[lines[0]] == 1 and len(lines) > 1:
        refuse_any(text, first, numbers(text, first) != len(lines) - 1, f"{len(lines) - 1} cities follow, not {{}}")
        lines = lines[1:]
    words = columns(text, lines, (2, 3), "a city's coordinates, or two vertices and a distance")
    values, pairs = numbers(text, words.ravel()).reshape(words.shape), words.shape[1] == 2
    may_be_edges = could_carry_a_tour(values[:, :2])
    if pairs and may_be_edges:
        remedy = "Put the line `x y` or `source target` above them"
        raise FormatError(lines[0] + 1, "these pairs may be points or edges", remedy)
    is_counting = values[0, 0] in (0, 1) and (np.diff(values[:, 0]) == 1).all()
    if may_be_edges or not (np.isfinite(values).any() if pairs else is_counting):
        return None
    header = ["x", "y"] if pairs else ["number", "x", "y"]
    logger.info("The lines are read as points: %s.", " ".join(header))
    return points_under(text, lines, header)

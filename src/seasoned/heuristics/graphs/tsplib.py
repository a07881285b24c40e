"""Symmetric instances in the format of TSPLIB (Reinelt, 1991)."""

from __future__ import annotations

import re
from collections.abc import Collection
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from seasoned.heuristics.graphs import cities
from seasoned.heuristics.graphs.cities import Cities
from seasoned.heuristics.graphs.fields import columns, finite, refuse_any, whole
from seasoned.heuristics.graphs.graph import MAX_VERTICES
from seasoned.problem import Floats, Ints
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Text, shown

TSPLIB = re.compile(rb"(?im)^[ \t]*(DIMENSION[ \t]*:|EDGE_WEIGHT_(TYPE|SECTION)|NODE_COORD_SECTION)")
METRICS = {
    "EUC_2D": cities.EUCLIDEAN,
    "EUC_3D": cities.EUCLIDEAN,
    "CEIL_2D": cities.CEILING,
    "ATT": cities.PSEUDO_EUCLIDEAN,
    "MAN_2D": cities.MANHATTAN,
    "MAN_3D": cities.MANHATTAN,
    "MAX_2D": cities.MAXIMUM,
    "MAX_3D": cities.MAXIMUM,
    "GEO": cities.GEOGRAPHIC,
    "EXPLICIT": cities.MATRIX,
}
# A triangle by columns is the other one by rows.
TRIANGLES = {
    f"{part}{diagonal}_{way}": (np.triu_indices, offset)
    if (part == "UPPER") == (way == "ROW")
    else (np.tril_indices, -offset)
    for part in ("UPPER", "LOWER")
    for diagonal, offset in (("", 1), ("_DIAG", 0))
    for way in ("ROW", "COL")
}
SECTIONS = ("NODE_COORD_SECTION", "EDGE_WEIGHT_SECTION", "DISPLAY_DATA_SECTION", "EOF")
MOST_KEYWORDS = 1000
PI = 3.141592  # As the format defines it.


class _Entry(NamedTuple):
    """A keyword's word, and the lines of numbers below it."""

    word: int
    lines: Ints


def parse_tsplib(content: bytes) -> Cities:
    text = Text(content.replace(b":", b" "), 1)
    entries = _entries(text)

    def entry(keyword: str) -> _Entry:
        if keyword not in entries:
            raise FormatError(0, f"it has no {keyword}", "Add it, or copy the whole file")
        return entries[keyword]

    def value(keyword: str) -> int:
        word = entry(keyword).word
        if text.counts[text.line_of(word) - 1] < 2:
            raise FormatError(text.line_of(word), f"{keyword} has no value", "Add it")
        return word + 1

    def choice(keyword: str, allowed: Collection[str]) -> str:
        if (name := shown(text.word(word := value(keyword))).upper()) not in allowed:
            raise FormatError(text.line_of(word), f"{keyword} {name} is not supported", f"Use {', '.join(allowed)}")
        return name

    if "TYPE" in entries:
        choice("TYPE", ["TSP"])
    size = int(whole(text, np.array([value("DIMENSION")]), 0, MAX_VERTICES, "DIMENSION")[0])
    metric = choice("EDGE_WEIGHT_TYPE", METRICS)
    if metric == "EXPLICIT":
        form = choice("EDGE_WEIGHT_FORMAT", ["FULL_MATRIX", *TRIANGLES])
        return Cities(_matrix(text, entry("EDGE_WEIGHT_SECTION"), size, form), cities.MATRIX, range(1, size + 1))
    section, axes = entry("NODE_COORD_SECTION"), 3 if metric.endswith("3D") else 2
    words = columns(text, section.lines, (1 + axes,), f"a city's number and its {axes} coordinates")
    _check_count(text, section, len(words), size, "cities")
    labels, points = whole(text, words[:, 0], 0, 2**53, "city"), finite(text, words[:, 1:])
    repeated = np.ones(size, bool)
    repeated[np.unique(labels, return_index=True)[1]] = False
    refuse_any(text, words[:, 0], repeated, "city {} is listed twice", "Give each its own number")
    return Cities(_on_sphere(points) if metric == "GEO" else points, METRICS[metric], labels.tolist())


def _entries(text: Text) -> dict[str, _Entry]:
    lines = np.flatnonzero(text.counts)
    initials = text.initials[text.heads[lines]]
    lines, initials = lines[initials != ord("#")], initials[initials != ord("#")]
    keyed = np.flatnonzero((initials | 32) - ord("a") < 26)
    entries: dict[str, _Entry] = {}
    for number, (place, end) in enumerate(pairwise(np.append(keyed, len(lines)))):
        word = text.heads[lines[place]]
        keyword, in_data = shown(text.word(word)).upper(), not entries.keys().isdisjoint(SECTIONS)
        if keyword not in SECTIONS and (keyword.endswith("_SECTION") or (in_data and "_" not in keyword)):
            raise FormatError(lines[place] + 1, f"{keyword} is not supported here", "Correct the line, or remove it")
        if keyword in entries and keyword != "COMMENT":
            raise FormatError(lines[place] + 1, f"{keyword} stands twice", "Keep one")
        if keyword == "EOF":
            break
        if number == MOST_KEYWORDS:
            raise FormatError(lines[place] + 1, f"over {MOST_KEYWORDS} lines hold keywords", "Remove the comments")
        entries[keyword] = _Entry(word, lines[place + 1 : end])
    return entries


def _check_count(text: Text, section: _Entry, found: int, wanted: int, things: str) -> None:
    if found != wanted:
        cause = f"this section has {found} {things}, and DIMENSION asks for {wanted}"
        raise FormatError(text.line_of(section.word), cause, "Copy the whole file, or correct DIMENSION")


def _matrix(text: Text, section: _Entry, size: int, form: str) -> Floats:
    cities.check_matrix_size(size)
    words = np.flatnonzero(np.isin(np.arange(len(text.counts)), section.lines).repeat(text.counts))
    values = finite(text, words)
    if form == "FULL_MATRIX":
        _check_count(text, section, len(values), size * size, "distances")
        matrix = values.reshape(size, size)
        cause = "{} is not the distance in the other direction"
        refuse_any(text, words, (matrix != matrix.T).ravel(), cause, "Make the matrix symmetric")
    else:
        triangle, offset = TRIANGLES[form]
        _check_count(text, section, len(values), size * (size + 1) // 2 - size * abs(offset), "distances")
        matrix, (rows, others) = np.zeros((size, size)), triangle(size, offset)
        matrix[rows, others] = matrix[others, rows] = values
    np.fill_diagonal(matrix, 0)
    return matrix


def _on_sphere(points: Floats) -> Floats:
    """Latitudes and longitudes, each written as degrees.minutes, as unit vectors."""
    degrees = np.trunc(points)
    latitude, longitude = (PI * (degrees + 5 * (points - degrees) / 3) / 180).T
    return np.column_stack(
        [np.cos(latitude) * np.cos(longitude), np.cos(latitude) * np.sin(longitude), np.sin(latitude)]
    )

"""Each tree as a table or a decision diagram over the intervals of its inputs (Bonfietti, Lombardi and Milano 2015)."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.inputs import Inputs
from seasoned.embedding.leaves import Leaves
from seasoned.embedding.sheet import Sheet
from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import Diagram, Table
from seasoned.problem import Ints, Mask

MOST_TUPLES = 5_000_000  # Over all trees. A tree's table is the product of its inputs' intervals.


def tabulate(sheet: Sheet, inputs: Inputs, leaves: Leaves, values: Ints, encoding: str) -> Affine:
    """The sum over the trees of the reached leaf's row of `values`."""
    feature_of = {switch: cells.feature for cells in leaves.cells for switch in cells.switches.tolist()}
    feature_of |= {switch: feature for switch, (feature, _) in leaves.subsets.items()}
    parts, room = [Affine.of_constants(values[~leaves.conditional].sum(axis=0))], MOST_TUPLES
    for tree in np.unique(leaves.trees[leaves.conditional]):
        first, last = np.searchsorted(leaves.trees, [tree, tree + 1])
        own = slice(*np.searchsorted(leaves.leaf, [first, last]))
        switches, features = leaves.switch[own], np.array([feature_of[each] for each in leaves.switch[own].tolist()])
        intervals, allowed = [], []
        for feature in np.unique(features).tolist():
            asked = features == feature
            interval, goes_left = _intervals(inputs, leaves, feature, switches[asked])
            fits = np.ones((last - first, goes_left.shape[1]), bool)
            np.logical_and.at(fits, leaves.leaf[own][asked] - first, goes_left == leaves.left[own][asked, None])
            intervals.append(interval)
            allowed.append(fits)
        sizes = np.array([fits.shape[1] for fits in allowed])
        columns = sheet.define("interval", Affine.stack(intervals), step=1).columns
        sheet.lower[columns], sheet.upper[columns] = 0, sizes - 1
        distinct, outcomes = np.unique(values[first:last], axis=0, return_inverse=True)
        results = _results(sheet, np.column_stack([np.arange(len(distinct)), distinct]))
        scope = np.append(columns, results.columns[0])
        if encoding == "diagram":
            sheet.logic.append(Diagram(scope, *_diagram(allowed, outcomes)))
        elif (room := room - math.prod(sizes.tolist())) >= 0:
            sheet.logic.append(Table(scope, _table(allowed, outcomes)))
        else:
            raise InputError(f"These trees' tables have over {MOST_TUPLES:,} rows. Use the encoding 'diagram'.")
        parts.append(results[1:])
    return Affine.stack(parts).sum(np.tile(np.arange(values.shape[1]), len(parts)), values.shape[1])


def _intervals(inputs: Inputs, leaves: Leaves, feature: int, switches: Ints) -> tuple[Affine, Mask]:
    """The number of the interval or category in which an input lies; and for each switch, those that go left."""
    if feature in inputs.categories:
        return inputs.values[feature], np.array([leaves.subsets[switch][1] for switch in switches.tolist()])
    cuts, places = np.unique(switches, return_inverse=True)
    return (1 - Affine.of_columns(cuts)).sum(), np.arange(len(cuts) + 1) <= places[:, None]


def _results(sheet: Sheet, rows: Ints) -> Affine:
    """Columns that hold one of these rows. Only a solver fills them in."""
    results = sheet.columns("result", rows.min(axis=0), rows.max(axis=0), lambda _: np.nan, integer=True)
    sheet.logic.append(Table(results.columns, rows))
    return results


def _table(allowed: list[Mask], outcomes: Ints) -> Ints:
    grid = np.zeros([fits.shape[1] for fits in allowed], int)
    for leaf, outcome in enumerate(outcomes):
        grid[np.ix_(*(fits[leaf] for fits in allowed))] = outcome
    return np.column_stack([*np.indices(grid.shape).reshape(len(allowed), -1), grid.ravel()])


def _diagram(allowed: list[Mask], outcomes: Ints) -> tuple[list[tuple[int, int, int]], int]:
    """The arcs and the sink of the reduced diagram: nodes with the same arcs out are one node."""
    layers = [[frozenset(np.flatnonzero(column).tolist()) for column in fits.T] for fits in allowed]
    nodes: dict[tuple[tuple[int, int], ...], int] = {(): 0}

    @cache
    def node(depth: int, alive: frozenset[int]) -> int:
        if depth == len(layers):
            arcs: tuple[tuple[int, int], ...] = ((int(outcomes[min(alive)]), 0),)
        else:
            arcs = tuple((value, node(depth + 1, alive & fit)) for value, fit in enumerate(layers[depth]))
        return nodes.setdefault(arcs, len(nodes))

    root = node(0, frozenset(range(len(outcomes))))  # The last node to be numbered.
    return [(root - tail, value, root - head) for arcs, tail in nodes.items() for value, head in arcs], root

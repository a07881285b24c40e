"""What is left of an ensemble inside a box."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from seasoned.embedding.direct.compiling import allocating, kernel
from seasoned.problem import Floats, Ints, Mask


class Cuts(NamedTuple):
    """The distinct tests of all trees, ordered by feature and threshold."""

    feature: Ints
    last: Floats  # The last value that goes left. For a categorical feature, the row of `subsets`.
    after: Floats  # The first value that goes right.
    subsets: Mask
    levels: Ints  # Of each feature.
    starts: Ints  # Each feature's first column.


class Forest(NamedTuple):
    """Splits, each after its children. The split 0 stands for every leaf, and its value is the constant."""

    cut: Ints
    children: Ints
    values: Floats  # What going left, and going right, adds to the sum.
    prices: Floats  # The multipliers of those two edges.
    roots: Ints

    @property
    def nbytes(self) -> int:
        return sum(part.nbytes for part in self) // 2  # Two nodes share it.


@kernel
def restrict(cuts: Cuts, cut: int, right: bool, low: Floats, high: Floats) -> None:
    """Narrow the box to one side of the cut."""
    column, levels = cuts.starts[cuts.feature[cut]], cuts.levels[cuts.feature[cut]]
    for code in range(levels):
        if cuts.subsets[int(cuts.last[cut]), code] == right:
            high[column + code] = 0
    if levels == 0 and right:
        low[column] = max(low[column], cuts.after[cut])
    elif levels == 0:
        high[column] = min(high[column], cuts.last[cut])


@kernel
def contracted(cuts: Cuts, forest: Forest, low: Floats, high: Floats) -> Forest:
    """The forest without the splits that the box decides or cannot reach."""
    feature, last, after, subsets, levels, starts = cuts
    cut, children, values, prices, roots = forest
    ways, kept = np.zeros(len(cut), np.int32), 1  # A bit each for left and right. Until those are known, 4 is reached.
    for root in roots:
        ways[root] = 4
    for split in range(len(cut) - 1, 0, -1):
        if ways[split]:
            test = cut[split]
            column, count = starts[feature[test]], levels[feature[test]]
            way = 0 if count else (low[column] <= last[test]) + 2 * (high[column] >= after[test])
            for code in range(count):
                way |= (high[column + code] > 0) * (1 if subsets[int(last[test]), code] else 2)
            ways[split], kept = way, kept + (way == 3)
            ways[children[split, 0]], ways[children[split, 1]] = 4 * (way & 1), 2 * (way & 2)
    new = Forest(
        np.zeros(kept, np.int32), np.zeros((kept, 2), np.int32), np.zeros((kept, 2)), np.zeros((kept, 2)), roots.copy()
    )
    place, passed, kept = np.zeros(len(cut), np.int32), np.zeros(len(cut)), 1
    for split in range(1, len(cut)):
        if ways[split] == 3:
            for side in range(2):
                new.children[kept, side], new.prices[kept, side] = place[children[split, side]], prices[split, side]
                new.values[kept, side] = values[split, side] + passed[children[split, side]]
            new.cut[kept], place[split], kept = cut[split], kept, kept + 1
        elif ways[split]:
            child = children[split, ways[split] - 1]
            place[split], passed[split] = place[child], values[split, ways[split] - 1] + passed[child]
    new.values[0, 0], kept = values[0, 0], 0
    for root in roots:
        new.values[0, 0] += passed[root]
        if place[root]:
            new.roots[kept], kept = place[root], kept + 1
    return Forest(new.cut, new.children, new.values, new.prices, new.roots[:kept])


class Cells(NamedTuple):
    """The pieces into which a forest cuts each feature: the intervals of a number, or the categories left."""

    first: Ints  # Of each feature, and then the number of cells.
    column: Ints
    low: Floats
    high: Floats
    cut: Ints  # The cut at a cell's lower end.
    feature: Ints  # Of each split.
    border: Ints  # For each split, the first cell to its right; or for a categorical one, `~` its row of the subsets.


@allocating
def cells_of(cuts: Cuts, forest: Forest, low: Floats, high: Floats) -> Cells:
    splits, size = len(forest.cut), len(forest.cut) + len(low)
    first, border = np.zeros(len(cuts.levels) + 1, np.int32), np.zeros(len(cuts.feature), np.int32)
    places, ends, by_split = np.zeros((2, size), np.int32), np.zeros((2, size)), np.zeros((2, splits), np.int32)
    cells = Cells(first, places[0], ends[0], ends[1], places[1], by_split[0], by_split[1])
    for split in range(1, splits):
        border[forest.cut[split]] = 1
    count = cut = 0
    for feature in range(len(cuts.levels)):
        start, levels = cuts.starts[feature], cuts.levels[feature]
        for column in range(start, start + max(levels, 1)):
            if not levels or high[column] > 0:
                cells.column[count], cells.high[count] = column, high[column]
                cells.low[count], count = 1.0 if levels else low[column], count + 1
        while cut < len(border) and cuts.feature[cut] == feature:
            if levels:
                border[cut] = ~int(cuts.last[cut])
            elif border[cut]:
                cells.high[count - 1], cells.low[count], cells.high[count] = (
                    cuts.last[cut],
                    cuts.after[cut],
                    high[start],
                )
                cells.column[count], cells.cut[count], border[cut], count = start, cut, count, count + 1
            cut += 1
        first[feature + 1] = count
    for split in range(1, splits):
        cells.feature[split], cells.border[split] = cuts.feature[forest.cut[split]], border[forest.cut[split]]
    return cells

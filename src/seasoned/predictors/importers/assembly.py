"""Joins a framework's trees into one ensemble on the raw inputs, with every comparison exact."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from seasoned.errors import InputError
from seasoned.predictors.importers.frame import Column, Frame, at_most
from seasoned.predictors.trees import TreeEnsemble


@dataclass(frozen=True)
class Tree:
    """Nodes in any order but with the root first. A sample goes left when `column <= threshold`."""

    column: NDArray[Any]  # Negative for a leaf.
    threshold: NDArray[Any]
    left: NDArray[Any]
    right: NDArray[Any]
    value: NDArray[Any]  # A row for each node, added to the scores from `score` on.
    score: int = 0
    listed: Mapping[int, Any] = field(default_factory=dict)  # Nodes that go left on these values of the column instead.
    slopes: NDArray[np.float64] | None = None  # A row for each node, a number for each column.

    @classmethod
    def constant(cls, scores: ArrayLike) -> Tree:
        return cls(np.full(1, -1), np.zeros(1), np.zeros(1, int), np.zeros(1, int), np.reshape(scores, (1, -1)))


def assemble(trees: Sequence[Tree], frame: Frame, *, float32: bool = False) -> TreeEnsemble:
    """The sum of the trees, which compare the frame's columns as they are, or after rounding them to `float32`."""
    sizes = [len(tree.column) for tree in trees]
    starts = np.cumsum([0, *sizes])
    column, threshold, left, right = (
        np.concatenate([getattr(tree, name) for tree in trees]) for name in ("column", "threshold", "left", "right")
    )
    threshold = last_rounded_below(threshold) if float32 else threshold.astype(float)
    children = np.column_stack([left, right]).astype(int) + np.repeat(starts[:-1], sizes)[:, None]
    scores = max(tree.score + tree.value.shape[1] for tree in trees)
    at_most(int(starts[-1]) * scores, "numbers in one array")
    value = np.zeros((starts[-1], scores))
    listed: dict[int, Any] = {}
    for tree, start, end in zip(trees, starts, starts[1:], strict=False):
        value[start:end, tree.score : tree.score + tree.value.shape[1]] = tree.value
        listed |= {start + node: values for node, values in tree.listed.items()}
    slopes = _fold_slopes(trees, starts, value, frame) if any(tree.slopes is not None for tree in trees) else None
    if not np.isfinite(value).all():
        raise InputError("A leaf of this model holds no finite number. Fit it again.")

    subsets = [np.zeros((0, frame.levels.max()), bool)]
    for index, each in enumerate(frame.columns):
        if frame.categories(each):
            nodes, table = np.flatnonzero(column == index), frame.table(each)
            rows = np.zeros((len(nodes), subsets[0].shape[1]), bool)
            rows[:, : len(table)] = table <= threshold[nodes, None]
            for row, node in enumerate(nodes.tolist()):
                if node in listed:
                    rows[row, : len(table)] = np.isin(table, listed[node])
            threshold[nodes] = sum(map(len, subsets)) + np.arange(len(nodes))
            subsets.append(rows)
        elif each.steps:
            nodes = np.flatnonzero(column == index)
            distinct, which = np.unique(threshold[nodes], return_inverse=True)
            falling = bool(np.less(*each(np.array([np.inf, -np.inf]))))
            threshold[nodes] = _last_on_first_side(each, distinct, falling)[which]
            children[nodes] = children[nodes, :: -1 if falling else 1]

    order = _breadth_first(starts[:-1], column >= 0, children)
    place = np.zeros(len(column), np.int32)
    place[order] = np.arange(len(order))
    split = column[order] >= 0
    sources = np.array([*(each.source for each in frame.columns)], np.int32)
    return TreeEnsemble(
        num_features=len(frame.inputs),
        roots=place[starts[:-1]],
        feature=np.where(split, sources[np.maximum(column[order], 0).astype(int)], -1),
        threshold=np.where(split, threshold[order], 0),
        children=place[children[order] * split[:, None]],
        value=np.where(split[:, None], 0, value[order]),
        levels=frame.levels,
        subsets=np.concatenate(subsets),
        slopes=None if slopes is None else slopes[order],
    )


def side_by_side(parts: Sequence[TreeEnsemble]) -> TreeEnsemble:
    """One ensemble with the scores of all, which read the same inputs."""
    nodes = np.cumsum([0, *(len(part.feature) for part in parts)], dtype=np.int32)
    rows = np.cumsum([0, *(len(part.subsets) for part in parts)])
    scores = np.cumsum([0, *(part.num_scores for part in parts)])
    value = np.zeros((nodes[-1], scores[-1]))
    slopes = np.zeros((*value.shape, parts[0].num_features)) if any(p.slopes is not None for p in parts) else None
    for index, part in enumerate(parts):
        block = slice(*nodes[index : index + 2]), slice(*scores[index : index + 2])
        value[block] = part.value
        if slopes is not None and part.slopes is not None:
            slopes[block] = part.slopes
    return replace(
        parts[0],
        roots=np.concatenate([part.roots + start for part, start in zip(parts, nodes, strict=False)]),
        feature=np.concatenate([part.feature for part in parts]),
        threshold=np.concatenate([p.threshold + p.categorical * row for p, row in zip(parts, rows, strict=False)]),
        children=np.concatenate([part.children + start for part, start in zip(parts, nodes, strict=False)]),
        value=value,
        subsets=np.concatenate([part.subsets for part in parts]),
        slopes=slopes,
    )


def last_rounded_below(threshold: NDArray[Any]) -> NDArray[np.float64]:
    """The largest float64 that, rounded to float32, is at most the threshold."""
    with np.errstate(over="ignore"):
        below = threshold.astype(np.float32)
        below = np.where(below > threshold, np.nextafter(below, np.float32(-np.inf)), below)
        middle = below.astype(float) / 2 + np.nextafter(below, np.float32(np.inf)).astype(float) / 2
        return np.where(middle.astype(np.float32) <= below, middle, np.nextafter(middle, -np.inf))


def _last_on_first_side(column: Column, thresholds: NDArray[np.float64], falling: bool) -> NDArray[np.float64]:
    """Bisect the floats themselves, since undoing a scaler by algebra lands a rounding or two away."""

    def numbered(rank: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.copysign(np.abs(rank).view(float), rank)

    high = np.full(len(thresholds), np.inf).view(np.int64)
    low = -high
    for _ in range(64):
        middle = (low >> 1) + (high >> 1) + (low & high & 1)
        first = (column(numbered(middle)) <= thresholds) != falling
        low, high = np.where(first, middle, low), np.where(first, high, middle)
    return numbered(low)


def _fold_slopes(
    trees: Sequence[Tree], starts: NDArray[Any], value: NDArray[np.float64], frame: Frame
) -> NDArray[np.float64]:
    """The slopes of linear leaves on the raw inputs. What scalers add goes into `value`."""
    matrix, offsets = frame.affine()
    numeric = np.repeat(frame.levels == 0, np.maximum(frame.levels, 1))
    at_most(value.size * len(frame.inputs), "numbers in one array")
    slopes = np.zeros((*value.shape, len(frame.inputs)))
    for tree, start, end in zip(trees, starts, starts[1:], strict=False):
        if tree.slopes is not None:
            folded = tree.slopes @ matrix
            if folded[:, ~numeric].any():
                raise InputError("A linear leaf reads an encoded category. Let LightGBM treat it as categorical.")
            slopes[start:end, tree.score][:, frame.levels == 0] = folded[:, numeric]
            value[start:end, tree.score] += tree.slopes @ offsets
    return slopes


def _breadth_first(roots: NDArray[Any], split: NDArray[np.bool_], children: NDArray[Any]) -> NDArray[Any]:
    """The nodes that can be reached, parents first. Pruning leaves others behind."""
    floors, count = [roots], 0
    while len(floor := floors[-1]):
        if (count := count + len(floor)) > len(split):
            raise ValueError("a tree runs in a circle")
        floors.append(children[floor[split[floor]]].ravel())
    return np.concatenate(floors)


def set_bits(words: NDArray[np.uint32]) -> NDArray[np.int64]:
    """The members of a bit set, which is how frameworks list categories."""
    return np.flatnonzero(words[:, None] >> np.arange(32, dtype=np.uint32) & 1)

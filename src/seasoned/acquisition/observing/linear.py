"""Linear rules with weights of their own: equations, and inequalities with or without bad examples."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seasoned.acquisition.language import Ints, Rule, Span
from seasoned.acquisition.language.measures import Total
from seasoned.acquisition.language.scopes import Listed
from seasoned.acquisition.observing.candidates import KINDS, Proposal, Proposals
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.traits import FEW_VALUES, traits

MOST_CELLS, MOST_POINTS = 300, 2000
FEW_CELLS, DRAWS, MOST_PLANES = 30, 4000, 4  # For inequalities without bad examples.
SPARE = 5  # Examples beyond those that it takes to fit an equation.

Term = tuple[int, int | None]  # A cell's value, or whether it holds a mark.


class _Basis:
    """Vectors that are linearly independent."""

    def __init__(self, length: int) -> None:
        self.rows = np.zeros((0, length))

    def add(self, vector: NDArray[np.float64] | Ints) -> bool:
        rest = vector / (np.linalg.norm(vector) + 1e-12)
        for _ in range(2):
            rest = rest - self.rows.T @ (self.rows @ rest)
        if new := np.linalg.norm(rest) > 1e-9:
            self.rows = np.vstack([self.rows, rest / np.linalg.norm(rest)])
        return bool(new)


def _amounts(sample: Sample) -> list[int]:
    """The cells whose values are quantities."""
    return np.flatnonzero(sample.frame.per_cell([array.numeric for array in traits(sample)])).tolist()


def equations(sample: Sample, rules: Sequence[Rule]) -> Proposals:
    """Those that are no sum of what `rules` fix. A lone number may also be a sum of prices, one for each choice."""
    x, frame = sample.x.astype(np.int64), sample.frame
    if frame.size > MOST_CELLS or len(x) <= SPARE:
        return
    known, varying = _Basis(frame.size), np.ptp(x, axis=0) > 0
    for rule in rules:
        for group in rule.scope.groups(frame):
            row = np.bincount(group, getattr(rule.measure, "weights", ()) or None, frame.size)
            if not np.ptp(x @ row):
                known.add(row * varying)
    derived = set()
    for terms, weights, tries in _dependencies(x, [(cell, None) for cell in _amounts(sample)]):
        derived.add(terms[-1][0])
        if known.add(np.bincount([cell for cell, _ in terms], weights, frame.size)):
            yield _equation(x, terms, weights, tries)
    totals = [int(start) for start, array in zip(frame.starts, frame.arrays, strict=False) if array.size == 1]
    if not totals and len(frame.arrays[0].shape) == 1:  # In a plain list, the last number may be the total.
        totals = [frame.size - 1]
    for total in set(totals) - derived:
        choices = [(cell, np.unique(x[:, cell]).tolist()) for cell in range(frame.size) if cell != total]
        marked: list[Term] = [(cell, v) for cell, values in choices if len(values) <= FEW_VALUES for v in values[1:]]
        for terms, weights, tries in _dependencies(x, [*marked, (total, None)]) if len(marked) < len(x) else ():
            if terms[-1][0] == total and len(np.unique(x[:, total])) > FEW_VALUES / 2:
                yield _equation(x, terms, weights, tries)


def _dependencies(x: Ints, terms: Iterable[Term]) -> Iterator[tuple[list[Term], list[int], float]]:
    """Each term that earlier ones determine, with whole weights. The examples that fitting uses up count as tries."""
    basis, free, columns = _Basis(len(x)), [], []
    for cell, mark in terms:
        column = (x[:, cell] if mark is None else x[:, cell] == mark).astype(float)
        if not np.ptp(column):
            continue
        if basis.add(column := column - column.mean()):
            free.append((cell, mark))
            columns.append(column)
        elif len(free) + SPARE < len(x):
            fitted = np.linalg.lstsq(np.transpose(columns), column)[0]
            fractions = [Fraction(weight).limit_denominator(100) for weight in fitted]
            scale = math.lcm(*(fraction.denominator for fraction in fractions))
            used = [(term, int(-f * scale)) for term, f in zip(free, fractions, strict=True) if f]
            if scale <= 1000:
                yield [*(t for t, _ in used), (cell, mark)], [*(w for _, w in used), scale], _tries(len(used))


def _tries(terms: int) -> float:
    return KINDS * math.exp(min(2 * terms, 600))


def _equation(x: Ints, terms: list[Term], weights: list[int], tries: float) -> Proposal:
    cells, marks = zip(*terms[::-1], strict=True)
    measure = Total(tuple(weights[::-1]), marks if any(mark is not None for mark in marks) else ())
    return Proposal(Listed.of([cells]), measure, Span.only(int(measure.value(x[0, list(cells)]))), tries=tries)


def inequalities(sample: Sample, rules: Sequence[Rule]) -> Proposals:
    """Directions in which the examples leave part of their box empty. `rules` grows as these are taken in."""
    cells = _amounts(sample)
    if not 2 <= len(cells) <= min(FEW_CELLS, len(sample.x) / 10):
        return
    good, found = sample.x[:, cells].astype(np.int64), []
    box = sample.rng.integers(sample.x.min(axis=0), sample.x.max(axis=0), (DRAWS, sample.frame.size), endpoint=True)
    for _ in range(MOST_PLANES):
        for rule in rules:
            box = box[~rule.rejects(sample.frame, box)]
        if len(points := box[:, cells]) < DRAWS / 20:
            return
        weights: Any = np.linalg.lstsq(np.cov(points.T), points.mean(axis=0) - good.mean(axis=0))[0]
        for _ in range(3):  # The points that a plane cuts off show where to tilt it, so that it cuts off more.
            outside = points[points @ weights > (good @ weights).max()]
            if len(outside) < DRAWS / 200 or (plane := _plane(good, outside)) is None:
                return
            weights = plane
        weights = _rounded(weights, good, points, 0.97)
        if np.count_nonzero(weights) < 2 or weights.tolist() in found:
            return
        found.append(weights.tolist())
        yield _inequality(cells, weights, None)


def separation(sample: Sample, bad: Ints) -> Proposal | None:
    """An inequality that all good examples obey, and many bad ones break."""
    cells = _amounts(sample)
    if not 2 <= len(cells) <= MOST_CELLS or len(bad) < SPARE:
        return None
    good, bad = sample.x[:, cells].astype(np.int64), bad[:, cells]
    if (plane := _plane(good, bad)) is None:
        return None
    weights = _rounded(plane, good, bad, 1)
    limit, values = (good @ weights).max(), bad @ weights
    if values.max() <= limit:
        return None
    return _inequality(cells, weights, Span(high=int(limit + values[values > limit].min()) // 2))


def _inequality(cells: list[int], weights: Ints, span: Span | None) -> Proposal:
    used = np.flatnonzero(weights)
    measure = Total(tuple(weights[used].tolist()))
    return Proposal(Listed.of([np.array(cells)[used]]), measure, span, tries=_tries(len(used)))


def _plane(good: Ints, bad: Ints) -> NDArray[np.float64] | None:
    """By an LP. Bad points that lie past other planes pull it askew, so they are shed step by step."""
    from scipy.optimize import linprog
    from scipy.sparse import block_array, eye_array

    good, bad, width = good[:MOST_POINTS], bad[:MOST_POINTS], good.shape[1]
    while True:
        points, signs = np.vstack([good, -bad]), np.r_[np.ones(len(good)), -np.ones(len(bad))][:, None]
        slack = -eye_array(len(points), len(bad), k=-len(good))
        costs = np.r_[np.full(2 * width, 1e-3), 0, 0, np.ones(len(bad))]
        solution = linprog(costs, block_array([[points, -points, -signs, signs, slack]]), -np.ones(len(points))).x
        if solution is None:
            return None
        if (missed := solution[-len(bad) :]).max() < 1 or len(bad) < SPARE:
            plane = solution[:width] - solution[width : 2 * width]
            return plane if plane.any() else None
        bad = bad[np.argsort(missed)[: max(np.count_nonzero(missed < 1), 2 * len(bad) // 3)]]


def _rounded(plane: Any, good: Ints, bad: Ints, share: float) -> Ints:
    """The smallest whole weights that cut off this share of the most bad points that any do."""
    options = [np.round(plane / np.abs(plane).max() * top).astype(np.int64) for top in (*range(1, 21), 50, 100, 1000)]
    cuts = np.array([np.count_nonzero(bad @ weights > (good @ weights).max()) for weights in options])
    return options[np.argmax(cuts >= share * cuts.max())]

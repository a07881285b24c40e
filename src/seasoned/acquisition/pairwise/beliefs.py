"""How likely each candidate is, given the array's structure and the other candidates. No proof rests on it."""

from __future__ import annotations

import math
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from seasoned.acquisition.language import Flags, Ints, structure
from seasoned.acquisition.language.scopes import Scope
from seasoned.acquisition.pairwise.bias import OPEN, UNEQUAL, Bias
from seasoned.acquisition.pairwise.version_space import REFUTED, VersionSpace

Chances = NDArray[np.float64]

LIKELY, SUREST = 0.9, 0.995
RARE = 0.005  # The prior of a family whose size does not suit the number of values.
FARTHEST = 6  # Cells that are farther apart count as this far.
FEW = 6  # Candidates of a clause.


def pairs_within(bias: Bias, bundle: Ints) -> Ints:
    """For each group, the numbers of its pairs of cells."""
    first, second = np.array(list(combinations(range(bundle.shape[1]), 2))).T
    return bias.pair[bundle[:, first], bundle[:, second]]


class Beliefs:
    def __init__(self, bias: Bias, hinted: Ints | None = None) -> None:
        """`hinted` are candidates that examples speak for."""
        self.bias, self.hinted, frame = bias, hinted, bias.frame
        priors: dict[Scope, float] = {}
        for number, array in enumerate(frame.arrays):
            for tiling in structure.slices(frame, number):
                priors[tiling] = 0.2 if math.prod(tiling.lengths(frame)) <= len(array.domain) else RARE
            for tiling in structure.blocks(frame, number):
                priors[tiling] = 0.1 if math.prod(tiling.lengths(frame)) == len(array.domain) else RARE
            for others in (structure.diagonals, structure.neighbours, structure.handovers, structure.reflections):
                priors |= dict.fromkeys(others(frame, number), RARE)
        self.families = structure.distinct(priors, frame)
        self.members = np.zeros((len(self.families), bias.shape[0]), np.float32)
        for members, scope in zip(self.members, self.families, strict=True):
            for bundle in scope.bundles(frame):
                members[pairs_within(bias, bundle)] = 1
        self._priors = np.log([priors[scope] for scope in self.families])
        self._exception = np.log(np.minimum(0.02, 0.5 / self.members.sum(axis=1)))
        index = np.array([(*frame.index(cell), *[0] * 6)[:6] for cell in range(frame.size)])
        self._spatial = len(frame.arrays) == 1 and len(frame.arrays[0].shape) > 1
        steps = np.abs(index[bias.first] - index[bias.second]).sum(axis=1)
        self._distance = np.minimum(steps, FARTHEST) if self._spatial else np.zeros_like(steps)
        self._chances = np.zeros(bias.size)
        self.regular = np.zeros(bias.size, bool)  # The candidates that a family or the examples make likely.
        self.regional = False  # Whether pairs outside the families seem to form regions.
        self._seen: dict[int, object] = {}  # What the chances of each relation were last computed from.

    def chances(self, space: VersionSpace) -> tuple[Chances, Chances]:
        """Of the undecided candidates: before and after the open clauses are taken into account."""
        bias = self.bias
        true, false = space.confirmed, (space.state == REFUTED) & bias.considered
        for number, clause in space.clauses.items():
            own = self._chances[clause]
            if len(clause) <= FEW and (space.rejected[number] != OPEN).all() and not true[clause].any():
                true[clause[own.argmax()]] = True  # Complete questions can rarely break a candidate alone.
            true[clause[own > LIKELY * _any(own)]] = True
        holds, fails = bias.pairs(true), bias.pairs(false)
        linked, waiting = holds.sum(axis=1), bias.pairs(space.undecided).sum(axis=0) > 0
        for relation, counts in enumerate(zip(holds.sum(axis=0), fails.sum(axis=0), strict=True)):
            if self._seen.get(relation) != (seen := (*counts, waiting[relation] and linked.sum())):
                self._seen[relation] = seen
                self._update(relation, holds[:, relation], fails[:, relation], linked > holds[:, relation])
        bias.cells(self._chances)[:] = _of_values(bias.cells(true), bias.cells(false))
        if self.hinted is not None:
            self._chances[self.hinted], self.regular[self.hinted] = SUREST, True
        before = self._chances * space.undecided
        after = before.copy()
        for clause in space.clauses.values():
            after[clause] = np.maximum(after[clause], np.minimum(before[clause] / _any(before[clause]), SUREST))
        return before, after

    def _update(self, number: int, true: Flags, false: Flags, linked: Flags) -> None:
        relation, bias = self.bias.relations[number], self.bias
        regular = self._by_families(true, false, relation.prior**2 if relation.prior > 0.5 else relation.prior)
        loose = regular < 0.5
        true, false = true & loose, false & loose
        rate = _rate(true.sum(), false.sum(), relation.prior * min(0.1, 1 / bias.frame.size))
        # Rates differ with the distance between two cells, and where another relation already links them.
        bins = np.where(linked, FARTHEST + 1, self._distance)
        nearness = (FARTHEST / np.arange(1, FARTHEST + 1)) ** (2 * (true.sum() > 1))
        priors = np.r_[rate, np.minimum(rate * nearness, 0.4), max(rate, 0.3 * relation.prior)]
        rates = _rate(np.bincount(bins, true, len(priors)), np.bincount(bins, false, len(priors)), priors, 1)
        rates[1:-1] = np.maximum.accumulate(rates[-2:0:-1])[::-1]
        chances = rates[bins]
        self.regional &= relation != UNEQUAL
        if relation == UNEQUAL and self._spatial and true.any():
            chances = self._by_regions(true, false, rates[self._distance])
        bias.pairs(self._chances)[:, number] = np.minimum(np.maximum(regular, chances), SUREST)
        bias.pairs(self.regular)[:, number] = regular > LIKELY

    def _by_families(self, true: Flags, false: Flags, prior: float) -> Chances:
        """Each family may hold in full, but for the odd exception. The best is credited first with what it explains."""
        chances, rest = np.zeros(len(true)), true.astype(np.float32)
        if not self.families:
            return chances
        by_luck = np.clip(true.sum() / (true.sum() + false.sum() + 10), 0.1, 0.4)
        against = self._priors + math.log(prior) + (self.members @ false) * self._exception
        while True:
            odds = against - (self.members @ rest) * math.log(by_luck)
            best = odds.argmax()
            settled = odds[best] < 0
            for family in np.flatnonzero(odds > -8) if settled else [best]:
                chances = np.maximum(chances, self.members[family] / (1 + math.exp(-odds[family])))
            if settled:
                return chances
            rest *= 1 - self.members[best]

    def _by_regions(self, true: Flags, false: Flags, chances: Chances) -> Chances:
        """Pairs outside the families may form regions of any shape in which all differ, as in a jigsaw Sudoku."""
        first, second, n = self.bias.first, self.bias.second, self.bias.frame.size
        links = coo_array((true[true], (first[true], second[true])), (n, n))
        count, region = connected_components(links, directed=False)
        a, b = np.minimum(region[first], region[second]), np.maximum(region[first], region[second])
        closing, failing = true.sum() - (n - count), (false & (a == b)).sum()
        trust = 1 / (1 + math.exp(np.clip(4 * failing - 1.5 * closing, -6, 30)))
        self.regional = trust >= 0.5
        parted, sizes = np.zeros((count, count), bool), np.bincount(region)
        parted[a[false], b[false]] = True
        impossible = parted[a, b] | (sizes[a] + sizes[b] > len(self.bias.values))
        # A region's free places go to the regions that could still join it, the nearer the likelier.
        nearness = np.bincount(a * count + b, chances * ~impossible * (a != b), count**2).reshape(count, count)
        joining = (nearness + nearness.T) / np.outer(sizes, sizes)
        for _ in range(3 * (closing > 3)):
            scale = np.maximum(len(self.bias.values) - sizes, 0) / (joining @ sizes + 1e-9)
            joining = np.minimum(joining * np.sqrt(np.outer(scale, scale)), 0.8)
        return trust * np.where(a == b, 1, joining[a, b]) + (1 - trust) * chances


def _of_values(holds: Flags, fails: Flags) -> Chances:
    """That a cell never holds a value, from how often that is so of the same cell, or of the same value."""
    rate = _rate(holds.sum(), fails.sum(), 0.1 / holds.size)
    by_value = _rate(holds.sum(axis=0), fails.sum(axis=0), rate)
    by_cell = _rate(holds.sum(axis=1), fails.sum(axis=1), rate)
    mostly_barred = holds.sum(axis=1) > fails.sum(axis=1) + 1
    return np.maximum(np.maximum(by_cell, 0.6 * mostly_barred)[:, None], by_value)


def _any(chances: Chances) -> float:
    return float(-np.expm1(np.log1p(-chances).sum()))


def _rate(true: Any, false: Any, prior: Any, weight: float = 0.5) -> Any:
    """The share that is true, as if `weight` more had been seen to be so at the `prior` rate."""
    return (true + weight) / (true + false + weight / prior)

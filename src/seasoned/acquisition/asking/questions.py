"""Partial questions, after QuAcq (Bessiere et al. 2013), guided by probabilities as in Tsouros, Berden and Guns (2023).

A question is worth the most when yes and no are equally likely. So each is filled with candidates until their
hazards, minus the logarithms of their chances of being false, add up to that of one half.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from seasoned.acquisition.language import Flags, Ints
from seasoned.acquisition.pairwise.beliefs import LIKELY, Chances
from seasoned.acquisition.pairwise.bias import filled, part
from seasoned.acquisition.pairwise.version_space import VersionSpace

EVEN = math.log(2)
BARRED = 1e6  # The hazard of what must not be asked.
# From what chance on a candidate is asked nearly alone, and the hazard that it may then take along for each unit of
# its own chance. Where cells form regions, an answer about one pair settles many, so more are worth a question.
ALONE, ALONE_IN_REGIONS = (0.4, 0.2), (0.12, 0.02)
ON_CREDIT = 7  # The "no"s that may be put down to a relation that no answer has yet confirmed anywhere.


def hazard(chances: Chances) -> Chances:
    return -np.log1p(-chances)


@dataclass
class Questioner:
    space: VersionSpace
    before: Chances  # Of each candidate, before and after the open clauses are taken into account.
    after: Chances
    avoided: Flags  # Candidates about which the user has repeatedly not known.
    most_cells: int
    regional: bool
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.bias = self.space.bias
        self.wanted = self.space.undecided & ~self.avoided

    def next(self) -> Ints | None:
        """Find what a "no" was about; else try the doubtful candidates, many at once; else the likely ones, singly."""
        clauses = [clause for clause in self.space.clauses.values() if self.wanted[clause].all()]
        for clause in clauses[::-1]:
            if self.after[clause].max() < LIKELY and (question := self._narrow(clause)) is not None:
                return question
        if (suspect := self._overdrawn(clauses)) is not None:
            return self.isolate(suspect)
        if len(doubtful := self._reachable()):
            return self._explore(doubtful)
        free = self.wanted.copy()
        for clause in clauses:
            free[clause] = False
        if len(candidates := np.flatnonzero(free & (self.after >= LIKELY))):
            # The strictest first, since it may entail others.
            relations = candidates % self.bias.shape[1]
            order = self.bias.strictness[relations] + 1e-6 * self.rng.random(len(candidates))
            return self.isolate(candidates[order.argmax()])
        for clause in clauses:
            if (question := self._narrow(clause)) is not None:
                return question
        candidates = np.flatnonzero(self.wanted)
        return self.isolate(self.rng.choice(candidates)) if len(candidates) else None

    def _overdrawn(self, clauses: list[Ints]) -> int | None:
        """A candidate to try at once, since its relation is blamed for much and has been confirmed nowhere.

        Each "no" that is put down to a relation makes it seem likelier, so it takes the blame for the next one too,
        while the true cause is a rule of a rarer kind.
        """
        blamed = np.array([clause[self.after[clause].argmax()] for clause in clauses], int)
        blamed = blamed[blamed < self.bias.binary]
        relations = blamed % self.bias.shape[1]
        if len(blamed) <= ON_CREDIT:
            return None
        unproved = self.bias.pairs(self.space.confirmed).sum(axis=0) == 0
        overdrawn = blamed[(np.bincount(relations)[relations] > ON_CREDIT) & unproved[relations]]
        return int(overdrawn[0]) if len(overdrawn) else None

    def _hazards(self, pair: int) -> tuple[Chances, Flags]:
        """For any two values of a pair: the hazard, and which relations they break."""
        bias = self.bias
        by_kind = bias.breaks @ hazard(bias.pairs(self.after)[pair]) + BARRED * self.space.barred[pair]
        cells = bias.ends(pair)
        first, second = hazard(bias.cells(self.after)[cells]) + BARRED * ~self.space.permitted[cells]
        return by_kind[bias.kind] + first[:, None] + second, bias.breaks[bias.kind]

    def _two_cells(self, pair: int, losses: Chances) -> Ints:
        return self.bias.cheapest(pair, losses + 1e-9 * self.rng.random(losses.shape))

    def isolate(self, candidate: int) -> Ints:
        """Just the candidate's cells, with values that break it and as little else as can be."""
        if candidate >= self.bias.binary:
            return self.bias.only(*divmod(candidate - self.bias.binary, len(self.bias.values)))
        pair, relation = divmod(candidate, self.bias.shape[1])
        hazards, broken = self._hazards(pair)
        return self._two_cells(pair, hazards + 10 * BARRED * ~broken[..., relation])

    def _narrow(self, clause: Ints) -> Ints | None:
        """FindScope while a clause spans several pairs, and FindC once it comes down to one."""
        first, second = self.bias.scopes(clause)
        shares = self.before[clause] / self.before[clause].sum()
        top = shares.argmax()
        own = (first == first[top]) & (second == second[top])
        if own.sum() > 1 and first[top] != second[top] and shares[own].sum() > LIKELY:
            pair = self.bias.pair[first[top], second[top]]
            hazards, broken = self._hazards(pair)
            hit = broken[..., clause[own] % self.bias.shape[1]]
            useless = hit.all(axis=-1) | ~hit.any(axis=-1) | (hazards >= BARRED)
            if not useless.all():
                return self._two_cells(pair, np.abs(np.exp(-hazards) - 0.5) + useless)
        if own.all():
            return None
        return self._find_scope(clause, first, second)

    def _find_scope(self, clause: Ints, first: Ints, second: Ints) -> Ints | None:
        """Part of the rejected question, with about half of the blame. Parts whose answer is known are never asked."""
        rejected = next(self.space.rejected[number] for number, other in self.space.clauses.items() if other is clause)
        hazards, kept, n = hazard(self.before[clause]), np.ones(len(clause), bool), len(rejected)
        half = -math.log((1 + math.exp(-hazards.sum())) / 2)
        while True:
            weights = hazards * kept
            losses = np.bincount(first, weights, n) + np.bincount(second, weights * (first != second), n)
            counts = np.bincount(first, kept, n) + np.bincount(second, kept & (first != second), n)
            misses = np.where((counts > 0) & (counts < kept.sum()), np.abs(weights.sum() - losses - half), np.inf)
            cell = misses.argmin()
            cells = np.union1d(first[kept], second[kept])
            done = misses[cell] >= abs(weights.sum() - half) and not kept.all() and len(cells) <= self.most_cells
            if done or np.isinf(misses[cell]):
                return None if kept.all() else part(rejected, cells)
            kept &= (first != cell) & (second != cell)

    def _reachable(self) -> Ints:
        """Doubtful candidates that can be broken without breaking a likely one."""
        bias, doubtful = self.bias, self.wanted & (self.after < LIKELY)
        pairs = np.flatnonzero(bias.pairs(doubtful).any(axis=1))
        likely = (bias.pairs(self.after)[pairs] >= LIKELY) | bias.pairs(self.avoided)[pairs]
        usable = (likely.astype(np.float32) @ bias.breaks.T == 0) & ~self.space.barred[pairs]
        bias.pairs(doubtful)[pairs] &= usable.astype(np.float32) @ bias.breaks > 0
        return np.flatnonzero(doubtful)

    def _explore(self, doubtful: Ints) -> Ints:
        """Starts from the likeliest candidate, and adds the cell and value that try the most for the least hazard."""
        bias, n, rng = self.bias, self.bias.frame.size, self.rng
        seed = doubtful[(self.after[doubtful] * (1 + 0.01 * rng.random(len(doubtful)))).argmax()]
        question, chance = self.isolate(seed), self.after[seed]
        # A promising candidate needs a "no" of its own in the end, so it takes along only what will not blur that.
        promising, along = ALONE_IN_REGIONS if self.regional else ALONE
        budget = along * chance if chance > promising else EVEN - hazard(chance)
        hazards, gains = hazard(self.after) + BARRED * self.avoided, np.zeros(bias.size)
        gains[doubtful] = 1
        by_pair = np.zeros((bias.shape[0] + 1, len(bias.breaks)), complex)  # Hazard and gain, gathered in one step.
        by_pair.real[:-1] = bias.pairs(hazards) @ bias.breaks.T + BARRED * self.space.barred
        by_pair.imag[:-1] = bias.pairs(gains) / np.maximum(bias.strictness, 1e-3) @ bias.breaks.T
        totals = bias.cells(hazards) + BARRED * ~self.space.permitted + 1j * len(bias.values) * bias.cells(gains)
        # A cell that tries nothing yet may still be half of a pair that does.
        pending = np.append(bias.pairs(gains).any(axis=1), False)[bias.pair].any(axis=1)
        totals.imag += 0.01 * pending[:, None] * (1 + rng.random(totals.shape))
        placed, smoothing = list(filled(question)), budget / n
        for count in range(self.most_cells):
            if count == len(placed):
                scores = totals.imag / (totals.real + smoothing) * (totals.real <= budget)
                if not scores.flat[best := scores.argmax()]:
                    break
                cell, question[best // len(bias.values)] = divmod(best, len(bias.values))
                budget -= totals.real.flat[best]
                placed.append(cell)
            cell, value = placed[count], question[placed[count]]
            bias.spread(totals, by_pair, cell, value)
            totals[cell] = BARRED
        tried = bias.violated(question)
        return part(question, bias.scopes(tried[self.wanted[tried]]))

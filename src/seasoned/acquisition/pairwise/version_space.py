"""CONACQ's clausal version space (Bessiere et al. 2017): what the answers so far say of each candidate.

A "yes" refutes every candidate that its question breaks. A "no" is a clause: one of those that it breaks is true.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence

import numpy as np

from seasoned.acquisition.language import Flags, Ints
from seasoned.acquisition.language.gaps import Gaps
from seasoned.acquisition.pairwise.bias import Bias
from seasoned.acquisition.solving.conflicts import minimal_conflict

UNDECIDED, REFUTED, CONFIRMED, IMPLIED = range(4)  # The last two are the true ones.
GIVEN = -1  # The reason for what needed no answer.


class VersionSpace:
    """Answers are known by number. All that say yes must be taken in before a "no" with which they could conflict."""

    def __init__(self, bias: Bias) -> None:
        self.bias = bias
        self.state = np.where(bias.considered, UNDECIDED, REFUTED).astype(np.int8)
        self.reason = np.full(bias.size, GIVEN, np.int32)  # The answer that decided each candidate.
        self.clauses: dict[int, Ints] = {}  # The undecided candidates of each "no" that none confirmed explains.
        self.rejected: dict[int, Ints] = {}
        self.collapses: list[int] = []  # Each "no" that no candidate explains.
        self.barred = np.zeros((bias.shape[0], len(bias.breaks)), bool)  # Kinds of values that a pair cannot hold.
        self._gaps, self._widest = Gaps(bias.frame), bias.values[-1] - bias.values[0]
        differences = bias.values[:, None] - bias.values
        # The least and the most difference of two values of each kind.
        self._least, self._most = np.full((2, len(bias.breaks)), [[self._widest], [-self._widest]])
        np.minimum.at(self._least, bias.kind, differences)
        np.maximum.at(self._most, bias.kind, differences)

    @classmethod
    def of(cls, bias: Bias, answers: Sequence[tuple[Ints, bool | None]], given: Iterable[Ints] = ()) -> VersionSpace:
        space = cls(bias)
        for number, (question, answer) in enumerate(answers):
            if answer:
                space.accept(number, question)
        for candidates in given:
            space.confirm(GIVEN, candidates[space.state[candidates] == UNDECIDED])
        space.reject({number: question for number, (question, answer) in enumerate(answers) if answer is False})
        return space

    @property
    def undecided(self) -> Flags:
        return self.state == UNDECIDED

    @property
    def permitted(self) -> Flags:
        """The values that each cell may still hold."""
        return (self.bias.cells(self.state) != CONFIRMED) & ~self.bias.foreign

    @property
    def confirmed(self) -> Flags:
        return self.state == CONFIRMED

    @property
    def learned(self) -> Flags:
        """The candidates that were confirmed by answers, and not given."""
        return self.confirmed & (self.reason != GIVEN)

    def accept(self, number: int, question: Ints) -> None:
        candidates = self.bias.violated(question)
        candidates = candidates[self.state[candidates] == UNDECIDED]
        self.state[candidates], self.reason[candidates] = REFUTED, number
        self._propagate()

    def reject(self, questions: dict[int, Ints]) -> None:
        self.rejected |= questions
        self.clauses |= {number: self.bias.violated(question) for number, question in questions.items()}
        self._propagate(new=questions)

    def confirm(self, number: int, candidates: Ints) -> None:
        for candidate in candidates:
            self._learn(number, candidate[None])
        self._propagate()

    def witnesses(self, question: Ints, accepted: Sequence[Ints]) -> list[int]:
        """A minimal set of accepted questions that between them break all that this one does."""
        broken = self.bias.violated(question)
        shared = {
            number: np.isin(broken, self.bias.violated(accepted[number]))
            for number in set(self.reason[broken].tolist())
        }

        def clash(some: list[int]) -> bool:
            return bool(sum((shared[number] for number in some), np.zeros(len(broken))).all())

        return minimal_conflict(sorted(shared), clash)

    def _propagate(self, new: Container[int] = ()) -> None:
        changed = True
        while changed:
            changed = False
            for number, clause in list(self.clauses.items()):
                states = self.state[clause]
                if number not in new and not states.any():
                    continue
                members = clause[states == UNDECIDED]
                if (states > REFUTED).any():
                    del self.clauses[number]
                elif not len(members):
                    del self.clauses[number]
                    self.collapses.append(number)
                else:
                    self.clauses[number] = members
                    changed |= self._learn(number, members)
            new = ()

    def _learn(self, number: int, clause: Ints) -> bool:
        """If a clause is about one pair, values that break all its members are barred, which may confirm a relation."""
        bias = self.bias
        if len(clause) == 1 and clause[0] >= bias.binary:
            self.state[clause], self.reason[clause] = CONFIRMED, number
            self._narrow(int(bias.scopes(clause)[0][0]))
            return True
        pair = clause[0] // bias.shape[1]
        if clause[-1] >= bias.binary or (clause // bias.shape[1] != pair).any():
            return False
        self.barred[pair] |= bias.breaks[:, clause % bias.shape[1]].all(axis=1)
        entailed = (bias.pairs(self.state)[pair] == UNDECIDED) & ~bias.breaks[~self.barred[pair]].any(axis=0)
        bias.pairs(self.state)[pair, entailed], bias.pairs(self.reason)[pair, entailed] = CONFIRMED, number
        low = self._least[~self.barred[pair]].min(initial=self._widest)
        high = self._most[~self.barred[pair]].max(initial=-self._widest)
        if low <= high and self._gaps.limit(bias.first[pair], bias.second[pair], low, high):
            most = self._gaps.most
            self.barred |= self._least > most[bias.first, bias.second, None]
            self.barred |= self._most < -most[bias.second, bias.first, None]
            self._retire()
        return bool(entailed.any())

    def _narrow(self, cell: int) -> None:
        """Bars the kinds of values that a cell can no longer form with the others."""
        bias, permitted = self.bias, self.permitted
        for pair in np.delete(bias.pair[cell], cell):
            kinds = bias.kind[np.ix_(permitted[bias.first[pair]], permitted[bias.second[pair]])]
            self.barred[pair] |= np.bincount(kinds.ravel(), minlength=len(bias.breaks)) == 0
        self._retire()

    def _retire(self) -> None:
        """Candidates that the confirmed rules imply need no question."""
        states = self.bias.pairs(self.state)
        states[(states == UNDECIDED) & ((~self.barred).astype(np.float32) @ self.bias.breaks == 0)] = IMPLIED

"""Decides what an interview asks next, and when it is over."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from seasoned.acquisition.asking.audit import audit, try_presumptions
from seasoned.acquisition.asking.complete import complete_question
from seasoned.acquisition.asking.contradictions import follow_up
from seasoned.acquisition.asking.dialogue import Dialogue, OutOfQuestions
from seasoned.acquisition.asking.questions import Questioner, hazard
from seasoned.acquisition.asking.record import Record
from seasoned.acquisition.language import Flags, Ints
from seasoned.acquisition.pairwise.beliefs import LIKELY
from seasoned.acquisition.pairwise.bias import OPEN, Bias, filled

SURPRISING = 0.02  # An answer less likely than this is asked again.
SHRUGS = 3  # After so many "don't know" about two cells, they are left alone.
MOST_SHRUGS = 30  # In a row.
FOREIGN_RULES = 3  # After so many rules outside the language, questions stay smaller than those.
# Checks for rules outside the language: so many on a few cells, where they can settle it, or else a share of the rest.
FEW_CELLS, CHECKS, CHECKED_SHARE = 8, 60, 0.02


class Steering:
    def __init__(self, talk: Dialogue) -> None:
        self.talk = talk
        self.converged = False  # No complete question is left.
        self._pending: list[Ints] = []  # Questions whose answers were taken back.
        self._followed: set[int] = set()  # Collapses that have been looked into.
        self._unaskable: dict[Bias, list[int]] = defaultdict(list)  # Candidates that no question can try alone.

    def undo(self) -> None:
        if (record := self.talk.record).log:
            self._pending.insert(0, record.log[-1][0])
            self._followed.clear()
            self.talk.record = Record(record.examples, record.log[:-1])
            self.talk.rebuild()

    def ask_all(self, checks: int | None) -> None:
        """Returns once nothing is left to ask and the audit has changed nothing, or raises `OutOfQuestions`."""
        talk, log = self.talk, self.talk.record.log
        while self._pending:
            talk.ask(self._pending[0], again=True)
            del self._pending[0]
        if not talk.setting.complete:
            try_presumptions(talk)
        started = len(log)
        while self._resolve() or self._advance() or audit(talk, self._usual_checks() if checks is None else checks):
            if len(log) >= started + MOST_SHRUGS and all(answer is None for _, answer in log[-MOST_SHRUGS:]):
                raise OutOfQuestions

    def _usual_checks(self) -> int:
        return CHECKS if self.talk.frame.size <= FEW_CELLS else round(CHECKED_SHARE * len(self.talk.record.log))

    def _resolve(self) -> bool:
        """Look into a "no" that nothing explains, if there is one."""
        log = self.talk.record.log
        for number in self.talk.foreign().keys() - self._followed:
            asked = len(log)
            follow_up(self.talk, number)
            if all(answer is None for _, answer in log[asked:]):
                self._followed.add(number)
            return True
        return False

    def _advance(self) -> bool:
        """Ask the next question, if there is one."""
        talk = self.talk
        before, after = talk.beliefs.chances(talk.space)
        if talk.setting.complete:
            question, self.converged = complete_question(talk, after)
            if question is None:
                return False
        else:
            questioner = Questioner(talk.space, before, after, *self._limits(), talk.beliefs.regional, talk.rng)
            if (question := questioner.next()) is None:
                return False
            if (question := self._clear(question, questioner)) is None:
                return True
        yes = np.exp(-hazard(after[talk.bias.violated(question)]).sum())
        # A fallible user is asked again in any case. Doing so at once keeps a slip from misleading what follows.
        doubt = LIKELY if talk.setting.fallible else SURPRISING
        if (answer := talk.ask(question)) is not None and (yes if answer else 1 - yes) < doubt:
            talk.ask(question, lead=2)
        return True

    def _limits(self) -> tuple[Flags, int]:
        """The candidates to leave alone, and the most cells to fill."""
        bias, record = self.talk.bias, self.talk.record
        avoided, most = np.zeros(bias.size, bool), bias.frame.size
        for question, shrugs in record.shrugs():
            avoided[bias.violated(question)] |= shrugs >= SHRUGS
        avoided[self._unaskable[bias]] = True
        for question, answer in record.log[-8:]:  # Questions shrink after "don't know", and then grow back.
            most = max(len(filled(question)) // 2, 2) if answer is None else most + 1 + most // 2
        foreign = self.talk.foreign().values()
        for cells in foreign:
            bias.pairs(avoided)[bias.pair[cells[:1], cells[1:2]]] |= len(cells) == 2
        larger = [len(cells) - 1 for cells in foreign if len(cells) > 2]
        return avoided, min(most, bias.frame.size, *(larger if len(larger) >= FOREIGN_RULES else ()))

    def _clear(self, question: Ints, questioner: Questioner) -> Ints | None:
        """With cells opened until it touches no rule outside the language, which would blur the answer."""
        talk, tried = self.talk, self.talk.bias.violated(question)
        best = tried[(questioner.after[tried] * questioner.wanted[tried]).argmax()]
        kept = np.ravel(talk.bias.scopes(best[None]))
        for cells in [*talk.foreign().values(), *(c for rule in talk.wide for c in talk.offences(rule, question))]:
            if (question[cells] != OPEN).all() and len(spare := np.setdiff1d(cells, kept)):
                question[talk.rng.choice(spare)] = OPEN

        def tells(option: Ints) -> bool:
            return not talk.excused(option) and talk.record.verdict(talk.record.number(option)) is None

        if tells(question) or tells(question := questioner.isolate(best)):
            return question
        self._unaskable[talk.bias].append(best)
        return None

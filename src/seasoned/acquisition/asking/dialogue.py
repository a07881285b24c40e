"""Puts questions to the oracle, and keeps the version space in step with the answers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from seasoned.acquisition.asking.record import Record, Setting
from seasoned.acquisition.language import Ints, Rule
from seasoned.acquisition.pairwise.beliefs import Beliefs
from seasoned.acquisition.pairwise.bias import OPEN, Bias, filled
from seasoned.acquisition.pairwise.version_space import REFUTED, VersionSpace
from seasoned.errors import InputError

Oracle = Callable[[Any], bool | None]

MOST_REPEATS = 15


class OutOfQuestions(Exception):
    """The interview must stop here."""


class Dialogue:
    """A presumed rule guides the beliefs if the bias can express it. Else it is `wide`, and questions avoid it."""

    def __init__(self, setting: Setting, record: Record) -> None:
        self.setting, self.record, self.frame = setting, record, setting.frame
        self.oracle: Oracle = lambda table: None
        self.limit: float = 0  # Of the length of the log.
        self.rng = np.random.default_rng(setting.seed % 2**31)
        self.repeating = False  # Whether the question that is being put has been put before.
        self.use(Bias(self.frame, setting.languages))

    def use(self, bias: Bias) -> None:
        self.bias = bias
        self._parts = {rule: bias.express(rule) for rule in self.setting.presumed}
        hints = [parts for parts in self._parts.values() if parts is not None]
        self.beliefs = Beliefs(bias, np.concatenate(hints) if hints else None)
        self.rebuild()

    def rebuild(self) -> None:
        """Makes the version space anew from the record."""
        given = [rule for rule in self._parts if rule.evidence.basis == "given"]
        wide = (rule for rule, parts in self._parts.items() if parts is None)
        self.wide = [rule for rule in wide if rule in given or not self.answered(True, rule)]
        answers = [(q, None if yes is False and self.excused(q) else yes) for q, yes in self.record.standing()]
        self.space = VersionSpace.of(self.bias, answers, (p for r in given if (p := self._parts[r]) is not None))

    def offences(self, rule: Rule, question: Ints) -> list[Ints]:
        return list(rule.offences(self.frame, self.bias.values[question], question != OPEN))

    def answered(self, answer: bool, rule: Rule) -> bool:
        """Whether some question that breaks the rule got this answer."""
        return any(said is answer and self.offences(rule, question) for question, said in self.record.standing())

    def excused(self, question: Ints) -> bool:
        """Whether a wide rule explains a "no", which then says nothing of the candidates."""
        return any(self.offences(rule, question) for rule in self.wide)

    def foreign(self) -> dict[int, Ints]:
        """The cells of each "no" that nothing explains, unless a part of them has had such a "no" too."""
        cells = {number: filled(self.record.questions[number]) for number in self.space.collapses}
        sets = {number: set(own.tolist()) for number, own in cells.items()}
        return {n: own for n, own in cells.items() if not any(other < sets[n] for other in sets.values())}

    def ask(self, question: Ints, lead: int = 1, again: bool = False) -> bool | None:
        """The answer, once it has this lead over the other one, or None."""
        record, number = self.record, self.record.number(question)
        old = record.verdict(number)
        for repeat in range(MOST_REPEATS):
            if abs(record.leads[number]) >= lead and (repeat or not again):
                break
            if len(record.log) >= self.limit:
                raise OutOfQuestions
            self.repeating = record.has_asked(question)
            answer = self.oracle(self._shown(question))
            if answer is not None and not (np.ndim(answer) == 0 and answer in (True, False)):
                raise InputError(f"The oracle answered {answer!r}. Answer True, False, or None for not knowing.")
            record.add(question, None if answer is None else bool(answer))
            if answer is None:
                break
        if (new := record.verdict(number)) is not old:
            overturns = new and (self.space.state[self.bias.violated(question)] > REFUTED).any()
            if old is not None or overturns or self.excused(question):
                self.rebuild()
            elif new:
                self.space.accept(number, question)
            else:
                self.space.reject({number: question})
        return new

    def _shown(self, question: Ints) -> Any:
        # An open cell holds a value of its own array beneath the mask, since another array's may have no label.
        x = self.bias.values[np.where(question == OPEN, self.bias.foreign.argmin(axis=1), question)]
        arrays = ((array, self.frame.cells(number)) for number, array in enumerate(self.frame.arrays))
        return self.frame.named(np.ma.masked_array(a.shown(x[cells]), question[cells] == OPEN) for a, cells in arrays)

"""All that an interview saves: what it is about, and the answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from seasoned import storage
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.language import Frame, Ints, Rule
from seasoned.acquisition.pairwise.bias import OPEN, filled
from seasoned.errors import InputError

Answer = tuple[Ints, bool | None]

CERTAIN = 1 << 30  # The lead of an example, which is never asked again.
VOTES = {True: 1, False: -1, None: 0}


@dataclass(frozen=True)
class Setting:
    frame: Frame
    layout: Layout
    presumed: tuple[Rule, ...]  # Known, or suggested by the examples.
    languages: tuple[str, ...]
    complete: bool
    fallible: bool
    seed: int


class Record:
    """Different questions are numbered. One that was asked again stands by its majority."""

    def __init__(self, examples: list[Answer], log: list[Answer]) -> None:
        self.examples = examples
        self.log: list[Answer] = []
        self.reversals = 0  # Answers that went against an earlier one to the same question.
        self.questions: list[Ints] = []
        self.leads: list[int] = []  # Of yes over no.
        self._numbers: dict[bytes, int] = {}
        self._unknown = Counter[tuple[int, ...]]()  # How often "don't know" was said of just these cells.
        self._shrugged: set[int] = set()
        self._asked: set[int] = set()
        for question, answer in examples:
            if self.leads[number := self.number(question)] * VOTES[answer] < 0:
                raise InputError("One table is given both as good and as bad. Leave out one of the two.")
            self.leads[number] = CERTAIN * VOTES[answer]
        for question, answer in log:
            self.add(question, answer)

    def number(self, question: Ints) -> int:
        number = self._numbers.setdefault(question.astype(np.int16).tobytes(), len(self.questions))
        if number == len(self.questions):
            self.questions.append(question)
            self.leads.append(0)
        return number

    def add(self, question: Ints, answer: bool | None) -> None:
        number = self.number(question)
        self.log.append((question, answer))
        self._asked.add(number)
        self.reversals += self.leads[number] * VOTES[answer] < 0
        self.leads[number] += VOTES[answer]
        if answer is None:
            self._unknown[_cells(question)] += 1
            self._shrugged.add(number)

    def has_asked(self, question: Ints) -> bool:
        return self.number(question) in self._asked

    def verdict(self, number: int) -> bool | None:
        return self.leads[number] > 0 if self.leads[number] else None

    def standing(self) -> list[Answer]:
        return [(question, self.verdict(number)) for number, question in enumerate(self.questions)]

    @property
    def accepted_plans(self) -> int:
        """How many whole tables have had a yes."""
        return sum(bool(yes and (question != OPEN).all()) for question, yes in self.standing())

    def shrugs(self, most_cells: int = 2) -> Iterator[tuple[Ints, int]]:
        """Small questions that have no answer, each with how often the user did not know about its cells."""
        for number in self._shrugged:
            if not self.leads[number] and len(cells := _cells(self.questions[number])) <= most_cells:
                yield self.questions[number], self._unknown[cells]

    def saved(self, frame: Frame) -> dict[str, Any]:
        answers = [*self.examples, *self.log]
        return {
            "examples": len(self.examples),
            "questions": np.array([question for question, _ in answers], np.int16).reshape(-1, frame.size),
            "answers": np.array([VOTES[answer] for _, answer in answers], np.int8),
        }

    @classmethod
    def restored(cls, content: dict[str, Any], frame: Frame, values: int) -> Record:
        questions = storage.checked_array(content["questions"], np.int16, (None, frame.size)).astype(np.int64)
        votes = storage.checked_array(content["answers"], np.int8, (len(questions),))
        if ((questions < OPEN) | (questions >= values)).any():
            raise ValueError("a question holds a value that does not exist")
        meaning = {vote: answer for answer, vote in VOTES.items()}
        answers = [(question, meaning[vote]) for question, vote in zip(questions, votes.tolist(), strict=True)]
        return cls(answers[: content["examples"]], answers[content["examples"] :])


def _cells(question: Ints) -> tuple[int, ...]:
    return tuple(filled(question).tolist())

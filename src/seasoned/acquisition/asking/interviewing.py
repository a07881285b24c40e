"""`interview`: rules from answers to questions. All that is known follows from the record of the answers."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned import storage
from seasoned.acquisition import saving
from seasoned.acquisition.asking import checking
from seasoned.acquisition.asking.beliefs import LIKELY
from seasoned.acquisition.asking.bias import OPEN, USUAL, Bias, filled
from seasoned.acquisition.asking.clausal import informative
from seasoned.acquisition.asking.dialogue import Dialogue, Oracle, OutOfQuestions
from seasoned.acquisition.asking.questions import Questioner, hazard
from seasoned.acquisition.asking.record import Record, Setting
from seasoned.acquisition.asking.summary import best_guess
from seasoned.acquisition.examples.batches import read_setting
from seasoned.acquisition.language.measures import Total
from seasoned.acquisition.language.rule import Evidence, on_cells
from seasoned.acquisition.language.spans import Flags, Ints, Span, check_count, counted, listing
from seasoned.acquisition.language.statements import Statement, as_rules
from seasoned.acquisition.observing.learning import learn
from seasoned.acquisition.rules import Rules, Status
from seasoned.errors import InputError

logger = logging.getLogger("seasoned")

KIND, FORMAT = "interview", 2  # Format 1 has no rules on weekends.
SURPRISING = 0.02  # An answer less likely than this is asked again.
SHRUGS = 3  # After so many "don't know" about two cells, they are left alone.
MOST_SHRUGS = 30  # In a row.
FOREIGN_RULES = 3  # After so many rules outside the language, questions stay smaller than those.
# Checks for rules outside the language: so many on a few cells, where they can settle it, or else a share of the rest.
FEW_CELLS, CHECKS, CHECKED_SHARE = 8, 60, 0.02


def interview(
    oracle: Oracle,
    shape: Any = None,
    values: Iterable[Any] | None = None,
    max_questions: int | None = None,
    *,
    checks: int | None = None,
    **options: Any,
) -> Rules:
    """Learn rules by asking whether partly filled tables break any.

    Args:
        oracle: Gets a masked array, and returns whether its filled cells break no rule, or None for not knowing.
        shape: Of a table, unless `examples` show it.
        values: All that a cell may hold, unless `examples` show them.
        max_questions: Stop after so many, with the best guess.
        checks: The most questions to spend at the end on rules that the language lacks. By default it is 60 on up to
            8 cells, and otherwise 2% of the others.
        **options: Those of `Interview.start`.

    Returns:
        The rules. Their `status` is "proved", "stopped" or "collapsed".
    """
    return Interview.start(shape, values, **options).run(oracle, max_questions, checks)


class Interview:
    """An interview that can be paused, saved and taken back. Begin one with `start` or `load`."""

    def __init__(self, setting: Setting, record: Record) -> None:
        self.talk, self.frame = Dialogue(setting, record), setting.frame
        self._pending: list[Ints] = []  # Questions whose answers were taken back.
        self._followed: set[int] = set()  # Collapses that have been looked into.
        self._unaskable: dict[Bias, list[int]] = defaultdict(list)  # Candidates that no question can try alone.
        self._converged = False
        self._finished = False

    @classmethod
    def start(
        cls,
        shape: Any = None,
        values: Iterable[Any] | None = None,
        *,
        examples: Any = None,
        negatives: Any = None,
        known: Iterable[Statement] = (),
        languages: Iterable[str] = USUAL,
        complete: bool = False,
        fallible: bool = False,
        seed: int = 0,
        **reading: Any,
    ) -> Interview:
        """An interview about tables of this `shape` and these `values`, or like the `examples`.

        Args:
            examples: Good tables, which refute candidates at no cost and point to the likely ones.
            negatives: Tables that break some rule.
            known: Rules that are taken as true, such as `"[1] < [2]"`.
            languages: The kinds of rule to consider.
            complete: Each question fills all cells, which takes far more of them.
            fallible: Each answer that the result rests on is asked again, until it has a lead of two or three.
            seed: Another gives other questions.
            **reading: `layout`, `columns` and `sheet`, as for `acquire`.
        """
        layout, batch = read_setting(shape, values, examples, negatives, **reading)
        batch, bias = batch.fitting, Bias(batch.frame, languages)
        rules = [replace(rule, evidence=Evidence()) for rule in as_rules(known, batch.frame) if rule.weight is None]
        for rule in rules:
            if (broken := rule.broken(batch.frame, batch.good).any(axis=1)).any():
                name = batch.good_names[broken.argmax()]
                raise InputError(f'{name} breaks "{rule.words(batch.frame)}". Leave out one of them.')
        rules += learn(layout, [batch], True, False, seed).rules if len(batch.good) else ()
        presumed = tuple(rule for rule in rules if not rule.is_domain)
        setting = Setting(batch.frame, layout, presumed, bias.languages, complete, fallible, seed)
        return cls(setting, Record([(bias.question(x), good) for x, good in batch.labelled()], []))

    @property
    def questions(self) -> int:
        """How many have been answered."""
        return len(self.talk.record.log)

    def save(self, path: storage.PathLike) -> None:
        """Write the answers so far to a file that `load` opens."""
        content = {"setting": saving.encode(self.talk.setting), **self.talk.record.saved(self.frame)}
        storage.save(path, KIND, FORMAT, content)

    @classmethod
    def load(cls, path: storage.PathLike) -> Interview:
        """Take up a saved interview."""

        def build(content: dict[str, Any]) -> Interview:
            setting = saving.decode(content["setting"], Setting, Setting)
            saving.check_fit(setting.presumed, setting.frame, setting.layout)
            return cls(setting, Record.restored(content, setting.frame, len(Bias(setting.frame, ()).values)))

        return storage.load(path, KIND, FORMAT, build)

    def undo(self) -> None:
        """Take back the last answer. Its question is the next one."""
        if (record := self.talk.record).log:
            self._pending.insert(0, record.log[-1][0])
            self.talk.record, self._followed = Record(record.examples, record.log[:-1]), set()
            self._finished = False
            self.talk.rebuild()

    def run(self, oracle: Oracle, max_questions: int | None = None, checks: int | None = None) -> Rules:
        """Ask until the rules are proved, `max_questions` more are used, or Ctrl-C. The arguments are `interview`'s."""
        talk, self._finished = self.talk, False
        talk.oracle = oracle
        talk.limit = np.inf if max_questions is None else self.questions + check_count(max_questions, "questions")
        checks = None if checks is None else check_count(checks, "checks")
        try:
            self._ask_all(checks)
            self._finished = True
        except (OutOfQuestions, KeyboardInterrupt):
            talk.rebuild()  # The stop may have come in the middle of anything.
        return self.rules()

    def _ask_all(self, checks: int | None) -> None:
        talk = self.talk
        while self._pending:
            talk.ask(self._pending[0], again=True)
            del self._pending[0]
        if not talk.setting.complete:
            checking.try_presumptions(talk)
        started = self.questions
        while True:
            if not (self._resolve() or self._advance()):
                usual = CHECKS if self.frame.size <= FEW_CELLS else round(CHECKED_SHARE * self.questions)
                talk.checks_left = usual if checks is None else checks
                if not checking.audit(talk):
                    return
            if self.questions >= started + MOST_SHRUGS and {a for _, a in talk.record.log[-MOST_SHRUGS:]} == {None}:
                raise OutOfQuestions

    def rules(self) -> Rules:
        """The best guess so far."""
        talk, converged = self.talk, self._finished and self._converged
        rules, notes = best_guess(talk.space, talk.beliefs, converged), []
        # A wide rule from the examples can be tested, but never proved.
        unproved = [rule for rule in talk.wide if rule.evidence.basis != "given"]
        for rule in talk.wide:
            tested = rule in unproved and talk.answered(False, rule)
            rules.append(replace(rule, evidence=replace(rule.evidence, basis="generalised")) if tested else rule)
        for number, cells in talk.foreign().items():
            marks = tuple(talk.bias.values[talk.record.questions[number][cells]].tolist())
            breach = on_cells(cells.tolist(), Total((1,) * len(cells), marks), Span(high=len(cells) - 1))
            rules.append(replace(breach, evidence=Evidence("confirmed")))
            notes.append(f"A rule on {self.frame.place(cells)} is outside the language. Only one breach is known.")
        undecided = len(unproved) + (0 if converged else int(talk.space.undecided.sum()))
        status: Status = "collapsed" if notes else "stopped" if undecided or not self._finished else "proved"
        if status == "collapsed":
            logger.warning("%s", notes[0])
        if status == "proved":
            notes += self._proof()
        else:
            asked, left = counted(self.questions, "question"), counted(undecided, "possible rule")
            notes.append(f"Not proved after {asked}, with {left} undecided.")
        return Rules(self.frame, tuple(rules), talk.setting.layout, (), status, tuple(notes), self.questions)

    def _proof(self) -> Iterator[str]:
        """What is proved, and what is not."""
        talk, asked = self.talk, counted(self.questions, "question")
        if not talk.space.permitted.any(axis=1).all():
            yield "The answers leave some cell no value at all, so no plan exists."
        languages = listing(talk.bias.languages)
        yield f"Proved in {asked}: any rules on {languages} that fit the answers have these solutions."
        if checking.novel(talk) is None:
            yield "Any two values that they allow have been accepted, so no rule of any kind on two cells is missing."
        else:
            yield "A rule of another kind, such as on a sum, may have been missed."

    def _resolve(self) -> bool:
        for number in self.talk.foreign().keys() - self._followed:
            asked = self.questions
            checking.follow_up(self.talk, number)
            if all(answer is None for _, answer in self.talk.record.log[asked:]):
                self._followed.add(number)
            return True
        return False

    def _advance(self) -> bool:
        """Ask the next question, if there is one."""
        talk = self.talk
        chances = talk.beliefs.chances(talk.space)
        questioner = Questioner(talk.space, *chances, *self._limits(), talk.beliefs.regional, talk.rng)
        if (question := self._whole(questioner) if talk.setting.complete else questioner.next()) is None:
            return False
        if not talk.setting.complete and (question := self._clear(question, questioner)) is None:
            return True
        yes = np.exp(-hazard(questioner.after[talk.bias.violated(question)]).sum())
        # A fallible user is asked again in any case. Doing so at once keeps a slip from misleading what follows.
        doubt = LIKELY if talk.setting.fallible else SURPRISING
        if (answer := talk.ask(question)) is not None and (yes if answer else 1 - yes) < doubt:
            talk.ask(question, lead=2)
        return True

    def _whole(self, questioner: Questioner) -> Ints | None:
        talk = self.talk
        for question in (questioner.whole() for _ in range(3)):
            if question is not None and not talk.excused(question) and not talk.record.has_asked(question):
                return question
        skipped = [talk.bias.values[question] for question, _ in talk.record.shrugs(self.frame.size)]
        outcome = informative(talk.space, questioner.losses, self.questions, talk.wide, skipped)
        self._converged = outcome.impossible and not skipped
        return None if outcome.x is None else talk.bias.question(outcome.x)

    def _limits(self) -> tuple[Flags, int]:
        """The candidates to leave alone, and the most cells to fill."""
        bias, record = self.talk.bias, self.talk.record
        avoided, most = np.zeros(bias.size, bool), self.frame.size
        for question, shrugs in record.shrugs():
            avoided[bias.violated(question)] |= shrugs >= SHRUGS
        avoided[self._unaskable[bias]] = True
        for question, answer in record.log[-8:]:  # Questions shrink after "don't know", and then grow back.
            most = max(len(filled(question)) // 2, 2) if answer is None else most + 1 + most // 2
        foreign = self.talk.foreign().values()
        for cells in foreign:
            bias.pairs(avoided)[bias.pair[cells[:1], cells[1:2]]] |= len(cells) == 2
        larger = [len(cells) - 1 for cells in foreign if len(cells) > 2]
        return avoided, min(most, self.frame.size, *(larger if len(larger) >= FOREIGN_RULES else ()))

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

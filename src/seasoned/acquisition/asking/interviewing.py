"""`interview`: rules from answers to questions. All that is known follows from the record of the answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned import storage
from seasoned.acquisition import saving
from seasoned.acquisition.asking.conclusion import conclusion
from seasoned.acquisition.asking.dialogue import Dialogue, Oracle, OutOfQuestions
from seasoned.acquisition.asking.record import Record, Setting
from seasoned.acquisition.asking.steering import Steering
from seasoned.acquisition.examples.batches import read_setting
from seasoned.acquisition.language import Evidence
from seasoned.acquisition.language.statements import Statement, as_rules
from seasoned.acquisition.observing.learning import learn
from seasoned.acquisition.pairwise.bias import USUAL, Bias
from seasoned.acquisition.rules import Rules
from seasoned.arguments import check_whole
from seasoned.errors import InputError

KIND, FORMAT = "interview", 2  # Format 1 has no rules on weekends.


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
            8 cells, and otherwise 2% of the questions so far.
        **options: Those of `Interview.start`.

    Returns:
        The rules. Their `status` is "proved", "stopped" or "collapsed".
    """
    return Interview.start(shape, values, **options).run(oracle, max_questions, checks)


class Interview:
    """An interview that can be paused, saved and taken back. Begin one with `start` or `load`."""

    def __init__(self, setting: Setting, record: Record) -> None:
        self.talk, self.frame = Dialogue(setting, record), setting.frame
        self._steering = Steering(self.talk)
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
        seed = check_whole(seed, "seed")
        layout, batch = read_setting(shape, values, examples, negatives, **reading)
        batch, bias = batch.fitting, Bias(batch.frame, languages)
        rules = [replace(rule, evidence=Evidence()) for rule in as_rules(known, batch.frame) if rule.weight is None]
        for rule in rules:
            if (broken := rule.rejects(batch.frame, batch.good)).any():
                name = batch.good_names[broken.argmax()]
                raise InputError(f'{name} breaks "{rule.words(batch.frame)}". Leave out one of them.')
        rules += learn(layout, [batch], seed, values_given=True).rules if len(batch.good) else ()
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
        self._finished = False
        self._steering.undo()

    def run(self, oracle: Oracle, max_questions: int | None = None, checks: int | None = None) -> Rules:
        """Ask until the rules are proved, `max_questions` more are used, or Ctrl-C. The arguments are `interview`'s."""
        talk, self._finished = self.talk, False
        talk.oracle = oracle
        talk.limit = np.inf if max_questions is None else self.questions + check_whole(max_questions, "max_questions")
        checks = None if checks is None else check_whole(checks, "checks")
        try:
            self._steering.ask_all(checks)
            self._finished = True
        except (OutOfQuestions, KeyboardInterrupt):
            talk.rebuild()  # The stop may have come in the middle of anything.
        return self.rules()

    def rules(self) -> Rules:
        """The best guess so far."""
        return conclusion(self.talk, self._finished, self._finished and self._steering.converged)

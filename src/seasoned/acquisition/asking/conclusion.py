"""What an interview has found: the rules, and how far they are proved."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from dataclasses import replace

from seasoned.acquisition.asking.audit import novel
from seasoned.acquisition.asking.dialogue import Dialogue
from seasoned.acquisition.language import Evidence, Span
from seasoned.acquisition.language.measures import Total
from seasoned.acquisition.language.rule import on_cells
from seasoned.acquisition.pairwise.summary import best_guess
from seasoned.acquisition.rules import Rules, Status
from seasoned.phrases import counted, listing

logger = logging.getLogger("seasoned")


def conclusion(talk: Dialogue, finished: bool, converged: bool) -> Rules:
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
        notes.append(f"A rule on {talk.frame.place(cells)} is outside the language. Only one breach is known.")
    undecided = len(unproved) + (0 if converged else int(talk.space.undecided.sum()))
    status: Status = "collapsed" if notes else "stopped" if undecided or not finished else "proved"
    if status == "collapsed":
        logger.warning("%s", notes[0])
    asked = counted(len(talk.record.log), "question")
    if status == "proved":
        notes += _proof(talk, asked)
    else:
        notes.append(f"Not proved after {asked}, with {counted(undecided, 'possible rule')} undecided.")
    return Rules(talk.frame, tuple(rules), talk.setting.layout, (), status, tuple(notes), len(talk.record.log))


def _proof(talk: Dialogue, asked: str) -> Iterator[str]:
    """What is proved, and what is not."""
    if not talk.space.permitted.any(axis=1).all():
        yield "The answers leave some cell no value at all, so no plan exists."
    yield f"Proved in {asked}: any rules on {listing(talk.bias.languages)} that fit the answers have these solutions."
    if novel(talk) is None:
        yield "Any two values that they allow have been accepted, so no rule of any kind on two cells is missing."
    else:
        yield "A rule of another kind, such as on a sum, may have been missed."

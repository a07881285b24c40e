"""A "no" that no candidate explains is a wrong answer, or shows a rule outside the language."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from seasoned.acquisition.asking.dialogue import Dialogue
from seasoned.acquisition.pairwise.bias import USUAL, Bias, filled, part
from seasoned.acquisition.solving.conflicts import minimal_conflict
from seasoned.errors import InputError

FEW_VALUES = 12


def follow_up(talk: Dialogue, number: int) -> None:
    """Asks it again, cuts it down to the cells that matter, and asks again each answer that contradicts it."""
    record = talk.record
    question = whole = record.questions[number]
    lead = 4 if talk.setting.fallible else 2

    def is_rejected(cells: list[int]) -> bool:
        return bool(cells) and talk.ask(part(whole, cells), lead // 2) is False

    if talk.ask(whole, lead) is False and not talk.setting.complete:
        smaller = part(whole, minimal_conflict(filled(whole).tolist(), is_rejected))
        question = smaller if talk.ask(smaller, lead) is False else whole  # A slip may have misled the search.
    if talk.ask(question, lead) is False and record.number(question) in talk.space.collapses:
        stands = all(talk.ask(record.questions[n], lead) for n in talk.space.witnesses(question, record.questions))
        if stands and len(filled(question)) == 2:
            widen(talk)


def widen(talk: Dialogue) -> None:
    """The usual language leaves out what takes many questions to rule out, until an answer calls for it."""
    languages = talk.bias.languages
    suits = {"offsets": not talk.frame.has_text, "combinations": len(talk.bias.values) <= FEW_VALUES}
    missing = [language for language in suits if suits[language] and language not in languages]
    if missing and set(USUAL) <= set(languages):
        with suppress(InputError):
            talk.use(Bias(talk.frame, (*languages, missing[0])))
            talk.setting = replace(talk.setting, languages=talk.bias.languages)

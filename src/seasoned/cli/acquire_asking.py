"""The commands of `seasoned acquire` that learn from a person: by questions, suggestions, arguments and choices."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seasoned.cli.acquire_options import (
    ITEMS,
    bad_option,
    deliver,
    load_rules,
    rules_output,
    setting_options,
    text_table,
)
from seasoned.cli.messages import refuse
from seasoned.cli.options import Whole
from seasoned.errors import InputError

if TYPE_CHECKING:
    from seasoned.acquisition import Interview, Rules
    from seasoned.acquisition.language import Frame

ANSWERS = {"yes": True, "no": False, "?": None, "don't know": None, "dont know": None}
FEW_CELLS, SMALL_TABLE = 4, 100

limit_option = click.option("--max-questions", type=Whole(0), help="Stop after so many.")


class _Undo(Exception):
    """The user takes back the last answer."""


def _say(text: object) -> None:
    click.echo(text, err=True)


def _typed(prompt: str) -> str:
    """The end of the input counts as "quit"."""
    try:
        return click.prompt(prompt, default="", show_default=False, err=True).strip()
    except click.Abort:
        _say("")
        return "quit"


def _choice(prompt: str, words: Sequence[str]) -> str:
    while True:
        typed = _typed(prompt).lower()
        if typed and (found := [word for word in words if word.startswith(typed)]):
            return found[0]


def _picture(frame: Frame, table: Any) -> str:
    """A few cells by name, or else the table. A large one is shown without its open rows and columns."""
    import numpy as np

    parts = table.values() if isinstance(table, dict) else [table]
    cells = [cell for part in parts for cell in np.ma.ravel(part).tolist()]
    filled = {number: cell if cell != "" else "(empty)" for number, cell in enumerate(cells) if cell is not None}
    array = frame.arrays[0]
    if len(filled) <= FEW_CELLS < frame.size / 4 or len(frame.arrays) > 1:
        return ", ".join(f"{frame.name(number)} = {cell}" for number, cell in filled.items())
    last, rows = len(array.shape) - 1, frame.cells(0).reshape(-1, array.shape[-1])
    shown = np.isin(rows, list(filled)) | (frame.size <= SMALL_TABLE)
    columns = np.flatnonzero(shown.any(axis=0)).tolist()
    lines = [["", *(array.tick(last, column) for column in columns)]]
    for row in rows[shown.any(axis=1)][:, columns].tolist():
        label = ", ".join(map(array.tick, range(last), frame.index(row[0])))
        lines.append([f"{label} |", *(filled.get(number, ".") for number in row)])
    return text_table(lines)


@click.command()
@setting_options
@bad_option
@click.option("--known", metavar="RULE", multiple=True, help='A rule that you know, such as "[1, 1] < [1, 2]".')
@click.option("--complete", is_flag=True, help="Ask only about whole tables, which takes more questions.")
@click.option("--fallible", is_flag=True, help="Ask again each answer that a rule rests on.")
@click.option("--languages", type=ITEMS, help="Some of comparisons, values, distances, periods, offsets, combinations.")
@click.option("--answers", metavar="FILE", help="Where each answer is saved at once.  [default: OUTPUT.answers]")
@click.option("--resume", metavar="FILE", help="Go on from these saved answers.")
@click.option("--checks", type=Whole(0), help="The most questions to spend on rules that the language lacks.")
@limit_option
def interview(
    output: str | None,
    answers: str | None,
    resume: str | None,
    max_questions: int | None,
    checks: int | None,
    **options: Any,
) -> None:
    """Learn rules by asking whether partly filled tables break any.

    Answer yes if the filled cells are fine as far as they go. You can stop at any time, and resume later.
    """
    from seasoned import storage
    from seasoned.acquisition import Interview

    options = {name: value for name, value in options.items() if value}
    answers = answers or resume or f"{output or 'interview'}.answers"
    if resume and options:
        raise InputError(f"{resume} already says what the interview is about. Give only -o and limits with it.")
    if output and Path(output).resolve() in (Path(answers).resolve(), Path(resume or answers).resolve()):
        raise InputError(f"{output}: the rules would replace the answers. Give them another name.")
    with storage.exclusive(answers):
        if answers != resume and Path(answers).exists():
            raise InputError(f"{answers}: holds earlier answers. Go on with --resume, or name another with --answers.")
        session = Interview.load(resume) if resume else Interview.start(**options)
        last, rules = session.questions + (max_questions or 0), None
        while rules is None:
            try:
                left = None if max_questions is None else last - session.questions
                rules = session.run(lambda table: _ask(session, table, answers), left, checks)
            except _Undo:
                session.undo()
        session.save(answers)
    deliver(rules, output)
    if not rules.proved:
        _say(f"To go on: seasoned acquire interview --resume {answers}" + (f" -o {output}" if output else ""))


def _ask(session: Interview, table: Any, answers: str) -> bool | None:
    session.save(answers)
    again = ", once more, to be sure of an earlier answer" if session.talk.repeating else ""
    _say(f"\nQuestion {session.questions + 1}{again}:\n{_picture(session.frame, table)}")
    prompt = "Is this fine so far? [y]es, [n]o, [?] don't know, [u]ndo, [r]ules, [s]ave and quit"
    while (word := _choice(prompt, [*ANSWERS, "undo", "rules", "save", "quit"])) == "rules":
        _say(session.rules())
    if word in ANSWERS:
        return ANSWERS[word]
    raise _Undo if word == "undo" else KeyboardInterrupt


@click.command()
@setting_options
@click.option(
    "--strategy",
    type=click.Choice(["satisfaction", "violation"]),
    default="satisfaction",
    help="Seek a good plan soon, or all the rules.",
)
@click.option("--names-all", is_flag=True, help="You name every rule that a suggestion breaks.")
@limit_option
def suggest(output: str | None, max_questions: int | None, **options: Any) -> None:
    """Suggest plans, and learn from the rules that you say they break."""
    from seasoned.acquisition.feedback.suggesting import Matchmaker

    maker = Matchmaker(**options)
    frame = maker.frame
    prompt = f"Rules that it breaks, as {frame.name(0)} != {frame.name(frame.size - 1)}; ... or ok, or quit"

    def discuss(x: Any) -> bool:
        _say(f"\nSuggestion {maker.count + 1}:\n{_picture(frame, frame.arrays[0].shown(x))}")
        while (typed := _typed(prompt)).lower() != "quit":
            try:
                if typed.strip("; "):
                    return maker.hear(x, [] if typed.lower() == "ok" else typed.split(";"))
            except InputError as error:
                refuse(error)
        return False

    deliver(maker.run(discuss, max_questions), output)


@click.command()
@click.argument("table")
@setting_options
@bad_option
def argue(table: str, output: str | None, **options: Any) -> None:
    """Learn from a TABLE of arguments, with the columns kind and constraints.

    A kind is positive, negative, necessary, sufficient, too strong or too weak. Constraints are comparisons such as
    [1, 1] < [1, 2], with semicolons between them.
    """
    from seasoned import acquisition, tables

    rows = tables.read_table(table, text=["kind", "constraints"]).fillna("")
    kinds, constraints = (rows[tables.find_column(rows, name)] for name in ("kind", "constraints"))
    arguments = [
        acquisition.Argument(kinds[row], constraints[row].split(";"), tables.where(rows, row)) for row in rows.index
    ]
    deliver(acquisition.argue(arguments, **options), output)


@click.command()
@click.argument("rules", callback=load_rules)
@click.argument("chosen", metavar="[CHOSEN]...", nargs=-1)
@click.option(
    "--soft", metavar="N|RULE", multiple=True, help="A rule to weigh.  [default: the soft ones, or each value]"
)
@click.option("--better", metavar="FILE FILE", type=(str, str), multiple=True, help="Two plans, the better one first.")
@click.option("--ask", metavar="N", type=Whole(0), default=0, help="Ask up to N times which plan is better.")
@rules_output
def weigh(rules: Rules, soft: tuple[str, ...], ask: int, output: str | None, **options: Any) -> None:
    """Learn the costs of soft rules from CHOSEN plans, or from which of two is better."""
    from seasoned import acquisition

    def prefer(*plans: Any) -> bool | None:
        for number, plan in enumerate(plans, 1):
            _say(f"\nPlan {number}:\n{text_table(rules.layout.rows(plan))}")
        if (word := _choice("Which is better? 1, 2, [?] don't know, [q]uit", ["1", "2", "?", "quit"])) == "quit":
            raise KeyboardInterrupt
        return {"1": True, "2": False}.get(word)

    wishes: Any = [int(pick) if pick.isdecimal() else pick for pick in soft] or None
    deliver(acquisition.weigh(rules, wishes, prefer=prefer if ask else None, max_questions=ask, **options), output)

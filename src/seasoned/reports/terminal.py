"""Tables for the terminal."""

from __future__ import annotations

from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table

from seasoned.playbook.evidence import Comparison
from seasoned.playbook.playbook import Playbook
from seasoned.playbook.solver_options import settings_of
from seasoned.reports import words
from seasoned.solvers import LABELS


def _console() -> Console:
    # Names come from users' files: `x[red]` and `:smile:` are text.
    return Console(markup=False, emoji=False, highlight=False)


def print_comparisons(comparisons: Sequence[Comparison], where: str) -> None:
    """The runs of each default solver and of the playbook, and the speed-up over each."""
    console = _console()
    console.print(_table(comparisons))
    console.print()
    for comparison in comparisons:
        console.print(words.verdict(comparison, where), soft_wrap=True)


def _table(comparisons: Sequence[Comparison]) -> Table:
    first = comparisons[0]
    numbers = ["Objective", *(LABELS[one.solver] for one in comparisons), "Playbook"]
    table = Table(Column("Model", overflow="fold"), *(Column(name, justify="right") for name in numbers), box=None)
    for place, (name, run) in enumerate(zip(first.instances, first.playbook, strict=True)):
        runs = *(one.default[place] for one in comparisons), run
        table.add_row(name, words.objective(run), *map(words.outcome, runs))
    return table


def print_playbook(playbook: Playbook) -> None:
    for number, (title, family) in enumerate(zip(words.family_titles(playbook), playbook.families, strict=True)):
        if title:
            _console().print("\n" * bool(number) + title, style="bold")
        _print_family(family)


def _print_family(playbook: Playbook) -> None:
    console, evidence = _console(), playbook.evidence
    lines = [*words.summary(playbook), words.purpose(playbook)]
    lines += ["", "What it does", *(f"  {number}. {step}" for number, step in enumerate(words.steps(playbook), 1))]
    if settings := settings_of(playbook.plan.choices):
        lines += [
            "",
            f"{LABELS[playbook.plan.solver]} settings",
            *(f"  {key} = {value}" for key, value in settings.items()),
        ]
    if evidence.notes:
        lines += ["", "While learning", *(f"  {note}" for note in evidence.notes)]
    console.print("\n".join(lines), soft_wrap=True)
    if evidence.held_out and words.is_speedup(playbook):  # The summary above has the speed-up.
        console.print("\nOn the held-out models", _table([evidence.held_out]))
    elif evidence.held_out:
        console.print("\nThe best plan that was found, and not kept")
        print_comparisons([evidence.held_out], "held-out")

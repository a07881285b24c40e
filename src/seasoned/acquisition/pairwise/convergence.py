"""CONACQ's verdict on good and bad examples: their version space has converged, is open, or has collapsed."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from seasoned.acquisition.examples.batches import Batch, read_setting
from seasoned.acquisition.pairwise.beliefs import Beliefs
from seasoned.acquisition.pairwise.bias import MOST_VALUES, USUAL, Bias
from seasoned.acquisition.pairwise.guesses import PATIENT, Guesses
from seasoned.acquisition.pairwise.summary import best_guess
from seasoned.acquisition.pairwise.version_space import VersionSpace
from seasoned.acquisition.rules import Rules, Status
from seasoned.errors import InputError
from seasoned.phrases import counted, listing

logger = logging.getLogger("seasoned")

FEW_CELLS = 40
MOST_NOTES = 10


def conacq(
    examples: Any,
    negatives: Any = None,
    *,
    shape: Any = None,
    values: Iterable[Any] | None = None,
    languages: Iterable[str] = USUAL,
    **reading: Any,
) -> Rules:
    """Learn rules on one or two cells from good and bad examples, by the clausal version space alone.

    Args:
        examples: Good tables, in the forms that `acquire` takes.
        negatives: Tables that break some rule.
        shape: Of a table, if there are no good ones.
        values: All that a cell may hold, if the examples show only some.
        languages: The kinds of rule to consider.
        **reading: `layout`, `columns` and `sheet`, as for `acquire`.

    Returns:
        The likeliest rules that fit. Their `status` is "converged", "open" or "collapsed".
    """
    layout, batch = read_setting(shape, values, examples, negatives, **reading)
    batch = batch.fitting
    space = space_of(batch, Bias(batch.frame, languages))
    status: Status = "collapsed" if space.collapses else _convergence(space, PATIENT / 4)
    notes = [_conflict(space, batch, number - len(batch.good)) for number in space.collapses[:MOST_NOTES]]
    rules = best_guess(space, Beliefs(space.bias), status == "converged")
    return Rules(batch.frame, tuple(rules), layout, status=status, notes=tuple(notes or [_said(status, space)]))


def verdict(rules: Rules, batches: Sequence[Batch]) -> Rules:
    """Rules from good and bad examples, with the status of their version space where they lie within one."""
    notes, space = [], None
    values = sum(len(array.domain) for array in rules.frame.arrays)
    if len(batches) == 1 and rules.frame.size <= FEW_CELLS and values <= MOST_VALUES / 4:
        batches = [replace(batches[0], frame=rules.frame).fitting]
        with suppress(InputError):  # The values of two arrays may lie too far apart for one language.
            space = space_of(batches[0], Bias(rules.frame))
    for batch in batches:
        notes += [_conflict(space, batch, number) for number in batch.unexplained(rules, rules.frame).tolist()]
    if notes:
        logger.warning("No rule explains %s. %s", counted(len(notes), "bad example"), notes[0])
        if len(notes) > MOST_NOTES:
            notes[MOST_NOTES:] = [f"So it is with {len(notes) - MOST_NOTES} more bad examples."]
        return replace(rules, status="collapsed", notes=tuple(notes))
    if space is None or space.collapses or any(space.bias.express(rule) is None for rule in rules):
        return rules
    status = _convergence(space, 1)
    return replace(rules, status=status, notes=(_said(status, space),))


def space_of(batch: Batch, bias: Bias) -> VersionSpace:
    return VersionSpace.of(bias, [(bias.question(x), good) for x, good in batch.labelled()])


def _convergence(space: VersionSpace, effort: float) -> Status:
    outcome = Guesses(space).informative().solve(effort=effort, linearization_level=0)
    return "converged" if outcome.impossible else "open"


def _said(status: Status, space: VersionSpace) -> str:
    if status == "converged":
        return "Converged: all rules on one or two cells that fit the examples have the same solutions as these."
    return f"Not converged: the examples leave {counted(int(space.undecided.sum()), 'possible rule')} undecided."


def _conflict(space: VersionSpace | None, batch: Batch, bad: int) -> str:
    name = batch.bad_names[bad]
    if (same := (batch.good == batch.bad[bad]).all(axis=1)).any():
        return f"Collapsed: {name} is the same as {batch.good_names[same.argmax()]}, which is good."
    if space is None or len(batch.good) + bad not in space.collapses:
        return f"Collapsed: {name} breaks no rule that was tried and that all the good examples obey."
    witnesses = space.witnesses(space.bias.question(batch.bad[bad]), list(space.bias.question(batch.good)))
    names = listing([batch.good_names[number] for number in witnesses], "or")
    return f"Collapsed: each rule that {name} breaks is broken by {names} too. Check whether one is mislabelled."

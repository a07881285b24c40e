"""Complete examples and the version space: CONACQ's verdict on examples, and CONACQ 2's questions."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.acquisition.asking.beliefs import Beliefs, Chances
from seasoned.acquisition.asking.bias import MOST_VALUES, USUAL, Bias
from seasoned.acquisition.asking.summary import best_guess
from seasoned.acquisition.asking.version_space import CONFIRMED, VersionSpace
from seasoned.acquisition.examples.batches import Batch, read_setting
from seasoned.acquisition.language.rule import Rule
from seasoned.acquisition.language.spans import Ints, counted, listing
from seasoned.acquisition.rules import Rules, Status
from seasoned.acquisition.solving.cpsat import Model, Outcome
from seasoned.errors import InputError

logger = logging.getLogger("seasoned")

SCALE = 1000
QUICK, PATIENT = 0.03, 20  # Efforts, for a good question and for the proof that none is left.
FEW_CELLS = 40
MOST_NOTES = 10


class Guesses(Model):
    """Complete examples that obey what is confirmed, with a flag for each undecided candidate that they may break."""

    def __init__(self, space: VersionSpace, others: Iterable[Rule] = (), only: Ints | None = None) -> None:
        """With `only`, just those candidates have flags. No clause may then be open."""
        bias = space.bias
        super().__init__(bias.frame, others)
        for rule in map(bias.rule, np.flatnonzero(space.state == CONFIRMED).tolist()):
            self.require(rule)
        undecided = (np.flatnonzero(space.undecided) if only is None else only).tolist()
        self.broken = {number: self.breaches(bias.rule(number))[0] for number in undecided}
        for clause in space.clauses.values():  # Breaking all of a clause is known to be bad.
            self.sat.add_bool_or([~self.broken[number] for number in clause.tolist()])

    def least(self, weights: Chances, seed: int, effort: float) -> Outcome:
        """One whose broken candidates weigh little. The `effort` is for finding any, or proving that there is none."""
        whole = np.ceil(SCALE * np.abs(weights)) * np.sign(weights)
        self.sat.minimize(sum(int(whole[number]) * flag for number, flag in self.broken.items()))
        outcome = self.solve(seed, effort=QUICK, linearization_level=0, cp_model_presolve=False)
        if outcome.x is None and not outcome.settled:
            self.sat.clear_objective()
            return self.solve(seed, effort=effort, linearization_level=0)
        return outcome


def informative(
    space: VersionSpace,
    losses: Chances,
    seed: int,
    others: Iterable[Rule] = (),
    skipped: Iterable[Ints] = (),
) -> Outcome:
    """A complete example whose class is not yet known. Once there is proved to be none, the space has converged."""
    model = Guesses(space, others)
    model.sat.add_bool_or(model.broken.values())
    for x in skipped:
        model.exclude(x)
    return model.least(losses, seed, PATIENT)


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
        sized, explained = rules.resized({a.name: a.shape for a in batch.frame.arrays}), np.zeros(len(batch.bad), bool)
        for rule in sized:
            explained |= rule.broken(sized.frame, batch.bad).any(axis=1)
        notes += [_conflict(space, batch, number) for number in np.flatnonzero(~explained).tolist()]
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
    model = Guesses(space)
    model.sat.add_bool_or(model.broken.values())
    return "converged" if model.solve(effort=effort, linearization_level=0).impossible else "open"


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

"""Questions that test what has been learned: a wrong answer, or a rule outside the language, must not pass unseen."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np

from seasoned.acquisition.asking.bias import OPEN, USUAL, Bias, filled, part
from seasoned.acquisition.asking.dialogue import Dialogue
from seasoned.acquisition.asking.summary import best_guess
from seasoned.acquisition.asking.version_space import CONFIRMED, GIVEN, REFUTED
from seasoned.acquisition.language.measures import Distance
from seasoned.acquisition.language.spans import Flags, Ints, Span
from seasoned.acquisition.solving.conflicts import minimal_conflict
from seasoned.acquisition.solving.cpsat import Model
from seasoned.errors import InputError

SPOT_CHECKS = 2
EXCEPTIONS = 10
FEW_VALUES = 12
EFFORT = 0.05


def try_presumptions(talk: Dialogue) -> None:
    """Shows one breach of each wide rule that the examples suggest. A yes drops the rule."""
    for rule in list(talk.wide):
        groups = rule.scope.groups(talk.frame)
        if rule.evidence.basis == "given" or talk.answered(False, rule):
            continue
        cells, model = groups[len(groups) // 2].tolist(), Model(talk.frame)
        for other in talk.setting.presumed:
            for group in other.scope.groups(talk.frame) if other != rule else ():
                if set(group.tolist()) <= set(cells):
                    model.require_group(other.measure, other.span, group.tolist())
        model.sat.add_bool_or(~model.holds(rule.measure, rule.span, cells))
        example = talk.bias.values[talk.record.examples[0][0]]  # A near miss is the easiest to judge.
        model.sat.maximize(sum(model.among(cell, Span.only(example[cell])) for cell in cells))
        if (x := model.solve(effort=EFFORT).x) is not None:
            talk.ask(part(talk.bias.question(x), cells))


def follow_up(talk: Dialogue, number: int) -> None:
    """A "no" that nothing explains is asked again and cut down to the cells that matter, and each answer that
    contradicts it is asked again. What then stands is a rule outside the language.
    """
    record, whole, lead = talk.record, talk.record.questions[number], 4 if talk.setting.fallible else 2

    def is_rejected(cells: list[int]) -> bool:
        return bool(cells) and talk.ask(part(whole, cells), lead // 2) is False

    if talk.ask(question := whole, lead) is False and not talk.setting.complete:
        smaller = part(whole, minimal_conflict(filled(whole).tolist(), is_rejected))
        question = smaller if talk.ask(smaller, lead) is False else whole  # A slip may have misled the search.
    if talk.ask(question, lead) is False and record.number(question) in talk.space.collapses:
        stands = all(talk.ask(record.questions[n], lead) for n in talk.space.witnesses(question, record.questions))
        if stands and len(filled(question)) == 2:
            _widen(talk)


def _widen(talk: Dialogue) -> None:
    """The usual language leaves out what takes many questions to rule out, until an answer calls for it."""
    languages = talk.bias.languages
    suits = {"offsets": not _is_text(talk), "combinations": len(talk.bias.values) <= FEW_VALUES}
    missing = [language for language in suits if suits[language] and language not in languages]
    if missing and set(USUAL) <= set(languages):
        with suppress(InputError):
            talk.use(Bias(talk.frame, (*languages, missing[0])))
            talk.setting = replace(talk.setting, languages=talk.bias.languages)


def _is_text(talk: Dialogue) -> bool:
    return any(array.labels for array in talk.frame.arrays)


def audit(talk: Dialogue) -> bool:
    """Tests the result where it could be wrong although all answers fit, and says whether anything changed."""
    state, collapses = talk.space.state.copy(), list(talk.space.collapses)
    for check in (_deductions, _edges, _breaches, _plans, _novelties, _answers, _impasse):
        check(talk)
        if collapses != talk.space.collapses or not np.array_equal(state, talk.space.state):
            return True
    return False


def _deductions(talk: Dialogue) -> None:
    """A rule found by elimination may stand in for one outside the language, or for a wrong "no"."""
    space, questions = talk.space, talk.record.questions
    confirmed = np.flatnonzero((space.state == CONFIRMED) & ~talk.beliefs.regular & (space.reason != GIVEN))
    deduced = [c for c in confirmed if len(filled(questions[space.reason[c]])) > 2 and not talk.setting.complete]
    # All are shown by themselves once there is cause for doubt, or if they are the few exceptions to a pattern.
    exceptions = len(confirmed) <= min(EXCEPTIONS, (space.state == CONFIRMED).sum() / 2)
    doubt = space.collapses or talk.record.reversals or exceptions
    for candidate in deduced if doubt else deduced[:SPOT_CHECKS]:
        if talk.ask(part(questions[space.reason[candidate]], np.ravel(talk.bias.scopes(np.array([candidate]))))):
            return


def _edges(talk: Dialogue) -> None:
    """Two cells that may not be 1 apart often need a wider gap still. So the closest values left must be accepted."""
    bias, space = talk.bias, talk.space
    spaced = [relation.measure == Distance() and relation.span.without == (1,) for relation in bias.relations]
    pairs = np.flatnonzero((bias.pairs(space.state)[:, spaced] == CONFIRMED).any(axis=1))
    for pair in pairs[: 2 * SPOT_CHECKS] if bias.languages == USUAL and not talk.setting.complete else ():
        cells, distances = [bias.first[pair], bias.second[pair]], np.abs(bias.values[:, None] - bias.values)
        allowed: Flags = ~space.barred[pair][bias.kind] & np.outer(*space.permitted[cells]) & (distances > 1)
        question = np.full(talk.frame.size, OPEN)
        question[cells] = np.unravel_index(np.where(allowed, distances, np.inf).argmin(), allowed.shape)
        if allowed.any() and talk.ask(question) is False:
            return


def _breaches(talk: Dialogue) -> None:
    """A "no" may be about just its two values, so the most different ones that break the same rule must get one too.

    That is tried for text, for distances, and where there are only a few rules.
    """
    bias, space = talk.bias, talk.space
    confirmed = (bias.pairs(space.state) == CONFIRMED) & (bias.pairs(space.reason) != GIVEN)
    few = confirmed.sum() <= EXCEPTIONS
    if not (few or _is_text(talk)):
        confirmed &= np.array([relation.measure == Distance() for relation in bias.relations])
    found = np.argwhere(confirmed & ("combinations" not in bias.languages and not talk.setting.complete))
    for pair, relation in found if few else found[:: len(found) // (2 * SPOT_CHECKS) + 1]:
        cells, question = [bias.first[pair], bias.second[pair]], np.full(talk.frame.size, OPEN)
        first = talk.record.questions[bias.pairs(space.reason)[pair, relation]][cells]
        breaches = np.argwhere(bias.breaks[bias.kind, relation] & np.outer(*space.permitted[cells]))
        breaches = breaches[np.argsort(-np.abs(breaches - first).sum(axis=1))]
        # With checks to spare, some nearer ones are tried too.
        for values in breaches[:: len(breaches) // 3 + 1] if talk.checks_left > confirmed.sum() else breaches[:1]:
            question[cells] = values
            if talk.ask(question.copy()):
                return


def _novelties(talk: Dialogue) -> None:
    """Tables with pairs of values that no accepted one has had. Once none is left, no rule on two cells is missing."""
    if talk.setting.complete or talk.space.collapses or talk.space.undecided.any():
        return
    while talk.checks_left > 0 and (question := novel(talk)) is not None:
        talk.checks_left -= 1
        if not talk.excused(question) and talk.ask(question) is False:
            return


def novel(talk: Dialogue) -> Ints | None:
    """A table that the rules allow, filled greedily with untried pairs of values, the farthest apart first."""
    bias, space, n = talk.bias, talk.space, talk.frame.size
    accepted = np.array([question for question, yes in talk.record.standing() if yes], int).reshape(-1, n)
    worth = 1 + np.abs(bias.values[:, None] - bias.values) / (np.ptp(bias.values) + 1)

    def beside(cell: int, value: int) -> tuple[Flags, Flags]:
        """For each cell and value: whether the rules allow it with this one, and whether that is untried."""
        kinds = np.where(np.arange(n)[:, None] < cell, bias.kind[:, value], bias.kind[value])
        others = np.flatnonzero(np.arange(n) != cell)
        allowed, tried = np.zeros(kinds.shape, bool), np.zeros((n, len(bias.values) + 1), bool)
        allowed[others] = ~space.barred[bias.pair[cell, others, None], kinds[others]]
        tried[np.arange(n), accepted[accepted[:, cell] == value]] = True  # Open cells fall in the spare column.
        return allowed, ~tried[:, :-1]

    free = space.permitted
    starts = talk.rng.permutation(np.argwhere(free)).tolist()
    start = next((s for s in starts if (free & np.logical_and(*beside(*s))).any()), None)
    if start is None:
        return None
    question, gains, (cell, value) = np.full(n, OPEN), 0.01 * talk.rng.random(free.shape), start
    while free.any():
        allowed, untried = beside(cell, value)
        question[cell], free, gains = value, free & allowed, gains + untried * worth[value]
        cell, value = np.unravel_index(np.where(free, gains, -1).argmax(), free.shape)
    return question


def _plans(talk: Dialogue) -> None:
    """Whole plans must be accepted. If there is none, the answers behind the conflict are asked again."""
    space, questions = talk.space, talk.record.questions
    if space.collapses or space.undecided.any():
        return
    accepted = sum(bool(yes) and (question != OPEN).all() for question, yes in talk.record.standing())
    model = Model(talk.frame, [*best_guess(space, talk.beliefs), *talk.wide])
    for seed in range(accepted, SPOT_CHECKS):
        outcome = model.solve(seed, effort=EFFORT, shuffle=True, linearization_level=0, cp_model_presolve=False)
        if outcome.impossible and not seed:
            confirmed = np.flatnonzero((space.state == CONFIRMED) & (space.reason != GIVEN)).tolist()
            for candidate in minimal_conflict(confirmed, lambda some: _clash(talk, some)):
                talk.ask(questions[space.reason[candidate]], lead=2)
        if outcome.x is None or talk.ask(talk.bias.question(outcome.x)) is False:
            return
        model.exclude(outcome.x)


def _impasse(talk: Dialogue) -> None:
    """Rules that leave no plan most often stand in for finer ones, which the language lacks."""
    space = talk.space
    planned = any(yes and (question != OPEN).all() for question, yes in talk.record.standing())
    if planned or space.collapses or talk.setting.complete:
        return
    if _clash(talk, np.flatnonzero(space.state == CONFIRMED).tolist()):
        _widen(talk)


def _clash(talk: Dialogue, candidates: list[int]) -> bool:
    return Model(talk.frame, [*map(talk.bias.rule, candidates), *talk.wide]).solve(effort=EFFORT).impossible


def _answers(talk: Dialogue) -> None:
    """For fallible users. A "no" that a regular family predicts needs a lead of two, and any other answer of three."""
    space = talk.space
    decided = ((space.state == REFUTED) | (space.state == CONFIRMED)) & (space.reason != GIVEN)
    unforeseen = {
        *space.reason[decided & ~(talk.beliefs.regular & (space.state == CONFIRMED))].tolist(),
        *space.clauses,
    }
    for number in [*unforeseen, *np.unique(space.reason[decided]).tolist()] if talk.setting.fallible else ():
        talk.ask(talk.record.questions[number], lead=3 if number in unforeseen else 2)
        if talk.space is not space:
            return

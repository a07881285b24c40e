"""Questions that test what has been learned: a wrong answer, or a rule outside the language, must not pass unseen."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from seasoned.acquisition.asking.contradictions import widen
from seasoned.acquisition.asking.dialogue import Dialogue
from seasoned.acquisition.language import Flags, Ints, Span
from seasoned.acquisition.language.measures import Distance
from seasoned.acquisition.pairwise.bias import OPEN, USUAL, filled, part
from seasoned.acquisition.pairwise.summary import best_guess
from seasoned.acquisition.pairwise.version_space import GIVEN, REFUTED
from seasoned.acquisition.solving.conflicts import minimal_conflict
from seasoned.acquisition.solving.cpsat import Model

SPOT_CHECKS = 2
EXCEPTIONS = 10  # Up to so many rules are few enough to test each.
EFFORT = 0.05


def try_presumptions(talk: Dialogue) -> None:
    """Shows one breach of each wide rule that the examples suggest. A yes drops the rule."""
    for rule in list(talk.wide):
        if rule.evidence.basis == "given" or talk.answered(False, rule):
            continue
        groups = rule.scope.groups(talk.frame)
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


def audit(talk: Dialogue, checks: int) -> bool:
    """Tests the result where it could be wrong although all answers fit, and says whether anything changed.

    `checks` questions may be spent on rules outside the language.
    """
    tests: list[Callable[[Dialogue], None]] = [_deductions, _edges, partial(_breaches, checks=checks), _plans]
    tests += [partial(_novelties, checks=checks), _answers, _impasse]
    state, collapses = talk.space.state.copy(), list(talk.space.collapses)
    for test in [_plans, _answers] if talk.setting.complete else tests:
        test(talk)
        if collapses != talk.space.collapses or not np.array_equal(state, talk.space.state):
            return True
    return False


def _deductions(talk: Dialogue) -> None:
    """A rule found by elimination may stand in for one outside the language, or for a wrong "no"."""
    space, questions = talk.space, talk.record.questions
    confirmed = np.flatnonzero(space.learned & ~talk.beliefs.regular)
    deduced = [candidate for candidate in confirmed if len(filled(questions[space.reason[candidate]])) > 2]
    # All are shown by themselves once there is cause for doubt, or if they are the few exceptions to a pattern.
    exceptions = len(confirmed) <= min(EXCEPTIONS, space.confirmed.sum() / 2)
    doubt = space.collapses or talk.record.reversals or exceptions
    for candidate in deduced if doubt else deduced[:SPOT_CHECKS]:
        if talk.ask(part(questions[space.reason[candidate]], talk.bias.scopes(np.array([candidate])))):
            return


def _edges(talk: Dialogue) -> None:
    """Two cells that may not be 1 apart often need a wider gap still. So the closest values left must be accepted."""
    bias, space = talk.bias, talk.space
    if bias.languages != USUAL:
        return
    spaced = [relation.measure == Distance() and relation.span.without == (1,) for relation in bias.relations]
    distances = np.abs(bias.values[:, None] - bias.values)
    for pair in np.flatnonzero(bias.pairs(space.confirmed)[:, spaced].any(axis=1))[: 2 * SPOT_CHECKS]:
        allowed = ~space.barred[pair][bias.kind] & np.outer(*space.permitted[bias.ends(pair)]) & (distances > 1)
        if allowed.any() and talk.ask(bias.cheapest(pair, np.where(allowed, distances, np.inf))) is False:
            return


def _breaches(talk: Dialogue, checks: int) -> None:
    """A "no" may be about just its two values, so the most different ones that break the same rule must get one too.

    That is tried for text, for distances, and where there are only a few rules.
    """
    bias, space = talk.bias, talk.space
    if "combinations" in bias.languages:
        return
    confirmed = bias.pairs(space.learned)
    few = confirmed.sum() <= EXCEPTIONS
    if not (few or talk.frame.has_text):
        confirmed &= np.array([relation.measure == Distance() for relation in bias.relations])
    found = np.argwhere(confirmed)
    for pair, relation in found if few else found[:: len(found) // (2 * SPOT_CHECKS) + 1]:
        cells = bias.ends(pair)
        first = talk.record.questions[bias.pairs(space.reason)[pair, relation]][cells]
        breaches = np.argwhere(bias.breaks[bias.kind, relation] & np.outer(*space.permitted[cells]))
        breaches = breaches[np.argsort(-np.abs(breaches - first).sum(axis=1))]
        # With checks to spare, some nearer ones are tried too.
        for values in breaches[:: len(breaches) // 3 + 1] if checks > len(found) else breaches[:1]:
            if talk.ask(bias.only(cells, values)):
                return


def _novelties(talk: Dialogue, checks: int) -> None:
    """Tables with pairs of values that no accepted one has had. Once none is left, no rule on two cells is missing."""
    if talk.space.collapses or talk.space.undecided.any():
        return
    for _ in range(checks):
        question = novel(talk)
        if question is None or (not talk.excused(question) and talk.ask(question) is False):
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
    model = Model(talk.frame, [*best_guess(space, talk.beliefs), *talk.wide])
    for seed in range(talk.record.accepted_plans, SPOT_CHECKS):
        outcome = model.solve(seed, effort=EFFORT, shuffle=True, linearization_level=0, cp_model_presolve=False)
        if outcome.impossible and not seed:
            confirmed = np.flatnonzero(space.learned).tolist()
            for candidate in minimal_conflict(confirmed, lambda some: _clash(talk, some)):
                talk.ask(questions[space.reason[candidate]], lead=2)
        if outcome.x is None or talk.ask(talk.bias.question(outcome.x)) is False:
            return
        model.exclude(outcome.x)


def _impasse(talk: Dialogue) -> None:
    """Rules that leave no plan most often stand in for finer ones, which the language lacks."""
    space = talk.space
    if not (talk.record.accepted_plans or space.collapses) and _clash(talk, np.flatnonzero(space.confirmed).tolist()):
        widen(talk)


def _clash(talk: Dialogue, candidates: list[int]) -> bool:
    return Model(talk.frame, [*map(talk.bias.rule, candidates), *talk.wide]).solve(effort=EFFORT).impossible


def _answers(talk: Dialogue) -> None:
    """For fallible users. A "no" that a regular family predicts needs a lead of two, and any other answer of three."""
    space = talk.space
    if not talk.setting.fallible:
        return
    decided = ((space.state == REFUTED) | space.confirmed) & (space.reason != GIVEN)
    unforeseen = {*space.reason[decided & ~(talk.beliefs.regular & space.confirmed)].tolist(), *space.clauses}
    for number in [*unforeseen, *np.unique(space.reason[decided]).tolist()]:
        talk.ask(talk.record.questions[number], lead=3 if number in unforeseen else 2)
        if talk.space is not space:
            return

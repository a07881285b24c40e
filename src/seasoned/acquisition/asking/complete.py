"""Complete questions, as in CONACQ 2. Each breaks candidates that are unlikely, so that a yes refutes many."""

from __future__ import annotations

import numpy as np

from seasoned.acquisition.asking.dialogue import Dialogue
from seasoned.acquisition.asking.questions import BARRED, EVEN, hazard
from seasoned.acquisition.language import Ints
from seasoned.acquisition.pairwise.beliefs import Chances
from seasoned.acquisition.pairwise.guesses import Guesses
from seasoned.acquisition.pairwise.version_space import REFUTED, VersionSpace


def complete_question(talk: Dialogue, chances: Chances) -> tuple[Ints | None, bool]:
    """A whole table whose answer is not known, if there is one, and whether it is proved that none is left."""
    losses = _losses(talk.space, chances)
    for _ in range(3):
        question = _annealed(talk.space, losses, talk.rng)
        if _is_informative(talk.space, question) and not (talk.excused(question) or talk.record.has_asked(question)):
            return question, False
    model = Guesses(talk.space, talk.wide).informative()
    skipped = [question for question, _ in talk.record.shrugs(talk.frame.size)]
    for question in skipped:
        model.exclude(talk.bias.values[question])
    outcome = model.least(losses, len(talk.record.log))
    return None if outcome.x is None else talk.bias.question(outcome.x), outcome.impossible and not skipped


def _losses(space: VersionSpace, chances: Chances) -> Chances:
    """What breaking each candidate costs. Once few are left, unlikely ones are worth trying."""
    hazards, undecided = hazard(chances), space.undecided
    few = undecided.any() and hazards.sum() < 20 * EVEN
    return hazards - undecided * (min(2 * np.median(hazards[undecided]), EVEN / 4) if few else 0)


def _annealed(space: VersionSpace, losses: Chances, rng: np.random.Generator) -> Ints:
    """A table with small losses. That is much quicker than CP-SAT, but its answer may be known."""
    bias, n = space.bias, space.bias.frame.size
    by_pair = np.vstack([bias.pairs(losses) @ bias.breaks.T + 2 * space.barred, np.zeros(len(bias.breaks))])
    undo = -by_pair
    totals = bias.cells(losses) + BARRED * ~space.permitted
    question = rng.integers(len(bias.values), size=n)
    for cell, value in enumerate(question):
        bias.spread(totals, by_pair, cell, value)
    for heat in np.geomspace(0.2, 0.002, min(60 * n, 4000)):
        cell = int(rng.integers(n))
        value = (totals[cell] - heat * rng.gumbel(size=len(bias.values))).argmin()
        if value != question[cell]:
            bias.spread(totals, undo, cell, question[cell])
            bias.spread(totals, by_pair, cell, value)
            question[cell] = value
    return question


def _is_informative(space: VersionSpace, question: Ints) -> bool:
    broken = np.isin(np.arange(space.bias.size), space.bias.violated(question))
    bad = (space.state[broken] > REFUTED).any() or any(broken[clause].all() for clause in space.clauses.values())
    return not bad and bool(space.undecided[broken].any())

"""The matchmaker (Freuder and Wallace 2002): it suggests a plan, and the user names what the plan breaks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.acquisition.examples.batches import read_setting
from seasoned.acquisition.language import Evidence, Ints, Rule
from seasoned.acquisition.language.statements import Statement, as_rules
from seasoned.acquisition.pairwise.beliefs import Beliefs
from seasoned.acquisition.pairwise.bias import USUAL, Bias
from seasoned.acquisition.pairwise.convergence import space_of
from seasoned.acquisition.pairwise.guesses import PATIENT, Guesses
from seasoned.acquisition.pairwise.summary import best_guess
from seasoned.acquisition.pairwise.version_space import REFUTED
from seasoned.acquisition.rules import Rules, Status
from seasoned.arguments import check_whole
from seasoned.errors import InputError
from seasoned.phrases import counted

Critic = Callable[[Any], Iterable[Statement] | None]

STRATEGIES = {"satisfaction": 1, "violation": -1}
LIKELIEST = 1000  # Candidates that steer a suggestion.
ENDINGS = {
    "stopped": "There may be more rules.",
    "proved": "No plan is left that could break another rule of the language.",
    "collapsed": "No plan obeys all the rules that were named. Ask for one to see which conflict.",
}


def matchmaker(
    critic: Critic,
    shape: Any = None,
    values: Iterable[Any] | None = None,
    max_suggestions: int | None = None,
    *,
    strategy: str = "satisfaction",
    names_all: bool = False,
    examples: Any = None,
    languages: Iterable[str] = USUAL,
    seed: int = 0,
    **reading: Any,
) -> Rules:
    """Suggest whole plans, and learn from the rules that the critic says they break.

    Args:
        critic: Gets a plan, and returns comparisons that it breaks: none if it is good, or None to stop.
        shape: Of a table, unless `examples` show it.
        values: All that a cell may hold, unless `examples` show them.
        max_suggestions: Stop after so many. Ctrl-C stops too, and keeps what is learned.
        strategy: "satisfaction" obeys the likely rules, and ends with the first good plan. "violation" breaks as
            many as it can, and goes on until it has them all.
        names_all: The critic names every rule that a plan breaks, so any other is taken to be none.
        examples: Good tables.
        languages: The kinds of rule to guess at. The critic may name others too.
        seed: Another gives other suggestions.
        **reading: `layout`, `columns` and `sheet`, as for `acquire`.

    Returns:
        The rules. Their `status` is "proved", "stopped" or "collapsed".
    """
    maker = Matchmaker(shape, values, strategy, names_all, examples, languages, seed, **reading)
    return maker.run(lambda x: maker.hear(x, critic(maker.layout.write(maker.frame, x))), max_suggestions)


class Matchmaker:
    """The steps of `matchmaker`, for a caller that asks again after a reply is refused."""

    def __init__(
        self,
        shape: Any,
        values: Iterable[Any] | None,
        strategy: str,
        names_all: bool,
        examples: Any,
        languages: Iterable[str] = USUAL,
        seed: int = 0,
        **reading: Any,
    ) -> None:
        if strategy not in STRATEGIES:
            raise InputError(f"{strategy!r} is no strategy. Choose from {', '.join(STRATEGIES)}.")
        self.strategy, self.names_all, self.seed = strategy, names_all, check_whole(seed, "seed")
        self.layout, batch = read_setting(shape, values, examples, None, **reading)
        self.frame = batch.frame
        self.bias = Bias(self.frame, languages)
        self.space, self.beliefs = space_of(batch, self.bias), Beliefs(self.bias)
        self.others: list[Rule] = []  # Named rules that are no candidates.
        self.count = self.accepted = 0
        self.status: Status = "stopped"

    def run(self, discuss: Callable[[Ints], bool], most: int | None) -> Rules:
        """`discuss` shows a suggestion, passes the reply to `hear`, and returns whether to go on."""
        most = None if most is None else check_whole(most, "max_suggestions")
        with suppress(KeyboardInterrupt):
            while self.count != most and (x := self._suggest()) is not None and discuss(x):
                pass
        rules = (*best_guess(self.space, self.beliefs, self.status == "proved"), *self.others)
        note = f"{self.accepted} of {counted(self.count, 'suggestion')} accepted. {ENDINGS[self.status]}"
        return Rules(self.frame, rules, self.layout, (), self.status, (note,), self.count)

    def _suggest(self) -> Ints | None:
        """A plan that obeys all that is known, or None at the end."""
        if self.accepted and self.strategy == "satisfaction":
            return None
        chances = self.beliefs.chances(self.space)[1]
        ranked = np.argsort(-chances, kind="stable")
        ranked = ranked[self.space.undecided[ranked]]
        for candidates in (ranked[:LIKELIEST], ranked):  # Only a proof that none can be broken needs them all.
            model = Guesses(self.space, self.others, candidates)
            if self.strategy == "violation":
                model.informative()
            outcome = model.least(STRATEGIES[self.strategy] * chances, self.seed + self.count)
            if not outcome.impossible or len(ranked) <= LIKELIEST:
                break
        if outcome.impossible:
            stuck = self.strategy == "satisfaction" or Guesses(self.space, self.others).solve(effort=PATIENT).impossible
            self.status = "collapsed" if stuck else "proved"
        return outcome.x

    def hear(self, x: Ints, statements: Iterable[Statement] | None) -> bool:
        """Takes in what a suggestion breaks, and returns whether there was a reply."""
        if statements is None:
            return False
        named = as_rules(statements, self.frame)
        for rule in named:
            if rule.holds(self.frame, x):
                raise InputError(f'The suggestion obeys "{rule.words(self.frame)}". Name a rule that it breaks.')
        for rule in named:
            candidates = self.bias.express(rule)
            if candidates is None or (self.space.state[candidates] == REFUTED).any():
                self.others.append(replace(rule, evidence=Evidence("confirmed")))
            else:
                self.space.confirm(self.count, candidates)
        if self.names_all or not named:
            self.space.accept(self.count, self.bias.question(x))
        self.count, self.accepted = self.count + 1, self.accepted + (not named)
        return True

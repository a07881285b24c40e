"""What a tactic is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from seasoned.playbook.attempt import Attempt
from seasoned.playbook.neighbourhood import Guess, search_around
from seasoned.playbook.options import Choices, Option
from seasoned.problem import Floats, Problem

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution


@dataclass(frozen=True)
class Example:
    """A past problem, the optimum of its relaxation, and the best solution known, if any."""

    problem: Problem
    lp: LpSolution
    x: Floats | None


class Tactic(Protocol):
    """One way to use past solves. It may change the time of a solve, never its answer.

    A tactic is a dataclass of numbers and arrays, which is how it is saved. It validates them when it is built.
    """

    option: ClassVar[Option]  # Its first value is "off".
    summary: ClassVar[str]

    @staticmethod
    def observe(example: Example) -> Any:
        """The little that it needs to know of one example, or None."""

    @classmethod
    def fit(cls, observations: Sequence[Any]) -> Self | None:
        """The tactic for problems like these, or None if it has nothing to offer."""

    def apply(self, attempt: Attempt, choices: Choices) -> None: ...


class Start(Tactic):
    """A tactic that guesses the integer columns. A short search turns the guess into a solution."""

    def guess(self, problem: Problem, lp: LpSolution, *, coherent: bool) -> Guess:
        """A `coherent` guess is one solution, as a local search needs, and not the likeliest value of each column."""
        raise NotImplementedError

    def apply(self, attempt: Attempt, choices: Choices) -> None:
        how = choices[self.option.name]
        if attempt.problem.integer.any() and attempt.lp:
            guess = self.guess(attempt.problem, attempt.lp, coherent=how == "local-search")
            search_around(attempt, guess, how, choices)

"""What a tactic is."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

import numpy as np

from seasoned.playbook.attempt import Attempt
from seasoned.playbook.neighbourhood import Guess, search_around
from seasoned.playbook.options import Choices, Option
from seasoned.playbook.skeleton import Skeleton
from seasoned.playbook.solver_options import settings_of
from seasoned.problem import Floats, Ints, Mask, Problem
from seasoned.solvers.protocol import BASIC, Basis, Clock, Request, Settings

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution


@dataclass(frozen=True)
class Example:
    """A past problem, the optimum of its relaxation, and the best solution known, if any."""

    problem: Problem
    lp: LpSolution
    basis: Basis
    x: Floats | None
    choices: Choices = field(default_factory=dict)  # Of the best plan so far.
    request: Request | None = None  # What that plan asks of its solver, if it gets that far.
    clock: Clock = field(default_factory=Clock)  # For a tactic that solves something in order to observe.

    @cached_property
    def skeleton(self) -> Skeleton:
        return Skeleton.of(self.problem)

    @property
    def needed_rows(self) -> Ints:
        """All but the long inequalities that are slack in the relaxation, which may be most of a large model."""
        return np.flatnonzero(~long_inequalities(self.problem) | (self.basis[self.problem.num_columns :] != BASIC))

    @property
    def separation(self) -> Settings:
        """Many rounds of SCIP's separators: those of the best plan if it has any, and else the default ones."""
        separates = self.choices.get("solver") == "scip" and self.choices.get("scip.cuts") != "off"
        return settings_of({**(self.choices if separates else {}), "solver": "scip", "scip.cut_rounds": "many"})


def long_inequalities(problem: Problem) -> Mask:
    return (problem.row_lower < problem.row_upper) & (problem.matrix.lengths >= 8)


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
        if attempt.problem.integer.any() and (lp := attempt.relax()):
            guess = self.guess(attempt.problem, lp, coherent=how == "local-search")
            search_around(attempt, guess, how, choices)

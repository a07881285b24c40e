"""Complete examples that a version space leaves undecided, found by CP-SAT."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from seasoned.acquisition.language import Ints, Rule
from seasoned.acquisition.pairwise.beliefs import Chances
from seasoned.acquisition.pairwise.version_space import VersionSpace
from seasoned.acquisition.solving.cpsat import Model, Outcome

SCALE = 1000
QUICK, PATIENT = 0.03, 20  # Efforts, for a good example and for the proof that none is left.


class Guesses(Model):
    """Complete examples that obey what is confirmed, with a flag for each undecided candidate that they may break."""

    def __init__(self, space: VersionSpace, others: Iterable[Rule] = (), only: Ints | None = None) -> None:
        """With `only`, just those candidates have flags. No clause may then be open."""
        bias = space.bias
        super().__init__(bias.frame, [*others, *map(bias.rule, np.flatnonzero(space.confirmed).tolist())])
        undecided = (np.flatnonzero(space.undecided) if only is None else only).tolist()
        self.broken = {number: self.breaches(bias.rule(number))[0] for number in undecided}
        for clause in space.clauses.values():  # Breaking all of a clause is known to be bad.
            self.sat.add_bool_or([~self.broken[number] for number in clause.tolist()])

    def informative(self) -> Guesses:
        """Keeps to examples whose class is not yet known. If there is none, the space has converged."""
        self.sat.add_bool_or(self.broken.values())
        return self

    def least(self, weights: Chances, seed: int) -> Outcome:
        """One whose broken candidates weigh little, or else any at all."""
        whole = np.ceil(SCALE * np.abs(weights)) * np.sign(weights)
        self.sat.minimize(sum(int(whole[number]) * flag for number, flag in self.broken.items()))
        outcome = self.solve(seed, effort=QUICK, linearization_level=0, cp_model_presolve=False)
        if outcome.x is None and not outcome.settled:
            self.sat.clear_objective()
            return self.solve(seed, effort=PATIENT, linearization_level=0)
        return outcome

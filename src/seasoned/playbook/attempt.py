"""One solve in progress: the best checked solution, and what has been proved."""

from __future__ import annotations

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from seasoned.playbook.reduced_costs import DualBound
from seasoned.problem import Floats, Mask, Problem, Status
from seasoned.problem.blocks import QuadraticObjective
from seasoned.problem.check import TOLERANCE, first_violation, snapped, with_whole_bounds
from seasoned.problem.held_rows import HeldRows
from seasoned.solvers import Answer, Clock, Limits
from seasoned.solvers.protocol import Basis, absolute_gap
from seasoned.solvers.scaling import objective_unit

if TYPE_CHECKING:
    from seasoned.solvers.relaxation import LpSolution, Relaxation

logger = logging.getLogger("seasoned")

REPAIR_SECONDS = 1.0
ROUNDING = 1e-9  # The share of an objective value that even a gap of zero forgives.


@dataclass(eq=False)
class Attempt:
    """Tactics may `offer` it points and hold rows back. Only a bound on the whole problem can make it `optimal`."""

    problem: Problem
    limits: Limits
    clock: Clock
    log: bool = False
    x: Floats | None = None
    objective: float | None = None
    bound: float | None = None
    verdict: Status | None = None  # Set once there is nothing left to do.
    solver: str = ""
    notes: list[str] = field(default_factory=list)
    held: HeldRows = field(init=False)  # Its problem is the one that solvers get: the same, with any cuts below.
    basis: Basis | None = None  # For the relaxation to start from.
    prices: list[DualBound] = field(default_factory=list)
    policies: dict[str, Any] = field(default_factory=dict)  # For SCIP's search, by the tactic that each comes from.
    reformulation: Any = None
    lazy_callback: bool = False  # Whether held rows are added inside the solver's search, where it can do that.
    team: list[Attempt] = field(default_factory=list, repr=False)  # Those that race on this problem, a thread each.
    decided: threading.Event = field(default_factory=threading.Event, repr=False)  # Set once its race has ended.
    lp: LpSolution | None = None  # The optimum of the linear relaxation, once `relax` has found it.
    _relaxed: bool = field(init=False, default=False)
    _whole_clock: Clock = field(init=False)
    _keeping: threading.Lock = field(init=False, default_factory=threading.Lock)  # A solver's thread offers points too.

    def __post_init__(self) -> None:
        self.problem, self._whole_clock = with_whole_bounds(self.problem), self.clock
        self.held = HeldRows(self.problem, np.zeros(self.problem.num_rows, bool))

    @property
    def over(self) -> bool:
        return self.verdict is not None or self.clock.stopped

    @property
    def out_of_time(self) -> bool:
        """Whether the whole solve must end, and not only the step that it is in."""
        return self._whole_clock.stopped

    @property
    def status(self) -> Status:
        return self.verdict or ("unknown" if self.x is None else "feasible")

    @contextmanager
    def under(self, clock: Clock) -> Iterator[None]:
        """Work by a clock that stops sooner."""
        whole, self.clock = self.clock, clock
        try:
            yield
        finally:
            self.clock = whole

    def note(self, text: str) -> None:
        if not self.decided.is_set():  # Otherwise the user has another lane's answer.
            self.notes.append(text)
            logger.warning("%s: %s", self.problem.name, text)

    def tell(self, text: str) -> None:
        """Add a line to the solver's log."""
        if self.log:
            print(f"Seasoned: {text}", file=sys.stderr)

    def offer(self, point: Floats | None) -> bool:
        """Keep a point if it is feasible and the best so far. Returns whether it is feasible."""
        if point is None or first_violation(self.problem, x := snapped(self.problem, point)):
            return False
        self._keep(x)
        return True

    def catch_up(self) -> Floats | None:
        """Take over the team's best solution, which its finder has checked. Returns it if it is news."""
        known = self.x
        for other in self.team:
            if other.x is not None and self._improves(other.objective):
                self._keep(other.x)
        return None if self.x is known else self.x

    def offer_repaired(self, point: Floats) -> bool:
        """Offer a point, or else the best one with the same integers."""
        if self.offer(point):
            return True
        if self.problem.integer.all() or self.problem.blocks or self.decided.is_set():
            return False
        fixed = self.held.problem.with_fixed(self.problem.integer, snapped(self.problem, point))
        # At the time limit, this point may be all that there is to show for it.
        lp = self._relaxation(fixed).solve(Clock().within(REPAIR_SECONDS) if self.clock.stopped else self.clock)
        return lp is not None and self.offer(lp.x)

    def accept(self, answer: Answer) -> None:
        """Take what can be trusted of a solver's answer for the whole problem or a relaxation of it."""
        self._take_proof(answer, feasible=answer.x is not None and self.offer_repaired(answer.x))

    def _take_proof(self, answer: Answer, *, feasible: bool) -> None:
        if answer.bound is None or not self.tighten(answer.bound):
            return
        if answer.status == "optimal" and feasible and answer.x is not None:
            # The solver's own test of the gap stands, unless the check had to give up some objective.
            claimed, share = self.problem.objective(answer.x), min(max(self.limits.gap, ROUNDING), TOLERANCE)
            lost = self.problem.sign * ((self.objective or 0.0) - claimed)
            if lost <= max(TOLERANCE * self._unit, share * abs(claimed)):
                self.verdict = "optimal"

    def accept_loosely(self, answer: Answer) -> None:
        """The last resort: take an answer that meets only the solvers' own relative tolerance, and say so."""
        assert answer.x is not None
        if violation := first_violation(self.problem, x := snapped(self.problem, answer.x)):
            self.note(
                f"{violation}, under a millionth of its size. No solver did better: rescale the model to mend it."
            )
        self._keep(x)
        self._take_proof(answer, feasible=True)

    def conclude_unbounded(self) -> None:
        self.verdict, self.x, self.objective, self.bound = "unbounded", None, None, None

    def tighten(self, bound: float) -> bool:
        """Take a bound on the whole problem. False if a checked solution refutes it."""
        if self._beats(self.objective, bound):
            return False
        if self.bound is None or self.problem.sign * (bound - self.bound) > 0:
            self.bound = bound
            self._close_gap()
        return True

    def _relaxation(self, problem: Problem, basis: Basis | None = None) -> Relaxation:
        from seasoned.solvers.relaxation import Relaxation  # A plan for SCIP alone need not import HiGHS.

        return Relaxation(problem, self.held, basis)

    def relax(self) -> LpSolution | None:
        """Solve the linear relaxation, unless that has been done. It releases the held rows that it needs."""
        if not self._relaxed:
            self._take(None if self.clock.stopped else self._relaxation(self.problem, self.basis).solve(self.clock))
        return self.lp

    def strengthen(self, cut: Callable[[Relaxation, LpSolution], LpSolution | None]) -> None:
        """Solve the relaxation, let `cut` add valid rows to it, and keep those that are tight at its new optimum."""
        if self.held.problem is not self.problem:  # It has its cuts already.
            return
        relaxation = self._relaxation(self.problem, self.basis)
        lp = relaxation.solve(self.clock)
        if lp and (stronger := cut(relaxation, lp)):
            problem, mask = relaxation.held.problem, relaxation.held.mask
            kept = problem.tight_rows(stronger.x) | (stronger.duals != 0) | (np.arange(len(mask)) < len(self.held.mask))
            self.held = HeldRows(problem.with_rows(np.flatnonzero(kept)), mask[kept])
            lp = replace(stronger, duals=stronger.duals[kept])
        self._take(lp)

    def price(self, problem: Problem, duals: Floats) -> None:
        """Take what any prices prove, for the rows of this problem or of one that adds valid cuts."""
        if not any(isinstance(block, QuadraticObjective) for block in problem.blocks):
            self.prices.append(found := DualBound(problem, duals))
            if found.value is not None:
                self.tighten(found.value)

    def settled_columns(self) -> Mask:
        """Columns that are known to keep their values in every better solution."""
        settled = np.zeros(self.problem.num_columns, bool)
        if self.x is not None and not self.problem.blocks and self.relax():
            for prices in self.prices:
                settled |= prices.settled_columns(self.x)
        return settled

    def _take(self, lp: LpSolution | None) -> None:
        self.lp, self._relaxed = lp, lp is not None or not self.clock.stopped  # A later step may have more time.
        if lp is None:
            self.held.mask[:] = False  # They may be all that bounds it.
            return
        self.price(self.held.problem, lp.duals)
        if (np.abs(lp.x - np.round(lp.x))[self.problem.integer] <= TOLERANCE).all():
            self.offer(lp.x)

    @cached_property
    def _unit(self) -> float:
        """Where all costs are tiny, so are the differences that count."""
        return min(objective_unit(self.problem), 1)

    def _keep(self, x: Floats) -> None:
        objective = self.problem.objective(x)
        with self._keeping:
            if self._improves(objective):
                self.objective, self.x = objective, x
                self._close_gap()

    def _improves(self, value: float | None) -> bool:
        return value is not None and (self.objective is None or self.problem.sign * (value - self.objective) < 0)

    def _beats(self, value: float | None, other: float | None) -> bool:
        """Whether an objective value is better than another by more than the solvers' tolerance."""
        if value is None or other is None:
            return False
        return self.problem.sign * (other - value) > TOLERANCE * max(self._unit, abs(value))

    def _close_gap(self) -> None:
        if self.objective is None or self.bound is None:
            return
        if self._beats(self.objective, self.bound):
            self.bound = None  # A later solution refutes it.
        elif (gap := self.problem.sign * (self.objective - self.bound)) <= max(
            self.limits.gap * abs(self.objective), absolute_gap(self.problem)
        ):
            self.verdict, self.bound = "optimal", self.bound if gap > 0 else self.objective

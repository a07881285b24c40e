"""What is asked of a solver, and what it answers."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from seasoned.arguments import check_seconds, check_whole
from seasoned.errors import InputError
from seasoned.problem import Floats, Mask, Problem
from seasoned.solvers.scaling import cost_sizes

T = TypeVar("T")
Settings = Mapping[str, bool | int | float | str]
Basis = NDArray[np.int8]  # For each column and then each row, one of these, numbered as in HiGHS:
AT_LOWER, BASIC, AT_UPPER = range(3)


@dataclass(frozen=True)
class Limits:
    """What the user asks of a solve: the relative gap that counts as optimal, wall seconds, threads and a seed."""

    gap: float = 1e-4
    time_limit: float | None = None
    threads: int = 1
    seed: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.gap, Real) and 0 <= self.gap < 1):
            raise InputError(f"gap is {self.gap!r}. Give a share from 0 to below 1, such as 0.01 for 1%.")
        if self.time_limit is not None:
            check_seconds(self.time_limit, "time limit", 1e12)
        check_whole(self.threads, "threads", 1, 1024)
        check_whole(self.seed, "seed", 0, 2**31 - 1)

    def updated(self, gap: float | None, time_limit: float | None, threads: int | None, seed: int | None) -> Limits:
        """These limits, but for those given. An infinite time limit lifts the one there is."""
        given: dict[str, Any] = {"gap": gap, "time_limit": time_limit, "threads": threads, "seed": seed}
        changes = {name: value.item() if isinstance(value, np.generic) else value for name, value in given.items()}
        changes = {name: value for name, value in changes.items() if value is not None}
        if time_limit == math.inf:
            changes["time_limit"] = None
        return replace(self, **changes)


@dataclass(frozen=True)
class Clock:
    """When to stop: at a deadline, at Ctrl-C, or when one of the `alarms` says so."""

    deadline: float = math.inf
    alarms: tuple[Callable[[], bool], ...] = ()
    interrupt: threading.Event = field(default_factory=threading.Event)  # Shared with every derived clock.
    signalled: list[Exception] = field(default_factory=list)  # What signal handlers raised in `watch`. Shared too.

    @property
    def remaining(self) -> float:
        """Seconds to the deadline."""
        return max(self.deadline - time.monotonic(), 0.0)

    @property
    def stopped(self) -> bool:
        """Whether it is time to stop, for any of the reasons."""
        return self.interrupt.is_set() or not self.remaining or any(alarm() for alarm in self.alarms)

    def within(self, seconds: float | None) -> Clock:
        """A clock that also stops these seconds from now."""
        return self if seconds is None else replace(self, deadline=min(self.deadline, time.monotonic() + seconds))

    def until(self, alarm: Callable[[], bool]) -> Clock:
        """A clock that also stops once `alarm()` is true. A solver asks it 50 times a second."""
        return replace(self, alarms=(*self.alarms, alarm))

    def watch(self, work: Callable[[], T], stop: Callable[[], object], threads: Executor | None = None) -> T:
        """Run compiled `work` on a thread, since Python sees Ctrl-C only while it waits, and `stop` it when due.

        The thread is a fresh one, unless `threads` are given. Leaving before the work has ended would free a solver
        under its feet. So what an alarm or a signal handler raises, such as `SystemExit`, first stops the work.
        """
        outcome, errors = Future[T](), list[BaseException]()
        thread = threading.Thread(target=settle, args=(outcome, work), daemon=True)
        launched = False
        while not outcome.done():
            try:
                if not launched:
                    launched = True
                    if threads:
                        threads.submit(settle, outcome, work)
                    else:
                        thread.start()
                while self._still_runs(outcome):
                    if errors or self.stopped:
                        stop()
            except BaseException as error:
                if outcome.cancel():  # The work has not begun, and now never will.
                    raise
                if isinstance(error, KeyboardInterrupt):
                    self.interrupt.set()
                elif not errors:
                    errors.append(error)
        if not threads:
            thread.join()
        if errors:
            raise errors[0]
        return outcome.result()

    def _still_runs(self, outcome: Future[T]) -> bool:
        try:
            return bool(wait([outcome], 0.02).not_done)
        except Exception as error:
            self.signalled.append(error)
            raise


def settle(outcome: Future[T], work: Callable[[], T]) -> None:
    """Give a future the result or the error of some work, unless it has been cancelled."""
    if outcome.set_running_or_notify_cancel():
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)


@dataclass(frozen=True)
class Request:
    """One call of a solver."""

    problem: Problem  # The bounds of its integer columns are whole numbers.
    limits: Limits = Limits()
    clock: Clock = field(default_factory=Clock)
    settings: Settings = field(default_factory=dict)
    start: Floats | None = None  # A feasible point.
    nodes: int | None = None  # A limit on work that, unlike time, gives the same answer on a rerun.
    lazy: Mask | None = None  # Rows to load only once violated. A solver without `lazy_rows` loads them all.
    on_solution: Callable[[Floats], object] | None = None
    better: Callable[[], Floats | None] | None = None  # Polled for a feasible point that was found elsewhere meanwhile.
    tight: bool = False  # Tighten the tolerances, after an answer that failed the check.
    log: bool = False


@dataclass(frozen=True)
class Answer:
    """A solver's claim, not yet checked.

    Solvers often cannot tell an unbounded model from an infeasible one, so `no_optimum` stands for either.
    """

    status: Literal["optimal", "stopped", "infeasible", "no_optimum", "failed"]
    x: Floats | None = None
    bound: float | None = None


Solve = Callable[[Request], Answer]


class Solver(Protocol):
    """An adapter module. Its declarations say what it can do."""

    lazy_rows: bool

    def takes(self, problem: Problem) -> bool:
        """Whether it solves this problem exactly as written."""

    def solve(self, request: Request) -> Answer:
        """Its claim, once it has a proof, or the clock or the limit on nodes stops it."""


def finite(bound: float, unit: float = 1.0) -> float | None:
    """A solver's number times its unit, or None where it stands for infinity."""
    return float(bound * unit) if abs(bound) < 1e19 else None


def absolute_gap(problem: Problem) -> float:
    """Near an objective of zero, no relative gap can be reached. Where all costs are tiny, so is this."""
    return 1e-6 * min(float(cost_sizes(problem).max(initial=0)) or 1, 1)

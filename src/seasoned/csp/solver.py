"""The solver that users hold: it solves with what it has learned, and practises when it is given time."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from math import inf
from numbers import Real
from pathlib import Path
from typing import Self

from seasoned.arguments import as_list
from seasoned.csp import second_opinion
from seasoned.csp.ace import HEURISTICS
from seasoned.csp.cases import Case
from seasoned.csp.engine import Desk, Engine, GaveUpError
from seasoned.csp.episodes import Episode, Script, play, verify
from seasoned.csp.memory import Memory
from seasoned.csp.second_opinion import Opinion
from seasoned.errors import InputError, SolverError
from seasoned.problem.result import Status
from seasoned.solvers.protocol import Clock, Limits
from seasoned.storage import PathLike

logger = logging.getLogger("seasoned")
LEAST_GAIN = 0.1  # A smaller difference is a draw, and makes no example.
LEAST_DOUBT = 1.0  # CP-SAT tries to refute a proof for as long as ACE took, and for so many seconds at least.
LEAST_RULING_OUT = 10.0  # The same for its own proof, of a file that is otherwise refused.


@dataclass(frozen=True)
class Solution:
    """The answer for one instance. Its values and its objective have been checked against the file.

    Attributes:
        status: `feasible`, `infeasible` or `unknown`, and with an objective also `optimal`.
        objective: None without an objective, or without a solution.
        values: By name, such as `x[2][0]`. Empty without a solution.
        seconds: Wall time from opening the file to this answer.
        heuristics: The variable heuristic of each of ACE's runs.
        interrupted: Whether Ctrl-C stopped the solve.
        confirmed: Whether CP-SAT has proved this `optimal` or `infeasible`.
    """

    status: Status
    objective: int | None
    values: dict[str, int | str] = field(repr=False)
    seconds: float
    heuristics: tuple[str, ...]
    interrupted: bool = False
    confirmed: bool = False


class ContinuousSearch:
    """Solves XCSP3 instances on ACE, choosing the variable heuristic at each restart.

    What it learns is kept in the file `memory`, which is made if it is missing.
    """

    def __init__(self, memory: PathLike | None = None) -> None:
        self._memory, self._engine = Memory(memory), Engine()
        self._cp_sat = Engine("CP-SAT", second_opinion.start)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the solvers' processes."""
        self._engine.close()
        self._cp_sat.close()

    @property
    def examples(self) -> int:
        """How many labelled replays its choices rest on."""
        return len(self._memory.policy.gains)

    def solve(
        self, path: PathLike, *, time_limit: float | None = None, heuristics: Sequence[str] = (), confirm: bool = True
    ) -> Solution:
        """Solve an XCSP3 file, plain or packed, and note it for practice. Ctrl-C returns the best solution so far.

        Args:
            path: The file.
            time_limit: Wall seconds, not counting the start of a solver's process.
            heuristics: Names from `HEURISTICS`, to run in turn in place of the learned choice. Nothing is then noted.
            confirm: Whether CP-SAT tries to refute ACE's proof that there is no solution, or no better one.
        """
        limits = Limits().updated(None, time_limit, None, None)
        given = tuple(as_list(heuristics))
        if unknown := [name for name in given if name not in HEURISTICS]:
            raise InputError(f"There is no heuristic {unknown[0]!r}. Choose from {', '.join(HEURISTICS)}.")
        self._engine.start()
        started, clock = time.monotonic(), Clock().within(limits.time_limit)
        try:
            solution = self._on_ace(path, given, clock)
        except (GaveUpError, SolverError) as error:
            solution = self._without_ace(path, error, clock)
        if confirm and solution.status in ("optimal", "infeasible") and not solution.confirmed:
            seconds = min(max(time.monotonic() - started, LEAST_DOUBT), clock.remaining / 2)
            opinion = self._on_cp_sat(partial(second_opinion.search, solution.objective), path, clock, seconds)
            solution = replace(solution, confirmed=opinion.found_none)
            if opinion.values:
                logger.warning("%s: ACE's proof was wrong. This solution is CP-SAT's.", path)
                solution = replace(solution, status="feasible", objective=opinion.objective, values=opinion.values)
        return replace(solution, seconds=time.monotonic() - started, interrupted=clock.interrupt.is_set())

    def practise(self, seconds: float = inf, *, until: Callable[[], bool] = bool) -> int:
        """Replay instances that were met, and learn from each replay. Returns how many replays there were.

        It stops after `seconds`, when `until()` is true, or when all has been tried.
        """
        if not (isinstance(seconds, Real) and seconds >= 0):
            raise InputError(f"seconds is {seconds!r}. Give a number from 0.")
        self._engine.start()  # Without Java, each replay would be refused and its instance forgotten.
        clock, count = Clock().within(seconds).until(until), 0
        self._memory.refresh()
        while not clock.stopped:
            latest_first = reversed(self._memory.cases.values())
            offers = ((price, run, case) for case in latest_first for price, run in case.open_checkpoints())
            if not (cheapest := min(offers, key=lambda offer: offer[0], default=None)):
                break
            count += self._replay(cheapest[2], cheapest[1], clock)
        if clock.interrupt.is_set():
            raise KeyboardInterrupt
        return count

    def _on_ace(self, path: PathLike, given: tuple[str, ...], clock: Clock) -> Solution:
        self._memory.refresh()
        script = Script(None, given) if given else Script(self._memory.policy)
        episode = self._engine.call(partial(play, script), path, clock) or Episode()
        if episode.heuristics and not given:
            try:
                with self._memory.changing():
                    self._memory.meet(Case.of(str(Path(path).absolute()), episode))
            except InputError as error:  # The answer must not be lost over it.
                logger.warning("This solve is not remembered. %s", error)
        return Solution(episode.status, episode.objective, episode.values, 0.0, tuple(episode.heuristics))

    def _without_ace(self, path: PathLike, error: GaveUpError | SolverError, clock: Clock) -> Solution:
        """CP-SAT's checked solution, or its proof that there is none. Without either, ACE's error stands."""
        started = time.monotonic()
        opinion = self._on_cp_sat(partial(second_opinion.search, None), path, clock, inf)
        if opinion.values:
            logger.warning("%s This solution is CP-SAT's.", error)
            return Solution("feasible", opinion.objective, opinion.values, 0.0, ())
        seconds = max(time.monotonic() - started, LEAST_RULING_OUT)
        if self._on_cp_sat(second_opinion.rule_out, path, clock, seconds).found_none:
            logger.warning("%s This proof is CP-SAT's.", error)
            return Solution("infeasible", None, {}, 0.0, (), confirmed=True)
        hint = " CP-SAT finds no solution, but may have misread it." if opinion.found_none else ""
        remedy = " Correct it, or keep to XCSP3-core." if isinstance(error, GaveUpError) else ""
        raise type(error)(f"{error}{hint}{remedy}") from None

    def _on_cp_sat(self, job: Callable[[Desk], Opinion], path: PathLike, clock: Clock, seconds: float) -> Opinion:
        """What CP-SAT finds in so many seconds, with any solution checked. Where it fails, it has no opinion."""
        seconds = min(seconds, clock.remaining)
        try:
            with suppress(InputError, SolverError):
                if not clock.stopped:
                    self._cp_sat.start()
                    own = replace(clock, deadline=time.monotonic() + seconds)
                    opinion = self._cp_sat.call(job, path, own) or Opinion()
                    check = partial(verify, opinion.values, opinion.objective)
                    if not opinion.values or self._engine.call(check, path, replace(clock, deadline=inf)):
                        return opinion
        except KeyboardInterrupt:  # While a process started. The answer so far must not be lost over it.
            clock.interrupt.set()
        return Opinion()

    def _replay(self, case: Case, run: int, clock: Clock) -> bool:
        memory = self._memory
        try:
            episode = self._engine.call(partial(play, case.replay(run, memory.policy)), case.path, clock) or Episode()
            if episode.finished and not episode.heuristics[run:]:
                raise InputError(f"{case.path}: its search does not repeat itself.")
        except InputError as error:
            logger.info("Left out of practice: %s", error)
            with memory.changing():
                memory.cases.pop(case.digest, None)
            return False
        if (gain := case.gain(run, episode)) is None:
            return False
        with memory.changing():
            if memory.cases.get(case.digest) != case:  # Another solver was faster.
                return False
            memory.cases[case.digest] = case.after(run, episode, gain)
            if abs(gain) >= LEAST_GAIN:
                compared = episode.heuristics[run], case.heuristics[run]
                memory.policy = memory.policy.taught(episode.checkpoints[run], *compared, gain)
        return True

"""What every stage of learning shares: the workers, the budget of wall time, and the notes for the user."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from typing import Any

from seasoned.problem import Problem
from seasoned.runs import Job, Outcome, Runner

logger = logging.getLogger("seasoned")


class Workshop:
    def __init__(self, runner: Runner, budget: float, started: float, shares: int = 1) -> None:
        """The user's own budget is as many `shares` of this one."""
        self.runner, self.budget, self.shares = runner, budget, shares
        self.notes: list[str] = []
        self.reserve = 0.0  # Seconds that are kept for a later stage, and that no job can take.
        self._origin = started
        # A run that goes on from a journal fits again, and must still have time to measure what it has found.
        self._spent_earlier = min(runner.journal.get("spent", 0.0), 0.6 * budget)

    def resume(self) -> None:
        """Move the clock on to where an interrupted run left it, once the history has been read again."""
        self._origin -= max(self._spent_earlier - self.spent, 0)

    @property
    def spent(self) -> float:
        return time.monotonic() - self._origin

    @property
    def left(self) -> float:
        return max(self.budget - self.reserve - self.spent, 0.0)

    def job(self, function: Callable[..., Any], *arguments: Any, seconds: float, key: str | None = None) -> Job:
        """A job that should take `seconds` at most, and is killed if it hangs or would overrun the budget."""
        self.runner.journal["spent"] = max(self.spent, self._spent_earlier)
        # Solvers look at the clock only now and then, and a new worker first imports them.
        grace = min(max(0.05 * self.budget, 5), 30)
        timeout = min(1.2 * seconds + grace, self.left + 0.03 * self.budget + 0.1)
        return Job(function, arguments, timeout, key, lasting=bool(arguments) and isinstance(arguments[0], Problem))

    def succeeded(self, outcome: Outcome, what: str, subject: str) -> bool:
        """Whether a job ran through. A failure is reported, unless the end of the budget caused it."""
        if outcome.status != "done" and self.left:
            self.report(" ".join(filter(None, ["Skipped", what, outcome.about(subject)])))
        return outcome.status == "done"

    def report(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
            logger.warning("%s", text)

"""The wall time of one learning, which goes on counting where an interrupted run left off."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from seasoned.runs import Job, Journal


class Budget:
    def __init__(self, seconds: float, journal: Journal, started: float) -> None:
        self.seconds, self._journal = seconds, journal
        # A resumed run reads and fits again, and must still have time to measure what it has found.
        self._origin = started - min(journal.get("spent", 0.0), 0.6 * seconds)

    @property
    def spent(self) -> float:
        return time.monotonic() - self._origin

    @property
    def left(self) -> float:
        return max(self.seconds - self.spent, 0.0)

    def job(self, function: Callable[..., Any], *arguments: object, seconds: float, key: str | None = None) -> Job:
        """A job that should take `seconds` at most, and is killed if it hangs or would overrun the budget."""
        self._journal["spent"] = self.spent
        return Job(function, arguments, min(1.2 * seconds + 5, self.left + 0.04 * self.seconds + 0.2), key)

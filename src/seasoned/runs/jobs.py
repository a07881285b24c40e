"""A job and what came of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class Job:
    """A call of an importable function. Its process is killed after `timeout` seconds."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout: float
    key: str | None = None  # With a key, the outcome is journalled, and the job is not run a second time.
    lasting: bool = False  # Its first argument never changes and comes with many jobs, so a cluster keeps a copy.


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "error", "timeout", "crash"]
    seconds: float
    value: Any = None
    error: str = ""

    def about(self, subject: str) -> str:
        """What went wrong, as a sentence that names the job's subject once."""
        return (self.error if self.error.startswith(subject) else f"{subject}: {self.error}").rstrip(".") + "."

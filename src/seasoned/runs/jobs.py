"""A job and what came of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True, eq=False)
class Job:
    """A call of an importable `function` with these `arguments`. Its process is killed after `timeout` seconds.

    With a `key`, the outcome is journalled, and the job is not run a second time. `lasting` says that its first
    argument never changes and comes with many jobs, so that a cluster can keep a copy.
    """

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    timeout: float
    key: str | None = None
    lasting: bool = False


@dataclass(frozen=True)
class Outcome:
    """What came of a job: its `status` and wall `seconds`, with its `value` if it is done, or else an `error` text."""

    status: Literal["done", "error", "timeout", "crash"]
    seconds: float
    value: Any = None
    error: str = ""

    def about(self, subject: str) -> str:
        """What went wrong, as a sentence that names the job's subject once."""
        return (self.error if self.error.startswith(subject) else f"{subject}: {self.error}").rstrip(".") + "."

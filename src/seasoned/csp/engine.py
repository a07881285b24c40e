"""The process that a solver runs in. It is kept between instances, since Java is slow until it has compiled itself."""

from __future__ import annotations

import os
import re
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, TypeVar

from seasoned.csp import ace, jvm
from seasoned.csp.instance import Instance, read_instance
from seasoned.csp.tables import with_safe_tables
from seasoned.errors import InputError, SeasonedError, SolverError
from seasoned.runs import Job
from seasoned.runs.pool import Pool
from seasoned.solvers.protocol import Clock
from seasoned.storage import PathLike, scratch

T = TypeVar("T")
GRACE = 1.0  # Seconds from the request to stop until the process is killed. Loading cannot be stopped otherwise.


class GaveUpError(InputError):
    """The solver failed on a file that passed our own checks. The file may be sound, so no remedy is named."""


@dataclass(frozen=True)
class Desk:
    """What a job works with. Both processes see its folder, in which empty files are their signals."""

    source: PathLike
    folder: Path
    deadline: float

    @property
    def copy(self) -> Path:
        """ACE is shown only this: it would unpack a file with other programs, and read options from its name."""
        return self.folder / "instance.xml"

    @property
    def clock(self) -> Clock:
        return Clock(self.deadline).until((self.folder / "stop").exists)

    def read(self) -> Instance:
        text = bytearray()
        instance = read_instance(self.source, text.extend)
        self.copy.write_bytes(with_safe_tables(bytes(text)))
        return instance

    def searched(self) -> None:
        """From here on the job is not killed, or the solution would be lost while it is checked."""
        (self.folder / "searched").touch()


class Engine:
    """It runs one job at a time, after a call of `prepare` with the path of its log."""

    def __init__(self, name: str = "ACE", prepare: Callable[[Path], None] = ace.start) -> None:
        self._name, self._prepare, self._pool, self._cleanup = name, prepare, Pool(), ExitStack()
        self._folder = self._cleanup.enter_context(scratch())
        self._turn, self._started = threading.RLock(), False

    def close(self) -> None:
        self._pool.close()
        self._cleanup.close()

    def start(self) -> None:
        """No time limit applies to this, or a short one would keep Java from ever starting."""
        with self._turn:
            if self._started:
                return
            jvm.locate()
            clock, job = Clock(), Job(self._prepare, (self._folder / "log",), inf)
            outcome = clock.watch(lambda: self._pool.run(job), self._pool.kill)
            if clock.interrupt.is_set():
                raise KeyboardInterrupt
            if outcome.status != "done":
                raise SolverError(f"{self._name} did not start ({outcome.error}). Set JAVA_HOME to Java 11 or later.")
            self._started = True

    def call(self, job: Callable[[Desk], T], source: PathLike, clock: Clock) -> T | None:
        """What the job makes of this instance, or None if it had to be killed."""
        with self._turn:
            self.start()
            return self._call(job, source, clock)

    def _call(self, job: Callable[[Desk], T], source: PathLike, clock: Clock) -> T | None:
        folder, asked = self._folder, inf
        (folder / "log").write_bytes(b"")
        for signal in ("stop", "searched"):
            (folder / signal).unlink(missing_ok=True)

        def stop() -> None:
            nonlocal asked
            asked = min(asked, time.monotonic())
            (folder / "stop").touch()
            if time.monotonic() > asked + GRACE and not (folder / "searched").exists():
                self._pool.kill()

        work = Job(_attempt, (job, Desk(source, folder, clock.deadline), Path.cwd()), inf)
        outcome = clock.watch(lambda: self._pool.run(work), stop)
        self._started = outcome.status != "crash"
        if isinstance(outcome.value, SeasonedError):
            raise outcome.value
        if outcome.status == "done" or (outcome.status == "crash" and time.monotonic() > asked + GRACE):
            return outcome.value
        cause = _complaint((folder / "log").read_text(errors="replace")) or outcome.error
        raise GaveUpError(f"{source}: {self._name} gave up on it ({cause}).")


def _attempt(job: Callable[[Desk], Any], desk: Desk, directory: Path) -> Any:
    os.chdir(directory)
    try:
        return job(desk)
    except SeasonedError as error:  # An outcome would keep only its text.
        return error


def _complaint(log: str) -> str:
    """The first thing that ACE printed, without the stack trace."""
    lines = [
        line.strip("!* ") for line in log.splitlines() if not re.match(r"\s+at |LOG: |\s*Use the solver|\W*$", line)
    ]
    return " ".join(" ".join(lines[:2]).split())[:300]

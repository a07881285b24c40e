"""What an executor is asked to run, in whichever process it likes. The worker processes end with that one."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from seasoned import __version__
from seasoned.runs.jobs import Job, Outcome
from seasoned.runs.pool import Pool

SOFTWARE = f"Seasoned {__version__}"
SOLVERS = ("highspy", "pyscipopt", "ortools")

_pool = Pool()


@cache
def machine() -> str:
    """The kind of this machine. Times from machines of different kinds must not be compared."""
    from importlib.metadata import version  # Slow to import, and most jobs' processes never ask.

    info = Path("/proc/cpuinfo")
    model = re.search(r"^(?:model name|CPU part)\s*: (.+)", info.read_text() if info.exists() else "", re.MULTILINE)
    processor = os.environ.get("SEASONED_MACHINE") or (model[1] if model else platform.machine())
    return ", ".join([SOFTWARE, *(f"{name} {version(name)}" for name in SOLVERS), f"on {processor}"])


def run(job: Job, ticket: str = "", *first: Any) -> tuple[str, Outcome]:
    """The outcome, and the kind of machine that it is from. `first` are arguments that travelled on their own."""
    return machine(), _pool.run(replace(job, arguments=(*first, *job.arguments)), ticket)


def kill(ticket: str) -> None:
    _pool.kill(ticket)


def shrink() -> None:
    _pool.shrink()

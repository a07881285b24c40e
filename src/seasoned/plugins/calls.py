"""What the plugins share: other solvers' options in our terms, and one solve."""

from __future__ import annotations

import logging
import math
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr
from pathlib import Path
from typing import Any

from seasoned.errors import InputError
from seasoned.playbook.playbook import solve
from seasoned.problem import Problem, Result
from seasoned.storage import PathLike, unwritable

logger = logging.getLogger("seasoned")

# As HiGHS, SCIP, CBC, GLPK, Gurobi, CPLEX and PuLP spell them, without case and punctuation.
SPELLINGS = {
    "gap": "gap miprelgap mipgap relgap gaprel ratio ratiogap limitsgap miptolerancesmipgap",
    "time_limit": "timelimit limitstime sec seconds tmlim",
    "threads": "threads",
    "seed": "seed randomseed",
    "playbook": "playbook",
    "record": "record",
}
MEANINGS = {spelling: name for name, spellings in SPELLINGS.items() for spelling in spellings.split()}
NUMBERS = {"gap": float, "time_limit": float, "threads": int, "seed": int}


def solve_with(
    problem: Problem,
    options: Iterable[tuple[str, Any]],
    *,
    start: dict[str, float] | None = None,
    duals: bool = False,
    show: bool = False,
    log_file: PathLike | None = None,
) -> Result:
    """Solve under another solver's options, of which the later count. With `show`, the log goes to standard output."""
    with _log_to(show, log_file):
        log = bool(show or log_file)
        return solve(problem, start=start or None, duals=duals and not problem.blocks, log=log, **_arguments(options))


def _arguments(options: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    arguments, ignored = {}, []
    for key, value in options:
        name = MEANINGS.get(re.sub(r"[\W_]", "", str(key)).lower())
        if name and value is not None:
            try:
                arguments[name] = NUMBERS[name](value) if name in NUMBERS and isinstance(value, str) else value
            except ValueError:
                raise InputError(f"The option {key} is {value!r}. Give a number.") from None
        elif value is not None:
            ignored.append(str(key))
    if ignored:
        logger.warning("Seasoned ignores %s. It takes %s.", ", ".join(ignored), ", ".join(SPELLINGS))
    if arguments.get("threads") == 0:  # To other solvers: as many as you like.
        del arguments["threads"]
    if isinstance(limit := arguments.get("time_limit"), int | float) and limit >= 1e12:  # And this: no limit.
        arguments["time_limit"] = math.inf
    return arguments


@contextmanager
def _log_to(show: bool, path: PathLike | None) -> Iterator[None]:
    with ExitStack() as stack:
        if path:
            try:
                stack.enter_context(redirect_stderr(stack.enter_context(Path(path).open("w"))))
            except OSError as error:
                raise unwritable(path, error) from None
        elif show:
            stack.enter_context(redirect_stderr(sys.stdout))
        yield

"""Solves many models, on all the cores."""

from __future__ import annotations

import inspect
import logging
import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from seasoned.errors import SeasonedError, SolverError
from seasoned.modellers.sources import Source, find_sources, name_of
from seasoned.playbook.playbook import Playbook, as_playbook, solve
from seasoned.problem import Result
from seasoned.solvers import Limits
from seasoned.storage import PathLike, make_folder

if TYPE_CHECKING:
    from seasoned.runs import Runner

logger = logging.getLogger("seasoned")


def solve_many(
    models: Source | Iterable[Source],
    playbook: Playbook | PathLike | None = None,
    *,
    workers: int | None = None,
    **options: Any,
) -> Iterator[tuple[str, Result | SeasonedError]]:
    """Solve files, folders or models side by side, and give each name with its result or its error, as it finishes.

    It takes the options of `solve`. Ctrl-C gives the best solutions of the solves under way, and starts no more.
    """
    inspect.signature(solve).bind(
        models, playbook, **options
    )  # A misspelt option is one error, not one for each model.
    playbook = None if playbook is None else as_playbook(playbook)
    given = [options.get(name) for name in ("gap", "time_limit", "threads", "seed")]
    threads, sources = (playbook.limits if playbook else Limits()).updated(*given).threads, find_sources(models)
    if options.get("record") is not None:
        make_folder(options["record"])
    return _solved(sources, playbook, workers, threads, options)  # Apart, so that bad arguments are refused at once.


def _solved(
    sources: list[Source], playbook: Playbook | None, workers: int | None, threads: int, options: dict[str, Any]
) -> Iterator[tuple[str, Result | SeasonedError]]:
    if len(sources) > 1 and not options.get("log"):  # Logs side by side could not be read.
        from seasoned.runs import Runner  # One model need not wait for these imports.

        with Runner(workers, threads=threads) as runner:
            yield from _side_by_side(runner, sources, playbook, options)
        return
    for source in sources:
        yield name_of(source), (result := _solve(source, playbook, options))
        if isinstance(result, Result) and result.interrupted:
            return


def _side_by_side(
    runner: Runner, sources: list[Source], playbook: Playbook | None, options: dict[str, Any]
) -> Iterator[tuple[str, Result | SeasonedError]]:
    from seasoned.runs import Job

    jobs = ((name_of(source), Job(_solve, (source, playbook, options), math.inf)) for source in sources)
    with suppress(KeyboardInterrupt):  # The results say that they were interrupted.
        for name, outcome in runner.run(jobs, gently=True):
            for note in getattr(outcome.value, "notes", ()):
                logger.warning("%s: %s", name, note)
            yield name, outcome.value or SolverError(outcome.about(name))


def _solve(source: Source, playbook: Playbook | None, options: dict[str, Any]) -> Result | SeasonedError:
    try:
        return solve(source, playbook, **options)
    except SeasonedError as error:
        return error

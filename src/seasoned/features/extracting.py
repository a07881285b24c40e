"""Named features of instance files, in groups, with what each group cost."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from seasoned.arguments import as_list
from seasoned.csp import instance
from seasoned.csp.engine import Engine, GaveUpError
from seasoned.errors import InputError, SeasonedError
from seasoned.features import dimacs, xcsp3
from seasoned.problem.files import streams
from seasoned.runs import Journal, remote
from seasoned.solvers.protocol import Clock, Limits
from seasoned.storage import PathLike, unreadable
from seasoned.tables import write_table

if TYPE_CHECKING:
    import pandas as pd

logger = logging.getLogger("seasoned")
GROUPS = ("syntactic", "probing", "dynamic")  # Each builds on those before it.
FORMATS = (*streams.FORMATS, *dimacs.FORMATS, *instance.FORMATS)
Timed = Iterator[tuple[dict[str, float], float]]


@dataclass(frozen=True)
class Features:
    """The features of one file.

    Attributes:
        values: By `group.name`. A group that ran out of time, or does not apply, has none.
        seconds: What each group took. Reading the file counts as syntactic.
    """

    values: dict[str, float]
    seconds: dict[str, float]


class Extractor:
    """Measures MIP, CNF and XCSP3 files one by one. Use it in a `with` block, which ends Java's process.

    Args:
        groups: Names from `GROUPS`. All up to the last of these are measured, and by default all.
        time_limit: The seconds after which the probes of one file stop.
        seed: Of the probes.
    """

    def __init__(self, groups: Collection[str] | None = None, time_limit: float = 10, seed: int = 0) -> None:
        asked = set(as_list(groups) or GROUPS)
        if unknown := asked - set(GROUPS):
            raise InputError(f"There is no group of features {unknown.pop()!r}. Choose from {', '.join(GROUPS)}.")
        self._groups = GROUPS[: max(map(GROUPS.index, asked)) + 1]
        self._limits, self._engine = Limits().updated(None, time_limit, None, seed), Engine()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._engine.close()

    def __repr__(self) -> str:
        return f"Extractor({self._groups}, {self._limits.time_limit}, {self._limits.seed})"

    def extract(self, path: PathLike) -> Features:
        """The features of a file, plain or packed, whose name says which kind it is."""
        found = Features({}, dict.fromkeys(self._groups, 0.0))
        for group, (values, seconds) in zip(self._groups, self._measure(path), strict=False):
            found.values.update({f"{group}.{name}": float(value) for name, value in values.items()})
            found.seconds[group] = seconds
        return found

    def _measure(self, path: PathLike) -> Timed:
        extension = streams.extensions(path, FORMATS)[0]
        if extension in instance.FORMATS:
            return self._on_ace(path)
        if extension in dimacs.FORMATS:
            from seasoned.features import cnf

            cnf.prepare()
            return self._timed(partial(cnf.measure, path, seed=self._limits.seed))
        if extension in streams.FORMATS:
            from seasoned.features import mip

            return self._timed(partial(mip.measure, path, seed=self._limits.seed))
        raise InputError(f"{path}: its name does not say what it holds. End it in one of {', '.join(FORMATS)}.")

    def _timed(self, measure: Callable[[Clock], Iterable[dict[str, float]]]) -> Timed:
        clock, started = Clock().within(self._limits.time_limit), time.perf_counter()
        for values in measure(clock):
            if clock.interrupt.is_set():
                raise KeyboardInterrupt
            yield values, time.perf_counter() - started
            started = time.perf_counter()

    def _on_ace(self, path: PathLike) -> Timed:
        started = time.perf_counter()
        yield instance.read_instance(path).outline, time.perf_counter() - started
        self._engine.start()
        clock, started = Clock().within(self._limits.time_limit), time.perf_counter()
        try:
            groups = self._engine.call(partial(xcsp3.measure, len(self._groups) - 2), path, clock) or []
        except GaveUpError as error:  # It does on many sound files, such as one with a constraint that never holds.
            logger.warning("%s Only its syntactic features are measured.", error)
            groups = []
        if clock.interrupt.is_set():
            raise KeyboardInterrupt
        yield from groups
        yield {}, time.perf_counter() - started - sum(seconds for _, seconds in groups)  # The one that was cut short.


def feature_tables(
    paths: PathLike | Iterable[PathLike],
    groups: Collection[str] | None = None,
    time_limit: float = 10,
    seed: int = 0,
    refused: Callable[[SeasonedError], object] | None = None,
    *,
    output: PathLike | None = None,
    costs: PathLike | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables with a row for each file: its features, and the seconds that each group of them took.

    Folders among the `paths` stand for the files in them. `groups`, `time_limit` and `seed` are an `Extractor`'s.
    With `refused`, a bad file's error is handed to it, and the others are still measured.
    The two tables are also written to `output` and `costs`, as .csv or .xlsx. Until then, `OUTPUT.journal` keeps what
    has been measured, so that the same call goes on after an interruption.
    """
    import pandas as pd

    listed = as_list(paths)
    if others := [path for path in listed if not isinstance(path, str | os.PathLike)]:
        raise InputError(f"Features are computed from files, and {others[0]!r:.60} is no path. Give your own features.")
    files = list(dict.fromkeys(streams.model_paths(listed, FORMATS)))
    with Extractor(groups, time_limit, seed) as extractor, closing(_journal(output or costs, extractor)) as journal:
        found = dict(_measured(files, extractor, journal, refused))
        index = pd.Index(found, name="instance")
        values, seconds = (
            pd.DataFrame([each[part] for each in found.values()], index) for part in ("values", "seconds")
        )
        for path, table in ((output, values), (costs, seconds)):
            if path and found:
                write_table(path, table.reset_index())
        journal.close(delete=True)
    return values, seconds


def _journal(output: PathLike | None, extractor: Extractor) -> Journal:
    """Seconds from another kind of machine, or features under other settings, must not mix with these."""
    return Journal(f"{output}.journal", f"{extractor!r}, {remote.machine()}") if output else Journal()


def _measured(
    files: list[Path], extractor: Extractor, journal: Journal, refused: Callable[[SeasonedError], object] | None
) -> Iterator[tuple[str, dict[str, dict[str, float]]]]:
    """Each file's name with the fields of its `Features`: from the journal, unless the file has changed since."""
    if journal:
        logger.info("Going on from the journal")
    for done, path in enumerate(files):
        logger.info("Measuring %s", path, extra={"progress": (done, len(files))})
        try:
            key = _stamp(path)
            features = None if key in journal else extractor.extract(path)
        except SeasonedError as error:
            if not refused:
                raise
            refused(error)
            continue
        if features:  # Out here, since a full disk is no fault of this file.
            journal[key] = asdict(features)
        yield str(path), journal[key]


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"

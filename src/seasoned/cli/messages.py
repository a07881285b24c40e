"""What commands print: JSON on standard output, and warnings, refusals and progress on standard error."""

from __future__ import annotations

import json
import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from seasoned.errors import InputError, SeasonedError

logger = logging.getLogger("seasoned")


class _Lines(logging.Handler):
    """Prints what the library logs. While a bar is showing, news of progress becomes its caption."""

    show: Callable[[logging.LogRecord], object] | None = None

    def emit(self, record: logging.LogRecord) -> None:
        if self.show and record.levelno < logging.WARNING:
            self.show(record)
        else:
            print(record.getMessage(), file=sys.stderr, flush=True)


_lines = _Lines()


@contextmanager
def to_stderr() -> Iterator[None]:
    level = logger.level
    logger.addHandler(_lines)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(_lines)
        logger.setLevel(level)


def refuse(error: SeasonedError) -> int:
    """Print an error, and return its exit code."""
    click.echo(f"Error: {error}", err=True)
    return 2 if isinstance(error, InputError) else 1


@contextmanager
def refusals() -> Iterator[Callable[[SeasonedError], None]]:
    """For a command that goes on past a bad input. It gets a function to report each, and ends with the exit code."""
    codes = [0]
    yield lambda error: codes.append(refuse(error))
    if max(codes):
        click.get_current_context().exit(max(codes))


def say_saved(path: object, *, aside: bool = False) -> None:
    """With `aside`, the file is not the command's result, so the news goes to standard error."""
    click.echo(f"Saved {path}.", err=aside)


def say_interrupted() -> None:
    click.echo("Interrupted: that is the best that was found so far.", err=True)


def print_json(record: object) -> None:
    """One line that any JSON parser takes: a number that is not finite is null."""
    line = json.dumps(record, default=lambda numbers: numbers.tolist())  # The default is for NumPy's types.
    if "NaN" in line or "Infinity" in line:
        line = json.dumps(json.loads(line, parse_constant=lambda _: None))
    click.echo(line)


@contextmanager
def progress(caption: str, *, seconds: float | None = None) -> Iterator[None]:
    """A bar, on a terminal only. It fills over `seconds`, or as the `progress` of log records says."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    started = time.monotonic()

    class Bar(Progress):
        def get_renderables(self) -> Any:
            for task in self.tasks if seconds else []:
                task.completed = time.monotonic() - started
            return super().get_renderables()

    columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Bar(
        *columns, console=Console(stderr=True), transient=True, refresh_per_second=2, redirect_stdout=False
    ) as bar:
        task = bar.add_task(caption, total=seconds)

        def show(record: logging.LogRecord) -> None:
            done, total = getattr(record, "progress", (None, None))
            bar.update(task, description=record.getMessage(), completed=done, total=total)

        _lines.show = show
        try:
            yield
        finally:
            _lines.show = None


@contextmanager
def stray_output_to_stderr() -> Iterator[None]:
    """Solvers print the odd line whatever they are told, which would break the JSON on standard output."""
    import ctypes

    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)

"""A command-line program as a target. No shell ever sees its arguments."""

from __future__ import annotations

import math
import os
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections import deque
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import IO, Any

import psutil

from seasoned.errors import InputError
from seasoned.runs import Job
from seasoned.storage import PathLike
from seasoned.tuning import output
from seasoned.tuning.calls import START_UP, Call, Function, Run, Runnable

ALL_PARAMETERS = "{parameters}"
BUILT_IN = ("instance", "seed", "cutoff", "parameters")
PLACEHOLDER = re.compile(r"\{(\{)?([A-Za-z_-][\w./@-]*)(?(1)\})\}")
MOST_OUTPUT = 16 << 20  # Bytes, from the end, in which a result is looked for.


@dataclass(frozen=True)
class Program:
    """A command-line program, as a target of `tune` or an algorithm of a `Selector`. No shell sees its arguments.

    Attributes:
        command: The arguments, with the placeholders `{instance}`, `{seed}`, `{cutoff}` and each parameter's `{name}`.
            The argument `{parameters}` stands for all active parameters that have no placeholder of their own.
        flag: How `{parameters}` writes each one. A space makes two arguments.
        ok: The exit codes of success.
        result: A regular expression that the output must hold. Its group, in the last match, is the quality.
        folder: Where it runs.
    """

    command: Sequence[str]
    flag: str | Sequence[str] = "--{name}={value}"
    ok: Collection[int] = (0,)
    result: str | None = None
    folder: PathLike | None = None
    defaults: Mapping[str, Any] = field(default_factory=dict, repr=False)  # For inactive parameters' placeholders.

    def __post_init__(self) -> None:
        if not (isinstance(self.command, list | tuple) and self.command):
            raise InputError(f'The command is {self.command!r}. Give a list of arguments: ["solver", "{{instance}}"].')
        object.__setattr__(self, "command", [_text(argument) for argument in self.command])
        flag = self.flag.split() if isinstance(self.flag, str) else self.flag
        if not _all_are(flag, str) or not {"value"} <= _placeholders(flag) <= {"name", "value"}:
            raise InputError(f"flag is {self.flag!r}. Write it with {{value}}, and no other placeholder but {{name}}.")
        if not _all_are(ok := [self.ok] if isinstance(self.ok, int) else self.ok, int):
            raise InputError(f"ok is {self.ok!r}. Give the exit codes of success, such as [10, 20].")
        object.__setattr__(self, "flag", list(flag))
        object.__setattr__(self, "ok", list(ok))
        try:
            re.compile(self.result or "")
        except (re.error, TypeError, OverflowError, RecursionError) as error:
            raise InputError(f"result is no regular expression ({error}). Correct {self.result!r}.") from None

    @property
    def placeholders(self) -> set[str]:
        """The names that stand in braces in the command."""
        return _placeholders(self.command)

    @property
    def seeded(self) -> bool:
        """Whether the command takes a seed."""
        return "seed" in self.placeholders

    @property
    def reads_a_number(self) -> bool:
        """Whether `result` captures a quality."""
        return re.compile(self.result or "").groups > 0

    def arguments(self, config: Mapping[str, Any], instance: Any = None, seed: int = 0, cutoff: float = 0) -> list[str]:
        """The command for one run. Many programs take only whole seconds, so the cutoff is rounded up."""
        values = {"instance": instance, "seed": seed, "cutoff": math.ceil(cutoff), **self.defaults, **config}
        placed = self.placeholders
        rest = [{"name": name, "value": value} for name, value in config.items() if name not in placed]
        flags = [_filled(part, each) for each in rest for part in self.flag]
        return [
            word for part in self.command for word in (flags if part == ALL_PARAMETERS else [_filled(part, values)])
        ]

    def job(self, call: Call) -> Job:
        """One run, as a job for a `Runner`."""
        stops_itself = "cutoff" in self.placeholders and not call.timed
        limit = call.last_moment + 1 if stops_itself else call.cap
        arguments = self.arguments(call.config, call.instance, call.seed, call.cap)
        return Job(self._run, (arguments, limit, call.keep), limit + START_UP)

    def _run(self, arguments: list[str], limit: float, keep: bool) -> Run:
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            started = time.perf_counter()
            try:
                process = subprocess.Popen(arguments, stdout=out, stderr=errors, cwd=self.folder)
            except OSError as error:
                return Run("crash", 0.0, error=f"{arguments[0]} cannot be started ({error.strerror})")
            # Waiting with a timeout polls, which would add up to 50 ms to the time.
            (alarm := threading.Timer(limit, _kill, [process.pid])).start()
            code, seconds = process.wait(), time.perf_counter() - started
            alarm.cancel()
            printed, said = _tail(out, math.inf if keep else MOST_OUTPUT), output.plain(_tail(errors, MOST_OUTPUT))
        shown = output.plain(printed[-MOST_OUTPUT:])
        last_words = " / ".join((said.strip() or shown.strip())[-400:].splitlines()[-3:]) or "no output"
        if code not in self.ok:
            ending = f"exit code {code}, which is not listed as `ok`" if code >= 0 else signal.strsignal(-code)
            return Run("crash", seconds, error=f"{arguments[0]} ended with {ending}: {last_words}")
        if not self.result:
            found = output.last_number(shown)
        elif matches := deque(re.finditer(self.result, f"{said}\n{shown}", re.MULTILINE), maxlen=1):
            found = matches[0][int(self.reads_a_number)]
        else:
            return Run("unreadable", seconds, error=f"its output does not hold {self.result!r}: {last_words}")
        value = printed if keep else output.as_number(found)
        return Run(
            "ok", seconds, value, "" if value is not None else f"no number was found in its output: {last_words}"
        )


def as_runnable(target: Any, defaults: Mapping[str, Any], *, instances: bool = True) -> Runnable:
    """A function, a `Program` or a list of arguments, checked against the parameters that have these `defaults`."""
    if callable(target):
        return Function(target, ("config", "instance") if defaults else ("instance",), instances=instances)
    program = target if isinstance(target, Program) else Program(target)
    used = program.placeholders
    if "instance" in defaults:
        raise InputError("A parameter is called instance, which is the name of the instance's placeholder. Rename it.")
    if unknown := used - {*BUILT_IN, *defaults}:
        name = min(unknown)
        raise InputError(f"The command has {{{name}}}, which is no parameter. Correct it, or write {{{{{name}}}}}.")
    if ALL_PARAMETERS not in program.command and (left_out := {*defaults} - used or used & {"parameters"}):
        raise InputError(
            f"The command does not pass on {min(left_out)}. Add {ALL_PARAMETERS} as an argument of its own."
        )
    if instances != ("instance" in used):
        raise InputError("The command needs {instance} if there are instances, and only then. Add one or the other.")
    return replace(program, defaults=defaults)


def _all_are(items: Any, kind: type) -> bool:
    return isinstance(items, Collection) and len(items) > 0 and all(isinstance(item, kind) for item in items)


def _placeholders(arguments: Sequence[str]) -> set[str]:
    return {name for argument in arguments for escaped, name in PLACEHOLDER.findall(argument) if not escaped}


def _text(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _filled(template: str, values: Mapping[str, Any]) -> str:
    return PLACEHOLDER.sub(lambda found: _text(values[found[2]]) if not found[1] else found[0][1:-1], template)


def _tail(file: IO[bytes], most: float) -> str:
    file.seek(int(max(file.seek(0, os.SEEK_END) - most, 0)))
    return file.read().decode(errors="replace")


def _kill(pid: int) -> None:
    """A wrapper script's children go too. They stay in the worker's process group, so as to die with that as well."""
    with suppress(psutil.Error):
        for process in [parent := psutil.Process(pid), *parent.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()

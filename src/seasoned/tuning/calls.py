"""One run of a user's Python function or program, in a worker, stopped at its cap."""

from __future__ import annotations

import faulthandler
import inspect
import signal
import sys
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from types import FrameType
from typing import Any, Literal, Protocol

from seasoned.errors import InputError
from seasoned.runs import Job, Outcome
from seasoned.runs.shipping import shipped

Parcel = Callable[[], Any]

GRACE = 0.5  # Seconds past its cap, and a tenth of that, until a run that does not stop is killed.
START_UP = 120  # For a new worker to import what the function needs.
WARM_UP = 2  # For what a function compiles or loads on its first call in a worker.


@dataclass(frozen=True)
class Run:
    status: Literal["ok", "timeout", "capped", "crash", "unreadable"]  # Capped: stopped once it had lost its race.
    seconds: float
    value: Any = None  # The number that it gave, or with `keep` all that it returned or printed.
    error: str = ""


@dataclass(frozen=True)
class Call:
    config: Any
    instance: Any
    cap: float
    seed: int = 0
    timed: bool = True  # Whether it is its time that counts, so that nothing past the cap is of use.
    keep: bool = False

    @property
    def last_moment(self) -> float:
        return 1.1 * self.cap + GRACE

    def run_of(self, outcome: Outcome) -> Run:
        """A worker that dies after the last moment was killed for that."""
        lost = Run("timeout" if outcome.seconds >= self.last_moment else "crash", outcome.seconds, error=outcome.error)
        run = outcome.value if outcome.status == "done" else lost
        if run.status == "timeout" or (run.seconds >= self.cap and (self.timed or run.status != "ok")):
            return Run("timeout", run.seconds, error=f"it did not finish in {self.cap:.3g} s")
        return run


class Runnable(Protocol):
    @property
    def seeded(self) -> bool: ...
    def job(self, call: Call) -> Job: ...


class Function:
    """It is called with the `arguments` that it has room for, and with `seed` and `cutoff` if it names them."""

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: tuple[str, ...] = ("config", "instance"),
        *,
        instances: bool = True,
    ) -> None:
        parameters = inspect.signature(function if not inspect.isbuiltin(function) else lambda *_: None).parameters
        bound = function.keywords if isinstance(function, partial) else {}
        self._named = [name for name in ("seed", "cutoff") if name in parameters and name not in bound]
        others = [each for each in parameters.values() if each.name not in (*self._named, *bound)]
        if not instances:
            others[1:] = [each for each in others[1:] if each.default is each.empty]
        # For each argument that it has room for, its keyword, or None if it goes by position.
        self._keywords = dict(zip(arguments, _keywords(others, list(parameters), arguments), strict=False))
        self._name, self.seeded = getattr(function, "__qualname__", type(function).__name__), "seed" in self._named
        if absent := [name for name in arguments if name not in self._keywords and (instances or name != "instance")]:
            raise InputError(f"{self._name} takes no {absent[0]}. Give it the arguments ({', '.join(arguments)}).")
        self._key, self._function = uuid.uuid4().hex, _parcel(function)

    def __repr__(self) -> str:
        return self._name

    def job(self, call: Call) -> Job:
        # A function that stops itself must not do so just short of the cap, and pass for finished.
        told = {"seed": call.seed, "cutoff": 1.05 * call.cap + 0.005 if call.timed else call.cap}
        placed = [getattr(call, name) for name, keyword in self._keywords.items() if not keyword]
        named = {keyword: getattr(call, name) for name, keyword in self._keywords.items() if keyword}
        given = placed, named | {name: told[name] for name in self._named}
        message = self._key, self._function, _parcel(given), replace(call, config=None, instance=None)
        return Job(_run, message, 2 * call.last_moment + START_UP)


def _keywords(
    parameters: Sequence[inspect.Parameter], order: Sequence[str], arguments: Sequence[str]
) -> Iterator[str | None]:
    """A parameter that comes after `seed` or `cutoff` cannot be reached by position."""
    for place, each in enumerate(parameters):
        if each.kind == each.VAR_POSITIONAL:
            yield from [None] * len(arguments)
        elif each.kind <= each.POSITIONAL_OR_KEYWORD:
            yield None if order[place] == each.name else each.name
        elif each.kind == each.KEYWORD_ONLY and each.name in arguments[place : place + 1]:
            yield each.name


def _parcel(thing: Any) -> Parcel:
    """It is opened in the worker before the clock starts."""
    return shipped(lambda: thing, "The target or an instance")


class _Stopped(BaseException):
    """Not an Exception, which the function might catch."""


def _stop(_: int, frame: FrameType | None) -> None:
    if not any(f.f_code.co_name == "_find_and_load" for f, _ in traceback.walk_stack(frame)):
        raise _Stopped
    # An import that is broken off would spoil the worker's later runs.
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    faulthandler.dump_traceback_later(START_UP, exit=True)


_functions: dict[str, Callable[..., Any]] = {}  # Those that this worker has called before.


def _run(key: str, function: Parcel, given: Parcel, call: Call) -> Run:
    """What the first call spends on imports is not its configuration's fault, so it is then made again."""
    if key not in _functions:
        _functions[key] = function()
        if not call.keep:
            modules = len(sys.modules)
            first = _attempt(_functions[key], given, replace(call, cap=call.cap + WARM_UP))
            if len(sys.modules) == modules or first.seconds > START_UP:
                return first if first.seconds < call.last_moment else replace(first, status="timeout")
    return _attempt(_functions[key], given, call)


def _attempt(function: Callable[..., Any], given: Parcel, call: Call) -> Run:
    arguments, named = given()
    signal.signal(signal.SIGALRM, _stop)
    # The alarm stops Python code and spares the worker. Compiled code does not hear it, and is ended with the worker.
    faulthandler.dump_traceback_later(call.last_moment, exit=True)
    started = time.perf_counter()
    try:
        try:
            signal.setitimer(signal.ITIMER_REAL, 0 if "cutoff" in named else call.cap)
            value = function(*arguments, **named)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
            seconds = time.perf_counter() - started
    except _Stopped:
        return Run("timeout", call.cap)
    except (Exception, SystemExit) as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        return Run("crash", seconds, error=f"{type(error).__name__}: {error} (in {place.name}, line {place.lineno})")
    finally:
        faulthandler.cancel_dump_traceback_later()
    if call.keep or value is None:
        return Run("ok", seconds, value)
    if hasattr(type(value), "__float__") and getattr(value, "size", 1) == 1 and not isinstance(value, bool):
        return Run("ok", seconds, float(value))
    return Run("ok", seconds, error=f'it returned a {type(value).__name__}, and the objective is not "runtime"')

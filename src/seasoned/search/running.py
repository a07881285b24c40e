"""Puts policies on a SCIP model, and brings what goes wrong in their callbacks back out through C."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import wraps
from itertools import count
from time import perf_counter
from typing import Any, Protocol

import pyscipopt
from pyscipopt import SCIP_EVENTTYPE, SCIP_STAGE

from seasoned.errors import InputError
from seasoned.modellers.hosts.scip import keep_at_exit
from seasoned.problem import Problem
from seasoned.solvers import Answer, Request, scip

WAKING = [SCIP_EVENTTYPE.PRESOLVEROUND, SCIP_EVENTTYPE.LPEVENT, SCIP_EVENTTYPE.ROWADDEDLP, SCIP_EVENTTYPE.NODEFOCUSED]

_numbers = count(1)


class Attachable(Protocol):
    """A policy, or what collects samples for one."""

    def attach(self, model: Any, run: Run) -> None:
        """Include plugins under `run.name`, with `guarded` callbacks, in a model that is not yet presolved."""


@dataclass
class Run:
    """What one policy did in one solve.

    Attributes:
        calls: The decisions that it made.
        seconds: Its time for features and inference, without what it had SCIP do.
    """

    calls: int = 0
    seconds: float = 0.0
    name: str = field(default_factory=lambda: f"seasoned{next(_numbers)}", repr=False)
    problem: Problem | None = field(default=None, repr=False)  # If the model was loaded from one, as x0, x1...
    error: BaseException | None = field(default=None, repr=False)
    over: bool = field(default=False, repr=False)  # SCIP cannot drop a plugin, so it falls silent instead.

    def apart(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """Inside a callback, have SCIP do something whose time is not the policy's."""
        began = perf_counter()
        result = work(*arguments)
        self.seconds -= perf_counter() - began
        return result

    def fail(self, model: Any, error: BaseException) -> None:
        """Stop the solve, and keep the first error to raise once SCIP has returned."""
        self.error = self.error or error
        with suppress(Exception):  # It refuses between two stages, and the next callback asks again.
            model.interruptSolve()


def guarded(otherwise: Any = None) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """For each callback of a PySCIPOpt plugin that has a `run`: time it, and let no exception reach C.

    `otherwise`, or what it returns for the same arguments, is the answer after an error and once the run is over.
    The solve must stay correct with it.
    """

    def decorate(callback: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(callback)
        def call(plugin: Any, *arguments: Any) -> Any:
            run, began = plugin.run, perf_counter()
            if not run.over:
                try:
                    if run.error is None:
                        answer = callback(plugin, *arguments)
                        run.seconds += perf_counter() - began
                        return answer
                except BaseException as error:
                    run.error = error
                run.fail(plugin.model, run.error)
            return otherwise(plugin, *arguments) if callable(otherwise) else otherwise

        return call

    return decorate


def optimize(model: Any, *policies: Attachable) -> list[Run]:
    """`model.optimize()` for a PySCIPOpt model, with these policies. Returns what each of them did."""
    with attached(model, *policies) as runs:
        model.optimize()
    return runs


@contextmanager
def attached(model: Any, *policies: Attachable) -> Iterator[list[Run]]:
    """The policies guide each solve inside the block. At its end, a callback's error or Ctrl-C is raised."""
    if not isinstance(model, pyscipopt.Model):
        raise InputError(f"A {type(model).__name__} is not a PySCIPOpt model. Give one, as `pyscipopt.Model()` makes.")
    if model.getStage() != SCIP_STAGE.PROBLEM:
        raise InputError("SCIP takes no policy once it has begun on a model. Call its freeTransform() first.")
    keep_at_exit(model)
    with _runs(1 + len(policies)) as (own, *runs), _catching_the_rest(model, own):
        _attach(model, policies, runs)
        yield runs


def solve(request: Request, *policies: Attachable) -> tuple[Answer, list[Run]]:
    """SCIP's answer to a `solvers.Request`, with these policies, and what each of them did."""
    with _runs(len(policies), request.problem) as runs:
        return scip.solve(request, lambda model: _attach(model, policies, runs)), runs


def _attach(model: Any, policies: tuple[Attachable, ...], runs: list[Run]) -> None:
    for policy, run in zip(policies, runs, strict=True):
        if not hasattr(policy, "attach") or isinstance(policy, type):
            raise InputError(f"{policy!r} is not a policy. Give one that was built, trained or loaded.")
        policy.attach(model, run)


@contextmanager
def _runs(number: int, problem: Problem | None = None) -> Iterator[list[Run]]:
    runs = [Run(problem=problem) for _ in range(number)]
    try:
        yield runs
    finally:
        for run in runs:
            run.over = True
        for run in runs:
            if run.error is not None:
                raise run.error


@contextmanager
def _catching_the_rest(model: Any, run: Run) -> Iterator[None]:
    """Keep Ctrl-C, which SCIP would turn into a status, and errors in the user's own plugins, which C would discard."""

    def on_ctrl_c(*arguments: Any) -> None:
        try:
            usual_handler(*arguments)
        except BaseException as error:
            run.fail(model, error)
            if model.getStage() in (SCIP_STAGE.PROBLEM, SCIP_STAGE.SOLVED):
                raise

    def on_discarded(report: Any) -> None:
        if str(report.object).startswith("pyscipopt.") and threading.current_thread() is threading.main_thread():
            run.fail(model, report.exc_value)
        else:
            usual_hook(report)

    def wake(*_: Any) -> None:  # Python handles a signal only while it runs.
        if run.error is not None and not run.over:
            run.fail(model, run.error)

    usual_handler: Any = signal.getsignal(signal.SIGINT)
    usual_hook, caught = sys.unraisablehook, model.getParam("misc/catchctrlc")
    if not callable(usual_handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    model.attachEventHandlerCallback(wake, WAKING, name=run.name)
    model.setParam("misc/catchctrlc", False)
    sys.unraisablehook = on_discarded
    signal.signal(signal.SIGINT, on_ctrl_c)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual_handler)
        sys.unraisablehook = usual_hook
        with suppress(ValueError):
            model.to_ptr(False)  # Raises if the user has freed the model.
            model.setParam("misc/catchctrlc", caught)

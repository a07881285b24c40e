"""SCIP, through PySCIPOpt."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pyscipopt

from seasoned.errors import SolverError
from seasoned.problem import Problem
from seasoned.problem.held_rows import HeldRows
from seasoned.solvers.protocol import Answer, Request, Settings, absolute_gap, finite
from seasoned.solvers.scaling import in_unit, is_badly_scaled, objective_unit
from seasoned.solvers.scip_blocks import add_blocks, variables_of
from seasoned.solvers.scip_native import Native
from seasoned.solvers.scip_sharing import Sharing

Hook = Callable[[Any], object]

lazy_rows = True

# Beside SCIP's own parameters, the settings may name an emphasis for a whole class of plugins.
EMPHASES = {"presolving": "setPresolve", "heuristics": "setHeuristics", "separating": "setSeparating"}

# Each of these reasons from the rows that it sees as if they were all the rows.
UNSEEN_ROWS = {
    "misc/allowstrongdualreds": False,
    "misc/usesymmetry": 0,
    "constraints/components/maxprerounds": 0,
    "constraints/components/propfreq": -1,
}
# Held rows with fewer entries than this are cheap to load, and SCIP's own handlers separate them faster than we can.
SHORT_ROW = 8
# Without its full presolve, which shrinks a big M, or its scaling, SCIP proves wrong optima of badly scaled models.
SAFEGUARDS = {"presolving", "lp/scaling"}


def takes(problem: Problem) -> bool:
    return True


def solve(request: Request, extend: Hook | None = None, finish: Hook | None = None) -> Answer:
    """`extend` is given the loaded model, to add plugins to, and `finish` the solved one, to read from.

    With `extend`, SCIP holds the lazy rows itself, however long. The model's objective is in its `objective_unit`.
    """
    model, unit = pyscipopt.Model(), objective_unit(request.problem)
    gap, request = absolute_gap(request.problem) / unit, replace(request, problem=in_unit(request.problem, unit))
    try:
        native = Native(model, request.problem)
        _configure(model, native, request, gap)
        _load(model, native, request, hold=not extend)
        if extend:
            extend(model)
        answer = _run(model, native, request, unit)
        if finish:
            finish(model)
        return answer
    finally:
        model.free()


def apply_settings(model: Any, settings: Settings) -> None:
    for name, method in EMPHASES.items():
        if name in settings:
            getattr(model, method)(getattr(pyscipopt.SCIP_PARAMSETTING, str(settings[name]).upper()))
    model.setParams({name: value for name, value in settings.items() if name not in EMPHASES})


def _configure(model: Any, native: Native, request: Request, gap: float) -> None:
    if request.log:
        native.log_to_stderr()
    else:
        model.hideOutput()
    ignored = SAFEGUARDS if SAFEGUARDS & request.settings.keys() and is_badly_scaled(request.problem) else ()
    settings = {
        **{name: value for name, value in request.settings.items() if name not in ignored},
        "limits/gap": float(request.limits.gap),
        "limits/absgap": gap,
        "limits/totalnodes": -1 if request.nodes is None else request.nodes,
        "randomization/randomseedshift": int(request.limits.seed),
        "misc/catchctrlc": False,
    }
    if request.tight:
        settings["numerics/feastol"] = 1e-8
    apply_settings(model, settings)


def _load(model: Any, native: Native, request: Request, hold: bool) -> None:
    problem, start = request.problem, request.start
    model.addObjoffset(problem.offset)
    if problem.maximize:
        model.setMaximize()
    lazy = np.zeros(problem.num_rows, bool) if request.lazy is None else request.lazy
    held = HeldRows(problem, lazy & (problem.matrix.lengths >= SHORT_ROW) & hold)
    native.add_rows(np.flatnonzero(~lazy))
    native.add_rows(np.flatnonzero(lazy & ~held.mask), initial=False)
    if held:
        model.setParams(UNSEEN_ROWS)
        native.lock(*held.locks())
        native.enforce(held.satisfied, held.release)
    if problem.blocks:
        add_blocks(model, problem, variables_of(model))
    if start is not None:
        # Blocks bring helper columns, whose values only SCIP can fill in.
        if problem.blocks:
            model.setParams({"heuristics/completesol/maxunknownrate": 1.0, "heuristics/completesol/freq": 0})
        native.add_start(start, partial=bool(problem.blocks))
    if report := request.on_solution:
        found = [pyscipopt.SCIP_EVENTTYPE.BESTSOLFOUND]
        model.attachEventHandlerCallback(lambda *_: (x := native.best_values()) is None or report(x), found)


@cache
def _reused_threads(process: int) -> ThreadPoolExecutor:
    """SCIP crashes in the 64th thread that differentiates a nonlinear row. A forked process needs its own threads."""
    return ThreadPoolExecutor(48)


def _run(model: Any, native: Native, request: Request, unit: float) -> Answer:
    def stop() -> None:
        with suppress(Exception):  # It refuses between two stages, and is asked again.
            model.interruptSolve()

    def optimize() -> None:
        try:
            model.optimizeNogil()
        except Exception as error:  # PySCIPOpt raises nothing narrower.
            raise (native.errors[0] if native.errors else SolverError(f"{request.problem.name}: {error}")) from None

    clock = request.clock
    if request.better and not request.problem.blocks:  # Blocks bring helper columns, which a shared point lacks.
        clock = clock.until(Sharing(model, native, request.better).poll)
    model.setParam("limits/time", min(clock.remaining, 1e20))
    clock.watch(optimize, stop, _reused_threads(os.getpid()) if request.problem.blocks else None)
    status = model.getStatus()
    if status == "infeasible":
        return Answer("infeasible")
    # On an unbounded quadratic objective, it runs a solution out to its own infinity and calls that optimal.
    if status in ("unbounded", "inforunbd") or (model.getNSols() and finite(model.getPrimalbound()) is None):
        return Answer("no_optimum")
    proved = status in ("optimal", "gaplimit")
    return Answer("optimal" if proved else "stopped", native.best_values(), finite(model.getDualbound(), unit))

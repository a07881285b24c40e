"""HiGHS, through highspy."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

import highspy
import numpy as np

from seasoned.errors import SolverError
from seasoned.problem import Floats, Problem
from seasoned.solvers.protocol import Answer, Clock, Request, Settings, absolute_gap, finite
from seasoned.solvers.scaling import in_unit, objective_unit

lazy_rows = False

Status = highspy.HighsModelStatus
STOPPED = (Status.kTimeLimit, Status.kSolutionLimit, Status.kIterationLimit, Status.kInterrupt, Status.kHighsInterrupt)
# HiGHS refuses larger entries, and drops smaller ones.
LARGEST_ENTRY, USUAL_SMALLEST_ENTRY, SMALLEST_ENTRY = 1e20, 1e-9, 1e-12


def takes(problem: Problem) -> bool:
    return not problem.blocks


def solve(request: Request) -> Answer:
    problem, limits, unit = request.problem, request.limits, objective_unit(request.problem)
    options = {
        **request.settings,
        "mip_rel_gap": float(limits.gap),
        "mip_abs_gap": absolute_gap(problem) / unit,
        "threads": int(limits.threads),
        "random_seed": int(limits.seed),
    }
    if request.nodes is not None:
        options["mip_max_nodes"] = request.nodes
    if request.tight:
        options |= {"mip_feasibility_tolerance": 1e-9, "primal_feasibility_tolerance": 1e-9}
    highs = load(in_unit(problem, unit), options, integer=True, log=request.log)
    if request.start is not None:
        highs.setSolution(problem.num_columns, np.arange(problem.num_columns), request.start)
    if better := request.better:
        highs.cbMipUserSolution.subscribe(lambda event: (x := better()) is None or event.data_in.setSolution(x))
    status = run(highs, request.clock, request.on_solution)

    if status == Status.kInfeasible:
        return Answer("infeasible")
    if status in (Status.kUnbounded, Status.kUnboundedOrInfeasible):
        return Answer("no_optimum")
    if status != Status.kOptimal and status not in STOPPED:
        return Answer("failed")
    info = highs.getInfo()
    found = status == Status.kOptimal or info.primal_solution_status == highspy.kSolutionStatusFeasible
    x = np.array(highs.getSolution().col_value) if found else None
    if problem.integer.any():
        return Answer("stopped" if status in STOPPED else "optimal", x, finite(info.mip_dual_bound, unit))
    return Answer("stopped", x) if status in STOPPED else Answer("optimal", x, unit * info.objective_function_value)


def load(problem: Problem, options: Settings, *, integer: bool, log: bool = False) -> Any:
    """The linear part of a problem, loaded in one call."""
    highs = highspy.Highs()
    fixed: Settings = {
        "output_flag": log,
        "log_to_console": False,
        "large_matrix_value": LARGEST_ENTRY,
        # HiGHS also uses this as the epsilon of its search, so it is lowered only where entries would be dropped.
        "small_matrix_value": SMALLEST_ENTRY if _has_tiny_entries(problem) else USUAL_SMALLEST_ENTRY,
    }
    for name, value in {**fixed, **options}.items():
        if highs.setOptionValue(name, value) != highspy.HighsStatus.kOk:
            raise SolverError(f"HiGHS {highs.version()} does not take the setting {name} = {value}.")
    if log:
        highs.cbLogging.subscribe(lambda event: sys.stderr.write(event.message))
    matrix = problem.matrix
    sense = highspy.ObjSense.kMaximize if problem.maximize else highspy.ObjSense.kMinimize
    status = highs.passModel(
        *(problem.num_columns, problem.num_rows, problem.num_nonzeros),
        *(int(highspy.MatrixFormat.kRowwise), int(sense), problem.offset),
        *(problem.cost, problem.lower, problem.upper, problem.row_lower, problem.row_upper),
        *(matrix.starts, matrix.columns, matrix.values, problem.integer & integer),
    )
    if status == highspy.HighsStatus.kError:
        raise SolverError(f"{problem.name}: HiGHS could not load the model.")
    return highs


def _has_tiny_entries(problem: Problem) -> bool:
    """Whether HiGHS would drop an entry: as given, or after scaling its row's largest continuous one to 1."""
    matrix, sizes = problem.matrix, np.abs(problem.matrix.values)

    def dropped_beside(largest: Floats) -> Floats:
        return USUAL_SMALLEST_ENTRY * np.maximum(2 * largest, 1)  # It scales by a power of two.

    if sizes.min(initial=np.inf) > dropped_beside(sizes.max(initial=0)):  # Most models, at little cost.
        return False
    largest = matrix.per_row(sizes * ~problem.integer[matrix.columns], np.maximum)
    return bool((sizes <= dropped_beside(largest)[matrix.rows]).any())


def run(highs: Any, clock: Clock, on_solution: Callable[[Floats], object] | None = None) -> Any:
    """Solve what is loaded, and return the model status."""
    stop = False

    def request_stop() -> None:
        nonlocal stop
        stop = True

    def poll(event: Any) -> None:
        event.interrupt(stop)

    # An interior-point or simplex callback costs more than the iteration, on a small LP.
    polled = [highs.cbMipInterrupt, *([highs.cbSimplexInterrupt] if highs.getNumNz() > 200_000 else [])]
    for callback in polled:
        callback.subscribe(poll)
    if on_solution:
        highs.cbMipImprovingSolution.subscribe(lambda event: on_solution(np.array(event.data_out.mip_solution)))
    highs.setOptionValue("time_limit", highs.getRunTime() + clock.remaining)
    # HiGHS fixes its number of threads per calling thread, so a fresh thread also frees it from earlier solves.
    clock.watch(highs.run, request_stop)
    highs.clearCallbacks()
    return highs.getModelStatus()

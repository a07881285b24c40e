"""CP-SAT, for pure integer problems whose numbers scale to whole ones exactly."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np

# The compiled layer alone: `cp_model` imports pandas, which takes longer than a small solve.
from ortools.sat.python import cp_model_helper as sat

from seasoned.problem import Floats, Problem, SparseRows
from seasoned.problem.check import TOLERANCE
from seasoned.solvers.protocol import Answer, Request

lazy_rows = False

MOST_DECIMALS = 9
LARGEST = 2.0**52  # Sums below this are exact as floats, and far from CP-SAT's overflow.


@dataclass(frozen=True)
class _Scaled:
    """Rows multiplied by the least power of ten that makes each whole."""

    scales: Floats
    matrix: SparseRows
    reach: Floats  # No activity is larger in size.

    @classmethod
    def of(cls, matrix: SparseRows, sizes: Floats) -> _Scaled | None:
        scales = np.zeros(len(matrix))
        for scale in 10.0 ** np.arange(MOST_DECIMALS + 1):
            # Exact: the whole number over the scale is the very float that was read.
            inexact = matrix.per_row((np.round(matrix.values * scale) / scale != matrix.values).astype(float))
            scales[(scales == 0) & (inexact == 0)] = scale
            if scales.all():
                values = np.round(matrix.values * np.repeat(scales, matrix.lengths))
                reach = matrix.per_row(np.abs(values) * sizes[matrix.columns])
                whole = SparseRows(matrix.starts, matrix.columns, values, matrix.width)
                return cls(scales, whole, reach) if (reach < LARGEST).all() else None
        return None

    def fill(self, target: Any, row: int) -> None:
        columns, values = self.matrix.row(row)
        target.vars.extend(columns.tolist())
        target.coeffs.extend(values.astype(np.int64).tolist())


def _scale(problem: Problem) -> tuple[_Scaled, _Scaled] | None:
    sizes = np.ceil(np.abs([problem.lower, problem.upper]).max(axis=0, initial=1))
    if problem.blocks or not problem.integer.all() or not (sizes < 2**31).all():
        return None
    rows = _Scaled.of(problem.matrix, sizes)
    objective = _Scaled.of(SparseRows.from_dense([problem.sign * problem.cost]), sizes)
    return (rows, objective) if rows and objective else None


def takes(problem: Problem) -> bool:
    return _scale(problem) is not None


def solve(request: Request) -> Answer:
    problem = request.problem
    scaled = _scale(problem)
    if scaled is None:
        return Answer("failed")
    rows, objective = scaled
    lower, upper = problem.lower, problem.upper
    # Sides get the tolerance that they have in any solver, or 0.29 * 100 = 28.999999999999996 would lose a point.
    margin = np.minimum(TOLERANCE / 2 * rows.scales, 0.4)
    row_lower, row_upper = (side * rows.scales for side in (problem.row_lower, problem.row_upper))
    row_lower, row_upper = np.clip([row_lower, row_upper], -rows.reach - 1, rows.reach + 1)
    row_lower = np.ceil(row_lower - margin - 1e-15 * np.abs(row_lower))
    row_upper = np.floor(row_upper + margin + 1e-15 * np.abs(row_upper))
    if (lower > upper).any() or (row_lower > row_upper).any():
        return Answer("infeasible")

    model = sat.CpModelProto()
    for domain in np.column_stack([lower, upper]).astype(np.int64).tolist():
        model.variables.add().domain.extend(domain)
    for row, domain in enumerate(np.column_stack([row_lower, row_upper]).astype(np.int64).tolist()):
        linear = model.constraints.add().linear
        rows.fill(linear, row)
        linear.domain.extend(domain)
    objective.fill(model.objective, 0)
    unit = problem.sign * objective.scales[0]
    model.objective.offset = unit * problem.offset
    if request.start is not None:
        model.solution_hint.vars.extend(list(range(problem.num_columns)))
        model.solution_hint.values.extend(request.start.round().astype(np.int64).tolist())

    response = _run(model, request)
    if response.status == sat.INFEASIBLE:
        return Answer("infeasible")
    if response.status not in (sat.OPTIMAL, sat.FEASIBLE):
        return Answer("stopped" if response.status == sat.UNKNOWN else "failed")
    x, bound = np.array(list(response.solution), float), float(response.best_objective_bound / unit)
    return Answer("optimal" if response.status == sat.OPTIMAL else "stopped", x, bound)


def _run(model: Any, request: Request) -> Any:
    limits, parameters, wrapper = request.limits, sat.SatParameters(), sat.SolveWrapper()
    for name, value in request.settings.items():
        setattr(parameters, name, value)
    parameters.num_workers = int(limits.threads)
    parameters.random_seed = int(limits.seed)
    parameters.relative_gap_limit = float(limits.gap)
    parameters.absolute_gap_limit = 0.0
    parameters.max_time_in_seconds = request.clock.remaining
    parameters.catch_sigint_signal = False
    parameters.log_search_progress = request.log
    parameters.log_to_stdout = False
    if request.nodes is not None:
        parameters.max_number_of_conflicts = request.nodes
    wrapper.set_parameters(parameters)
    if request.log:
        wrapper.add_log_callback(lambda line: print(line, file=sys.stderr))
    if request.on_solution:
        report = request.on_solution

        class Reporter(sat.SolutionCallback):
            def OnSolutionCallback(self) -> None:
                report(np.array(list(self.Response().solution), float))

        reporter = Reporter()
        wrapper.add_solution_callback(reporter)
    return request.clock.watch(lambda: wrapper.solve(model), wrapper.stop_search)

"""Hands a structure to the solver that carries it out: Dantzig-Wolfe to GCG, and Benders to SCIP."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from seasoned.problem import Problem, SparseRows
from seasoned.problem.files import write_model
from seasoned.runs import Job
from seasoned.runs.worker import Worker
from seasoned.search.reformulation import standalone
from seasoned.search.reformulation.structure import MASTER, Structure, linked_by_columns, linked_by_rows
from seasoned.search.reformulation.way import Way
from seasoned.solvers import Answer, Request, Settings
from seasoned.solvers.protocol import absolute_gap, finite
from seasoned.solvers.scaling import is_badly_scaled, objective_unit
from seasoned.storage import scratch

HANDOVER = 0.3  # Seconds for the process to start, and to send its best point before the deadline kills it.
LARGEST_COST = 100  # SCIP's Benders compares objectives with an absolute tolerance, so larger costs are scaled down.


@dataclass(frozen=True)
class Method:
    name: str
    program: standalone.Program
    first_block: int  # The number that its reader expects.
    settings: Settings


DANTZIG_WOLFE = Method("Dantzig-Wolfe", standalone.GCG, 1, {})
BENDERS = Method(
    "Benders",
    standalone.SCIP,
    0,
    {
        "decomposition/applybenders": True,
        "decomposition/benderslabels": True,
        "decomposition/disablemeasures": True,
        "presolving/maxrounds": 0,  # It would remove the row of `_with_master_row`.
        "misc/usesymmetry": 0,
        # In a subproblem, it fixes columns for one master point, and the solution that comes back is infeasible.
        "propagating/maxrounds": 0,
        "propagating/maxroundsroot": 0,
        # SCIP 10.0 drops a feasible node when it gets no cut there. That happens while the master is unbounded, and
        # when a cut misses a test of its activity, whose tolerance is too tight for large costs.
        "benders/default/updateauxvarbound": True,
        "benders/default/cutpseudo": False,
        "benders/default/cutcheck": False,
    },
)


def decomposed_ways(problem: Problem) -> list[Way]:
    """No ways, unless the model is a MIP whose column bounds alone keep the objective finite."""
    endless = np.where(problem.sign * problem.cost > 0, problem.lower, problem.upper)[problem.cost != 0]
    if problem.blocks or not problem.integer.any() or np.isinf(endless).any():
        return []
    detectors = [(DANTZIG_WOLFE, linked_by_rows)]
    if not is_badly_scaled(problem):  # Benders runs without presolve, and SCIP then proves wrong optima on those.
        detectors.append((BENDERS, linked_by_columns))
    return [
        Way(method.name, {**structure.features, "rank of the structure": rank}, partial(_solve, method, structure))
        for method, detect in detectors
        if method.program.library
        for rank, structure in enumerate(detect(problem))
    ]


def _solve(method: Method, structure: Structure, request: Request) -> Answer:
    unit = objective_unit(request.problem)  # The objective is divided by it.
    if method is BENDERS:
        structure = _with_master_row(structure)
        unit = max(np.abs(request.problem.cost).max() / LARGEST_COST, unit)
    unit *= request.problem.sign
    problem, clock, worker = request.problem, request.clock, Worker()  # It starts up while the files are written.
    try:
        with scratch() as folder:
            files = list(_write(structure, unit, method.first_block, folder))
            settings = {
                **method.settings,
                "limits/gap": float(request.limits.gap),
                "limits/absgap": float(absolute_gap(problem) / abs(unit)),
                "limits/time": min(max(clock.remaining - HANDOVER, clock.remaining / 2), 1e20),
                "limits/totalnodes": -1 if request.nodes is None else request.nodes,
                "randomization/randomseedshift": int(request.limits.seed),
            }
            job = Job(standalone.solve, (method.program, files, settings, problem.num_columns), math.inf)
            outcome = clock.watch(partial(worker.run, job), worker.kill)
    finally:
        worker.close()
    if outcome.status != "done":
        return Answer("stopped" if clock.stopped else "failed")
    x, bound = outcome.value
    bound = None if finite(bound) is None else float(unit * bound)
    if x is None or bound is None:
        return Answer("stopped", None if x is None else np.array(x), bound)
    objective = problem.objective(np.array(x))
    room = max(max(request.limits.gap, 1e-9) * abs(objective), absolute_gap(problem))
    return Answer("optimal" if problem.sign * (objective - bound) <= room else "stopped", np.array(x), bound)


def _with_master_row(structure: Structure) -> Structure:
    """SCIP's master gets only the columns of its rows. So all are put in one, with a free slack."""
    problem = structure.problem
    members = np.append(structure.columns == MASTER, True)
    extended = replace(
        problem,
        cost=np.append(problem.cost, 0),
        lower=np.append(problem.lower, -np.inf),
        upper=np.append(problem.upper, np.inf),
        integer=np.append(problem.integer, False),
        matrix=SparseRows.stack([problem.matrix, SparseRows.from_dense([members])]),
        row_lower=np.append(problem.row_lower, 0),
        row_upper=np.append(problem.row_upper, np.inf),
        column_names=[*problem.column_names, "slack"],
        row_names=[*problem.row_names, "master"],
    )
    return Structure(extended, np.append(structure.rows, MASTER), np.append(structure.columns, MASTER))


def _write(structure: Structure, unit: float, first_block: int, folder: Path) -> Iterator[Path]:
    """The model, to be minimized and under names that any reader takes, and its blocks in GCG's `.dec` format."""
    problem = structure.problem
    names = np.array([f"r{row}" for row in range(problem.num_rows)])
    plain = replace(
        problem,
        cost=problem.cost / unit,
        offset=problem.offset / unit,
        maximize=False,
        column_names=[f"x{column}" for column in range(problem.num_columns)],
        row_names=names.tolist(),
    )
    write_model(plain, folder / "model.mps")
    yield folder / "model.mps"
    starts = np.cumsum(np.bincount(structure.rows - MASTER))[:-1]
    master, *blocks = np.split(names[np.argsort(structure.rows, kind="stable")], starts)
    lines = ["PRESOLVED", "0", "NBLOCKS", str(len(blocks))]
    for number, rows in enumerate(blocks, first_block):
        lines += [f"BLOCK {number}", *rows]
    (folder / "model.dec").write_text("\n".join([*lines, "MASTERCONSS", *master, ""]))
    yield folder / "model.dec"

"""Seasoned as a solver of Pyomo."""

from __future__ import annotations

import math
from typing import Any

from pyomo.core import SymbolMap, maximize, minimize
from pyomo.opt import OptSolver, Solution, SolutionStatus, SolverResults, SolverStatus, TerminationCondition

from seasoned import __version__
from seasoned.modellers.readers.pyomo import PyomoLink, link
from seasoned.plugins.calls import logger, solve_with
from seasoned.problem import Result

ENDINGS = {
    "optimal": (SolverStatus.ok, TerminationCondition.optimal),
    "feasible": (SolverStatus.aborted, TerminationCondition.maxTimeLimit),
    "infeasible": (SolverStatus.warning, TerminationCondition.infeasible),
    "unbounded": (SolverStatus.warning, TerminationCondition.unbounded),
    "unknown": (SolverStatus.aborted, TerminationCondition.maxTimeLimit),
}
# These are about the files that other solvers exchange with Pyomo, or are settled by the model's own suffixes.
WITHOUT_EFFECT = (
    "solver_io",
    "executable",
    "symbolic_solver_labels",
    "keepfiles",
    "solnfile",
    "suffixes",
    "io_options",
)


class PyomoSolver(OptSolver):
    """What `SolverFactory("seasoned", playbook=...)` gives. `result` is the last solve's `Result`.

    A playbook file is opened at the solve, since `SolverFactory` would turn an error into an unknown solver.
    """

    def __init__(self, options: Any = (), **more: Any) -> None:
        super().__init__(type="seasoned")
        self.set_options(options)
        self.set_options(more)
        for capability in ("linear", "integer", "quadratic_objective", "quadratic_constraint", "sos1", "sos2"):
            self._capabilities[capability] = True
        self.result: Result | None = None

    def warm_start_capable(self) -> bool:
        return True

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, __version__.split(".")[:3]))

    def solve(
        self,
        model: Any,
        *,
        tee: bool = False,
        logfile: str | None = None,
        load_solutions: bool = True,
        warmstart: bool = False,
        options: Any = None,
        solver_options: Any = None,
        options_string: str = "",
        **more: Any,
    ) -> SolverResults:
        linked = link(model)
        sources = self.options, self._options_string_to_dict(options_string), options or {}, solver_options or {}, more
        given = [(key, value) for source in sources for key, value in source.items() if key not in WITHOUT_EFFECT]
        start, duals = linked.held("value") if warmstart else None, bool({"dual", "rc"} & set(linked.imports))
        self.result = result = solve_with(linked.problem, given, start=start, duals=duals, show=tee, log_file=logfile)
        results = _results(linked, result)
        if load_solutions:
            linked.load(result)
            if result.x is None:
                logger.warning(
                    "%s: %s, so no values were loaded.", linked.problem.name, results.solver.termination_condition
                )
        elif result.x is not None:
            _attach_solution(results, linked, result)
        if result.interrupted:
            raise KeyboardInterrupt
        return results


def _results(linked: PyomoLink, result: Result) -> SolverResults:
    results, problem = SolverResults(), linked.problem
    results.solver.name, results.solver.wallclock_time = f"Seasoned {__version__} ({result.solver})", result.seconds
    results.solver.time, results.solver.message = result.seconds, " ".join(result.notes) or result.status
    results.solver.status, results.solver.termination_condition = ENDINGS[result.status]
    results.problem.name, results.problem.sense = linked.model.name, maximize if problem.maximize else minimize
    results.problem.number_of_variables, results.problem.number_of_constraints = problem.num_columns, problem.num_rows
    results.problem.number_of_nonzeros = problem.num_nonzeros
    lower, upper = (result.objective, result.bound) if problem.maximize else (result.bound, result.objective)
    results.problem.lower_bound = -math.inf if lower is None else lower
    results.problem.upper_bound = math.inf if upper is None else upper
    return results


def _attach_solution(results: SolverResults, linked: PyomoLink, result: Result) -> None:
    """For a later `model.solutions.load_from(results)`."""
    solution, symbols = Solution(), SymbolMap()
    solution.status = SolutionStatus.optimal if result.status == "optimal" else SolutionStatus.feasible
    solution.gap = result.gap
    symbols.addSymbols(zip(linked.variables, result.names, strict=True))
    for name, value in result.values.items():
        solution.variable[name] = {"Value": value}
    for suffix in linked.imports:
        entries = solution.variable if suffix == "rc" else solution.constraint
        for component, value in linked.suffix(suffix, result):
            entries.setdefault(symbols.getSymbol(component, lambda row: row.name), {})[suffix.title()] = value
    results.solution.insert(solution)
    results._smap = symbols

"""From a model object to a loaded HiGHS: through Seasoned, and by each route of the modelling package's own.

python benchmarks/conversion.py [PACKAGE...]
"""

import datetime
import gc
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import highspy
import numpy as np
import pulp
import scipy.optimize
from ortools.math_opt.python import mathopt
from pyomo.contrib.appsi.solvers import Highs as AppsiHighs
from pyomo.contrib.solver.solvers.highs import Highs as PyomoHighs
from pyomo.repn.plugins.standard_form import LinearStandardFormCompiler, StandardFormFormat

from seasoned.families import FacilityLocation, SetCover
from seasoned.modellers.sources import as_problem
from seasoned.solvers import highs

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from stated import PACKAGES, in_arrays

MODELS = {
    "small": lambda: SetCover(rows=500, columns=1000).instance(0),
    "long rows": lambda: SetCover(rows=2000, columns=5000, density=0.05).instance(0),
    "short rows": lambda: FacilityLocation(customers=200, facilities=200).instance(0),
}
REPEATS = 3


def ours(model: object) -> None:
    highs.load(as_problem(model), {}, integer=True)


def quiet_highs() -> highspy.Highs:
    solver = highspy.Highs()
    solver.silent()
    return solver


def by_file(write: Callable[[object, str], object], suffix: str) -> Callable[[object], None]:
    def route(model: object) -> None:
        with tempfile.TemporaryDirectory() as folder:
            write(model, path := f"{folder}/model.{suffix}")
            assert quiet_highs().readModel(path) != highspy.HighsStatus.kError

    return route


def pyomo_standard_form(model: object) -> None:
    """Not a solver interface of Pyomo's, but the fastest thing that a user could build from its parts."""
    form = LinearStandardFormCompiler().write(model, format=StandardFormFormat.MIXED_STANDARD_FORM)
    sides, matrix = np.array([row.bound_type for row in form.rows]), form.A
    lower, upper = np.array([variable.bounds for variable in form.columns], float).T
    quiet_highs().passModel(
        *(matrix.shape[1], matrix.shape[0], matrix.nnz, int(highspy.MatrixFormat.kColwise), 1, 0.0),
        *(form.c.toarray()[0], np.nan_to_num(lower, nan=-np.inf), np.nan_to_num(upper, nan=np.inf)),
        *(np.where(sides > 0, -np.inf, form.rhs), np.where(sides < 0, np.inf, form.rhs)),
        *(matrix.indptr, matrix.indices, matrix.data, np.array([variable.is_integer() for variable in form.columns])),
    )


def pulp_highs(model: pulp.LpProblem) -> None:
    solver = pulp.HiGHS(msg=False)
    solver.createAndConfigureSolver(model)
    solver.buildSolverModel(model)


# MathOpt and SciPy cannot load without solving, so they get a time limit of zero.
NO_TIME = mathopt.SolveParameters(time_limit=datetime.timedelta(0), presolve=mathopt.Emphasis.OFF)
ROUTES = {
    "Pyomo": {
        "highs": lambda model: PyomoHighs().set_instance(model),
        "appsi_highs": lambda model: AppsiHighs().set_instance(model),
        "LP file": by_file(lambda model, path: model.write(path), "lp"),
        "standard form": pyomo_standard_form,
    },
    "PuLP": {"HiGHS": pulp_highs, "MPS file": by_file(lambda model, path: model.writeMPS(path), "mps")},
    "PySCIPOpt": {
        f"{suffix.upper()} file": by_file(lambda model, path: model.writeProblem(path, verbose=False), suffix)
        for suffix in ("mps", "lp")
    },
    "highspy": {"copy": lambda model: quiet_highs().passModel(model.getModel())},
    "MathOpt": {"solve": lambda model: mathopt.solve(model, mathopt.SolverType.HIGHS, params=NO_TIME)},
    "SciPy": {"milp": lambda arrays: scipy.optimize.milp(**arrays, options={"time_limit": 0, "presolve": False})},
}


def seconds(route: Callable[[object], object], model: object) -> float:
    gc.collect()
    started = time.perf_counter()
    route(model)
    return time.perf_counter() - started


def main(packages: list[str]) -> None:
    print(
        "| Package | Model | Seasoned, ms | Its own routes, ms | Fastest of those / Seasoned |\n|---|---|---|---|---|"
    )
    problems = {size: make() for size, make in MODELS.items()}
    for package in packages:
        for size, problem in problems.items():
            model, routes = PACKAGES.get(package, in_arrays)(problem), {"": ours, **ROUTES[package]}
            rounds = [[1000 * seconds(route, model) for route in routes.values()] for _ in range(REPEATS)]
            own, *theirs = np.min(rounds, axis=0)
            listed = ", ".join(f"{name} {one:,.1f}" for name, one in zip(ROUTES[package], theirs, strict=True))
            print(f"| {package} | {size} | {own:,.1f} | {listed} | {min(theirs) / own:.2f} |", flush=True)
    print(*(f"{size}: {problem}" for size, problem in problems.items()), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:] or list(ROUTES))

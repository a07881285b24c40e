"""Solves of other packages' models. They are easy, so that much of the time is the way in and back."""

import sys
from pathlib import Path

import seasoned
from door_cases import Call, Door, door
from door_cases.playbook import easy_cover

sys.path.append(str(Path(__file__).parents[2] / "tests"))


def stated(package: str, columns: int) -> object:
    from stated import PACKAGES, in_arrays

    return PACKAGES.get(package, in_arrays)(easy_cover(columns, 0))


@door("milp", "columns", 100, 2_000)
def milp(size: int, folder: Path) -> Call:
    arrays = stated("SciPy", size)
    return lambda: seasoned.milp(**arrays)


@door('SolverFactory("seasoned")', "columns", 100, 2_000)
def pyomo_solver(size: int, folder: Path) -> Call:
    from pyomo.environ import SolverFactory

    model = stated("Pyomo", size)
    return lambda: SolverFactory("seasoned").solve(model)


@door("PulpSolver", "columns", 100, 2_000)
def pulp_solver(size: int, folder: Path) -> Call:
    model = stated("PuLP", size)
    return lambda: model.solve(seasoned.PulpSolver(msg=False))


def _solving(package: str) -> Door:
    @door(f"solve ({package})", "columns", 100, 2_000)
    def solve(size: int, folder: Path) -> Call:
        model = stated(package, size)
        return lambda: seasoned.solve(model)

    return solve


scip, highs, mathopt = map(_solving, ["PySCIPOpt", "highspy", "MathOpt"])

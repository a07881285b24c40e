"""Model files, solution files, saved files and the `Problem` itself."""

from pathlib import Path

import numpy as np
import scipy.sparse

import seasoned
from door_cases import Call, door
from seasoned.predictors import as_predictor
from seasoned.problem.files import read_solution


def arrays(nonzeros: int) -> dict:
    """The arguments of a `Problem` with ten entries of three digits in each row, and as many columns as rows."""
    rng, size = np.random.default_rng(nonzeros), nonzeros // 10
    places = np.repeat(np.arange(size), 10), rng.integers(size, size=nonzeros)
    matrix = scipy.sparse.coo_array((rng.integers(1, 1000, nonzeros) / 10, places), (size, size))
    limits = {"lower": 0, "upper": 40, "row_lower": rng.integers(1, 100, size), "row_upper": np.inf}
    return {"cost": rng.random(size), "matrix": matrix, "integer": rng.random(size) < 0.5, **limits}


def result(columns: int) -> seasoned.Result:
    x = np.random.default_rng(columns).random(columns)
    return seasoned.Result("optimal", 1.0, 1.0, x, [f"flow[{column},7]" for column in range(columns)])


@door("Problem", "nonzeros", 1_000, 200_000)
def problem(size: int, folder: Path) -> Call:
    given = arrays(size)
    return lambda: seasoned.Problem(**given)


def _model_doors(form: str) -> tuple:
    @door(f"write_model ({form})", "nonzeros", 1_000, 200_000)
    def write(size: int, folder: Path) -> Call:
        model = seasoned.Problem(**arrays(size))
        return lambda: seasoned.write_model(model, folder / f"day{form}")

    @door(f"read_model ({form})", "nonzeros", 1_000, 200_000)
    def read(size: int, folder: Path) -> Call:
        write.prepare(size, folder)()
        return lambda: seasoned.read_model(folder / f"day{form}")

    return read, write


def _solution_doors(form: str) -> tuple:
    @door(f"write_solution ({form})", "columns", 100, 20_000)
    def write(size: int, folder: Path) -> Call:
        found = result(size)
        return lambda: seasoned.write_solution(found, folder / f"day{form}")

    @door(f"read_solution ({form})", "columns", 100, 20_000)
    def read(size: int, folder: Path) -> Call:
        write.prepare(size, folder)()
        return lambda: read_solution(folder / f"day{form}")

    return read, write


read_mps, write_mps = _model_doors(".mps")
read_lp, write_lp = _model_doors(".lp")
read_packed, write_packed = _model_doors(".mps.gz")
read_sol, write_sol = _solution_doors(".sol")
read_json, write_json = _solution_doors(".json")
read_csv, write_csv = _solution_doors(".csv")


@door("load", "trees", 2, 100)
def load(size: int, folder: Path) -> Call:
    from sklearn.ensemble import ExtraTreesRegressor

    points = np.random.default_rng(size).random((500, 5))
    as_predictor(ExtraTreesRegressor(size).fit(points, points.sum(axis=1))).save(folder / "forest")
    return lambda: seasoned.load(folder / "forest")

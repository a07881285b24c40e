import csv
import json
import subprocess

import highspy
import numpy as np
import pulp
import pyscipopt
import pytest

from seasoned.errors import InputError
from seasoned.problem import Result
from seasoned.problem.files import check_solution_path, read_solution, solution_record, write_solution

MODEL = "max\n 3 x + 2 y - z\nst\n cap: x + 2 y + z <= 4\nbounds\n x <= 1\nend\n"
BEST = {"x": 1.0, "y": 1.5, "z": 0.0}
NAMES = ["=1+1", "+a", "-b", "@c", "'=d", "'e", "x[1,2]", "MILL A", "pâté", "#1", "name", '"q"', "0001"]


def result_of(values, **fields):
    return Result("optimal", 6.0, 6.0, np.array(list(values.values())), list(values), **fields)


@pytest.mark.parametrize("name", ["a.sol", "a.JSON", "a.csv"])
def test_values_come_back_the_same(name, tmp_path):
    values = {column: (at + 1) / 7 for at, column in enumerate(NAMES)}
    write_solution(result_of({**values, "zero": -0.0}, reduced_costs={"zero": 2.0}), tmp_path / name)
    assert read_solution(tmp_path / name) == values | ({} if name == "a.JSON" else {"zero": 0})


def test_no_cell_is_a_formula(tmp_path):
    write_solution(result_of(dict.fromkeys(NAMES, 1.0)), tmp_path / "a.csv")
    cells = [row[0] for row in csv.reader((tmp_path / "a.csv").read_text(encoding="utf-8").splitlines())]
    assert len(cells) == len(NAMES) + 1
    assert not any(cell[0] in "=+-@" for cell in cells)


def test_the_record_is_strict_json():
    result = Result("feasible", 6.0, -np.inf, np.array([1.0, 0.0]), ["x", "y"], 0.5, duals={"cap": 2.0, "slack": 0.0})
    assert json.loads(json.dumps(solution_record(result, "a.lp"), allow_nan=False)) == {
        "file": "a.lp",
        "status": "feasible",
        "objective": 6,
        "bound": None,
        "seconds": 0.5,
        "values": {"x": 1},
        "duals": {"cap": 2},
    }


def test_scip_reads_ours_and_we_read_its(tmp_path):
    (tmp_path / "a.lp").write_text(MODEL)
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(tmp_path / "a.lp"))
    write_solution(result_of(BEST), tmp_path / "ours.sol")
    solution = model.readSolFile(str(tmp_path / "ours.sol"))
    assert {column.name: solution[column] for column in model.getVars()} == BEST
    model.optimize()
    model.writeBestSol(str(tmp_path / "theirs.sol"), write_zeros=True)
    assert read_solution(tmp_path / "theirs.sol") == BEST


@pytest.mark.parametrize("style", [0, 4])
def test_we_read_what_highs_writes(style, tmp_path):
    (tmp_path / "a.lp").write_text(MODEL)
    model = highspy.Highs()
    model.silent()
    model.readModel(str(tmp_path / "a.lp"))
    model.run()
    model.writeSolution(str(tmp_path / "a.sol"), style)
    assert {"z": 0} | read_solution(tmp_path / "a.sol") == BEST


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gurobi.sol", "# Solution for model a\n# Objective value = 6\nx 1\ny 1.5e+00\n"),
        ("cbc.sol", "Optimal - objective value 6.00000000\n      0 x   1   3\n**    1 y   1.5   0\n"),
        ("miplib.sol", "=obj= 6\r\nx\t1\r\n\r\ny\t1.5"),
        ("a.json", '{"x": 1, "y": "1.5", "z": null}'),
        ("a.csv", "x,1\ny,1.5"),
        ("a.csv", "value,name\n1,x\n1.5,y"),
        ("a.csv", "\ufeffMy start;\r\n\r\nVariable;Value\r\nx;1\r\n;\r\ny; 1,5\r\nz;\r\n"),
        ("a.csv", "Start,2026\nname,value\nx,1\ny,1.5"),
        ("a.csv", ",value,name\n0,1,x\n1,1.5,y\n"),
        ("a.csv", 'what\thow much\n"x"\t1\ny\t1.5\n'),
    ],
)
def test_a_start_as_others_save_it(name, text, tmp_path):
    (tmp_path / name).write_bytes(text.encode())
    assert read_solution(tmp_path / name) == {"x": 1, "y": 1.5}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.sol", "", "empty"),
        ("a.sol", "x 1\ny nan", "line 2: the value of y is not a finite number"),
        ("a.sol", "x 1\nx 2", "line 2: x has two values"),
        ("a.sol", "solution status: infeasible\nno solution available\n", "no values"),
        ("a.json", '{"x": ', "not valid JSON"),
        ("a.json", "[1]", "no object"),
        ("a.csv", "name;value\nx;1,500", "line 2: 1,500 may have a decimal or a thousands comma"),
        ("a.csv", "name,value\nx,1\ny,1,5", "line 3: this row has more cells"),
        ("a.csv", "name,value\nx,many\ny,1", "line 2: the value of x is not a finite number"),
        ("a.csv", "x,many\ny,1\nz,few", "the value of z is not a finite number"),
        ("a.csv", "name,value\n,1", "line 2: a value has no name"),
        ("a.csv", "a,b,c\nx,1,2", "no table of names and values"),
    ],
)
def test_a_bad_start_is_refused(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_solution(tmp_path / name)


@pytest.mark.parametrize(("name", "message"), [("a.txt", "End it in"), ("absent/a.sol", "does not exist")])
def test_a_bad_place_is_refused_early(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        check_solution_path(tmp_path / name)


def test_we_read_what_cbc_writes(tmp_path):
    (tmp_path / "a.lp").write_text(MODEL)
    cbc = pulp.apis.coin_api.pulp_cbc_path
    subprocess.run([cbc, "a.lp", "solve", "solution", "a.sol"], cwd=tmp_path, check=True, capture_output=True)
    assert {"z": 0} | read_solution(tmp_path / "a.sol") == BEST


@pytest.mark.parametrize("row", ['y,"1,234.25"', 'y,"1234,25"', "y;1.234,25", "y;1\N{NO-BREAK SPACE}234,25"])
def test_a_csv_start_may_have_thousands_separators(tmp_path, row):
    (tmp_path / "a.csv").write_text("name,value\nx,1\n".replace(",", row[1]) + row, "utf-8")
    assert read_solution(tmp_path / "a.csv") == {"x": 1, "y": 1234.25}

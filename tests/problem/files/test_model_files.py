"""The readers against expected outcomes, and both readers and writers against the solvers' own."""

import csv
from dataclasses import replace
from pathlib import Path

import highspy
import numpy as np
import pyscipopt
import pytest
from pytest import approx

from seasoned.errors import InputError
from seasoned.problem import Problem, SparseRows
from seasoned.problem.files import read_model, write_model

FILES = Path(__file__).parents[2] / "model-files"
EXPECTED = list(csv.DictReader((FILES / "expected.csv").read_text(encoding="utf-8").splitlines()))
MIPLIB = sorted((Path(__file__).parents[4] / "shared" / "data" / "miplib3").glob("*.mps.gz"))


def scip_model(path):
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(path))
    return model


def highs_model(path):
    model = highspy.Highs()
    model.silent()
    assert model.readModel(str(path)) != highspy.HighsStatus.kError
    return model


def described(columns, rows, entries, offset, maximize):
    """A model by name, since each reader has its own order, with limits from 1e20 up as one value."""

    def table(records):
        return {name: tuple(np.clip(numbers, -1e20, 1e20).tolist()) for name, *numbers in records}

    return table(columns), table(rows), {key: value for key, value in entries if value}, offset, maximize


def as_we_read(path):
    p = read_model(path)
    keys = [(p.row_names[i], p.column_names[j]) for i, j in zip(p.matrix.rows, p.matrix.columns, strict=True)]
    return described(
        zip(p.column_names, p.cost, p.lower, p.upper, p.integer, strict=True),
        zip(p.row_names, p.row_lower, p.row_upper, strict=True),
        zip(keys, p.matrix.values.tolist(), strict=True),
        p.offset,
        p.maximize,
    )


def as_highs_reads(path):
    lp = highs_model(path).getLp()
    columns, rows, matrix = lp.col_names_, lp.row_names_, lp.a_matrix_
    integer = [int(kind) for kind in lp.integrality_] or [0] * len(columns)
    owners = np.repeat(columns, np.diff(matrix.start_)).tolist()
    return described(
        zip(columns, lp.col_cost_, lp.col_lower_, lp.col_upper_, integer, strict=True),
        zip(rows, lp.row_lower_, lp.row_upper_, strict=True),
        (((rows[i], name), value) for i, name, value in zip(matrix.index_, owners, matrix.value_, strict=True)),
        lp.offset_,
        lp.sense_ == highspy.ObjSense.kMaximize,
    )


def as_scip_reads(path):
    model = scip_model(path)
    return described(
        [
            (v.name, v.getObj(), v.getLbOriginal(), v.getUbOriginal(), v.vtype() != "CONTINUOUS")
            for v in model.getVars()
        ],
        [(row.name, model.getLhs(row), model.getRhs(row)) for row in model.getConss()],
        [((row.name, name), value) for row in model.getConss() for name, value in model.getValsLinear(row).items()],
        model.getObjoffset(),
        model.getObjectiveSense() == "maximize",
    )


def ordinary_model(rows, columns, seed=0):
    random = np.random.default_rng(seed)
    kinds = np.array([(0, 1, 1), (0, np.inf, 1), (-3, 7, 1), (0, np.inf, 0), (-np.inf, np.inf, 0), (-np.inf, -2, 0)])
    lower, upper, integer = kinds[random.integers(len(kinds), size=columns)].T
    sides = np.array([(-np.inf, 4.5), (-2, np.inf), (3, 3), (0, np.inf)])[random.integers(4, size=rows)]
    return Problem(
        cost=random.integers(-5, 5, columns) / 4,
        lower=lower,
        upper=upper,
        integer=integer > 0,
        matrix=SparseRows.from_dense(
            random.normal(size=(rows, columns)).round(6) * (random.random((rows, columns)) < 0.3)
        ),
        row_lower=sides[:, 0],
        row_upper=sides[:, 1],
        column_names=[f"x{'_long' * (column % 4)}{column}" for column in range(columns)],
        row_names=[f"r{'_long' * (row % 3)}{row}" for row in range(rows)],
        offset=2.5,
        maximize=True,
    )


@pytest.mark.parametrize("form", ["mps", "lp"])
@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_file_has_its_expected_outcome(case, form, tmp_path):
    if case["outcome"] == "refused":
        with pytest.raises(InputError, match=case["file"]):
            read_model(FILES / case["file"])
        return
    problem = read_model(FILES / case["file"])
    columns, rows = [f"x{j}" for j in range(problem.num_columns)], [f"r{i}" for i in range(problem.num_rows)]
    write_model(replace(problem, column_names=columns, row_names=rows), tmp_path / f"plain.{form}")
    model = scip_model(tmp_path / f"plain.{form}")
    model.optimize()
    assert model.getStatus() == case["outcome"]
    if case["objective"]:
        assert model.getObjVal() == approx(float(case["objective"]), abs=1e-4)


@pytest.mark.parametrize("path", MIPLIB, ids=lambda path: path.name)
def test_miplib_reads_as_in_both_solvers(path):
    assert as_we_read(path) == as_highs_reads(path) == as_scip_reads(path)


@pytest.mark.parametrize("name", ["model.mps", "model.lp", "model.mps.gz"])
@pytest.mark.parametrize("shape", [(3, 2), (60, 90)])
def test_both_solvers_read_what_we_write(name, shape, tmp_path):
    write_model(ordinary_model(*shape), tmp_path / name)
    assert as_we_read(tmp_path / name) == as_highs_reads(tmp_path / name) == as_scip_reads(tmp_path / name)


@pytest.mark.parametrize("form", ["mps", "lp"])
@pytest.mark.parametrize("writer", ["highs", "scip"])
def test_we_read_what_both_solvers_write(form, writer, tmp_path):
    ours, theirs = tmp_path / "ours.mps", tmp_path / f"theirs.{form}"
    write_model(ordinary_model(60, 90), ours)
    if writer == "highs":
        highs_model(ours).writeModel(str(theirs))
    else:
        scip_model(ours).writeProblem(str(theirs), verbose=False)
    assert as_we_read(theirs) == as_we_read(ours)


@pytest.mark.parametrize("form", ["mps", "lp"])
def test_blocks_as_scip_writes_them_keep_the_optimum(form, tmp_path):
    model = pyscipopt.Model()
    model.hideOutput()
    x, y, z, w = (model.addVar(name, ub=4) for name in "xyzw")
    on = model.addVar("on", vtype="B")
    model.addConsSOS1([x, y], [1, 2], name="one")
    model.addConsSOS2([x, z, w], [1, 2, 3], name="two")
    model.addConsIndicator(z + w <= 1, on, activeone=False, name="off")
    model.addCons(x * x + 3 * x * z + 2 * z * z + w <= 12, name="bowl")
    model.setObjective(5 * x + y + 6 * z + w - 3 * on, "maximize")
    model.writeProblem(str(tmp_path / f"theirs.{form}"), verbose=False)
    model.optimize()
    problem = read_model(tmp_path / f"theirs.{form}")
    assert [block.label for block in problem.blocks] == ["SOS", "indicator row", "quadratic row"]
    write_model(problem, tmp_path / "ours.mps")
    again = scip_model(tmp_path / "ours.mps")
    again.optimize()
    assert again.getObjVal() == approx(model.getObjVal(), abs=1e-4)


@pytest.mark.parametrize("form", ["mps", "lp"])
def test_a_model_of_many_chunks_and_pieces_reads_as_in_highs(form, tmp_path):
    problem, path = ordinary_model(500, 1000), tmp_path / f"model.{form}"
    write_model(problem, path)
    read, x = read_model(path), np.arange(1000.0)
    assert np.array_equal(read.matrix @ x, problem.matrix @ x)
    assert as_we_read(path) == as_highs_reads(path)


@pytest.mark.parametrize("form", ["mps", "lp"])
def test_both_solvers_keep_both_limits_of_a_row(form, tmp_path):
    path = tmp_path / f"model.{form}"
    for maximize, best in ((False, -0.1), (True, 0.3)):
        (tmp_path / "in.lp").write_text("min\n x\nst\n band: -0.1 <= x <= 0.3\nbounds\n x free\nend")
        write_model(replace(read_model(tmp_path / "in.lp"), maximize=maximize), path)
        scip, highs = scip_model(path), highs_model(path)
        scip.optimize()
        highs.run()
        assert [scip.getObjVal(), highs.getObjectiveValue()] == approx([best, best])

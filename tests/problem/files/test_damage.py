"""Damaged files are read as the solvers read them, or refused. So are small archives that unpack to terabytes."""

import bz2
import gzip
import lzma
import zipfile
from collections import Counter
from pathlib import Path

import highspy
import numpy as np
import pyscipopt
import pytest
from fuzzing import caps, fuzz

from seasoned import InputError, Result
from seasoned.modellers.sources import as_problem
from seasoned.problem.files import read_model, read_solution, streams, write_model, write_solution
from seasoned.runs import Job
from seasoned.runs.pool import Pool
from seasoned.runs.shipping import shipped

FILES = Path(__file__).parents[2] / "model-files"
GOOD = sorted(path for path in FILES.iterdir() if path.suffix.lower() in streams.FORMATS and "broken" not in path.name)
SOLUTIONS = {
    "scip.sol": "solution status: optimal\nobjective value: 6\nx          1 \t(obj:3)\ny[1,2]   1.5 \t(obj:2)\n",
    "highs.sol": "Model status\nOptimal\n\nObjective 6\n# Columns 2\nx 1\ny 1.5\n# Rows 1\nr 4\n",
    "cbc.sol": "Optimal - objective value 6\n      0 x    1    -2\n      1 y    1.5    0\n",
    "start.json": '{"objective": 6, "values": {"x": 1, "y[1,2]": 1.5e0, "z": null}}',
    "start.csv": 'Plan\n\nname;value\nx;1\n"y[1,2]";1,5\nz;\n',
}


def meaning(problem):
    """What a linear model says, whatever the order and the names of its rows. Rows that say nothing are left out."""
    names = problem.column_names
    fields = problem.cost, problem.lower, problem.upper, problem.integer
    rows = Counter(
        (frozenset(zip((names[at] for at in columns), values.round(9).tolist(), strict=True)), lower, upper)
        for row, (lower, upper) in enumerate(zip(problem.row_lower.tolist(), problem.row_upper.tolist(), strict=True))
        for columns, values in [problem.matrix.row(row)]
        if np.isfinite([lower, upper]).any()
    )
    columns = dict(zip(names, zip(*(field.tolist() for field in fields), strict=True), strict=True))
    return {"maximize": problem.maximize, "offset": problem.offset, "columns": columns, "rows": rows}


@pytest.fixture(scope="module")
def pool():
    """Damaged files can crash a solver's reader."""
    yield (pool := Pool())
    pool.close()


@pytest.mark.parametrize("sample", GOOD, ids=lambda path: path.name)
def test_a_damaged_model_is_refused_or_can_be_written_and_read_again(sample, tmp_path):
    def write_and_read(problem):
        write_model(problem, again := tmp_path / f"again{sample.suffix}")
        assert problem.blocks or meaning(read_model(again)) == meaning(problem)

    assert fuzz(read_model, sample, tmp_path / sample.name, 12, use=write_and_read, seed=sample.name)["refused"]


@pytest.mark.parametrize("suffix", streams.FORMATS)
def test_where_both_solvers_read_a_damaged_model_alike_so_do_we(suffix, pool, tmp_path):
    def by_the_solvers(path):
        highs, scip = highspy.Highs(), pyscipopt.Model()
        highs.silent()
        assert highs.readModel(path) == highspy.HighsStatus.kOk
        scip.hideOutput()
        scip.readProblem(path)
        return as_problem(highs), as_problem(scip)

    compared, witness = [], shipped(by_the_solvers, "the witness")

    def compare(ours):
        # On purpose, we add up repeated entries, and see through a typeset minus and a misspelled 'MARKER'.
        lines = (text := Path(ours.name).read_bytes()).splitlines()
        if len(set(lines)) < len(lines) or not text.isascii() or text.count(b" 'MARKER' ") != text.count(b"'INT"):
            return
        outcome = pool.run(Job(witness, (ours.name,), 20))
        if not outcome.value or ours.blocks or (np.isneginf(ours.lower) & (ours.upper < 0)).any():
            return  # In MPS a negative upper bound lifts the lower one, by the classic convention.
        if (theirs := meaning(outcome.value[0])) == meaning(outcome.value[1]):
            compared.append(ours)
            differing = {key: (part, theirs[key]) for key, part in meaning(ours).items() if part != theirs[key]}
            assert not differing

    for sample in (path for path in GOOD if path.suffix == suffix and "pulp_max_sense" not in path.name):
        fuzz(read_model, sample, tmp_path / sample.name, 5, use=compare, seed=sample.name)
    assert compared


@pytest.mark.parametrize("packing", streams.PACKINGS)
def test_a_damaged_archive_is_refused_or_gives_the_same_model(packing, tmp_path):
    write_model(problem := read_model(FILES / "pulp_max.lp"), path := tmp_path / f"a.lp{packing}")

    def compare(found):
        assert packing == ".lzma" or meaning(found) == meaning(problem)  # That format has no checksum.

    assert fuzz(read_model, path, path, 30, use=compare)["refused"]


@pytest.mark.parametrize("name", SOLUTIONS)
def test_a_damaged_solution_is_refused_or_can_be_written_and_read_again(name, tmp_path):
    def write_and_read(values):
        write_solution(Result("optimal", 0, 0, np.array([*values.values()]), [*values]), tmp_path / "again.json")
        assert read_solution(tmp_path / "again.json") == {name: value for name, value in values.items() if value}

    tally = fuzz(read_solution, SOLUTIONS[name], tmp_path / name, 40, use=write_and_read)
    assert tally["read"] and tally["refused"]


@pytest.mark.parametrize(
    ("name", "opening", "filling"),
    [
        ("a.lp.gz", b"Minimize\n", b"+ x\n"),
        ("a.lp.xz", b"Minimize\n", b" "),
        ("a.mps.bz2", b"NAME\n", b"*"),
    ],
)
def test_an_archive_of_a_terabyte_is_refused_quickly(name, opening, filling, tmp_path):
    pack = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}[Path(name).suffix]
    mebibyte = pack(filling * ((1 << 20) // len(filling)))
    with (tmp_path / name).open("wb") as file:
        file.write(pack(opening) + mebibyte * 1000)
        file.truncate(len(mebibyte) << 20)  # As large as the whole would be. The reader must never get that far.
    with caps(200, 10), pytest.raises(InputError, match=f"{name}: .*500 times its size"):
        read_model(tmp_path / name)


@pytest.mark.parametrize(("method", "cause"), [(zipfile.ZIP_DEFLATED, "500 times"), (zipfile.ZIP_BZIP2, "Deflate")])
def test_so_is_a_zip(method, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "ANY_RATIO_BYTES", 4 << 20)
    with zipfile.ZipFile(tmp_path / "a.lp.zip", "w", method) as archive:
        archive.writestr("a.lp", b" " * (8 << 20))
    with caps(400, 10), pytest.raises(InputError, match=cause):
        read_model(tmp_path / "a.lp.zip")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "a.mps").open("wb") as file:
        file.truncate(1 << 40)
    with caps(100, 2), pytest.raises(InputError, match="limit of 8,192 MiB"):
        read_model(tmp_path / "a.mps")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.lp", "Minimize\n x" + "[" * 200_000 + "\nEnd\n"),
        ("a.lp", "Minimize\n 3x" + "(" * 200_000 + "\nEnd\n"),
        ("a.lp", "Minimize\n x " + "\\* " * 100_000 + "\n y\nEnd\n"),
        ("a.lp", "Minimize\n x\nSubject To\n" + "5 >= " * 100_000 + "\nEnd\n"),
        ("a.sol", "x" + " " * 200_000 + "y\n"),
        ("a.json", "[" * 200_000),
    ],
    ids=range(6),
)
def test_deep_nesting_is_refused_quickly(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with caps(400, 5), pytest.raises(InputError, match=name):
        (read_model if name == "a.lp" else read_solution)(tmp_path / name)


def test_a_lone_carriage_return_ends_a_comment(tmp_path):
    (tmp_path / "a.lp").write_bytes(b"Minimize\n x \\ the cost\r + 2 y\nEnd\n")
    assert read_model(tmp_path / "a.lp").cost.tolist() == [1, 2]


def test_a_name_with_two_values_is_refused_in_json_too(tmp_path):
    (tmp_path / "a.json").write_text('{"x": 1, "x": 0}')
    with pytest.raises(InputError, match="x has two values"):
        read_solution(tmp_path / "a.json")

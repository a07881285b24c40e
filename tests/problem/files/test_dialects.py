"""Models as other programs write them and people type them, and the messages for those that cannot be read."""

import gzip
import subprocess
import sys

import numpy as np
import pyscipopt
import pytest

from seasoned.errors import InputError
from seasoned.problem.files import model_paths, read_model, streams, write_model

LP = "Maximize\n obj: 3 x + 2 y\nSubject To\n cap: x + 2 y <= 5\nBounds\n x <= 4\nEnd\n"
MPS = """NAME
OBJSENSE
 MAX
ROWS
 N obj
 L cap
COLUMNS
 x obj 3 cap 1
 y obj 2 cap 2
RHS
 rhs cap 5
BOUNDS
 UP bnd x 4
ENDATA
"""


@pytest.fixture
def read(tmp_path):
    def edited(base, *edits):
        path = tmp_path / ("a.lp" if base is LP else "a.mps")
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in base
            base = base.replace(old, new)
        path.write_bytes(base.encode())
        return read_model(path)

    return edited


@pytest.mark.parametrize(
    "edits",
    [
        (LP, "3 x + 2 y", "3x+2y", "x + 2 y <= 5", "x+2y=<5"),
        (LP, "3 x + 2 y", "3 * x - - 2*y", "cap:", "cap :"),
        (LP, "x + 2 y <= 5", "1 x + -1 y\n + 3 y\n - 1\n <\n 4"),
        (LP, "x + 2 y <= 5", "5 >= x + .2e1y >= -1e30"),
        (LP, "x + 2 y <= 5", "5 >= x + 2 y"),
        (LP, "Maximize\n", "\\* a *\\ MAXIMISE", "Subject To\n", "s.t.", "Bounds\n", "bounds"),
        (LP, "x <= 4", "4 >= x \\ a comment\n y free\n y >= 0\n y <= +Infinity"),
        (LP, "Subject To", "Subject to:", "End\n", "END\nanything [ at all"),
        (LP, "Maximize", "Maximize:"),
        (LP, "\n", "\r"),
        (LP, " ", "\N{NO-BREAK SPACE}"),
        (LP, "Subject To", "Subject To\nLazy Constraints 2"),
        (MPS, " L cap", "LAZYCONS\n L2 cap"),
        (MPS, " N obj", " N other\n N obj", "COLUMNS", "OBJNAME\n obj\nCOLUMNS"),
        (MPS, "rhs cap", "cap", "UP bnd", "up"),
        (MPS, "\n ", "\n"),
        (MPS, " N obj", " N other\n N obj", "ROWS", "OBJNAME obj\nROWS", "RHS\n", " y other 7\nRHS\n"),
        (MPS, " L cap", "LAZYCONS\n L cap"),
        (MPS, " L cap", "USERCUTS\n L cap"),
        (MPS, " x obj 3 cap 1\n", " x obj 3\n", "RHS\n", " x cap 1 $ stands apart\n* a comment\n\nRHS\n"),
        (MPS, "ENDATA", " PL y\nRANGES\nENDATA"),
        (MPS, "OBJSENSE\n MAX", "OBJSENSE\nMAXIMIZE"),
    ],
)
def test_another_spelling_gives_the_same_model(read, edits):
    p = read(*edits)
    assert (p.column_names, p.row_names, p.maximize, p.offset) == (["x", "y"], ["cap"], True, 0)
    arrays = p.cost, p.lower, p.upper, p.matrix.columns, p.matrix.values, p.row_lower, p.row_upper
    assert np.concatenate(arrays).tolist() == [3, 2, 0, 0, 4, np.inf, 0, 1, 1, 2, -np.inf, 5]


@pytest.mark.parametrize(
    "edits",
    [
        (LP, "obj: 3 x + 2 y", "obj: 3 x + 2 y + [ 2 x^2 + 6 x*y ]/2"),
        (LP, "obj: 3 x + 2 y", "obj: - [ -2 x * x - 3 x * y\n - 3 y * x ] / 2 + 3 x + 2 y"),
        (MPS, "ENDATA", "QUADOBJ\n x x 2\n y x 3\nENDATA"),
        (MPS, "ENDATA", "QSECTION obj\n x x 2\n x y 3\nENDATA"),
        (MPS, "ENDATA", "QMATRIX\n x x 2\n x y 3\n y x 3\nENDATA"),
    ],
)
def test_quadratic_objectives(read, edits):
    assert read(*edits).objective(np.array([5.0, 7.0])) == 15 + 14 + 25 + 3 * 35


@pytest.mark.parametrize(
    "edits",
    [
        (LP, "End", "SOS\n s: S2 :: x : 0 y : 2\nEnd"),
        (LP, "End", "SOS\ns: S2::\n x:0\n y:2\nEnd"),
        (MPS, "ENDATA", "SOS\n S2 s\n x 0\n y 2\nENDATA"),
        (MPS, "ENDATA", "SOS\n S2 SOS s 1\n s x 0\n s y 2\nENDATA"),
        (MPS, "ENDATA", "SOS\n S2 s 1\n x:0\n y:2\nENDATA"),
    ],
)
@pytest.mark.parametrize("chunk", [2, 1000])
def test_special_ordered_sets(read, edits, chunk, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK", chunk)
    (sos,) = (problem := read(*edits)).blocks
    assert (problem.row_names, sos.names, sos.types.tolist()) == (["cap"], ["s"], [2])
    assert np.array_equal(sos.members.row(0), [[0, 1], [0, 2]])


@pytest.mark.parametrize("chunk", [2, 1000])
def test_rows_with_their_number_first(read, chunk, monkeypatch):
    monkeypatch.setattr(streams, "CHUNK", chunk)
    problem = read(LP, "Bounds", " a: 1 <= 2 x\n b: 3 = y - 1\n c: 2 <= x\n + y <= 6\n d: 0 >= -7\nBounds")
    assert problem.row_lower.tolist() == [-np.inf, 1, 4, 2, -7]
    assert problem.row_upper.tolist() == [5, np.inf, 4, 6, np.inf]


def test_columns_named_like_keywords_as_pulp_lists_them(read):
    problem = read(LP, "3 x", "3 bin", "x +", "bin +", "x <=", "bin <=", "End", "Generals\nbin\ny\nEnd")
    assert (problem.integer.tolist(), problem.upper.tolist()) == ([True, True], [4, np.inf])


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ((LP, "2 y <=", "nan y <="), "line 4: nan is not a number"),
        ((LP, "2 y <=", "1e30 y <="), "line 4: the coefficient 1e.30 is infinite"),
        ((LP, "3 x", "-inf x"), "line 2: the coefficient -inf is infinite"),
        ((LP, "2 y <=", "2,5 y <="), "line 4: , is not a number"),
        ((LP, "<= 5", "<= 5 y\n + x <= 3"), "line 4: y does not fit in a right-hand side"),
        ((LP, "<= 5", "<= y"), "line 4: the row that starts with cap: does not end in"),
        ((LP, "x + 2 y <=", "x y <="), "line 4: y does not fit in a row"),
        ((LP, "x + 2 y <=", "x * y <="), r"line 4: \* does not fit"),
        ((LP, "x + 2 y <=", "1 >= x + 2 y <="), "line 4: >= does not fit in a row with two limits"),
        ((LP, "x + 2 y <=", "[ x ^ 3 ] <="), "line 4: x does not fit in a bracket"),
        ((LP, "3 x", "[ x ^ 2 ]"), "line 2: a bracket in the objective must end in"),
        ((LP, "cap:", "cap: y = 1 ->"), "column y switches a row, but is not binary"),
        ((LP, "cap:", "cap: y = 1 <->"), "line 4: <-> is not"),
        ((LP, "x <= 4", "2 x <= 4"), "line 6: 2 does not fit in a bound"),
        ((LP, "x <= 4", "x >= inf"), "column x has an infinite limit"),
        ((LP, "End", "General Constraints\n g: x = MAX ( y , 2 )\nEnd"), "line 7: section General Constraints is not"),
        ((LP, "Maximize", "Maximize multi-objectives"), "line 1: multi-objectives is not supported"),
        ((LP, "End", "SOS\n s: S1:: x:1 x:2\nEnd"), "SOS s lists column x twice"),
        ((LP, "End", "End\nGenerals\n x\nEnd"), "Generals stands after End"),
        ((LP, "3 x", "3 \xe9", "x <=", "e\u0301 <="), "column .* two encodings of its accents"),
        ((LP, "cap", "c" * 2000), "line 4: a word is longer than 1024 bytes"),
        ((MPS, "cap 2", "cap NaN"), "line 9: NaN is not a number"),
        ((MPS, "cap 2", "cap inf"), "line 9: the coefficient inf is infinite"),
        ((MPS, "cap 2", "cap"), "line 9: the line that starts with y should hold a column"),
        ((MPS, "UP bnd x", "UP bnd z"), "line 13: BOUNDS names column z, which COLUMNS does not declare"),
        ((MPS, "UP bnd", "XX bnd"), "line 13: XX is not a type of bound"),
        ((MPS, "rhs cap 5", "rhs cap 5\n other cap 6"), "line 12: other is a second set of RHS"),
        ((MPS, "ENDATA", "GENCONS\nENDATA"), "line 14: section GENCONS is not supported"),
        ((MPS, "ENDATA", "NOVELTY\nENDATA"), "line 14: .*NOVELTY"),
        ((MPS, "ENDATA\n", "ENDATA\nNAME\nQUADOBJ\n x x 1\nENDATA"), "QUADOBJ stands after ENDATA"),
        ((MPS, " N obj", " N obj 2 1 0 0"), "line 5: .* several objectives are not supported"),
        ((MPS, " y obj", " s 'MARKER' 'SOSORG'\n y obj"), "line 9: the marker 'SOSORG' is not supported"),
        ((MPS, "NAME", "\x1b[2J"), r"line 1: \[2J stands where MPS has a section"),
    ],
)
def test_a_fault_is_named_with_its_line(read, edits, message):
    with pytest.raises(InputError, match=rf"a\.(lp|mps)[,:] {message}"):
        read(*edits)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.mps", None, "No such file"),
        ("a.txt", MPS.encode(), "not the name of a model file"),
        ("a.mps", gzip.compress(MPS.encode()), "binary data"),
        ("a.lp", LP.encode("utf-16"), "UTF-16"),
        ("a.mps.gz", gzip.compress(MPS.encode())[:-6], "damaged or cut short"),
        *((f"a.lp{packing}", LP.encode(), "damaged or cut short") for packing in streams.PACKINGS),
        ("a.lp", b"x " * 2_000_000, "a line is longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model(name, content, message, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "MAX_LINE", 1 << 20)
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_model(tmp_path / name)


def test_folders(read, tmp_path):
    with pytest.raises(InputError, match="holds no"):
        model_paths([tmp_path])
    with pytest.raises(InputError, match="this is a folder"):
        read_model(tmp_path)
    wanted = [tmp_path / name for name in ("day2.MPS", "Day10.lp.gz", "week9/a.lp", "week10/a.lp")]
    for path in (*wanted, tmp_path / "notes.txt", tmp_path / ".a.lp", tmp_path / ".git" / "a.lp"):
        path.parent.mkdir(exist_ok=True)
        path.touch()
    assert model_paths([str(tmp_path), tmp_path / "notes.txt"]) == [*wanted, tmp_path / "notes.txt"]
    with pytest.raises(InputError, match="cannot be written"):
        write_model(read(LP), tmp_path / "absent" / "a.lp")


def test_reading_imports_nothing_heavy(read, tmp_path):
    read(LP)
    script = "import sys; from seasoned.problem.files import read_model; read_model(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.lp"], text=True).split()
    assert not {"scipy", "numba", "highspy", "pyscipopt"} & set(modules)


@pytest.mark.parametrize("chunk", [1, 30, 1 << 19])
def test_sets_among_the_rows_as_scip_writes_them(chunk, read, tmp_path, monkeypatch):
    model = pyscipopt.Model()
    x = [model.addVar(f"quantity_{at}", ub=1) for at in range(12)]
    model.addCons(2 * x[0] + x[1] <= 2, "first")
    model.addConsSOS1(x, range(1, 13), name="one")
    model.addCons(3 * x[0] + x[2] <= 3, "second")
    model.addConsSOS2(x[:3], [1, 2, 3], name="two")
    model.writeProblem(str(tmp_path / "scip.lp"), verbose=False)
    monkeypatch.setattr(streams, "CHUNK", chunk)
    problem = read_model(tmp_path / "scip.lp")
    (sets,) = problem.blocks
    assert (problem.row_names, problem.matrix.values.tolist()) == (["first", "second"], [2, 1, 3, 1])
    assert (sets.names, sets.types.tolist(), sets.members.lengths.tolist()) == (["one", "two"], [1, 2], [12, 3])
    typed = read(LP, " cap:", " S1:: x:1\n y:2\n")  # The row that follows has no name.
    assert (typed.blocks[0].members.values.tolist(), typed.matrix.values.tolist()) == ([1, 2], [1, 2])


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
@pytest.mark.parametrize("names", [["é"], ["café", "cafè"], ["ARROW1", "Größe_1", "Ø"], ["xÿ", "µ"]])
def test_names_are_utf_8_or_latin_1(tmp_path, encoding, names):
    text = f"Minimize\n {' + '.join(names)}\nSubject To\n año: {names[0]} >= 1\nEnd\n"
    (tmp_path / "a.lp").write_text(text, encoding)
    problem = read_model(tmp_path / "a.lp")
    assert (problem.column_names, problem.row_names) == (names, ["año"])

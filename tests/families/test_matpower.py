import numpy as np
import pytest
from pytest import approx

from seasoned.errors import InputError
from seasoned.families.matpower import read_case


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "\r\n"),
        (";\n", "\n"),
        (" 0 ", ", 0,\t"),
        ("0.9;\n", "0.9; "),
        ("200", "2.0E+02"),
        ("%% bus data", "%{\nmpc.bus = [1];\n%}\n% Zürich: mpc.gen = [2];"),
        ("mpc.bus = [", "mpc.bus=[ 40 4 9 0 0 0 1 1 0 230 1 1.1 0.9"),
    ],
)
def test_every_spelling_gives_the_same_grid(case, old, new):
    case.write_bytes(case.read_text().replace(old, new).encode("latin-1"))
    grid = read_case(case)
    assert grid.demand.tolist() == [0, 20, 100]
    assert grid.ends.tolist() == [[0, 1], [1, 2], [0, 2]]
    assert grid.susceptance == approx([10, 5, 10])
    assert grid.rating.tolist() == [np.inf, 90, 80]
    assert (grid.unit_bus.tolist(), grid.unit_capacity.tolist()) == ([0, 1], [200, 100])
    assert grid.unit_price == approx([14, 40])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mpc.gencost", "costs", "one table mpc.gencost"),
        ("5 0 0 0;\n];", "5", "one table mpc.gencost"),
        ("200", "2OO", "line 11: a row of mpc.gen holds '2OO'"),
        ("200", "NaN", "not a number"),
        ("0.4", "0,4", "line 18: a row of mpc.branch has 12 numbers in place of 11"),
        ("10 20 0", "10 21 0", "names bus 21"),
        ("10 2  20", "30 2  20", "repeats a bus"),
        ("0.4", "0", "reactance of 0"),
        ("0   0 1;", "0   0 0;", "do not join all buses"),
        ("100 1 ", "100 0 ", "no generator"),
        ("2 0 0 3", "2 0 0 9", "row 1 of mpc.gencost"),
        ("    2 0 0 2 5 0 0 0;\n", "", "3 rows for 4 generators"),
        ("mpc.gencost", "mpc.branch(:, 4) = 1;\nmpc.gencost", "line 22: code changes mpc.branch"),
    ],
)
def test_a_faulty_case_is_refused_by_name(case, old, new, message):
    case.write_text(case.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"triangle\.m.*{message}"):
        read_case(case)


def test_a_missing_case_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"none\.m: No such file"):
        read_case(tmp_path / "none.m")

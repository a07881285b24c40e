import numpy as np
import pytest
from fuzzing import caps, fuzz
from pytest import approx

from seasoned.errors import InputError
from seasoned.families import UnitCommitment
from seasoned.families.grid import after_outage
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
        ("%% bus data", "%{\n%{\n%}\nmpc.bus = [1];\n%}\n# Octave\nmpc = struct();"),
        ("200", "... % continued\n 200"),
        ("];\nmpc.gen", "]; mpc.gen"),
        ("\n", "\r"),
        ("mpc.gencost", "mpc.bus_name = {'a'};\nVbase = mpc.bus(1, 10);\nmpc.gencost"),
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
        ("5 0 0 0;\n];", "5 0 0 0", "ends inside mpc.gencost"),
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
        ("mpc.gencost", "mpc.branch = mpc.branch(1:2, :);\nmpc.gencost", "line 22: code changes mpc.branch"),
        ("mpc.gencost", "mpc = scale_load(2, mpc);\nmpc.gencost", "line 22: code changes mpc,"),
        ("];\nmpc.gen ", "] / 1e3;\nmpc.gen ", "line 9: code changes mpc.bus"),
        ("2 0 0 3", "2 0 0 2.5", "row 1 of mpc.gencost"),
        ("2 0 0 100 4000", "2 200 0 100 4000", "row 2 of mpc.gencost"),
        ("0.4", "1e-320", "reactance of 0"),
    ],
)
def test_a_faulty_case_is_refused_by_name(case, old, new, message):
    case.write_text(case.read_text().replace(old, new))
    with pytest.raises(InputError, match=rf"triangle\.m.*{message}"):
        read_case(case)


def test_a_missing_case_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"none\.m: cannot be read"):
        read_case(tmp_path / "none.m")


def test_a_phase_shifter_drives_a_flow_round_its_loop_until_the_loop_opens(case):
    plain = UnitCommitment(case=case, hours=1, peak=0.2).instance(0)
    case.write_text(case.read_text().replace("0.5 0 1", "0.5 -2 1"))
    grid, loop = read_case(case), 100 * np.radians(2) / (0.1 + 0.2 + 0.1)
    assert grid.loop_flows(grid.shift_factors()) == approx([loop, loop, -loop])
    for lost in range(3):
        assert grid.loop_flows(after_outage(grid.shift_factors(), grid.ends, lost), lost) == approx([0] * 3, abs=1e-9)
    shifted, row = UnitCommitment(case=case, hours=1, peak=0.2).instance(0), plain.row_names.index("line_max_1_0")
    assert shifted.row_upper[row] == approx(plain.row_upper[row] - loop, abs=0.02)


def test_reactances_that_cancel_are_refused(case):
    case.write_text(case.read_text().replace("0.4", "-0.4"))
    with pytest.raises(InputError, match=r"triangle\.m: its reactances cancel"):
        UnitCommitment(case=case).instance(0)


def test_a_damaged_case_gives_a_sound_model_or_a_refusal(case, tmp_path):
    def read(path):
        problem = UnitCommitment(case=path, hours=2, outages=1).instance(0)
        assert np.isfinite(np.append(problem.cost, problem.matrix.values)).all()
        assert (problem.row_lower <= problem.row_upper).all()

    tally = fuzz(read, case, tmp_path / "damaged.m", 200)
    assert tally["read"] and tally["refused"]


@pytest.mark.parametrize("piece", ["%{\n", "mpc.bus(", "1", ", ", "mpc.baseMVA = 1"])
def test_a_long_repetition_is_refused_quickly(case, piece):
    case.write_text("mpc.gen = [" * (piece == "1") + piece * 200_000 + "x")
    with caps(megabytes=200, seconds=3), pytest.raises(InputError, match=r"triangle\.m"):
        read_case(case)


def test_input_past_the_limits_is_refused_quickly(case):
    UnitCommitment(buses=5)
    with case.open("w") as file:
        file.truncate(10**11)
    with caps(megabytes=300, seconds=3):
        with pytest.raises(InputError, match="limit of 32 MiB"):
            read_case(case)
        with pytest.raises(InputError, match="limit is 100,000,000"):
            UnitCommitment(buses=5000, units=10**7)

import highspy
import numpy as np
import pytest

# Bus numbers are out of order, one line is a transformer, and one line and two generators are out of service.
CASE = """function mpc = triangle
mpc.version = '2';
mpc.baseMVA = 100;
%% bus data
mpc.bus = [
    30 3   0 0 0 0 1 1 0 230 1 1.1 0.9;
    10 2  20 0 0 0 1 1 0 230 1 1.1 0.9;
    20 1 100 0 0 0 1 1 0 230 1 1.1 0.9;
];
mpc.gen = [
    30 0 0 0 0 1 100 1 200 0; % coal
    10 0 0 0 0 1 100 1 100 0;
    20 0 0 0 0 1 100 1   0 0;
    20 0 0 0 0 1 100 0  50 0;
];
mpc.branch = [
    30 10 0 0.1 0  0 0 0 0   0 1;
    10 20 0 0.4 0 90 0 0 0.5 0 1;
    30 20 0 0.1 0 80 0 0 0   0 1;
    30 20 0 0.1 0 80 0 0 0   0 0;
];
mpc.gencost = [
    2 0 0 3 0.01 10 400 0;
    1 0 0 2 0 0 100 4000;
    2 0 0 2 0 0 0 0;
    2 0 0 2 5 0 0 0;
];
"""


@pytest.fixture
def case(tmp_path):
    path = tmp_path / "triangle.m"
    path.write_text(CASE)
    return path


@pytest.fixture
def optimum():
    """Solves with HiGHS directly, and gives the objective and the values by name."""

    def solve(problem, gap=0.0):
        highs, matrix = highspy.Highs(), problem.matrix
        # Any number of threads: HiGHS refuses another than that of the first solve on this thread.
        for option, value in {"output_flag": False, "mip_rel_gap": gap}.items():
            highs.setOptionValue(option, value)
        highs.passModel(
            *(problem.num_columns, problem.num_rows, problem.num_nonzeros, 2, int(problem.sign), 0.0),
            *(problem.cost, problem.lower, problem.upper, problem.row_lower, problem.row_upper),
            *(matrix.starts[:-1].astype(np.int32), matrix.columns, matrix.values, problem.integer.astype(np.int32)),
        )
        highs.run()
        assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return highs.getObjectiveValue(), dict(zip(problem.column_names, highs.getSolution().col_value, strict=True))

    return solve

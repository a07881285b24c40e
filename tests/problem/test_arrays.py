from dataclasses import replace

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from witnesses import dense, is_feasible, problem_of, random_problem, seeds

import seasoned
from seasoned.problem import SparseRows, sparse
from seasoned.problem.blocks import Indicators, Products, QuadraticRows, SemiContinuous, Sos
from seasoned.problem.check import first_violation


@given(seeds)
def test_sparse_operations_match_dense_ones(seed):
    rng = np.random.default_rng(seed)
    full = rng.normal(size=(rng.integers(0, 9), 6)) * (rng.random(6) < 0.7)
    full *= rng.random(full.shape) < 0.6
    matrix, x, kept = SparseRows.from_dense(full), rng.normal(size=6), rng.random(6) < 0.5
    rows = rng.permutation(len(full))[:4]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparse, "PIECE", 3)
        assert matrix @ x == pytest.approx(full @ x)
    assert np.array_equal(dense(matrix.take(rows)), full[rows])
    assert np.array_equal(dense(matrix.keep_columns(kept)), full[:, kept])
    assert np.array_equal(dense(matrix.transposed()), full.T)


@given(seeds)
def test_check_agrees_with_a_dense_one(seed):
    problem = random_problem(seed)
    for x in np.random.default_rng(seed).choice([0, 0, 1, 1, -1, 0.5], (20, problem.num_columns)):
        assert (first_violation(problem, x) is None) == is_feasible(problem, x)


def test_nan_is_never_feasible():
    assert first_violation(problem_of([1], [], integer=False), np.array([np.nan]))


ONE, FIRST, ROW = np.ones(1), np.zeros(1, int), SparseRows.from_dense([[0, 1, 0]])
ORDER = SparseRows.from_dense([[1, 3, 2]])


@pytest.mark.parametrize(
    ("block", "good", "bad"),
    [
        (Sos(["b"], FIRST + 1, ORDER), [0, 4, 0], [1, 4, 0]),
        (Sos(["b"], FIRST + 2, ORDER), [1, 0, 4], [1, 4, 0]),
        (Indicators(["b"], FIRST, ONE > 0, ROW, 2 * ONE, 3 * ONE), [0, 9, 0], [1, 9, 0]),
        (SemiContinuous(["b"], FIRST, 2 * ONE, 3 * ONE), [0, 0, 0], [1, 0, 0]),
        (QuadraticRows(["b"], ROW, FIRST, Products(FIRST, FIRST + 2, ONE), 0 * ONE, 7 * ONE), [2, 1, 3], [2, 2, 3]),
    ],
)
def test_blocks_are_checked(block, good, bad):
    problem = replace(problem_of([0, 0, 0], []), blocks=(block,))
    assert first_violation(problem, np.array(good, float)) is None
    assert first_violation(problem, np.array(bad, float)).name == "b"


def test_a_problem_takes_lists_and_refuses_a_wrong_length():
    problem = problem_of([1, 1], [[1, 1]])
    assert replace(problem, cost=[2, 3]).objective(np.ones(2)) == 5
    with pytest.raises(ValueError, match="upper has 3 entries"):
        replace(problem, upper=[1, 1, 1])


@pytest.mark.parametrize("form", [list, np.array, scipy.sparse.csc_matrix, scipy.sparse.coo_array])
def test_a_problem_takes_any_matrix_and_one_value_for_all(form):
    limits = {"lower": 0, "upper": np.inf, "row_lower": -np.inf, "row_upper": [11, 2]}
    problem = seasoned.Problem(cost=[4, 7], matrix=form([[3, 5], [0, 1]]), integer=True, maximize=True, **limits)
    assert seasoned.solve(problem).values == {"x0": 2, "x1": 1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"column_names": ["x", "y", "x"]}, "two columns are called x"),
        ({"cost": [1, np.nan, 1]}, "column x1 holds"),
        ({"upper": [1, 1, np.nan]}, "column x2 holds"),
        ({"matrix": [[1, 1, 1], [1e25, 0, 0]]}, "row r1 holds"),
        ({"offset": np.inf}, "the objective holds"),
        ({"matrix": SparseRows(np.array([0, 0, 1]), np.array([3], np.int32), ONE, 3)}, "outside its columns"),
        ({"cost": np.ones((3, 1))}, "cost does not fit"),
    ],
)
def test_an_unsound_problem_reaches_no_solver_and_no_file(change, cause, tmp_path):
    for use in (seasoned.solve, lambda problem: seasoned.write_model(problem, tmp_path / "a.mps")):
        with pytest.raises(seasoned.InputError, match=cause):
            use(replace(problem_of([1, 1, 1], np.ones((2, 3))), **change))

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from seasoned import InputError, optimize, verify

RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"fly ash": RNG.random(300) * 10, "bags": RNG.integers(9, size=300)})
TABLE["kind"] = pd.Categorical(RNG.choice(["dry", "wet", "fine"], 300))
TARGET = TABLE["fly ash"] + TABLE["bags"] * 2 + 6 * (TABLE["kind"] == "wet")
TREES = lightgbm.LGBMRegressor(n_estimators=20, verbose=-1, min_data_per_group=5).fit(TABLE, TARGET)
LINE = LinearRegression().fit(np.vstack([np.eye(3), np.zeros(3)]), [1, 2, -1, 0])
NAMED = {"fly ash": (0, 10), "bags": range(9)}


def test_names_give_categories_back_and_can_price_them():
    best = optimize(TREES, NAMED, constraints=[({"fly ash": 1, "bags": 1, ("kind", "wet"): 100}, None, 9.5)])
    row = pd.DataFrame([best.values.values()], columns=TABLE.columns).astype({"kind": TABLE["kind"].dtype})
    assert best.values["kind"] != "wet" and best.x[0] + best.x[1] <= 9.5 and best.x[1] == round(best.x[1])
    assert TREES.predict(row)[0] == pytest.approx(best.objective)
    assert optimize(TREES, NAMED).values["kind"] == "wet"
    assert optimize(TREES, NAMED | {"kind": ["dry"], "bags": 3}).values.items() >= {"kind": "dry", "bags": 3}.items()


@pytest.mark.parametrize(
    "constraints",
    [
        LinearConstraint([[1, 1, 0], [0, 1, -1]], ub=[4.5, 2]),
        LinearConstraint(sparse.csr_array([[1, 1, 0], [0, 1, -1]]), ub=[4.5, 2]),
        ([[1, 1, 0], [0, 1, -1]], -np.inf, [4.5, 2]),
        [LinearConstraint([1, 1, 0], ub=4.5), ([0, -1, 1], -2, None), ({"x2": 2}, 0, None)],
    ],
)
@pytest.mark.parametrize("bounds", [Bounds(0, 9), (0, [9, 9, 9]), [(0, 9)] * 3, (0, np.inf), [(0, None)] * 3])
@pytest.mark.parametrize("integrality", [[1, 1, 0], ["x0", "x1"]])
def test_the_forms_of_scipy(bounds, constraints, integrality):
    best = optimize(LINE, bounds, constraints=constraints, integrality=integrality)
    assert (best.status, best.objective) == ("optimal", pytest.approx(6))


def test_regions_with_no_point_or_no_optimum():
    assert optimize(LINE, (0, np.inf)).status == "unbounded"
    assert optimize(LINE, (1, 0)).status == "infeasible"
    for model, bounds in (LINE, (0, 9)), (LINE, (0, None)), (TREES, (0, 9)), (TREES, (0, None)):
        for rows in ([[1, 1, 0], [1, -1, 0]], [3, 0], [3, 0]), ([[1, 1, 0], [1, 1, 0]], [5, 0], [6, 4]):
            best = optimize(model, bounds, constraints=rows, integrality=1)
            assert (best.status, best.x, best.objective, best.bound) == ("infeasible", None, None, None)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_an_input_needs_bounds_only_where_nothing_else_limits_it():
    network = MLPRegressor(hidden_layer_sizes=4, max_iter=2, random_state=0).fit(TABLE.iloc[:, :2], TARGET)
    assert optimize(TREES, (None, None)).objective == pytest.approx(optimize(TREES, NAMED).objective)
    implied = optimize(network, (0, None), constraints=([1, 1], None, 5))
    assert implied.objective == pytest.approx(optimize(network, (0, 5), constraints=([1, 1], None, 5)).objective)
    with pytest.raises(InputError, match="bags has no upper bound"):
        optimize(network, (0, [5, np.inf]))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"bounds": {"fly ash": (0, 1)}}, "bags has no range"),
        ({"bounds": NAMED | {"sand": 1}}, "no input sand"),
        ({"bounds": NAMED | {"kind": "damp"}}, "kind is given 'damp'"),
        ({"bounds": NAMED | {"bags": (0, np.nan)}}, "range of bags"),
        ({"bounds": NAMED | {"bags": [1, 2, 4]}}, "range of bags"),
        ({"bounds": ([0, 0], [1, 1])}, "does not fit the 3 inputs"),
        ({"constraints": ([1, 1], 0, 1)}, "it has 2 columns"),
        ({"constraints": "bags <= 3"}, "A constraint does not fit"),
        ({"constraints": ([1, np.nan, 0], 0, 1)}, "missing or infinite"),
        ({"integrality": [0, 2, 0]}, "integrality is"),
        ({"output": 1}, "output or class is 1"),
        ({"time_limit": -1}, "time limit"),
        ({"method": "fast"}, "method is 'fast'"),
        ({"maximize": "min"}, "maximize is"),
    ],
)
def test_bad_arguments_are_refused_by_name(arguments, words):
    with pytest.raises(InputError, match=words):
        optimize(TREES, **{"bounds": NAMED} | arguments)


def test_rows_that_only_number_theory_rules_out_go_to_the_mip():
    best = optimize(LINE, (0, 1e6), constraints=([2, -2, 0], 1, 1), integrality=1, time_limit=120)
    assert (best.status, best.solver) == ("infeasible", "SCIP")


def test_pandas_arguments_are_matched_by_name():
    table = pd.DataFrame([[0, 0], [1, 0], [0, 1], [4.5, 20.5]], columns=["a", "b"])
    line, turned = LinearRegression().fit(table, table["a"] + table["b"]), table[["b", "a"]]
    for bounds in (turned.min(), turned.max()), turned.agg(["min", "max"]):
        assert optimize(line, bounds).values == {"a": 4.5, "b": 20.5}
    for terms in pd.Series({"b": 2, "a": 1}), pd.DataFrame({"b": [2, 0], "a": [1, 1]}):
        best = optimize(line, (0, 4.5), constraints=(terms, None, 7), integrality=pd.Series({"b": 1, "a": 0}))
        assert best.values == pytest.approx({"a": 4.5, "b": 1})
    verdict = verify(line, (0, [0, 9]), at_most=4, nearest=[0, 0], units=pd.Series({"b": 2, "a": 1}))
    assert verdict.distance == pytest.approx(2, 1e-3)


def test_a_flag_is_whole_and_names_come_back_as_they_were_given():
    best = optimize(LINE, {"x0": [False, True], "x1": 0, "x2": (0, 0.5)}, constraints=([1, 0, 1], None, 0.9))
    assert best.values["x0"] == 0
    assert list(optimize(TREES, NAMED | {"kind": None}).values) == ["fly ash", "bags", "kind"]


@pytest.mark.parametrize("linear_tree", [False, True])
@pytest.mark.parametrize("sizes", [[1e8] * 3, [1e9] * 3, [1e-6, 1, 1e9]])
def test_the_mip_finds_the_same_optimum_in_any_units(sizes, linear_tree):
    x = np.random.default_rng(0).uniform(0, 10, (300, 3))
    y, found = 3 * np.sin(x[:, 0]) + x[:, 1] - 0.3 * x[:, 2] * x[:, 0], []
    for size in np.ones(3), np.array(sizes):
        trees = lightgbm.LGBMRegressor(n_estimators=5, num_leaves=6, linear_tree=linear_tree, verbose=-1)
        model = make_pipeline(StandardScaler(), trees).fit(x * size, y)
        found.append(optimize(model, (0, 10 * size), constraints=([1, 2, 1] / size, 12, 12), method="mip"))
    assert (found[1].status, found[1].objective) == ("optimal", pytest.approx(found[0].objective, abs=1e-4))


def test_a_column_that_the_pipeline_drops_needs_no_range():
    kept = make_column_transformer((StandardScaler(), ["fly ash", "bags"]))
    model = make_pipeline(kept, LinearRegression()).fit(TABLE, TARGET)
    best = optimize(model, NAMED)
    assert best.objective == pytest.approx(model.predict(pd.DataFrame({"fly ash": [10], "bags": [8]}))[0])


@pytest.mark.parametrize(
    "rows", [[({"fly ash": 1, "bags": 1}, 19, None)], [({"fly ash": 0, "bags": 2, ("kind", "wet"): 4}, 3, 3)]]
)
def test_nothing_is_proved_where_the_constraints_leave_no_point(rows):
    with pytest.raises(InputError, match="leave the region no point"):
        verify(TREES, NAMED, at_most=-100, constraints=rows)

"""Tree ensembles in every host, against brute force and the framework's own `predict`."""

import itertools
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hosts import ALL, MIP, REAL, Z3, Arrays, Cpmpy, CpSat, Highs, Pulp, Pyomo, Scip
from lightgbm import LGBMRegressor
from pytest import approx
from sklearn.ensemble import ExtraTreesRegressor, GradientBoostingRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from seasoned import InputError, Predictor, as_predictor
from seasoned.predictors import Input, Link, TreeEnsemble

SMALL = {"n_estimators": 4, "max_depth": 3, "random_state": 0}
FRAMEWORKS = {
    "scikit-learn": lambda: GradientBoostingRegressor(**SMALL),
    "lightgbm": lambda: LGBMRegressor(**SMALL, min_child_samples=3, n_jobs=1, verbose=-1),
    "xgboost": lambda: XGBRegressor(**SMALL, n_jobs=1),
}


def one_point_per_cell(model, lower, upper):
    core = as_predictor(model).core
    cuts = [core.threshold[core.feature == feature] for feature in range(core.num_features)]
    axes = [
        np.unique([*own[(own >= low) & (own < high)], high]) for own, low, high in zip(cuts, lower, upper, strict=True)
    ]
    return np.array(list(itertools.product(*axes)))


def staircase(thresholds, values):
    """One input, and a stump for each threshold, so that cell k has `values[k]`."""
    count = len(thresholds)
    leaves = np.column_stack([np.zeros(count), np.diff(values)]) + np.eye(count, 1) * values[0]
    children = np.vstack([count + np.arange(2 * count).reshape(-1, 2), np.zeros((2 * count, 2))]).astype(np.int32)
    feature = np.repeat([0, -1], [count, 2 * count]).astype(np.int32)
    nodes = np.append(thresholds, np.zeros(2 * count)), children, np.append(np.zeros(count), leaves)[:, None]
    return Predictor([Input("x")], TreeEnsemble(1, np.arange(count, dtype=np.int32), feature, *nodes))


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize(
    ("host", "encoding"),
    [*((host, None) for host in ALL), *itertools.product([CpSat, Cpmpy], ["table", "diagram", "mip"])],
)
def test_integer_optimum_is_the_best_point_of_the_grid(host, encoding, maximize, table, grid, budgeted):
    model, user = GradientBoostingRegressor(**SMALL).fit(*table), host()
    x = budgeted(user)
    embedding = user.embed(model, x, encoding=encoding)
    user.solve(embedding.outputs[0], maximize)
    reported, point = user.value(embedding.outputs[0]) / embedding.scale, [user.value(each) for each in x]
    assert reported == approx((max if maximize else min)(model.predict(grid)), abs=1e-6)
    assert reported == approx(model.predict([point])[0], abs=1e-6)
    assert embedding.verified_point(user.solution) == approx(point, abs=1e-6)
    assert embedding.error_bound <= (1e-6 if host.integral else 0)


@pytest.mark.parametrize("size", [1, 1e9, 1e-6])
@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("host", REAL)
def test_continuous_optimum_is_the_best_cell(host, framework, size):
    random = np.random.default_rng(1)
    data = random.uniform(-1, 2, (200, 2))
    model = FRAMEWORKS[framework]().fit(data * [size, 1], np.sin(4 * data[:, 0]) * data[:, 1])
    user, lower, upper = host(), [-size, -1], [2 * size, 2]
    x = [user.variable(*span) for span in zip(lower, upper, strict=True)]
    embedding = user.embed(model, x)
    user.solve(embedding.outputs[0])
    best = approx(model.predict(one_point_per_cell(model, lower, upper)).max(), abs=1e-6)
    assert user.value(embedding.outputs[0]) == best
    assert model.predict(np.array([embedding.verified_point(user.solution)]))[0] == best
    if size >= 1:  # Smaller cells are thinner than the solvers' tolerances.
        assert model.predict(np.array([[user.value(each) for each in x]]))[0] == best


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("framework", FRAMEWORKS)
@pytest.mark.parametrize("host", REAL)
def test_inputs_that_rows_pin_to_a_threshold_stay_feasible_and_on_their_side(host, framework, maximize):
    random = np.random.default_rng(2)
    data = random.integers(0, 8, (60, 2)) * [0.1, 125_000]
    model, user = FRAMEWORKS[framework]().fit(data, random.normal(size=60)), host()
    # XGBoost splits at the data's values, and the others halfway between them.
    pins = np.round(random.integers(0, 15, (2 if host is Z3 else 8, 2)) * [0.05, 62_500], 2)
    x = [[user.variable(0, 0.7), user.variable(0, 875_000)] for _ in pins]
    embedding = user.embed(model, x)
    for variable, value in zip(itertools.chain(*x), pins.ravel().tolist(), strict=True):
        user.limit(variable, value, value)
    user.solve(user.linear(*((1, output) for output in embedding.outputs[:, 0])), maximize)
    assert [user.value(output) for output in embedding.outputs[:, 0]] == approx(model.predict(pins), abs=1e-6)


@pytest.mark.parametrize("host", REAL)
def test_verified_point_lies_in_a_cell_thinner_than_the_tolerances(host):
    model, user = staircase([0.3, 0.3 + 1e-12, 0.3 + 3e-12, 0.7], [1.0, 0, 5, 2, 3]), host()
    embedding = user.embed(model, [user.variable(0, 1)])
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) == approx(5)
    assert 0.3 + 1e-12 < embedding.verified_point(user.solution)[0] <= 0.3 + 3e-12


@pytest.mark.parametrize("host", ALL)
def test_a_cell_without_a_whole_number_is_out_of_reach(host):
    model, user = staircase([2.0, 2.4, 2.9, 3.0, 6.5], [1.0, 9, 8, 4, 2, 3]), host()
    embedding = user.embed(model, [user.variable(0, 10, True)])
    user.solve(embedding.outputs[0])
    assert (user.value(embedding.outputs[0]), *embedding.verified_point(user.solution)) == approx((4, 3))


@pytest.mark.parametrize("host", ALL)
def test_one_output_limits_and_another_is_maximized(host, table, grid, budgeted):
    model = ExtraTreesRegressor(2, max_depth=3, random_state=0).fit(table[0], np.c_[table[1], table[0] @ [1, 2, -1]])
    user, truth = host(), model.predict(grid)
    embedding = user.embed(model, budgeted(user))
    user.limit(embedding.outputs[1], lower=9 * embedding.scale)
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) / embedding.scale == approx(truth[truth[:, 1] >= 9, 0].max(), abs=1e-6)


@pytest.mark.parametrize("options", [{"linear_tree": True}, {"objective": "poisson"}])
@pytest.mark.parametrize("host", [Highs, Scip, CpSat, Z3])
def test_linear_leaves_and_links(host, options, table, grid, budgeted):
    model, user = LGBMRegressor(**SMALL, **options, n_jobs=1, verbose=-1).fit(table[0], np.abs(table[1])), host()
    embedding = user.embed(model, budgeted(user))
    user.solve(embedding.outputs[0], maximize=False)
    reported = user.value(embedding.outputs[0]) / embedding.scale
    assert reported == approx(model.predict(grid).min(), abs=embedding.error_bound + 1e-6)
    assert embedding.error_bound <= (0 if host is Scip else 1e-3)


@pytest.mark.parametrize(
    ("host", "encoding"), [(Pulp, None), (Arrays, None), (Z3, None), (CpSat, "diagram"), (Cpmpy, "table")]
)
@pytest.mark.parametrize("form", ["one binary each", "one integer", "constant"])
def test_categories(host, encoding, form):
    random, colours = np.random.default_rng(3), ["blue", "green", "grey", "red"]
    every = pd.DataFrame(itertools.product(colours, range(9)), columns=["colour", "size"]).astype(
        {"colour": "category"}
    )
    data = every.sample(400, replace=True, random_state=0)
    target = np.array([0, 3, -1, 2])[data.colour.cat.codes] * np.sin(data["size"]) + random.normal(size=400) / 9
    model, user = LGBMRegressor(**SMALL, min_data_per_group=5, n_jobs=1, verbose=-1).fit(data, target), host()
    colour = {
        "one binary each": lambda: {label: user.variable(0, 1, True) for label in colours},
        "one integer": lambda: user.variable(0, 3, True),
        "constant": lambda: "grey",
    }[form]()
    embedding = user.embed(model, {"size": user.variable(0, 8, True), "colour": colour}, encoding=encoding)
    user.solve(embedding.outputs[0])
    point, truth = embedding.verified_point(user.solution), pd.Series(model.predict(every))
    best = approx(truth[every.colour == "grey"].max() if form == "constant" else truth.max(), abs=1e-6)
    assert user.value(embedding.outputs[0]) / embedding.scale == best
    assert truth[(every.colour == point["colour"]) & (every["size"] == point["size"])].item() == best


@pytest.mark.parametrize("host", [*MIP, Z3])
def test_an_input_without_bounds_needs_indicator_rows(host):
    model, user = staircase([-5.0, 1e3], [2.0, 1, 3]), host()
    x = user.variable(None, None)
    if host not in (Scip, Arrays, Z3):
        with pytest.raises(InputError, match="The input x has no lower bound"):
            user.embed(model, [x])
        return
    embedding = user.embed(model, [x])
    user.limit(x, upper=-1e5)
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) == approx(2)


def test_bounds_prune_leaves(table):
    model, sizes = RandomForestRegressor(**SMALL).fit(*table), []
    for top in (8, 3, 0):
        user = Arrays()
        sizes.append(user.embed(model, [user.variable(0, top) for _ in range(3)]).model.num_columns)
    assert sizes[0] > sizes[1] > sizes[2] == 4


def test_a_table_that_is_too_large_is_refused():
    random, user = np.random.default_rng(0), CpSat()
    model = RandomForestRegressor(1, random_state=0).fit(random.integers(0, 99, (300, 8)), random.normal(size=300))
    x = [user.variable(0, 99) for _ in range(8)]
    with pytest.raises(InputError, match="Use the encoding 'diagram'"):
        user.embed(model, x, encoding="table")
    assert len(user.model.proto.variables) == 8


@pytest.mark.parametrize("reach", [1e3, 1e6, 1e9])
@pytest.mark.parametrize("host", MIP)
def test_loose_bounds_do_not_let_an_input_leave_its_cell(host, reach):
    model, user = staircase([0.2, 0.5, 0.8], [9.0, 5, 1, 3]), host()
    x, other = user.variable(-reach, reach), user.variable(0, 0.1)
    embedding = user.embed(model, [x])
    user.limit(user.linear((1, x), (1, other)), lower=0.3001)
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) == approx(5) == model.predict([[user.value(x)]])[0]


@pytest.mark.parametrize("offset", [-1e-6, 1e-6])
@pytest.mark.parametrize("host", MIP)
def test_a_row_that_pins_an_input_beside_a_threshold_keeps_its_side(host, offset):
    user, at = host(), 0.41234567 + offset
    x = user.variable(0, 1)
    user.limit(x, at, at)
    output = user.embed(staircase([0.41234567], [1, 5]), [x]).outputs[0]
    user.solve(output, maximize=offset < 0)
    assert user.value(output) == approx(1 if offset < 0 else 5)


@pytest.mark.parametrize("pinned_first", [True, False])
def test_pulp_takes_the_training_rows_that_xgboost_splits_at(pinned_first):
    rows = np.random.default_rng(0).uniform(100, 101, (12, 1))
    model = XGBRegressor(n_estimators=3, n_jobs=1, min_child_weight=0).fit(rows, np.arange(12) % 5)
    if not pinned_first:  # Rows that come later are safe as far as the 8 digits that CBC reports tell their side.
        rows = rows[model.predict(rows.round(5)) == model.predict(rows)]
    user = Pulp()
    x = [user.variable(100, 101) for _ in rows]
    outputs = None if pinned_first else user.embed(model, [[each] for each in x]).outputs
    for variable, (value,) in zip(x, rows, strict=True):
        user.add(variable == value)
    outputs = user.embed(model, [[each] for each in x]).outputs if pinned_first else outputs
    user.solve(sum(outputs[:, 0]))
    assert [user.value(each) for each in outputs[:, 0]] == approx(model.predict(rows), abs=1e-5)


@pytest.mark.parametrize("host", [Scip, Z3, CpSat])
def test_a_leaf_between_two_whole_numbers_is_never_reached(host):
    rows = np.array([[1], [2], [2.4], [2.6], [3], [4]])
    model, user = DecisionTreeRegressor().fit(rows, [0, 1, 9, -9, 2, 0]), host()
    embedding = user.embed(model, [user.variable(2, 3, integer=True)])
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) / embedding.scale == approx(2)


@pytest.mark.parametrize("offset", [-1e-6, 1e-6])
@pytest.mark.parametrize("host", MIP)
def test_a_chain_of_equations_that_pins_an_input_beside_a_threshold_keeps_its_side(host, offset):
    user = host()
    x, half, rest = user.variable(0, 1), user.variable(0, 1), user.variable(0.1, 0.1)
    user.limit(user.linear((1, x), (-2, half)), 0, 0)
    user.limit(user.linear((1, half), (1, rest)), *[0.1 + (0.41234567 + offset) / 2] * 2)
    output = user.embed(staircase([0.41234567], [1, 5]), [x]).outputs[0]
    user.solve(output, maximize=offset < 0)
    assert user.value(output) == approx(1 if offset < 0 else 5)


def test_a_fixed_pyomo_variable_beside_a_threshold_keeps_its_side():
    user = Pyomo()
    (x := user.variable(0, 1)).fix(0.41234567 + 1e-6)
    output = user.embed(staircase([0.41234567], [1, 5]), [x]).outputs[0]
    user.solve(output, maximize=False)
    assert user.value(output) == approx(5)


@pytest.mark.parametrize("reach", [1e6, 1e8])
@pytest.mark.parametrize("host", MIP)
def test_loose_bounds_do_not_let_an_input_into_an_outer_cell(host, reach):
    model, user = staircase([0.2, 0.5, 0.8], [9.0, 5, 1, 8]), host()
    x, other = user.variable(-reach, reach), user.variable(-reach, reach)
    embedding = user.embed(model, [x])
    user.limit(user.linear((1, x), (1, other)), 0.3, 0.7)
    user.limit(user.linear((1, x), (-1, other)), 0.3, 0.7)
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) == approx(5) == model.predict([[user.value(x)]])[0]


def test_leaves_that_solvers_take_for_infinite_are_refused():
    user = Highs()
    with pytest.raises(InputError, match="take for infinite"):
        user.embed(staircase([0.5], [0, 1e30]), [user.variable(0, 1)])


@pytest.mark.parametrize("size", [1e-3, 1, 1e4])
def test_scip_meets_an_exact_link_at_the_ends_of_its_range(size):
    core = staircase([0.5, 1.5], np.log(size * np.array([2.04, 1.89, 0.7]))).core
    model = Predictor([Input("x")], core, Link("exp"))
    for x, maximize in itertools.product(range(3), [True, False]):
        user = Scip()
        output = user.embed(model, [variable := user.variable(0, 2, True)]).outputs[0]
        user.limit(variable, x, x)
        user.solve(output, maximize)
        assert user.value(output) == approx(model.predict([[x]])[0], rel=1e-4)


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("host", MIP)
def test_rows_that_confine_an_input_across_a_threshold_keep_both_sides(host, maximize):
    user = host()
    user.limit(x := user.variable(-2, 3), 0.19424599, 0.19424599 + 3e-7)
    embedding = user.embed(model := staircase([0.19424599], [1, 5]), [x])
    user.solve(embedding.outputs[0], maximize)
    assert model.predict([embedding.verified_point(user.solution)])[0] == (5 if maximize else 1)


@pytest.mark.parametrize("host", [Pyomo, Pulp, Scip, Highs])
def test_a_later_row_that_pins_an_input_in_a_band_is_named(host):
    user = host()
    embedding = user.embed(staircase([0.41234567], [1, 5]), [x := user.variable(0, 1)])
    user.limit(x, *[0.41234567 + 1.2e-6] * 2)
    with suppress(AssertionError, RuntimeError):  # Infeasible, unless the solver's tolerances reach it.
        user.solve(embedding.outputs[0], maximize=False)
    with pytest.raises(InputError, match=r"hold the input x at 0\.41234687.*before you embed"):
        embedding.verified_point()


def best_recipe(user, seed, least):
    """Amounts that are often zero, so that LightGBM splits at 1e-35. Returns the output, and `predict` there."""
    random = np.random.default_rng(seed)
    most = random.uniform(50, 400, 5).round(1) * 10.0 ** (seed % 4 - 2)
    data = random.uniform(least, 1, (300, 5)) * most * (random.random((300, 5)) < 0.6)
    target = (data == 0) @ random.uniform(0, 2, 5) + np.sin(data / most * 7).sum(axis=1)
    model = LGBMRegressor(n_estimators=8, num_leaves=10, min_child_samples=5, verbose=-1, n_jobs=1).fit(data, target)
    x = [user.variable(0, each) for each in most.tolist()]
    user.limit(user.linear(*((1, each) for each in x)), 0.3 * most.sum(), 0.3 * most.sum())
    output = user.embed(model, x).outputs[0]
    user.solve(output)
    return user.value(output), model.predict(np.array([[user.value(each) for each in x]]))[0]


@pytest.mark.parametrize("seed", [10, 18, 36])
@pytest.mark.parametrize("host", MIP)
def test_rounding_does_not_carry_an_input_over_a_split_at_its_bound(host, seed):
    reported, predicted = best_recipe(host(), seed, least=0)
    assert reported == approx(predicted, abs=1e-5)


@pytest.mark.parametrize("seed", [1, 3, 4])
def test_scip_clears_the_rounding_from_a_zero_with_a_split_on_each_side(seed):
    reported, predicted = best_recipe(Scip(), seed, least=-1)
    assert reported == approx(predicted, abs=1e-5)

"""Inputs of size 1e9, and bounds far wider than the data, where the solvers' tolerances matter."""

from dataclasses import replace

import lightgbm
import numpy as np
import pytest
from hosts import MIP, Z3, Highs, Pulp, Pyomo, Scip
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor
from witnesses import problem_of

import seasoned


@pytest.mark.parametrize("size", [1e7, 1e8, 1e9])
@pytest.mark.parametrize("seed", range(5))
def test_a_start_does_not_make_the_search_prune_the_optimum(seed, size):
    x = np.random.default_rng(seed).uniform(0, 10, (300, 3))
    y = 3 * np.sin(x[:, 0]) + x[:, 1] - 0.3 * x[:, 2] * x[:, 0]
    model = lightgbm.LGBMRegressor(n_estimators=6, num_leaves=6, verbose=-1).fit(x * size, y)
    ends = {"lower": [0, 0, 0, -99], "upper": [*[10 * size] * 3, 99], "row_lower": 12 * size, "row_upper": 12 * size}
    problem = problem_of([0, 0, 0, -1], [[1, 2, 1, 0]], integer=False, **ends)
    *inputs, output = problem.column_names
    embedding = seasoned.embed(problem, model, inputs, outputs=[output])
    start = dict(zip(inputs, np.array([2.5, 3.5, 2.5]) * size, strict=True))
    result = seasoned.improve(embedding.model, embedding, time_limit=120, start=start)
    best = seasoned.optimize(model, (0, 10 * size), constraints=([[1, 2, 1]], 12 * size, 12 * size), method="box")
    assert (result.status, -result.objective) == ("optimal", pytest.approx(best.objective, rel=1e-4))


def confined(user, reach):
    """Two inputs whose bounds are far wider than the square in which rows keep them."""
    x = [user.variable(-reach, reach) for _ in range(2)]
    return x, lambda: [user.limit(each, 0, 8) for each in x]


@pytest.mark.parametrize("host", MIP)
def test_a_network_is_exact_under_bounds_a_million_times_too_wide(host, table):
    network = MLPRegressor(hidden_layer_sizes=(4, 3), solver="lbfgs", max_iter=30, random_state=0)
    model, user = make_pipeline(StandardScaler(), network).fit(table[0][:, :2], table[1]), host()
    x, confine = confined(user, 8e6)
    embedding = user.embed(model, x)
    confine()
    user.solve(embedding.outputs[0])
    reported, points = user.value(embedding.outputs[0]), np.mgrid[0:8:41j, 0:8:41j].reshape(2, -1).T
    assert reported == pytest.approx(model.predict([embedding.verified_point(user.solution)])[0], abs=1e-4)
    assert reported >= model.predict(points).max() - 1e-3


@pytest.mark.parametrize("host", [*MIP, Z3])
def test_wide_bounds_do_not_ask_a_class_for_a_lead_that_it_never_has(host, table):
    network = MLPClassifier(3, solver="lbfgs", alpha=30, max_iter=30, random_state=0)
    model, user = make_pipeline(StandardScaler(), network).fit(table[0][:, :2], table[0][:, 0] > 4), host()
    x, confine = confined(user, 8e6)
    embedding = user.embed(model, x, only="class")
    confine()
    user.solve(user.linear((1, embedding.is_class[True])))
    assert model.predict([embedding.verified_point(user.solution)])[0]


@pytest.mark.parametrize("host", MIP)
def test_nor_do_they_ask_it_of_linear_leaves_on_an_input_far_from_zero(host):
    rows, user = np.linspace(100, 101, 99)[:, None], host()
    stump = lightgbm.LGBMClassifier(n_estimators=1, num_leaves=2, verbose=-1).fit(rows, rows[:, 0] > 100.2)
    model = seasoned.as_predictor(stump)
    line = {"value": 0 * model.core.value - 50 * 100.5, "slopes": np.full((*model.core.value.shape, 1), 50.0)}
    x = user.variable(-1.9e4, 1.9e4)
    embedding = user.embed(replace(model, core=replace(model.core, **line)), [x], only="class")
    user.limit(x, 100, 101)
    user.limit(embedding.is_class[True], lower=1)
    user.solve(user.linear((1, x)), maximize=False)
    assert embedding.verified_point(user.solution)[0] == pytest.approx(100.5, abs=1e-4)


@pytest.mark.parametrize("host", MIP)
def test_a_fixed_input_of_size_1e9_still_counts(host, table):
    rows = table[0][:, :2] * [1, 1e9]
    network = MLPRegressor(hidden_layer_sizes=4, solver="lbfgs", max_iter=30, random_state=0)
    model, user = make_pipeline(StandardScaler(), network).fit(rows, table[1] + table[0][:, 1]), host()
    output = user.embed(model, [user.variable(0, 8, True), user.variable(7e9, 7e9)]).outputs[0]
    user.solve(output)
    assert user.value(output) == pytest.approx(model.predict([[x, 7e9] for x in range(9)]).max(), abs=1e-5)


@pytest.mark.parametrize("host", MIP)
def test_linear_leaves_on_an_input_of_size_1e9(host):
    x, user = np.linspace(2e8, 9e8, 100)[:, None], host()
    model = lightgbm.LGBMRegressor(n_estimators=2, num_leaves=3, linear_tree=True, verbose=-1).fit(x, x[:, 0] / 1e9)
    with pytest.raises(seasoned.InputError, match=r"x0 has a variable that ranges over 7e\+08. With linear leaves"):
        user.embed(model, [user.variable(2e8, 9e8)])
    output = user.embed(model, [user.linear((1e9, user.variable(0.2, 0.9)))]).outputs[0]
    user.solve(output)
    assert user.value(output) == pytest.approx(model.predict(x).max(), abs=1e-6)


def test_an_output_of_zero_is_confirmed_to_rounding():
    user = Highs()
    embedding = user.embed(DecisionTreeRegressor().fit([[0], [1]], [0, 0]), [user.variable(0, 1)])
    user.solve(embedding.outputs[0])
    assert 0 <= embedding.verified_point()[0] <= 1


@pytest.mark.parametrize("host", MIP)
def test_a_linear_model_is_exact_under_wide_bounds(host, table):
    model, user = LinearRegression().fit(table[0][:, :2], table[1]), host()
    x, confine = confined(user, 8e6)
    output = user.embed(model, x).outputs[0]
    confine()
    user.solve(output)
    assert user.value(output) == pytest.approx(model.predict([[0, 0], [0, 8], [8, 0], [8, 8]]).max(), abs=1e-5)


def test_a_range_of_two_large_floats_around_a_threshold_is_feasible():
    model, user = DecisionTreeRegressor().fit([[8e8], [9e8]], [1, 2]), Highs()
    (edge,) = (core := seasoned.as_predictor(model).core).threshold[core.feature == 0]
    embedding = user.embed(model, [user.variable(edge, np.nextafter(edge, np.inf))])
    user.solve(embedding.outputs[0])
    assert model.predict([embedding.verified_point()]) == [2]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("host", [host for host in MIP if host is not Pulp])
def test_a_network_on_an_input_of_size_1e9_that_is_in_a_row(host, seed, table):
    rows, user = table[0][:, :2] * [1, 4e8], host()
    network = MLPRegressor(hidden_layer_sizes=4, solver="lbfgs", max_iter=30, random_state=seed)
    model = make_pipeline(StandardScaler(), network).fit(rows, table[1])
    x = [user.variable(0, 8, True), user.variable(0, 3.2e9)]
    output = user.embed(model, x).outputs[0]
    user.limit(user.linear((3e8, x[0]), (1, x[1])), 3.5e9, 3.5e9)
    user.solve(output, maximize=seed % 2)
    values = model.predict([[count, 3.5e9 - 3e8 * count] for count in range(1, 9)])
    assert user.value(output) == pytest.approx(values.max() if seed % 2 else values.min(), abs=1e-5)


@pytest.mark.parametrize("kind", [DecisionTreeRegressor, LinearRegression])
@pytest.mark.parametrize("host", MIP)
def test_a_variable_of_size_1e15_is_refused_and_a_multiple_is_taken(host, kind):
    model, user = kind().fit([[0], [1e15], [2e15]], [1, 2, 3]), host()
    with pytest.raises(seasoned.InputError, match="in units near its size"):
        user.embed(model, [user.variable(0, 2e15)])
    output = user.embed(model, [user.linear((1e15, user.variable(0, 1)))]).outputs[0]
    user.solve(output)
    assert user.value(output) == pytest.approx(2)


def test_pulp_on_highs_is_not_trusted_with_a_slope_of_1e_minus_9():
    user = Pulp()
    embedding = user.embed(LinearRegression().fit([[0], [2e9]], [1, 3]), [user.variable(0, 2e9)])
    user.model.setObjective(embedding.outputs[0] + 0)
    user.model.solve(user.pulp.HiGHS(msg=False))
    with pytest.raises(seasoned.InputError, match="in units near its size"):
        embedding.verified_point()


def test_cbc_is_not_trusted_with_such_a_slope_on_a_variable_in_a_row():
    model, user = LinearRegression().fit([[0], [2e9]], [1, 3]), Pulp()
    user.embed(model, [x := user.variable(0, 2e9)])
    user.embed(model, [x])  # The rows of an embedding do not count.
    user.limit(x, upper=1e9)
    with pytest.raises(seasoned.InputError, match="CBC gets a constraint on the large variable x1"):
        user.embed(model, [x])


def lopsided(user, ratio):
    """A row that leaves the large variable only its lowest step, of three that rise."""
    model = DecisionTreeRegressor().fit([[0], [1e9], [2e9]], [1, 2, 3])
    large, small = user.variable(0, 3e9), user.variable(0, 1e9 / ratio)
    return model, [large], lambda: user.limit(user.linear((1e-3, large), (1e-3 * ratio, small)), upper=4e5)


@pytest.mark.parametrize(("host", "ratio"), [(Pyomo, 1e8), (Pulp, 1e10), (Highs, 1e10), (Scip, 1e10)])
def test_a_row_with_coefficients_far_apart_holds(host, ratio):
    model, x, add_row = lopsided(user := host(), ratio)
    add_row()
    embedding = user.embed(model, x)
    user.solve(embedding.outputs[0])
    assert model.predict([embedding.verified_point()])[0] == pytest.approx(user.value(embedding.outputs[0])) == 1


@pytest.mark.parametrize(("host", "ratio"), [(Pyomo, 1e10), (Pulp, 1e13), (Highs, 1e13), (Scip, 1e13)])
def test_a_row_that_a_solver_would_misread_is_refused_before_the_solve_or_after(host, ratio):
    model, x, add_row = lopsided(user := host(), ratio)
    embedding = user.embed(model, x)
    add_row()
    with pytest.raises(seasoned.InputError, match="Solvers drop the smaller one"):
        user.embed(model, x)
    user.solve(embedding.outputs[0])
    with pytest.raises(seasoned.InputError, match="in units near its size"):
        embedding.verified_point()

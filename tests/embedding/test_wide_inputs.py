"""Inputs of size 1e9, and bounds far wider than the data, where the solvers' tolerances matter."""

import lightgbm
import numpy as np
import pytest
from hosts import MIP, Z3, Highs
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
    result = seasoned.improve(embedding.model, embedding, time_limit=20, start=start)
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
    output = user.embed(model, [user.variable(2e8, 9e8)]).outputs[0]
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

"""Networks and classifiers in every host, against brute force and the framework's own `predict`."""

import numpy as np
import pandas as pd
import pytest
from hosts import ALL, MIP, Z3, Arrays, CpSat, Highs, Scip
from pytest import approx
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from seasoned import InputError


def network(x, y, sizes=(5, 4), kind=MLPRegressor, **options):
    settings = {"hidden_layer_sizes": sizes, "solver": "lbfgs", "max_iter": 30, "random_state": 0}
    return make_pipeline(StandardScaler(), kind(**settings, **options)).fit(x, y)


@pytest.mark.parametrize("maximize", [True, False])
@pytest.mark.parametrize("host", ALL)
def test_relu_optimum_is_the_best_point_of_the_grid(host, maximize, table, grid, budgeted):
    model, user = network(*table, sizes=(3, 2) if host is Z3 else (6, 5)), host()
    x = budgeted(user)
    embedding = user.embed(model, x)
    user.solve(embedding.outputs[0], maximize)
    reported = approx(user.value(embedding.outputs[0]) / embedding.scale, abs=embedding.error_bound + 1e-6)
    assert (max if maximize else min)(model.predict(grid)) == reported
    assert model.predict([[user.value(each) for each in x]])[0] == reported
    assert embedding.error_bound <= (1e-3 if host.integral else 0)


@pytest.mark.parametrize("size", [1e-6, 1e9])
@pytest.mark.parametrize("host", MIP)
def test_the_size_of_an_input_does_not_change_the_optimum(host, size, table):
    found = []
    for factor in (1, size):
        model, user = network(table[0], table[1]), host()
        model[0].mean_[0], model[0].scale_[0] = model[0].mean_[0] * factor, model[0].scale_[0] * factor
        embedding = user.embed(model, [user.variable(0, 8 * factor), user.variable(0, 8), user.variable(0, 8)])
        user.solve(embedding.outputs[0])
        found.append(user.value(embedding.outputs[0]))
        assert model.predict([embedding.verified_point(user.solution)])[0] == approx(found[-1], abs=1e-6)
    assert found[0] == approx(found[1], rel=1e-4)


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
@pytest.mark.parametrize("host", [Scip, Arrays, Highs, CpSat])
def test_smooth_activations(host, activation, table, grid, budgeted):
    model, user = network(*table, sizes=(2, 2), activation=activation), host()
    embedding = user.embed(model, budgeted(user))
    user.solve(embedding.outputs[0])
    reported = approx(user.value(embedding.outputs[0]) / embedding.scale, abs=embedding.error_bound + 1e-6)
    assert model.predict(grid).max() == reported
    assert model.predict([embedding.verified_point(user.solution)])[0] == reported
    assert (embedding.error_bound == 0) == (host in (Scip, Arrays))


@pytest.mark.parametrize("activation", ["tanh", "logistic"])
def test_the_error_bound_holds_everywhere_and_follows_the_tolerance(activation, table):
    model, bounds = network(*table, activation=activation), []
    points = np.random.default_rng(0).uniform(0, 8, (200, 3))
    for tolerance in (1e-2, 1e-4):
        user = Arrays()
        embedding = user.embed(model, [user.variable(0, 8) for _ in range(3)], tolerance=tolerance)
        (row,) = embedding.rows
        formulated = [row.parts["outputs"](row.sheet.completed(point))[0] for point in points]
        assert embedding.error_bound / 100 < np.abs(formulated - model.predict(points)).max() <= embedding.error_bound
        bounds.append(embedding.error_bound)
    assert bounds[1] < bounds[0] / 50


@pytest.mark.parametrize("host", MIP)
def test_a_network_refuses_an_input_without_bounds_and_a_linear_model_takes_it(host, table):
    user, linear = host(), LinearRegression().fit(*table)
    x = [user.variable(0, 8), user.variable(0, None), user.variable(0, 8)]
    with pytest.raises(InputError, match="The input x1 has no upper bound"):
        user.embed(network(*table), x)
    embedding = user.embed(linear, x)
    user.limit(x[1], 50, 50)
    user.solve(embedding.outputs[0])
    corners = [[first, 50, last] for first in (0, 8) for last in (0, 8)]
    assert user.value(embedding.outputs[0]) == approx(linear.predict(corners).max())


def test_z3_needs_no_bounds(table):
    model, user = network(*table), Z3()
    x = [user.variable(None, None) for _ in range(3)]
    embedding = user.embed(model, x)
    user.add([x[0] + x[1] == 50, x[0] - x[1] == 10, x[2] * 2 == x[0]])
    user.solve(embedding.outputs[0])
    assert user.value(embedding.outputs[0]) == approx(model.predict([[30, 20, 15]])[0])


CLASSIFIERS = {
    "forest": lambda x, y: RandomForestClassifier(2, max_depth=2, random_state=0).fit(x, y),
    "logistic": lambda x, y: LogisticRegression().fit(x, y),
    "network": lambda x, y: network(x, y, (3,), MLPClassifier, alpha=1),
}


@pytest.mark.parametrize("cuts", [[0], [-3, 1]])
@pytest.mark.parametrize("kind", CLASSIFIERS)
@pytest.mark.parametrize("host", [Highs, Scip, CpSat])
def test_cheapest_point_of_a_class_with_its_probabilities(host, kind, cuts, table, grid, budgeted):
    labels = np.array(["low", "middle", "high"])[np.digitize(table[1], cuts)]
    model, user, prices = CLASSIFIERS[kind](table[0], labels), host(), [7, 3, 2]
    x, wanted = budgeted(user), next(label for label in model.predict(grid) if label != model.predict(grid)[0])
    embedding = user.embed(model, x)
    user.limit(embedding.is_class[wanted], lower=1)
    user.solve(user.linear(*zip(prices, x, strict=True)), maximize=False)
    point = embedding.verified_point(user.solution)
    assert point @ prices == (grid @ prices)[model.predict(grid) == wanted].min()
    assert model.predict([point])[0] == wanted
    chances = [user.value(each) / embedding.scale for each in embedding.probabilities]
    assert chances == approx(model.predict_proba([point])[0], abs=embedding.error_bound + 1e-6)
    assert embedding.error_bound <= (0 if host is Scip else 0.01)


@pytest.mark.parametrize("host", [*MIP, Z3])
def test_the_nearest_point_of_a_class_is_on_its_side_of_the_boundary(host, table):
    model, user = LogisticRegression().fit(table[0], table[0] @ [1, 1, 2] > 15), host()
    x = [user.variable(0, 8) for _ in range(3)]
    embedding = user.embed(model, x, only="class")
    user.limit(user.linear((1, embedding.is_class[True])), lower=1)
    user.solve(user.linear(*((1, each) for each in x)), maximize=False)
    point = [user.value(each) for each in x]
    assert model.predict([point])[0]
    assert model.decision_function([point])[0] == approx(0, abs=1e-3)


@pytest.mark.parametrize("place", range(3))
def test_a_good_start_does_not_hide_a_better_probability_from_scip(place, table, grid, budgeted):
    model = GradientBoostingClassifier(n_estimators=3, max_depth=2, random_state=0)
    chances = model.fit(table[0], np.digitize(table[1], [-3, 1])).predict_proba(grid)[:, place]
    user, (second, best) = Scip(), np.unique(chances)[-2:]
    embedding = user.embed(model, budgeted(user), only="outputs")
    user.model.setObjective(embedding.outputs[place], "maximize")
    start, (row,) = user.model.createSol(), embedding.rows
    for variable, value in zip(row.variables, row.sheet.completed(grid[chances == second][0]), strict=True):
        start[variable] = value
    user.model.addSol(start)
    user.model.optimize()
    assert user.model.getObjVal() == approx(best, abs=1e-6)


@pytest.mark.parametrize("host", [Highs, Scip, CpSat])
def test_a_pipeline_with_a_category(host, table):
    data = pd.DataFrame({"size": table[0][:, 1], "kind": np.array(list("abc"))[table[0][:, 0].astype(int) % 3]})
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    model, user = make_pipeline(encoder, *network(*table)).fit(data, table[1]), host()
    embedding = user.embed(model, {"kind": user.variable(0, 2, True), "size": user.variable(0, 8, True)})
    user.solve(embedding.outputs[0])
    best = approx(model.predict(data).max(), abs=embedding.error_bound + 1e-6)
    assert user.value(embedding.outputs[0]) / embedding.scale == best
    assert model.predict(pd.DataFrame([embedding.verified_point(user.solution)]))[0] == best

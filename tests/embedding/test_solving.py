"""The help that SCIP gets, and the neighbourhood search."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hosts import Arrays, Highs, Pulp, Pyomo, Scip
from pytest import approx
from scipy.sparse import csr_array
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import seasoned
from seasoned.embedding import neighbourhoods
from seasoned.embedding.solving import places_in
from seasoned.predictors import Input, Layer, Network, Predictor
from seasoned.problem.check import first_violation
from seasoned.solvers import Clock, Limits

MODELS = {
    "trees": lambda: GradientBoostingRegressor(n_estimators=10, random_state=0),
    "network": lambda: make_pipeline(
        StandardScaler(), MLPRegressor(hidden_layer_sizes=(8, 6), solver="lbfgs", max_iter=40, random_state=0)
    ),
}


@pytest.mark.parametrize("kind", MODELS)
def test_scip_keeps_the_users_settings_and_solves_again(kind, table, grid, budgeted):
    model, user = MODELS[kind]().fit(*table), Scip()
    user.model.setParam("presolving/maxrounds", 5)
    embedding = user.embed(model, budgeted(user))
    for extreme in (max, min):
        user.solve(embedding.outputs[0], extreme is max)
        assert user.value(embedding.outputs[0]) == approx(extreme(model.predict(grid)))
        assert (user.model.getParam("presolving/maxrounds"), user.model.getParam("conflict/enable")) == (5, False)
        user.model.freeTransform()


@pytest.mark.parametrize(("assist", "own_binaries"), [(False, 0), (True, 50)])
def test_scip_keeps_its_defaults_when_asked_or_when_the_model_is_mostly_its_own(assist, own_binaries, table, budgeted):
    user = Scip()
    embedding = user.embed(MODELS["trees"]().fit(*table), budgeted(user), assist=assist)
    user.solve(embedding.outputs[0] + sum(user.variable(0, 1, True) for _ in range(own_binaries)))
    assert user.model.getParam("conflict/enable")


def shared_budget(model):
    """Two rows of inputs, each with a budget of its own."""
    user = Arrays()
    x = [[user.variable(0, 8, True) for _ in range(3)] for _ in range(2)]
    for row in x:
        user.limit(dict.fromkeys(row, 1), upper=12)
    embedding = user.embed(model, x)
    return user.aim(dict.fromkeys(embedding.outputs[:, 0], 1)), embedding


@pytest.mark.parametrize("kind", MODELS)
def test_improve_proves_what_is_small(kind, table, grid):
    model = MODELS[kind]().fit(*table)
    problem, embedding = shared_budget(model)
    result = seasoned.improve(problem, embedding, time_limit=60)
    assert (result.status, result.objective) == ("optimal", approx(2 * model.predict(grid).max(), rel=1e-4))
    assert model.predict(embedding.verified_point(result)).sum() == approx(result.objective)


@pytest.mark.parametrize("kind", MODELS)
def test_neighbourhoods_alone_climb_to_the_optimum(kind, table, grid, monkeypatch):
    monkeypatch.setattr(neighbourhoods, "FIRST_SIZE", 5)
    model = MODELS[kind]().fit(*table)
    problem, embedding = shared_budget(model)
    limits, best = Limits(time_limit=60), 2 * model.predict(grid).max()
    search = neighbourhoods.Search(problem, places_in(problem, [embedding]), limits, np.random.default_rng(0))
    first = search.first_point(Clock())
    last = search.run(first, best, Clock().within(60))
    assert problem.objective(first) < problem.objective(last) == approx(best, rel=1e-4)
    assert first_violation(problem, last) is None


def test_improve_reports_an_infeasible_problem(table):
    user = Arrays()
    embedding = user.embed(MODELS["trees"]().fit(*table), [user.variable(0, 8) for _ in range(3)])
    user.limit(embedding.outputs[0], lower=100)
    assert seasoned.improve(user.aim(embedding.outputs[0]), [embedding]).status == "infeasible"


def test_improve_reports_an_unbounded_problem(table):
    user = Arrays()
    embedding = user.embed(MODELS["trees"]().fit(*table), [user.variable(0, 8) for _ in range(3)])
    assert seasoned.improve(user.aim(user.variable(0, None)), [embedding]).status == "unbounded"


@pytest.mark.parametrize("host", [Pyomo, Pulp, Scip, Highs])
def test_improve_takes_a_packages_model_and_fills_in_its_variables(host, table, grid, budgeted):
    model, user = MODELS["trees"]().fit(*table), host()
    embedding = user.embed(model, budgeted(user))
    if host is Pyomo:
        user.model.goal = user.pyo.Objective(expr=embedding.outputs[0])
    else:
        user.model.setObjective(embedding.outputs[0] + 0)
    assert seasoned.improve(user.model, embedding).objective == approx(model.predict(grid).min())
    assert model.predict([embedding.verified_point()])[0] == approx(model.predict(grid).min())
    with pytest.raises(seasoned.InputError, match="another model"):
        seasoned.improve(host().model, embedding)


def test_neighbourhoods_of_the_users_own_binaries_raise_the_worst_of_many_outputs():
    """Eight machines share 16 jobs of sizes 1 to 16, and can all have a load of 17."""
    user, sizes = Arrays(), np.arange(1, 17)
    model = LinearRegression().fit([[0], [1]], [0, 1])
    given = np.array([[user.variable(0, 1, True) for _ in sizes] for _ in range(8)])
    for job in given.T:
        user.limit(dict.fromkeys(job.tolist(), 1), 1, 1)
    embedding = user.embed(model, [[dict(zip(own.tolist(), sizes, strict=True))] for own in given])
    worst = user.variable(None, None)
    for (output,) in embedding.outputs:
        user.limit({worst: 1, output: -1}, upper=0)
    problem = user.aim(worst)
    places = places_in(problem, [embedding])
    search = neighbourhoods.Search(problem, places, Limits(time_limit=60), np.random.default_rng(0))
    assert (search.decisions.owners[: given.size] == np.repeat(range(8), 16)).all()
    first = search.first_point(Clock(), dict.fromkeys(given[0].tolist(), 1))  # Seven machines tie for the worst.
    last = search.run(first, 17, Clock().within(60))
    assert (problem.objective(first), problem.objective(last)) == approx((0, 17))
    assert first_violation(problem, last) is None


def test_a_model_that_outlives_pyscipopt_does_not_crash_the_exit():
    program = f"""
import sys, pyscipopt, seasoned
sys.model = model = pyscipopt.Model()
x = {{"size": model.addVar(ub=3), "colour": "red"}}
seasoned.embed(model, {str(Path(__file__).parents[1] / "saved/format-1-trees.predictor")!r}, x, only="scores")
model.optimize()
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True).returncode == 0


def test_the_short_presolve_keeps_the_optimum_of_a_network_on_two_points():
    """SCIP's probing lost it."""
    weights = [
        [[0.8880071092], [-1.8260593932], [0.9730532988], [-0.6148284735]],
        [
            [0, 0.2882077098, 0.4831010699, -0.173674047, -0.2011350393],
            [0, 0.2269427776, 0.2555519342, -0.494649291, 0.339500308],
        ],
        [[0, 0, 0, 0, 0, 0.2981051505, -0.5222135782], [0, 0, 0, 0, 0, 0.5770965815, 0.523249507]],
    ]
    biases = [
        [-0.256678884, -1.2752843696, 0.0064736752, -0.9462525906],
        [-0.3737981915, -0.421900332],
        [0.0662764236, -0.0494644679],
    ]
    kinds = zip(weights, biases, ["relu", "relu", "identity"], strict=True)
    layers = [Layer(csr_array(np.array(each)), np.array(bias), kind, 0.2) for each, bias, kind in kinds]
    model, user = Predictor([Input("x")], Network(np.zeros(1, np.int32), layers)), Scip()
    output = user.embed(model, [user.variable(-1, 0, True)]).outputs[1]
    user.solve(output)
    assert user.value(output) == approx(model.predict([[-1], [0]])[:, 1].max())

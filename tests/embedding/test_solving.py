"""The help that SCIP gets, and the neighbourhood search."""

import numpy as np
import pytest
from hosts import Arrays, Scip
from pytest import approx
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import seasoned
from seasoned.embedding import neighbourhoods
from seasoned.embedding.solving import places_in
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

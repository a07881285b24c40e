"""What must hold in PuLP 3 and in PuLP 4, which `make test-newest` runs this file under. HiGHS is the witness."""

import numpy as np
import pulp
import pytest
from pytest import approx
from sklearn.ensemble import GradientBoostingRegressor

import seasoned

PULP_4 = int(pulp.__version__.split(".")[0]) >= 4


def crates(category):
    model = pulp.LpProblem("crates", pulp.LpMaximize)
    small, large, spare = (model.add_variable(name, 0, cat=category) for name in ("small", "large", "a_spare"))
    model += 4 * small + 7 * large - spare + 2
    model += 3 * small + 5 * large - spare <= 11, "room"
    model += small + spare >= 1
    model += spare + large == 2.5 - 0.5 * (category == "Integer")
    return model, [small, large, spare]


def status(returned):
    return int(returned.status if PULP_4 else returned)


@pytest.mark.parametrize("category", ["Continuous", "Integer"])
def test_the_solver_gives_what_highs_gives(category):
    found = []
    for solver in (pulp.HiGHS(msg=False), seasoned.PulpSolver(msg=False)):
        model, x = crates(category)
        found.append([status(model.solve(solver)), model.objective.value(), *(one.value() for one in x)])
    assert found[1] == approx(found[0])
    assert seasoned.solve(crates(category)[0]).objective == approx(found[0][1])


def test_an_infeasible_model_says_so_and_keeps_no_stale_value():
    (model, x), solver = crates("Integer"), seasoned.PulpSolver(msg=False)
    model.solve(solver)
    model += x[1] >= 9
    assert (status(model.solve(solver)), x[0].value()) == (-1, None)


def test_a_set_is_kept():
    model = pulp.LpProblem("sets", pulp.LpMaximize)
    x = [model.add_variable(name, 0, 1) for name in "cab"]
    model += 3 * x[0] + x[1] + 2.5 * x[2]
    members = {x[0]: 1, x[1]: 2, x[2]: 3}
    if PULP_4:
        model.add_sos_group(pulp._rustcore.SosKind.Sos2, "near", members)
    else:
        model.sos2["near"] = members
    model.solve(seasoned.PulpSolver(msg=False))
    assert [one.value() for one in x] == [1, 1, 0]


def test_an_embedded_ensemble_reaches_its_best_grid_point():
    grid = np.array([(a, b) for a in range(6) for b in range(6)], float)
    trees = GradientBoostingRegressor(n_estimators=8, random_state=0).fit(grid, np.sin(grid[:, 0]) + grid[:, 1] % 4)
    model = pulp.LpProblem("inputs", pulp.LpMaximize)
    a, b = model.add_variable("a", 0, 5, "Integer"), model.add_variable("b", 1, 6, "Integer")
    model += a + b <= 4
    embedding = seasoned.embed(model, trees, [a, b - 1])
    model += embedding.outputs[0] + 0
    model.solve(pulp.HiGHS(msg=False))
    best = trees.predict(grid[grid.sum(axis=1) <= 3]).max()
    assert model.objective.value() == approx(best)
    assert trees.predict([embedding.verified_point()])[0] == approx(best)


@pytest.mark.skipif(not PULP_4, reason="In PuLP 3, a variable belongs to no model.")
def test_another_models_variable_is_refused():
    trees = GradientBoostingRegressor(n_estimators=1).fit([[0], [1]], [0, 1])
    (model, _), (other, x) = crates("Integer"), crates("Integer")
    with pytest.raises(seasoned.InputError, match="model"):
        seasoned.embed(model, trees, x[:1])
    assert other.numConstraints() == model.numConstraints()

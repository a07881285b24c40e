"""What is read from a node, against PySCIPOpt's own accessors and another LP solver."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog
from searching import LEAN, even_cover, model_of, unlike
from witnesses import dense

from seasoned import search
from seasoned.problem import SparseRows
from seasoned.search.branching import features, graph
from seasoned.search.branching.rule import Rule

BARE = LEAN | {"presolving": "off", "propagating/maxroundsroot": 0, "misc/scaleobj": False, "limits/nodes": 1}


def at_root(problem, look, model=None):
    seen = []

    class Looking(Rule):
        def choose(self):
            variables, places, x = features.describe(self.scip)
            names = [self.model.getLPColsData()[place].getVar().name for place in places]
            seen.append(look(self, variables, [int(name.removeprefix("t_x")) for name in names], x))
            return 0

    search.optimize(model or model_of(problem, BARE), Looking())
    return seen[0]


def generic_cover():
    """With one optimal basis."""
    problem, rng = even_cover(1), np.random.default_rng(0)
    return replace(problem, cost=problem.cost + rng.random(120), row_lower=problem.row_lower - rng.random(70) / 9)


def test_features_do_not_depend_on_scale_or_order():
    problem, rng = generic_cover(), np.random.default_rng(1)
    rows, columns, factors = rng.permutation(70), rng.permutation(120), 10 ** rng.uniform(-1, 2, 70)
    matrix = SparseRows.from_dense(factors[:, None] * dense(problem.matrix)[rows][:, columns])
    twin = replace(
        problem, cost=370 * problem.cost[columns], matrix=matrix, row_lower=factors * problem.row_lower[rows]
    )
    (found, x), (twins_found, twins_x) = (at_root(one, lambda *seen: seen[2:]) for one in (problem, twin))
    assert len(found) > 10
    assert twins_x[np.argsort(columns[twins_found])] == pytest.approx(x[np.argsort(found)], abs=1e-5)


def test_row_features_are_those_of_the_lp():
    problem = generic_cover()
    matrix = dense(problem.matrix)
    lp = linprog(problem.cost, -matrix, -problem.row_lower, bounds=(0, 1))
    found, x = at_root(problem, lambda *seen: seen[2:])
    tight, prices = matrix[lp.slack < 1e-9][:, found], -lp.ineqlin.marginals[lp.slack < 1e-9]
    distances = tight * np.minimum(lp.x, 1 - lp.x)[found]
    shares = distances / np.maximum(distances.sum(axis=1, keepdims=True), 1e-12)
    expected = {"tight_rows": tight.sum(axis=0), "distance_share": shares.sum(axis=0), "price_down": prices @ tight}
    for name, values in (expected | {"priced_distance_share": prices @ shares, "distance_down": lp.x[found]}).items():
        logarithms = np.log2(values / values.mean() + features.FLOOR)
        assert x[:, features.NAMES.index(name)] == pytest.approx(logarithms, abs=0.09)


def test_strong_branching_gives_the_childrens_bounds():
    problem = generic_cover().with_rows(np.arange(24))  # Small enough to finish within the limit on iterations.

    def bound(column, lower, upper):
        bounds = [(lower, upper) if other == column else (0, 1) for other in range(120)]
        return linprog(problem.cost, -dense(problem.matrix), -problem.row_lower, bounds=bounds).fun

    found, gains = at_root(problem, lambda rule, variables, found, _: (found[:3], rule.strong_gains(variables[:3])))
    expected = np.array([[bound(column, 0, 0), bound(column, 1, 1)] for column in found]) - bound(0, 0, 1)
    assert gains == pytest.approx(expected, abs=1e-6)


def test_the_users_priorities_come_first():
    problem = generic_cover()
    favourites, model = at_root(problem, lambda *seen: seen[2])[:2], model_of(problem, BARE)
    for variable in model.getVars():
        model.chgVarBranchPriority(variable, int(variable.name[1:]) in favourites)
    assert sorted(at_root(problem, lambda *seen: seen[2], model)) == sorted(favourites)


def test_the_graph_holds_the_lp():
    def look(rule, *_):
        columns = rule.model.getLPColsData()
        return graph.graph_of(rule.scip), [(each.getPrimsol(), each.getObjCoeff()) for each in columns]

    lp, columns = at_root(unlike(2), look)
    values, costs = np.array(columns).T
    matrix = np.zeros((len(lp.rows), len(lp.columns)))
    matrix[lp.edge_rows, lp.edge_columns] = lp.edge_values
    column = dict(zip(graph.COLUMN_FEATURES, lp.columns.T, strict=True))
    row = dict(zip(graph.ROW_FEATURES, lp.rows.T, strict=True))
    assert np.linalg.norm(matrix, axis=1) == pytest.approx(1, abs=1e-5)
    assert (column["value"], column["cost"]) == (pytest.approx(values), pytest.approx(costs / np.linalg.norm(costs)))
    assert (matrix @ values <= row["side"] + 1e-5).all()
    assert (row["tight"] == (matrix @ values > row["side"] - 1e-5)).all()
    assert column["cost"] - row["dual"] @ matrix == pytest.approx(column["reduced_cost"], abs=1e-5)

"""What the policies for nodes, dives and cuts decide. That they keep the optimum is in the contract test."""

from dataclasses import replace

import numpy as np
import pyscipopt
import pytest
from pytest import approx
from scipy.stats import spearmanr
from searching import LEAN, even_cover, model_of

from seasoned import InputError, search
from seasoned.search import nodes, primal
from seasoned.solvers import Request

CUTTING = {"heuristics": "off", "separating/maxroundsroot": 4}


def visited(policy, seed=10):
    """The depth and the bound of each node as it is taken, and the model."""
    model, seen = model_of(even_cover(seed), LEAN), []

    def note(_, event):
        seen.append((event.getNode().getDepth(), event.getNode().getLowerbound()))

    model.attachEventHandlerCallback(note, [pyscipopt.SCIP_EVENTTYPE.NODEFOCUSED])
    search.optimize(model, *([policy] if policy else []))
    return *np.array(seen).T, model


def ranking(feature, weight):
    return search.OracleNodes(weight * (np.array(nodes.FEATURES) == feature))


def test_nodes_are_taken_in_the_order_of_their_scores():
    depths, _, _ = visited(ranking("depth", 1.0))
    assert depths[:5].tolist() == [0, 1, 2, 3, 4]
    depths, _, _ = visited(ranking("depth", -1.0))
    assert len(depths) > 10
    assert (np.diff(depths) >= 0).all()
    _, bounds, _ = visited(ranking("bound above the root's", -1.0))
    assert (np.diff(bounds) >= -1e-9).all()


def test_the_oracle_prefers_the_node_that_holds_the_best_solution():
    def child(number, column, up, depth):
        row = np.zeros(nodes.FIXED + 3)
        row[[nodes.NUMBER, nodes.COLUMN, nodes.BOUND, nodes.UP, nodes.DEPTH]] = number, column, up, up, depth
        return row

    tree = nodes._Tree()
    tree.made = [(0, child(2, 0, 0, 1)), (0, child(3, 0, 1, 1)), (1, child(4, 1, 0, 2)), (1, child(5, 1, 1, 2))]
    tree.solved, tree.best = [2, 3], [1.0, 1.0]  # The search went down first, and the solution lies up.
    shown = [1 + nodes.FEATURES.index(name) for name in ("depth", "is the up branch", "is a child", "is a sibling")]
    assert sorted(tree.pairs()[:, shown].tolist()) == [[-1, 0, -1, 1], [-1, 1, -1, 1], [0, 1, 0, 0]]


def test_the_learned_order_agrees_with_the_oracle_on_other_models():
    samples = [search.collect(search.OracleNodes, even_cover(seed), None, LEAN, nodes=100) for seed in range(8)]
    assert (np.vstack(samples[5:])[:, 1:] @ search.OracleNodes.fit(samples[:5]).weights > 0).mean() > 0.65


def test_uct_changes_the_order_and_not_the_optimum():
    (usual, _, plain), (depths, _, model) = visited(None), visited(search.UctNodes())
    assert depths[:8].tolist() != usual[:8].tolist()
    assert model.getObjVal() == approx(plain.getObjVal())


@pytest.mark.parametrize("wanted", [None, "fracdiving", "pscostdiving"])
def test_only_the_dive_that_is_predicted_to_succeed_runs(wanted):
    weights = np.zeros((len(primal.DIVES), len(primal.FEATURES)))
    weights[:, 0] = [1 if name == wanted else -1 for name in primal.DIVES]
    model = model_of(even_cover(10), {"separating": "off", "branching/pscost/priority": 10**6})
    search.PredictedDives(weights).optimize(model)
    calls = {name: primal._calls(primal._find(primal.address_of(model), name.encode())) for name in primal.DIVES}
    assert {name for name, count in calls.items() if count} == {wanted} - {None}


def test_each_dive_learns_where_it_succeeds():
    rng = np.random.default_rng(0)
    dives, features = rng.integers(0, 2, 4000), rng.normal(3, 2, (4000, len(primal.FEATURES)))
    features[:, 0] = 1
    succeeded = features[np.arange(4000), 4 + dives] > 4
    weights = search.PredictedDives.fit([np.column_stack([dives, succeeded, features])]).weights
    assert (((weights[dives] * features).sum(axis=1) > 0) == succeeded).mean() > 0.97


def test_collected_dives_both_succeed_and_fail():
    rows = np.vstack(
        [search.collect(search.PredictedDives, even_cover(seed), None, LEAN, nodes=40) for seed in range(3)]
    )
    assert 0 < rows[:, 1].mean() < 1
    assert len(set(rows[:, 0])) > 3


def test_cuts_are_ranked_as_the_look_ahead_ranks_them_and_raise_the_bound():
    samples = [search.collect(search.RankedCuts, even_cover(seed), None, CUTTING, nodes=1) for seed in range(7)]
    policy, unseen = search.RankedCuts.fit(samples[:5]), np.vstack(samples[5:])
    assert spearmanr(policy.trees.predict(unseen[:, 1:]), unseen[:, 0]).statistic > 0.5
    upside_down = replace(policy, trees=replace(policy.trees, value=1 - policy.trees.value), floor=1)
    once = LEAN | {"separating": "default", "separating/maxroundsroot": 1, "separating/maxcutsroot": 3}

    def bound(each):
        return sum(search.solve(Request(even_cover(seed), settings=once, nodes=1), each)[0].bound for seed in (5, 6, 7))

    assert bound(policy) > bound(upside_down)


@pytest.mark.parametrize("name", ["OracleNodes", "PredictedDives", "RankedCuts", "SemidefiniteCuts"])
def test_models_with_nothing_to_learn_from_are_refused(name):
    with pytest.raises(InputError, match=r"[Gg]ive"):
        getattr(search, name).train([even_cover(0).with_rows(np.arange(1))], 5)


def test_nodes_that_change_many_bounds_at_once_are_ranked():
    """SCIP branches on a special ordered set by fixing half of its members."""
    rng, model = np.random.default_rng(0), pyscipopt.Model()
    model.hideOutput()
    model.setPresolve(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
    model.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
    gains = rng.integers(1, 99, (3, 12))
    for row in gains:
        model.addConsSOS1([model.addVar(ub=1, obj=-int(gain)) for gain in row])
    assert ranking("up branches on the path", 1.0).optimize(model).calls > 1
    assert model.getObjVal() == approx(-gains.max(axis=1).sum())

"""The optimum against brute force, and against a plain big-M model on SciPy's solver."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import lightgbm
import numpy as np
import pytest
import xgboost
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array
from sklearn.ensemble import GradientBoostingClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

from seasoned import optimize, verify
from seasoned.embedding.direct import engine
from seasoned.embedding.direct.arguments import read_region
from seasoned.embedding.direct.goal import Goal
from seasoned.embedding.direct.relaxation import unit_bounds
from seasoned.embedding.direct.search import Incumbent
from seasoned.embedding.direct.tree_search import TreeSearch
from seasoned.embedding.direct.whole_steps import step_from
from seasoned.predictors import Input, Layer, Link, Network, Predictor, TreeEnsemble
from seasoned.solvers import Clock

SEEDS = st.integers(0, 10**6)
GRID = np.array(list(itertools.product(np.linspace(-1, 1, 201), repeat=2)))


def random_trees(rng, count, depth, cuts, levels, scores=1):
    """Full trees, each of whose splits takes a threshold from `cuts`, or some of a feature's categories."""
    splits = count * (2**depth - 1)
    feature = np.append(rng.integers(len(levels), size=splits), np.full(splits + count, -1))
    threshold = [0 if f < 0 else rng.integers(4) if levels[f] else rng.choice(cuts[f]) for f in feature]
    children = (count + 2 * np.arange(len(feature))[:, None] + [0, 1]) * (feature >= 0)[:, None]
    core = TreeEnsemble(
        len(levels),
        *(np.arange(count, dtype=np.int32), feature.astype(np.int32), np.array(threshold, float)),
        *(children.astype(np.int32), rng.normal(size=(len(feature), scores)), np.array(levels, np.int32)),
        rng.random((4, 3)) < 0.5,
    )
    return Predictor([Input(f"x{index}", [2, 5, 6][:size]) for index, size in enumerate(levels)], core)


def random_network(rng, levels, sizes, activation="relu", leak=0.0, scales=1.0):
    """Each layer reads all earlier ones."""
    layers, width = [], int(np.maximum(levels, 1).sum())
    for size in sizes:
        weights = rng.normal(size=(size, width)) / np.sqrt(width / 3)
        weights[:, : np.size(scales)] /= scales
        last = len(layers) == len(sizes) - 1
        layers.append(Layer(csr_array(weights), rng.normal(size=size) / 2, "identity" if last else activation, leak))
        width += size
    inputs = [Input(f"x{index}", [2, 5, 6][:size]) for index, size in enumerate(levels)]
    return Predictor(inputs, Network(np.array(levels, np.int32), layers))


def random_rows(rng, inside, scales):
    matrix = rng.normal(size=(rng.integers(3), len(inside))) / scales
    slack = rng.choice([0, 0.3, np.inf], (len(matrix), 1)) * [1, 1]
    slack[:, 1] = np.minimum(slack[:, 1], 0.3)
    return LinearConstraint(matrix, matrix @ inside - slack[:, 0], matrix @ inside + slack[:, 1])


def assert_sound(best, predict, rows, optimum, sign):
    assert best.status == "optimal"
    assert best.objective == approx(predict(best.x[None])[0], abs=1e-9)
    assert best.objective == approx(optimum, rel=2e-6, abs=2e-6)
    assert sign * best.bound >= sign * best.objective
    assert min(np.concatenate([*rows.residual(best.x), [0]])) >= -1e-8


@settings(max_examples=60)
@given(SEEDS, st.booleans())
def test_trees_with_integers_categories_thin_cells_and_extreme_sizes(seed, maximize):
    rng, sign, scales = np.random.default_rng(seed), 2 * maximize - 1, np.array([1e-6, 1e9, 1, 1])
    cuts = [np.array([-0.5, 0.2, 0.2 + 1e-12, 0.7]) * scale for scale in scales[:2]] + [[-1.5, 0, 0.5, 0.7]]
    predictor = random_trees(rng, 8, 3, cuts, [0, 0, 0, 3])
    rows = random_rows(rng, np.array([0.1, 0.3, 1, 5]) * scales, scales)
    box = Bounds([-1e-6, -1e9, -2, 2], [1e-6, 1e9, 2, 6])
    best = optimize(predictor, box, maximize, constraints=rows, integrality=[0, 0, 1, 0])

    spans = [list(itertools.pairwise([-scale, *each, scale])) for each, scale in zip(cuts, scales[:2], strict=False)]
    cells = np.array(list(itertools.product(*spans, [(n, n) for n in range(-2, 3)], [(n, n) for n in (2, 5, 6)])))
    values = predictor.predict(cells[:, :, 1])
    unit_rows = LinearConstraint(rows.A * scales, rows.lb, rows.ub)
    for cell in np.argsort(-sign * values):
        low, high = cells[cell].T / scales
        least, most = (np.where(side * unit_rows.A > 0, high, low) * unit_rows.A for side in (-1, 1))
        possible = (least.sum(axis=1) <= rows.ub + 1e-9).all() and (most.sum(axis=1) >= rows.lb - 1e-9).all()
        if possible and (not len(rows.A) or milp(np.zeros(4), constraints=unit_rows, bounds=(low, high)).success):
            break
    assert_sound(best, predictor.predict, rows, values[cell], sign)


@given(SEEDS, st.booleans(), st.integers(0, 3))
def test_the_chance_of_a_class_of_boosted_trees(seed, maximize, label):
    trees = random_trees(np.random.default_rng(seed), 6, 3, [np.arange(6)] * 3, [0, 0, 0], scores=4)
    predictor, rows = (
        Predictor(trees.inputs, trees.core, Link("softmax", 0.7), range(4), True),
        LinearConstraint([1, 1, 2], 5, 9),
    )
    best = optimize(predictor, (0, 6), maximize, constraints=rows, integrality=1, output=label)
    chances = predictor.predict_proba([x for x in itertools.product(range(7), repeat=3) if 5 <= sum(x) + x[2] <= 9])
    optimum = (max if maximize else min)(chances[:, label])
    assert_sound(best, lambda x: predictor.predict_proba(x)[:, label], rows, optimum, 2 * maximize - 1)


def by_big_m(network, rows, integrality, sign):
    """For inputs from -2 to 2. The columns are the inputs, the units, and a binary for each unit."""
    first, count, size = network.starts[0], network.starts[-2] - network.starts[0], 300
    weights = np.vstack(
        [
            np.pad(each.weights.toarray(), ((0, 0), (0, first + 2 * count - each.weights.shape[1])))
            for each in network.layers
        ]
    )
    bias, leak = np.concatenate([each.bias for each in network.layers]), network.layers[0].leak
    unit, active = (np.eye(count, first + 2 * count, start) for start in (first, first + count))
    z, b = weights[:-1], bias[:-1]
    constraints = [
        LinearConstraint(unit - z, lb=b),
        LinearConstraint(unit - leak * z, lb=leak * b),
        LinearConstraint(unit - z + size * active, ub=b + size),
        LinearConstraint(unit - leak * z - size * active, ub=leak * b),
        LinearConstraint(np.pad(rows.A, ((0, 0), (0, 2 * count))), rows.lb, rows.ub),
    ]
    upper = np.repeat([2, size, 1], [first, count, count])
    whole = [*integrality, *[0] * count, *[1] * count]
    bounds, options = (np.where(upper == 1, 0, -upper), upper), {"mip_rel_gap": 0}
    x = milp(-sign * weights[-1], constraints=constraints, bounds=bounds, integrality=whole, options=options).x
    return network.scores(x[None, :first])[0, 0]


@settings(max_examples=40)
@given(
    SEEDS, st.booleans(), st.sampled_from([(2, (9, 7, 1)), (3, (10, 8, 1)), (5, (5, 4, 1))]), st.sampled_from([0, 0.2])
)
@example(406, False, (3, (10, 8, 1)), 0)  # The only feasible point lies on two rows at once.
def test_relu_networks_with_integers_and_extreme_sizes(seed, maximize, shape, leak):
    (count, sizes), rng, sign = shape, np.random.default_rng(seed), 2 * maximize - 1
    integrality = (rng.random(count) < 0.3).astype(int)
    scales = np.where(integrality, 1, rng.choice([1e-6, 1, 1e9], count))
    plain, scaled = (
        random_network(np.random.default_rng(seed), [0] * count, sizes, leak=leak, scales=s) for s in (1.0, scales)
    )
    rows = random_rows(rng, np.ones(count), 1.0)
    own = LinearConstraint(rows.A / scales, rows.lb, rows.ub)
    best = optimize(scaled, Bounds(-2 * scales, 2 * scales), maximize, constraints=own, integrality=integrality)
    assert_sound(best, scaled.predict, own, by_big_m(plain.core, rows, integrality, sign), sign)
    assert (best.x == np.round(best.x))[integrality == 1].all()


@settings(max_examples=40)
@given(
    SEEDS,
    st.sampled_from(["relu", "sigmoid", "tanh", "square"]),
    st.sampled_from([(2, 1), (5, 4, 1), (5, 3)]),
    st.booleans(),
)
def test_no_point_of_a_fine_grid_beats_a_smooth_network_or_a_softmax(seed, activation, sizes, maximize):
    predictor, sign = random_network(np.random.default_rng(seed), [0, 0, 3], sizes, activation), 2 * maximize - 1
    if sizes[-1] > 1:
        predictor = Predictor(predictor.inputs, predictor.core, Link("softmax"), ["a", "b", "c"], True)
    best = optimize(predictor, ([-1, -1, 5], [1, 1, 6]), maximize, constraints=([1, 2, 0.1], None, 1), output=0)
    points = np.vstack([np.pad(GRID[::7], ((0, 0), (0, 1)), constant_values=label) for label in (5, 6)])
    values = predictor.outputs(predictor.scores([best.x, *points[points @ [1, 2, 0.1] <= 1]]))[:, 0]
    assert best.status == "optimal"
    assert best.objective == approx(values[0], rel=1e-9)
    assert sign * best.bound >= (sign * values).max()
    assert best.objective == approx(best.bound, rel=2e-6, abs=1e-6)


@given(SEEDS, st.sampled_from(["relu", "sigmoid", "tanh", "square"]))
def test_linear_bounds_hold_for_every_unit(seed, activation):
    network = random_network(np.random.default_rng(seed), [0, 0], (40, 3, 2), activation).core
    low, high = unit_bounds(network, -np.ones(2), np.ones(2))
    values = network.values(GRID[::50])
    sums = np.hstack([values[:, : layer.weights.shape[1]] @ layer.weights.T + layer.bias for layer in network.layers])
    assert (low <= sums + 1e-9).all() and (sums <= high + 1e-9).all()


def whole_numbers(count=400):
    rng = np.random.default_rng(0)
    x = rng.integers(8, size=(count, 3)).astype(float)
    return x, np.sin(x[:, 0] * x[:, 1] / 5) + x[:, 2] / 4 + rng.random(count) + 1


@pytest.mark.parametrize(
    ("model", "solver"),
    [
        (RandomForestRegressor(5, max_depth=4, random_state=0), "box search"),
        (xgboost.XGBRegressor(n_estimators=10, max_depth=3, objective="count:poisson"), "box search"),
        (lightgbm.LGBMRegressor(n_estimators=5, num_leaves=5, linear_tree=True, verbose=-1), "SCIP"),
        (LinearRegression(), "box search"),
        (GradientBoostingClassifier(n_estimators=3, max_depth=2, random_state=0), "box search"),
        (LogisticRegression(), "box search"),
    ],
    ids=lambda each: type(each).__name__,
)
@pytest.mark.parametrize("method", ["auto", "mip"])
@pytest.mark.parametrize("maximize", [True, False])
def test_the_frameworks_own_predict_agrees_over_all_whole_points(model, solver, method, maximize):
    (x, y), classifier = whole_numbers(), hasattr(model, "predict_proba")
    model.fit(x, np.digitize(y, [2, 3]) if classifier else y)
    predict = (lambda rows: model.predict_proba(rows)[:, 1]) if classifier else model.predict
    options = {"constraints": ([1, 2, 1], 4, 11), "integrality": 1, "output": 1 if classifier else None}
    best = optimize(model, (0, 7), maximize, method=method, **options)
    points = np.array([p for p in itertools.product(np.arange(8.0), repeat=3) if 4 <= p[0] + 2 * p[1] + p[2] <= 11])
    assert (best.status, best.solver) == ("optimal", solver if method == "auto" else "SCIP")
    assert best.objective == approx(predict(best.x[None])[0], rel=1e-6)
    assert best.objective == approx((max if maximize else min)(predict(points)), rel=2e-6, abs=1e-6)


def test_a_cell_of_one_float_is_found():
    predictor = random_trees(np.random.default_rng(0), 2, 1, [[1.0]], [0])
    predictor.core.threshold[1], predictor.core.value[2:, 0] = np.nextafter(1, 2), [0, 1, 1, 0]
    assert optimize(predictor, (0, 5)).x == [np.nextafter(1, 2)]


def test_the_least_float_above_zero_is_a_cell_too():
    predictor = random_trees(np.random.default_rng(0), 1, 1, [[0.0]], [0])
    predictor.core.value[1:, 0] = [0, 1]
    for method in ("box", "mip"):
        assert optimize(predictor, (0, 5e-324), method=method).objective == 1


@pytest.mark.parametrize("cut", [100.0, 100.84132749962873, 3.7, 1e6 / 3])
@pytest.mark.parametrize("floats", [1, 70])
def test_linear_leaves_on_a_range_of_a_few_floats_have_both_cells(cut, floats):
    core = random_trees(np.random.default_rng(0), 1, 1, [[cut]], [0]).core
    core = replace(core, value=np.array([[0.0], [0], [1]]) - cut, slopes=np.ones((3, 1, 1)))
    model, bounds = Predictor([Input("x")], core), (cut, cut + floats * np.spacing(cut))
    assert [optimize(model, bounds, maximize).objective for maximize in (False, True)] == approx([0, 1], abs=1e-6)


def hard(kind):
    rng = np.random.default_rng(0)
    if kind == "trees":
        return random_trees(rng, 300, 5, [np.linspace(-1, 1, 50)] * 14, [0] * 14)
    return random_network(rng, [0] * kind, (40, 40, 40, 1))


@pytest.mark.parametrize("kind", ["trees", 12, 30])
def test_the_bound_at_any_time_limit_is_above_all_that_is_found_later(kind, monkeypatch):
    monkeypatch.setattr(engine, "time", SimpleNamespace(monotonic=itertools.count().__next__))  # A second a look.
    results = [optimize(hard(kind), (-1, 1), time_limit=seconds) for seconds in (1, 20, 150)]
    assert [each.status for each in results] == ["feasible"] * 3
    assert min(each.bound for each in results) > max(each.objective for each in results)
    assert results[-1].bound < results[0].bound


def test_ctrl_c_returns_the_best_point_and_a_bound(monkeypatch):
    expand, nodes = TreeSearch.expand, itertools.count()

    def interrupted(*arguments):
        if next(nodes) == 20:
            raise KeyboardInterrupt
        return expand(*arguments)

    monkeypatch.setattr(TreeSearch, "expand", interrupted)
    best = optimize(hard("trees"), (-1, 1))
    assert best.interrupted and best.status == "feasible" and best.bound > best.objective


@pytest.mark.parametrize("kind", ["trees", "network"])
def test_the_mip_agrees_on_categories_and_on_outputs_of_size_1e_minus_6(kind):
    rng = np.random.default_rng(1)
    if kind == "trees":
        predictor = random_trees(rng, 6, 3, [np.linspace(-1, 1, 9)] * 2, [0, 0, 3])
        predictor.core.value[:] *= 1e-6
    else:
        predictor = random_network(rng, [0, 0, 3], (5, 4, 1))
        predictor.core.layers[-1].weights.data[:] *= 1e-6
        predictor.core.layers[-1].bias[:] = 0
    box, mip = (optimize(predictor, {"x0": (-1, 1), "x1": (-1, 1)}, method=method) for method in ("box", "mip"))
    assert (mip.status, mip.objective) == ("optimal", approx(box.objective, rel=1e-5, abs=0))


def test_a_row_that_rounds_just_past_a_bound_leaves_its_point():
    best = optimize(
        random_network(np.random.default_rng(0), [0], (2, 1)), (0.2, 0.2), constraints=([-3], None, -3 * 0.2)
    )
    assert (best.status, best.x) == ("optimal", [0.2])


def test_a_coefficient_of_1e_minus_9_counts_where_its_input_is_large():
    predictor = random_network(np.random.default_rng(0), [0, 0], (2, 1), scales=np.array([1e9, 1]))
    row = [1e-9, 1], 2.5, 2.5
    assert verify(predictor, ([0, 0], [2e9, 1]), constraints=row, at_most=1e3)
    best = optimize(predictor, ([0, 0], [None, 1]), constraints=row)
    assert best.objective >= predictor.predict([[1.5e9, 1], [2.5e9, 0]]).max() - 1e-6


def test_a_start_is_kept_if_it_is_feasible():
    model = hard(30)
    start = max(np.random.default_rng(0).uniform(-1, 1, (200, 30)), key=lambda x: model.predict([x])[0])
    assert optimize(model, (-1, 1), start=start, time_limit=1e-6).objective >= model.predict([start])[0] - 1e-12
    assert optimize(model, (-1, 1), constraints=([1] * 30, 20, None), start=start, time_limit=1e-6).x.sum() >= 19.999


def test_steps_on_whole_numbers_mend_the_rows_and_end_where_no_pair_gains():
    model = random_network(np.random.default_rng(0), [0] * 6, (8, 1), "tanh")
    best = Incumbent(model, read_region(model, (0, 4), ([1] * 6, 9, 9), 1), Goal.of(model, None, True), 0)
    step_from(np.zeros(6), best, Clock(), 100)
    near = best.x + (np.eye(6)[:, None] - np.eye(6)).reshape(-1, 6)
    assert best.x.sum() == 9
    assert best.value == approx(model.predict(near[((near >= 0) & (near <= 4)).all(axis=1)]).max())


@pytest.mark.parametrize("side", [0, 1])
def test_linear_leaves_reach_their_optimum_at_a_threshold(side):
    core = random_trees(np.random.default_rng(0), 1, 1, [[100.37639551]], [0]).core
    slopes, peaks = np.array([0.0, 3, -3]), np.array([0, 1 - side, side])
    core = replace(core, value=(peaks - slopes * core.threshold[0])[:, None], slopes=slopes[:, None, None])
    predictor = Predictor([Input("x")], core)
    assert optimize(predictor, (100, 101)).objective == approx(1, abs=1e-9)
    assert verify(predictor, (100, 101), at_most=1 - 4e-6).status == "refuted"

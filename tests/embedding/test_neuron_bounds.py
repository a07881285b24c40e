"""Bounds on neurons hold at every sampled point, and each method is at least as tight as the one before."""

import numpy as np
import pytest
from hosts import Arrays, Highs, Scip
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.sparse import csr_array

from seasoned import Predictor
from seasoned.embedding import scip_neurons
from seasoned.embedding.bounds import METHODS
from seasoned.embedding.neurons import neurons_of, propagate
from seasoned.predictors import Input, Layer, Network


def random_network(seed, activations, width=5, skips=True):
    random, layers, count = np.random.default_rng(seed), [], 2
    for activation in (*activations, "identity"):
        size = 1 if activation == "identity" else width
        weights = random.normal(size=(size, count)) * (np.arange(count) >= count - (width + 2 * skips))
        leak = 0.1 * (activation == "leaky")
        layers.append(
            Layer(csr_array(weights), random.normal(size=size) / 2, activation.replace("leaky", "relu"), leak)
        )
        count += size
    return Predictor([Input("a"), Input("b")], Network(np.zeros(2, np.int32), layers))


def sampled(network, count=2000):
    """The columns and every unit before its activation, at points of the box from -1 to 1."""
    values = network.values(np.random.default_rng(0).uniform(-1.2, 1.2, (count, 2)).clip(-1, 1))
    sums = [values[:, : layer.weights.shape[1]] @ layer.weights.T + layer.bias for layer in network.layers]
    return np.hstack([values[:, :2], *sums])


def bounds_of(model, method, **options):
    user = Arrays()
    _, layers = (
        user.embed(model, [user.variable(-1, 1), user.variable(-1, 1)], tighten=method, **options).rows[0].network
    )
    return layers.low, layers.high


@pytest.mark.parametrize("activations", [("relu", "leaky", "relu"), ("tanh", "sigmoid"), ("sigmoid", "square")])
def test_each_method_is_valid_and_no_looser_than_the_last(activations):
    model = random_network(1, activations)
    values, widths = sampled(model.core), []
    for method in METHODS:
        low, high = bounds_of(model, method)
        assert (low - 1e-9 <= values).all() and (values <= high + 1e-9).all()
        widths.append((high - low).sum())
    assert widths[0] > widths[1] > widths[2]
    if "relu" in activations:
        assert widths[2] > widths[3] > widths[4] == approx(np.ptp(values, axis=0).sum(), rel=0.02)


@settings(max_examples=60)
@given(
    st.integers(0, 1000),
    st.lists(st.sampled_from(["relu", "leaky", "sigmoid", "tanh", "square"]), min_size=1, max_size=3),
    st.floats(0, 0.99),
)
def test_propagation_keeps_every_point_that_meets_the_bounds(seed, activations, share):
    network = random_network(seed, activations).core
    values = sampled(network, 300)
    low, high = np.full((2, values.shape[1]), [[-1e6], [1e6]])
    low[:2], high[:2], low[-1] = -1, 1, np.quantile(values[:, -1], share, method="lower") - 1e-9
    high[3] = max(values[values[:, -1].argmax(), 3] + 1e-9, 0)
    kept = values[((low <= values) & (values <= high)).all(axis=1)]
    assert propagate(neurons_of(network), low, high, np.arange(2, len(low)), 10) or not len(kept)
    assert (low - 1e-7 <= kept).all() and (kept <= high + 1e-7).all()


def test_a_bound_on_the_output_flows_back_to_the_inputs():
    model, user = random_network(2, ["relu"]), Arrays()
    values = sampled(model.core)
    x, wanted = [user.variable(-1, 1), user.variable(-1, 1)], np.quantile(values[:, -1], 0.97)
    _, layers = user.embed(model, x, outputs=[user.variable(wanted, None)]).rows[0].network
    kept = values[values[:, -1] >= wanted]
    assert (layers.low <= kept + 1e-9).all() and (kept - 1e-9 <= layers.high).all()
    assert (layers.high - layers.low)[:2].prod() < 3


def test_stable_neurons_get_no_binary():
    model, counts = random_network(3, ["relu", "relu"]), []
    for reach in (1, 1e-4):
        user = Arrays()
        counts.append(user.embed(model, [user.variable(0, reach), user.variable(0, reach)]).model.integer.sum())
    assert counts[0] > counts[1] == 0


@pytest.mark.parametrize("seed", range(4))
def test_scip_with_the_propagator_at_every_node_agrees_with_highs(seed, monkeypatch):
    monkeypatch.setattr(scip_neurons, "LONGEST_REST", 0)
    results, run = [], scip_neurons._Watch.run
    monkeypatch.setattr(scip_neurons._Watch, "run", lambda watch: results.append(run(watch)) or results[-1])
    model, found = random_network(seed, ["relu", "leaky"], width=8), []
    for user in (Scip(), Highs()):
        embedding = user.embed(model, [user.variable(-1, 1), user.variable(-1, 1)], tighten="intervals")
        user.solve(embedding.outputs[0], maximize=seed % 2)
        found.append(user.value(embedding.outputs[0]))
    assert found[0] == approx(found[1], rel=1e-4)
    assert set(results) - {scip_neurons.SCIP_RESULT.DIDNOTFIND}


@pytest.mark.parametrize("seed", range(12))
def test_neurons_that_only_the_outputs_bound_makes_stable_are_held_to_their_side(seed):
    model = random_network(seed, ["relu", "relu"], width=3)
    wanted, found = np.quantile(sampled(model.core)[:, -1], 0.9) - 1e-3, []
    for method in ("intervals", "lp"):
        user = Highs()
        x, output = [user.variable(-1, 1), user.variable(-1, 1)], user.variable(wanted, None)
        user.embed(model, x, outputs=[output], tighten=method)
        user.solve(x[0] - x[1], maximize=seed % 2)
        assert model.predict([user.model.vals(x)])[0] == approx(user.value(output), abs=1e-6)
        found.append(user.value(x[0] - x[1]))
    assert found[0] == approx(found[1], abs=1e-3)

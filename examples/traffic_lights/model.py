"""A model of a city's delay that learns from few runs, because similar junctions share what is learned of each."""

import itertools

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from seasoned.predictors import Input, Layer, Network, Predictor

# All three are in the logarithm of the delay, so 0.1 is about 10%.
LIGHT, NEAR, FAR = 0.1, 0.05, 0.025  # The usual effect of a light; of a link or two neighbours; of two lights farther.
TRAFFIC_STEP = 0.3  # Cars in a step. Roads that differ by less behave alike.
BOLDNESS = 0.7  # The share of its own doubt by which a drawn model differs from the likeliest.


def states_of(city):
    """A junction has no light, one with its own timing, or one that follows a link."""
    return {
        light: ["none", "own", *(link for link, (follower, _) in city.links.items() if follower == light)]
        for light in city.lights
    }


def effects_of(city):
    """Each effect needs two decisions to be 1, or one decision twice. It has a kind, a usual size and a junction."""
    junctions = dict(zip(city.lights, city.junctions, strict=True))
    for light, junction in junctions.items():
        yield (light, light), "light", LIGHT, junction
    for link, (follower, _) in city.links.items():
        yield (link, link), link.partition("_")[0], NEAR, junctions[follower]
    for pair in itertools.combinations(junctions, 2):
        down, across = np.subtract(junctions[pair[1]], junctions[pair[0]])
        if not (down and across):
            size = NEAR if down + across == 1 else FAR
            yield pair, f"{'street' if down else 'avenue'} {size}", size, junctions[pair[1]]


class DelayModel:
    """Bayesian linear regression on the effects. Those of one kind are likely to be alike where the traffic is."""

    def __init__(self, city, seed):
        pairs, kinds, sizes, junctions = zip(*effects_of(city), strict=True)
        self.states, self.rng = states_of(city), np.random.default_rng(seed)
        # A network reads a column for each state of each junction. An effect counts the decisions that it needs.
        columns = [(light, state) for light, states in self.states.items() for state in states]
        made = [() if state == "none" else (light, state) for light, state in columns]
        self.needs = np.array([[(one in each) + (other in each) for each in made] for one, other in pairs], float)
        traffic = np.array([(city.demand[0, row], city.demand[1, column]) for row, column in junctions]) / TRAFFIC_STEP
        alike = np.equal.outer(kinds, kinds) * np.exp(-cdist(traffic, traffic, "sqeuclidean") / 2)
        self.prior = np.linalg.cholesky(np.outer(sizes, sizes) * (alike + np.eye(len(pairs)) / 4))

    def fit(self, runs, log_delays):
        """One of the models that fit the runs, drawn at random (Thompson sampling), so that doubtful plans get run."""
        plans, first = np.unique(pd.get_dummies(runs).to_numpy(float), axis=0, return_index=True)
        values = log_delays.to_numpy()[first]
        noise = 0.01 + 0.15 * (values - values.min())  # Only the good plans have to be fitted closely.
        features = (plans @ self.needs.T == 2) @ self.prior
        drawn = BOLDNESS * self.rng.normal(size=len(self.prior))
        misfit = values - values.mean() - features @ drawn - BOLDNESS * self.rng.normal(0, noise)
        shares = np.linalg.solve(features @ features.T + 1 + np.diag(noise**2), misfit)
        return self.network(self.prior @ (drawn + features.T @ shares), values.mean() + shares.sum(), plans)

    def network(self, effects, constant, plans):
        """A ReLU for each effect. One more for each plan that was run adds 1 there alone, so that none is run twice."""
        weights, bias = np.vstack([self.needs, plans]), np.r_[-np.ones(len(effects)), 1 - plans.sum(axis=1)]
        total = np.r_[np.zeros(plans.shape[1]), effects, np.ones(len(plans))]
        layers = [Layer(csr_array(weights), bias, "relu"), Layer(csr_array([total]), np.array([constant]))]
        levels = np.array([len(states) for states in self.states.values()], np.int32)
        return Predictor([Input(*each) for each in self.states.items()], Network(levels, layers))

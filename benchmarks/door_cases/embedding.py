"""Trained models: reading them, embedding them, and optimizing over them."""

from pathlib import Path

import numpy as np
from scipy.sparse import csr_array

import seasoned
from door_cases import Call, door
from seasoned.predictors import Input, Layer, Network, Predictor

BUDGET = 1


def booster(trees: int, inputs: int = 4) -> object:
    import lightgbm

    rng = np.random.default_rng(trees)
    x = rng.random((1000, inputs))
    rows = lightgbm.Dataset(x, np.sin(6 * x[:, 0]) * x[:, 1] + x.sum(axis=1) + rng.normal(size=1000) / 10)
    return lightgbm.train({"num_leaves": 16, "learning_rate": 3 / (trees + 10), "verbose": -1}, rows, trees)


def network(*sizes: int) -> Predictor:
    """Dense layers of ReLUs, from the inputs to the scores."""
    rng, layers = np.random.default_rng(sum(sizes)), []
    for depth, size in enumerate(sizes[1:]):
        weights = np.pad(rng.normal(size=(size, sizes[depth])), ((0, 0), (sum(sizes[:depth]), 0))) / sizes[depth] ** 0.5
        activation = "relu" if depth < len(sizes) - 2 else "identity"
        layers.append(Layer(csr_array(weights), rng.normal(size=size) / 3, activation))
    return Predictor([Input(f"x{place}") for place in range(sizes[0])], Network(np.zeros(sizes[0], np.int32), layers))


def highs_with(*shape: int) -> tuple:
    import highspy

    model = highspy.Highs()
    model.silent()
    return model, np.reshape(model.addVariables(int(np.prod(shape)), ub=1), shape)


@door("as_predictor (a LightGBM file)", "trees", 10, 200)
def read_trees(size: int, folder: Path) -> Call:
    booster(size).save_model(folder / "model.txt")
    return lambda: seasoned.as_predictor(folder / "model.txt")


@door("as_predictor (PyTorch, 256 units)", "inputs", 10, 784)
def read_module(size: int, folder: Path) -> Call:
    from torch import nn

    module = nn.Sequential(nn.Linear(size, 256), nn.ReLU(), nn.Linear(256, 10))
    return lambda: seasoned.as_predictor(module)


@door("Predictor.save and load", "trees", 10, 200)
def save_and_load(size: int, folder: Path) -> Call:
    predictor = seasoned.as_predictor(booster(size))
    return lambda: (predictor.save(folder / "model"), seasoned.load(folder / "model"))


@door("Predictor.predict (100 trees)", "rows", 1, 10_000)
def predict_by_trees(size: int, folder: Path) -> Call:
    predictor, rows = seasoned.as_predictor(booster(100)), np.random.default_rng(size).random((size, 4))
    return lambda: predictor.predict(rows)


@door("Predictor.predict (ReLU 2 x 64)", "rows", 1, 10_000)
def predict_by_network(size: int, folder: Path) -> Call:
    predictor, rows = network(10, 64, 64, 1), np.random.default_rng(size).random((size, 10))
    return lambda: predictor.predict(rows)


@door("embed (trees)", "trees", 10, 200)
def embed_trees(size: int, folder: Path) -> Call:
    (model, x), trees = highs_with(4), booster(size)
    return lambda: seasoned.embed(model, trees, x)


@door("embed (a network of two layers)", "units a layer", 4, 20, growth="two LPs a unit, up to a limit on work")
def embed_network(size: int, folder: Path) -> Call:
    (model, x), predictor = highs_with(8), network(8, size, size, 1)
    return lambda: seasoned.embed(model, predictor, x)


@door("embed (a call for each row, in PySCIPOpt)", "calls", 2, 20)
def embed_in_a_loop(size: int, folder: Path) -> Call:
    import pyscipopt

    model, trees = pyscipopt.Model(), seasoned.as_predictor(booster(5))
    rows = model.addMatrixVar((size, 4), ub=1)
    return lambda: [seasoned.embed(model, trees, row) for row in rows]


@door("Embedding.verified_point", "rows", 1, 20)
def verified_point(size: int, folder: Path) -> Call:
    model, x = highs_with(size, 4)
    embedding = seasoned.embed(model, network(4, 2, 1), x)
    model.maximize(embedding.outputs.sum())
    return embedding.verified_point


@door("optimize (trees)", "trees", 10, 100, growth="a search")
def optimize_trees(size: int, folder: Path) -> Call:
    trees = booster(size)
    return lambda: seasoned.optimize(trees, (0, 1), constraints=([1, 1, 1, 1], None, 2))


@door("optimize (a network of two layers)", "units a layer", 4, 12, growth="a search")
def optimize_network(size: int, folder: Path) -> Call:
    predictor = network(4, size, size, 1)
    return lambda: seasoned.optimize(predictor, (0, 1), constraints=([1, 1, 1, 1], None, 2))


@door("verify (the nearest misread point)", "inputs", 8, 64, growth="a search")
def verify(size: int, folder: Path) -> Call:
    predictor, point = network(size, 12, 4), np.random.default_rng(size).random(size)
    return lambda: seasoned.verify(predictor, (0, 1), nearest=point)


@door("improve", "trees", 5, 100, growth=f"within a limit of {BUDGET} s")
def improve(size: int, folder: Path) -> Call:
    model, x = highs_with(8)
    embedding = seasoned.embed(model, booster(size, 8), x)
    model.addConstr(x.sum() <= 4)
    model.setObjective(-embedding.outputs[0])
    return lambda: seasoned.improve(model, embedding, time_limit=BUDGET)

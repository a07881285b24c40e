"""Small random predictors from each framework, each with a region and the framework's own `predict`."""

import itertools
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
import onnxruntime
import skl2onnx
import torch
import xgboost
from scipy.sparse import csr_array
from scipy.special import expit
from sklearn import ensemble, linear_model, neural_network, preprocessing, tree
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline

import seasoned
from seasoned.predictors import Input, Layer, Network, Predictor, TreeEnsemble

ROWS, LEVELS = 40, 4
warnings.simplefilter("ignore")


@dataclass
class Data:
    x: np.ndarray
    y: np.ndarray  # Numbers above zero, or classes.
    whole: np.ndarray
    coded: list[int]  # Whole inputs that a model may read as categories.
    classes: int


@dataclass
class Fitted:
    predictor: Predictor
    outputs: Callable[[np.ndarray], np.ndarray]  # By the framework: a column for each value or class.


def random_data(random: np.random.Generator, whole_only: bool) -> Data:
    columns = {
        "whole": lambda: random.integers(0, 7, ROWS) + random.choice([0, -3, 1000]),
        "coded": lambda: np.arange(ROWS)[random.permutation(ROWS)] % LEVELS,
        "real": lambda: random.uniform(-1, 2, ROWS) * random.choice([1, 1, 1e-6, 1e3, 1e9]),
        "offset": lambda: random.uniform(100, 101, ROWS),
        "rounded": lambda: np.round(random.integers(-4, 9, ROWS) * random.choice([0.1, 0.25, 125_000]), 2),
    }
    kinds = random.choice(list(columns)[: 2 if whole_only else None], random.integers(1, 4))
    x = np.column_stack([columns[kind]() for kind in kinds]).astype(float)
    y = np.sin((x - x.mean(axis=0)) / x.std(axis=0) @ random.normal(size=(len(kinds), 3))).sum(axis=1)
    y += random.normal(size=ROWS) / 4
    classes = int(random.choice([0, 0, 0, 2, 3]))
    y = y.argsort().argsort() * classes // ROWS if classes else (y - y.min() + 0.1) * random.choice([1, 1, 1e-3, 1e4])
    return Data(x, y, np.isin(kinds, ["whole", "coded"]), np.flatnonzero(kinds == "coded").tolist(), classes)


def _fitted(model: Any, data: Data, *, named: bool = False, **options: Any) -> Fitted:
    model.fit(data.x, data.y, **options)
    categories = {f"x{column}": range(LEVELS) for column in data.coded} if named else None
    outputs = model.predict_proba if data.classes else lambda rows: model.predict(rows)[:, None]
    return Fitted(seasoned.as_predictor(model, categories=categories), outputs)


def _of(module: Any, name: str, data: Data, **settings: Any) -> Any:
    return getattr(module, name + ("Classifier" if data.classes else "Regressor"))(random_state=0, **settings)


def _scaled(random: np.random.Generator, data: Data, model: Any) -> Any:
    steps = getattr(preprocessing, random.choice(["StandardScaler", "MinMaxScaler", "RobustScaler"]))()
    if data.coded:
        steps = make_column_transformer((preprocessing.OneHotEncoder(sparse_output=False), data.coded), remainder=steps)
    return make_pipeline(steps, model)


def _some_trees(random: np.random.Generator, data: Data) -> Any:
    name = random.choice(["DecisionTree", "RandomForest", "ExtraTrees", "GradientBoosting"])
    if name == "DecisionTree":
        return _of(tree, name, data, max_depth=4)
    return _of(ensemble, name, data, n_estimators=3, max_depth=int(random.integers(2, 4)))


def _some_network(random: np.random.Generator, data: Data) -> Any:
    activation = random.choice(["relu", "relu", "relu", "relu", "tanh", "logistic"])
    sizes = random.integers(2, 5, random.integers(1, 3)).tolist() if activation == "relu" else [2]
    settings = {"activation": activation, "max_iter": 5, "learning_rate_init": 0.1}
    return _of(neural_network, "MLP", data, hidden_layer_sizes=sizes, **settings)


def sklearn_trees(random: np.random.Generator, data: Data) -> Fitted:
    if random.random() < 0.15:
        settings = {
            "max_iter": 3,
            "max_leaf_nodes": 4,
            "min_samples_leaf": 2,
            "categorical_features": data.coded or None,
        }
        return _fitted(_of(ensemble, "HistGradientBoosting", data, **settings), data)
    model = _some_trees(random, data)
    return _fitted(_scaled(random, data, model) if random.random() < 0.3 else model, data)


def sklearn_networks(random: np.random.Generator, data: Data) -> Fitted:
    if random.random() < 0.2:
        model = linear_model.LogisticRegression() if data.classes else linear_model.Ridge()
    else:
        model = _some_network(random, data)
    return _fitted(_scaled(random, data, model), data)


def lightgbm_trees(random: np.random.Generator, data: Data) -> Fitted:
    unusual = [
        {},
        {},
        {"boosting_type": "dart"},
        {"linear_tree": True},
        {} if data.classes else {"objective": "poisson"},
    ]
    small = {"n_estimators": 3, "num_leaves": 4, "min_child_samples": 2, "min_data_per_group": 2, "min_data_in_bin": 1}
    model = _of(lightgbm, "LGBM", data, learning_rate=0.5, n_jobs=1, verbose=-1, **small, **random.choice(unusual))
    return _fitted(model, data, named=True, categorical_feature=data.coded)


def xgboost_trees(random: np.random.Generator, data: Data) -> Fitted:
    unusual = [{}, {}, {"tree_method": "approx"}, {} if data.classes else {"objective": "reg:gamma"}]
    types = ["c" if column in data.coded else "q" for column in range(data.x.shape[1])]
    small = {"n_estimators": 3, "max_depth": 2, "min_child_weight": 0, "n_jobs": 1, "enable_categorical": True}
    return _fitted(_of(xgboost, "XGB", data, feature_types=types, **small, **random.choice(unusual)), data, named=True)


def onnx_models(random: np.random.Generator, data: Data) -> Fitted:
    model = _some_trees(random, data) if random.random() < 0.6 else _some_network(random, data)
    model = make_pipeline(preprocessing.StandardScaler(), model).fit(data.x, data.y)
    graph = skl2onnx.to_onnx(model, data.x[:1].astype(np.float32), options={"zipmap": False} if data.classes else None)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = 1, 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), settings)
    return Fitted(seasoned.as_predictor(graph), lambda rows: session.run(None, {"X": rows.astype(np.float32)})[-1])


def torch_networks(random: np.random.Generator, data: Data) -> Fitted:
    nn, count, kind = torch.nn, data.x.shape[1], random.choice([torch.float32, torch.float64])
    torch.manual_seed(random.integers(2**31))
    middle = [
        [nn.ReLU(), nn.Linear(4, 3), nn.ReLU(), nn.Linear(3, 2)],
        [nn.LeakyReLU(0.2), nn.Linear(4, 2), nn.LeakyReLU(0.2)],
        [nn.Unflatten(1, (1, 4)), nn.Conv1d(1, 1, 2, padding=1), nn.ReLU(), nn.MaxPool1d(2), nn.Flatten()],
        [nn.Linear(4, 2), nn.Tanh()],
    ][random.choice(4, p=[0.3, 0.3, 0.3, 0.1])]
    end = [nn.Linear(2, data.classes or 2), *[nn.Softmax(-1)] * bool(data.classes)]
    norm = nn.BatchNorm1d(count, eps=1e-30)
    norm.running_mean, norm.running_var = torch.tensor(data.x.mean(axis=0)), torch.tensor(data.x.var(axis=0) / 9)
    module = nn.Sequential(norm, nn.Linear(count, 4), *middle, *end).to(kind).eval().requires_grad_(False)
    return Fitted(seasoned.as_predictor(module), lambda rows: module(torch.tensor(rows, dtype=kind)).numpy())


def _inputs(data: Data) -> tuple[list[Input], np.ndarray]:
    levels = np.array([LEVELS * (column in data.coded) for column in range(data.x.shape[1])], np.int32)
    return [Input(f"x{column}", list(range(count))) for column, count in enumerate(levels)], levels


def array_trees(random: np.random.Generator, data: Data) -> Fitted:
    """Three full trees of depth 2, whose thresholds are values of the data or lie a hair beside them."""
    (inputs, levels), subsets = _inputs(data), random.random((3, LEVELS)) < 0.5
    feature = np.append(random.integers(len(levels), size=9), np.full(12, -1)).astype(np.int32)
    threshold = data.x[random.integers(4, size=21), feature] * (1 + random.choice([0, 0, 0, 1e-15, 1e-9, -1e-7], 21))
    threshold = np.where(levels[feature] > 0, random.integers(3, size=21), threshold)
    children = ((3 + 2 * np.arange(21)[:, None] + [0, 1]) * (feature >= 0)[:, None]).astype(np.int32)
    value = np.round(random.normal(size=(21, 2)), random.choice([0, 9]))

    def walk(node: int, rows: np.ndarray) -> np.ndarray:
        if feature[node] < 0:
            return value[node]
        x = rows[:, feature[node]]
        left = subsets[int(threshold[node]), x.astype(int)] if levels[feature[node]] else x <= threshold[node]
        return np.where(left[:, None], *(walk(child, rows) for child in children[node]))

    core = TreeEnsemble(len(levels), np.arange(3, dtype=np.int32), feature, threshold, children, value, levels, subsets)
    return Fitted(Predictor(inputs, core), lambda rows: sum(walk(root, rows) for root in range(3)))


def array_networks(random: np.random.Generator, data: Data) -> Fitted:
    """Two layers, of which the second and the scores also read the inputs."""
    curves = {"relu": lambda z: np.maximum(z, 0), "sigmoid": expit, "square": np.square, "identity": lambda z: z}
    (inputs, levels), first = _inputs(data), random.choice(["relu", "sigmoid", "square"], p=[0.8, 0.1, 0.1])

    def columns(rows: np.ndarray) -> np.ndarray:
        return (
            np.hstack([x[:, None] == range(n) if n else x[:, None] for x, n in zip(rows.T, levels, strict=True)]) + 0.0
        )

    def forward(values: np.ndarray, layer: Layer) -> np.ndarray:
        return np.hstack([values, curves[layer.activation](values @ layer.weights.toarray().T + layer.bias)])

    layers, values = [], columns(data.x)
    for activation, size in ((first, 3 if first == "relu" else 1), ("relu", 3), ("identity", 1)):
        spread = values.std(axis=0)
        weights = random.normal(size=(size, len(spread))) / np.where(spread > 1e-9, 2 * spread, 1)
        layers.append(
            Layer(csr_array(weights), random.normal(size=size) / 2 - weights @ values.mean(axis=0), activation)
        )
        values = forward(values, layers[-1])

    def outputs(rows: np.ndarray) -> np.ndarray:
        return forward(forward(forward(columns(rows), layers[0]), layers[1]), layers[2])[:, -1:]

    return Fitted(Predictor(inputs, Network(levels, layers)), outputs)


MAKERS = {
    "scikit-learn trees": sklearn_trees,
    "scikit-learn networks": sklearn_networks,
    "LightGBM": lightgbm_trees,
    "XGBoost": xgboost_trees,
    "ONNX": onnx_models,
    "PyTorch": torch_networks,
    "Trees as arrays": array_trees,
    "Networks as arrays": array_networks,
}


@dataclass
class Region:
    """A box, and one row `least <= factors @ x <= most`. A box's side may be a single value."""

    lower: np.ndarray
    upper: np.ndarray
    whole: np.ndarray
    factors: np.ndarray
    least: float
    most: float
    size: np.ndarray  # Of each input in the data.

    def holds(self, points: np.ndarray, slack: float) -> np.ndarray:
        """`slack` is a share of the size of the terms."""
        room = slack * np.maximum(np.maximum(-self.lower, self.upper), self.size)
        inside = (points >= self.lower - room) & (points <= self.upper + room) & (~self.whole | (points % 1 == 0))
        sums, spare = points @ self.factors, np.abs(self.factors) @ room
        return inside.all(axis=1) & (sums >= self.least - spare) & (sums <= self.most + spare)


def thresholds(predictor: Predictor, column: int) -> np.ndarray:
    core = predictor.core
    if isinstance(core, Network) or core.levels[column]:
        return np.zeros(0)
    return np.unique(core.threshold[(core.feature == column) & np.isfinite(core.threshold)])


def random_region(random: np.random.Generator, data: Data, predictor: Predictor) -> Region:
    """Bounds lie at the data's ends, at its values, on thresholds or just beside them. So does a row's limit."""
    lower, upper, size = data.x.min(axis=0), data.x.max(axis=0), np.ptp(data.x, axis=0)
    for column in range(len(size)):
        cuts = thresholds(predictor, column)
        near = [] if data.whole[column] else [*cuts, *np.nextafter(cuts, np.inf), *(cuts + 1e-7 * size[column])]
        ends, style = random.choice([*data.x[:6, column], *near], 2), random.random()
        if style < 0.4:
            lower[column], upper[column] = np.sort(ends) if style < 0.25 else ends[[0, 0]]
    factors = random.integers(-3, 4, len(size)) / np.where(data.whole, 1, 10 ** np.round(np.log10(size)))
    point = random.uniform(lower, upper)
    level = factors @ np.where(data.whole, np.round(point), point)
    least, most = level + np.array([(-np.inf, np.inf), (-np.inf, 0), (0, np.inf), (-1, 1), (0, 0)][random.integers(5)])
    return Region(lower, upper, data.whole, factors, float(least), float(most), size)


def brute_force_points(region: Region, predictor: Predictor, insets: np.ndarray) -> np.ndarray:
    """Every whole point, and on the other axes the corners of every cell of trees, or a grid for a network.

    With them come the points at which the lines between those meet the row. So each cell of trees that has a feasible
    point has one of these. `insets` keep them so far from each input's thresholds.
    """
    axes, free = [], np.flatnonzero(~region.whole & (region.lower < region.upper))
    for column, (low, high) in enumerate(zip(region.lower, region.upper, strict=True)):
        cuts, away = thresholds(predictor, column), 2 * insets[column]
        grid = np.linspace(low, high, [0, 201, 31, 11][len(free)] if isinstance(predictor.core, Network) else 2)
        axis = np.unique([low, high, *grid, *(cuts - away), *np.nextafter(cuts + away, np.inf)])
        axes.append(np.arange(low, high + 1) if region.whole[column] else axis[(axis >= low) & (axis <= high)])
    found = [corners := np.array(list(itertools.product(*axes)))]
    for column, limit in itertools.product(free[region.factors[free] != 0], {region.least, region.most}):
        if np.isfinite(limit):
            found.append(corners.copy())
            found[-1][:, column] += (limit - corners @ region.factors) / region.factors[column]
    points = np.vstack(found)
    kept = region.holds(points, 1e-15) & (points >= region.lower).all(axis=1) & (points <= region.upper).all(axis=1)
    for column in free[insets[free] > 0]:
        kept &= (np.abs(points[:, column, None] - thresholds(predictor, column)) > insets[column]).all(axis=1)
    return points[kept]

"""Imports XGBoost's boosters, from the JSON in which it saves them."""

from __future__ import annotations

import json
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors.importers.assembly import Tree, assemble
from seasoned.predictors.importers.frame import Column, Frame, at_most
from seasoned.predictors.importers.graph import Graph
from seasoned.predictors.links import Link
from seasoned.predictors.network import Network
from seasoned.predictors.predictor import Predictor
from seasoned.predictors.trees import TreeEnsemble

LINKS: dict[str, Any] = {
    **dict.fromkeys(["reg:squarederror", "reg:squaredlogerror", "reg:pseudohubererror", "reg:linear"], "identity"),
    **dict.fromkeys(["reg:absoluteerror", "reg:quantileerror", "binary:logitraw", "binary:hinge"], "identity"),
    **dict.fromkeys(["rank:pairwise", "rank:ndcg", "rank:map"], "identity"),
    **dict.fromkeys(["count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"], "exp"),
    **dict.fromkeys(["reg:logistic", "binary:logistic"], "sigmoid"),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], "softmax"),
}


def convert(model: Any, frame: Frame) -> Predictor:
    """A booster, with all its trees, or its scikit-learn wrapper, which stops at the best iteration."""
    wrapped = hasattr(model, "get_booster")
    if wrapped and model.missing is not None and not np.isnan(model.missing):
        raise InputError(f"This XGBoost model treats {model.missing} as missing. Fit it without `missing`.")
    saved = json.loads((model.get_booster() if wrapped else model).save_raw("json"))
    if wrapped:
        role = "classifier" if hasattr(model, "predict_proba") else "regressor"
        saved["learner"]["attributes"]["scikit_learn"] = json.dumps({"_estimator_type": role})
    else:
        saved["learner"]["attributes"].pop("scikit_learn", None)
    return from_json(saved, frame)


def from_json(saved: dict[str, Any], frame: Frame) -> Predictor:
    """A file predicts as the object did that saved it."""
    learner = saved["learner"]
    sizes, objective, attributes = learner["learner_model_param"], learner["objective"]["name"], learner["attributes"]
    if objective not in LINKS:
        raise InputError(f"XGBoost's objective {objective} is not supported. Use one of {', '.join(LINKS)}.")
    link, count = (
        Link(LINKS[objective]),
        at_most(max(int(sizes["num_class"]), int(sizes.get("num_target", 1))), "outputs"),
    )
    base = np.broadcast_to(_rounded(json.loads(sizes["base_score"])), count)
    base = base if link.function == "softmax" else link.inverse(base)
    frame = frame.reading(int(sizes["num_feature"]), learner.get("feature_names") or None)
    booster, role = learner["gradient_booster"], json.loads(attributes.get("scikit_learn", "{}")).get("_estimator_type")
    core: Network | TreeEnsemble
    if booster["name"] == "gblinear":
        graph, weights = Graph(frame), _rounded(booster["model"]["weights"]).reshape(-1, count)
        bias = weights[-1] + base[0]  # The linear booster starts every score from the first base.
        core = graph.network(graph.linear([graph.start()], weights[:-1].T, bias))
    else:
        model = booster.get("gbtree", booster)["model"]
        end = None
        if "scikit_learn" in attributes and "best_iteration" in attributes:
            rounds, width = int(attributes["best_iteration"]) + 1, int(model["gbtree_model_param"]["num_parallel_tree"])
            end = model["iteration_indptr"][rounds] if "iteration_indptr" in model else rounds * count * width
        if not all(0 <= score < count for score in model["tree_info"]):
            raise ValueError("a tree belongs to an output that does not exist")
        shares = booster.get("weight_drop") or model.get("weight_drop") or [1] * len(model["trees"])
        trees = [_tree(*each) for each in zip(model["trees"], model["tree_info"], shares, strict=True)][:end]
        frame = _with_categories(frame, trees, learner.get("feature_types", []), model.get("cats", {}).get("enc"))
        if frame.sparse:
            tables = {at: frame.table(column) for at, column in enumerate(frame.columns) if frame.categories(column)}
            trees = [_zeros_missing(*each, tables) for each in zip(trees, model["trees"], strict=False)]
        core = assemble([*trees, Tree.constant(base)], frame, float32=True)
    predictor = Predictor(frame.inputs, core, link, float32=True)
    binary = count == 1 and (role == "classifier" if role else objective.startswith("binary"))
    if binary and role and link.function != "sigmoid" and objective != "binary:hinge":
        raise InputError(f"An XGBClassifier with {objective} reads its scores as chances. Use binary:logistic.")
    if link.function == "softmax" or binary:
        return replace(predictor, classes=list(range(max(count, 2))), has_probabilities=link.function != "identity")
    if objective == "binary:hinge":
        raise InputError("XGBoost's binary:hinge is supported only in a classifier of one target. Fit one.")
    return predictor


def _rounded(numbers: Any) -> np.ndarray:
    """The float32 numbers that these decimals stand for."""
    return np.array(numbers, np.float32).astype(float)


def _tree(tree: dict[str, Any], score: int, share: float) -> Tree:
    left, right = np.array(tree["left_children"], int), np.array(tree["right_children"], int)
    leaf, numbers = left < 0, _rounded(tree["split_conditions"])
    value, width = numbers[:, None], int(tree["tree_param"]["size_leaf_vector"])
    if "leaf_weights" in tree:
        value = _rounded(tree["leaf_weights"]).reshape(-1, width)[right * leaf]
    elif width > 1:
        value = _rounded(tree["base_weights"]).reshape(-1, width)
    sets = zip(*(tree.get(f"categories_{key}", []) for key in ("nodes", "segments", "sizes")), strict=True)
    listed = {node: tree["categories"][start : start + size] for node, start, size in sets if not leaf[node]}
    for node in listed:  # Listed categories go right.
        left[node], right[node] = right[node], left[node]
    column, strict = np.where(leaf, -1, np.array(tree["split_indices"], int)), np.nextafter(numbers, -np.inf)
    return Tree(column, strict, left, right, share * value, score, listed)


def _zeros_missing(tree: Tree, saved: dict[str, Any], tables: dict[int, np.ndarray]) -> Tree:
    """What a sparse matrix leaves out is missing to XGBoost, and goes each split's default way."""
    left, listed = np.array(saved["default_left"], bool), {}
    for node in [*tree.listed, *np.flatnonzero((tree.column >= 0) & (left != (tree.threshold >= 0))).tolist()]:
        if node in tree.listed or (table := tables.get(tree.column[node])) is None:
            raise InputError(
                "This pipeline gives XGBoost a sparse matrix, in which it treats a number that is 0 as missing. "
                "Fit it with OneHotEncoder(sparse_output=False)."
            )
        listed[node] = table[np.where(table == 0, left[node], _rounded(table) <= tree.threshold[node])]
    return replace(tree, listed=listed)


def _with_categories(frame: Frame, trees: list[Tree], types: list[str], encodings: list[Any] | None) -> Frame:
    columns = list(frame.columns)
    largest = {index: 0 for index, kind in enumerate(types) if kind == "c"}
    for tree in trees:
        for node, codes in tree.listed.items():
            largest[tree.column[node]] = max([largest.get(tree.column[node], 0), *codes])
    for index, code in largest.items():
        labels = _labels(encodings[index], frame, columns[index]) if encodings else []
        if not labels and any(isinstance(label, str) for label in frame.categories(columns[index])):
            labels = [] if columns[index].steps else list(frame.categories(columns[index]))
        if labels:
            columns[index] = frame.encoded(columns[index], labels, range(len(labels)))
        frame.make_categorical(columns[index], range(code + 1))
    return frame.over(columns)


def _labels(encoding: dict[str, Any], frame: Frame, column: Column) -> list[Any]:
    """The labels that a table's column had, in the order of their codes."""
    values = encoding["values"]
    if "offsets" not in encoding:
        return values
    if min(values, default=0) >= 0:
        return [bytes(values[start:end]).decode() for start, end in pairwise(encoding["offsets"])]
    if not frame.categories(column):  # It counts characters and stores bytes, so it cuts the labels in wrong places.
        raise InputError(
            f"XGBoost garbles the categories of {frame.inputs[column.source].name}, which are not all ASCII. "
            "Name them in the order of their codes: as_predictor(model, categories={column: labels})."
        )
    return []

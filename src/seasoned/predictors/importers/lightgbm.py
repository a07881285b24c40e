"""Imports LightGBM's boosted trees, from the text in which it saves them."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors.importers.assembly import Tree, assemble, set_bits
from seasoned.predictors.importers.frame import Frame, at_most, plain
from seasoned.predictors.links import Link
from seasoned.predictors.predictor import Predictor
from seasoned.predictors.trees import TreeEnsemble

ZERO = float(np.float32(1e-35))  # It reads any number this near to zero as zero.
MOST_CODES = 1024  # Up to here, categories are taken to be all the numbers from 0, and beyond, those that it lists.
SPLIT_KEYS = ("split_feature", "left_child", "right_child")
LINKS: dict[str, Any] = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile", "mape"], "identity"),
    **dict.fromkeys(["custom", "lambdarank", "rank_xendcg"], "identity"),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], "exp"),
    **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], "sigmoid"),
    "cross_entropy_lambda": "softplus",
    "multiclass": "softmax",
}


def from_booster(booster: Any) -> TreeEnsemble:
    """The trees alone."""
    core = convert(booster, Frame()).core
    assert isinstance(core, TreeEnsemble)
    return core


def convert(model: Any, frame: Frame) -> Predictor:
    """A booster or its scikit-learn wrapper, up to its best iteration if it stopped early."""
    predictor = from_text(getattr(model, "booster_", model).model_to_string(), frame)
    if not hasattr(model, "classes_"):
        return predictor if not hasattr(model, "booster_") else replace(predictor, classes=(), has_probabilities=False)
    if predictor.link.function not in ("sigmoid", "softmax") and not callable(model.objective):
        raise InputError(f"An LGBMClassifier with {model.objective} reads its scores as chances. Use binary.")
    return replace(predictor, classes=plain(model.classes_), has_probabilities=predictor.link.function != "identity")


def from_text(text: str, frame: Frame) -> Predictor:
    body, end, tail = text.partition("\nend of trees")
    if not end:
        raise ValueError("it ends before its last tree")
    header, *blocks = [dict(line.partition("=")[::2] for line in part.splitlines()) for part in body.split("\nTree=")]
    objective, *options = header.get("objective", "custom").split()
    if objective not in LINKS:
        raise InputError(f"LightGBM's objective {objective} is not supported. Use one of {', '.join(LINKS)}.")
    scale = next((float(option.removeprefix("sigmoid:")) for option in options if option.startswith("sigmoid:")), 1.0)
    link = Link("signed_square" if "sqrt" in options else LINKS[objective], scale)

    names, count = header["feature_names"].split(), int(header["num_tree_per_iteration"])
    if len(header.get("tree_sizes", "").split()) not in (0, len(blocks)) or len(blocks) % count:
        raise ValueError("it has lost or gained a tree")
    frame = frame.reading(len(names), None if names[0] == "Column_0" else names)
    frame = _with_categories(frame, header["feature_infos"].split(), tail)
    share = count / len(blocks) if "average_output" in header else 1.0
    trees = [_tree(block, index % count, share, len(names)) for index, block in enumerate(blocks)]
    classes = list(range(max(count, 2))) if objective in ("binary", "multiclass", "multiclassova") else []
    return Predictor(frame.inputs, assemble(trees, frame), link, classes, bool(classes))


def _with_categories(frame: Frame, infos: Sequence[str], tail: str) -> Frame:
    columns = list(frame.columns)
    marked = {index for index, info in enumerate(infos) if info[0] != "[" and info != "none"}
    if (found := re.search(r"^pandas_categorical:(.*)", tail, re.MULTILINE)) and (lists := json.loads(found[1])):
        # It keeps the labels of a table's categorical columns, but not which columns those were.
        if setting := re.search(r"^\[categorical_feature: ([\d,]+)\]", tail, re.MULTILINE):
            marked |= set(map(int, setting[1].split(",")))
        given = {index for index, column in enumerate(columns) if frame.categories(column)}
        tabled = next((places for places in (marked, marked | given, given) if len(places) == len(lists)), None)
        if tabled is None:
            raise InputError(
                f"LightGBM does not record which columns had the categories {lists}. "
                "Name them: as_predictor(model, categories={column: labels})."
            )
        for index, labels in zip(sorted(tabled), lists, strict=True):
            columns[index] = frame.encoded(columns[index], labels, range(len(labels)))
    for index in marked:
        codes = sorted(int(code) for code in infos[index].split(":") if code.isdigit()) or [0]
        frame.make_categorical(columns[index], range(codes[-1] + 1) if codes[-1] < MOST_CODES else codes)
    return frame.over(columns)


def _tree(block: dict[str, str], score: int, share: float, width: int) -> Tree:
    def numbers(key: str, kind: type = int) -> np.ndarray:
        return np.array(block.get(key, "").split(), kind)

    kinds, threshold, count = numbers("decision_type"), numbers("threshold", float), int(block["num_leaves"])
    if len(numbers("leaf_value", float)) != count or any(len(numbers(key)) != count - 1 for key in SPLIT_KEYS):
        raise ValueError("a tree has lost or gained a node")
    categorical, linear = kinds & 1 > 0, block.get("is_linear") == "1"
    if ((kinds >> 2 == 1) & ~categorical & ((kinds & 2 > 0) != (threshold >= 0))).any():
        raise InputError("This LightGBM model treats zero as missing. Fit it with zero_as_missing=False.")
    listed = {}
    if categorical.any():
        sets = np.split(numbers("cat_threshold", np.uint32), numbers("cat_boundaries")[1:])
        listed = {node: set_bits(sets[int(threshold[node])]) for node in np.flatnonzero(categorical).tolist()}
    threshold = np.where(np.abs(threshold) > ZERO, threshold, np.where(threshold < 0, np.nextafter(-ZERO, -1), ZERO))
    at_most(2 * count * width * linear, "numbers in one array")
    slopes = np.zeros((2 * count - 1, width)) if linear else None
    if slopes is not None:
        leaves = np.repeat(np.arange(count - 1, 2 * count - 1), numbers("num_features"))
        slopes[leaves, numbers("leaf_features")] = share * numbers("leaf_coeff", float)
    # Splits come first, then leaves, which it numbers from -1 down.
    table = np.zeros((3, 2 * count - 1), int) - 1
    table[:, : count - 1] = [numbers(key) for key in SPLIT_KEYS]
    left, right = np.where(table[1:] < 0, count - 2 - table[1:], table[1:])
    value = np.concatenate([np.zeros(count - 1), numbers("leaf_const" if linear else "leaf_value", float)])
    threshold = np.concatenate([threshold, np.zeros(count)])
    return Tree(table[0], threshold, left, right, share * value[:, None], score, listed, slopes)

"""Imports both generations of ONNX's tree operators."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import onnx

from seasoned.errors import InputError
from seasoned.predictors.importers.assembly import Tree, assemble
from seasoned.predictors.importers.frame import Column, Frame, at_most
from seasoned.predictors.links import Link
from seasoned.predictors.predictor import Predictor

# The newer operator numbers these, in this order.
MODES = ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ", "MEMBER"]
AGGREGATES = ["AVERAGE", "SUM", "MIN", "MAX"]
TRANSFORMS = ["NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"]
LINKS = {"NONE": Link(), "SOFTMAX": Link("softmax"), "LOGISTIC": Link("sigmoid")}


def unsupported(name: str) -> InputError:
    return InputError(f"ONNX's {name} is not supported where this graph uses it. docs/predictors.md lists what is.")


def attributes(node: Any) -> dict[str, Any]:
    def plain(value: Any) -> Any:
        if isinstance(value, list):
            return [plain(each) for each in value]
        if isinstance(value, onnx.TensorProto):
            return onnx.numpy_helper.to_array(value).tolist()
        return value.decode() if isinstance(value, bytes) else value

    return {
        each.name.removesuffix("_as_tensor"): plain(onnx.helper.get_attribute_value(each)) for each in node.attribute
    }


def class_labels(settings: dict[str, Any]) -> list[Any]:
    return settings.get("classlabels_strings") or settings.get("classlabels_int64s") or []


def convert(nodes: Sequence[Any], constants: dict[str, Any], frame: Frame, single: bool) -> Predictor:
    """A chain of nodes with one tree operator in it."""
    predictor, number = None, np.float32 if single else np.float64
    for node in nodes:
        name, settings = node.op_type, attributes(node)
        if predictor is None and name.startswith("TreeEnsemble"):
            predictor = _ensemble(settings, frame, number is np.float32)
        elif predictor is None and name == "Scaler":
            shifts, scales = (np.broadcast_to(settings[key], len(frame.columns)) for key in ("offset", "scale"))
            steps = [
                partial(_scaled, number(shift), number(scale)) for shift, scale in zip(shifts, scales, strict=True)
            ]
            frame, number = frame.over(map(Column.then, frame.columns, steps)), np.float32
        elif name == "Cast" and settings["to"] == onnx.TensorProto.FLOAT:
            number = np.float32
        elif name not in ("Identity", "ZipMap") and not (name == "Mul" and np.all(constants.get(node.input[1]) == 1)):
            raise unsupported(name)
    assert predictor is not None
    return predictor


def _scaled(shift: Any, scale: Any, values: Any) -> Any:
    return ((values.astype(shift.dtype) - shift) * scale).astype(np.float32)


def _ensemble(settings: dict[str, Any], frame: Frame, single: bool) -> Predictor:
    newer, classes = "tree_roots" in settings, class_labels(settings)
    transform, aggregate = settings.get("post_transform", "NONE"), settings.get("aggregate_function", "SUM")
    transform = TRANSFORMS[transform] if isinstance(transform, int) else transform
    aggregate = AGGREGATES[aggregate] if isinstance(aggregate, int) else aggregate
    if transform not in LINKS or aggregate not in ("SUM", "AVERAGE"):
        raise unsupported(f"tree ensemble with {aggregate} and {transform}")
    count = at_most(len(classes) or settings["n_targets"], "outputs")
    roots, splits, leaves = (_newer if newer else _older)(settings, count)
    base, chances = np.array(settings.get("base_values") or [0.0]), bool(classes)
    if len(classes) == 2 and len(set(settings["class_ids"])) == 1:
        # The one score is that of the second class, whichever it names, and a probability if no weight is below zero.
        chances = transform != "NONE" or min(settings["class_weights"]) >= 0
        factors = np.array([-1, 1] if chances and transform != "LOGISTIC" else [1])
        leaves = {key: value.sum() * factors for key, value in leaves.items()}
        base, count = base[-1] * factors + (factors < 0) * (transform == "NONE"), len(factors)
    elif classes and transform == "NONE":
        chances = not base.any() and min(settings["class_weights"]) >= 0
    share = 1 / len(roots) if aggregate == "AVERAGE" else 1.0
    trees = [_tree(root, splits, leaves, share, count) for root in roots]
    members: dict[int, set[float]] = defaultdict(set)
    for tree in trees:
        for node, values in tree.listed.items():
            members[tree.column[node]].update(values)
    for index, values in members.items():
        if not all(value.is_integer() and 0 <= value < 1 << 16 for value in values):
            raise unsupported("test for equality with a number that is no category's code")
        frame.make_categorical(frame.columns[index], range(int(max(values)) + 1))
    core = assemble([*trees, Tree.constant(np.broadcast_to(base, count))], frame, float32=single)
    return Predictor(frame.inputs, core, LINKS[transform], classes, chances, float32=True)


def _older(settings: dict[str, Any], count: int) -> tuple[list[Any], dict[Any, Any], dict[Any, Any]]:
    """The roots; each split's mode, column, threshold and children; and each leaf's scores."""
    keys = ["treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids"]
    roots: dict[int, Any] = {}
    splits, leaves = {}, {}
    for tree, node, mode, column, value, yes, no in zip(*(settings[f"nodes_{key}"] for key in keys), strict=True):
        roots.setdefault(tree, (tree, node))
        if mode == "LEAF":
            leaves[tree, node] = np.zeros(count)
        else:
            splits[tree, node] = mode.removeprefix("BRANCH_"), column, [value], (tree, yes), (tree, no)
    prefix = "class" if "class_ids" in settings else "target"
    keys = ["treeids", "nodeids", "ids", "weights"]
    for tree, node, score, weight in zip(*(settings[f"{prefix}_{key}"] for key in keys), strict=True):
        leaves[tree, node][score] += weight
    return list(roots.values()), splits, leaves


def _newer(settings: dict[str, Any], count: int) -> tuple[list[Any], dict[Any, Any], dict[Any, Any]]:
    keys = ["modes", "featureids", "splits", "trueleafs", "truenodeids", "falseleafs", "falsenodeids"]
    members, splits = iter(settings.get("membership_values", [])), {}
    for node, row in enumerate(zip(*(settings[f"nodes_{key}"] for key in keys), strict=True)):
        values = list(takewhile(np.isfinite, members)) if MODES[row[0]] == "MEMBER" else [row[2]]
        splits[0, node] = MODES[row[0]], row[1], values, row[3:5], row[5:]
    weights = enumerate(zip(settings["leaf_targetids"], settings["leaf_weights"], strict=True))
    leaves = {(1, leaf): weight * (np.arange(count) == score) for leaf, (score, weight) in weights}
    return [(0, root) for root in settings["tree_roots"]], splits, leaves


def _tree(root: Any, splits: dict[Any, Any], leaves: dict[Any, Any], share: float, count: int) -> Tree:
    nodes, rows, listed = [root], [], {}
    for place, node in enumerate(nodes):  # Grows while it is walked.
        if node not in splits:
            rows.append((-1, 0.0, 0, 0, share * leaves[node]))
            continue
        if place > 2 * len(splits):
            raise ValueError("a tree runs in a circle")
        mode, column, values, yes, no = splits[node]
        if MODES.index(mode) >= MODES.index("EQ"):
            listed[place] = values
        threshold = np.nextafter(values[0], -np.inf) if mode in ("LT", "GTE") else values[0]
        rows.append((column, threshold, len(nodes), len(nodes) + 1, np.zeros(count)))
        nodes += [no, yes] if mode in ("GTE", "GT", "NEQ") else [yes, no]
    column, threshold, left, right, value = map(np.array, zip(*rows, strict=True))
    return Tree(column, threshold, left, right, value, listed=listed)

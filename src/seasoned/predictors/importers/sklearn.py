"""Imports scikit-learn's estimators."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors.importers import imported
from seasoned.predictors.importers.assembly import Tree, assemble, set_bits, side_by_side
from seasoned.predictors.importers.frame import Frame, plain
from seasoned.predictors.importers.graph import Graph
from seasoned.predictors.importers.sklearn_steps import reading, transformed
from seasoned.predictors.links import Link
from seasoned.predictors.predictor import Predictor

LINKS = {
    "IdentityLink": Link(),
    "LogLink": Link("exp"),
    "LogitLink": Link("sigmoid"),
    "HalfLogitLink": Link("sigmoid", 2.0),
    "MultinomialLogit": Link("softmax"),
}
ACTIVATIONS: dict[str, Any] = {"logistic": "sigmoid"}


def convert(model: Any, frame: Frame) -> Predictor:
    name = type(model).__name__
    if name == "Pipeline":
        return imported(model[-1], transformed(frame, model[:-1]))
    if hasattr(model, "best_estimator_"):
        return imported(model.best_estimator_, frame)
    importer = IMPORTERS.get(name.removesuffix("Regressor").removesuffix("Classifier"))
    if type(model).__module__.startswith("sklearn.linear_model") and name not in ("RANSACRegressor", "SGDOneClassSVM"):
        importer = _linear
    if importer is None:
        raise InputError(
            f"scikit-learn's {name} is not supported. "
            "Use a linear model, a linear SVM, a tree, a forest, gradient boosting or an MLP."
        )
    predictor = importer(model, reading(frame, model))
    if not hasattr(model, "classes_") or _has_many_targets(model):
        return predictor
    if len(model.classes_) < 2:
        raise InputError(f"This {name} was fitted on one class only. Fit it on two or more.")
    return replace(predictor, classes=plain(model.classes_))


def _has_many_targets(model: Any) -> bool:
    """Such a classifier is imported as the chances of all its targets' classes, with no class of its own."""
    labels = getattr(model, "_label_binarizer", None)
    return isinstance(model.classes_, list) or getattr(labels, "y_type_", "").startswith("multilabel")


def _linear(model: Any, frame: Frame) -> Predictor:
    name, count = type(model).__name__, len(getattr(model, "classes_", ()))
    if getattr(model, "kernel", "linear") != "linear" or (hasattr(model, "kernel") and count > 2):
        raise InputError(f"This {name} has a kernel that is not linear, or votes between pairs. Use Linear{name[-3:]}.")
    weights = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
    link = LINKS[type(model._base_loss.link).__name__] if hasattr(model, "_base_loss") else Link()
    logistic = name.startswith("LogisticRegression")
    if count == 2 and (logistic or getattr(model, "loss", "") == "log_loss"):
        link = Link("sigmoid", 2.0 if getattr(model, "multi_class", "") == "multinomial" else 1.0)
    elif logistic and model.solver != "liblinear" and getattr(model, "multi_class", "") != "ovr":
        link = Link("softmax")
    graph = Graph(frame)
    scores = graph.linear([graph.start()], np.atleast_2d(weights), np.ravel(model.intercept_))
    return Predictor(frame.inputs, graph.network(scores), link, has_probabilities=bool(count) and link != Link())


def _perceptron(model: Any, frame: Frame) -> Predictor:
    graph = Graph(frame)
    tensor = graph.start()
    for depth, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        if depth:
            tensor = graph.activate(tensor, ACTIVATIONS.get(model.activation, model.activation))
        tensor = graph.linear([tensor], weights.T, bias)
    link = Link(ACTIVATIONS.get(model.out_activation_, model.out_activation_))
    return Predictor(frame.inputs, graph.network(tensor), link, has_probabilities=hasattr(model, "classes_"))


def _tree(model: Any, share: float, score: int = 0) -> Tree:
    tree = model.tree_
    value = np.hstack([tree.value[:, target, :count] for target, count in enumerate(tree.n_classes)])
    return Tree(tree.feature, tree.threshold, tree.children_left, tree.children_right, share * value, score)


def _forest(model: Any, frame: Frame) -> Predictor:
    members = getattr(model, "estimators_", [model])
    core = assemble([_tree(member, 1 / len(members)) for member in members], frame, float32=True)
    return Predictor(frame.inputs, core, has_probabilities=hasattr(model, "classes_"))


def _boosted(model: Any, frame: Frame, trees: list[Tree], *, float32: bool) -> Predictor:
    core, link = assemble(trees, frame, float32=float32), LINKS[type(model._loss.link).__name__]
    return Predictor(frame.inputs, core, link, has_probabilities=hasattr(model, "classes_"))


def _boosting(model: Any, frame: Frame) -> Predictor:
    if model.init not in (None, "zero"):
        raise InputError(f"Gradient boosting that starts from {model.init!r} is not supported. Fit it without `init`.")
    trees = [_tree(tree, model.learning_rate, score) for stage in model.estimators_ for score, tree in enumerate(stage)]
    base = model._raw_predict_init(np.zeros((1, model.n_features_in_)))
    return _boosted(model, frame, [*trees, Tree.constant(base)], float32=True)


def _histogram_boosting(model: Any, frame: Frame) -> Predictor:
    if model._preprocessor is not None:  # It codes the categorical columns, and moves them first.
        coded, others = (frame.over(np.array(frame.columns)[model.is_categorical_ == kind]) for kind in (True, False))
        coded = transformed(coded, model._preprocessor.named_transformers_["encoder"])
        frame = frame.over([*coded.columns, *others.columns])
    trees = [Tree.constant(model._baseline_prediction)]
    for stage in model._predictors:
        for score, tree in enumerate(stage):
            nodes, sets = tree.nodes, tree.raw_left_cat_bitsets
            listed = {
                int(at): set_bits(sets[nodes["bitset_idx"][at]]) for at in np.flatnonzero(nodes["is_categorical"])
            }
            column, value = np.where(nodes["is_leaf"], -1, nodes["feature_idx"]), nodes["value"][:, None]
            left, right = nodes["left"].astype(int), nodes["right"].astype(int)
            trees.append(Tree(column, nodes["num_threshold"], left, right, value, score, listed))
    return _boosted(model, frame, trees, float32=False)


def _one_for_each_target(model: Any, frame: Frame) -> Predictor:
    if hasattr(model, "classes_"):
        raise InputError("MultiOutputClassifier is not supported. Use each of its estimators_ on its own.")
    parts = [imported(member, frame) for member in model.estimators_]
    cores: list[Any] = [part.core for part in parts]
    if hasattr(cores[0], "roots"):
        return replace(parts[0], core=side_by_side(cores))
    graph = Graph(frame)
    return replace(parts[0], core=graph.network(graph.joined([graph.replay(core) for core in cores])))


IMPORTERS: dict[str, Callable[[Any, Frame], Predictor]] = {
    **dict.fromkeys(["LinearSVC", "LinearSVR", "SVC", "SVR", "NuSVC", "NuSVR"], _linear),
    **dict.fromkeys(["DecisionTree", "ExtraTree", "RandomForest", "ExtraTrees"], _forest),
    "GradientBoosting": _boosting,
    "HistGradientBoosting": _histogram_boosting,
    "MLP": _perceptron,
    "MultiOutput": _one_for_each_target,
}

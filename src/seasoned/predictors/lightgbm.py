"""Imports LightGBM's boosted trees."""

from __future__ import annotations

from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors.trees import TreeEnsemble


def from_booster(booster: Any) -> TreeEnsemble:
    """The raw score of a booster with one output, for samples with no missing values."""
    model = booster.dump_model()
    if model["num_tree_per_iteration"] != 1 or model["average_output"]:
        raise InputError("This LightGBM model has several outputs, or averages its trees. Fit a plain booster.")
    nodes = [tree["tree_structure"] for tree in model["tree_info"]]
    roots, children = np.arange(len(nodes), dtype=np.int32), []
    for node in nodes:  # Grows while it is walked, which numbers children after their parents.
        if node.get("decision_type", "<=") != "<=" or node.get("missing_type") == "Zero" or "leaf_coeff" in node:
            raise InputError("This LightGBM model has categories, linear leaves or zero as missing. Fit it without.")
        split = "split_feature" in node
        children.append((len(nodes), len(nodes) + 1) if split else (0, 0))
        nodes.extend([node["left_child"], node["right_child"]] if split else [])
    return TreeEnsemble(
        num_features=model["max_feature_idx"] + 1,
        roots=roots,
        feature=np.array([node.get("split_feature", -1) for node in nodes], np.int32),
        threshold=np.array([node.get("threshold", 0) for node in nodes], float),
        children=np.array(children, np.int32).reshape(-1, 2),
        value=np.array([node.get("leaf_value", 0) for node in nodes], float),
    )

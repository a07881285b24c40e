"""Finds the importer for a trained model."""

from __future__ import annotations

from typing import Any

from seasoned.predictors.predictor import Predictor, load_predictor


def as_predictor(source: Any) -> Predictor:
    """A trained model, or the path of a saved one, as arrays."""
    return source if isinstance(source, Predictor) else load_predictor(source)

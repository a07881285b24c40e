"""Trained models as arrays, so that using one needs no machine-learning framework."""

from seasoned.predictors.trees import TreeEnsemble

__all__ = ["TreeEnsemble"]

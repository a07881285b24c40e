"""Trained models as arrays, so that using one needs no machine-learning framework."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seasoned.predictors.trees import TreeEnsemble

if TYPE_CHECKING:
    from seasoned.predictors.links import Link
    from seasoned.predictors.network import Layer, Network
    from seasoned.predictors.predictor import Input, Predictor, load_predictor
    from seasoned.predictors.sources import as_predictor

__all__ = ["Input", "Layer", "Link", "Network", "Predictor", "TreeEnsemble", "as_predictor", "load_predictor"]


def __getattr__(name: str) -> Any:
    # A playbook needs only the trees, and the rest would cost each solve the import of SciPy.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = {"Link": "links", "Layer": "network", "Network": "network", "as_predictor": "sources"}
    return getattr(import_module(f"{__name__}.{home.get(name, 'predictor')}"), name)

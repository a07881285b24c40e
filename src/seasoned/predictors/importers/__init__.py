"""One importer for each framework, and the parts that they share. A framework is imported only when it is met."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from seasoned.errors import InputError

if TYPE_CHECKING:
    from seasoned.predictors.importers.frame import Frame
    from seasoned.predictors.predictor import Predictor


def imported(model: Any, frame: Frame) -> Predictor:
    """The predictor that applies the model to the columns of the frame."""
    # A subclass may predict in its own way. A PyTorch module is read by running it, so there that does no harm.
    homes = [kind.__module__.partition(".")[0] for kind in type(model).__mro__]
    framework = "torch" if "torch" in homes else homes[0]
    if framework not in ("sklearn", "lightgbm", "xgboost", "torch", "onnx"):
        raise InputError(
            f"A {type(model).__name__} is not a model that Seasoned can read. Give one of scikit-learn, LightGBM, "
            "XGBoost or PyTorch, or export it to ONNX."
        )
    if not getattr(model, "__sklearn_is_fitted__", lambda: True)():
        raise InputError(f"This {type(model).__name__} is not fitted. Call its fit first.")
    return import_module(f"{__name__}.{framework}").convert(model, frame)

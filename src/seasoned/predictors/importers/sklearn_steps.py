"""Folds scikit-learn's scalers, encoders and column selections into a frame."""

from __future__ import annotations

from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.predictors.importers.frame import Column, Frame


def reading(frame: Frame, step: Any) -> Frame:
    if not hasattr(step, "n_features_in_"):
        raise InputError(f"This {type(step).__name__} is not fitted. Call its fit first.")
    return frame.reading(step.n_features_in_, getattr(step, "feature_names_in_", None))


def transformed(frame: Frame, step: Any) -> Frame:
    """The columns that come out of a step, when those of the frame go in."""
    name = type(step).__name__ if type(step).__module__.startswith("sklearn.") else None
    if step in (None, "passthrough") or (name == "FunctionTransformer" and step.func is None):
        return reading(frame, step) if hasattr(step, "n_features_in_") else frame
    if name == "Pipeline":
        for _, each in step.steps:
            frame = transformed(frame, each)
        return frame
    frame = reading(frame, step) if hasattr(step, "n_features_in_") or name else frame
    if name == "ColumnTransformer":
        columns = [column for part in step.transformers_ for column in _part(frame, step, *part[:2])]
        return replace(frame, columns=columns, sparse=step.sparse_output_)
    if name in ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder"):
        return replace(frame, columns=_encoded(frame, step), sparse=getattr(step, "sparse_output", False))
    if name and hasattr(step, "get_support"):
        return frame.over(frame.columns[index] for index in step.get_support(indices=True))
    if name == "SimpleImputer" and not step.add_indicator and step.missing_values != step.missing_values:
        # No input is ever missing, so it only drops the columns that it saw no value in.
        return frame.over(column for column, fill in zip(frame.columns, step.statistics_, strict=True) if fill == fill)
    for operation, constants in _arithmetic(name, step):
        if constants is not None:
            steps = [partial(_apply, operation, float(constant)) for constant in constants]
            frame = frame.over(map(Column.then, frame.columns, steps))
    return frame


def _apply(operation: np.ufunc, constant: float, values: Any) -> Any:
    return operation(values, constant)


def _arithmetic(name: str | None, step: Any) -> list[tuple[np.ufunc, Any]]:
    """What a scaler does, in its own order, so that each rounding falls as it does there."""
    if name == "StandardScaler":
        return [(np.subtract, step.mean_ if step.with_mean else None), (np.divide, step.scale_)]
    if name == "RobustScaler":
        return [(np.subtract, step.center_), (np.divide, step.scale_)]
    if name == "MinMaxScaler" and not step.clip:
        return [(np.multiply, step.scale_), (np.add, step.min_)]
    if name == "MaxAbsScaler" and not getattr(step, "clip", False):
        return [(np.divide, step.scale_)]
    raise InputError(
        f"The step {step!r} is not supported. Use scalers that do not clip, one-hot, ordinal and target encoders, "
        "feature selectors and ColumnTransformer, or apply the step to the data and fit on the result."
    )


def _part(frame: Frame, whole: Any, name: str, step: Any) -> list[Column]:
    columns = [frame.columns[index] for index in whole._transformer_to_input_indices[name]]
    if step == "drop" or not columns:
        return []
    weight = float((whole.transformer_weights or {}).get(name, 1))
    columns = list(transformed(frame.over(columns), step).columns)
    return columns if weight == 1 else [column.then(partial(_apply, np.multiply, weight)) for column in columns]


def _encoded(frame: Frame, encoder: Any) -> list[Column]:
    """Ask the encoder itself what each category becomes, which covers dropped and infrequent ones."""
    quiet = copy(encoder)  # Without names, it takes a plain array with no warning.
    vars(quiet).pop("feature_names_in_", None)
    counts = getattr(encoder, "_n_features_outs", None)
    results = []
    for index, (column, labels) in enumerate(zip(frame.columns, encoder.categories_, strict=True)):
        rows = np.array([[each[0] for each in encoder.categories_]] * len(labels), object)
        rows[:, index] = labels
        numbers = quiet.transform(rows)
        numbers = np.asarray(numbers.toarray() if hasattr(numbers, "toarray") else numbers, float)
        counts = counts or [numbers.shape[1] // len(frame.columns)] * len(frame.columns)
        start = sum(counts[:index])
        results += [frame.encoded(column, labels, each) for each in numbers.T[start : start + counts[index]]]
    return results

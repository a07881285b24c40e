"""Turns a trained model, or a file of one, into a `Predictor`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from seasoned.errors import InputError, need_extra
from seasoned.predictors.importers import imported, lightgbm, ubjson, xgboost
from seasoned.predictors.importers.frame import Frame
from seasoned.predictors.predictor import Label, Predictor, load_predictor
from seasoned.storage import read_bytes

MEBIBYTES = 2000  # Of a file.
FORMATS = "Give a model saved by LightGBM, by XGBoost as JSON or UBJSON, as ONNX, or by Predictor.save."


def as_predictor(
    source: Any, *, shape: Sequence[int] = (), categories: Mapping[str, Sequence[Label]] | None = None
) -> Predictor:
    """A trained model, or the path of a saved one, as arrays.

    It takes models of scikit-learn, LightGBM, XGBoost, PyTorch and ONNX, and returns a `Predictor` that needs none of
    them. `shape` is that of the tensor that a network is called on for one sample. `categories` lists, by name, the
    values that inputs take, where the model does not record them all.
    """
    if isinstance(source, Predictor):
        return source
    frame = Frame(categories or {}, tuple(shape))
    if not isinstance(source, str | os.PathLike):
        return imported(source, frame)
    content = read_bytes(source, MEBIBYTES)
    if content.startswith(b"PK") and b"manifest.json" in content:
        return load_predictor(source)
    try:
        return _read(content, Path(source), frame)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError, MemoryError) as error:
        cause = f"{type(error).__name__}: {error}".splitlines()[0][:200]
        raise InputError(f"{source}: damaged, or not a trained model ({cause}). {FORMATS}") from None


def _read(content: bytes, path: Path, frame: Frame) -> Predictor:
    """The content tells the format, since people name these files as they like."""
    if content.startswith((b"\x80", b"PK")):
        raise InputError(
            "this is a pickle or an archive, and opening one can run any code. Load it, and pass the model."
        )
    if re.match(rb"\{[LiUIl]", content):
        return xgboost.from_json(ubjson.loads(content), frame)
    if content.startswith(b"\x08"):
        need_extra("onnx", "onnx")
        return import_module("seasoned.predictors.importers.onnx").from_file(path, frame)
    text = content.decode("utf-8-sig").replace("\r\n", "\n").lstrip()
    if text.startswith("tree"):
        return lightgbm.from_text(text, frame)
    if text.startswith("{") and "learner" in (saved := json.loads(text)):
        return xgboost.from_json(saved, frame)
    raise InputError(f"not a trained model. {FORMATS}")

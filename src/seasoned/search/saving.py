"""Policies as the content of saved files. Their type annotations say what a file may hold."""

from __future__ import annotations

from dataclasses import fields, is_dataclass
from types import UnionType
from typing import TYPE_CHECKING, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from seasoned import search, storage

if TYPE_CHECKING:
    from seasoned.search.policy import Policy

KIND, FORMAT = "policy", 1
CLASS = "__class__"


def to_content(value: Any) -> Any:
    """A policy as JSON-like content with arrays in it."""
    if is_dataclass(value):
        parts = {each.name: to_content(getattr(value, each.name)) for each in fields(value) if each.init}
        return {CLASS: type(value).__name__, **parts}
    if isinstance(value, dict):
        return {name: to_content(each) for name, each in value.items()}
    if isinstance(value, tuple | list):
        return [to_content(each) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def from_content(content: dict[str, Any]) -> Policy:
    """The policy that `to_content` gave this for. Bad content raises one of `storage.DAMAGE`."""
    kind = getattr(search, content[CLASS])
    if not (isinstance(kind, type) and issubclass(kind, search.Policy)):
        raise ValueError(f"{content[CLASS]} is not a policy")
    return _built(kind, content)


def load_policy(path: storage.PathLike) -> Policy:
    """Open a policy that `Policy.save` wrote."""
    return storage.load(path, KIND, FORMAT, from_content)


def _built(hint: Any, content: Any) -> Any:
    for option in get_args(hint) if get_origin(hint) in (Union, UnionType) else [hint]:
        kind, inner = get_origin(option) or option, get_args(option)
        if is_dataclass(kind) and isinstance(kind, type):
            if isinstance(content, dict) and content.get(CLASS) == kind.__name__:
                hints = get_type_hints(kind)
                return kind(**{name: _built(hints[name], each) for name, each in content.items() if name != CLASS})
        elif kind in (np.ndarray, NDArray):  # From NumPy 2.5, the alias is its own origin.
            if isinstance(content, np.ndarray):
                return content
        elif kind is tuple:
            if isinstance(content, list):
                hints_in_order = inner[:1] * len(content) if inner[-1] is ... else inner
                return tuple(_built(*pair) for pair in zip(hints_in_order, content, strict=True))
        elif kind is dict:
            if isinstance(content, dict):
                return {name: _built(inner[1], each) for name, each in content.items()}
        elif content in inner if kind is Literal else isinstance(content, int | float if kind is float else kind):
            return content
    raise ValueError(f"a {type(content).__name__} stands where {hint} belongs")

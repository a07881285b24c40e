"""The parts of a rule set as JSON and back. Only the listed types are built, and each field is checked."""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Iterable
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union

import numpy as np

from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.language import Array, Evidence, Frame, Rule, Span, links, measures, scopes, sequences
from seasoned.acquisition.language.resizing import GROWTH

# Saved files hold these names and those of their fields. Renaming one needs a new format and a migration.
TYPES = {
    kind.__name__: kind
    for module in (scopes, measures, sequences, links)
    for kind in (*vars(module).values(), Array, Frame, Layout, Rule, Evidence, Span)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind)
}

_hints = cache(typing.get_type_hints)


def encode(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        fields = {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
        return {"type": type(value).__name__, **fields}
    if isinstance(value, tuple | list):
        return list(map(encode, value))
    return value.item() if isinstance(value, np.generic) else value


def decode(value: Any, wanted: Any, top: type | None = None) -> Any:
    """A value of the type `wanted`. `top` is the class of the outermost one, if that is not among `TYPES`."""
    origin, options = typing.get_origin(wanted), typing.get_args(wanted)
    if origin in (Union, UnionType):
        return None if value is None and NoneType in options else decode(value, options[0])
    if origin is tuple and isinstance(value, list):
        kinds = options[:1] * len(value) if options[-1] is ... else options
        return tuple(decode(item, kind) for item, kind in zip(value, kinds, strict=True))
    if origin is None and isinstance(value, dict) and issubclass(kind := top or TYPES[value["type"]], wanted):
        return kind(**{name: decode(item, _hints(kind)[name]) for name, item in value.items() if name != "type"})
    if (origin is Literal and value in options) or type(value) is wanted or (wanted, type(value)) == (float, int):
        return value
    raise ValueError(f"{str(value)[:40]} stands where {getattr(wanted, '__name__', wanted)} belongs")


def check_fit(rules: Iterable[Rule], frame: Frame, layout: Layout) -> None:
    """Raises for a rule that cannot be computed or put in words on this frame, or a layout that cannot show it."""
    blank = np.zeros((1, frame.size), np.int64)
    for rule in rules:
        if any(bundle.min() < 0 for bundle in rule.scope.bundles(frame)) or rule.growth not in GROWTH:
            raise ValueError("a rule names a cell or a size that does not exist")
        rule.broken(frame, blank)
        rule.words(frame)
    layout.write(frame, frame.per_cell([array.domain.low for array in frame.arrays]))

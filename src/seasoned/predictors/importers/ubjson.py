"""Reads the binary JSON that XGBoost saves by default. Its own reader crashes the process on some damaged files."""

from __future__ import annotations

import io
from typing import Any

import numpy as np

NUMBERS = {b"i": "i1", b"U": "u1", b"I": ">i2", b"l": ">i4", b"L": ">i8", b"d": ">f4", b"D": ">f8"}
CONSTANTS = {b"T": True, b"F": False, b"Z": None}


def loads(content: bytes) -> Any:
    stream = io.BytesIO(content)

    def numbers(marker: bytes, count: int) -> list[Any]:
        kind = np.dtype(NUMBERS[marker])
        return np.frombuffer(stream.read(min(count * kind.itemsize, len(content))), kind, count).tolist()

    def text(marker: bytes) -> str:
        return stream.read(min(numbers(marker, 1)[0], len(content))).decode()

    def value(marker: bytes) -> Any:
        if marker == b"{":
            return {text(first): value(stream.read(1)) for first in iter(lambda: stream.read(1), b"}")}
        if marker == b"[":  # It always gives the count, and for numbers first their type.
            kind = stream.read(2)[:1] if stream.read(1) == b"$" else None
            count = numbers(stream.read(1), 1)[0]
            return numbers(kind, count) if kind else [value(stream.read(1)) for _ in range(count)]
        if marker == b"S":
            return text(stream.read(1))
        return CONSTANTS[marker] if marker in CONSTANTS else numbers(marker, 1)[0]

    return value(stream.read(1))

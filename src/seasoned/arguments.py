"""The forms of argument that many functions take: a count, a span of time, one thing or several."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from seasoned.errors import InputError

MOST_SECONDS = 1e9  # Thirty years. The system's timers overflow not far beyond.


def check_whole(value: Any, name: str, least: int = 0, most: int | None = None) -> int:
    """The argument of this name, if it is a whole number from `least` to `most`."""
    if not (isinstance(value, Integral) and least <= int(value) and (most is None or int(value) <= most)):
        span = f"from {least:,}" if most is None else f"from {least:,} to {most:,}"
        raise InputError(f"{name} is {value!r}. Give a whole number {span}.")
    return int(value)


def check_seconds(value: Any, name: str, most: float | None = MOST_SECONDS) -> float:
    """The argument of this name, if it is a number above 0 and below `most`. With None for that, it may be infinite."""
    is_number = isinstance(value, Real)
    if not (is_number and value > 0 and (most is None or value < most)):
        raise InputError(f"{name} is {value!r}. Give a positive number of seconds.")
    return float(value)


def as_list(given: Any) -> list[Any]:
    """Several things, one, or None for none. A text is one thing, and so is a path."""
    if isinstance(given, Iterable) and not isinstance(given, str):
        return list(given)
    return [] if given is None else [given]

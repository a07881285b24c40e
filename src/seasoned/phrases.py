"""Counts and lists as a message words them, and names in the order that people expect."""

import re
from collections.abc import Sequence
from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(items: Sequence[str], last: str = "and", most: int = 12) -> str:
    """As in "a, b and c". Of more than `most` items, the last ones are only counted."""
    if len(items) > most:
        items = [*items[: most - 2], f"{len(items) - most + 2} more"]
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def natural(name: str) -> list[Any]:
    """A key that sorts "Round 2" before "round 10"."""
    return [int(part) if place % 2 else part for place, part in enumerate(re.split(r"(\d{1,18})", name.casefold()))]

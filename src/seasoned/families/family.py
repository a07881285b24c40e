"""What every family has: checked settings, random streams and numbered instances."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any, ClassVar
from zlib import crc32

import numpy as np

from seasoned.errors import InputError
from seasoned.problem import Problem

MOST_ENTRIES = 100_000_000
LARGEST_KEY = 2**32 - 1  # NumPy splits a larger number into two words, which could equal another pair of keys.


def setting(default: float, help: str, least: float = 1, most: float = 10_000_000) -> Any:
    """A numeric field with its range and its line of help."""
    return field(default=default, metadata={"help": help, "range": (least, most)})


def stream(purpose: str, *keys: int) -> np.random.Generator:
    """Random numbers that are independent of those for any other purpose or keys."""
    return np.random.default_rng([crc32(purpose.encode()), *keys])


@dataclass(frozen=True, kw_only=True)
class Family(ABC):
    """A source of similar problems. Its settings are keyword arguments, which `seasoned generate` lists."""

    name: ClassVar[str]

    def __post_init__(self) -> None:
        for entry in fields(self):
            if "range" in entry.metadata:
                self._check_number(entry.name, getattr(self, entry.name), entry.type is int, *entry.metadata["range"])
        self._check()

    def instance(self, index: int, seed: int = 0) -> Problem:
        """The `Problem` at this `index` of the `seed`'s sequence. It does not depend on which others were made."""
        self._check_number("index", index, True, 0, 10_000_000)
        self._check_number("seed", seed, True, 0, LARGEST_KEY)
        return replace(self._build(index, seed), name=f"{self.name}_{seed}_{index}")

    @abstractmethod
    def _check(self) -> None:
        """Refuse settings that are each in range but do not go together."""

    @abstractmethod
    def _build(self, index: int, seed: int) -> Problem: ...

    def _require(self, holds: bool | np.bool_, message: str) -> None:
        if not holds:
            raise InputError(f"{self.name}: {message}")

    def _check_size(self, entries: float) -> None:
        message = f"these sizes need about {entries:,.0f} entries, and the limit is {MOST_ENTRIES:,}. Lower them."
        self._require(entries <= MOST_ENTRIES, message)

    def _check_number(self, label: str, value: Any, whole: bool, least: float, most: float) -> None:
        numeric = isinstance(value, Integral if whole else Real)
        self._require(
            numeric and least <= value <= most,
            f"{label} is {value!r}. Give a {'whole ' * whole}number from {least:,} to {most:,}.",
        )

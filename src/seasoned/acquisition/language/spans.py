"""Sets of whole numbers."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from seasoned.phrases import listing

Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]

LARGEST = 10**9
MOST_HOLES = 1000


@dataclass(frozen=True)
class Span:
    """The numbers from `low` to `high`, except those in `without`. None is no limit."""

    low: int | None = None
    high: int | None = None
    without: tuple[int, ...] = ()

    @classmethod
    def only(cls, value: int) -> Span:
        return cls(int(value), int(value))

    @classmethod
    def of(cls, values: Iterable[int]) -> Span:
        """These values, or their whole range if they are too scattered to list its holes."""
        present = set(map(int, values))
        low, high = min(present), max(present)
        if high - low > MOST_HOLES + len(present):
            return cls(low, high)
        return cls(low, high, tuple(value for value in range(low, high) if value not in present))

    @classmethod
    def common(cls, spans: Iterable[Span]) -> Span:
        """The numbers that lie in all of them."""
        spans = list(spans)
        low = max((span.low for span in spans if span.low is not None), default=None)
        high = min((span.high for span in spans if span.high is not None), default=None)
        holes = sorted({hole for span in spans for hole in span.without})
        for hole in holes:
            low = hole + 1 if hole == low else low
        for hole in holes[::-1]:
            high = hole - 1 if hole == high else high
        return cls(low, high, tuple(hole for hole in holes if cls(low, high).contains(np.array(hole))))

    def __len__(self) -> int:
        return len(self._range) - len(self.without)

    def __bool__(self) -> bool:
        return self != Span()

    @property
    def _range(self) -> range:
        if self.low is None or self.high is None:
            raise ValueError("a span without limits has no list of values")
        return range(self.low, self.high + 1)

    @cached_property
    def values(self) -> Ints:
        every = np.arange(self._range.start, self._range.stop, dtype=np.int64)
        return every[self.contains(every)]

    @property
    def is_single(self) -> bool:
        return self.low is not None and self.low == self.high

    def excludes(self, least: Ints, most: Ints) -> Flags:
        """Where a measure that ranges from `least` to `most` leaves the span."""
        outside = np.zeros(np.shape(most), bool)
        if self.without:
            outside |= most == self.without[0] if len(self.without) == 1 else np.isin(most, self.without)
        if self.low is not None:
            outside |= least < self.low
        if self.high is not None:
            outside |= most > self.high
        return outside

    def contains(self, values: Ints) -> Flags:
        return ~self.excludes(values, values)

    def shifted(self, by: int) -> Span:
        low, high = (None if side is None else side + by for side in (self.low, self.high))
        return replace(self, low=low, high=high)

    def words(self, name: Callable[[int], str] = str) -> str:
        holes = listing([name(value) for value in self.without], "or")
        if self.is_single:
            text = f"exactly {self.low}"
        elif self.low is not None and self.high is not None:
            text = f"from {self.low} to {self.high}"
        elif self.low is not None or self.high is not None:
            text = f"at most {self.high}" if self.low is None else f"at least {self.low}"
        else:
            return f"never {holes}" if holes else "anything"
        return f"{text} but never {holes}" if holes else text


NEVER, ONCE = Span(high=0), Span(high=1)
# The differences for which each comparison holds.
SIGNS = {
    "==": Span.only(0),
    "!=": Span(without=(0,)),
    "<=": Span(high=0),
    ">=": Span(low=0),
    "<": Span(high=-1),
    ">": Span(low=1),
}

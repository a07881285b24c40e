"""What a problem must offer, and its named numbers as rows."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from typing import Any, Protocol

import numpy as np

from seasoned.errors import InputError

Entries = Mapping[str, Any]
Layout = Mapping[str, tuple[int, ...]]  # The shape of each entry.


class Task(Protocol):
    """A problem for `learn_estimator`, whose instances are mappings.

    The `hidden` entries may be anything. The others, and the summary's, are numbers or arrays of one shape.

    A task may also have `guesses`, which maps an entry of the summary to a known entry that is a cheap guess at it.
    The network then learns only the correction.
    """

    @property
    def hidden(self) -> Collection[str]:
        """The entries that are unknown at decision time."""

    def generate(self, rng: np.random.Generator) -> Entries:
        """A full instance."""

    def solve(self, instance: Entries) -> Any:
        """Its solution, in any form that `summarize` reads."""

    def summarize(self, instance: Entries, solution: Any) -> Entries:
        """The numbers of the solution that are to be predicted, by name."""


def packed(layout: Layout, entries: Entries, remedy: str = "Give that") -> np.ndarray:
    """The entries side by side along the last axis. Axes before an entry's own shape number the instances."""
    parts = []
    for name, shape in layout.items():
        if name not in entries:
            raise InputError(f"Nothing is given for {name}. Give all of {', '.join(layout)}.")
        try:
            part = np.asarray(entries[name], float)
        except (TypeError, ValueError):
            part = np.array(np.nan)
        if part.shape[part.ndim - len(shape) :] != shape or not np.isfinite(part).all():
            wanted = f"an array of finite numbers of shape {shape}" if shape else "a finite number"
            raise InputError(f"{name} is {entries[name]!r:.80}, and not {wanted}. {remedy}.")
        parts.append(part.reshape(*part.shape[: part.ndim - len(shape)], math.prod(shape)))
    if len(counts := {part.shape[:-1] for part in parts}) > 1:
        if len(counts := counts - {()}) > 1:
            raise InputError(f"The entries are for {sorted(counts)} instances. Give each for as many, or once for all.")
        parts = [np.broadcast_to(part, (*min(counts), part.shape[-1])) for part in parts]
    return np.concatenate(parts, -1)


def unpacked(layout: Layout, rows: np.ndarray) -> dict[str, Any]:
    entries, start = {}, 0
    for name, shape in layout.items():
        end = start + math.prod(shape)
        entries[name], start = rows[..., start:end].reshape((*rows.shape[:-1], *shape))[()], end
    return entries

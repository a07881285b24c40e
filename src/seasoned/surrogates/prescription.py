"""What `prescribe` returns, as fields, text, JSON and a plot."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from seasoned.errors import InputError
from seasoned.problem import Status
from seasoned.storage import PathLike, replacing

LEVEL = 0.9  # Of the intervals.
PICTURES = ("png", "svg", "pdf")


@dataclass(frozen=True, eq=False)
class Decision:
    """Inputs to use, and what to expect of them.

    Attributes:
        status: "optimal" is proved for the fitted models, within the trust region. The real system may differ.
        inputs: By column.
        predicted: Each outcome.
        intervals: For each outcome, where the next real one should lie 90% of the time.
        objective: The goal's predicted value.
        bound: The models promise no more than this, as far as is proved.
        nearest: The table's three nearest rows.
    """

    status: Status
    inputs: dict[str, Any]
    predicted: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    objective: float
    bound: float | None
    nearest: pd.DataFrame = field(repr=False)

    def described(self, outcome: str) -> str:
        return "{:.5g} ({:.4g} to {:.4g})".format(self.predicted[outcome], *self.intervals[outcome])

    def as_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        plain = {name: getattr(self, name) for name in Decision.__annotations__}
        return plain | {"nearest": _records(self.nearest), "nearest_rows": self.nearest.index.tolist()}


@dataclass(frozen=True, eq=False, kw_only=True)
class Prescription(Decision):
    """The best `Decision`, with how it came about. `str` gives it all as text.

    Attributes:
        goal: In words.
        binding: The limits that keep it from being better.
        models: Each one's validation error and, if it was tried, its solve time.
        alternatives: Distinct runners-up.
        trade_off: The two goals' values and then the inputs, for each point.
        seen: What the table holds for each input, in words.
        notes: What was left out, or is doubtful.
        seconds: Wall time.
    """

    goal: str
    binding: list[str]
    models: pd.DataFrame = field(repr=False)
    alternatives: list[Decision] = field(repr=False)
    trade_off: pd.DataFrame | None = field(repr=False)
    seen: dict[str, str] = field(repr=False)
    notes: list[str]
    seconds: float

    def as_dict(self) -> dict[str, Any]:
        return super().as_dict() | {
            **{name: getattr(self, name) for name in ("binding", "notes", "seconds")},
            "models": _records(self.models),
            "alternatives": [each.as_dict() for each in self.alternatives],
            "trade_off": None if self.trade_off is None else _records(self.trade_off),
        }

    def __str__(self) -> str:
        proof = "proved best for the model" if self.status == "optimal" else "the best found in the time"
        bound = f", bound {self.bound:.5g}" if self.status != "optimal" and self.bound is not None else ""
        choices = {"recommended": self} | {f"alternative {at}": each for at, each in enumerate(self.alternatives, 1)}
        inputs = pd.DataFrame({name: pd.Series(each.inputs, dtype=object) for name, each in choices.items()})
        predicted = {name: {key: each.described(key) for key in each.predicted} for name, each in choices.items()}
        models = self.models.assign(chosen=self.models["chosen"].map({True: "yes"})).set_index(["outcome", "model"])
        parts = {
            f"{self.goal}: {self.objective:.5g} ({self.status}: {proof}{bound})": "",
            "Inputs": _text(inputs.assign(**{"in the table": self.seen})),
            f"Predicted, with a {LEVEL:.0%} interval": _text(pd.DataFrame(predicted)),
            "Limits that bind": "\n".join(f"  {text}" for text in self.binding or ["none"]),
            "Nearest real rows": _text(self.nearest.rename_axis([None] * self.nearest.index.nlevels)),
            "Models, by validation error and solve time": _text(models.rename_axis([None, None]), 3),
        }
        if self.trade_off is not None:
            parts["Trade-off"] = _text(self.trade_off)
        if self.notes:
            parts["Notes"] = "\n".join(f"  {note}" for note in self.notes)
        return "\n\n".join(f"{title}\n{body}".rstrip() for title, body in parts.items())

    def plot(self, path: PathLike | None = None) -> Any:
        """The trade-off as a Matplotlib figure, which is saved if there is a path."""
        from matplotlib.figure import Figure

        if self.trade_off is None:
            raise InputError("There is no trade-off to plot. Name a second goal with trade_off.")
        figure = Figure(figsize=(6.4, 4.2), layout="constrained")
        axes, (first, second) = figure.subplots(), self.trade_off.columns[:2]
        axes.plot(self.trade_off.iloc[:, 1], self.trade_off.iloc[:, 0], "o-")
        axes.set_xlabel(second, parse_math=False)
        axes.set_ylabel(first, parse_math=False)
        axes.grid(alpha=0.3)
        if path is not None:
            kind = picture_kind(path)
            with replacing(path) as file:
                figure.savefig(file, format=kind, dpi=150)
        return figure


def picture_kind(path: PathLike) -> str:
    if (kind := Path(path).suffix.lower()[1:]) not in PICTURES:
        raise InputError(f"{path}: not the name of a picture. End it in .{', .'.join(PICTURES)}.")
    return kind


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    return table.astype(object).where(table.notna(), None).to_dict("records")


def _text(table: pd.DataFrame, digits: int = 6) -> str:
    def shown(value: Any) -> str:
        return "" if pd.isna(value) else f"{value:.{digits}g}" if isinstance(value, float) else str(value)

    with pd.option_context("display.max_colwidth", None):
        return "\n".join(f"  {line}".rstrip() for line in table.astype(object).map(shown).to_string().splitlines())

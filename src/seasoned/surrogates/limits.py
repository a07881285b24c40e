"""Sums of predictors' outputs and limits on them, both as numbers at given inputs and as rows of a host."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seasoned.embedding.affine import Affine
from seasoned.embedding.formulating import embed
from seasoned.embedding.handle import Embedding
from seasoned.embedding.inputs import Reader
from seasoned.embedding.sheet import Sheet
from seasoned.modellers.hosts import host_of
from seasoned.predictors import Predictor
from seasoned.problem import Floats, Mask


@dataclass(frozen=True, eq=False)
class Term:
    """`weights @ outputs` of a predictor, some of whose inputs may be `fixed`."""

    predictor: Predictor
    weights: Floats = field(default_factory=lambda: np.ones(1))
    fixed: Mapping[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> Hashable:
        """The same for terms that need the same outputs."""
        return id(self.predictor), *self.fixed.items()

    def given(self, x: Any, repeat: Callable[[Any], Any] = lambda value: value) -> Any:
        """The inputs with the fixed ones added. Without names, `x` holds the others in order."""
        if not self.fixed:
            return x
        free = [name for name in self.predictor.names if name not in self.fixed]
        named = {key: x[key] for key in x.keys()} if hasattr(x, "keys") else dict(zip(free, x, strict=False))  # noqa: SIM118
        return named | {name: repeat(value) for name, value in self.fixed.items()}

    def outputs(self, rows: Any) -> Floats:
        if self.fixed:
            rows = rows if hasattr(rows, "keys") else np.array(rows, object, ndmin=2).T
            count = np.size(rows[next(iter(rows.keys()))] if hasattr(rows, "keys") else rows[0])
            rows = self.given(rows, lambda value: [value] * count)
        return self.predictor.outputs(self.predictor.scores(rows))


@dataclass(frozen=True, eq=False)
class Quantity:
    terms: tuple[Term, ...] = ()
    constant: float = 0.0

    def __add__(self, other: Quantity | float) -> Quantity:
        other = other if isinstance(other, Quantity) else Quantity((), other)
        return Quantity(self.terms + other.terms, self.constant + other.constant)

    def __mul__(self, factor: float) -> Quantity:
        terms = tuple(replace(term, weights=term.weights * factor) for term in self.terms if factor)
        return Quantity(terms, self.constant * factor)

    def __call__(self, rows: Any, known: dict[Hashable, Floats] | None = None) -> Any:
        """Its value in each row. `known` keeps the predictors' outputs for other quantities."""
        known = {} if known is None else known
        known |= {term.key: term.outputs(rows) for term in self.terms if term.key not in known}
        return sum(known[term.key] @ term.weights for term in self.terms) + self.constant


def output_of(predictor: Predictor, weights: ArrayLike = (1,), **options: Any) -> Quantity:
    return Quantity((Term(predictor, np.asarray(weights, float), **options),) if np.any(weights) else ())


@dataclass(frozen=True, eq=False, repr=False)
class Limit:
    """A constraint on predictions: at least `needed` of the `members` are 0 or less."""

    text: str
    members: Sequence[Quantity]
    needed: int = 1

    def __repr__(self) -> str:
        return f"<Limit: {self.text}>"

    def excess(self, rows: Any, known: dict[Hashable, Floats] | None = None) -> Floats:
        """How far each row of inputs is beyond the limit. It is negative inside."""
        known = {} if known is None else known
        return np.sort([member(rows, known) for member in self.members], axis=0)[self.needed - 1]

    def holds(self, rows: Any) -> Mask:
        """Whether each row of inputs meets it."""
        return self.excess(rows) <= 0

    def require(self, model: Any, x: Any) -> Any:
        """Add it to a model, for one row of inputs as `embed` takes them. Returns the model, or the new `Problem`."""
        builder = Builder(model, x)
        builder.require(self)
        return builder.model


class Builder:
    """Adds limits to a model, and embeds each predictor once."""

    def __init__(self, model: Any, x: Any) -> None:
        self.model, self.x = model, x
        self.embeddings: dict[Hashable, Embedding] = {}

    def weighted(self, quantity: Quantity) -> list[tuple[Any, float]]:
        """The host's variables with their factors."""
        pairs: list[tuple[Any, float]] = []
        for term in quantity.terms:
            if term.key not in self.embeddings:
                self.embeddings[term.key] = embed(self.model, term.predictor, term.given(self.x), only="outputs")
                self.model = self.embeddings[term.key].model
            embedding = self.embeddings[term.key]
            pairs += zip(embedding.outputs, term.weights / embedding.scale, strict=True)
        return [pair for pair in pairs if pair[1]]

    def require(self, limit: Limit) -> None:
        entries = [(row, *pair) for row, member in enumerate(limit.members) for pair in self.weighted(member)]
        rows, variables, factors = zip(*entries, strict=True)

        def formulate(reader: Reader) -> Sheet:
            sums = (reader.expressions(variables, [limit.text] * len(rows)) * factors).sum(rows, len(limit.members))
            sheet, sums = reader.sheet(), sums + [member.constant for member in limit.members]
            if limit.needed == len(sums):
                hold(sheet, sums, upper=0)
            else:
                votes = sheet.binaries("vote", len(sums), lambda x: sums(x) <= 0)
                sheet.require(votes.sum(), lower=limit.needed)
                hold_when(sheet, votes, sums)
            return sheet

        self.model = extended(self.model, formulate)


def extended(model: Any, formulate: Callable[[Reader], Sheet]) -> Any:
    """The model with the rows and columns of a sheet on its own variables."""
    reader = Reader(host := host_of(model))
    host.add(formulate(reader).part(host.prefix(), reader.variables))
    return host.model


def hold(sheet: Sheet, expression: Affine, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf) -> None:
    """Rows with any coefficients, also in an integer host."""
    sheet.require(sheet.gridded(expression, *sheet.span(expression))[0], lower, upper)


def hold_when(sheet: Sheet, switches: Affine, expression: Affine) -> None:
    """Each expression is at most 0 while its switch is 1."""
    gridded, _, most, _ = sheet.gridded(expression, *sheet.span(expression))
    sheet.require_when(switches, True, gridded, most)

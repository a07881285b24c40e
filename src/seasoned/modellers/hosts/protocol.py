"""What a host does, and the part of a model that it is given."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from seasoned.problem import Floats, Ints, Mask, Problem, SparseRows

Terms = tuple[Iterable[tuple[Any, float]], float]  # Variables with their coefficients, and a constant.
Domain = tuple[float | None, float | None, bool]  # Bounds, and whether the variable is an integer.
Row = tuple[Sequence[Any], Sequence[float], float | None, float | None]  # Variables, coefficients, and the two sides.

SHORT = 8  # A longer equation seldom pins a variable, and would take long to read.


def may_pin(length: Any, equation: Any) -> Any:
    """Whether a row of so many terms is worth reading for `Host.pinning_rows`. It also takes arrays."""
    return (length <= 2) | (equation & (length <= SHORT))


@dataclass(frozen=True, eq=False)
class Conjunctions:
    """A binary column in `results` is 1 exactly when its row of `literals` holds: +1 asks for a 1, and -1 for a 0."""

    results: Ints
    literals: SparseRows

    def spelled(self, x: Sequence[Any], negated: Callable[[Any], Any]) -> Iterator[tuple[Any, list[Any]]]:
        """Each result with its literals, on a host's variables."""
        for row, result in enumerate(self.results.tolist()):
            literals = zip(*self.literals.row(row), strict=True)
            yield x[result], [x[column] if sign > 0 else negated(x[column]) for column, sign in literals]


@dataclass(frozen=True, eq=False)
class Table:
    """The columns take the values in one row of `tuples`."""

    columns: Ints
    tuples: Ints


@dataclass(frozen=True, eq=False)
class Diagram:
    """The columns' values spell a path of `arcs` (node, value, next node) from node 0 to the `sink`."""

    columns: Ints
    arcs: list[tuple[int, int, int]]
    sink: int


Logic = Conjunctions | Table | Diagram


@dataclass(frozen=True, eq=False)
class Part:
    """Rows, blocks and logic to add to a model. The first columns of `problem` are its `known` variables."""

    problem: Problem
    known: Sequence[Any]
    logic: Sequence[Logic]
    lazy: Mask  # Rows that a solver does best to leave out of its LP until they are violated.

    def new_columns(self) -> Iterator[tuple[str, float | None, float | None, bool]]:
        """The name, bounds and integrality of each column to create."""
        problem, new = self.problem, slice(len(self.known), None)
        bounds = _or_none(problem.lower[new]), _or_none(problem.upper[new])
        return zip(problem.column_names[new], *bounds, problem.integer[new].tolist(), strict=True)

    def rows(self, variables: Sequence[Any], whole: bool = False) -> Iterator[tuple[list, list, Any, Any]]:
        return rows_of(self.problem.matrix, self.problem.row_lower, self.problem.row_upper, variables, whole)


def rows_of(
    matrix: SparseRows, lower: Floats, upper: Floats, variables: Sequence[Any], whole: bool = False
) -> Iterator[tuple[list, list, Any, Any]]:
    """The variables, coefficients and sides of each row, as Python numbers. A missing side is None."""
    kind: type = np.int64 if whole else float
    used = np.fromiter(variables, object, len(variables))[matrix.columns].tolist()
    values, starts = matrix.values.astype(kind).tolist(), matrix.starts.tolist()
    for start, end, low, high in zip(starts, starts[1:], _or_none(lower, kind), _or_none(upper, kind), strict=False):
        yield used[start:end], values[start:end], low, high


def _or_none(sides: Floats, kind: type = float) -> list[Any]:
    numbers, finite = np.full(len(sides), None), np.isfinite(sides)
    numbers[finite] = sides[finite].astype(kind)
    return numbers.tolist()


class Host(ABC):
    """One user's model. The class attributes declare what it takes."""

    label: ClassVar[str]
    takes: ClassVar[tuple[type, ...]] = ()  # Blocks and logic, beside linear rows.
    integral: ClassVar[bool] = False  # Whether every column and coefficient must be a whole number.
    digits: ClassVar[int] = 15  # To which its usual solver reports values.

    def __init__(self, model: Any) -> None:
        self.model = model

    @abstractmethod
    def terms(self, expression: Any) -> Terms | None:
        """A variable or linear expression of this model taken apart, or None for anything else."""

    @abstractmethod
    def domain(self, variable: Any) -> Domain:
        """The variable's bounds, and whether it is an integer."""

    def owns(self, variable: Any) -> bool:
        """False for another model's variable, in packages that would mistake it for one of this model."""
        return True

    def key(self, variable: Any) -> Hashable:
        """Tells variables apart, which `==` does not."""
        return id(variable)

    def fixed(self, variable: Any) -> float:
        """The one value that the variable can take, or NaN."""
        lower, upper, _ = self.domain(variable)
        return lower if lower is not None and lower == upper else math.nan

    def pinning_rows(self, last: int) -> Iterable[Row]:
        """Those of the model's `last` rows that `may_pin`. A host with exact arithmetic has no use for them."""
        return ()

    def prefix(self) -> str:
        """A start for names that the model does not use yet."""
        return "ml"

    @abstractmethod
    def add(self, part: Part) -> Sequence[Any]:
        """Returns the variable of each of the part's columns."""

    @abstractmethod
    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        """The values after a solve, or None without one. `solution` is for packages that keep it outside the model."""

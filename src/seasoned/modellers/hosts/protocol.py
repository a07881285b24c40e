"""What a host does, and the part of a model that it is given."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from seasoned.problem import Floats, Ints, Mask, Problem, SparseRows

Terms = tuple[Iterable[tuple[Any, float]], float]  # Variables with their coefficients, and a constant.
Domain = tuple[float | None, float | None, bool]  # Bounds, and whether the variable is an integer.
Row = tuple[Sequence[Any], Sequence[float], float | None, float | None]  # Variables, coefficients, and the two sides.
Wanted = Callable[[Any, Any], Any]  # Picks rows by their lengths, and whether they are equations. It takes arrays.

ROWS_READ = 1000  # So that embedding in a loop does not take time by the square of the model's size.
OWN_ROW = re.compile(r"ml\d+_row\d+")  # Those of earlier embeddings, which would take most of the time to read.
SMALL, LARGE = 1e-3, 1e6
HIGHS_RATIO, WIDEST_RATIO = 5e8, 5e11  # The first for HiGHS at its defaults, and the second for any solver.


def is_extreme(ranges: Floats) -> Mask:
    """Whether variables with ranges of these widths take coefficients that are far from those of others."""
    return (ranges > LARGE) | ((ranges > 0) & (ranges < SMALL))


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
    widest_ratio = math.inf  # Between two coefficients of a row, of which its solver keeps both.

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

    def last_rows(self, wanted: Wanted) -> Iterable[Row]:
        """The wanted ones among the model's last `ROWS_READ` linear rows. Exact arithmetic has no use for them."""
        return ()

    def misses_slopes(self, variables: Sequence[Any]) -> str | None:
        """Why its solver would miss the optimum, if the objective changes by 1e-9 for a unit of these variables."""
        return None

    def prefix(self) -> str:
        """A start for names that the model does not use yet."""
        return "ml"

    @abstractmethod
    def add(self, part: Part) -> Sequence[Any]:
        """Returns the variable of each of the part's columns."""

    @abstractmethod
    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        """The values after a solve, or None without one. `solution` is for packages that keep it outside the model."""

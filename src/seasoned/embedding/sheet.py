"""The sheet on which one row of inputs is formulated, in the terms that its host takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from seasoned.embedding.affine import Affine
from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import Conjunctions, Logic, Part
from seasoned.problem import Floats, Ints, Mask, Problem, SparseRows
from seasoned.problem.blocks import Block, Indicators

Rule = Callable[[Floats], ArrayLike]  # From the values of the earlier columns to those of new ones.

LARGEST = 2.0**52  # Whole numbers below this are exact as floats, and far from an integer solver's overflow.
GRID = 2.0**-20  # In an integer host, a real number is held to about this share of its size.
INFINITY = 1e20  # Solvers take a number of this size for infinite.
RUNG = 1000  # The largest factor between two whole columns of a gate. Times a solver's tolerance, it is far below 1.
THIN = 1e-12  # No row may tell apart the values of a range that is this share of their size: rounding would decide.


@dataclass(eq=False)
class Sheet:
    """Columns, rows and blocks. The first columns are the host's own.

    Each new column has a rule that computes it, and an `error`: how far it may be from the number that it stands for.
    In an `integral` sheet a real number is a whole multiple of a step, and every row is scaled to whole numbers.
    """

    lower: Floats
    upper: Floats
    integer: Mask
    takes: tuple[type, ...] = ()
    integral: bool = False
    digits: int = 15
    looseness: float = 1.0  # How many times wider the bounds are than the range in which the predictor bends.
    banded: bool = True  # Whether a band is left out beside each threshold, so that a solver cannot cross it.
    error: Floats = field(init=False)
    names: list[tuple[str, int]] = field(init=False)  # Of each group of columns, with its size.
    rows: list[tuple[SparseRows, Floats, Floats, Mask]] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    logic: list[Logic] = field(default_factory=list)
    rules: list[tuple[Ints, Rule]] = field(default_factory=list)
    # Binary columns that choose a side, with the distance to the other side as a share of the whole range.
    switches: list[tuple[Ints, Affine]] = field(default_factory=list)
    priorities: dict[int, int] = field(default_factory=dict)  # For branching, by column.
    faint: list[int] = field(default_factory=list)  # Host's columns on which the slope is below a solver's tolerance.

    def __post_init__(self) -> None:
        self.known = len(self.lower)
        self.error, self.names = np.zeros(self.known), [("input", self.known)]

    @property
    def logical(self) -> bool:
        """Whether the host reasons by logic and exact arithmetic, with no tolerance."""
        return Conjunctions in self.takes

    @property
    def symbolic(self) -> bool:
        """Whether the host is an SMT solver, which does best with no binary in any sum."""
        return self.logical and not self.integral

    @property
    def for_cbc(self) -> bool:
        """Whether the host's usual solver is CBC, the one that reports few digits."""
        return self.digits < 12

    def scratch(self) -> Sheet:
        """A copy for a plain MIP solver."""
        other = Sheet(self.lower, self.upper, self.integer)
        other.rows, other.names = copy(self.rows), copy(self.names)
        return other

    def columns(
        self, name: str, lower: ArrayLike, upper: ArrayLike, rule: Rule, *, integer: bool, error: ArrayLike = 0
    ) -> Affine:
        added = np.broadcast_arrays(np.atleast_1d(lower), upper, integer, error)
        columns = len(self.lower) + np.arange(len(added[0]))
        known: tuple[Any, ...] = self.lower, self.upper, self.integer, self.error
        self.lower, self.upper, self.integer, self.error = map(np.concatenate, zip(known, added, strict=True))
        self.names.append((name, len(columns)))
        self.rules.append((columns, rule))
        return Affine.of_columns(columns)

    def binaries(self, name: str, count: int, rule: Rule) -> Affine:
        return self.columns(name, np.zeros(count), 1, rule, integer=True)

    def reals(
        self, name: str, lower: ArrayLike, upper: ArrayLike, rule: Rule, step: ArrayLike, error: ArrayLike = 0
    ) -> Affine:
        if not self.integral:
            return self.columns(name, lower, upper, rule, integer=False, error=error)
        first, last, steps = np.floor(np.divide(lower, step)), np.ceil(np.divide(upper, step)), np.divide(error, step)
        return self.columns(name, first, last, lambda x: np.divide(rule(x), step), integer=True, error=steps) * step

    def span(self, expression: Affine) -> tuple[Floats, Floats]:
        return expression.span(self.lower, self.upper)

    def units_across(self, expression: Affine, widths: Floats) -> Floats:
        """For each expression, the most that one of its columns has to count to, to move it by that width."""
        matrix, sizes = expression.matrix, np.maximum(-self.lower, self.upper)
        counts = np.minimum(widths[matrix.rows] / np.abs(matrix.values), sizes[matrix.columns])
        return matrix.per_row(counts, np.maximum)

    def error_of(self, expression: Affine) -> Floats:
        matrix = expression.matrix
        return matrix.per_row(np.abs(matrix.values) * self.error[matrix.columns])

    def define(
        self,
        name: str,
        expression: Affine,
        span: tuple[Floats, Floats] | None = None,
        step: Floats | float | None = None,
    ) -> Affine:
        """A column for each expression. `span` bounds the true numbers that the expressions stand for."""
        error = self.error_of(expression)
        lower, upper = widened(*(self.span(expression) if span is None else span), error)
        size = np.maximum(-lower, upper)
        if not self.integral:
            defined = self.reals(name, lower, upper, expression, 0, error)
            size = np.maximum(size / self.looseness, np.minimum(size, 1))
            self.require((defined - expression) * scale_to(size, np.clip(size, 1, 1e4)), 0, 0)
            return defined
        step = step_for(size) if step is None else step
        fine, factor, slip = self._in_whole_numbers(expression * (1 / step))
        slip = slip * step
        defined = self.reals(name, lower - slip, upper + slip, expression, step, error + slip)
        # The division by the factor, to the nearest whole number.
        half = np.floor(factor / 2)
        self.require(Affine.of_columns(defined.columns) * factor - fine, -half, factor - 1 - half)
        return defined

    def gridded(self, expression: Affine, lower: Floats, upper: Floats) -> tuple[Affine, Floats, Floats, Floats]:
        """Expressions that can stand in rows, with their bounds and their steps."""
        if not self.integral:
            return expression, *widened(lower, upper, self.error_of(expression)), np.zeros(len(expression))
        defined = self.define("sum", expression, (lower, upper))
        return defined, *self.span(defined), defined.values

    def _in_whole_numbers(self, expression: Affine) -> tuple[Affine, Floats, Floats]:
        """Each expression times the least factor at which rounding costs little; the factors; and the errors."""
        matrix, constant = expression.matrix, expression.constant
        sizes, rows = np.maximum(-self.lower, self.upper)[matrix.columns], matrix.rows
        reach = matrix.per_row(np.abs(matrix.values) * sizes) + np.abs(constant)
        if not (reach < 256 * LARGEST).all():
            raise InputError(
                "The predictor's numbers overflow an integer solver. Give tighter bounds or a lower scale."
            )
        factor = np.ones(len(expression))
        while True:
            values, rest = np.round(matrix.values * factor[rows]), np.round(constant * factor)
            slip = matrix.per_row(np.abs(values / factor[rows] - matrix.values) * sizes)
            slip += np.abs(rest / factor - constant)
            coarse = (slip > 0.25) & (4 * factor * reach < LARGEST)
            if not coarse.any():
                return Affine(rows, matrix.columns, values, rest), factor, slip + 0.5 * (factor > 1)
            factor[coarse] *= 4

    def require(
        self, expression: Affine, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf, *, lazy: bool = False
    ) -> None:
        matrix, low, high = self._as_rows(expression, lower, upper)
        kept = np.flatnonzero((matrix.lengths > 0) & (np.isfinite(low) | np.isfinite(high)))
        if len(kept):
            matrix = matrix if len(kept) == len(low) else matrix.take(kept)
            self.rows.append((matrix, low[kept], high[kept], np.full(len(kept), lazy)))

    def require_if(
        self, switches: Ints, active: bool, expression: Affine, lower: ArrayLike = -np.inf, upper: ArrayLike = np.inf
    ) -> None:
        """Rows that hold while their binary columns equal `active`."""
        names, states = [f"switch{column}" for column in switches.tolist()], np.full(len(switches), active)
        self.blocks.append(Indicators(names, switches, states, *self._as_rows(expression, lower, upper)))

    def require_when(self, switches: Affine, active: bool, expression: Affine, most: Floats) -> None:
        """Each expression is at most 0 while its binary equals `active`, and at most `most` anyway."""
        loose = self.looseness > 1 and Indicators in self.takes and not self.integral
        if self.symbolic or loose or not np.isfinite(most).all():
            self.require_if(switches.columns, active, expression, upper=0)
        else:
            released = self.gate(1 - switches if active else switches, self.looseness)
            self.require(expression - released * np.maximum(most, 0), upper=0)

    def gate(self, binaries: Affine, looseness: float) -> Affine:
        """What to multiply big-Ms by: 0 where the binaries are 0, and up to 1 where they are 1.

        A solver takes a binary of 1e-6 for 0, which lets a millionth of the big-M through. A whole column that is at
        most 1,000 times the binary is then 0 too, and lets only a billionth through. Each further one does the same.
        """
        rungs = 0 if self.logical else math.ceil(math.log(looseness, RUNG))
        whole, top = binaries, 1
        for _ in range(rungs):
            factor = math.ceil(looseness ** (1 / rungs))
            most, top = whole * factor, top * factor
            whole = self.columns("gate", np.zeros(len(binaries)), top, most, integer=True)
            self.require(whole - most, upper=0)
        return whole * (1 / top) if rungs else binaries

    def tie(self, given: Affine, columns: Ints) -> None:
        """Make expressions of the host equal these columns. One that is a single variable then follows its column."""
        self.require(Affine.of_columns(columns) - given, 0, 0)
        single = given.matrix.lengths == 1
        plain, columns = given[single], columns[single]
        self.rules.append((plain.columns, lambda x: (x[columns] - plain.constant) / plain.values))

    def _as_rows(self, expression: Affine, lower: ArrayLike, upper: ArrayLike) -> tuple[SparseRows, Floats, Floats]:
        matrix = expression.matrix
        low, high = np.subtract(lower, expression.constant), np.subtract(upper, expression.constant)
        if not np.abs(matrix.values).max(initial=0) < INFINITY:
            raise InputError(
                f"Within the inputs' bounds, the predictor reaches {INFINITY:g}, which solvers take for infinite. "
                "Give tighter bounds, or fit it in larger units."
            )
        if not self.integral:
            return matrix, low, high
        # Such a row's coefficients are whole, or else multiples of the smallest, which is a step.
        unit = np.minimum(matrix.per_row(np.abs(matrix.values), np.minimum) + (matrix.lengths == 0), 1)
        whole = SparseRows(matrix.starts, matrix.columns, np.round(matrix.values / unit[matrix.rows]), matrix.width)
        return whole, np.ceil(low / unit - 1e-3), np.floor(high / unit + 1e-3)

    def part(self, prefix: str = "ml", known: Sequence[Any] = (), lazy: bool = False) -> Part:
        width, firsts = len(self.lower), np.cumsum([0, *(count for _, count in self.names)]).tolist()
        empty = SparseRows.from_entries([], [], [], (0, width)), np.zeros(0), np.zeros(0), np.zeros(0, bool)
        matrices, lowers, uppers, late = zip(empty, *self.rows, strict=True)
        groups = zip(self.names, firsts, firsts[1:], strict=False)
        row_lower = np.concatenate(lowers)
        problem = Problem(
            cost=np.zeros(width),
            lower=self.lower,
            upper=self.upper,
            integer=self.integer,
            matrix=SparseRows.stack(matrices),
            row_lower=row_lower,
            row_upper=np.concatenate(uppers),
            column_names=[f"{prefix}_{name}{at}" for (name, _), first, last in groups for at in range(first, last)],
            row_names=[f"{prefix}_row{row}" for row in range(len(row_lower))],
            blocks=tuple(self.blocks),
            name=prefix,
        )
        return Part(problem, known, self.logic, np.concatenate(late) & lazy)

    def completed(self, known: Floats) -> Floats:
        """The values of all columns, given those of the host's own."""
        x = np.zeros(len(self.lower))
        x[: self.known] = known
        for columns, rule in self.rules:
            x[columns] = rule(x)
        return x


def widened(lower: Floats, upper: Floats, error: Any) -> tuple[Floats, Floats]:
    """Bounds with room for an error, and for the rounding in their own sums."""
    return lower - error - 1e-11 * (np.abs(lower) + 1e-3), upper + error + 1e-11 * (np.abs(upper) + 1e-3)


def step_for(size: Floats) -> Floats:
    """A power of two, so that scaling a row by it is exact."""
    return np.minimum(2.0 ** np.ceil(np.log2(size * GRID)), 1)


def scale_to(size: Any, wanted: Any) -> Floats:
    """The factor that gives a row the wanted size, short of making coefficients that solvers drop or refuse."""
    return np.where(np.isfinite(size) & (size > 1e-13), np.clip(wanted / np.maximum(size, 1e-13), 1e-6, 1e7), 1)

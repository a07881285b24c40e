"""A mixed-integer program as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.problem.blocks import Block, QuadraticObjective
from seasoned.problem.sparse import Floats, Ints, Mask, SparseRows


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Problem:
    """Optimize `cost @ x + offset` over `row_lower <= matrix @ x <= row_upper`, the bounds and the blocks.

    Attributes:
        cost: The objective's coefficient of each column.
        lower, upper: The bounds of the columns. A missing one is `-inf` or `inf`.
        integer: Which columns take whole values.
        matrix: The rows. It may be given as a dense or a SciPy matrix.
        row_lower, row_upper: The limits of the rows. For these, the bounds and `integer`, one value may stand for all.
        column_names: All different. By default `x0`, `x1` and so on.
        row_names: They may repeat. By default `r0`, `r1` and so on.
        offset: The objective's constant.
        maximize: Whether more is better.
        blocks: What is not a linear row: SOS, indicator rows, semi-continuous columns and quadratic parts.
        name: What messages call it: the path, for one that was read from a file.
    """

    cost: Floats
    lower: Floats
    upper: Floats
    integer: Mask
    matrix: SparseRows
    row_lower: Floats
    row_upper: Floats
    column_names: Sequence[str] = ()
    row_names: Sequence[str] = ()
    offset: float = 0.0
    maximize: bool = False
    blocks: tuple[Block, ...] = ()
    name: str = "model"

    def __post_init__(self) -> None:
        # Solvers get these as raw memory, so a wrong type or length must not pass.
        field = "matrix"
        try:
            object.__setattr__(self, field, SparseRows.of(self.matrix))
            counts = dict.fromkeys(["cost", "lower", "upper", "integer", "column_names"], self.matrix.width)
            counts |= dict.fromkeys(["row_lower", "row_upper", "row_names"], len(self.matrix))
            for field, count in counts.items():
                object.__setattr__(self, field, _fitted(field, getattr(self, field), count))
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.name}: {field} does not fit ({str(error).rstrip('.')}). Correct it.") from None

    def __repr__(self) -> str:
        return f"<Problem {self.name}: {self.num_rows} rows, {self.num_columns} columns, {self.num_nonzeros} nonzeros>"

    @property
    def num_columns(self) -> int:
        """How many variables it has."""
        return len(self.cost)

    @property
    def num_rows(self) -> int:
        """How many linear rows it has, without those of the blocks."""
        return len(self.row_lower)

    @property
    def num_nonzeros(self) -> int:
        """How many coefficients the linear rows have."""
        return len(self.matrix.values)

    @property
    def sign(self) -> float:
        """The factor that turns an objective value into one where less is better."""
        return -1.0 if self.maximize else 1.0

    def objective(self, x: Floats) -> float:
        """The objective's value at a point, which is in the order of the columns."""
        quadratic = sum(block.products.terms(x).sum() for block in self.blocks if isinstance(block, QuadraticObjective))
        return float((self.cost * x).sum() + self.offset + quadratic)

    def tight_rows(self, x: Floats) -> Mask:
        """The rows that have no slack at `x`."""
        activity = self.matrix @ x
        return np.minimum(activity - self.row_lower, self.row_upper - activity) <= 1e-6 * (1 + np.abs(activity))

    def with_rows(self, rows: Ints) -> Problem:
        """The relaxation that has only these rows."""
        return replace(
            self,
            matrix=self.matrix.take(rows),
            row_lower=self.row_lower[rows],
            row_upper=self.row_upper[rows],
            row_names=[self.row_names[row] for row in rows.tolist()],
        )

    def with_cuts(self, cuts: SparseRows, lower: Floats) -> Problem:
        """With the rows `cuts @ x >= lower` below its own."""
        return replace(
            self,
            matrix=SparseRows.stack([self.matrix, cuts]),
            row_lower=np.append(self.row_lower, lower),
            row_upper=np.append(self.row_upper, np.full(len(cuts), np.inf)),
            row_names=[*self.row_names, *["cut"] * len(cuts)],
        )

    def with_fixed(self, fixed: Mask, x: Floats) -> Problem:
        """The restriction in which these columns keep their values in `x`."""
        return replace(self, lower=np.where(fixed, x, self.lower), upper=np.where(fixed, x, self.upper))

    def without_fixed(self, fixed: Mask, x: Floats) -> Problem:
        """The same restriction on the other columns alone, with all its rows. For a problem without blocks."""
        free, known = np.flatnonzero(~fixed), np.where(fixed, x, 0)
        taken = self.matrix @ known
        return replace(
            self,
            cost=self.cost[free],
            lower=self.lower[free],
            upper=self.upper[free],
            integer=self.integer[free],
            matrix=self.matrix.keep_columns(~fixed),
            row_lower=self.row_lower - taken,
            row_upper=self.row_upper - taken,
            column_names=[self.column_names[column] for column in free.tolist()],
            offset=self.objective(known),
        )


def _fitted(field: str, value: Any, count: int) -> Any:
    if field.endswith("names"):
        value = value if len(value) else [f"{'r' if field == 'row_names' else 'x'}{place}" for place in range(count)]
    else:
        value = np.asarray(value, bool if field == "integer" else float)
        value = value if value.ndim else np.full(count, value)
        if value.ndim > 1:
            raise ValueError(f"it has {value.ndim} dimensions, not one")
    if len(value) != count:
        raise ValueError(f"{field} has {len(value)} entries, and the matrix needs {count}")
    return value

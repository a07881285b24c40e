"""Neighbourhoods of the user's own integer columns, for a model that shares something out among its predictors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seasoned.embedding.handle import Places, computed_columns
from seasoned.problem import Floats, Ints, Mask, Problem

MANY = 100  # Integer columns of the user's own. Fewer are left free in every neighbourhood.
NOBODY = -1


@dataclass(frozen=True, eq=False)
class Decisions:
    """The row of inputs that each column belongs to: the one that it moves most, or else the one that it is tied to."""

    owners: Ints
    integer: Mask  # The user's integer columns that have an owner.
    count: int  # Of the rows of inputs.

    @classmethod
    def of(cls, problem: Problem, places: Places) -> Decisions | None:
        """None where there are too few to be worth fixing."""
        owners, pulls = np.full(problem.num_columns, NOBODY), np.zeros(problem.num_columns)
        for number, (row, own) in enumerate(places):
            terms, sheet, spans = row.inputs.values.matrix, row.sheet, row.inputs.upper - row.inputs.lower
            with np.errstate(invalid="ignore", divide="ignore"):
                shares = np.abs(terms.values) * (sheet.upper - sheet.lower)[terms.columns] / spans[terms.rows]
            np.fmax.at(pull := np.zeros(len(own)), terms.columns, shares)
            pull[sheet.known :] = np.inf
            stronger = pull > pulls[own]
            owners[own[stronger]], pulls[own[stronger]] = number, pull[stronger]
        while _spread(problem, owners):
            pass
        integer = problem.integer & (owners != NOBODY) & ~computed_columns(places, problem.num_columns)
        return cls(owners, integer, len(places)) if integer.sum() > MANY and len(places) > 2 else None

    def outside(self, chosen: Ints) -> Mask:
        """The columns that do not belong to these rows of inputs."""
        return ~np.isin(self.owners, chosen)

    def least_of(self, problem: Problem, rows: Ints, slacks: Floats) -> Floats:
        """For each row of inputs, the least slack among those of these rows that have a column of it."""
        matrix, least = problem.matrix.take(rows), np.full(self.count + 1, slacks.max())
        np.minimum.at(least, self.owners[matrix.columns], slacks[matrix.rows])
        return least[:NOBODY]


def _spread(problem: Problem, owners: Ints) -> bool:
    """In each row whose owned columns have one owner, give it the others too. Whether that changed anything."""
    matrix = problem.matrix
    seen = owners[matrix.columns].astype(float)
    most = matrix.per_row(seen, np.maximum)[matrix.rows]
    least = matrix.per_row(np.where(seen == NOBODY, most, seen), np.minimum)[matrix.rows]
    claimed = (seen == NOBODY) & (most != NOBODY) & (least == most) & problem.integer[matrix.columns]
    owners[matrix.columns[claimed]] = most[claimed]
    return bool(claimed.any())

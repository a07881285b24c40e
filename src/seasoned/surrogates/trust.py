"""Trust regions: the inputs that lie near enough to a model's data for it to be believed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import linprog
from scipy.spatial.distance import cdist

from seasoned.embedding.affine import Affine
from seasoned.embedding.arguments import Arguments
from seasoned.embedding.inputs import Inputs, Reader
from seasoned.embedding.networks import columns_of
from seasoned.embedding.sheet import GRID, Sheet
from seasoned.problem import Floats, Ints, Mask
from seasoned.surrogates.limits import extended, hold, hold_when
from seasoned.surrogates.space import Space

TOLERANCE = 1e-5
TANGENT_STEP = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class TrustRegion:
    """The inputs at which a model can be believed, as `trust_region` gives them. The base class trusts every point."""

    space: Space
    rows: Floats
    scale: Floats  # What distances count in: about each column's standard deviation.
    radius: float = np.inf  # If finite, the region holds all points whose every column is this near to one row's.

    def __repr__(self) -> str:
        return f"<TrustRegion: {type(self).__name__} of {len(self.rows)} rows>"

    def contains(self, rows: Any) -> Mask:
        """Whether each row of inputs lies inside."""
        return self.excess(self.space.points(rows)) <= TOLERANCE

    def restrict(self, model: Any, x: Any) -> Any:
        """Keep inputs, given as to `embed`, in the region. Returns the model, or the new `Problem`."""
        for entries in Arguments.of(x, self.space.identity).rows:
            model = extended(model, partial(self._sheet, entries))
        return model

    def _sheet(self, entries: list[Any], reader: Reader) -> Sheet:
        sheet, inputs = Inputs.read(reader, entries, self.space.inputs)
        self.formulate(sheet, (columns_of(inputs) - self.rows[0]) * (1 / self.scale))
        return sheet

    def scaled(self, points: Floats) -> Floats:
        return (points - self.rows[0]) / self.scale

    def formulate(self, sheet: Sheet, x: Affine) -> None:
        """Add the rows that keep the scaled columns inside."""

    def excess(self, points: Floats) -> Floats:
        """Above 0 for the points outside."""
        return np.zeros(len(points))

    @property
    def box(self) -> Floats:
        reach = self.radius * self.scale
        return np.array([self.rows.min(axis=0) - reach, self.rows.max(axis=0) + reach])

    @property
    def restricts(self) -> bool:
        return type(self) is not TrustRegion

    @property
    def is_box(self) -> bool:
        return not self.restricts

    def parts(self) -> list[Self]:
        """Smaller regions whose union it is, if there are such."""
        return []

    def _near(self, sheet: Sheet, x: Affine, weights: Affine) -> None:
        sheet.require(weights.sum(), 1, 1)
        hold(sheet, x - weights.through(self.scaled(self.rows).T), -self.radius, self.radius)


class Boxes(TrustRegion):
    """The points within a distance of some row."""

    @property
    def is_box(self) -> bool:
        return len(self.rows) == 1

    def formulate(self, sheet: Sheet, x: Affine) -> None:
        self._near(sheet, x, sheet.binaries("near", len(self.rows), lambda _: 0))

    def excess(self, points: Floats) -> Floats:
        return gaps(self.scaled(points), self.scaled(self.rows), 1)[:, 0] - self.radius

    def parts(self) -> list[Self]:
        """Quarters, since a half is seldom small enough to be ruled out."""
        halves = [] if self.is_box else self._halves(self.rows)
        return [replace(self, rows=quarter) for half in halves for quarter in self._halves(half) if len(quarter)]

    def _halves(self, rows: Floats) -> list[Floats]:
        widest = rows[:, (rows.std(axis=0) / self.scale).argmax()]
        return np.array_split(rows[np.argsort(widest, kind="stable")], 2)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Hulls(TrustRegion):
    """The convex hull of each group of rows (Maragno et al. 2023), grown by the radius."""

    groups: Ints

    def formulate(self, sheet: Sheet, x: Affine) -> None:
        weights = sheet.reals("mix", np.zeros(len(self.rows)), 1, lambda _: 0, GRID)
        self._near(sheet, x, weights)
        if (count := self.groups.max() + 1) > 1:
            sheet.require(weights.sum(self.groups, count) - sheet.binaries("group", count, lambda _: 0), 0, 0)

    def excess(self, points: Floats) -> Floats:
        if parts := self.parts():
            return np.min([part.excess(points) for part in parts], axis=0)
        rows, last = self.scaled(self.rows).T, np.arange(len(self.rows) + 1) == len(self.rows)
        sides = np.column_stack([np.vstack([rows, -rows]), -np.ones(2 * len(rows))])
        found = (linprog(last, sides, np.append(x, -x), [~last], [1]).fun for x in self.scaled(points))
        return np.fromiter(found, float) - self.radius

    def parts(self) -> list[Self]:
        members = [self.groups == group for group in np.unique(self.groups)] if self.groups.any() else []
        return [replace(self, rows=self.rows[own], groups=0 * self.groups[own]) for own in members]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ellipsoids(TrustRegion):
    """Where some component of a Gaussian mixture is dense enough: `|(x - mean) @ whitener|^2 <= level`.

    Each square is taken as the highest of its tangents, so that the rows are linear.
    """

    means: Floats
    whiteners: Floats
    levels: Floats

    @property
    def tangents(self) -> Floats:
        last = np.ceil(np.sqrt(self.levels.max()) / TANGENT_STEP)
        return TANGENT_STEP * np.arange(-last, last + 1)

    def squares(self, z: Floats) -> Floats:
        at = np.clip(np.round(z / TANGENT_STEP) * TANGENT_STEP, *self.tangents[[0, -1]])
        return at * (2 * z - at)

    def formulate(self, sheet: Sheet, x: Affine) -> None:
        lower, upper = self.scaled(self.box)
        copy = sheet.reals("inside", lower, upper, x, GRID)  # Its bounds give the big-Ms, whatever the inputs' are.
        hold(sheet, x - copy, -TOLERANCE * sheet.integral, TOLERANCE * sheet.integral)
        chosen = sheet.binaries("dense", len(self.levels), lambda _: 0)
        sheet.require(chosen.sum(), 1, 1)
        places, at = (each.ravel() for each in np.meshgrid(np.arange(len(x)), self.tangents))
        for part, (mean, whitener, level) in enumerate(zip(self.means, self.whiteners, self.levels, strict=True)):
            z = (copy - self.scaled(mean)).through((whitener * self.scale[:, None]).T)
            z = sheet.define("axis", z)
            squares = sheet.reals("square", 0, self.squares(np.abs(sheet.span(z)).max(axis=0)), lambda _: 0, 2**-10)
            hold(sheet, z[places] * (2 * at) - at**2 - squares[places], upper=0)
            hold_when(sheet, chosen[part], squares.sum() - level)

    def excess(self, points: Floats) -> Floats:
        sums = self.squares((points - self.means[:, None]) @ self.whiteners).sum(axis=2)
        return (sums / self.levels[:, None]).min(axis=0) - 1

    @property
    def box(self) -> Floats:
        radii = np.sqrt(self.levels + len(self.scale) * TANGENT_STEP**2 / 4)
        reach = radii[:, None] * np.linalg.norm(np.linalg.inv(self.whiteners), axis=1)
        return np.array([(self.means - reach).min(axis=0), (self.means + reach).max(axis=0)])

    def parts(self) -> list[Self]:
        each = [[part] for part in range(len(self.levels))] if len(self.levels) > 1 else []
        return [replace(self, means=self.means[k], whiteners=self.whiteners[k], levels=self.levels[k]) for k in each]


def gaps(points: Floats, rows: Floats, count: int) -> Floats:
    """For each point, the largest difference in any column to each of its `count` nearest rows."""
    pieces = np.array_split(points, 1 + len(points) * len(rows) // 2_000_000)
    nearest = [np.partition(cdist(piece, rows, "chebyshev"), count - 1)[:, :count] for piece in pieces]
    return np.sort(np.concatenate(nearest))


def distinct(points: Floats) -> Floats:
    """In the order in which they first come."""
    return points[~pd.DataFrame(points).duplicated().to_numpy()]

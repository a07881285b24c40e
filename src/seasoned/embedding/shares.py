"""Inputs rescaled to run from 0 to 1, since solvers drop the weights of an input of size 1e9."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.sheet import Sheet
from seasoned.problem import Floats, Ints

LARGE, PLAY = 1e6, 1e-8  # An input of a range beyond the first may differ from its share by the second.


@dataclass(frozen=True, eq=False)
class Shares:
    """The expressions at `places` equal `origin + unit * columns`. `values` are all of them, in those terms."""

    values: Affine
    columns: Affine
    places: Ints
    origin: Floats
    unit: Floats

    @classmethod
    def of(cls, sheet: Sheet, given: Affine, low: Floats, high: Floats, looseness: Floats | float) -> Shares:
        """A fixed expression becomes a constant, and an unbounded one stays as it is.

        One with loose bounds runs `looseness` times as far, or the tolerances would hide where the predictor bends.
        """
        bounded = np.isfinite(high - low)
        origins = np.where(bounded & np.equal(looseness, 1), low, np.clip(0, low, high))
        places = np.flatnonzero(bounded & (low < high))
        origin, unit = origins[places], ((high - low) / looseness)[places]
        span = (low[places] - origin) / unit, (high[places] - origin) / unit
        columns = sheet.reals("share", *span, (given[places] - origin) * (1 / unit), 1)
        # Presolve would use an equation to put a large input back in the place of its share, and then drop its weights.
        factor = np.clip(1 / unit, 1e-6, 1e7)
        play = np.where(unit > LARGE, PLAY * unit * factor, 0)
        sheet.require((columns * unit + origin - given[places]) * factor, -play, play)
        values = given * ~bounded + (columns * unit).sum(places, len(given)) + origins * bounded
        return cls(values, columns, places, origin, unit)

"""Inputs rescaled to run from 0 to 1, since solvers drop the weights of an input of size 1e9."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.sheet import THIN, Sheet
from seasoned.modellers.hosts.protocol import LARGE
from seasoned.problem import Floats, Ints

PLAY = 1e-8  # By which a large variable may differ from its share, or presolve would put it back in the share's place.
FAINT = 1e7  # Along a variable that counts further, a reduced cost is below the usual tolerance.
ROW_SIZE = 1e3  # At which a solver's tolerance is below that play.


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
        places = np.flatnonzero(bounded & (high - low > THIN * np.abs(origins)))
        origin, unit = origins[places], ((high - low) / looseness)[places]
        span = (np.array([low, high])[:, places] - origin) / unit
        shares = (given[places] - origin) * (1 / unit)
        columns = sheet.reals("share", span[0], span[1], shares, 1)
        counts = sheet.units_across(given[places], unit)
        large = counts > LARGE
        sheet.require(((columns * unit + origin - given[places]) * np.minimum(1 / unit, 1e7))[~large], 0, 0)
        if large.any():
            _tie_large(sheet, columns[large], shares[large], span[:, large], counts[large])
            sheet.faint += given[places[counts > FAINT]].columns.tolist()
        values = given * ~bounded + (columns * unit).sum(places, len(given)) + origins * bounded
        return cls(values, columns, places, origin, unit)


def _tie_large(sheet: Sheet, columns: Affine, shares: Affine, span: Floats, counts: Floats) -> None:
    """Through a column of a size halfway between, since HiGHS and SCIP lose a term that is 1e9 times below another.

    CBC keeps such a term, and misses more optima behind the two rows.
    """
    ties = [(columns - shares, counts / LARGE, PLAY)]
    if not sheet.for_cbc:
        step = np.sqrt(counts)
        between = sheet.reals("between", span[0] * step, span[1] * step, shares * step, 1) * (1 / step)
        ties = [(between - shares, step, PLAY / 2), (columns - between, np.full(len(step), ROW_SIZE), PLAY / 2)]
    for difference, size, play in ties:
        sheet.require(difference * size, -play * size, play * size)

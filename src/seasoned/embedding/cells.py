"""The thresholds of all trees cut each input into cells. One binary column for each cut tells the side."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from seasoned.embedding.affine import Affine
from seasoned.embedding.inputs import Inputs
from seasoned.embedding.sheet import THIN, Sheet, scale_to
from seasoned.problem import Floats, Ints
from seasoned.problem.blocks import Indicators

# As shares of the input's size. A solver cannot cross the gap within its tolerances. It can cross the inset, which
# only keeps rounding from carrying a point at the edge of a cell over the threshold.
GAP, INSET = 2e-6, 5e-11
OVERHANG = 1e-12  # As a share too, and above a solver's rounding.
MOST_OVERHANG = 2e-10  # Far below any solver's tolerances.
WIDE = 100  # Bounds this many times wider than the thresholds make too large a big-M.
LOOSEST = 1e9


@dataclass(frozen=True, eq=False)
class Cells:
    """The cells of one input, in order. `switches[k]` is 1 where the input lies in cell `k` or before it."""

    feature: int
    first: Floats
    last: Floats
    low: Floats  # These two are what the bands leave of each cell, give or take the solver's tolerance.
    high: Floats
    switches: Ints
    looseness: float  # How many times wider the bounds are than the thresholds, or 1 where that does no harm.

    def placed(self, value: float, x: Floats) -> float:
        """The nearest value inside the cell that a solution has chosen."""
        cell = self._chosen(x)
        return float(np.clip(value, self.first[cell], self.last[cell]))

    def shut_out(self, least: float, most: float, x: Floats | None) -> bool:
        """Whether this range lies in a band, so that the solver found no solution `x`, or one in the wrong cell."""
        met = (self.first <= most) & (least <= self.last)
        reached = met & (self.low <= most) & (least <= self.high)
        return bool(met.any() and not reached.any() and (x is None or not met[self._chosen(x)]))

    def _chosen(self, x: Floats) -> int:
        return int(np.count_nonzero(x[self.switches] < 0.5))


def cut(
    sheet: Sheet, inputs: Inputs, feature: int, thresholds: Floats, every: Floats, rightward: bool
) -> tuple[Cells, Ints]:
    """Returns the cells, and the switch of each threshold. `rightward`: the framework splits at values, not between.

    `every` has all the thresholds on this input, also those that its bounds rule out.
    """
    if Indicators not in sheet.takes:
        inputs.require_bounds(np.arange(len(inputs.names)) == feature, "trees need in this host")
    value, lower, upper = inputs.values[feature], inputs.lower[feature], inputs.upper[feature]
    parts, (constant,) = inputs.denominators[feature], value.constant
    if parts:  # Thresholds with no value of the input between them are one cut.
        steps = np.round((thresholds - constant) * parts)
        steps, kept, places = np.unique(steps - (constant + steps / parts > thresholds), True, True)
        before, after = constant + steps / parts, constant + (steps + 1) / parts
    else:
        before, kept, places = np.unique(thresholds, True, True)
        after = np.nextafter(before, np.inf)
    switches = sheet.binaries("left", len(before), lambda x: inputs.at(x)[feature] <= before)
    reach = max(np.ptp(before), np.abs(before).max(), 1 / parts if parts else 0)
    size = min(upper - lower, 4 * reach if reach > 1e-30 else np.inf)  # LightGBM writes 1e-35 for zero.
    # A range of a few floats would scale its rows beyond what a solver can hold.
    size = max(size, 1e-9 * np.abs(before).max(), 1e-30) if size < np.inf else 1
    inputs.refuse_large(sheet, size * (np.arange(len(inputs.names)) == feature), 1e13, "trees")
    looseness = min((upper - lower) / size, LOOSEST) if upper - lower > WIDE * size else 1
    sheet.switches.append((switches.columns, (value[[0] * len(before)] - (before + after) / 2) * (1 / size)))

    margins = np.zeros((2, len(before)))
    if sheet.banded and not sheet.logical:
        margins = _margins(thresholds[kept], size, rightward, sheet.digits)
        if inputs.held is not None and not parts:
            margins = _out_of_the_way(margins, inputs.held[:, [feature]] - before, GAP * size)
    first, last = np.append(lower, after), np.append(before, upper)
    low, high = _shrunk(first, last, margins, parts)
    if sheet.banded and not (sheet.logical or parts):
        _overhang(low, high, first, last, every, min(OVERHANG * size, MOST_OVERHANG))
    cells = Cells(feature, first, last, low - 1e-8 * size, high + 1e-8 * size, switches.columns, looseness)
    if parts:
        value = (value - constant) * parts
        low, high, size = np.round((low - constant) * parts), np.round((high - constant) * parts), size * parts
    factor = 1 if parts and size < 1e6 else scale_to(size, 10)
    if not sheet.symbolic:
        sheet.require(switches[:-1] - switches[1:], upper=0)
    if sheet.logical or parts or upper - lower > THIN * np.abs(before).max():
        _link(sheet, value, switches, low, high, 1 if sheet.logical else factor, looseness)
    return cells, switches.columns[places]


def _link(
    sheet: Sheet, value: Affine, left: Affine, low: Floats, high: Floats, factor: Floats | int, looseness: float
) -> None:
    """Keep the value between the ends of the cell that the switches choose."""
    if sheet.logical or (looseness > 1 and Indicators in sheet.takes):
        values = value[[0] * len(left)]
        sheet.require_if(left.columns, True, (values - high[:-1]) * factor, upper=0)
        sheet.require_if(left.columns, False, (values - low[1:]) * factor, lower=0)
        return
    # Each cut that is passed moves both ends by one cell: two rows, and no looser than the cells' hull. The outermost
    # cells come apart from the rest, since loose bounds make them wide.
    outer = sheet.gate(Affine.stack([left[0], 1 - left[-1]]), looseness)
    top = ((1 - left[:-1]) * np.diff(high[:-1])).sum() + outer[1] * (high[-1] - high[-2]) + high[0]
    bottom = ((1 - left[1:]) * np.diff(low[1:])).sum() - outer[0] * (low[1] - low[0]) + low[1]
    sheet.require((value - top) * factor, upper=0)
    sheet.require((value - bottom) * factor, lower=0)


def _margins(thresholds: Floats, size: float, rightward: bool, digits: int) -> Floats:
    """How far to keep from each threshold, below it and above it.

    Data and constraints often hit a threshold, such as 2.5, to within float32's rounding. That number has to stay
    feasible on its own side, so the gap goes on the other.
    """
    scale = np.maximum(np.abs(thresholds), size)
    round_number = _rounded(thresholds, scale, 5, np.round)
    hit = np.abs(round_number - thresholds) <= 1.3e-7 * scale
    hit &= hit.mean() > 0.25 or not rightward  # Among values that are not round, it is a coincidence.
    right = np.where(hit, round_number > thresholds, rightward)
    # CBC reports 8 digits, which must not round an edge out of its cell. Other hosts may call CBC too, so they get
    # the same, except where it would shut out a value of the data.
    kept, sizes = np.where(right & ~hit, digits, 8), np.abs(thresholds) + 1e-9 * size
    down = thresholds - _rounded(thresholds, sizes, kept, np.floor)
    up = _rounded(thresholds + 1e-15 * sizes, sizes, kept, np.ceil) - thresholds
    # An edge may lie almost half a digit lower, and still be reported as that number.
    up -= (right & ~hit) * 0.49 * 10 ** (np.floor(np.log10(sizes)) + 1 - kept)
    inset = max(min(INSET * size, 2e-7), 1e-12 * size)  # HiGHS forgives 1e-6, whatever the size.
    return np.clip([down, up], inset, 1e-4 * size) + size * GAP * np.array([right, ~right])


def _out_of_the_way(margins: Floats, beyond: Floats, gap: float) -> Floats:
    """Where the user's rows hold the input at a threshold, keep no margin on a side that they reach.

    `beyond` is how far the two ends of the input's range are above each threshold.
    """
    near = np.abs(beyond).max(axis=0) < margins.max(axis=0) + gap
    reached = np.array([beyond[0] <= 0, beyond[1] > 0])
    return np.where(near, np.where(reached, 0, np.maximum(margins, gap)), margins)


def _rounded(values: Floats, sizes: Floats, digits: ArrayLike, rounding: Callable[[Floats], Floats]) -> Floats:
    power = np.subtract(digits, 1) - np.floor(np.log10(sizes))
    # Whole powers of ten are exact, and their reciprocals are not.
    up, down = 10 ** np.maximum(power, 0), 10 ** np.maximum(-power, 0)
    return rounding(values * up / down) * down / up


def _shrunk(first: Floats, last: Floats, margins: Floats, parts: int) -> tuple[Floats, Floats]:
    """The ends of each cell within its margins. A cell that is too thin for them keeps one point."""
    pads = np.array([np.append(0, margins[1]), np.append(margins[0], 0)])
    pads *= np.minimum((last - first) / np.maximum(pads.sum(axis=0), 1e-200), 1)
    if parts:
        pads = np.floor(pads * parts) / parts
    low = first + pads[0]
    return low, np.maximum(last - pads[1], low)


def _overhang(low: Floats, high: Floats, first: Floats, last: Floats, every: Floats, room: float) -> None:
    """Move an outer cell that is one point at a bound, as LightGBM's cell for zero often is, just past that bound.

    It has no room for a margin, so any rounding would cross its threshold. Now the solver reports the bound, or a value
    beyond it that the trees treat alike.
    """
    for end, bound, outward in ((0, first[0], -1), (-1, last[-1], 1)):
        beyond = (every >= bound) if outward > 0 else (every < bound)
        if last[end] - first[end] < room and not (np.abs(every[beyond] - bound) < 2 * room).any():
            low[end] = high[end] = bound + outward * room

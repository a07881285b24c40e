"""Functions of one number: the ReLU exactly, and smooth ones exactly or in linear pieces."""

from __future__ import annotations

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.sheet import Sheet, step_for, widened
from seasoned.errors import InputError
from seasoned.problem import Floats
from seasoned.problem.blocks import CURVES, Curves

# Beyond these, a function is within 2e-9 of its asymptote, and the exponential in it overflows a solver's ranges.
FLAT_BEYOND = {"sigmoid": 20.0, "tanh": 10.5, "softplus": 20.0}
ROOM = 1e-4  # Around an exact curve. Under bounds that it only just meets, SCIP loses solutions.
SAMPLES = 64  # Of each piece, to bound its error.
MOST_PIECES = 2000


def rectified(sheet: Sheet, z: Affine, lower: Floats, upper: Floats) -> tuple[Affine, Affine]:
    """The parts of `z` above and below zero, for bounds on both sides of it. Big-M, as in Fischetti and Jo (2018)."""
    z, lower, upper, step = sheet.gridded(z, lower, upper)
    error = sheet.error_of(z)
    above = sheet.reals("above", 0, upper, lambda x: np.maximum(z(x), 0), step, error)
    below = sheet.reals("below", 0, -lower, lambda x: np.maximum(-z(x), 0), step, error)
    on = sheet.binaries("on", len(z), lambda x: z(x) > 0)
    sheet.require(above - below - z, 0, 0)
    sheet.require_when(on, True, below, -lower)
    sheet.require_when(on, False, above, upper)
    sheet.switches.append((on.columns, z * (1 / (upper - lower))))
    return above, below


def curved(sheet: Sheet, function: str, z: Affine, lower: Floats, upper: Floats, tolerance: float | None) -> Affine:
    """One of the `CURVES` of `z`: exact without a `tolerance`, and else off by about that share of its size."""
    with np.errstate(over="ignore"):
        if not (np.abs(CURVES[function](np.array([lower, upper]))) < 1e15).all():
            raise InputError(
                f"Within the inputs' bounds, the predictor's {function} reaches numbers that no solver holds. "
                "Give tighter bounds, or embed only='scores'."
            )
    if tolerance is None:
        return _exact(sheet, function, z, lower, upper)
    return _in_pieces(sheet, function, z, lower, upper, tolerance)


def _exact(sheet: Sheet, function: str, z: Affine, lower: Floats, upper: Floats) -> Affine:
    limit, beyond = FLAT_BEYOND.get(function, np.inf), []
    for sign, most, least in ((1, upper, lower), (-1, -lower, -upper)):
        far = np.flatnonzero(most > limit)
        over, _ = rectified(sheet, z[far] * sign - limit, np.minimum(least[far] - limit, -1), most[far] - limit)
        beyond.append(over.sum(far, len(z)))
    lower, upper = np.clip([lower, upper], -limit, limit) + np.array([[-ROOM], [ROOM]])
    argument = sheet.define("argument", z - beyond[0] + beyond[1], (lower, upper))
    span = widened(*_image(function, lower, upper), 0)
    result = sheet.reals(function, *span, lambda x: CURVES[function](argument(x)), 0)
    names = [f"{function}{column}" for column in result.columns.tolist()]
    sheet.blocks.append(Curves(names, function, argument.columns, result.columns))
    return result + beyond[0] if function == "softplus" else result


def _in_pieces(sheet: Sheet, function: str, z: Affine, lower: Floats, upper: Floats, tolerance: float) -> Affine:
    """The incremental formulation: a piece fills only after the one before it is full."""
    curve, span = CURVES[function], _image(function, lower, upper)
    z, lower, upper, step = sheet.gridded(z, lower, upper)
    points = [_breakpoints(function, *each, tolerance) for each in zip(lower, upper, step, strict=True)]
    owner = np.repeat(np.arange(len(z)), [len(each) - 1 for each in points])
    starts, ends = np.concatenate([each[:-1] for each in points]), np.concatenate([each[1:] for each in points])
    widths, rises = ends - starts, curve(ends) - curve(starts)
    filled = sheet.reals("piece", 0, widths, lambda x: np.clip(z(x)[owner] - starts, 0, widths), step[owner])
    inner = np.flatnonzero(owner[1:] == owner[:-1])
    past = sheet.binaries("past", len(inner), lambda x: z(x)[owner[inner]] > ends[inner])
    sheet.require(filled.sum(owner, len(z)) + lower - z, 0, 0)
    sheet.require_when(past, True, widths[inner] - filled[inner], widths[inner])
    sheet.require_when(past, False, filled[inner + 1], widths[inner + 1])
    sheet.switches.append((past.columns, (z[owner[inner]] - ends[inner]) * (1 / (upper - lower))[owner[inner]]))

    # The gap to a chord is concave, so its peak exceeds the highest sample by no more than this factor.
    shares = np.linspace(0, 1, SAMPLES + 1)[:, None]
    gaps = np.abs(curve(starts + shares * widths) - curve(starts) - shares * rises).max(axis=0) / (1 - 2 / SAMPLES)
    error = np.zeros(len(z))
    np.maximum.at(error, owner, gaps)
    error += _steepest(function, lower, upper) * sheet.error_of(z)
    chords = (filled * (rises / widths)).sum(owner, len(z)) + curve(lower)
    step = step_for(np.maximum(np.abs(span).max(axis=0), 1e-9))
    result = sheet.define(function, chords, _image(function, lower, upper), step)
    sheet.error[result.columns] += error / result.values
    return result


def _breakpoints(function: str, lower: float, upper: float, step: float, tolerance: float) -> Floats:
    """Points between which the chords miss the curve about equally. Zero is one, so that no piece bends both ways."""
    bends = np.clip([-FLAT_BEYOND.get(function, np.inf), FLAT_BEYOND.get(function, np.inf)], lower, upper)
    grid = np.linspace(bends[0], bends[1], 1025)
    heights = CURVES[function](grid)
    # An exponential spans many sizes, so each of its pieces is held to its own.
    size = np.maximum(heights[1:-1], min(heights[-1], 1)) if function == "exp" else np.abs(heights).max()
    size = 1 if function in FLAT_BEYOND else size + 1e-300
    need = np.append(0, np.cumsum(np.sqrt(np.abs(np.diff(heights, 2)) / (8 * tolerance * size))))
    count = min(int(need[-1]) + 1, MOST_PIECES)
    inner = np.interp(np.arange(1, count) * need[-1] / count, need, (grid[1:] + grid[:-1]) / 2)
    inner = np.concatenate([inner, bends, [0]])
    inner = np.unique(np.round(inner / step) * step if step else inner)
    return np.concatenate([[lower], inner[(inner > lower) & (inner < upper)], [upper]])


def _image(function: str, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    heights = CURVES[function](np.array([lower, np.clip(0, lower, upper), upper]))
    return heights.min(axis=0), heights.max(axis=0)


def _steepest(function: str, lower: Floats, upper: Floats) -> Floats:
    """The greatest slope, which each of these functions has at an end or at zero."""
    places, nudge = np.array([lower, np.clip(0, lower, upper), upper]), 1e-5
    return 1.001 * np.abs(CURVES[function](places + nudge) - CURVES[function](places - nudge)).max(axis=0) / (2 * nudge)

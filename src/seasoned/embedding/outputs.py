"""From the scores to what a predictor predicts: values through its link, probabilities, and the class."""

from __future__ import annotations

import numpy as np

from seasoned.embedding.activations import curved
from seasoned.embedding.affine import Affine
from seasoned.embedding.sheet import Sheet, scale_to
from seasoned.predictors import Predictor, TreeEnsemble

LEAD = 2e-6  # By which a class wins, as a share of the scores' range: more than a solver's tolerances let through.


def linked(sheet: Sheet, predictor: Predictor, scores: Affine, tolerance: float | None, scale: int) -> Affine:
    """A column for each of `Predictor.outputs`."""
    link, paired = predictor.link, bool(predictor.classes) and len(scores) == 1
    if link.function == "identity" and link.scale == 1 and not paired:
        return scores
    z = (Affine.stack([scores * -1, scores]) if paired and link.function != "sigmoid" else scores) * link.scale
    if link.function == "softmax":
        outputs = _softmax(sheet, z, tolerance)
    else:
        outputs = z if link.function == "identity" else curved(sheet, link.function, z, *sheet.span(z), tolerance)
    if len(outputs) == 1 and paired:
        outputs = Affine.stack([1 - outputs, outputs])
    return sheet.define("output", outputs, step=1 / scale)


def _softmax(sheet: Sheet, z: Affine, tolerance: float | None) -> Affine:
    """`exp(z - total)`, where the log of the sum of exponentials grows by one softplus for each class."""
    lower, upper = sheet.span(z)
    total, least, most = z[0], lower[:1], upper[:1]
    for place in range(1, len(z)):
        rise = curved(sheet, "softplus", z[place] - total, lower[place] - most, upper[place] - least, tolerance)
        least, most = np.logaddexp(least, lower[place]), np.logaddexp(most, upper[place])
        total = sheet.define("total", total + rise, (least, most))
    return curved(sheet, "exp", z - total[[0] * len(z)], lower - most, np.minimum(upper - least, 0), tolerance)


def classified(sheet: Sheet, predictor: Predictor, scores: Affine) -> Affine:
    """A binary column for each class, which is 1 for the predicted one."""
    weights, count, core = predictor.class_weights, len(predictor.classes), predictor.core
    chosen = sheet.binaries("class", count, lambda x: np.arange(count) == (weights @ scores(x)).argmax())
    sheet.require(chosen.sum(), 1, 1)
    winner, loser = np.nonzero(~np.eye(count, dtype=bool))
    lead = scores.through(weights[winner] - weights[loser])
    lower, upper = sheet.span(lead)
    size = np.maximum(-lower, upper) / sheet.looseness
    size[np.isinf(size) | (size < 1e-9)] = 1
    # Leaves can tie exactly, and then the first class wins. Anywhere else a tie is a knife's edge, and is kept clear.
    stepwise, later = isinstance(core, TreeEnsemble) and core.slopes is None, winner > loser
    if sheet.integral:
        step = scores.values[0]
        blur = np.floor(sheet.error_of(lead) / step + 1e-3) * step * stepwise
        needed, factor = np.where(later, blur + step, -blur), np.ones(len(lead))
    else:
        margin = size * (1e-12 if sheet.logical and not predictor.float32 else LEAD)
        needed, factor = np.where(later, margin, -1e-12 * size if stepwise else margin), scale_to(size, 10)
    sheet.require_when(chosen[winner], True, (needed - lead) * factor, (needed - lower) * factor)
    return chosen

"""Tree ensembles as rows for a MIP, and as rules for CP and SMT."""

from __future__ import annotations

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.inputs import Inputs
from seasoned.embedding.leaves import Leaves
from seasoned.embedding.networks import looseness_along
from seasoned.embedding.shares import Shares
from seasoned.embedding.sheet import Sheet
from seasoned.embedding.tuples import tabulate
from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import Conjunctions
from seasoned.predictors import TreeEnsemble
from seasoned.problem import Floats, Ints, SparseRows


def tree_scores(
    sheet: Sheet, inputs: Inputs, ensemble: TreeEnsemble, leaves: Leaves, encoding: str, scale: int, logits: bool
) -> Affine:
    """A column for each score. With `logits`, they are a classifier's."""
    exact = ensemble.value[leaves.nodes]
    values = np.round(exact * scale) / scale if sheet.integral else exact
    firsts = np.flatnonzero(np.diff(leaves.trees, prepend=-1))
    lower, upper = (extreme.reduceat(values, firsts).sum(axis=0) for extreme in (np.minimum, np.maximum))
    if encoding in ("table", "diagram"):
        if ensemble.slopes is not None:
            raise InputError(f"A {encoding} cannot hold linear leaves. Use the encoding 'rules'.")
        total = tabulate(sheet, inputs, leaves, np.round(values * scale).astype(np.int64), encoding) * (1 / scale)
    else:
        reached = _indicators(sheet, leaves, encoding, values)
        total = _tree_values(sheet, leaves, reached, values, firsts) if sheet.symbolic else reached.through(values.T)
        if ensemble.slopes is not None:
            linear, least, most = _linear_leaves(sheet, inputs, leaves, reached, ensemble.slopes[leaves.nodes], logits)
            total += linear
            lower = np.minimum.reduceat(values + least, firsts).sum(axis=0)
            upper = np.maximum.reduceat(values + most, firsts).sum(axis=0)
    scores = sheet.define("score", total, (lower, upper), 1 / scale)
    sheet.error[scores.columns] += np.maximum.reduceat(np.abs(values - exact), firsts).sum(axis=0) / scores.values
    return scores


def _indicators(sheet: Sheet, leaves: Leaves, encoding: str, values: Floats) -> Affine:
    """For each leaf, 1 if it is reached."""
    free = leaves.conditional
    # Whole switches leave one leaf to each tree, so a MIP need not branch on these.
    own = sheet.columns("leaf", np.zeros(free.sum()), 1, lambda x: leaves.reached(x)[free], integer=sheet.logical)
    places = (np.cumsum(free) - 1)[leaves.leaf]
    if sheet.integral or encoding == "mip":
        sheet.require(own.sum(leaves.trees[free], leaves.trees[-1] + 1), 1, 1)
    if encoding == "rules":
        shape = len(own), len(sheet.lower)
        literals = SparseRows.from_entries(places, leaves.switch, np.where(leaves.left, 1, -1), shape)
        sheet.logic.append(Conjunctions(own.columns, literals))
    else:
        _split_rows(sheet, leaves, own.columns[places], values[leaves.leaf])
    return own.sum(np.flatnonzero(free), len(free)) + ~free


def _tree_values(sheet: Sheet, leaves: Leaves, reached: Affine, values: Floats, firsts: Ints) -> Affine:
    """The scores through a bounded column for each tree and score, which the rule of each leaf sets."""
    count, free = values.shape[1], np.flatnonzero(leaves.conditional)
    lower, upper = (extreme.reduceat(values, firsts).ravel() for extreme in (np.minimum, np.maximum))
    own = sheet.reals("tree", lower, upper, lambda x: values[leaves.reached(x)].ravel(), 0)
    places = (leaves.trees[free, None] * count + np.arange(count)).ravel()
    sheet.require_if(np.repeat(reached[free].columns, count), True, own[places] - values[free].ravel(), 0, 0)
    return own.sum(np.tile(np.arange(count), len(firsts)), count)


def _split_rows(sheet: Sheet, leaves: Leaves, columns: Ints, values: Floats) -> None:
    """Mišić (2020): the leaves on one side of a split sum to at most that side's indicator, which all trees share."""
    keys = (leaves.trees[leaves.leaf] * len(sheet.lower) + leaves.switch) * 2 + leaves.left
    _, first, rows, counts = np.unique(keys, True, True, True)
    left = leaves.left[first]
    side = Affine.of_columns(leaves.switch[first]) * np.where(left, 1, -1) + ~left
    sheet.require(Affine.of_columns(columns).sum(rows, len(first)) - side, upper=0, lazy=True)

    # Branching pays at a switch that parts many leaves evenly, and leaves of unlike values. A split's rows are a pair.
    splits, sizes = rows // 2, counts.reshape(-1, 2)
    means = (np.bincount(splits, column) / sizes.sum(axis=1) for column in values.T)
    scatter = sum(
        np.bincount(splits, (column - mean[splits]) ** 2) for column, mean in zip(values.T, means, strict=True)
    )
    weights = np.bincount(leaves.switch[first[::2]], np.sqrt(scatter / sizes.sum(axis=1)) * sizes.min(axis=1))
    switches = np.flatnonzero(weights)
    # In a few wide bands, so that the solver's own experience chooses within each.
    bands = np.floor(np.log(weights[switches] / weights.max(initial=0)) / np.log(4)).clip(-50, -1) + 51
    sheet.priorities |= dict(zip(switches.tolist(), bands.astype(int).tolist(), strict=True))


def _linear_leaves(
    sheet: Sheet, inputs: Inputs, leaves: Leaves, reached: Affine, slopes: Floats, logits: bool
) -> tuple[Affine, Floats, Floats]:
    """What the reached leaves' slopes add to each score; and the least and the most for each leaf and score."""
    inputs.require_bounds(sloped := np.abs(slopes).sum(axis=(0, 1)) > 0, "linear leaves need")
    leaf, score = np.nonzero(slopes.any(axis=2))
    looseness = np.ones(len(inputs.names))
    looseness[[cells.feature for cells in leaves.cells]] = [cells.looseness for cells in leaves.cells]
    if logits:  # The class changes where a line passes zero, which thresholds tell nothing about.
        along = looseness_along(np.abs(slopes).max(axis=(0, 1)), inputs.upper - inputs.lower)
        looseness = np.maximum(looseness, along)
    sheet.looseness, values = looseness.max(), inputs.values
    if not sheet.logical:
        lower, upper = np.where(sloped, [inputs.lower, inputs.upper], [[-np.inf], [np.inf]])  # Only these get shares.
        inputs.refuse_large(sheet, (upper - lower) / looseness, 1e8, "linear leaves")
        values = Shares.of(sheet, values, lower, upper, looseness).values
    line, on = values.through(slopes[leaf, score]), reached[leaf]
    line, lower, upper, step = sheet.gridded(line, *sheet.span(line))
    span = np.minimum(lower, 0), np.maximum(upper, 0)
    # A solver's tolerances are absolute, so a small product counts in units of its own size.
    unit = np.ones(len(line)) if sheet.logical else np.clip(np.abs(span).max(axis=0), 1e-6, 1)
    ends, error = (span[0] / unit, span[1] / unit), sheet.error_of(line) / unit
    product = sheet.reals("line", *ends, lambda x: on(x) * line(x) / unit, step, error) * unit
    for part, share in ((product, on), (line - product, 1 - on)):
        released = sheet.gate(share, sheet.looseness)
        bottom, top = (lower, upper) if released is share else span
        sheet.require((part - released * bottom) * (1 / unit), lower=0)
        sheet.require((part - released * top) * (1 / unit), upper=0)
    least, most = np.zeros((2, *slopes.shape[:2]))
    least[leaf, score], most[leaf, score] = lower, upper
    return product.sum(score, slopes.shape[1]), least, most

"""A network on a sheet, layer by layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from seasoned.embedding.activations import curved, rectified
from seasoned.embedding.affine import Affine
from seasoned.embedding.inputs import Inputs
from seasoned.embedding.shares import Shares
from seasoned.embedding.sheet import Sheet
from seasoned.predictors import Layer, Network
from seasoned.problem import Floats, Ints

USUAL_REACH = 10  # By about so much, an input moves a neuron over the range that the network was fitted on.
LOOSE, LOOSEST = 100, 1e7  # Bounds that are not this many times wider are left as they are.


@dataclass(eq=False)
class Layers:
    """The columns of a network and the units formulated so far, with bounds on all of them before their activation."""

    sheet: Sheet
    values: Affine
    low: Floats
    high: Floats
    assumed: bool  # Whether the bounds rest on those of the outputs too, and so do not follow from the inputs'.
    # Sheet columns that equal `max(factor * bounded + shift, floor)`, as (columns, places, factor, shift, floor).
    watched: list[tuple[Ints, Ints, Floats, Floats, Floats]] = field(default_factory=list)

    @classmethod
    def of(
        cls, sheet: Sheet, columns: Affine, low: Floats, high: Floats, wanted: Floats, looseness: Floats | float = 1
    ) -> Layers:
        units = cls(sheet, columns, low, high, bool(np.isfinite(wanted).any()))
        if not sheet.logical:
            low, high = low[: len(columns)], high[: len(columns)]
            shares = Shares.of(sheet, columns, low, high, looseness)
            if units.assumed:  # The outputs' bounds may be all that fixes a column.
                sheet.require(columns[low == high], low[low == high], low[low == high])
            units.values = shares.values
            units._watch(shares.columns, shares.places, 1 / shares.unit, -shares.origin / shares.unit)
        return units

    def sums(self, layer: Layer) -> tuple[Affine, Ints]:
        """What the next layer's units read, and their places."""
        return self.values.through(layer.weights) + layer.bias, len(self.values) + np.arange(len(layer))

    def add(self, layer: Layer, tolerance: float | None) -> None:
        z, places = self.sums(layer)
        low, high = self.low[places], self.high[places]
        if layer.activation == "relu":
            # A stable neuron is linear, so the next layer reads straight through it.
            unstable = np.flatnonzero((low < 0) & (high > 0))
            above, below = rectified(self.sheet, z[unstable], low[unstable], high[unstable])
            slopes = np.select([low >= 0, high <= 0], [1, layer.leak])
            units = z * slopes + (above - below * layer.leak).sum(unstable, len(z))
            if self.assumed:
                self.sheet.require(z, np.where(low >= 0, 0, -np.inf), np.where(high <= 0, 0, np.inf))
            self._watch(above, places[unstable], 1, floor=0)
            self._watch(below, places[unstable], -1, floor=0)
        else:
            z = self.sheet.define("sum", z, (low, high))
            units = curved(self.sheet, layer.activation, z, low, high, tolerance)
            self._watch(z, places)
        self.values = Affine.stack([self.values, units])

    def scores(self, network: Network, tolerance: float | None, scale: int) -> Affine:
        """Formulate the whole network, and return a column for each score."""
        for layer in network.layers[:-1]:
            self.add(layer, tolerance)
        z, places = self.sums(network.layers[-1])
        scores = self.sheet.define("score", z, (self.low[places], self.high[places]), 1 / scale)
        self._watch(scores, places)
        return scores

    def _watch(
        self, own: Affine, places: Ints, factor: Floats | float = 1, shift: Floats | float = 0, floor: float = -np.inf
    ) -> None:
        factors, shifts, floors = (np.broadcast_to(each, len(places)) for each in (factor, shift, floor))
        self.watched.append((own.columns, places, factors, shifts, floors))


def looseness_of(layers: Sequence[Layer], widths: Floats) -> Floats:
    """For each column, how many times wider its bounds are than the range in which these layers' units bend."""
    steepest = np.zeros(len(widths))
    for layer in layers:
        read = layer.weights.indices < len(widths)
        np.maximum.at(steepest, layer.weights.indices[read], np.abs(layer.weights.data[read]))
    return looseness_along(steepest, widths)


def looseness_along(slopes: Floats, widths: Floats) -> Floats:
    """The same for anything that bends within a few units of zero, given its steepest slope along each column."""
    looseness = np.where(np.isfinite(widths), widths, 0) * slopes / USUAL_REACH
    return np.where(looseness > LOOSE, np.minimum(looseness, LOOSEST), 1)


def columns_of(inputs: Inputs) -> Affine:
    """What the network reads: each numeric input, and the indicators of each categorical one."""
    if not inputs.categories:
        return inputs.values
    features = range(len(inputs.names))
    return Affine.stack([inputs.categories[at] if at in inputs.categories else inputs.values[at] for at in features])

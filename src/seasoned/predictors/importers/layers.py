"""The parts of pooling and of an LSTM that PyTorch and ONNX have in common."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from seasoned.predictors.importers.frame import at_most
from seasoned.predictors.importers.graph import Graph, Tensor

PADDING, BEYOND = -1, -2


def windows(
    places: NDArray[Any], kernel: Any, strides: Any, pads: tuple[Any, Any], dilations: Any, ceil: bool
) -> NDArray[Any]:
    """The places in each window over the last axes, along a new last axis.

    `pads` come before and after. With `ceil`, a last window may reach `BEYOND` the `PADDING`.
    """
    rank = len(kernel)
    strides, dilations, before, after = (np.broadcast_to(each, rank) for each in (strides, dilations, *pads))
    sizes, reach = np.array(places.shape[-rank:]), dilations * (np.array(kernel) - 1) + 1
    steps = (sizes + before + after - reach + (strides - 1) * ceil) // strides
    if ceil:
        steps -= steps * strides >= sizes + before  # No window starts in the padding at the end.
    padded_size = math.prod([*places.shape[:-rank], *(sizes + before + after + strides).tolist()])
    at_most(max(padded_size, places.size * math.prod(map(int, kernel))), "numbers in one array")
    whole = [(0, 0)] * (places.ndim - rank)
    padded = np.pad(places, [*whole, *zip(before, after, strict=True)], constant_values=PADDING)
    padded = np.pad(padded, [*whole, *((0, stride) for stride in strides)], constant_values=BEYOND)
    view: Any = sliding_window_view(padded, tuple(reach), tuple(range(-rank, 0)))
    starts = [slice(0, step * stride + 1, stride) for step, stride in zip(steps, strides, strict=True)]
    view = view[(..., *starts, *(slice(None, None, dilation) for dilation in dilations))]
    return view.reshape(*view.shape[:-rank], -1)


def lstm(
    graph: Graph, sequence: Tensor, states: Sequence[Tensor], weights: Sequence[Any], backward: bool
) -> list[Tensor]:
    """Unroll one layer in one direction over the rows of `sequence`: all outputs, then the last output and cell.

    `weights` are those on the input, those on the last output, and the bias, with the gates in the order input,
    forget, candidate, output. `states` are the first output and cell.
    """
    output, cell = (state.take(state.places.ravel()) for state in states)
    outputs, order = [], -1 if backward else 1
    for places in sequence.places[::order]:
        sums = graph.linear([sequence.take(places), output], np.hstack(weights[:2]), weights[2])
        blocks = sums.places.reshape(4, -1)
        gates = graph.activate(sums.take(blocks[[0, 1, 3]]), "sigmoid")
        admit, keep, emit = map(gates.take, gates.places)
        candidate = graph.activate(sums.take(blocks[2]), "tanh")
        cell = graph.mixed((1, graph.product(keep, cell)), (1, graph.product(admit, candidate)))
        outputs.append(output := graph.product(emit, graph.activate(cell, "tanh")))
    return [graph.joined(outputs[::order]), output, cell]

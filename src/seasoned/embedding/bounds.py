"""Bounds on every neuron. They are the big-Ms, and decide which neurons need no binary at all."""

from __future__ import annotations

import numpy as np

from seasoned.embedding.affine import Affine
from seasoned.embedding.networks import Layers
from seasoned.embedding.sheet import Sheet
from seasoned.predictors import Network
from seasoned.problem import Floats, Ints

METHODS = ("intervals", "linear", "lagrangian", "lp", "mip")  # Each starts from those before it.
STEPS = 30  # Of the Lagrangian, for each bound.
NODES = 500  # Of a MIP, for each bound.
# Limits on work, in visits to a weight, so that a large network is tightened as far as some seconds allow.
LAGRANGIAN_WORK, LP_WORK = 1e9, 2e9
HUGE = 1e100  # Stands in for infinity, where a leak of 0 would multiply it.
PAD = 1e-6  # A solver's optimum is trusted to this share of the range.


def neuron_bounds(
    sheet: Sheet, columns: Affine, network: Network, wanted: Floats, method: str
) -> tuple[Floats, Floats]:
    """Bounds on the columns, and on each unit before its activation, where the scores lie within `wanted`."""
    starts, rank = network.starts, METHODS.index(method)
    low, high = _intervals(network, *sheet.span(columns))
    if not rank or len(network.layers) == 1 or not np.isfinite(high - low).all():
        return low, high
    from seasoned.embedding.direct.relaxation import unit_bounds  # These two start Numba, which trees need not.
    from seasoned.embedding.neurons import neurons_of, propagate

    least, most = unit_bounds(network, low[: starts[0]], high[: starts[0]])
    low[starts[0] :], high[starts[0] :] = np.maximum(low[starts[0] :], least), np.minimum(high[starts[0] :], most)
    by_solver = rank > 2 and all(layer.activation == "relu" for layer in network.layers[:-1])
    if rank > 1:
        # For ReLUs, the LP gives the best bound that any prices could.
        net, targets = neurons_of(network), np.arange(starts[-2] if by_solver else starts[1], starts[-1])
        affordable = int(LAGRANGIAN_WORK / (4 * STEPS * (len(net.weights) + len(low))))
        tighter = low.copy(), high.copy()
        scores = slice(starts[-2], None)
        tighter[0][scores], tighter[1][scores] = np.maximum(low[scores], wanted[0]), np.minimum(high[scores], wanted[1])
        if propagate(net, *tighter, targets[-affordable - 1 :], STEPS):  # If not, the solver will say so.
            low, high = tighter
    if by_solver:
        _optimize_each(Layers.of(sheet.scratch(), columns, low, high, wanted), network, method == "mip")
    return low, high


def _intervals(network: Network, lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    before, after = [np.array([lower, upper])], np.array([lower, upper])
    for layer in network.layers:
        rising, falling = layer.weights.maximum(0).copy(), layer.weights.minimum(0).copy()
        for part in (rising, falling):  # SciPy 1.15 shares their indices with the weights, hence the copies.
            part.eliminate_zeros()  # It also keeps zeros, and zero times infinity is NaN.
        before.append((rising @ after.T + falling @ after[::-1].T).T + layer.bias)
        heights = layer.activate(np.array([*before[-1], np.clip(0, *before[-1])]).clip(-HUGE, HUGE))
        heights = np.where(np.abs(heights) < HUGE**0.5, heights, np.copysign(np.inf, heights))
        after = np.hstack([after, [heights.min(axis=0), heights.max(axis=0)]])
    low, high = np.hstack(before)
    return low, high


def _optimize_each(units: Layers, network: Network, integer: bool) -> None:
    """Fischetti and Jo (2018): minimize and maximize each neuron over the layers before it."""
    work = 0.0
    for layer in network.layers:
        z, places = units.sums(layer)
        if places[0] > network.starts[0] or units.sheet.known != places[0]:  # Over a plain box, intervals are exact.
            work += _tighten(units, z, places, layer.activation == "relu", integer, LP_WORK - work)
        if work >= LP_WORK or layer is network.layers[-1]:
            return
        units.add(layer, None)


def _tighten(units: Layers, z: Affine, places: Ints, relu: bool, integer: bool, allowed: float) -> float:
    """Returns the work that it took."""
    from seasoned.solvers import Clock, highs

    # Only the objective changes, so the last basis stays feasible for the primal simplex.
    settings: dict[str, int | str] = {"mip_max_nodes": NODES} if integer else {"simplex_strategy": 4, "presolve": "off"}
    problem = units.sheet.part().problem
    solver, work = highs.load(problem, {"threads": 1, **settings}, integer=integer), 0.0
    low, high, everything = units.low, units.high, np.arange(problem.num_columns, dtype=np.int32)

    def run() -> None:
        nonlocal work
        for sign, ends in ((1, low), (-1, high)):
            for row, place in enumerate(places):
                if clock.stopped or work > allowed or (relu and not low[place] < 0 < high[place]):
                    continue
                cost, (columns, values) = np.zeros(problem.num_columns), z.matrix.row(row)
                cost[columns] = sign * values
                solver.changeColsCost(len(cost), everything, cost)
                solver.run()
                info, status = solver.getInfo(), solver.getModelStatus()
                work += 0 if integer else 5 * (info.simplex_iteration_count + 2) * problem.num_nonzeros
                if status in (highs.Status.kOptimal, highs.Status.kSolutionLimit):
                    found = info.mip_dual_bound if integer and problem.integer.any() else info.objective_function_value
                    found += sign * z.constant[row] - PAD * (high[place] - low[place])
                    ends[place] = sign * max(sign * ends[place], found)

    # On a thread of its own, or HiGHS would hold the user's later solves to our number of threads.
    clock = Clock()
    clock.watch(run, lambda: None)
    if clock.interrupt.is_set():
        raise KeyboardInterrupt
    return work

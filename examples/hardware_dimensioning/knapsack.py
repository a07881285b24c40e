"""Two algorithms for the knapsack problem, each with a setting that buys accuracy with time and memory."""

import numpy as np


def dynamic_program(values, weights, capacity, setting):
    """Exact for weights that are rounded up to a grid, which is twice as fine at each setting."""
    cells = 128 << setting
    steps, best = np.ceil(weights * cells / capacity).astype(int), np.zeros(cells + 1)
    taken, chosen = np.zeros((len(values), cells + 1), bool), []
    for item in np.flatnonzero(steps <= cells):
        added = best[: cells + 1 - steps[item]] + values[item]
        taken[item, steps[item] :] = added > best[steps[item] :]
        np.maximum(added, best[steps[item] :], out=best[steps[item] :])
    for item in reversed(range(len(values))):
        if taken[item, cells]:
            chosen.append(item)
            cells -= steps[item]
    return chosen


def beam_search(values, weights, capacity, setting):
    """Decides on the items in order, and keeps the packings with the best bounds: twice as many at each setting."""
    worth, load, history, chosen = np.zeros(1), np.zeros(1), [], []
    for value, weight, bound in zip(values, weights, range(1, len(values) + 1), strict=True):
        count, worth, load = len(worth), np.append(worth, worth + value), np.append(load, load + weight)
        bounds = np.where(load <= capacity, worth + relaxation(values[bound:], weights[bound:], capacity - load), -1)
        kept = np.argsort(-bounds)[: min(4 << setting, np.count_nonzero(bounds >= 0))]
        worth, load = worth[kept], load[kept]
        history.append((kept, count))
    place = worth.argmax()
    for item, (kept, count) in reversed(list(enumerate(history))):
        taken, place = divmod(kept[place], count)
        chosen += [item] * taken
    return chosen


def relaxation(values, weights, room):
    """What fits if an item may be cut. The items come with the most valuable for its weight first."""
    return np.interp(room, np.append(0, weights.cumsum()), np.append(0, values.cumsum()))

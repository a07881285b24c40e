"""The exact search for a load plan, which needs no MIP because of three facts.

1. Some best plan has the lightest containers of each size on top. Swap a top one with a lighter one from below: the
   centres of mass fall, and the load limit holds, since it is over twice what any container may carry.
2. Below them stand, of each size, the others that may carry most. So three counts settle who stands where: the 40 ft
   tops, the 53 ft tops, and the 53 ft containers under a top.
3. A load fits a train if that has enough platforms of each kind or a later one, so a table gives the shortest train.
"""

from __future__ import annotations

import numpy as np

from seasoned.compiling import inner, kernel

NEVER = 1 << 62
SIZE, RANK, BY_WEIGHT, BY_ALLOWANCE = range(4)  # Rows of `boxes`. Ranks are by weight within a size; orders descend.


@kernel
def cheapest_trains(railcars: np.ndarray, capacities: np.ndarray, costs: np.ndarray, table: np.ndarray) -> None:
    """Fill `table[long wells, platforms, those that take 53 ft]` with the least cost of a train that has as many."""
    table[:] = NEVER
    table[0, 0, 0] = 0
    reach = np.zeros(3, np.int64)
    for car in range(len(railcars)):
        platforms, tops, wells = capacities[car, 0], capacities[car, 1], capacities[car, 2]
        for _ in range(railcars[car]):
            reach[0], reach[1], reach[2] = reach[0] + wells, reach[1] + platforms, reach[2] + tops
            for long in range(min(reach[0], table.shape[0] - 1), -1, -1):
                for all_ in range(min(reach[1], table.shape[1] - 1), -1, -1):
                    without, with_it = table[max(long - wells, 0), max(all_ - platforms, 0)], table[long, all_]
                    for some in range(min(reach[2], len(with_it) - 1), -1, -1):
                        with_it[some] = min(with_it[some], without[max(some - tops, 0)] + costs[car])


@inner
def _paired(
    boxes: np.ndarray,
    weights: np.ndarray,
    allowances: np.ndarray,
    counts: np.ndarray,
    pools: np.ndarray,
    above: np.ndarray,
) -> int:
    """Stack `counts[:2]` tops on at most `counts[2:]` bottoms of each size. Returns the 53 ft on 40 ft, or -1.

    The heaviest top chooses first, a bottom of its own size if it can. What could carry it can carry all the rest.
    """
    offered, held, carrier, mixed = pools[0, :2], pools[0, 2:], 0, 0
    offered[0] = offered[1] = held[0] = held[1] = 0
    for top in boxes[BY_WEIGHT]:
        own = boxes[SIZE, top]
        if boxes[RANK, top] >= counts[own]:
            continue
        while carrier < len(weights) and allowances[boxes[BY_ALLOWANCE, carrier]] >= weights[top]:
            bottom = boxes[BY_ALLOWANCE, carrier]
            size, carrier = boxes[SIZE, bottom], carrier + 1
            if boxes[RANK, bottom] >= counts[size] and offered[size] < counts[2 + size]:
                pools[1 + size, held[size]] = bottom
                offered[size] += 1
                held[size] += 1
        size = own if held[own] else 1 - own
        if not held[size]:
            return -1
        held[size] -= 1
        above[pools[1 + size, held[size]]], mixed = top, mixed + (size < own)
    return mixed


@kernel
def best_load(
    boxes: np.ndarray,
    weights: np.ndarray,
    allowances: np.ndarray,
    most: np.ndarray,
    table: np.ndarray,
    above: np.ndarray,
) -> tuple[int, int, int]:
    """The 40 and 53 ft containers loaded, up to `most` of each, and the train's cost. `above` gets each bottom's top.

    It loads the most containers; then takes the cheapest train; then the most 53 ft containers.
    """
    wells, platforms, long_places = table.shape[0] - 1, table.shape[1] - 1, table.shape[2] - 1
    counts, chosen, pools = np.zeros(4, np.int64), np.zeros(4, np.int64), np.empty((3, len(weights) + 4), np.int64)
    loaded, cost, long = 0, 0, 0
    for stacks in range(min(platforms, (most[0] + most[1]) // 2), -1, -1):
        if stacks + min(platforms, most[0] + most[1] - stacks) < loaded:
            break
        for long_tops in range(min(stacks, most[1], long_places), max(stacks - most[0], 0) - 1, -1):
            counts[0], counts[1], counts[2], counts[3] = stacks - long_tops, long_tops, stacks, stacks
            possible = -2  # Not asked yet.
            for under in range(min(stacks, wells, most[1] - long_tops), max(stacks + counts[0] - most[0], 0) - 1, -1):
                short_left, long_left = most[0] - counts[0] - (stacks - under), most[1] - long_tops - under
                # First as if the weights allowed the best pairing, and only then with the one that they do allow.
                mixed = max(long_tops - under, 0)
                for is_checked in range(2):
                    room = min(long_left, wells - under, long_places - under - mixed)
                    singles, better = min(platforms - stacks, short_left + room), False
                    for long_singles in range(min(room, singles), max(singles - short_left, 0) - 1, -1):
                        price = table[under + long_singles, stacks + singles, under + mixed + long_singles]
                        total, of_53 = 2 * stacks + singles, long_tops + under + long_singles
                        if total > loaded or (total == loaded and (price < cost or (price == cost and of_53 > long))):
                            better = True
                            if is_checked:
                                loaded, cost, long = total, price, of_53
                                chosen[0], chosen[1], chosen[2], chosen[3] = counts[0], counts[1], counts[2], counts[3]
                    if is_checked or not better:
                        break
                    if possible == -2:
                        possible = _paired(boxes, weights, allowances, counts, pools, above)
                    counts[2], counts[3] = stacks - under, under
                    mixed = _paired(boxes, weights, allowances, counts, pools, above) if possible >= 0 else -1
                    if mixed < 0:
                        break
                if possible == -1:
                    break
    above[:] = -1
    _paired(boxes, weights, allowances, chosen, pools, above)
    return loaded - long, long, cost

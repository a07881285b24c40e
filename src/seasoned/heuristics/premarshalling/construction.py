"""A quick plan without search: bring the containers home for good, the largest number first.

It takes far more moves than a search, but gives even the largest bay an answer at once. It can fail
where there are under three stacks, or fewer free slots than one stack has tiers.
"""

from __future__ import annotations

import numpy as np

from seasoned.compiling import inner, kernel

NEVER = 1 << 40


@kernel
def construct(bay: np.ndarray, plan: np.ndarray) -> int:
    """Sort the bay in place, write (source, target) rows into `plan`, and return their number, or -1."""
    width, limit = bay.shape
    heights, fixed, moves, free = np.zeros(width, np.int64), np.zeros(width, np.int64), 0, 0
    for stack in range(width):
        for tier in range(limit):
            heights[stack] += bay[stack, tier] > 0
        free += limit - heights[stack]
    for _ in range(bay.size - free):
        at, tier, home = _next_task(bay, heights, fixed)
        while at != home or tier != fixed[home]:
            room = free - (limit - heights[at]) - (limit - heights[home]) * (home != at)
            blockers = heights[home] - fixed[home]
            if heights[at] > tier + 1:
                source, target = at, _aside(bay, heights, at, home)
                target = home if target < 0 and home != at and heights[home] < limit else target
            elif not blockers:
                source, target = at, home
            elif at != home and (room >= min(blockers, 2) or heights[at] == limit):
                source, target = home, _aside(bay, heights, home, at)
            else:  # It must wait on top of the fullest other stack, where it wastes no room. That may need a slot.
                source, target = at, -1
                for other in range(width):
                    if other not in (at, home) and room and heights[other] < limit:
                        target = other if target < 0 or heights[other] > heights[target] else target
                    elif other not in (at, home) and not room and heights[other] > fixed[other] and at != home:
                        source, target = other, home
            if target < 0 or heights[target] == limit or moves == len(plan):
                return -1
            heights[source] -= 1
            bay[target, heights[target]], bay[source, heights[source]] = bay[source, heights[source]], 0
            if source == at and heights[source] == tier:
                at, tier = target, heights[target]
            heights[target] += 1
            plan[moves, 0], plan[moves, 1] = source, target
            moves += 1
        fixed[home] += 1
    return moves


@inner
def _next_task(bay: np.ndarray, heights: np.ndarray, fixed: np.ndarray) -> tuple[int, int, int]:
    """The stack and tier of a largest loose container, and the stack that takes it for the fewest moves."""
    width, limit = bay.shape
    largest, unfilled = 0, 0
    for stack in range(width):
        unfilled += fixed[stack] < limit
        for tier in range(fixed[stack], heights[stack]):
            largest = max(largest, bay[stack, tier])
    least, task = NEVER, (0, 0, 0)
    for stack in range(width):
        for tier in range(fixed[stack], heights[stack]):
            for home in range(width if bay[stack, tier] == largest else 0):
                if home == stack and tier == fixed[home]:
                    return stack, tier, home
                cost = heights[home] - fixed[home] + (1 if home == stack else heights[stack] - tier)
                cost += 4 * limit * (unfilled <= 3 and fixed[home] == limit - 1)  # Sorting needs three stacks.
                if fixed[home] < limit and cost < least:
                    least, task = cost, (stack, tier, home)
    return task


@inner
def _aside(bay: np.ndarray, heights: np.ndarray, source: int, spared: int) -> int:
    """Where the top of `source` goes: well placed and tightly if it can, else on the closest smaller number."""
    number, least, best = int(bay[source, heights[source] - 1]), NEVER, -1
    for stack in range(len(bay)):
        if stack in (source, spared) or heights[stack] == bay.shape[1]:
            continue
        clean, top = True, bay[stack, heights[stack] - 1] if heights[stack] else 1 << 15
        for tier in range(1, heights[stack]):
            clean &= bay[stack, tier] <= bay[stack, tier - 1]
        kind = (0 if top >= number else 3) if clean else (1 if top <= number else 2)
        cost = (kind << 16) + abs(top - number)
        if cost < least:
            least, best = cost, stack
    return best

"""The lower bound and the features of many bays at once.

A bay is an array (stack, tier) of priorities from 1, with 0 for a free slot. A container is well placed if it and
all below it lie on no smaller number; otherwise it is misplaced. A stack is clean if it has no misplaced container.
Its level is the number of its highest well-placed one: the largest that it takes, once it is clean.
"""

from __future__ import annotations

import numpy as np

from seasoned.compiling import inlined, inner, kernel

OF_CONTAINER = ("present", "rank", "slots_ready", "surplus", "cheapest_home", "follows_the_one_above")
CONTAINERS = 5  # The misplaced ones, from the top, that are described one by one.
OF_STACK = (
    *("empty", "clean", "full", "room", "well_placed", "misplaced", "level", "second_level", "third_level"),
    *("lowest_level", "surplus_refused", "supply", "cost_to_open", "homes_needed", "homeless", "largest"),
)
OF_BAY = (
    *("bay_misplaced", "misplaced_per_stack", "well_placed_to_move", "fewest_misplaced", "fewest_homeless"),
    *("clean_stacks", "largest_surplus", "room_per_stack", "narrowness", "height"),
)
STACK_FEATURES = (*(f"{name}_{depth}" for depth in range(CONTAINERS) for name in OF_CONTAINER), *OF_STACK, *OF_BAY)
MOVE_FEATURES = ("was_well_placed", "is_well_placed", "waste", "tight", "spoils", "in_order", "distance", "level_gain")
PER_CONTAINER = len(OF_CONTAINER)
FIRST_OF_STACK, FIRST_OF_BAY = PER_CONTAINER * CONTAINERS, len(STACK_FEATURES) - len(OF_BAY)
NUM_STACK_FEATURES, NUM_MOVE_FEATURES = len(STACK_FEATURES), len(MOVE_FEATURES)
HEIGHT, PLACED, LEVEL = range(3)


@inner
def _survey(bay: np.ndarray, stacks: np.ndarray, larger: np.ndarray) -> None:
    """Each stack's HEIGHT, well PLACED containers and LEVEL; and how many misplaced ones exceed each number."""
    larger[:] = 0
    for stack in range(len(bay)):
        height = placed = 0
        while height < bay.shape[1] and bay[stack, height]:
            if placed == height and (height == 0 or bay[stack, height] <= bay[stack, height - 1]):
                placed += 1
            else:
                larger[bay[stack, height] - 1] += 1
            height += 1
        stacks[stack, HEIGHT], stacks[stack, PLACED] = height, placed
        stacks[stack, LEVEL] = bay[stack, placed - 1] if placed else len(larger) - 2
    for number in range(len(larger) - 2, -1, -1):
        larger[number] += larger[number + 1]


@inlined
def _homeless(row: np.ndarray, placed: int, height: int, homes: np.ndarray, count: int, spare: np.ndarray) -> int:
    """How many of a stack's misplaced containers find no clean stack, if each in turn takes the tightest."""
    for home in range(count):
        spare[home, 0], spare[home, 1] = homes[home, 0], homes[home, 1]
    homeless = 0
    for tier in range(height - 1, placed - 1, -1):
        best = -1
        for home in range(count):
            if spare[home, 1] and spare[home, 0] >= row[tier] and (best < 0 or spare[home, 0] < spare[best, 0]):
                best = home
        if best < 0:
            homeless += 1
        else:
            spare[best, 0], spare[best, 1] = row[tier], spare[best, 1] - 1
    return homeless


@inlined
def _longest_rise(row: np.ndarray, placed: int, height: int, ends: np.ndarray) -> int:
    """Among the misplaced containers from the top. No two of a rising run can go straight to one home."""
    length = 0
    for tier in range(height - 1, placed - 1, -1):
        place = 0
        while place < length and ends[place] < row[tier]:
            place += 1
        ends[place], length = row[tier], max(length, place + 1)
    return length


@kernel
def describe(bays: np.ndarray, largest: int, bounds: np.ndarray, features: np.ndarray) -> None:
    """The bound of Bortfeldt and Forster (2012), and STACK_FEATURES into zeros shaped (stack, bay, feature).

    Each misplaced container moves. So do those of one stack a second time, if no stack is clean. And where more
    misplaced containers reach some number than there are slots for them, well-placed ones must make way.
    """
    width, limit = bays.shape[1:]
    stacks, ends = np.empty((width, 3), np.int64), np.empty(limit, np.int64)
    homes, spare = np.empty((width, 2), np.int64), np.empty((width, 2), np.int64)  # Clean stacks' levels and room.
    openings = np.empty(limit + 1, np.int64)  # The stacks that take the critical number once so many make way.
    # For each number: misplaced containers from it up, less the slots for them; such slots on clean stacks; and the
    # fewest misplaced containers on a stack that has such a slot.
    tables = np.empty((4, largest + 3), np.int64)
    larger, surplus, ready, cheapest = tables[0], tables[1], tables[2], tables[3]
    common = np.empty(NUM_STACK_FEATURES - FIRST_OF_BAY, np.float32)
    for index in range(len(bays)):
        bay = bays[index]
        _survey(bay, stacks, larger)
        surplus[:], ready[:], cheapest[:], openings[:] = 0, 0, 6, 0
        fewest, clean, room = limit, 0, 0
        for stack in range(width):
            height, placed, level = stacks[stack, HEIGHT], stacks[stack, PLACED], stacks[stack, LEVEL]
            surplus[level] -= limit - placed
            fewest, room = min(fewest, height - placed), room + limit - height
            if placed < limit:
                cheapest[level] = min(cheapest[level], height - placed)
                if placed == height:
                    ready[level] += limit - height
                    homes[clean, 0], homes[clean, 1] = level, limit - height
                    clean += 1
        worst, critical = -limit, 0
        for number in range(largest + 1, 0, -1):
            demand = larger[number - 1] - larger[number]
            surplus[number] += surplus[number + 1] + demand
            ready[number] += ready[number + 1]
            cheapest[number] = min(cheapest[number], cheapest[number + 1])
            if demand and surplus[number] > worst:
                worst, critical = surplus[number], number
        scale, fewest_homeless = 1 / (larger[0] + 1), limit
        for stack in range(width):
            row, out = bay[stack], features[stack, index]
            height, placed, level = stacks[stack, HEIGHT], stacks[stack, PLACED], stacks[stack, LEVEL]
            for depth in range(min(height - placed, CONTAINERS)):
                at, number = PER_CONTAINER * depth, row[height - 1 - depth]
                out[at], out[at + 1], out[at + 2] = 1, larger[number] * scale, min(ready[number], 4) * 0.25
                out[at + 3], out[at + 4] = min(max(surplus[number], -12), 12) * 0.15, cheapest[number] * 0.25
                out[at + 5] = depth > 0 and number <= row[height - depth]
            in_the_way, top = 0, 0
            for tier in range(height):
                in_the_way += tier < placed and row[tier] < critical
                top = max(top, row[tier] if tier >= placed else 0)
            openings[in_the_way] += 1
            homeless = _homeless(row, placed, height, homes, clean, spare)
            fewest_homeless = min(fewest_homeless, homeless if placed < height else limit)
            at = FIRST_OF_STACK
            out[at], out[at + 1], out[at + 2] = height == 0, placed == height, height == limit
            out[at + 3], out[at + 4], out[at + 5] = (limit - height) * 0.25, placed * 0.25, (height - placed) * 0.25
            for depth in range(min(placed, 3)):
                out[at + 6 + depth] = larger[row[placed - 1 - depth]] * scale
            out[at + 9] = larger[row[0]] * scale if height else 0
            out[at + 10] = min(max(surplus[level + 1], -12), 12) * 0.15
            out[at + 11], out[at + 12] = min(limit - placed, larger[0] - larger[level]) * 0.2, in_the_way * 0.5
            out[at + 13], out[at + 14] = _longest_rise(row, placed, height, ends) * 0.5, homeless * 0.5
            out[at + 15] = larger[top] * scale
        needed, making_way = (max(worst, 0) + limit - 1) // limit, 0
        for cost in range(1, limit + 1):
            opened = min(needed, openings[cost])
            needed, making_way = needed - opened, making_way + opened * cost
        bounds[index] = larger[0] + fewest + making_way
        common[0], common[1], common[2] = min(larger[0], 60) / 30, larger[0] / (3 * width), min(making_way, 8) * 0.25
        common[3], common[4], common[5] = fewest * 0.5, min(fewest_homeless, 5) * 0.5, min(clean, 6) * 0.25
        common[6], common[7], common[8], common[9] = min(worst, 20) * 0.15, room / (3 * width), 4 / width, limit / 8
        for stack in range(width):
            for place in range(len(common)):
                features[stack, index, FIRST_OF_BAY + place] = common[place]


@kernel
def moves(bays: np.ndarray, largest: int, legal: np.ndarray, features: np.ndarray) -> None:
    """Into zeros shaped (move, bay) and (move, bay, feature). Moves are in the order of their source, then target."""
    width, limit = bays.shape[1:]
    stacks, larger = np.empty((width, 3), np.int64), np.empty(largest + 3, np.int64)
    for index in range(len(bays)):
        bay = bays[index]
        _survey(bay, stacks, larger)
        scale = 1 / (larger[0] + 1)
        for target in range(width):
            below, level = stacks[target, HEIGHT], stacks[target, LEVEL]
            if below == limit:
                continue
            clean, under = stacks[target, PLACED] == below, bay[target, below - 1] if below else level
            for source in range(width):
                height = stacks[source, HEIGHT]
                if source == target or height == 0:
                    continue
                move, number = source * (width - 1) + target - (target > source), bay[source, height - 1]
                legal[move, index], out = True, features[move, index]
                between = abs(larger[number] - larger[under])
                if stacks[source, PLACED] == height:
                    uncovered = larger[bay[source, height - 2]] if height > 1 else 0
                    out[0], out[7] = 1, (larger[number] - uncovered) * scale
                if clean and number <= level:
                    out[1], out[2], out[3] = 1, between * scale, 1 / (1 + between)
                else:
                    out[4], out[5], out[6] = clean, number >= under, between * scale

"""Uniform precision, and greedy lowering from it."""

import itertools
from bisect import bisect_left

PRECISIONS = range(2, 53)


def uniform(enough, variables):
    """The fewest bits that are enough if every variable has them, by bisection in six runs."""
    return PRECISIONS[bisect_left(PRECISIONS, True, key=lambda bits: enough(dict.fromkeys(variables, bits)))]


def greedy(enough, bits, runs, rng):
    """Take a bit from each variable in turn, while that works. Spend the runs that are left on moving single bits."""
    open_ = list(bits)
    for _ in range(runs):
        if open_:
            name = open_.pop(0)
            if enough(trial := bits | {name: bits[name] - 1}):
                bits, open_ = trial, [*open_, name]
        else:
            up, down = map(str, rng.choice(list(itertools.permutations(bits, 2))))
            if enough(trial := bits | {up: bits[up] + 1, down: bits[down] - 1}):
                bits, open_ = trial, [name for name in bits if name != up]
    return bits

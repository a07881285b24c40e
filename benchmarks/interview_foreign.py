"""Small random networks, each with one rule that the default language lacks. Brute force judges the result."""

from itertools import product

import numpy as np
from interview_cases import random_network

# Each gets the values of three cells and a number to compare with.
FOREIGN = {
    "sum differs": lambda a, b, c, k: a + b != k + 2,
    "sum at most": lambda a, b, c, k: a + b <= k + 4,
    "remainder": lambda a, b, c, k: (a + b) % 3 != k % 3,
    "product": lambda a, b, c, k: a * b != 2 * k,
    "offset": lambda a, b, c, k: a != b + 2,
    "distance": lambda a, b, c, k: abs(a - b) <= 2,
    "implication": lambda a, b, c, k: (a != k) | (b != 1),
    "sum of three": lambda a, b, c, k: a + b + c != k + 5,
    "one is the sum": lambda a, b, c, k: a + b != c,
    "not all equal": lambda a, b, c, k: (a != b) | (b != c),
}


def verdict(seed: int, interview) -> tuple[str, int]:
    """How the interview ended, and after how many questions."""
    rng, kind = np.random.default_rng(seed), list(FOREIGN)[seed % len(FOREIGN)]
    cells, values = int(rng.integers(4, 7)), int(rng.integers(4, 7))
    case = random_network(cells, values, int(rng.integers(1, 4)), seed)
    k, chosen = int(rng.integers(1, values + 1)), rng.permutation(cells)[:3]
    used = chosen[: 3 if seed % len(FOREIGN) >= 7 else 2]

    def oracle(table):
        return case.oracle(table) and bool(table[used].count() < len(used) or FOREIGN[kind](*table.data[chosen], k))

    rules = interview(oracle, case.shape, case.values, seed=seed)
    if not rules.proved:
        return "not proved", rules.questions
    every = np.array(list(product(case.values, repeat=cells)))
    good = FOREIGN[kind](*every.T[chosen], k)
    for name, a, b in case.constraints:
        good &= case.relation(name)(every[:, a], every[:, b])
    accepted = ~np.any([rule.broken(rules.frame, every).any(axis=1) for rule in rules], axis=0)
    wrong = "admits bad plans" if (accepted & ~good).any() else "rejects good plans" if (good & ~accepted).any() else ""
    return wrong or "right", rules.questions

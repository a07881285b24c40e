"""Seeded generators of XCSP3 instances: the five problems on which Continuous Search was first tried."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, pairwise, product

import numpy as np
from numpy.random import Generator

from seasoned.errors import InputError
from seasoned.families.family import stream

Parts = tuple[str, list[str]]  # The declaration of the array x, and the constraints on it.


def nurses(rng: Generator) -> Parts:
    """Each nurse is off (0) or works early, late or at night on each day, so that every shift is covered."""
    staff, days = int(rng.integers(8, 17)), 28
    # Shifts only move forward, and come in stretches of 2 to 5 days. A state is the last shift and the stretch.
    moves = [("off", 0, "off"), *(("off", shift, f"s{shift}d1") for shift in (1, 2, 3))]
    for shift, stretch in product((1, 2, 3), range(1, 6)):
        moves += [(f"s{shift}d{stretch}", 0, "off")] * (stretch > 1)
        moves += [(f"s{shift}d{stretch}", then, f"s{then}d{stretch + 1}") for then in range(shift, 4) if stretch < 5]
    transitions = "".join(f"({before},{shift},{after})" for before, shift, after in moves)
    pattern = _tag(
        "regular", list="%...", transitions=transitions, start="off", final=_words(sorted({m[2] for m in moves}))
    )
    rules = [_group(pattern, ([f"x[{nurse}][]"] for nurse in range(staff)))]
    for nurse in range(staff):
        rules.append(_tag("cardinality", list=f"x[{nurse}][]", values="0 3", occurs="9..12 0..5"))
        rules += [_rule(f"ne(x[{nurse}][{day}],{rng.integers(4)})") for day in rng.choice(days, 8, replace=False)]
    busy = rng.uniform(0.45, 0.58)
    for day in range(days):
        needs = rng.multinomial(round(busy * staff), [0.42, 0.36, 0.22])
        rules.append(
            _tag("cardinality", list=f"x[][{day}]", values="1 2 3", occurs=" ".join(f"{n}..{staff}" for n in needs))
        )
    return _array((staff, days), 3), rules


def block_design(rng: Generator) -> Parts:
    """b blocks of k of v points, with each point in r blocks and each pair in the same number of them."""
    admissible = [
        (v, meets * v * (v - 1) // (k * (k - 1)), meets * (v - 1) // (k - 1), k, meets)
        for v, k, meets in product(range(7, 26), range(3, 10), range(1, 13))
        if 2 * k <= v and meets * (v - 1) % (k - 1) == 0 and meets * v * (v - 1) % (k * (k - 1)) == 0
    ]
    v, b, r, k, meets = rng.choice(
        [sizes for sizes in admissible if sizes[0] <= sizes[1] and 150 <= sizes[0] * sizes[1] <= 550]
    )
    rules = [_tag("sum", list=f"x[{point}][]", condition=f"(eq,{r})") for point in range(v)]
    rules += [_tag("sum", list=f"x[][{block}]", condition=f"(eq,{k})") for block in range(b)]
    for one, other in combinations(range(v), 2):
        rules.append(_tag("sum", list=f"x[{one}][]", coeffs=f"x[{other}][]", condition=f"(eq,{meets})"))
    return _array((v, b), 1), [*rules, _tag("lex", matrix="x[][]", operator="le")]


def job_shop(rng: Generator) -> Parts:
    """Start times of each job's operations, one on each machine, all done by a deadline near the shortest."""
    jobs, machines = int(rng.integers(12, 15)), 12
    lengths = rng.integers(1, 30, (jobs, machines))
    route = rng.permuted(np.tile(np.arange(machines), (jobs, 1)), axis=1)
    loads = np.bincount(route.ravel(), lengths.ravel())
    deadline = int(max(loads.max(), lengths.sum(axis=1).max()) * rng.uniform(1.15, 1.3))
    rules = [_rule(f"le(x[{job}][{machines - 1}],{deadline - lengths[job, -1]})") for job in range(jobs)]
    rules += [
        _tag("ordered", list=f"x[{job}][]", lengths=_words(lengths[job, :-1]), operator="le") for job in range(jobs)
    ]
    for machine in range(machines):
        origins = (f"x[{job}][{step}]" for job, step in np.argwhere(route == machine))
        rules.append(_tag("noOverlap", origins=_words(origins), lengths=_words(lengths[route == machine])))
    return _array((jobs, machines), deadline), rules


def geometric(rng: Generator) -> Parts:
    """Points in the unit square, with a random table of conflicts between each two that are close."""
    count, values = int(rng.integers(45, 61)), 12
    points = rng.random((count, 2))
    pairs = sorted(combinations(range(count), 2), key=lambda pair: np.hypot(*(points[pair[0]] - points[pair[1]])))
    rules = []
    for one, other in pairs[: int(count * rng.uniform(9.5, 11))]:
        conflicts = (
            f"({cell // values},{cell % values})" for cell in np.sort(rng.choice(values**2, 29, replace=False))
        )
        rules.append(_tag("extension", list=f"x[{one}] x[{other}]", conflicts="".join(conflicts)))
    return _array((count,), values - 1), rules


def langford(rng: Generator) -> Parts:
    """The places of some copies of each number, with m others between two copies of m. Numbers come in any order."""
    copies = int(rng.integers(2, 5))
    numbers = int(rng.integers(*{2: (9, 25), 3: (9, 14), 4: (9, 14)}[copies]))
    gaps: Iterator[tuple[object, ...]] = (
        (f"x[{row}][{after}]", f"x[{row}][{before}]", number + 2)
        for row, number in enumerate(rng.permutation(numbers))
        for before, after in pairwise(range(copies))
    )
    rules = ["<allDifferent> x[][] </allDifferent>", _group(_rule("eq(%0,add(%1,%2))"), gaps)]
    return _array((numbers, copies), copies * numbers - 1), rules


FAMILIES: dict[str, Callable[[Generator], Parts]] = {
    family.__name__.replace("_", "-"): family for family in (nurses, block_design, job_shop, geometric, langford)
}


def generate(family: str, index: int = 0, seed: int = 0) -> str:
    """The XCSP3 text of an instance of one of `FAMILIES`, which may have no solution.

    `seed` gives a sequence of instances, and `index` is the place in it.
    """
    if family not in FAMILIES:
        raise InputError(f"There is no family {family!r}. Choose from {', '.join(FAMILIES)}.")
    array, rules = FAMILIES[family](stream(family, seed, index))
    lines = [f"<variables> {array} </variables>", "<constraints>", *rules, "</constraints>"]
    return "\n".join(['<instance format="XCSP3" type="CSP">', *lines, "</instance>\n"])


def _array(shape: tuple[int, ...], largest: int) -> str:
    return f'<array id="x" size="{"".join(f"[{size}]" for size in shape)}"> 0..{largest} </array>'


def _tag(name: str, **children: str) -> str:
    return f"<{name}>{''.join(f'<{child}> {text} </{child}>' for child, text in children.items())}</{name}>"


def _rule(expression: str) -> str:
    return f"<intension> {expression} </intension>"


def _group(template: str, rows: Iterable[Iterable[object]]) -> str:
    return f"<group>{template}{''.join(f'<args> {_words(row)} </args>' for row in rows)}</group>"


def _words(items: Iterable[object]) -> str:
    return " ".join(map(str, items))

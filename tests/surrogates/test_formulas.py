import math
import random
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from fuzzing import FACTOR, caps, mutant

from seasoned import InputError
from seasoned.surrogates.formulas import read_rules, total

TABLE = pd.DataFrame(
    {"a": [0, 9], "Fly Ash (kg)": [1.0, 2], "w/c": [-1, 1], "cure": pd.Categorical(["air", "hot steam"])}
)
ASH, INF = "Fly Ash (kg)", math.inf


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a + 2 fly_ash <= 400", [({"a": 1, ASH: 2}, -INF, 400)]),
        ("2*(A - 1)/4 ≥ -w/c + 1e1", [({"a": 0.5, "w/c": 1}, 10.5, INF)]),
        ("1 <= 3a <= 5 and `Fly Ash` = 2", [({"a": -3}, -INF, -1), ({"a": 3}, -INF, 5), ({ASH: 1}, 2, 2)]),
        ("a / (a + fly ash) <= 0.25", [({"a": 0.75, ASH: -0.25}, -INF, 0)]),
        ("a BETWEEN 1 AND 5, w/c = 0", [({"a": -1}, -INF, -1), ({"a": 1}, -INF, 5), ({"w/c": 1}, 0, 0)]),
        ("a < 3", [({"a": 1}, -INF, 3 - 9e-5)]),
        ("cure != AIR", [({("cure", "hot steam"): 1}, 1, INF)]),
        ("cure in ('air', hot steam)", [({("cure", "air"): 1, ("cure", "hot steam"): 1}, 1, INF)]),
        ("a + 15 (cure == air) <= 20", [({"a": 1, ("cure", "air"): 15}, -INF, 20)]),
    ],
)
def test_limits_as_people_write_them(text, expected):
    assert [(rule.terms, rule.lower, rule.upper) for rule in read_rules(text, TABLE)] == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fly asch <= 1", "no column is named 'fly asch'"),
        ("__import__('os').getcwd() <= 1", "no column is named"),
        ("a * a <= 1", "not linear"),
        ("a / w/c <= 1", "may be negative"),
        ("a <= 0,5", "',5' is not expected"),
        ("a <= 1,000", "thousands separators"),
        ("a <= 1 or a >= 5", "each side of an 'or'"),
        ("a in (1, 2)", "make the column categorical"),
        ("a between 1", "no upper end"),
        ("a + 1", "nothing is compared"),
        ("a <=", "missing after"),
        ("cure <= 1", "holds text"),
        ("cure == oven", "never 'oven'"),
        ("a / (a - a) <= 1", "divides by 0"),
        ("1e200 a <= 1", "too large"),
        pytest.param("a + " * 10**6 + "a <= 1", "longer than", id="long"),
        ("1 <= 2", "no column"),
        ("(" * 500 + "a <= 1", "nested"),
    ],
)
def test_what_is_no_limit_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read_rules(text, TABLE)


def test_a_name_needs_no_unit_even_beside_a_shorter_one():
    table = pd.DataFrame(columns=["water", "Water ratio (%)", "pre-heat [s]"])
    assert read_rules("water ratio + 2 pre-heat <= water", table)[0].terms == dict(zip(table, [-1, 1, 2], strict=True))


def test_a_damaged_limit_is_refused_or_means_what_python_makes_of_it():
    rows, compared = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (40, 2)), columns=["a", "b"]), 0
    for seed in range(round(400 * FACTOR)):
        text = mutant(b"2 * (a - 1.5) + b / 4 - 3 * -a <= 30 - b", random.Random(seed)).decode(errors="replace")
        try:
            with caps(seconds=20):
                rules = read_rules(text, rows)
        except InputError:
            continue
        try:
            truth = rows.eval(" ".join(text.split()), engine="python")
        except (SyntaxError, TypeError, ValueError):  # Forms of our own, such as `2 a`.
            continue
        if "=" in text.replace("<=", "") or not isinstance(truth, pd.Series):
            continue
        held = [total(rule.terms, rows).between(rule.lower, rule.upper) for rule in rules]
        assert (np.all(held, axis=0) == truth).all(), text
        compared += 1
    assert compared > 30


def test_damaged_limits_on_categories_raise_nothing_else():
    sample, read = b"cure in ('air', hot steam) and a + 15 (cure != air) < `Fly Ash`; a / (a + 1) >= 0.2", 0
    for seed in range(round(300 * FACTOR)):
        with suppress(InputError), caps(seconds=20):
            read += len(read_rules(mutant(sample, random.Random(seed)).decode(errors="replace"), TABLE))
    assert read

"""Spaces from .pcs files and mappings."""

import itertools

import numpy as np
import pytest
from fuzzing import caps, fuzz

from seasoned import InputError
from seasoned.tuning.spaces import as_space, defaults_of
from seasoned.tuning.vectors import VectorSpace

NEW = """
# A comment
rate | method == fancy && depth > 2 || level == high
method categorical {plain, fancy} [plain]
level ordinal {low, mid, high} [mid]
rate real [1e-4, 1] [0.3] log   # and another
depth integer [1, 4] [2]
{method=fancy, level=low}
"""
OLD = """\ufeffmethod {plain,fancy}[plain]\r
rate [1e-4, 1] [0.3]l\r
depth [1,400][2]il\r
\r
Conditionals:\r
rate | method in {fancy}\r
rate | depth in {2, 3}\r
"""


def vectors(tmp_path, text):
    (tmp_path / "s.pcs").write_text(text)
    return VectorSpace(as_space(tmp_path / "s.pcs"), np.random.default_rng(0))


def test_the_new_syntax_means_what_it_says(tmp_path):
    space = vectors(tmp_path, NEW)
    assert defaults_of(space.space) == {"method": "plain", "level": "mid", "rate": 0.3, "depth": 2}
    for method, level, depth in itertools.product(["plain", "fancy"], ["mid", "high"], range(1, 5)):
        config = space.complete({"method": method, "level": level, "depth": depth})
        assert ("rate" in config) == ((method == "fancy" and depth > 2) or level == "high")
    drawn = map(space.decode, space.scattered(space.encode([{}])[0], list(space.space), 200))
    assert len({(config["method"], config["level"]) for config in drawn}) == 5


def test_the_old_syntax_joins_conditions_by_and(tmp_path):
    space = vectors(tmp_path, OLD)
    assert space.space["depth"].log and space.space["rate"].log
    assert space.complete({"method": "fancy"}) == {"method": "fancy", "depth": 2, "rate": 0.3}
    assert "rate" not in space.complete({"method": "fancy", "depth": 4})


@pytest.mark.parametrize(
    "line",
    [
        *("x real 0 1", "x real [0, 1] [2]", "rate | other == 1", "{method=none}", "x {a} [b]", "x {a, b,} [a]"),
        *("x integer [0.5, 3] [1]", "x [1, inf] [1]i", "rate | depth < 2.5", "{depth=1, depth=3}", "rate [0, 1] [0]"),
    ],
)
def test_a_wrong_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match=r"s\.pcs, line 9"):
        vectors(tmp_path, NEW + line)


def test_choices_keep_their_types():
    space = VectorSpace(as_space({"x": [0.5, 1]}), np.random.default_rng(0))
    assert repr(space.complete({"x": 1})["x"]) == "1"


def test_a_mapping_has_ranges_choices_and_conditions():
    space = as_space(
        {"n": (1, 5), "on": [True, False], "x": {"range": (0.0, 1.0), "default": 1, "when": {"on": False}}}
    )
    complete = VectorSpace(space, np.random.default_rng(0)).complete
    assert (complete({}), complete({"on": False})) == ({"n": 3, "on": True}, {"n": 3, "on": False, "x": 1.0})


@pytest.mark.parametrize(
    "spec",
    [
        (5, 1),
        (0.1, 1.0, "log"),
        [],
        {"rnage": [0, 1]},
        {"choices": [1, 2], "when": {"y": 1}},
        [print, abs],
        range(10**12),
        (0, 10**30),
        {"range": (1, 9), "log": "false"},
    ],
)
def test_a_wrong_parameter_is_named(spec):
    with pytest.raises(InputError, match="wrong at x"):
        as_space({"x": spec})


@pytest.mark.parametrize("text", [NEW, OLD])
def test_damaged_spaces_are_read_or_refused(tmp_path, text):
    def use(space):
        vectors = VectorSpace(space, np.random.default_rng(0))
        home = vectors.encode([{}])[0]
        assert [*map(vectors.decode, vectors.neighbours(home, space)), vectors.scattered(home, space, 3)]

    tally = fuzz(as_space, text, tmp_path / "s.pcs", use=use)
    assert tally["read"] and tally["refused"]


@pytest.mark.parametrize(
    "text",
    [
        "".join(f"p{n} [0, 1] [0]\n" for n in range(3000)),
        "x {" + ",".join(map(str, range(100_000))) + "} [0]",
        "x [0, 1] [0]\n" + "#" * 2**20,
        "x [0, 1] [0]\nx | x " + "<" * 500_000 + "{{",
        "x" + " " * 500_000 + "[",
    ],
    ids=["parameters", "choices", "bytes", "condition", "spaces"],
)
def test_a_huge_space_is_refused_at_once(tmp_path, text):
    with caps(megabytes=200, seconds=2), pytest.raises(InputError, match=r"s\.pcs"):
        vectors(tmp_path, text)

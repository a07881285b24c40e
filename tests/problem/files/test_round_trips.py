"""What is written is read back bit for bit, wherever the chunks happen to end."""

from dataclasses import is_dataclass, replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seasoned.errors import InputError
from seasoned.problem import Problem, SparseRows
from seasoned.problem.blocks import Indicators, Products, QuadraticObjective, QuadraticRows, SemiContinuous, Sos
from seasoned.problem.files import read_model, streams, write_model
from seasoned.problem.files.numerals import numbers
from seasoned.problem.files.words import Names, Text, as_words

FILES = Path(__file__).parents[2] / "model-files"
GOOD = sorted(path for path in FILES.iterdir() if streams.extensions(path)[0] and "broken" not in path.name)
SEEDED = settings(derandomize=True, deadline=None, database=None, max_examples=60)

AWKWARD = ["x", "e1", "E", "d2", "end", "End", "bin", "gen", "st", "free", "max", "RHS", "BOUND", "S1", "MARKER", "obj"]
NAMES = st.sampled_from([*AWKWARD, "x[1,-2]", "f(a-b)", "pâté", "a_rather_long_name_of_a_column", "$1", "Bounds"])
NUMBERS = st.one_of(
    st.integers(-3, 3).map(float), st.floats(-1e19, 1e19, allow_subnormal=False), st.floats(-1, 1, width=32)
)


def plain(value):
    if is_dataclass(value):
        return {key: plain(field) for key, field in vars(value).items() if key != "name"}
    return [plain(item) for item in value] if isinstance(value, list | tuple | np.ndarray) else value


@st.composite
def problems(draw):
    names = ["on", *draw(st.lists(NAMES, min_size=2, max_size=5, unique=True))]
    width, labels = len(names), draw(st.lists(NAMES, min_size=6, max_size=6, unique=True))

    def several(strategy, count):
        return np.array([draw(strategy) for _ in range(count)])

    def limits(count):
        lower, upper = np.sort(several(NUMBERS, 2 * count).reshape(2, count), axis=0)
        return np.where(several(st.booleans(), count), -np.inf, lower), np.where(
            several(st.booleans(), count), np.inf, upper
        )

    def matrix(count):
        return SparseRows.from_dense(several(NUMBERS, count * width).reshape(count, width))

    def products():
        return Products(np.array([0, 1]), np.array([2, 1]), several(NUMBERS.filter(lambda v: abs(v) > 1e-300), 2))

    (lower, upper), integer, height = limits(width), several(st.booleans(), width), draw(st.integers(0, 3))
    lower[0], upper[0], integer[0] = 0, 1, True
    members = SparseRows(np.array([0, 2]), np.array([2, 1], np.int32), several(NUMBERS, 2), width)
    blocks = [
        Sos(labels[5:], several(st.integers(1, 2), 1), members),
        Indicators(labels[3:4], np.array([0]), several(st.booleans(), 1), matrix(1), *limits(1)),
        SemiContinuous(names[1:2], np.array([1]), lower[1:2].copy(), upper[1:2].copy()),
        QuadraticObjective(products()),
        QuadraticRows(labels[4:5], matrix(1), np.array([0, 0]), products(), *limits(1)),
    ]
    blocks = tuple(block for block in blocks if draw(st.booleans()))
    if any(isinstance(block, SemiContinuous) for block in blocks):
        lower[1], upper[1] = min(lower[1], 0), max(upper[1], 0)
    row_lower, row_upper = limits(height)
    return Problem(
        cost=several(NUMBERS, width),
        lower=lower,
        upper=upper,
        integer=integer,
        matrix=matrix(height),
        row_lower=row_lower,
        row_upper=row_upper,
        column_names=names,
        row_names=labels[:height],
        offset=draw(NUMBERS),
        maximize=draw(st.booleans()),
        blocks=blocks,
    )


@pytest.mark.parametrize("form", ["mps", "lp"])
@SEEDED
@given(problem=problems(), chunk=st.sampled_from([40, 1 << 19]))
def test_any_problem_comes_back_the_same(tmp_path_factory, form, problem, chunk):
    path = tmp_path_factory.getbasetemp() / f"model.{form}"
    write_model(problem, path)
    with patch.object(streams, "CHUNK", chunk):
        assert plain(read_model(path)) == plain(problem)


@pytest.mark.parametrize("path", GOOD, ids=lambda path: path.name)
def test_a_chunk_may_end_after_any_line(path):
    with patch.object(streams, "CHUNK", 2):
        by_lines = read_model(path)
    assert plain(by_lines) == plain(read_model(path))


@pytest.mark.parametrize("name", ["a.MPS.GZ", "a.lp.bz2", "a.mps.xz", "a.Lp.zip"])
def test_packed_files(name, tmp_path):
    problem = read_model(FILES / "sos1_and_sos2.lp")
    write_model(problem, tmp_path / name)
    assert b"cap" not in (tmp_path / name).read_bytes()
    assert plain(read_model(tmp_path / name)) == plain(problem)
    assert read_model(str(tmp_path / name)).name == str(tmp_path / name)


def test_names_with_spaces_are_kept_in_mps_and_refused_in_lp(tmp_path):
    problem = read_model(FILES / "fixed_format_names_with_spaces.mps")
    write_model(problem, tmp_path / "a.mps")
    assert read_model(tmp_path / "a.mps").column_names == ["MILL A", "MILL B"]
    with pytest.raises(InputError, match="cannot hold the name 'MILL A'"):
        write_model(problem, tmp_path / "a.lp")
    assert [path.name for path in tmp_path.iterdir()] == ["a.mps"]


def test_repeated_row_names_are_numbered_in_mps(tmp_path):
    problem = replace(read_model(FILES / "pulp_max.lp"), row_names=["a", "a", "a_2"])
    write_model(problem, tmp_path / "a.mps")
    assert plain(read_model(tmp_path / "a.mps")) == plain(replace(problem, row_names=["a", "a_3", "a_2"]))


@pytest.mark.parametrize("form", ["", "+.17g", ".12e", ".3f", ".0f", ".18f", ".5g", ".25g"])
@pytest.mark.parametrize("spread", [2, 30, 200])
def test_numbers_are_rounded_as_python_rounds_them(form, spread):
    random = np.random.default_rng(spread)
    texts = [
        format(value, form)
        for value in (random.normal(size=3000) * 10.0 ** random.uniform(-spread, spread, 3000)).tolist()
    ]
    text = Text(" ".join(texts).encode(), 1)
    assert numbers(text, np.arange(len(texts))).tolist() == [float(word) for word in texts]


def test_odd_words_among_many_numbers():
    good = [
        "9007199254740993",
        "9007199254740992.5",
        "9999999999999999999",
        "18446744073709551617",
        "5.",
        ".5",
        "1E+00",
    ]
    bad = ["-", ".", "1.2.3", "1-2", "e+05", ".e+05", "1e+0x", "1_0", "--1", "2,5", "1e", "+.", "1:", "1/2"]
    text = Text(" ".join((good + bad) * 10).encode(), 1)
    expected = [*map(float, good), *[np.nan] * len(bad)] * 10
    assert np.array_equal(numbers(text, np.arange(len(expected))), expected, equal_nan=True)


def test_names_are_numbered_as_a_dict_numbers_them():
    random, names, expected = np.random.default_rng(0), Names(), {}
    for width in (1, 30, 9, 2):
        batch = [b"n" * width + b"%d" % key for key in random.integers(3000, size=5000)]
        assert names.index(as_words(batch)).tolist() == [expected.setdefault(word, len(expected)) for word in batch]
    assert names.find(as_words([*expected, b"absent"])).tolist() == [*expected.values(), -1]

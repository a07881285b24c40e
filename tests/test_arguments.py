import math
from pathlib import Path

import numpy as np
import pytest

from seasoned.arguments import as_list, check_seconds, check_whole
from seasoned.errors import InputError
from seasoned.phrases import counted, listing


def test_one_thing_or_several_become_a_list():
    given = ["ab", Path("ab"), 0, None, ("a", "b"), iter([1])]
    assert list(map(as_list, given)) == [["ab"], [Path("ab")], [0], [], ["a", "b"], [1]]


@pytest.mark.parametrize("value", [0, 1025, 2.0, "2", None])
def test_a_whole_number_is_held_to_its_range(value):
    assert check_whole(np.int64(1024), "threads", 1, 1024) == 1024
    with pytest.raises(InputError, match=f"threads is {value!r}. Give a whole number from 1 to 1,024"):
        check_whole(value, "threads", 1, 1024)


@pytest.mark.parametrize("value", [0, -1, math.nan, math.inf, 10**400, "5", None])
def test_seconds_are_positive_and_finite_unless_they_may_be_endless(value):
    assert check_seconds(math.inf, "time_limit", None) == math.inf
    with pytest.raises(InputError, match=r"budget is .* Give a positive number of seconds"):
        check_seconds(value, "budget")


def test_counts_and_lists_read_as_words():
    assert [counted(count, "file") for count in (0, 1, 2000)] == ["0 files", "1 file", "2,000 files"]
    assert [listing("abcde"[:count], most=4) for count in (1, 3, 5)] == ["a", "a, b and c", "a, b and 3 more"]

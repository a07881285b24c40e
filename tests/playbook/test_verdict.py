import pytest

from seasoned.playbook.evidence import Comparison, Run
from seasoned.playbook.learning.verdict import is_clear_win
from seasoned.reports.words import verdict


@pytest.mark.parametrize(
    ("third_default", "kept"), [(Run(10, "feasible", 1, 0, capped=True), True), (Run(10, "optimal"), False)]
)
def test_only_a_default_run_that_finished_can_beat_the_plan(third_default, kept):
    default, own = [Run(6, "optimal"), Run(9, "optimal"), third_default], [Run(one, "optimal") for one in (3, 4, 26)]
    assert is_clear_win(Comparison(["a", "b", "c"], "highs", default, own)) == kept


@pytest.mark.parametrize(
    ("last", "kept"), [(Run(4, "optimal"), True), (Run(4, "unknown", capped=True), False), (Run(12, "optimal"), False)]
)
def test_a_plan_that_alone_finishes_everything_is_kept_if_the_default_had_as_long(last, kept):
    stopped = [Run(4, "unknown", capped=True)] * 2
    assert is_clear_win(Comparison(["a", "b"], "highs", stopped, [Run(3.9, "optimal"), last])) == kept


def test_a_challenger_gains_nothing_by_a_run_that_was_stopped_early():
    in_use, new = [Run(9, "optimal")] * 2, [Run(9, "optimal"), Run(1, "unknown", capped=True)]
    assert not is_clear_win(Comparison(["a", "b"], "highs", in_use, new))


@pytest.mark.parametrize(
    ("seconds", "bounds", "kept"), [(6.5, (96, 95), True), (6.5, (96, 89), False), (18, (96, 95), False)]
)
def test_where_neither_side_finished_the_gaps_decide(seconds, bounds, kept):
    default = [Run(6, "feasible", 100, 90, capped=True)] * 2
    found = Comparison(["a", "b"], "highs", default, [Run(seconds, "feasible", 100, one, True) for one in bounds])
    assert is_clear_win(found) == kept
    assert verdict(found, "held-out").startswith("When both were stopped, the median of 2 held-out models has gap 4")

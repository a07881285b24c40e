import pytest

from seasoned.playbook.evidence import Comparison, Run
from seasoned.playbook.learning.stages import is_clear_win


@pytest.mark.parametrize(
    ("third_default", "kept"), [(Run(10, "feasible", 1, 0, capped=True), True), (Run(10, "optimal"), False)]
)
def test_only_a_default_run_that_finished_can_beat_the_plan(third_default, kept):
    default, own = [Run(6, "optimal"), Run(9, "optimal"), third_default], [Run(one, "optimal") for one in (3, 4, 26)]
    assert is_clear_win(Comparison(["a", "b", "c"], "highs", default, own)) == kept


@pytest.mark.parametrize(("last", "kept"), [(Run(5, "optimal"), True), (Run(5, "unknown", capped=True), False)])
def test_a_plan_that_alone_finishes_everything_is_kept(last, kept):
    stopped = [Run(4, "unknown", capped=True)] * 2
    assert is_clear_win(Comparison(["a", "b"], "highs", stopped, [Run(4, "optimal"), last])) == kept

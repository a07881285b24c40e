import re


def test_the_hidden_rules_are_learned_and_hold_in_a_new_plan(run_example):
    printed = run_example("nurse_rosters")
    for rule in ("Night is never followed by Early", "weekends (days 6 and 7", "minutes worked", "Early is at least 3"):
        assert rule in printed
    ours, copied = (
        re.search(rf"{plan} +(\d+) +(\d+) +(\d+)", printed).groups() for plan in ("Seasoned", "past roster")
    )
    assert ours[:2] == ("0", "0") and int(ours[2]) < int(copied[2])

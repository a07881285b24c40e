import re


def test_a_new_season_obeys_the_hidden_rules_and_grants_more_wishes(run_example):
    printed = run_example("league_fixtures")
    ours, theirs = (re.search(rf"{plan} +(\d+) +(\d+) of", printed).groups() for plan in ("Seasoned", "reseated"))
    assert ours[0] == theirs[0] == "0" and int(ours[1]) < int(theirs[1])
    assert "at most 2 consecutive cells are Home" in printed

import re


def test_the_nearest_image_is_never_farther_than_the_attacks_and_the_rest_is_proved(run_example):
    rows = [re.split(r"\s{2,}", line) for line in run_example("verification").splitlines()]
    table = {row[0]: row[1:] for row in rows if len(row) == 3}
    assert table["At worst, farther by"][0] == "0.00%"
    assert table["Of those, proved"][0] == table["Images with no counterexample within a grey level"][0]

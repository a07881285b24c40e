import re


def test_the_mix_reaches_the_target_and_is_no_dearer_than_one_incentive(run_example):
    printed = run_example("solar_incentives")
    single, ours = (
        re.search(rf"^{name} +([\d. ]+)$", printed, re.M)[1].split() for name in ("best single", "Seasoned")
    )
    cost, adoption, on_target = map(float, ours)
    assert cost <= 1.02 * float(single[0]) and adoption >= 40 and on_target >= 80

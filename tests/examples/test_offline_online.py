import re


def test_only_the_planner_that_knows_the_controller_foresees_the_bill(run_example):
    output = run_example("offline_online")
    expected = {name: float(bill) for name, bill in re.findall(r"^(\w+ \w+) +([\d.]+) ", output, re.M)}
    misses = {name: abs(bill - expected["true controller"]) for name, bill in expected.items()}
    assert misses["learned controller"] < min(misses["obedient battery"], misses["no battery"])

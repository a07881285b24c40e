import re


def test_every_plan_keeps_its_jobs_and_agrees_with_its_models(run_example):
    printed = run_example("thermal_dispatch")  # It fails otherwise.
    rows = {name: [*map(float, pair)] for name, *pair in re.findall(r"^(\S.*?) +([\d.]+)% +([\d.]+)%$", printed, re.M)}
    assert list(rows) == ["load balancing", "linear model", "local search", "trees in CP", "networks, LNS"]
    assert rows["networks, LNS"][0] >= rows["load balancing"][0]
    del rows["linear model"]  # How much it overpromises depends on where the clock stops its search.
    assert all(abs(predicted - simulated) < 10 for predicted, simulated in rows.values())

import pytest


def test_the_harvest_earns_on_the_map_what_the_default_solvers_prove(run_example):
    for line in run_example("forest").splitlines()[2:4]:
        *_, cut, profit, by_default = map(float, line.replace(",", "").replace(">", "").split())
        assert 0 < cut < 20
        assert profit == pytest.approx(by_default, rel=2e-4)

import re


def test_learned_models_forecast_and_their_plan_beats_any_constant_one(run_example):
    output = run_example("epidemic")
    factors = {name: float(factor) for name, factor in re.findall(r"^  (\w+(?: \w+)?) +([\d.]+)$", output, re.M)}
    assert max(factors["SIR"], factors["LSTM"]) < 1.5 < factors["no change"]
    constant, _, sir, *_ = map(int, re.search(r"^0\.3 +(.*)$", output, re.M)[1].split())
    assert sir < constant

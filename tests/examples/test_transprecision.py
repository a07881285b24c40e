def test_fewer_bits_than_uniform_precision_keep_the_target_on_unseen_inputs(run_example):
    bits, spare = (line.split()[1:] for line in run_example("transprecision").splitlines() if "correlation" in line)
    assert float(bits[2]) < float(bits[0]) and float(spare[2]) > -0.2

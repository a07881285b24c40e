def test_the_plan_cuts_the_delay_on_unseen_days(run_example):
    today, _, _, ours = map(float, run_example("traffic_lights").splitlines()[-1].split()[1:])
    assert 0 < ours < 0.9 * today

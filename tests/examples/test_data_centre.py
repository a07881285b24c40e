def test_it_needs_as_many_machines_as_the_default_solvers_prove(run_example):
    printed = run_example("data_centre")
    assert [line.split()[-2:] for line in printed.splitlines()[2:4]] == [["1", "1"], ["2", "2"]]
    assert "no machine is overloaded" in printed

"""`tune`, on functions and programs whose best configurations are known."""

import ctypes
import json
import math
import os
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd
import psutil
import pytest
from click.testing import CliRunner
from fuzzing import caps, fuzz

from seasoned import InputError
from seasoned.cli.tune import arguments_of
from seasoned.cli.tune import tune as command
from seasoned.runs import Journal, Runner
from seasoned.tuning import Measurement, Program, Tuner, tune
from seasoned.tuning.calls import Call, Function
from seasoned.tuning.instances import features_of
from seasoned.tuning.scenario import read_scenario
from seasoned.tuning.searching import SEARCHES
from seasoned.tuning.spaces import as_space
from seasoned.tuning.study import prepared

LONG = 1e4  # A budget that never binds: the number of trials does.


def run(runnable, *calls):
    with Runner(1) as runner:
        return [call.run_of(outcome) for call, outcome in runner.run((call, runnable.job(call)) for call in calls)]


@pytest.mark.parametrize("method", SEARCHES)
def test_a_quality_is_maximized_and_the_gain_is_measured_apart(method):
    def score(config, instance):
        return -instance - (config["x"] - 2) ** 2 - 3 * (config["kind"] != "c")

    space = {"x": (-3.0, 3.0), "kind": ["a", "b", "c"]}
    tuned = tune(score, space, range(8), LONG, maximize=True, trials=250, method=method, features=np.eye(8), workers=1)
    assert tuned.config["kind"] == "c" and tuned.config["x"] == pytest.approx(2, abs=0.4)
    assert tuned.held_out.gain == pytest.approx(score(tuned.config, 0) - score(tuned.default, 0))
    searched = {record.instance for record in tuned.records if record.config not in (tuned.config, tuned.default)}
    assert (len(searched), tuned.held_out.runs) == (6, 2)


def test_overtuning_shows():
    def luck(config, instance):
        return np.random.default_rng([config["x"], instance]).normal()

    tuned = tune(luck, {"x": (0, 10**6)}, range(40), LONG, holdout=0.9, workers=1, trials=150)
    assert tuned.training.gain > 0.5 and tuned.held_out.interval[0] < 0
    assert "do not show" in str(tuned)


@pytest.mark.parametrize("method", SEARCHES)
def test_a_small_space_is_used_up_and_its_best_found_despite_failures(method):
    def cost(config, instance):
        if config["x"] == 0:
            raise ValueError("the default is broken")
        return {1: math.nan, 2: "text", 3: 1, 4: 0 if instance else 2, 5: 2}[config["x"]]

    tuned = tune(cost, {"x": range(6)}, range(6), LONG, objective="quality", method=method, holdout=0, workers=1)
    assert tuned.config == {"x": 4}
    assert {record.run.status for record in tuned.records} == {"ok", "crash", "unreadable"}


@pytest.mark.parametrize("method", SEARCHES)
def test_run_times_are_capped_and_the_fastest_is_found(method):
    class Instant:
        workers, journal = 1, Journal()

        def serve(self, ask):
            return ((tag, None) for tag, _ in iter(ask, None))

        def job(self, trial):
            caps.append(trial.cap)

        def measure(self, trial, outcome):
            seconds = (1 + trial.instance) * 1.5 ** sum(trial.config.values())
            return Measurement(min(seconds, trial.cap), seconds > trial.cap)

    caps = []
    tuner = Tuner(as_space(dict.fromkeys("abcd", (3, 2, 1, 0))), Instant(), Instant(), instances=5, cutoff=1e4)
    SEARCHES[method](tuner, lambda: 1e6 * (len(caps) < 300), np.random.default_rng(0))
    assert tuner.incumbent == dict.fromkeys("abcd", 0)
    assert np.median(caps) < 30


def test_a_target_that_always_fails_stops_early_with_its_error():
    with pytest.raises(InputError, match=r"all of 12 runs: KeyError: 'y' \(in <lambda>, line"):
        tune(lambda config: config["y"], {"x": (0.0, 1.0)}, budget=LONG, workers=1)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (lambda *_: (1, 2), "returned a tuple"),
        (lambda _: 1, "takes no instance"),
        (lambda **parameters: 1, "takes no config"),
        (lambda _, instance: instance or None, "at times"),
    ],
)
def test_an_unclear_objective_is_not_guessed(target, message):
    with pytest.raises(InputError, match=message):
        tune(target, {"x": [0, 1]}, [0, 1], LONG, workers=1)


def test_a_journal_is_gone_on_from(tmp_path):
    first, second = (
        tune(lambda config: abs(config["x"]), {"x": (-1.0, 9.0)}, None, LONG, trials=count, journal=tmp_path / "j")
        for count in (30, 1)
    )
    assert second.config == first.config != first.default


def test_hangs_and_deaths_of_a_function_are_results():
    def function(config, instance):
        return {"fine": os.getpid, "die": os.abort, "sleep": lambda: time.sleep(99), "stuck": stuck}[instance]()

    def stuck():
        lock = ctypes.create_string_buffer(64)
        for _ in range(2):
            ctypes.PyDLL(None).pthread_mutex_lock(lock)

    caps = [("fine", 60), ("sleep", 0.05), ("fine", 60), ("stuck", 0.05), ("die", 60)]
    runs = run(Function(function), *(Call({}, *pair) for pair in caps))
    assert [each.status for each in runs] == ["ok", "timeout", "ok", "timeout", "crash"]
    assert runs[0].value == runs[2].value  # Python code is stopped without the loss of its worker.


def test_a_function_gets_its_arguments_wherever_it_names_them():
    functions = [
        lambda config, seed, day: (config, day, seed),
        lambda config, *, instance, seed=0: (config, instance, seed),
        partial(lambda config, day, cutoff: (config, day, cutoff), cutoff=7),
    ]
    call = Call({"x": 1}, "monday", 60, seed=7, keep=True)
    with Runner(1) as runner:
        outcomes = runner.run((0, Function(function).job(call)) for function in functions)
        assert [call.run_of(outcome).value for _, outcome in outcomes] == [({"x": 1}, "monday", 7)] * 3


def test_a_table_is_no_list_of_instances():
    with pytest.raises(InputError, match="instances is a table"):
        tune(max, {"x": [1, 2]}, pd.DataFrame({"size": [1, 2]}))


def test_features_are_matched_by_their_column_of_instances():
    table = pd.DataFrame({"instance": ["b", "a"], "size": [2, 1]})
    assert features_of(["in/a.cnf", "in/b.cnf"], table)[0].to_dict("list") == {"size": [1, 2]}


def test_arguments_reach_a_program_as_they_are():
    program = Program(["printf", "[%s]", "{parameters}", "{{x}}{n}", "{instance}"], flag="-{name} {value}")
    (done,) = run(program, Call({"n": 1, "on": True, "say": "a b"}, "$(x); {n}", 60, keep=True))
    assert done.value == "[-on][true][-say][a b][{x}1][$(x); {n}]"


def test_only_the_whole_last_number_is_a_quality():
    lines = {"step 5 loss -1.5e2": -150, "step 5 loss inf": math.inf, "cost 1,500.0": None, "1.5D+03": 1500}
    lines |= {"\x1b[32m42\x1b[0m\r": 42, "\N{MINUS SIGN}7": -7, "1_000": 1000, "5 of 9\rdone": None}
    runs = run(Program(["echo", "{instance}"]), *(Call({}, line, 60) for line in lines))
    assert [each.value for each in runs] == list(lines.values())


def test_a_program_is_stopped_with_its_children(tmp_path):
    script = tmp_path / "wrapper"
    script.write_text(f"sleep 99 & echo $! > {tmp_path}/pid; wait")
    with Runner(1) as runner:
        call = Call({}, None, 2)
        ((_, outcome),) = runner.run([(0, Program(["sh", script]).job(call))])
        assert call.run_of(outcome).status == "timeout"
        with suppress(psutil.NoSuchProcess):  # The system may clear it away at any moment.
            child, deadline = psutil.Process(int((tmp_path / "pid").read_text())), time.monotonic() + 30
            while child.status() != "zombie":
                assert time.monotonic() < deadline
                time.sleep(0.01)


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abcd":
        (tmp_path / "in" / name).write_text("5")
    (tmp_path / "solve").write_text('[ $1 = 0 ] && exit 3; [ $1 = 1 ] || echo "cost $(($1 + $(cat "$2"))) in 9 s"')
    text = "command = ['sh', 'solve', '{x}', '{instance}']\nresult = 'cost (\\S+)'\ninstances = 'in'\nbudget = '1h'\n"
    (tmp_path / "s.toml").write_text(text + "[space]\nx = {range = [0, 4], default = 4}\n")
    return tmp_path / "s.toml"


@pytest.mark.parametrize("method", SEARCHES)
def test_the_command_tunes_a_program(scenario, method):
    options = ["--method", method, "--workers", "2", "--json", "--runs", str(scenario.with_name("runs.csv"))]
    result = CliRunner().invoke(command, [str(scenario), *options])
    found = json.loads(result.stdout)
    assert (found["config"], found["held_out"]["default"], found["held_out"]["tuned"]) == ({"x": 2}, 9, 7)
    assert all(word in scenario.with_name("runs.csv").read_text() for word in ("exit code 3", "unreadable"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("['sh', 'solve', '{x}', '{instance}']", "'sh solve {x}'", "Give a list"),
        ("'sh'", "'no-such-program'", "cannot be started"),
        ("{x}", "{y}", "no parameter"),
        ("budget", "ok = ['0']\nbudget", "exit codes"),
        ("budget", "budgt", "Did you mean budget"),
        ("'1h'", "'soon'", "not a time"),
        ("'in'", "'out'", "no instance files"),
        ("{range = [0, 4], default = 4}", "[0, 4]", "a range or two choices"),
    ],
)
def test_a_wrong_scenario_is_refused(scenario, old, new, message):
    scenario.write_text(scenario.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        CliRunner().invoke(command, [str(scenario)], catch_exceptions=False)


@pytest.mark.parametrize("instances", [[2, 1, 0], [0.5, 1.5, 0.7]])
def test_an_array_of_features_follows_the_order_of_the_instances(instances):
    assert features_of(instances, np.array([[7], [8], [9]]))[0][0].tolist() == [7, 8, 9]


def test_instances_that_differ_after_a_dot_never_share_a_row_of_features():
    with pytest.raises(InputError, match="do not tell the instances apart"):
        features_of(["day.1.cnf", "day.2.cnf"], {"day.1.cnf": [1]})


def test_maximize_in_quotes_is_refused():
    with pytest.raises(InputError, match="maximize is 'false'"):
        tune(len, {"x": [1, 2]}, maximize="false")


def test_a_file_that_is_listed_twice_has_its_features_twice(tmp_path):
    for name, size in {"a": 1, "b": 2}.items():
        (tmp_path / f"{name}.cnf").write_text(f"p cnf 1 {size}\n" + "1 0\n" * size)
    values, _ = features_of([tmp_path / f"{name}.cnf" for name in "aab"], "auto")
    assert values["syntactic.clauses"].tolist() == [1, 1, 2]
    with pytest.raises(InputError, match="no path"):
        features_of([1, 2], "auto")


def test_a_resumed_command_writes_the_earlier_runs_too(scenario):
    runs, tables = scenario.with_name("runs.csv"), []
    for _ in range(2):
        options = ["--workers", "1", "--runs", str(runs), "--journal", str(scenario.with_name("j"))]
        CliRunner().invoke(command, [str(scenario), *options], catch_exceptions=False)
        tables.append(runs.read_text())
    assert tables[1].startswith(tables[0]) and "unreadable" in tables[0]


def test_all_that_a_chosen_program_prints_is_kept():
    (done,) = run(Program(["head", "-c", "17000000", "/dev/zero"]), Call({}, None, 60, keep=True))
    assert len(done.value) == 17_000_000


def test_damaged_scenarios_are_read_or_refused(scenario):
    def use(given):
        settings = [given.get(name) for name in ("objective", "maximize", "cutoff", "method", "seed")]
        prepared(given["target"], given["space"], given["instances"] or [None], given["budget"], *settings)

    more = "flag = '-{name} {value}'\nok = [0, 10]\nmaximize = false\nmethod = 'ils'\nseed = 1\nforbidden = [{x = 1}]\n"
    text = (
        more
        + scenario.read_text()
        + "y = {choices = ['a', 'b'], when = {x = [2, 3]}}\nz = {range = [0.1, 1], log = true}"
    )
    text = text.replace("'{x}'", "'{parameters}'")
    tally = fuzz(lambda path: arguments_of(str(path), {}), text, scenario, 200, use=use)
    assert tally["read"] and tally["refused"]


def test_a_scenario_that_is_nested_without_end_is_refused(scenario):
    scenario.write_text("command = " + "[" * 100_000)
    with caps(megabytes=200, seconds=2), pytest.raises(InputError, match="nested"):
        read_scenario(scenario)

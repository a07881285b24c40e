"""ASlib scenarios, plain tables, and the commands on them."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from fuzzing import caps, fuzz

from seasoned import InputError
from seasoned.cli.select import select
from seasoned.selection import fit_scenario, read_aslib, read_tables
from seasoned.selection.plain import read_features

DESCRIPTION = """
performance_measures: [time, other]
performance_type: [runtime, solution_quality]
maximize: [false, true]
algorithm_cutoff_time: 10
feature_steps:
  pre: {provides: [n]}
  probe: {provides: [deep down], requires: pre}
"""
FILES = {
    "algorithm_runs": (
        "algorithm STRING|other NUMERIC|time NUMERIC|runstatus {ok , timeout , crash}",
        "'a, 1',1,x,0,1,ok|'a, 1',2,x,0,3,ok|'a, 1',3,x,0,10,timeout|'a, 1',1,y,0,0.1, crash|"
        "007,1,x,0,12,ok|007,1,y,?,4,ok",
    ),
    "feature_values": ("n NUMERIC|'deep down' REAL", "007,1,5,? |'a, 1',1,1,2|% a comment|'a, 1',2,1,4"),
    "feature_costs": ("pre NUMERIC|probe NUMERIC", "007,1,0.5,?|'a, 1',1,1,2"),
    "feature_runstatus": ("pre {ok, presolved}|probe {ok}", "007,1,presolved,ok|'a, 1',1,ok,ok"),
    "cv": ("fold NUMERIC", "007,1,1|'a, 1',1,2"),
}


@pytest.fixture
def aslib(tmp_path):
    (tmp_path / "description.txt").write_text(DESCRIPTION)
    for name, (attributes, rows) in FILES.items():
        header = [f"@Attribute {line}" for line in f"instance_id STRING|repetition NUMERIC|{attributes}".split("|")]
        (tmp_path / f"{name}.arff").write_text("\r\n".join(["@RELATION r", *header, "", "@data", *rows.split("|")]))
    return tmp_path


def test_an_aslib_scenario_is_read_whole(aslib):
    scenario = read_aslib(aslib)
    assert list(scenario.runtimes.index) == ["007", "a, 1"]
    assert scenario.costs.tolist() == [[100, 4], [3, 100]]
    np.testing.assert_equal(scenario.features.to_numpy(), [[5, np.nan], [1, 3]])
    assert scenario.feature_cost.to_numpy().tolist() == [[0.5, 0], [1, 2]]
    assert scenario.presolved["pre"].tolist() == [True, False]
    assert (scenario.needed_for(["probe"]), scenario.folds.tolist()) == (["pre", "probe"], [1, 2])


def test_an_aslib_quality_is_maximized(aslib):
    changed = DESCRIPTION.replace("[runtime,", "[solution_quality,").replace("[false,", "[true,").replace("10", "'?'")
    (aslib / "description.txt").write_text(changed)
    found = json.loads(CliRunner().invoke(select, ["evaluate", str(aslib), "--json", "--method", "single"]).stdout)
    assert (found["single_best_algorithm"], found["virtual_best"], found["selector"]) == ("x", 7.5, 7.5)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("description.txt", "feature_steps", "steps", "'feature_steps' is missing"),
        ("feature_values.arff", "5,?", "five,?", "feature_values.arff: its rows"),
        ("algorithm_runs.arff", "007,1,y,?,4,ok", "007,1,y", "algorithm_runs.arff: its rows"),
    ],
)
def test_a_damaged_scenario_is_refused(aslib, name, old, new, message):
    (aslib / name).write_text((aslib / name).read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_aslib(aslib)


@pytest.mark.parametrize(
    "runs",
    [
        "instance,x,y\na,1.5,timeout\nb,,2\n",
        ",instance,seed,x,y\n0,a,1,1.5,10\n1,b,1,10,2\n",
        "instance,x,y\npast/a.cnf.gz,1.5,10\npast/b.cnf,10,2\n",
        "Runs of May\n\nx;Instance;y\n1,5;a;10\nTO;b;2\n",
        "Instance,Solver,Seconds,Status\na,x,1.5,OK\na,y,0.1,crash\nb,y,2,optimal\n",
        "instance,algorithm,time,solved\na,x,1.5,True\na,y,0.1,False\nb,y,2,True\n",
    ],
)
def test_tables_in_any_layout_give_the_same_scenario(tmp_path, runs):
    (tmp_path / "f.csv").write_text("name,size\nb,2\na,1\nc,3\n")
    (tmp_path / "r.csv").write_text(runs)
    scenario = read_tables(tmp_path / "f.csv", tmp_path / "r.csv", cutoff=10)
    assert (scenario.costs.tolist(), scenario.features["size"].tolist()) == ([[1.5, 100], [100, 2]], [1, 2])


def test_our_own_features_may_lack_a_group(tmp_path):
    (tmp_path / "f.csv").write_text("instance,syntactic.size\na,1\n")
    np.testing.assert_equal(read_features(tmp_path / "f.csv", ["probing.gap", "syntactic.size"]).values, [[np.nan, 1]])


def test_the_commands_fit_choose_and_run(world, tmp_path, monkeypatch):
    def output(*arguments):
        return CliRunner().invoke(select, arguments, catch_exceptions=False).stdout

    monkeypatch.chdir(tmp_path)
    world[0].to_csv("f.csv")
    world[1].to_csv("r.csv")
    assert "Saved s." in output("fit", "f.csv", "r.csv", "--cutoff", "100", "--method", "forest", "-o", "s")
    chosen = [json.loads(line) for line in output("choose", "s", "f.csv", "--json").splitlines()]
    assert [(line["instance"], line["schedule"][0][0]) for line in chosen[::119]] == [
        ("i0", "small"),
        ("i119", "large"),
    ]
    (tmp_path / "i119.cnf").write_text("the answer\n")
    (tmp_path / "p.toml").write_text("".join(f"{name} = ['cat', '{{instance}}']\n" for name in world[1]))
    assert output("run", "s", "i119.cnf", "--programs", "p.toml", "--features", "f.csv") == "the answer\n"


@pytest.mark.parametrize("name", ["description.txt", *(f"{name}.arff" for name in FILES)])
def test_damaged_scenarios_are_read_or_refused(aslib, name):
    def read(path):
        try:
            return read_aslib(aslib)
        except InputError as error:  # Where two files disagree, it is the folder that is named.
            raise InputError(str(error).replace(str(aslib), str(path))) from None

    tally = fuzz(read, aslib / name, aslib / name, 10, use=lambda scenario: fit_scenario(scenario, method="nearest"))
    assert tally["refused"]


@pytest.mark.parametrize(
    "runs", ["instance,x,y\na,1.5,timeout\nb,,2\n", "id,solver,time,status\na,x,1,ok\nb,y,2,crash\n"]
)
def test_damaged_tables_are_read_or_refused(tmp_path, runs):
    def read(path):
        return read_tables(tmp_path / "f.csv", path, cutoff=10)

    (tmp_path / "f.csv").write_text("name,size\nb,2\na,1\n")
    tally = fuzz(read, runs, tmp_path / "r.csv", 20, use=lambda scenario: fit_scenario(scenario, method="nearest"))
    assert tally["read"] and tally["refused"]


ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
MERGES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60))


@pytest.mark.parametrize("text", [ALIASES, MERGES, "a: &a60 " + "[" * 100_000], ids=["aliases", "merges", "nesting"])
def test_a_description_that_stands_for_too_much_is_refused_at_once(aslib, text):
    (aslib / "description.txt").write_text(text + DESCRIPTION.replace("[n]", "*a60"))
    with caps(megabytes=200, seconds=20), pytest.raises(InputError, match=r"description\.txt"):
        read_aslib(aslib)

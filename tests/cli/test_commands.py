"""The commands, as processes."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pyscipopt
import pytest
from click.testing import CliRunner
from pacing import stubborn
from processes import children, is_running, wait_until

import seasoned
from seasoned.cli import main
from seasoned.families import FAMILIES

TESTS = Path(__file__).parents[1]
MODELS, SAVED = TESTS / "model-files", TESTS / "saved" / "format-1.playbook"
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def command(*arguments):
    return [sys.executable, "-m", "seasoned", *map(str, arguments)]


def run(*arguments):
    return subprocess.run(command(*arguments), **PIPES)


def call(*arguments):
    """In this process, which is quicker."""
    return CliRunner().invoke(main, list(map(str, arguments)))


@pytest.mark.parametrize("name", FAMILIES)
def test_generate_writes_the_familys_own_instances(tmp_path, name):
    assert call("generate", name, "-o", tmp_path, "--count", 1, "--seed", 3).exit_code == 0
    (path,) = tmp_path.iterdir()
    assert seasoned.read_model(path).cost.tolist() == FAMILIES[name]().instance(0, 3).cost.tolist()


def test_solve_prints_a_json_line_for_each_model_and_goes_on_past_a_bad_one():
    done = run(
        "solve", MODELS / "pulp_max.lp", MODELS / "broken_truncated.lp", MODELS / "sos1_and_sos2.lp", "--json", "--log"
    )
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, first["objective"], second["objective"]) == (2, 22, 16)
    assert set(first) >= {"file", "status", "objective", "bound", "seconds", "values"}
    assert "broken_truncated.lp" in done.stderr
    assert "HiGHS" in done.stderr


def test_a_solution_file_is_one_that_scip_accepts_and_serves_as_a_start(history, tmp_path):
    assert run("solve", history / "day0.mps", "-o", tmp_path / "day0.sol").returncode == 0
    model = pyscipopt.Model()
    model.hideOutput()
    model.readProblem(str(history / "day0.mps"))
    solution = model.readSolFile(str(tmp_path / "day0.sol"))
    assert model.checkSol(solution)
    again = json.loads(
        run("solve", history / "day0.mps", "--start", tmp_path / "day0.sol", "--time-limit", "1e-6", "--json").stdout
    )
    assert (again["status"], again["objective"]) == ("feasible", model.getSolObjVal(solution))


def test_a_name_that_the_terminal_cannot_show_does_not_lose_the_result(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    done = run("solve", shutil.copy(MODELS / "pulp_max.lp", tmp_path / "模型.lp"))
    assert (done.returncode, "optimal, objective 22" in done.stdout) == (0, True)


def test_duals_are_printed():
    assert "dual of cap: 2" in run("solve", MODELS / "constant_on_left_of_row.lp", "--duals").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["solve", "absent.mps"], "absent.mps"),
        (["solve", MODELS / "pulp_max.lp", "--playbook", MODELS / "pulp_max.lp"], "damaged, or not a"),
        (["solve", MODELS / "pulp_max.lp", "-o", "answer.txt"], "answer.txt"),
        (["solve", MODELS, "-o", "answer.sol"], "one solution"),
        (["solve", MODELS / "pulp_max.lp", "--time-limit", "soon"], "5m or 2h"),
        (["solve", MODELS / "sos1_and_sos2.lp", "--duals"], "no LP to take duals from"),
        (["solve", MODELS / "pulp_max.lp", "--record", MODELS / "pulp_max.lp"], "cannot be made a folder"),
        (["learn", MODELS, "-o", MODELS / "pulp_max.lp"], "would overwrite"),
        (["learn", MODELS, "-o", "absent/daily.playbook"], "absent/daily.playbook"),
        (["explain", "absent.playbook"], "absent.playbook"),
        (["explain", SAVED, "--html", "--options", f"{SAVED}.html"], "two files"),
        (["generate", "sudoku", "-o", "x"], "Choose from set-cover"),
        (["generate", "-o", "x"], "Choose from set-cover"),
        (["generate", "set-cover", "-o", "x", "--rows", "0"], "rows is 0"),
    ],
)
def test_bad_input_is_refused_with_exit_code_2(arguments, message):
    done = call(*arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_explain_and_compare_keep_names_as_text(tmp_path):
    explained = call("explain", SAVED).stdout
    assert "Holds back rows" in explained
    assert "90% interval" in explained
    shutil.copy(MODELS / "pulp_max.lp", tmp_path / "[red]a.lp")
    compared = subprocess.run(command("compare", "[red]a.lp", "--playbook", SAVED), cwd=tmp_path, **PIPES).stdout
    assert all(word in compared for word in ("[red]a.lp", "HiGHS", "SCIP", "Speed-up"))


def test_compare_as_json_has_a_line_for_each_default_solver():
    lines = run("compare", MODELS / "pulp_max.lp", "--playbook", SAVED, "--json").stdout.splitlines()
    records = {record["solver"]: record["models"][0] for record in map(json.loads, lines)}
    assert set(records) == {"highs", "scip"}
    assert {model[side]["objective"] for model in records.values() for side in ("default", "playbook")} == {22}


def test_a_plain_solve_imports_nothing_that_it_does_not_use():
    script = "import sys, seasoned; print('numpy' in sys.modules); seasoned.solve(sys.argv[1]); print(*sys.modules)"
    eager, *modules = subprocess.run([sys.executable, "-c", script, MODELS / "pulp_max.lp"], **PIPES).stdout.split()
    assert eager == "False"
    assert "highspy" in modules
    assert not {"scipy", "numba", "sklearn", "lightgbm", "pyscipopt", "ortools", "rich"} & set(modules)


def test_ctrl_c_in_solve_returns_the_best_solution_so_far(tmp_path):
    problem = stubborn(0)
    seasoned.write_model(problem, tmp_path / "hard.mps")
    with subprocess.Popen(command("solve", tmp_path / "hard.mps", "--json", "--log"), **PIPES) as process:
        next(line for line in process.stderr if "%" in line and "inf" not in line)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    answer = json.loads(out)
    x = [answer["values"].get(name, 0) for name in problem.column_names]
    assert (process.returncode, answer["status"]) == (0, "feasible")
    assert answer["objective"] == pytest.approx(problem.cost @ x)
    assert "Interrupted" in err


def test_ctrl_c_in_a_finalizer_stops_a_command_and_other_errors_there_are_still_shown():
    script = """
import signal, time, weakref, seasoned.cli, seasoned.cli.explain as explain
def work(**_):
    weakref.finalize(set(), int, "not a number")
    weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
    time.sleep(20)
explain.explain.callback = work
seasoned.cli.main(["explain", "any.playbook"])
"""
    done = subprocess.run([sys.executable, "-c", script], **PIPES)
    assert (done.returncode, "Aborted" in done.stderr, "not a number" in done.stderr) == (1, True, True)


def test_a_folder_streams_its_lines_and_ctrl_c_keeps_the_solves_under_way(tmp_path):
    for name in "adef":
        seasoned.write_model(stubborn(ord(name)), tmp_path / f"{name}.mps")
    shutil.copy(MODELS / "broken_truncated.lp", tmp_path / "b.lp")
    shutil.copy(MODELS / "pulp_max.lp", tmp_path / "c.lp")
    with subprocess.Popen(command("solve", tmp_path, "--json", "--workers", 2), **PIPES) as process:
        first = json.loads(process.stdout.readline())
        workers = children(process.pid)
        # Processor time, so that a busy machine only makes the wait longer. A first solution takes milliseconds.
        before = {pid: sum(psutil.Process(pid).cpu_times()[:2]) for pid in workers}
        assert wait_until(lambda: all(sum(psutil.Process(pid).cpu_times()[:2]) > before[pid] + 1.5 for pid in workers))
        process.send_signal(signal.SIGINT)
        out, err = process.communicate(timeout=60)
    assert (Path(first["file"]).name, first["objective"], process.returncode) == ("c.lp", 22, 2)
    rest = {Path(line["file"]).name: line["status"] for line in map(json.loads, out.splitlines())}
    assert (rest, "b.lp" in err) == ({"a.mps": "feasible", "d.mps": "feasible"}, True)
    assert (len(workers), any(map(is_running, workers))) == (2, False)

import logging
import math
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pytest
from processes import is_running, wait_until

from seasoned.runs import Job, Journal, Runner
from seasoned.runs.hosts import LocalHosts


def outcomes(runner, **jobs):
    return dict(runner.run(jobs.items()))


def test_a_failing_job_is_an_outcome_and_harms_no_other():
    with Runner(2) as runner:
        found = outcomes(
            runner,
            crash=Job(os.abort, (), 30),
            hang=Job(time.sleep, (600,), 1),
            error=Job(math.sqrt, (-1,), 30),
            exit=Job(sys.exit, (3,), 30),
            fine=Job(math.sqrt, (9,), 30),
        )
    statuses = {name: outcome.status for name, outcome in found.items()}
    assert statuses == {"crash": "crash", "hang": "timeout", "error": "error", "exit": "crash", "fine": "done"}
    assert found["fine"].value == 3
    assert "Abort" in found["crash"].error
    assert "ValueError" in found["error"].error


def test_workers_are_reused_and_end_with_the_runner():
    with Runner(2) as runner:
        pids = {outcome.value for _, outcome in runner.run((n, Job(os.getpid, (), 30)) for n in range(8))}
    assert len(pids) == 2
    assert not any(map(is_running, pids))


def test_ctrl_c_is_not_lost_while_a_loop_that_ended_early_has_its_jobs_killed(monkeypatch):
    monkeypatch.setattr(LocalHosts, "abandon", lambda *_: signal.raise_signal(signal.SIGINT))
    usual = sys.unraisablehook
    with pytest.raises(KeyboardInterrupt), Runner(2) as runner:
        for _ in runner.run(enumerate([Job(time.sleep, (600,), 600), Job(os.getpid, (), 30)])):
            break
        time.sleep(20)
    assert sys.unraisablehook is usual


def test_any_executor_will_do_and_overruns_are_still_killed():
    with ProcessPoolExecutor(1, get_context("spawn")) as executor, Runner(1, executor=executor) as runner:
        found = outcomes(runner, hang=Job(time.sleep, (600,), 1), fine=Job(math.sqrt, (4,), 30))
    assert (found["hang"].status, found["fine"].value) == ("timeout", 2)


def test_a_killed_parent_leaves_no_worker_even_one_that_holds_the_gil():
    script = """if True:
        import os, re
        from seasoned.runs import Job, Runner
        jobs = [(0, Job(os.getpid, (), 60)), (1, Job(re.match, ("(a*)*b", "a" * 99), 600))]
        for _, outcome in Runner(1).run(jobs):
            print(outcome.value, flush=True)
    """
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        worker = int(parent.stdout.readline())
        time.sleep(0.5)
        assert is_running(worker)
        parent.send_signal(signal.SIGKILL)
    ended = wait_until(lambda: not is_running(worker), 10)
    if not ended:
        os.kill(worker, signal.SIGKILL)
    assert ended


def test_a_journalled_job_runs_once(tmp_path):
    found = []
    for _ in range(2):
        journal = Journal(tmp_path / "journal", "work")
        with Runner(1, journal=journal) as runner:
            found.append(outcomes(runner, draw=Job(os.getpid, (), 30, key="pid"))["draw"].value)
        journal.close()
    assert found[0] == found[1]


def test_jobs_that_the_caller_walks_away_from_are_killed():
    with Runner(2) as runner:
        running = runner.run([("hang", Job(time.sleep, (600,), 600)), ("fine", Job(math.sqrt, (4,), 30))])
        assert next(running)[0] == "fine"
        running.close()
        both = outcomes(runner, one=Job(os.getpid, (), 30), other=Job(os.getpid, (), 30))
    assert {outcome.status for outcome in both.values()} == {"done"}


def test_a_worker_that_dies_idle_takes_its_children_along_and_harms_no_job():
    with Runner(1) as runner:
        child = outcomes(runner, start=Job(os.spawnlp, (os.P_NOWAIT, "sleep", "sleep", "600"), 30))["start"].value
        worker = outcomes(runner, pid=Job(os.getpid, (), 1e30))["pid"].value
        os.kill(worker, signal.SIGKILL)
        os.waitid(os.P_PID, worker, os.WEXITED | os.WNOWAIT)
        assert outcomes(runner, root=Job(math.sqrt, (4,), 30))["root"].value == 2
        assert wait_until(lambda: not is_running(child), 10)


def test_the_user_hears_once_that_workers_are_compiling(caplog, monkeypatch):
    monkeypatch.setattr(logger := logging.getLogger("seasoned.compiling"), "disabled", False)
    with Runner(1) as runner:
        outcomes(runner, **{name: Job(logger.warning, ("Compiling, here",), 30) for name in ("one", "other")})
    assert caplog.messages == ["Compiling, here"]

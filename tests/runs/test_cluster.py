"""On a real Dask scheduler, with workers in processes and folders of their own, all on loopback."""

import json
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import distributed
import psutil
import pytest
from processes import is_running, wait_until
from standins import kind_of_host, sign_in, sign_in_or_kill, signed_in
from witnesses import problem_of

import seasoned
from seasoned import InputError, SeasonedError
from seasoned.runs import Job, Journal, Runner, clusters, dask_slots, remote

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.workers = folder, []
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", "address.json")
        assert wait_until(lambda: (folder / "address.json").exists() and (folder / "address.json").stat().st_size)
        self.address = json.loads((folder / "address.json").read_text())["address"]
        assert wait_until(self._connect)

    def _connect(self):
        """The short timeout is for noticing a lost scheduler. A busy machine may need several tries."""
        with suppress(OSError):
            self.client = distributed.Client(self.address, timeout=2, set_as_default=False)
        return hasattr(self, "client")

    def _start(self, role, *arguments, prelude="", **variables):
        script = f"import sys; {prelude}\nfrom distributed.cli.dask_{role} import main; main()"
        variables |= {"PYTHONPATH": str(Path(__file__).parents[1])}
        command = [sys.executable, "-c", script, *arguments, *LOOPBACK]
        return subprocess.Popen(command, cwd=self.folder, env=os.environ | variables, stderr=subprocess.DEVNULL)

    def add(self, workers=1, threads=1, **more):
        wanted = len(self.client.nthreads()) + workers
        options = "--no-nanny", "--nthreads", str(threads), "--local-directory", str(self.folder)
        self.workers += [self._start("worker", self.address, *options, **more) for _ in range(workers)]
        assert wait_until(lambda: len(self.client.nthreads()) == wanted)

    def close(self):
        self.client.close()
        for process in [*self.workers, self.scheduler]:
            process.kill()
            process.wait()


@pytest.fixture
def empty(tmp_path_factory):
    yield (cluster := Cluster(tmp_path_factory.mktemp("cluster")))
    cluster.close()


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    (cluster := Cluster(tmp_path_factory.mktemp("cluster"))).add(2)
    yield cluster
    cluster.close()


def test_overruns_and_abandoned_jobs_are_stopped_on_the_worker(pair, tmp_path):
    with seasoned.cluster(pair.address) as executor, Runner(executor=executor) as runner:
        assert runner.workers == 2
        dict(runner.run((n, Job(sign_in, (tmp_path, "warm", 0.3), 60)) for n in range(2)))
        jobs = {"late": 1, "abandoned": 600}
        running = runner.run((name, Job(sign_in, (tmp_path, name, 600), limit)) for name, limit in jobs.items())
        name, outcome = next(running)
        assert wait_until(lambda: signed_in(tmp_path, "abandoned"))
        running.close()
        assert (name, outcome.status) == ("late", "timeout")
        (late, one), (abandoned, other) = signed_in(tmp_path, "late") + signed_in(tmp_path, "abandoned")
        assert {one, other} == {worker.pid for worker in pair.workers}
        assert not is_running(late) and not is_running(abandoned)
        ((_, outcome),) = runner.run([(0, Job(os.getpid, (), 60))])
    assert not is_running(outcome.value)


def test_a_lasting_argument_is_sent_to_each_worker_once(pair, monkeypatch):
    problem, scatter, sent = problem_of([1], [[1], [2]]), pair.client.scatter, count()
    monkeypatch.setattr(pair.client, "scatter", lambda *given, **more: (next(sent), scatter(*given, **more))[1])
    with Runner(executor=pair.client) as runner:
        found = [
            one.value[1]
            for _, one in runner.run((n, Job(kind_of_host, (problem,), 60, lasting=True)) for n in range(8))
        ]
    assert (found, next(sent)) == ([2] * 8, 2)
    assert wait_until(lambda: not any(pair.client.has_what().values()))


def test_the_command_learns_from_files_that_the_workers_cannot_see(pair, tmp_path):
    def executed():
        return sum(pair.client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    for day in range(8):  # So small that learning ends long before its budget.
        seasoned.write_model(problem_of([1, 2 + day], [[1, 1]], row_lower=1), tmp_path / f"day{day}.mps")
    before, command = executed(), [sys.executable, "-m", "seasoned", "learn", ".", "-o", "out", "--budget", "100"]
    done = subprocess.run([*command, "--cluster", pair.address], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    evidence = seasoned.load(tmp_path / "out").evidence
    assert (evidence.used, [note for note in evidence.notes if "cannot be read" in note]) == (8, [])
    assert executed() > before


def test_a_killed_worker_loses_no_result_and_counts_none_twice(empty, tmp_path):
    empty.add(2)
    with Runner(executor=empty.client.get_executor()) as runner:
        found = list(runner.run((n, Job(sign_in_or_kill, (tmp_path, n, empty.workers[0].pid), 60)) for n in range(8)))
        assert runner.workers == 1
    assert sorted((n, outcome.value) for n, outcome in found) == [(n, n) for n in range(8)]
    assert len(signed_in(tmp_path)) == 9
    assert wait_until(lambda: not any(is_running(job) for job, _ in signed_in(tmp_path)))


def test_only_like_machines_are_used_also_of_those_that_join_later(empty, caplog):
    empty.add(threads=1, SEASONED_MACHINE="old")
    empty.add(threads=1, prelude="sys.modules['seasoned'] = None")
    with Runner(executor=empty.client) as runner:
        assert runner.machine.endswith("old") and "broken install" in caplog.text
    empty.add(threads=2, SEASONED_MACHINE="new")
    with Runner(executor=empty.client) as runner:
        assert runner.workers == 2
        empty.add(threads=1, SEASONED_MACHINE="new")
        assert wait_until(lambda: runner.workers == 3)
        kinds = {outcome.value[0] for _, outcome in runner.run((n, Job(kind_of_host, (), 60)) for n in range(6))}
    assert [kind[-3:] for kind in kinds] == ["new"]


@pytest.mark.parametrize(("lost", "words"), [("scheduler", "no longer answers"), ("worker", "lost its workers")])
def test_a_lost_cluster_is_an_error_and_the_journal_keeps_what_was_measured(empty, tmp_path, monkeypatch, lost, words):
    monkeypatch.setattr(dask_slots, "PATIENCE", 0.5)
    with pytest.raises(InputError, match="no worker"):
        Runner(executor=empty.client)
    empty.add()
    jobs = [(n, Job(sign_in, (tmp_path, n, 0.5 * n), 60, key=str(n))) for n in range(3)]
    journal = Journal(tmp_path / "journal")
    with pytest.raises(SeasonedError, match=words), Runner(executor=empty.client, journal=journal) as runner:
        for _ in runner.run(jobs):
            (victim := empty.scheduler if lost == "scheduler" else empty.workers[0]).kill()
            victim.wait()
    journal.close()
    assert list(Journal(tmp_path / "journal")) == ["0"]


def test_an_unreachable_scheduler_is_refused_and_leaves_the_journal_alone(history, tmp_path, monkeypatch):
    monkeypatch.setattr(clusters, "CONNECT_SECONDS", 0.3)
    (journal := tmp_path / "journal").write_text('{"journal": "earlier"}\n')
    with socket.socket() as ours:  # It does not listen, and keeps the port from anyone who would.
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(InputError, match=f"{address}: no Dask scheduler"):
            seasoned.learn(history, cluster=address, journal=journal)
    assert "earlier" in journal.read_text()
    with pytest.raises(InputError, match="Give the address"):
        seasoned.learn(history, cluster=" ")


def test_a_local_cluster_listens_on_loopback_and_replaces_a_worker_that_dies(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with seasoned.cluster("local", 1) as executor, Runner(executor=executor) as runner:
        worker = psutil.Process(executor.submit(os.getpid).result())
        sockets = [one for process in (psutil.Process(), worker) for one in process.net_connections()]
        assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
        worker.kill()
        ((_, outcome),) = runner.run([(0, Job(os.getppid, (), 60))])
        assert outcome.value not in (None, worker.pid, os.getpid())
    assert not is_running(outcome.value)
    assert not list(tmp_path.iterdir())


def test_another_executor_gives_its_size_and_must_be_alike_and_alive(monkeypatch):
    with ThreadPoolExecutor(5) as executor, Runner(executor=executor) as runner:
        assert runner.workers == 5
        monkeypatch.setattr(remote, "machine", lambda: "another")
        with pytest.raises(SeasonedError, match="unlike machines"):
            dict(runner.run([(0, Job(os.getpid, (), 60))]))
    monkeypatch.undo()
    with ProcessPoolExecutor(1, get_context("spawn")) as executor, Runner(executor=executor) as runner:
        os.kill(executor.submit(os.getpid).result(), signal.SIGKILL)
        with pytest.raises(SeasonedError, match="executor failed"):
            dict(runner.run([(0, Job(os.getpid, (), 60))]))


def test_a_full_disk_is_an_error_and_the_journal_keeps_what_was_measured(history, tmp_path):
    def fill_up():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))

    command = [sys.executable, "-m", "seasoned", "learn", ".", "-o", tmp_path / "out", "--budget", "100"]
    done = subprocess.run(command, cwd=history, preexec_fn=fill_up, capture_output=True, text=True)
    assert (done.returncode, "out.journal: cannot be written" in done.stderr) == (2, True), done.stderr
    purpose = json.loads((tmp_path / "out.journal").read_text().partition("\n")[0])["journal"]
    assert "sample" in Journal(tmp_path / "out.journal", purpose)

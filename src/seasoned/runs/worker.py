"""A child process that runs one job after another, and dies with its parent."""

from __future__ import annotations

import fcntl
import logging
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection, Pipe

from seasoned.errors import SeasonedError
from seasoned.runs.jobs import Job, Outcome

# A job gets one core, so that jobs side by side do not disturb each other's times.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
LONGEST_WAIT = 2e6  # The system counts a timeout in 31 bits of milliseconds. A longer one is none.
PASSED_ON = logging.getLogger("seasoned.compiling")  # What a job says there, the user hears from the parent.


class Worker:
    """The parent's end. Not `multiprocessing`, which would run the user's script again in every child."""

    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        their_lifeline, self._lifeline = Pipe(duplex=False)
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the process)
        descriptors = theirs.fileno(), their_lifeline.fileno()
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"import {__name__} as worker; worker.serve()", *map(str, descriptors)],
            env={**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            pass_fds=descriptors,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._errors,
            start_new_session=True,  # Ctrl-C is the parent's business, and a kill takes the job's own children too.
        )
        self._killed = False
        theirs.close()
        their_lifeline.close()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, job: Job) -> Outcome:
        started = time.monotonic()
        try:
            self._connection.send((job.function, job.arguments))
            deadline = time.monotonic() + job.timeout
            while self._connection.poll(max(deadline - time.monotonic(), 0) if job.timeout < LONGEST_WAIT else None):
                if isinstance(message := self._connection.recv(), Outcome):
                    self._errors.seek(0)  # Or a chatty job would fill the disk in the course of a long run.
                    self._errors.truncate()
                    return message
                _say_once(message)
        except (EOFError, OSError):
            self.kill()
            return Outcome("crash", time.monotonic() - started, error=self._last_words())
        self.kill()
        return Outcome("timeout", time.monotonic() - started, error=f"it was stopped after {job.timeout:.0f} s")

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)

    def kill(self) -> None:
        if not self._killed:  # Also if it has died by itself, since its children may not have.
            self._killed = True
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for handle in (self._connection, self._lifeline, self._errors):
            handle.close()

    def _last_words(self) -> str:
        if (code := self._process.returncode) == -signal.SIGINT:
            return "it was interrupted before it had a result"
        self._errors.seek(max(self._errors.seek(0, os.SEEK_END) - 300, 0))
        said = self._errors.read().decode(errors="replace").strip().splitlines()[-1:]
        return ": ".join([f"its process died ({signal.strsignal(-code) if code < 0 else f'exit code {code}'})", *said])


@cache
def _say_once(line: str) -> None:
    PASSED_ON.warning("%s", line)


class _Parent(logging.Handler):
    """The child's end. Any thread of a job may log, so messages take turns."""

    def __init__(self, connection: Connection) -> None:
        super().__init__()
        self._connection, self._turn = connection, threading.Lock()

    def send(self, message: Outcome | str) -> None:
        with self._turn:
            self._connection.send(message)

    def emit(self, record: logging.LogRecord) -> None:
        self.send(record.getMessage())


def serve() -> None:
    """The child's loop."""
    connection, lifeline = Connection(int(sys.argv[1])), int(sys.argv[2])
    os.set_inheritable(connection.fileno(), False)  # Or a job's own child would hide our death from the parent.
    _die_with_parent(lifeline)
    PASSED_ON.addHandler(parent := _Parent(connection))
    while True:
        message = connection.recv_bytes()
        started = time.monotonic()
        try:
            function, arguments = pickle.loads(message)
            started = time.monotonic()
            value = function(*arguments)
            parent.send(Outcome("done", time.monotonic() - started, value))
        except Exception as error:
            text = str(error) if isinstance(error, SeasonedError) else f"{type(error).__name__}: {error}"
            parent.send(Outcome("error", time.monotonic() - started, error=text))


def _die_with_parent(lifeline: int) -> None:
    """Nothing is ever written to the lifeline: it stirs only when the parent is gone, even by `kill -9`."""
    # On Linux the kernel then ends the whole group with SIGIO, which works while a job holds the GIL.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:  # Other systems ignore that signal.
        os.read(lifeline, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()

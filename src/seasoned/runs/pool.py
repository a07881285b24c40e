"""The worker processes of one machine."""

from __future__ import annotations

import threading

from seasoned.runs.jobs import Job, Outcome
from seasoned.runs.worker import Worker


class Pool:
    """Worker processes, kept between jobs so that imports and compiled code are paid for once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: dict[Worker, str] = {}
        self._closed = False

    def run(self, job: Job, ticket: str = "") -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome("crash", 0.0, error="the runner was closed")
            while self._idle and not self._idle[-1].alive:  # The next job must not be blamed for that.
                self._idle.pop().close()
            worker = self._idle.pop() if self._idle else Worker()
            self._busy[worker] = ticket
        try:
            return worker.run(job)
        finally:
            with self._lock:
                del self._busy[worker]
                if worker.alive and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def kill(self, ticket: str = "") -> None:
        """End the jobs that are running under this ticket."""
        with self._lock:
            for worker in [worker for worker, held in self._busy.items() if held == ticket]:
                worker.kill()

    def interrupt(self) -> None:
        with self._lock:
            for worker in self._busy:
                worker.interrupt()

    def shrink(self) -> None:
        """End the processes that have no job."""
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def close(self) -> None:
        self._closed = True
        self.kill()
        self.shrink()

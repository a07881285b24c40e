"""Hands jobs to an executor, each under the watch of a thread that can kill it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import asdict
from numbers import Integral
from typing import Self, TypeVar

from seasoned.errors import InputError
from seasoned.runs.jobs import Job, Outcome
from seasoned.runs.journal import Journal
from seasoned.runs.worker import Worker

Tag = TypeVar("Tag")


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Pool:
    """Worker processes, kept between jobs so that imports and compiled code are paid for once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._closed = False

    def run(self, job: Job) -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome("crash", 0.0, error="the runner was closed")
            worker = self._idle.pop() if self._idle else Worker()
            self._busy.add(worker)
        try:
            return worker.run(job)
        finally:
            with self._lock:
                self._busy.remove(worker)
                if worker.alive and not self._closed:
                    self._idle.append(worker)
                else:
                    worker.close()

    def kill(self) -> None:
        """End the jobs that are running."""
        with self._lock:
            for worker in self._busy:
                worker.kill()

    def interrupt(self) -> None:
        with self._lock:
            for worker in self._busy:
                worker.interrupt()

    def close(self) -> None:
        self._closed = True
        self.kill()
        with self._lock:
            while self._idle:
                self._idle.pop().close()


_host_pool = _Pool()


def _run_on_host(job: Job) -> Outcome:
    """What a caller's own executor runs, in whichever process it likes. The workers end with that process."""
    return _host_pool.run(job)


class Runner:
    """Runs up to `workers` jobs at once. A job that raises, crashes or overruns is an outcome like any other."""

    def __init__(
        self, workers: int | None = None, *, executor: Executor | None = None, journal: Journal | None = None
    ) -> None:
        if workers is not None and not (isinstance(workers, Integral) and workers >= 1):
            raise InputError(f"workers is {workers!r}. Give a whole number from 1, or leave it out to use all cores.")
        self.workers = workers or available_cores()
        self.journal = Journal() if journal is None else journal
        self._pool = _Pool() if executor is None else None
        self._executor = executor or ThreadPoolExecutor(self.workers)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.close()
            self._executor.shutdown()

    def run(self, jobs: Iterable[tuple[Tag, Job]], *, gently: bool = False) -> Iterator[tuple[Tag, Outcome]]:
        """The outcomes of tagged jobs as they finish. A job is drawn only when a worker is free for it.

        `gently` passes Ctrl-C on to the local jobs that are running, and raises it once their outcomes are given.
        """
        source = iter(jobs)
        return self.serve(lambda: next(source, None), gently=gently)

    def serve(
        self, ask: Callable[[], tuple[Tag, Job] | None], *, gently: bool = False
    ) -> Iterator[tuple[Tag, Outcome]]:
        """Keep the workers busy with what `ask` gives, until it has nothing and nothing is running."""
        running: dict[Future[Outcome], tuple[Tag, Job]] = {}
        try:
            while True:
                while len(running) < self.workers and (asked := ask()):
                    tag, job = asked
                    if job.key is not None and job.key in self.journal:
                        yield tag, Outcome(**self.journal[job.key])
                    else:
                        running[self._executor.submit(self._pool.run if self._pool else _run_on_host, job)] = asked
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    (tag, job), outcome = running.pop(future), future.result()
                    if job.key is not None:
                        self.journal[job.key] = asdict(outcome)
                    yield tag, outcome
        except KeyboardInterrupt:
            if gently and self._pool:
                self._pool.interrupt()
                for future in as_completed(running):
                    yield running[future][0], future.result()
            raise
        finally:
            if running and self._pool:  # The caller has lost interest.
                while wait(running, timeout=0.01).not_done:
                    self._pool.kill()

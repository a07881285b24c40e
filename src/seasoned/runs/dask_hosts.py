"""Jobs on a Dask cluster. Each is sent to one worker, so that it is known what shares a machine and what to kill."""

from __future__ import annotations

import threading
import time
import uuid
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

from seasoned.errors import SeasonedError
from seasoned.runs import remote
from seasoned.runs.dask_slots import SURVEY_SECONDS, Slots
from seasoned.runs.hosts import MOST_SLOTS
from seasoned.runs.jobs import Job, Outcome

TRIES = 3  # A job that three workers died under may be what kills them.
LOOK_SECONDS, FETCH_SECONDS = 0.2, 60.0


class DaskHosts:
    def __init__(self, executor: Any, workers: int | None, threads: int) -> None:
        """From a `Client`, or from its `get_executor()`, which may name the workers to use."""
        self._client = getattr(executor, "_client", executor)
        self._slots = Slots(self._client, threads, getattr(executor, "_kwargs", {}).get("workers"))
        self._most, self.machine = workers or MOST_SLOTS, self._slots.machine
        self._watchers, self._wanted = ThreadPoolExecutor(MOST_SLOTS), threading.Event()
        self._wanted.set()
        self._sent: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()  # Lasting arguments, by worker.

    @property
    def slots(self) -> int:
        return min(max(sum(self._slots.sizes().values()), 1), self._most)

    def submit(self, job: Job) -> Future[Outcome]:
        return self._watchers.submit(self._run, job)

    def abandon(self, running: Collection[Future[Outcome]]) -> None:
        self._wanted.clear()
        wait(running)
        self._wanted.set()

    def close(self) -> None:
        self._wanted.clear()
        self._watchers.shutdown()
        self._sent.clear()
        with suppress(SeasonedError, OSError):
            self._client.run(remote.shrink, workers=list(self._slots.sizes()), on_error="ignore")

    def _run(self, job: Job) -> Outcome:
        """Exactly one outcome, from the first try that a worker lives through."""
        cause = "it was abandoned"
        for _ in range(TRIES):
            with self._slots.take(self._wanted) as address:
                if address is None:
                    break
                try:
                    return self._run_at(job, address)
                except Exception as error:  # A job's own failure is an outcome, so this one is the cluster's.
                    cause = f"it was lost on {TRIES} workers ({type(error).__name__}: {error})"
            time.sleep(SURVEY_SECONDS)  # Until the loss is known, the same worker would be chosen again.
        return Outcome("crash", 0.0, error=cause)

    def _run_at(self, job: Job, address: str) -> Outcome:
        ticket, done, first = f"seasoned-{uuid.uuid4().hex}", threading.Event(), []
        if job.lasting:
            copies = self._sent.setdefault(job.arguments[0], {})
            if address not in copies or copies[address].status != "finished":
                (copies[address],) = self._client.scatter([job.arguments[0]], workers=[address], hash=False, timeout=1)
            job, first = replace(job, arguments=job.arguments[1:]), [copies[address]]
        future = self._client.submit(remote.run, job, ticket, *first, key=ticket, workers=[address])
        future.add_done_callback(lambda _: done.set())
        try:
            while not done.wait(LOOK_SECONDS):
                if address not in self._slots.sizes():
                    raise ConnectionError(f"{address} is gone")
                if not self._wanted.is_set():  # Dask's own `cancel` leaves a running task alone.
                    self._client.run(remote.kill, ticket, workers=[address])
            return future.result(FETCH_SECONDS)[1]
        finally:
            future.release()

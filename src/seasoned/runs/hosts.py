"""Where jobs run: in this machine's processes, or wherever a caller's executor puts them."""

from __future__ import annotations

import os
from collections.abc import Collection
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from typing import Any, Protocol

from seasoned.errors import InputError, SeasonedError
from seasoned.runs import remote
from seasoned.runs.jobs import Job, Outcome
from seasoned.runs.pool import Pool

MOST_SLOTS = 4096  # A thread watches each running job. Threads are started only as needed.


def local_slots(threads: int = 1) -> int:
    """How many jobs of so many threads this machine has room for."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(cores // threads, 1)


class Hosts(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs to run at once, as of now."""

    @property
    def machine(self) -> str:
        """The one kind of machine that all outcomes come from."""

    def submit(self, job: Job) -> Future[Outcome]: ...

    def abandon(self, running: Collection[Future[Outcome]]) -> None:
        """Stop these jobs, which are all that are running, as far as that can be done."""

    def close(self) -> None: ...


def hosts_for(executor: Any, workers: int | None, threads: int) -> Hosts:
    if executor is None:
        return LocalHosts(workers or local_slots(threads))
    if any(kind.__module__.startswith("distributed.") for kind in type(executor).__mro__):
        from seasoned.runs.dask_hosts import DaskHosts

        return DaskHosts(executor, workers, threads)
    if not hasattr(executor, "submit"):
        raise InputError(f"executor is {executor!r}. Give a concurrent.futures.Executor, or a Dask client.")
    # The protocol has no word for an executor's size, but most keep it under this name.
    return ExecutorHosts(executor, workers or getattr(executor, "_max_workers", local_slots()))


def stopped(cause: str) -> SeasonedError:
    return SeasonedError(f"{cause}. With a journal, the same command or call then goes on from what was measured.")


class LocalHosts:
    def __init__(self, slots: int) -> None:
        self.slots, self.pool, self._watchers = slots, Pool(), ThreadPoolExecutor(MOST_SLOTS)

    @property
    def machine(self) -> str:
        return remote.machine()

    def submit(self, job: Job) -> Future[Outcome]:
        return self._watchers.submit(self.pool.run, job)

    def abandon(self, running: Collection[Future[Outcome]]) -> None:
        while wait(running, timeout=0.01).not_done:  # One that is only starting escapes the first kill.
            self.pool.kill()

    def close(self) -> None:
        self.pool.close()
        self._watchers.shutdown()


class ExecutorHosts:
    """An executor cannot be told where to run a job, or to stop one. So a job that is abandoned runs to its timeout."""

    def __init__(self, executor: Executor, slots: int) -> None:
        self.slots, self._executor, self._watchers = slots, executor, ThreadPoolExecutor(MOST_SLOTS)
        self.machine = self._call(remote.machine)

    def submit(self, job: Job) -> Future[Outcome]:
        return self._watchers.submit(self._run, job)

    def abandon(self, running: Collection[Future[Outcome]]) -> None:
        pass

    def close(self) -> None:
        self._watchers.shutdown(wait=False)

    def _run(self, job: Job) -> Outcome:
        machine, outcome = self._call(remote.run, job)
        if machine != self.machine:
            raise stopped(
                f"The executor runs jobs on unlike machines, whose times cannot be compared: {self.machine}, and "
                f"{machine}. Give it machines of one kind"
            )
        return outcome

    def _call(self, *call: Any) -> Any:
        try:
            return self._executor.submit(*call).result()
        except Exception as error:  # A job's own failure is an outcome, so this one is the executor's.
            raise stopped(f"The executor failed ({type(error).__name__}: {error}). Start another") from error

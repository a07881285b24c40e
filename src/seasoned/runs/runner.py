"""Hands jobs to the hosts as they have room, and journals what comes back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, as_completed, wait
from contextlib import AbstractContextManager, ExitStack, nullcontext
from dataclasses import asdict
from typing import Self, TypeVar

from seasoned.arguments import check_whole
from seasoned.interrupts import keeping_ctrl_c
from seasoned.runs.hosts import LocalHosts, hosts_for
from seasoned.runs.jobs import Job, Outcome
from seasoned.runs.journal import Journal

Tag = TypeVar("Tag")


class Runner:
    """Runs up to `workers` jobs at once. A job that raises, crashes or overruns is an outcome like any other.

    By default that is as many jobs of `threads` threads as this machine, or the `executor`, has room for.
    """

    def __init__(
        self,
        workers: int | None = None,
        *,
        threads: int = 1,
        executor: Executor | None = None,
        journal: Journal | None = None,
    ) -> None:
        if workers is not None:
            check_whole(workers, "workers", 1)
        self.journal = Journal() if journal is None else journal
        self._hosts = hosts_for(executor, workers, threads)
        self._entered = ExitStack()

    def __enter__(self) -> Self:
        self._entered.enter_context(keeping_ctrl_c())
        return self

    def __exit__(self, *exception: object) -> None:
        with self._entered:
            self._hosts.close()

    @property
    def workers(self) -> int:
        """It changes as a cluster grows or shrinks."""
        return self._hosts.slots

    @property
    def machine(self) -> str:
        """The one kind of machine that all outcomes come from."""
        return self._hosts.machine

    def here(self) -> AbstractContextManager[Runner]:
        """A runner for jobs that open files, since other machines need not see this one's disk."""
        return nullcontext(self) if isinstance(self._hosts, LocalHosts) else Runner()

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
                        running[self._hosts.submit(job)] = asked
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    (tag, job), outcome = running.pop(future), future.result()
                    if job.key is not None:
                        self.journal[job.key] = asdict(outcome)
                    yield tag, outcome
        except KeyboardInterrupt:
            if gently and isinstance(self._hosts, LocalHosts):
                self._hosts.pool.interrupt()
                for future in as_completed(running):
                    yield running[future][0], future.result()
            raise
        finally:
            if running:  # The caller has lost interest.
                self._hosts.abandon(running)

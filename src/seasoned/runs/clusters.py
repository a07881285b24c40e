"""Connecting to a Dask cluster, and starting one on this machine."""

from __future__ import annotations

import asyncio
import logging
import math
import threading
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager
from typing import Any

from seasoned.arguments import check_whole
from seasoned.errors import InputError, SeasonedError, need_extra
from seasoned.runs.hosts import local_slots
from seasoned.runs.jobs import Job
from seasoned.runs.pool import Pool
from seasoned.storage import scratch

distributed, dask = need_extra("distributed", "cluster"), need_extra("dask", "cluster")

CONNECT_SECONDS, START_SECONDS = 10.0, 120.0
LIVES = 5  # Of a local worker, which is started again when it dies.
# Dask serves a few HTTP routes even without a dashboard, and on all interfaces unless it is told otherwise.
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@contextmanager
def cluster(address: str, workers: int | None = None, *, threads: int = 1) -> Iterator[Executor]:
    """An executor on the Dask scheduler at `address`.

    For "local", it starts a scheduler and `workers` worker processes of `threads` threads, all on loopback.
    """
    if workers is not None:
        check_whole(workers, "workers", 1)
    with ExitStack() as stack:
        count = (workers or local_slots(threads)) * (address == "local")
        if count:
            address = stack.enter_context(_local_scheduler(count, threads))
        client = stack.enter_context(_connect(address))
        try:
            if count:
                client.wait_for_workers(count, START_SECONDS)
        except TimeoutError:
            raise SeasonedError(f"The local workers did not start in {START_SECONDS:.0f} s. Ask for fewer.") from None
        yield client.get_executor(pure=False)


def _connect(address: str) -> Any:
    remedy = 'Give the address that `dask scheduler` printed, such as tcp://10.0.0.5:8786, or "local"'
    if not (isinstance(address, str) and address.strip()):  # Given none, Dask would start a cluster of its own.
        raise InputError(f"cluster is {address!r}. {remedy}.")
    try:
        return distributed.Client(address.strip(), timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({str(error).rstrip('.')}). {remedy}.") from None


@contextmanager
def _local_scheduler(workers: int, threads: int) -> Iterator[str]:
    """The workers are jobs of a pool. Dask's own would run the user's script again, and outlive a `kill -9`."""
    pool, quiet = Pool(), {"silence_logs": logging.CRITICAL, "scheduler_kwargs": {"dashboard": False}}
    with scratch() as folder, ExitStack() as stack:
        with dask.config.set(temporary_directory=str(folder)):  # The scheduler takes no such argument.
            local = stack.enter_context(distributed.LocalCluster(n_workers=0, **LOOPBACK, **quiet))
        job = Job(_work, (local.scheduler_address, threads, str(folder)), math.inf)
        for _ in range(workers):
            threading.Thread(target=lambda: [pool.run(job) for _ in range(LIVES)], daemon=True).start()
        try:
            yield local.scheduler_address
        finally:
            pool.close()


def _work(scheduler: str, threads: int, folder: str) -> None:
    async def serve() -> None:
        options = {"nthreads": threads, "memory_limit": 0, "local_directory": folder, "dashboard": False}
        async with distributed.Worker(scheduler, **options, **LOOPBACK) as worker:
            await worker.finished()

    asyncio.run(serve())

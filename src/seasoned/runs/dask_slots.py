"""The workers of a Dask cluster that are of one kind, and how busy they are. They may come and go."""

from __future__ import annotations

import logging
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from seasoned.errors import InputError
from seasoned.runs import remote
from seasoned.runs.hosts import stopped

logger = logging.getLogger("seasoned")

PATIENCE = 60.0  # Seconds for which a cluster may have no worker.
SURVEY_SECONDS = 0.5


class Slots:
    """A slot is `threads` threads of a worker. The kind is that with the most threads when it starts."""

    def __init__(self, client: Any, threads: int, allowed: Any = None) -> None:
        self._client, self._threads, self._allowed = client, threads, allowed
        self._address, self._changed = client.scheduler.address, threading.Condition()
        self._kinds: dict[str, str] = {}
        self._sizes: dict[str, int] = {}
        self._taken: Counter[str] = Counter()
        self._surveyed = 0.0
        self._failure: Exception | None = None
        deadline = time.monotonic() + PATIENCE
        while not self._survey() and time.monotonic() < deadline:
            time.sleep(0.05)
        totals = Counter[str]()
        for address, size in self._sizes.items():
            totals[self._kinds[address]] += size
        usable = sorted(kind for kind in totals if kind.startswith(f"{remote.SOFTWARE},"))
        if not usable:
            found = f"has {min(totals)}" if totals else f"had no worker after {PATIENCE:.0f} s"
            raise InputError(f"The cluster at {self._address} {found}. Start workers that have {remote.SOFTWARE}.")
        self.machine = max(usable, key=totals.__getitem__)
        for kind in totals.keys() - {self.machine}:
            logger.warning("Using only the workers with %s, and not those with %s.", self.machine, kind)

    def sizes(self) -> dict[str, int]:
        """The number of slots of each worker in use."""
        return {address: size for address, size in self._survey().items() if self._kinds[address] == self.machine}

    @contextmanager
    def take(self, wanted: threading.Event) -> Iterator[str | None]:
        """The address of a worker with a free slot, or None if the slot is no longer `wanted`."""
        with self._changed:
            address = self._wait_for_room(wanted)
            self._taken[address] += 1
        try:
            yield address or None
        finally:
            with self._changed:
                self._taken[address] -= 1
                self._changed.notify()

    def _wait_for_room(self, wanted: threading.Event) -> str:
        seen = time.monotonic()
        while wanted.is_set():
            loads = {address: self._taken[address] / size for address, size in self.sizes().items()}
            if min(loads.values(), default=1) < 1:
                return min(loads, key=loads.__getitem__)
            if loads:
                seen = time.monotonic()
            elif time.monotonic() - seen > PATIENCE:
                raise stopped(f"The cluster at {self._address} has lost its workers with {self.machine}. Start more")
            self._changed.wait(SURVEY_SECONDS)
        return ""

    def _survey(self) -> dict[str, int]:
        with self._changed:
            if self._failure is None and time.monotonic() > self._surveyed + SURVEY_SECONDS * bool(self._sizes):
                try:
                    threads = self._client.nthreads(self._allowed)
                    new = list(threads.keys() - self._kinds.keys())
                    kinds = self._client.run(remote.machine, workers=new, on_error="return") if new else {}
                except Exception as error:  # What Dask raises depends on how far its client has got with closing.
                    self._failure = error
                else:
                    for address, kind in kinds.items():
                        self._kinds[address] = kind if isinstance(kind, str) else f"a broken install ({kind!r})"
                    self._sizes = {address: max(count // self._threads, 1) for address, count in threads.items()}
                    self._surveyed = time.monotonic()
            if self._failure:
                raise stopped(f"The scheduler at {self._address} no longer answers. Start it again") from self._failure
            return self._sizes

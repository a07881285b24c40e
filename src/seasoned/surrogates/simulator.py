"""Calls of a simulator as jobs of the runner: in parallel, journalled, and safe from its crashes."""

from __future__ import annotations

import json
import logging
import math
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np
import pandas as pd

from seasoned.arguments import check_seconds
from seasoned.errors import InputError
from seasoned.runs import Job, Journal, Runner
from seasoned.runs.shipping import shipped
from seasoned.storage import PathLike

logger = logging.getLogger("seasoned")

VALUE, FAILURE = "value", "failure"

Function = Callable[[dict[str, Any]], Any]


class Simulator:
    """Runs a function at given points, each only once. Close it, or use it in a `with` block.

    Args:
        function: Takes a dict of inputs. Returns a dict of numbers, or one number, which is then called `value`.
        workers: Calls that run at once, each in a process. None is one for each core.
        timeout: Seconds, after which a call is killed.
        journal: A file that keeps the runs across restarts, except those that raised an exception.
        executor: A cluster to run them on.
    """

    def __init__(
        self,
        function: Function,
        *,
        workers: int | None = 1,
        timeout: float = math.inf,
        journal: PathLike | None = None,
        executor: Executor | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"The simulator is {function!r:.80}. Give a function of a dict of inputs.")
        self._function, self._timeout = shipped(function, "The simulator"), check_seconds(timeout, "timeout", None)
        self._raised: dict[str, Any] = {}
        self._runner = Runner(workers, executor=executor)
        self._journal = Journal(journal, "simulator")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """End the workers."""
        self._runner.__exit__()
        self._journal.close()

    @property
    def workers(self) -> int:
        return self._runner.workers

    @property
    def runs(self) -> pd.DataFrame:
        """All calls so far, with the journal's. A call that failed has no outputs, and its `failure` says why."""
        return self._table([*self._journal, *self._raised])

    def run(self, points: Any) -> pd.DataFrame:
        """The runs at a table's rows, in their order, or at one dict of inputs."""
        is_one = isinstance(points, Mapping) and all(map(np.isscalar, points.values()))
        try:
            rows = pd.DataFrame([points] if is_one else points).to_dict("records")
            keys = [json.dumps(row, default=np.generic.item) for row in rows]
        except (TypeError, ValueError):
            raise InputError("The points are no table of numbers and text. Give a row for each call.") from None
        new = (key for key in dict.fromkeys(keys) if key not in self._journal and key not in self._raised)
        jobs = ((key, Job(self._function, (json.loads(key),), self._timeout)) for key in new)
        for key, outcome in self._runner.run(jobs):
            outputs = _outputs(outcome.value, json.loads(key)) if outcome.status == "done" else {}
            broken = [f"{name} is {value}" for name, value in outputs.items() if not math.isfinite(value)]
            if failure := outcome.error or ", ".join(broken):
                logger.warning("The simulator failed at %s: %s", key, failure)
            # An exception is most often a slip in the simulator, which a rerun should not remember once it is mended.
            (self._raised if outcome.status == "error" else self._journal)[key] = (
                {FAILURE: failure} if failure else outputs
            )
        return self._table(keys)

    def _table(self, keys: list[str]) -> pd.DataFrame:
        table = pd.DataFrame([json.loads(key) | (self._raised.get(key) or self._journal[key]) for key in keys])
        failures = table.pop(FAILURE).fillna("") if FAILURE in table else ""
        return table.assign(**{FAILURE: failures})


@contextmanager
def opened(simulator: Simulator | Function) -> Iterator[Simulator]:
    if isinstance(simulator, Simulator):
        yield simulator
    else:
        with Simulator(simulator) as own:
            yield own


def _outputs(result: Any, point: dict[str, Any]) -> dict[str, float]:
    with suppress(TypeError, ValueError):
        named = result if isinstance(result, Mapping | pd.Series) else {VALUE: result}
        outputs = {str(name): math.nan if value is None else float(value) for name, value in named.items()}
        if outputs and not set(outputs) & {FAILURE, *point}:
            return outputs
    raise InputError(
        f"The simulator returns {str(result)[:80]}. Return a number, or a dict of them named unlike the inputs."
    )

"""What all policies share: how one is trained, used and saved."""

from __future__ import annotations

import inspect
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import pyscipopt

from seasoned import search, storage
from seasoned.arguments import check_seconds
from seasoned.errors import InputError
from seasoned.problem import Problem
from seasoned.search import running, saving
from seasoned.solvers import Clock, Limits, Request, Settings, scip

logger = logging.getLogger("seasoned")

COLLECTING = 0.85  # The share of a budget that goes to collecting samples. Fitting takes about the rest.


class Policy(ABC):
    """One decision of branch and bound. It may change the time of a solve, never its answer.

    A policy is a frozen dataclass of numbers, strings, arrays, and tuples, dicts and dataclasses of those. It checks
    itself when it is built, and works on any model.
    """

    @abstractmethod
    def attach(self, model: Any, run: running.Run) -> None:
        """Include its plugins under `run.name`, with `guarded` callbacks. Users call `optimize`."""

    def optimize(self, model: Any) -> running.Run:
        """`model.optimize()` for a PySCIPOpt model, with this policy. The model then has the answer."""
        return running.optimize(model, self)[0]

    def save(self, path: storage.PathLike) -> None:
        """Write the policy to a file that `seasoned.load` opens."""
        if getattr(search, type(self).__name__, None) is not type(self):
            raise InputError(f"{path}: a {type(self).__name__} could not be opened again. Save one of Seasoned's own.")
        storage.save(path, saving.KIND, saving.FORMAT, saving.to_content(self))


class Trained(Policy):
    """A policy that is learned from past models."""

    @classmethod
    @abstractmethod
    def collect(cls, request: Request) -> Any:
        """Picklable samples from one model, gathered within the request's limits of time and nodes."""

    @classmethod
    @abstractmethod
    def fit(cls, samples: Sequence[Any], seed: int = 0) -> Self:
        """The policy, from what `collect` gave for each model. Raises InputError if that is too little."""

    @classmethod
    def train(
        cls, models: Any, budget: float = 60.0, *, settings: Settings | None = None, seed: int = 0, **options: Any
    ) -> Self:
        """Learn from files, folders, `Problem`s or model objects, in about `budget` seconds.

        `settings` are the SCIP parameters that the policy will run under, and `options` go to `fit`.
        """
        from seasoned.modellers.sources import as_problem, find_sources, name_of

        check_seconds(budget, "budget")
        try:  # Before the budget is spent.
            inspect.signature(cls.fit).bind([], seed, **options)
            scip.apply_settings(pyscipopt.Model(), settings or {})
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise InputError(f"An option or a setting of {cls.__name__} is refused ({error}). Correct it.") from None
        if not (sources := find_sources(models)):
            raise InputError("There is no model to train on. Give files, folders or model objects.")
        deadline = time.monotonic() + COLLECTING * budget
        samples: list[Any] = []
        for place, source in enumerate(sources):
            if samples and time.monotonic() > deadline:
                break
            logger.info("Collecting from %s", name_of(source), extra={"progress": (place, len(sources))})
            # On hard models, equal shares would all go to the root.
            seconds = max((deadline - time.monotonic()) / min(len(sources) - place, 3), budget / 8)
            samples.append(collect(cls, as_problem(source), seconds, settings, seed))
        return cls.fit(samples, seed, **options)


def collect(
    kind: type[Trained],
    problem: Problem,
    seconds: float | None,
    settings: Settings | None = None,
    seed: int = 0,
    nodes: int | None = None,
) -> Any:
    """The samples of one model for `kind.fit`. It can be the function of a `runs.Job`.

    SCIP searches under these `settings`, for at most so many `seconds` and `nodes`, either of which may be None.
    """
    clock = Clock().within(seconds)
    samples = kind.collect(Request(problem, Limits(seed=seed), clock, settings or {}, nodes=nodes))
    if clock.interrupt.is_set():
        raise KeyboardInterrupt
    return samples

"""The configurator: SMAC (Hutter, Hoos and Leyton-Brown 2011), with adaptive capping, on parallel workers."""

from __future__ import annotations

import math
import time
from collections import deque
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from ConfigSpace import ConfigurationSpace

from seasoned.runs import Job, Outcome, Runner
from seasoned.tuning.challengers import Challengers
from seasoned.tuning.qualities import Qualities, QualityRace
from seasoned.tuning.racing import Config, Measurement, Race, Results, Rules, Trial, key_of
from seasoned.tuning.vectors import VectorSpace

Tag = TypeVar("Tag")

GROUP_SHARE = 0.5  # Of a search's time, the most that goes to groups of settings alone.
MOST_FORFEITS = 40  # Challengers in a row that lose without a run, as all do when the incumbent costs next to nothing.
TEAM = 8  # For each so many workers, the incumbent starts on an instance, and a ranking gives a challenger.
PATIENCE = 1.2  # The incumbent's next instance is due after this many challengers' runs for each one that it has.


class Target(Protocol):
    """The algorithm being tuned."""

    def job(self, trial: Trial) -> Job:
        """The job that makes this run."""

    def measure(self, trial: Trial, outcome: Outcome) -> Measurement:
        """The run's cost, from its job's outcome."""


class Tuner:
    """Finds the configuration of least shifted geometric mean cost on instances numbered from 0.

    With `quality`, costs are not times, and their plain mean counts. `features` has a row for each instance.
    Parameters with `meta={"group": True}` stand for whole groups of settings, and are searched first.
    All that it measures goes to the runner's journal under `name`, and a new tuner goes on from there.
    """

    def __init__(
        self,
        space: ConfigurationSpace,
        target: Target,
        runner: Runner,
        *,
        instances: int,
        cutoff: float,
        shift: float = 0.1,
        seed: int = 0,
        name: str = "tuner",
        quality: bool = False,
        features: np.ndarray | None = None,
    ) -> None:
        self._target, self.runner, self.instances, self._name = target, runner, instances, name
        self._rng = np.random.default_rng(seed)
        self.space = VectorSpace(space, self._rng, fine=quality)
        self.results = (Qualities if quality else Results)(cutoff, shift)
        self.trajectory: list[tuple[float, Config]] = []  # Each new incumbent, with the monotonic clock.
        self._race, self._rules = QualityRace if quality else Race, Rules()
        contexts = np.empty((instances, 0)) if features is None else features
        self._challengers = Challengers(self.space, self.results, self._rng, contexts.astype(np.float32))
        self._races: list[Race] = []
        self._proposed: deque[Config] = deque()
        self._deposed: deque[Config] = deque(maxlen=2)
        self._waiting: set[Race] = set()  # Races that can do nothing before their next result, or the incumbent's.
        self._growing: set[int] = set()  # New instances that the incumbent is running on.
        self._credit = 0.0  # Cost spent on challengers since the incumbent last got another instance.
        for key, run in runner.journal.items():
            if key.startswith(f"{name}/run/"):
                self.results.add(run["config"], run["instance"], Measurement(run["cost"], run["censored"]))

    @property
    def incumbent(self) -> Config:
        """The best configuration so far: the space's default, until something has beaten it."""
        return self.runner.journal.get(f"{self._name}/incumbent") or self.space.complete({})

    @incumbent.setter
    def incumbent(self, config: Config) -> None:
        if self.results.of(self.incumbent):
            self._deposed.append(self.incumbent)
        self.runner.journal[f"{self._name}/incumbent"] = config
        self.trajectory.append((time.monotonic(), config))
        self._waiting.clear()

    @property
    def typical_cost(self) -> float:
        """The incumbent's shifted geometric mean cost, or its mean quality."""
        return self.results.typical(self.incumbent)

    def scout(self, rounds: Iterable[tuple[Sequence[Config], float]], seconds: float) -> bool:
        """Make the first configuration that finishes the incumbent. False if none does within `seconds`.

        A round is some configurations and their cap. Each is on another instance, since one may be an outlier.
        """
        if f"{self._name}/incumbent" in self.runner.journal:
            return True
        deadline = time.monotonic() + seconds

        def trials() -> Iterator[Trial]:
            for number, (configs, cap) in enumerate(rounds):
                for config in configs:
                    if (left := deadline - time.monotonic()) > 0.1 * seconds:
                        instance = number % self.instances
                        yield Trial(self.space.complete(config), instance, min(cap, left, self.results.cutoff))

        with closing(self.evaluate(trials())) as runs:
            for trial, measured in runs:
                if not measured.failed:
                    self.incumbent = trial.config
                    return True
        return False

    def search(
        self,
        seconds: float,
        *,
        proposals: Iterable[Config] = (),
        frozen: Collection[str] = (),
        tried: Collection[str] = (),
        spare: Callable[[], float] = lambda: math.inf,
        rules: Rules | None = None,
    ) -> Config:
        """Race the `proposals`, which are changes to the incumbent, then challengers that leave `frozen` alone.

        It ends after `seconds`, or sooner if the seconds that the caller can `spare` run out. It passes over
        the configurations that an earlier tuner has `tried`, given as the keys of its `results.configs`.
        """
        started = time.monotonic()
        self._proposed, self._rules = deque(proposals), rules or Rules()
        self._races.clear()
        self._waiting.clear()
        self._challengers.exclude(tried)
        names = [name for name in self.space.space if name not in frozen]
        groups = [name for name in names if (self.space.space[name].meta or {}).get("group")]

        def challenger() -> Config | None:
            while self._proposed:
                if key_of(config := self.space.complete({**self.incumbent, **self._proposed.popleft()})) not in tried:
                    return config
            early = time.monotonic() - started < GROUP_SHARE * seconds
            draw = partial(self._challengers.next, self.incumbent, batch=self._teams, bold=self._rules.bold)
            if early and self._challengers.has_untried_neighbour(self.incumbent, groups):
                return draw(groups) or draw(names)
            return draw(names)

        def left() -> float:
            return min(started + seconds - time.monotonic(), spare())

        for race, trial, measured in self.serve(partial(self._next_trial, challenger), left):
            if race is None:
                self._growing.remove(trial.instance)
                self._waiting.clear()
                self._call_rematches(trial, measured)
            else:
                self._credit += self.results.effort(min(measured.cost, trial.cap))
                race.running.remove(trial.instance)
                self._waiting.discard(race)
        for race in list(self._races):  # One may have been won by its last run.
            self._advance(race)
        return self.incumbent

    def serve(
        self, next_trial: Callable[[], tuple[Tag, Trial] | None], time_left: Callable[[], float]
    ) -> Iterator[tuple[Tag, Trial, Measurement]]:
        """Keep the workers busy with tagged trials, and record them, until there is no trial or no time."""

        def ask() -> tuple[tuple[Tag, Trial, bool], Job] | None:
            if (left := time_left()) <= 0 or not (found := next_trial()):
                return None
            tag, trial = found
            longest = left + 0.5 * min(self.results.effort(self.typical_cost), left)
            if cut_short := trial.cap > longest:
                trial = Trial(trial.config, trial.instance, longest)
            return (tag, trial, cut_short), self._target.job(trial)

        for (tag, trial, cut_short), outcome in self.runner.serve(ask):
            measured = self._target.measure(trial, outcome)
            # The end of the search is no verdict on a run.
            if not (cut_short and measured.censored):
                self.record(trial, measured)
            yield tag, trial, measured

    def evaluate(self, trials: Iterable[Trial]) -> Generator[tuple[Trial, Measurement], None, None]:
        """Measure these trials, but for those that earlier runs answer."""
        known: list[Trial] = []

        def jobs() -> Iterable[tuple[Trial, Job]]:
            for trial in trials:
                if self.results.answers(trial):
                    known.append(trial)
                else:
                    yield trial, self._target.job(trial)

        for trial, outcome in self.runner.run(jobs()):
            self.record(trial, measured := self._target.measure(trial, outcome))
            yield trial, measured
        for trial in known:
            yield trial, self.results.of(trial.config)[trial.instance]

    @property
    def _teams(self) -> int:
        return max(self.runner.workers // TEAM, 1)

    def _next_trial(self, challenger: Callable[[], Config | None]) -> tuple[Race | None, Trial] | None:
        for race in list(self._races):
            if race not in self._waiting and (trial := self._advance(race)):
                return race, trial
        runs = self.results.of(self.incumbent)
        # A run that scouting cut short says nothing about the incumbent.
        longest = max((run.cost for run in runs.values() if not run.failed), default=0)
        runs = {index: run for index, run in runs.items() if not run.censored or run.cost >= longest}
        unseen = next(
            (index for index in range(self.instances) if index not in runs and index not in self._growing), None
        )
        # The longer an incumbent has stood, the more evidence it takes to replace it.
        due = PATIENCE * len(runs) * self.results.effort(self.typical_cost)
        room = len(self._growing) < (1 if runs else self._teams)  # No race can start before the first result.
        if unseen is not None and room and (len(runs) < 2 or self._credit >= due):
            self._growing.add(unseen)
            self._credit = 0.0
            return None, Trial(self.incumbent, unseen, self.results.hopeless(self.incumbent))
        for _ in range(MOST_FORFEITS if runs else 0):
            if not (config := challenger()):
                break
            if any(race.challenger == config for race in self._races):
                continue
            self._races.append(race := self._race(config, self.instances, self._rng))
            if trial := self._advance(race):
                return race, trial
        return None

    def _call_rematches(self, trial: Trial, measured: Measurement) -> None:
        """An incumbent that won on easy instances may be ruinous on a hard one, where no ordinary race would start."""
        if self.results.is_outlier(self.incumbent, measured):
            self._races[:0] = [Race(config, self.instances, self._rng, trial.instance) for config in self._deposed]

    def _advance(self, race: Race) -> Trial | None:
        same = key_of(race.challenger) == key_of(self.incumbent)
        step = False if same else race.advance(self.results, self.incumbent, self._rules)
        if isinstance(step, Trial):
            race.running.add(step.instance)
            return step
        if step is None:
            self._waiting.add(race)
        else:
            self._races.remove(race)
        if step:
            self.incumbent = race.challenger
        return None

    def record(self, trial: Trial, measured: Measurement) -> None:
        """Add a run to the results and to the journal."""
        self.results.add(trial.config, trial.instance, measured)
        run = {"config": trial.config, "instance": trial.instance, "cost": measured.cost, "censored": measured.censored}
        self.runner.journal[f"{self._name}/run/{trial.instance}/{key_of(trial.config)}"] = run

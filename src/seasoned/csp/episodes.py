"""One search of one instance: the job that ACE's process runs."""

from __future__ import annotations

import time
from collections.abc import Collection
from dataclasses import dataclass, field
from math import inf

from seasoned.csp import ace
from seasoned.csp.checkpoints import Probe
from seasoned.csp.engine import Desk
from seasoned.csp.policy import Checkpoint, Policy
from seasoned.errors import InputError
from seasoned.problem.result import Status


@dataclass
class Episode:
    """What happened. Each list has an entry for each run, from its checkpoint to the next restart."""

    digest: str = ""
    status: Status = "unknown"
    objective: int | None = None
    loss: int | None = None  # The objective, negated if it is maximized.
    finished: bool = False
    values: dict[str, int | str] = field(default_factory=dict)
    checkpoints: list[Checkpoint] = field(default_factory=list)
    heuristics: list[str] = field(default_factory=list)
    failures: list[int] = field(default_factory=list)  # Since the start, at the end of each run.


@dataclass(frozen=True)
class Script:
    """How the heuristic of each run is chosen: as `given`, and by the policy where that says None or has ended."""

    policy: Policy | None  # None repeats `given` without end.
    given: tuple[str | None, ...] = ()
    barred: Collection[str] = ()  # Where `given` says None.
    digest: str | None = None  # That the instance must have.
    most_failures: float = inf

    def choose(self, checkpoint: Checkpoint) -> str:
        run = len(checkpoint.earlier)
        if self.policy is None:
            return str(self.given[run % len(self.given)])
        ranking = self.policy.ranking(checkpoint)
        if run >= len(self.given):
            return ranking[0]
        return self.given[run] or next(name for name in ranking if name not in self.barred)


def verify(values: dict[str, int | str], objective: int | None, desk: Desk) -> bool:
    """Check a solution that another solver found. True, or an error."""
    desk.searched()
    desk.read()
    ace.check(desk.source, desk.copy, values, objective)
    return True


def play(script: Script, desk: Desk) -> Episode:
    instance = desk.read()
    if script.digest not in (None, instance.digest):
        raise InputError(f"{desk.source}: it has changed since it was solved.")
    started, clock = time.monotonic(), desk.clock
    search, episode = ace.Search(desk.copy), Episode(instance.digest)
    if instance.outline["optimizes"] and script.digest is None:
        # It may well search to the end of its time, and the check then reads the file once more.
        clock = clock.within(max(clock.remaining - (time.monotonic() - started), clock.remaining / 2))
    probe = Probe(search)
    static = instance.outline | probe.static()

    def at_checkpoint() -> str:
        episode.checkpoints.append(Checkpoint(static | probe.root() | probe.dynamic(), tuple(episode.heuristics)))
        episode.heuristics.append(script.choose(episode.checkpoints[-1]))
        episode.failures.append(search.failures)
        return episode.heuristics[-1]

    search.run(at_checkpoint, clock.until(lambda: search.failures > script.most_failures))
    desk.searched()
    episode.failures = [*episode.failures, search.failures][1:]
    episode.status, episode.finished, episode.objective = search.status, search.finished, search.objective
    if episode.objective is not None:
        episode.loss = episode.objective if search.problem.optimizer.minimization else -episode.objective
    if script.digest is None:  # A replay's solution is shown to nobody.
        episode.values = search.values
        if episode.values:
            ace.check(desk.source, desk.copy, episode.values, episode.objective)
    return episode

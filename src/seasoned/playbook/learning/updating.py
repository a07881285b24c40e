"""Learning again, from recent models, against the playbook that is in use."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path

from seasoned.modellers.sources import Source
from seasoned.playbook.evidence import Comparison, shifted_mean
from seasoned.playbook.learning.families import families_of, learn_each, split
from seasoned.playbook.learning.history import Instance, read_sample
from seasoned.playbook.learning.stages import Learning, Task
from seasoned.playbook.learning.verdict import is_clear_win
from seasoned.playbook.learning.workshop import Workshop, logger
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.plan import OPTIONS, Plan
from seasoned.playbook.playbook import Playbook
from seasoned.problem import Problem

FEWEST_RECENT, MOST_RECENT, NEWEST, SHIFTED = 8, 24, 3, 5
STILL_GOOD = 0.7  # Of the speed-up that it was learned with.
PATIENCE = 1.2  # Times the default solver's time, after which a run of the old plan has shown enough.


class Updating(Learning):
    def __init__(self, previous: Playbook, task: Task, sample: list[Instance], workshop: Workshop) -> None:
        self._previous = previous
        super().__init__(task, sample, workshop)

    def playbook(self) -> Playbook:
        """A new playbook if it clearly wins on recent held-out models, and else the previous one itself."""
        previous = self._previous
        favourites = [{name: option.default for name, option in OPTIONS.items()} | dict(previous.plan.choices)]
        contest = self._open(time.time_ns(), favourites)  # Another seed each time, or idle updates would repeat.
        logger.info("Timing the playbook in use")
        unlike = sum(bool(previous.likeness.difference(instance.problem)) for instance in self._sample)
        applies = 2 * unlike < len(self._sample) and previous.limits == self._limits
        standing = self._held_out.compare(previous.plan, PATIENCE) if applies else None
        promised = previous.evidence.held_out.speedup if previous.evidence.held_out else 1
        if standing and standing.speedup >= STILL_GOOD * promised:  # Then what lost before would lose again.
            contest.tried = set(previous.evidence.tried) - {contest.key_of(favourites[0])}
        self._search(contest, favourites)
        candidate = self._conclude(contest)
        if not applies:
            logger.info("The playbook in use was learned for other models or limits.")
            return candidate
        return candidate if standing and _beats(candidate, standing) else previous


def read_recent(previous: Playbook, sources: list[Source], workshop: Workshop) -> list[Instance]:
    """The newest models, newest first. Of a single family's history, only those that are like the very newest."""
    written, since = [_written(source) for source in sources], max(one.evidence.started for one in previous.families)
    # Files that were copied together have their times in any order, so within a minute the order given counts.
    order = sorted(range(len(sources)), key=lambda at: (written[at] > since, written[at] // 60, at), reverse=True)
    fewest, most = (len(previous.families) * count for count in (FEWEST_RECENT, MOST_RECENT))
    sample = read_sample(sources, order, workshop, min(max(sum(when > since for when in written), fewest), most))
    if previous.others:
        return sample
    likenesses = Likeness.of([instance.problem for instance in sample[:NEWEST]]), previous.likeness
    today, before = ([one for one in sample if not like.difference(one.problem)] for like in likenesses)
    # A few odd models, such as somebody's tests, are not yet a shift.
    return today if len(today) >= min(SHIFTED, len(before)) else before


def update(previous: Playbook, task: Task, sample: list[Instance], workshop: Workshop) -> Playbook:
    """Each recent family meets the nearest of the previous ones. A mixed playbook keeps the families that none met."""
    standing, met = previous.families, set[Plan]()

    def learn(family: list[Instance], workshop: Workshop) -> Playbook:
        nearest = previous.family_of(problem := family[0].problem)
        learned = Updating(nearest, task, family, workshop).playbook()
        if not (previous.others and nearest.likeness.difference(problem)):
            met.add(nearest.plan)
        return learned

    if not (families := families_of(sample) if previous.others else split(sample, workshop)):
        logger.info("No family has enough recent models to learn from.")
        return previous
    learned = learn_each(families, learn, workshop)
    if {one.plan for one in learned} <= {one.plan for one in standing}:
        return previous
    return Playbook.of([*learned, *(replace(one, limits=task.limits) for one in standing if one.plan not in met)])


def _written(source: Source) -> float:
    if isinstance(source, Problem):
        return 1e18  # Later than any file.
    return Path(source).stat().st_mtime if Path(source).exists() else 0


def _beats(candidate: Playbook, standing: Comparison) -> bool:
    """Whether the candidate is clearly faster than the plan in use, on the models that both have run."""
    held_out, runs = candidate.evidence.held_out, standing.default
    if held_out and not (candidate.plan.is_default and candidate.plan.solver == standing.solver):
        # Names may repeat, so a model is known by the default solver's run on it.
        own = dict(zip(map(id, held_out.default), held_out.playbook, strict=True))
        runs = [own.get(id(run), replace(run, capped=True)) for run in standing.default]
    duel = replace(standing, default=standing.playbook, playbook=runs)
    times = [shifted_mean(run.seconds for run in side) for side in (duel.default, duel.playbook)]
    logger.info(
        "On %d recent models, the playbook in use takes %.2f s, and the best new plan %.2f s.", len(runs), *times
    )
    return is_clear_win(duel)

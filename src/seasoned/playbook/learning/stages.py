"""The stages of learning, and how the budget is shared among them."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from importlib.metadata import version

import numpy as np

from seasoned.playbook.evidence import Comparison, Evidence
from seasoned.playbook.learning import fitting, jobs, space
from seasoned.playbook.learning.arena import FOLDS, Arena
from seasoned.playbook.learning.contest import ABLATION_CAP, ABLATION_RUNS, FEWEST_ABLATIONS, Contest
from seasoned.playbook.learning.held_out import HeldOut
from seasoned.playbook.learning.history import Instance, read_sample
from seasoned.playbook.learning.workshop import Workshop, logger
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.neighbourhood import STARTS, is_stepwise
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import Plan
from seasoned.playbook.playbook import Playbook
from seasoned.playbook.sources import Source
from seasoned.playbook.tactics import TACTICS
from seasoned.solvers import LABELS, Limits, default_solvers, get_solver

# The most that each stage may take of the budget. The second race gets what they leave.
RELAXING, SCOUTING, DEFAULTS, FIRST_RACE, LABELLING, SCREENING, ABLATION = 0.03, 0.25, 0.14, 0.12, 0.07, 0.1, 0.04
MOST_HELD_OUT, MOST_REMEMBERED = 8, 2000
FROM_SOLUTIONS = ("nearest_start", "predicted_start")
CLEAR_SPEEDUP, LARGE_SPEEDUP = 1.1, 1.5


class Learning:
    def __init__(self, sources: list[Source], limits: Limits, names: list[str], workshop: Workshop) -> None:
        self._found, self._limits, self._names, self._workshop = len(sources), limits, names, workshop
        logger.info("Going on from the journal" if workshop.runner.journal else "Reading the history")
        self._started, self._sample = time.time(), self._read(sources)
        count = min(max(len(self._sample) // 4, 2), MOST_HELD_OUT, len(self._sample) - 2)
        held_out = self._sample[: 2 * count : 2]  # Every other one, so that both sides get some of the first.
        self._arena = Arena([one for one in self._sample if one not in held_out], limits, workshop)
        self._held_out = HeldOut(held_out, self._arena, workshop)
        self._fitting_seconds = 0.0

    def playbook(self) -> Playbook:
        contest = self._open(self._limits.seed)
        self._search(contest)
        return self._conclude(contest)

    def _read(self, sources: list[Source]) -> list[Instance]:
        order = np.random.default_rng(self._limits.seed).permutation(len(sources))
        return read_sample(sources, order.tolist(), self._workshop)

    def _open(self, seed: int, favourites: Sequence[Choices] = ()) -> Contest:
        """Find a first plan, trying the `favourites` first, and time the default solvers."""
        workshop, budget, journal = self._workshop, self._workshop.budget, self._workshop.runner.journal
        # Some tactics need only relaxations, and make the rest cheaper.
        self._fit(self._arena.instances, [name for name in self._names if name not in FROM_SOLUTIONS])
        if "allowed" not in journal:  # It depends on timing, and the journalled plans must stay inside it.
            journal["allowed"] = self._allowed()
        contest = Contest(self._arena, workshop, journal["allowed"], seed)
        logger.info("Looking for a first plan")
        contest.scout(SCOUTING * budget, [{**one, **dict.fromkeys(self._unfitted(), "off")} for one in favourites])

        logger.info("Timing the default solvers")
        solvers = min((default_solvers(instance.problem) for instance in self._sample), key=len)
        self._held_out.time_defaults(solvers, min(DEFAULTS * budget, workshop.left / 3), 1.5 * contest.solve_seconds)
        self._arena.rival = self._held_out.rival
        return contest

    def _search(self, contest: Contest, favourites: Sequence[Choices] = ()) -> None:
        workshop, budget = self._workshop, self._workshop.budget

        def spare() -> float:
            solves = ABLATION_CAP * ABLATION_RUNS * len(contest.tactics) / workshop.runner.workers
            seconds = solves * contest.solve_seconds
            ablation = max(min(seconds, ABLATION * budget), seconds * FEWEST_ABLATIONS / ABLATION_RUNS)
            workshop.reserve = self._measuring_seconds(contest)
            return workshop.left - min(ablation, 2 * ABLATION * budget)

        logger.info("Racing solvers and settings")
        if "raced" not in workshop.runner.journal:
            seconds = FIRST_RACE * budget if self._names else workshop.left
            contest.race(seconds, space.first_proposals(), self._unfitted(), spare)
            workshop.runner.journal["raced"] = True
        screened = contest.best
        if set(STARTS) & set(self._names) and not contest.trivial and spare() > self._fitting_seconds + 2:
            logger.info("Solving the history, and fitting tactics to its solutions")
            contest.label(min(LABELLING * budget, spare() / 5))
            self._fit(self._arena.solved, self._unfitted())
            starts = [name for name in STARTS if name in self._names and name not in self._unfitted()]
            screened = contest.screen(starts, min(SCREENING * budget, spare() / 3))
        logger.info("Racing tactics, and tuning the settings with them")
        fitted = [one for one in favourites if all(one[name] == "off" for name in self._unfitted())]
        contest.race(workshop.left, [*fitted, *space.second_proposals(screened)], self._unfitted(), spare)

    def _conclude(self, contest: Contest) -> Playbook:
        """Fit the winner on all that it raced on, and keep it if it clearly wins on the rest."""
        workshop = self._workshop
        logger.info("Measuring on held-out models")
        gains = contest.drop_weak_tactics(ABLATION * workshop.budget)
        workshop.reserve = 0
        fitting.observe(workshop, self._arena, self._arena.solved, contest.tactics, self._fitting_seconds / 2)
        plan = self._arena.plan(contest.best, fitting.fit(workshop, [self._arena.instances], contest.tactics)[0])
        default = Plan({"solver": self._held_out.solver})
        comparison = None if plan.choices == default.choices else self._held_out.compare(plan)
        if comparison is None and plan.choices != default.choices:
            workshop.report("The budget ran out before the best plan was timed on held-out models. Give a larger one.")
        if not is_clear_win(comparison):
            plan, gains = default, {}
        versions = {package: version(package) for package in ("highspy", "pyscipopt", "ortools")}
        counts = self._found, len(self._sample), workshop.spent, len(contest.tuner.results)
        tried = [*sorted(contest.tried), *contest.tuner.results.configs][-MOST_REMEMBERED:]
        evidence = Evidence(comparison, *counts, gains, workshop.notes, versions, self._started, tried)
        return Playbook(plan, self._limits, Likeness.of([instance.problem for instance in self._sample]), evidence)

    def _measuring_seconds(self, contest: Contest) -> float:
        """What it will take to fit the winner and to time it on the held-out instances."""
        rounds = len(self._held_out.measured) / self._workshop.runner.workers + 1.5
        seconds = rounds * (contest.solve_seconds + 0.01) + self._fitting_seconds / 2 * bool(contest.tactics)
        return min(seconds + 0.02 * self._workshop.budget, 0.2 * self._workshop.budget)

    def _fit(self, instances: Sequence[Instance], names: Sequence[str]) -> None:
        """Fit these tactics for each fold of the races."""
        workshop, started = self._workshop, self._workshop.spent
        fitting.observe(
            workshop, self._arena, instances, names, max(RELAXING * workshop.budget, min(1, workshop.left / 8))
        )
        fitted = fitting.fit(workshop, [self._arena.outside(fold) for fold in range(FOLDS)], names)
        for tactics, more in zip(self._arena.folds, fitted, strict=True):
            tactics |= more
        self._fitting_seconds = workshop.spent - started

    def _unfitted(self) -> list[str]:
        return [name for name in self._names if not any(name in tactics for tactics in self._arena.folds)]

    def _allowed(self) -> space.Allowed:
        """The values worth racing on this history."""
        workshop, problems = self._workshop, [instance.problem for instance in self._sample]
        solvers = [name for name in LABELS if all(get_solver(name).takes(problem) for problem in problems)]
        searches = ["off", "sub-mip"]
        if all(map(is_stepwise, problems)) and set(STARTS) & set(self._names) and workshop.left > 5:
            ((_, outcome),) = workshop.runner.run([(0, workshop.job(jobs.compile_search, seconds=workshop.left / 8))])
            searches += ["local-search"] * workshop.succeeded(outcome, "compiling", "the local search")
        barred = [
            name for name in TACTICS if name not in self._names or (name not in STARTS and name in self._unfitted())
        ]
        return {"solver": solvers, **dict.fromkeys(STARTS, searches), **{name: ["off"] for name in barred}}


def is_clear_win(comparison: Comparison | None) -> bool:
    if comparison is None or all(run.capped for run in comparison.playbook):
        return False
    if comparison.timed_out and len(comparison.ratios) > 1 and min(comparison.ratios) > 1:
        return True  # Gaps at a limit vary far less than times, and move less.
    if np.log(comparison.ratios).mean() < math.log(CLEAR_SPEEDUP):  # These are shifted, so milliseconds do not count.
        return False
    # With a few instances the interval is wide, and one trivial model would outvote a large gain on the others.
    sure = min(comparison.ratios) > 1.02 or (comparison.interval or (0, 0))[0] > 0.95
    return sure or comparison.speedup >= LARGE_SPEEDUP

"""The stages of learning, and how the budget is shared among them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

import numpy as np

from seasoned.playbook.evidence import Evidence
from seasoned.playbook.learning import fitting, jobs, space
from seasoned.playbook.learning.arena import FOLDS, Arena
from seasoned.playbook.learning.contest import ABLATION_CAP, ABLATION_RUNS, FEWEST_ABLATIONS, Contest
from seasoned.playbook.learning.held_out import CLEAR_LEAD, HeldOut
from seasoned.playbook.learning.history import Instance
from seasoned.playbook.learning.prospects import COSTLY, PROSPECTS, remedies
from seasoned.playbook.learning.verdict import is_clear_win
from seasoned.playbook.learning.workshop import Workshop, logger
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.neighbourhood import STARTS, is_stepwise
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import Plan
from seasoned.playbook.playbook import Playbook
from seasoned.playbook.rival import LEAST_DUE
from seasoned.playbook.solver_options import presets
from seasoned.playbook.tactics import TACTICS
from seasoned.solvers import LABELS, Limits, default_solvers, get_solver

# The most that each stage may take of the budget. The later races get what they leave.
RELAXING, SCOUTING, DEFAULTS, FIRST_RACE, LABELLING, SCREENING, ABLATION = 0.03, 0.25, 0.14, 0.12, 0.07, 0.1, 0.04
MOST_HELD_OUT, MOST_REMEMBERED = 8, 2000
FROM_SOLUTIONS = ("nearest_start", "predicted_start")
START_RACE, OBSERVING = 0.2, 0.3  # Of what is left by then.
SOLVES_FOR_LABELS, SOLVES_IN_RACE, FEWEST_SOLVES = 30, 8, 4
LEAST_OBSERVATION, MOST_OBSERVED = 0.7, 8  # Seconds on one model, and models.
LEAST_INTEGERS = 0.1  # As a share of the columns. With fewer, a local search mostly moves the others.


@dataclass(frozen=True)
class Task:
    limits: Limits
    tactics: list[str]  # That may be tried.
    found: int  # Models in the history.
    started: float


class Learning:
    """Of one family."""

    def __init__(self, task: Task, sample: list[Instance], workshop: Workshop) -> None:
        self._task, self._sample, self._workshop = task, sample, workshop
        self._limits, self._names = task.limits, task.tactics
        count = min(max(len(self._sample) // 4, 2), MOST_HELD_OUT, len(self._sample) - 2)
        held_out = self._sample[: 2 * count : 2]  # Every other one, so that both sides get some of the first.
        self._arena = Arena([one for one in self._sample if one not in held_out], task.limits, workshop)
        self._held_out = HeldOut(held_out, self._arena, workshop)
        self._fitting_seconds = 0.0
        self._observed: set[str] = set()  # The costly tactics that have had their turn.

    def playbook(self) -> Playbook:
        contest = self._open(self._limits.seed)
        self._search(contest)
        return self._conclude(contest)

    def _open(self, seed: int, favourites: Sequence[Choices] = ()) -> Contest:
        """Find a first plan, trying the `favourites` first, and time the default solvers."""
        workshop, budget, journal = self._workshop, self._workshop.budget, self._workshop.runner.journal
        # Some tactics need only relaxations, and make the rest cheaper.
        cheap = [name for name in self._names if name not in (*FROM_SOLUTIONS, *COSTLY)]
        self._observe_and_fit(self._arena.instances, cheap)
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
        workshop, budget, journal = self._workshop, self._workshop.budget, self._workshop.runner.journal

        waiting: list[Choices] = []

        def race(stage: str, seconds: float, proposals: Iterable[Choices]) -> None:
            waiting[:0] = proposals
            # A race of a few solves would end before any verdict, so its proposals wait for the next.
            short = seconds * workshop.runner.workers < SOLVES_IN_RACE * contest.solve_seconds and stage != "last"
            # After an interruption, the best plan may use a tactic that only a later stage fits again.
            if not (short or journal.get(stage)):
                off = dict.fromkeys(self._unfitted(), "off")
                wanted = [one for one in waiting if all(one.get(name, "off") == "off" for name in off)]
                wanted = [*({**one, **off} for one in favourites), *wanted, *presets()]
                contest.race(seconds, wanted, list(off), lambda: self._spare(contest))
                journal[stage], waiting[:] = stage != "last", []

        logger.info("Racing solvers and settings")
        race("raced", FIRST_RACE * budget if self._names else workshop.left / 2, space.first_proposals())
        if screened := self._screen_starts(contest):
            logger.info("Racing tactics, and tuning the settings with them")
            race("raced starts", START_RACE * self._spare(contest), space.second_proposals(screened))
        # What is worth trying changes once the first remedies have worked.
        proposals = self._treat(contest)
        race("treated", self._spare(contest) / 2, proposals)
        race("last", workshop.left, [] if waiting and "treated" not in journal else self._treat(contest))

    def _spare(self, contest: Contest) -> float:
        """The seconds that are left, but for those that measuring the winner and its tactics will take."""
        workshop, budget = self._workshop, self._workshop.budget
        solves = ABLATION_CAP * ABLATION_RUNS * len(contest.tactics) / workshop.runner.workers
        seconds = solves * contest.solve_seconds
        ablation = max(min(seconds, ABLATION * budget), seconds * FEWEST_ABLATIONS / ABLATION_RUNS)
        workshop.reserve = self._measuring_seconds(contest)
        return workshop.left - min(ablation, 2 * ABLATION * budget)

    def _solves_left(self, contest: Contest) -> float:
        return self._spare(contest) * self._workshop.runner.workers / contest.solve_seconds

    def _screen_starts(self, contest: Contest) -> Choices | None:
        budget, names = self._workshop.budget, [name for name in STARTS if name in self._names]
        if not names or contest.trivial or self._spare(contest) < self._fitting_seconds + 2:
            return None
        if self._solves_left(contest) < SOLVES_FOR_LABELS and not set(contest.tactics) & set(FROM_SOLUTIONS):
            return None
        logger.info("Solving the history, and fitting tactics to its solutions")
        contest.label(min(LABELLING * budget, self._spare(contest) / 5))
        self._observe_and_fit(self._arena.solved, [name for name in names if name in self._unfitted()])
        starts = [name for name in names if name not in self._unfitted()]
        return contest.screen(starts, min(SCREENING * budget, self._spare(contest) / 5))

    def _treat(self, contest: Contest) -> list[Choices]:
        """Profile the best plan, fit the costly tactics that could shorten it, and return what to try next."""
        workshop, proposals = self._workshop, list[Choices]()
        again = [name for name in COSTLY if name in contest.tactics and name in self._unfitted()]
        if contest.trivial or (self._solves_left(contest) < FEWEST_SOLVES and not again):
            return []
        recurring = "root_basis" not in self._unfitted()  # Or it was never asked.
        if not (profile := contest.profile(recurring, "reformulation" in self._unfitted())):
            return []
        logger.debug("%s", profile)
        deadline = workshop.spent + OBSERVING * self._spare(contest)
        for prospect in PROSPECTS:
            name, solves = prospect.name, self._solves_left(contest)
            wanted = prospect.pays(profile) and solves >= prospect.solves and workshop.spent < deadline
            if (wanted or name in again) and name in self._unfitted() and name not in self._observed:
                logger.info("Fitting %s", name.replace("_", " "))
                self._observed.add(name)
                slots = max(deadline - workshop.spent, 1) * workshop.runner.workers
                seconds = min(max(prospect.cost * contest.solve_seconds, LEAST_OBSERVATION), slots / FOLDS / 2)
                count = int(np.clip(slots / seconds / 3, FOLDS, MOST_OBSERVED))
                base = prospect.base(contest.best, [*self._unfitted(), *set(TACTICS) - set(self._names)])
                choices = {**contest.best, **base, **dict.fromkeys(again, "off")}
                fitting.observe_solves(workshop, self._arena, name, choices, count, seconds)
                self._fit([name])
                proposals += [{**base, **trial} for trial in prospect.trials]
        return [*proposals, *remedies(profile)]

    def _conclude(self, contest: Contest) -> Playbook:
        """Fit the winner on all that it raced on, and keep it if it clearly wins on the rest."""
        workshop = self._workshop
        logger.info("Measuring on held-out models")
        gains = contest.drop_weak_tactics(ABLATION * workshop.budget)
        workshop.reserve = 0
        cheap = [name for name in contest.tactics if name not in COSTLY]
        fitting.observe(workshop, self._arena, self._arena.solved, cheap, self._fitting_seconds / 2)
        plan = self._arena.plan(contest.best, fitting.fit(workshop, [self._arena.instances], contest.tactics)[0])
        default = Plan({"solver": self._held_out.solver})
        comparison = None if plan.choices == default.choices else self._held_out.compare(plan)
        if comparison is None and plan.choices != default.choices:
            workshop.report("The budget ran out before the best plan was timed on held-out models. Give a larger one.")
        if not is_clear_win(comparison):
            plan, gains = default, {}
        elif comparison and not self._limits.time_limit:  # At a limit, a run's cost is not its time.
            # Stalls are rare, so the held-out solves count too. One that was stopped early shows none.
            seen = [run for run in comparison.playbook if run.finished or run.seconds > LEAST_DUE]
            times = [*contest.solve_times, *(run.seconds if run.finished else math.inf for run in seen)]
            plan = replace(plan, rival=plan.rival.against(times))
        versions = {package: version(package) for package in ("highspy", "pyscipopt", "ortools")}
        tried = [*sorted(contest.tried), *contest.tuner.results.configs][-MOST_REMEMBERED:]
        evidence = Evidence(
            held_out=comparison,
            found=self._task.found,
            used=len(self._sample),
            seconds=workshop.spent,
            trials=len(contest.tuner.results),
            gains=gains,
            notes=workshop.notes,
            versions=versions,
            started=self._task.started,
            tried=tried,
        )
        return Playbook(plan, self._limits, Likeness.of([instance.problem for instance in self._sample]), evidence)

    def _measuring_seconds(self, contest: Contest) -> float:
        """What it will take to fit the winner and to time it on the held-out instances."""
        rounds = len(self._held_out.measured) / self._workshop.runner.workers + 1.5
        rounds += CLEAR_LEAD * self._held_out.too_short(contest.solve_seconds) / self._workshop.runner.workers
        seconds = rounds * (contest.solve_seconds + 0.01) + self._fitting_seconds / 2 * bool(contest.tactics)
        return min(seconds + 0.02 * self._workshop.budget, 0.2 * self._workshop.budget)

    def _observe_and_fit(self, instances: Sequence[Instance], names: Sequence[str]) -> None:
        workshop, started = self._workshop, self._workshop.spent
        fitting.observe(
            workshop, self._arena, instances, names, max(RELAXING * workshop.budget, min(1, workshop.left / 8))
        )
        self._fit(names)
        self._fitting_seconds = workshop.spent - started

    def _fit(self, names: Sequence[str]) -> None:
        """Fit these tactics for each fold of the races."""
        fitted = fitting.fit(self._workshop, [self._arena.outside(fold) for fold in range(FOLDS)], names)
        for tactics, more in zip(self._arena.folds, fitted, strict=True):
            tactics |= more

    def _unfitted(self) -> list[str]:
        return [name for name in self._names if not any(name in tactics for tactics in self._arena.folds)]

    def _allowed(self) -> space.Allowed:
        """The values worth racing on this history."""
        workshop, problems = self._workshop, [instance.problem for instance in self._sample]
        solvers = [name for name in LABELS if all(get_solver(name).takes(problem) for problem in problems)]
        searches = ["off", "sub-mip"]
        stepwise = all(is_stepwise(problem) and problem.integer.mean() >= LEAST_INTEGERS for problem in problems)
        if stepwise and set(STARTS) & set(self._names) and workshop.left > 5:
            ((_, outcome),) = workshop.runner.run([(0, workshop.job(jobs.compile_search, seconds=workshop.left / 8))])
            searches += ["local-search"] * workshop.succeeded(outcome, "compiling", "the local search")
        useless = set(self._unfitted()) - {*STARTS, *COSTLY}
        barred = [name for name in TACTICS if name not in self._names or name in useless]
        return {"solver": solvers, **dict.fromkeys(STARTS, searches), **{name: ["off"] for name in barred}}

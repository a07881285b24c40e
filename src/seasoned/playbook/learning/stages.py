"""The stages of learning, and how the budget is shared among them."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Iterator
from importlib.metadata import version

import numpy as np

from seasoned.errors import InputError
from seasoned.playbook.evidence import SHIFT, Comparison, Evidence
from seasoned.playbook.learning import jobs, space
from seasoned.playbook.learning.arena import FOLDS, Arena
from seasoned.playbook.learning.budget import Budget
from seasoned.playbook.learning.fitting import Fitter
from seasoned.playbook.learning.held_out import HeldOut
from seasoned.playbook.learning.history import read_sample
from seasoned.playbook.likeness import Likeness
from seasoned.playbook.neighbourhood import STARTS
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import Plan
from seasoned.playbook.playbook import Playbook, Source
from seasoned.playbook.tactics import TACTICS
from seasoned.runs import Job, Runner
from seasoned.solvers import LABELS, Limits, default_solvers, get_solver
from seasoned.tuning import Trial, Tuner

logger = logging.getLogger("seasoned")

# Shares of the whole budget. The two searches get what these leave.
RELAXING, SCOUTING, DEFAULTS, LABELLING = 0.04, 0.25, 0.17, 0.1
FIRST_SEARCH = 0.3  # Of what is left for both.
MOST_HELD_OUT = 8
SOLVES_NEEDED = 80  # About what it takes to try the presets and each tactic.
TACTIC_GAIN, PLAYBOOK_GAIN = 1.05, 1.1  # What counts as a clear win.
TRIVIAL_SECONDS = 0.03
ABLATION_RUNS = 5


class Learning:
    def __init__(self, sources: list[Source], limits: Limits, names: list[str], runner: Runner, budget: Budget) -> None:
        self._found, self._limits, self._names, self._runner, self._budget = len(sources), limits, names, runner, budget
        self._notes: list[str] = []
        logger.info("Going on from the journal" if runner.journal else "Reading the history")
        self._sample = read_sample(sources, runner, budget, limits.seed, self._report)
        count = min(max(len(self._sample) // 4, 2), MOST_HELD_OUT, len(self._sample) - 2)
        self._arena = Arena(self._sample[count:], limits, budget, runner.journal, self._report)
        self._held_out = HeldOut(self._sample[:count], self._arena, runner, budget)
        self._fitter = Fitter(runner, budget, self._report)
        self._fitting_seconds = 0.0

    def playbook(self) -> Playbook:
        self._fit(self._names, RELAXING * self._budget.seconds)
        allowed = self._allowed()
        limit = self._limits.time_limit
        cutoff = 1000 * limit if limit and limit < self._budget.seconds / 8 else self._budget.seconds / 8
        tuner = Tuner(
            space.space_of(allowed),
            self._arena,
            self._runner,
            instances=self._arena.entries,
            cutoff=cutoff,
            shift=SHIFT,
            seed=self._limits.seed,
        )
        self._scout(tuner, allowed)
        self._time_defaults()

        logger.info("Racing solvers and settings")
        unfitted = self._unfitted()
        if "searched" not in self._runner.journal:
            self._search(tuner, FIRST_SEARCH if self._names else 1, space.feasible(space.first_proposals(), allowed))
            self._runner.journal["searched"] = True
        if unfitted and not self._trivial(tuner):
            logger.info("Solving the history, and fitting tactics to its solutions")
            self._label(tuner)
            self._fit(unfitted, LABELLING / 2 * self._budget.seconds)
        logger.info("Racing tactics, and tuning the settings with them")
        starts = [
            name for name in ("predicted_start", "nearest_start", "rounded_start") if name not in self._unfitted()
        ]
        self._search(
            tuner, 1, space.feasible(space.second_proposals([name for name in starts if name in self._names]), allowed)
        )

        logger.info("Measuring on held-out instances")
        gains = self._drop_weak_tactics(tuner)
        plan = self._final_plan(tuner)
        comparison = None if plan.is_default and plan.solver == self._held_out.solver else self._held_out.compare(plan)
        if not _clear_win(comparison):
            plan, gains = Plan({"solver": self._held_out.solver}), {}
        trials = sum(1 for _ in tuner.results)
        versions = {package: version(package) for package in ("highspy", "pyscipopt", "ortools")}
        evidence = Evidence(
            comparison, self._found, len(self._sample), self._budget.spent, trials, gains, self._notes, versions
        )
        return Playbook(plan, self._limits, Likeness.of([instance.problem for instance in self._sample]), evidence)

    def _report(self, text: str) -> None:
        if text not in self._notes:
            self._notes.append(text)
            logger.warning("%s", text)

    def _fit(self, names: list[str], seconds: float) -> None:
        """Fit these tactics for each fold of the races, on what is known so far."""
        started = self._budget.spent
        solved = [one for one in self._arena.instances if self._arena.solution(one) is not None]
        self._fitter.observe(
            solved if names != self._names else self._arena.instances, names, self._arena.solution, seconds
        )
        fitted = self._fitter.fit([self._arena.outside(fold) for fold in range(FOLDS)], names)
        for tactics, more in zip(self._arena.folds, fitted, strict=True):
            tactics |= more
        self._fitting_seconds = self._budget.spent - started

    def _unfitted(self) -> list[str]:
        return [name for name in self._names if not any(name in tactics for tactics in self._arena.folds)]

    def _allowed(self) -> space.Allowed:
        """The values worth racing on this history."""
        problems = [instance.problem for instance in self._sample]
        solvers = [
            name for name in LABELS if all(get_solver(name).takes(problem) for problem in problems[:MOST_HELD_OUT])
        ]
        # The local search moves in whole steps, which suits a continuous column only between 0 and 1.
        stepwise = all(not one.blocks and (one.integer | (one.upper - one.lower <= 1)).all() for one in problems)
        searches = ["off", "sub-mip"]
        if stepwise and set(STARTS) & set(self._names):
            job = self._budget.job(jobs.compile_search, seconds=0)
            compiled = self._runner.run(
                (worker, job) for worker in range(self._runner.workers * (self._budget.left > 5))
            )
            searches += ["local-search"] * ("done" in {outcome.status for _, outcome in compiled})
        allowed = {"solver": solvers, **dict.fromkeys(STARTS, searches)}
        if "lazy_rows" in self._unfitted():
            allowed["lazy_rows"] = ["off"]
        return allowed | {name: ["off"] for name in TACTICS if name not in self._names}

    def _scout(self, tuner: Tuner, allowed: space.Allowed) -> None:
        """Find any plan that finishes, and say at once if the budget is too small for these models."""
        logger.info("Looking for a first plan")
        seconds, workers, limit = SCOUTING * self._budget.seconds, self._runner.workers, self._limits.time_limit
        if not tuner.results.of(tuner.incumbent) or "tuner/incumbent" not in self._runner.journal:
            scouts = list(space.feasible(space.scouts(), allowed))
            first_cap = min(seconds * workers / len(scouts) / 4, 2.0)
            if not tuner.scout(scouts, seconds, max(first_cap, 0.25)):
                longest = max((run.cost for _, _, run in tuner.results if run.censored), default=0.0)
                if not longest and self._notes:
                    raise InputError(f"No solve of the history succeeded. {self._notes[-1]}")
                needed = max(SOLVES_NEEDED * (limit if limit and limit < 4 * longest else longest) / workers, 20)
                raise InputError(
                    f"A budget of {self._budget.seconds:g} s is too small for these models: no solve finished in "
                    f"{longest:.1f} s. Give at least {needed:,.0f} s, or a time limit to learn for the best gap by then."
                )
        needed = SOLVES_NEEDED * self._solve_seconds(tuner) / workers
        if needed > self._budget.seconds:
            self._report(
                f"A budget of {self._budget.seconds:g} s is small for models that take {self._solve_seconds(tuner):.1f} s, "
                f"so few plans can be tried. About {needed:,.0f} s would do."
            )

    def _time_defaults(self) -> None:
        logger.info("Timing the default solvers")
        solvers = min((default_solvers(instance.problem) for instance in self._sample), key=len)
        self._held_out.time_defaults(solvers, min(DEFAULTS * self._budget.seconds, self._budget.left / 2))
        self._arena.first_solution_seconds = self._held_out.first_solution_seconds

    def _solve_seconds(self, tuner: Tuner) -> float:
        """The mean time of a solve by the best plan so far."""
        longest = min(self._limits.time_limit or math.inf, tuner.results.cutoff)
        return float(np.mean([min(run.cost, longest) for run in tuner.results.of(tuner.incumbent).values()]))

    def _active(self, tuner: Tuner) -> list[str]:
        return [name for name in self._names if tuner.incumbent[name] != "off"]

    def _trivial(self, tuner: Tuner) -> bool:
        """Whether the best plan solves everything about as fast as the file is read, leaving nothing to learn."""
        runs, reading = tuner.results.of(tuner.incumbent), max(instance.reading for instance in self._sample)
        return (
            len(runs) == self._arena.entries and max(run.cost for run in runs.values()) < 2 * reading + TRIVIAL_SECONDS
        )

    def _reserve(self, tuner: Tuner) -> float:
        """The seconds that the last stage will need."""
        workers = self._runner.workers
        solves = 1.5 * ABLATION_RUNS * len(self._active(tuner)) + 1.3 * len(self._held_out.measured)
        seconds = (solves / workers + 1.5) * (self._solve_seconds(tuner) + 0.01) + self._fitting_seconds
        return min(seconds + 0.01 * self._budget.seconds, 0.3 * self._budget.seconds)

    def _search(self, tuner: Tuner, share: float, proposals: Iterable[Choices]) -> None:
        tuner.search(
            share * self._budget.left,
            proposals=proposals,
            frozen=self._unfitted(),
            done=lambda: self._budget.left < self._reserve(tuner) or self._trivial(tuner),
        )

    def _label(self, tuner: Tuner) -> None:
        """Solve the instances that the races have not, with the best plan so far."""
        deadline = self._budget.spent + min(
            LABELLING * self._budget.seconds, (self._budget.left - self._reserve(tuner)) / 3
        )
        unsolved = [place for place, one in enumerate(self._arena.instances) if self._arena.solution(one) is None]
        cap = 4 * self._solve_seconds(tuner) + 1

        def runs() -> Iterator[tuple[int, Job]]:
            for place in unsolved:
                if self._budget.spent < deadline:
                    yield place, self._arena.job(Trial(tuner.incumbent, place, cap))

        for place, outcome in self._runner.run(runs()):
            self._arena.run_of(self._arena.instances[place], outcome)

    def _drop_weak_tactics(self, tuner: Tuner) -> dict[str, float]:
        """Race the best plan against itself without each tactic, and keep those that clearly pay."""
        gains = {}
        for name in reversed(self._active(tuner)):
            own = dict(list(tuner.results.log_costs(tuner.incumbent).items())[:ABLATION_RUNS])
            rival = tuner.space.complete({**tuner.incumbent, name: "off"})
            needed = (len(self._held_out.measured) / self._runner.workers + 2) * self._solve_seconds(tuner)
            trials = (
                Trial(rival, entry, 2 * math.exp(cost))
                for entry, cost in own.items()
                if self._budget.left > needed + self._fitting_seconds
            )
            losses = [
                math.log(min(run.cost, trial.cap) + SHIFT) - own[trial.instance]
                for trial, run in tuner.evaluate(trials)
            ]
            if losses and math.exp(np.mean(losses)) < TACTIC_GAIN:
                tuner.incumbent = rival
            elif losses:
                gains[name] = math.exp(np.mean(losses))
        return gains

    def _final_plan(self, tuner: Tuner) -> Plan:
        """The winner, with its tactics fitted on all but the held-out instances."""
        names, instances = self._active(tuner), self._arena.instances
        solved = [one for one in instances if self._arena.solution(one) is not None]
        self._fitter.observe(solved, names, self._arena.solution, min(self._fitting_seconds, self._budget.left / 4))
        return self._arena.plan(tuner.incumbent, self._fitter.fit([instances], names)[0])


def _clear_win(comparison: Comparison | None) -> bool:
    if comparison is None or comparison.speedup < PLAYBOOK_GAIN or all(run.capped for run in comparison.playbook):
        return False
    return min(comparison.ratios) > 1.02 or (comparison.interval or (0, 0))[0] > 0.95

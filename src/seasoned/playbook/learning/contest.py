"""The search for the best plan on the instances that are not held out."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from seasoned.errors import InputError
from seasoned.playbook.evidence import SHIFT
from seasoned.playbook.learning import jobs, space
from seasoned.playbook.learning.arena import Arena
from seasoned.playbook.learning.prospects import Profile
from seasoned.playbook.learning.screening import Screening
from seasoned.playbook.learning.workshop import Workshop, logger
from seasoned.playbook.options import Choices
from seasoned.playbook.plan import OPTIONS
from seasoned.playbook.tactics import TACTICS
from seasoned.problem.blocks import QuadraticObjective
from seasoned.runs import Job
from seasoned.tuning import Trial, Tuner
from seasoned.tuning.racing import key_of

LONGEST_SHARE = 1 / 8  # Of the budget, the most that one solve may take.
SOLVES_NEEDED = 100  # About what it takes to label the history, and to try the presets and each tactic.
TRIVIAL_SECONDS = 0.03
SCOUTING_ROUNDS, CAP_GROWTH = 12, 3
SCREENING_RUNS = 150
FEWEST_ABLATIONS, ABLATION_RUNS, ABLATION_CAP = 2, 5, 1.6
CLEAR_GAIN = 1.05


class Contest:
    def __init__(self, arena: Arena, workshop: Workshop, allowed: space.Allowed, seed: int) -> None:
        self._arena, self._workshop, self._allowed = arena, workshop, allowed
        longest, limit = LONGEST_SHARE * workshop.budget, arena.limits.time_limit
        self._longest = min(longest, limit or longest)
        # A run that ends at the user's limit costs more than its seconds, by the gap that it leaves.
        cutoff = 1000 * limit if limit and limit < longest else longest
        self._space = space.space_of(allowed)
        self.tuner = Tuner(
            self._space,
            arena,
            workshop.runner,
            instances=arena.entries,
            cutoff=cutoff,
            shift=SHIFT,
            seed=seed,
        )
        self.tried: set[str] = set()  # By earlier learning, and not worth another race.

    @property
    def best(self) -> Choices:
        return self.tuner.incumbent

    @property
    def tactics(self) -> list[str]:
        """Those of the best plan."""
        return [name for name in TACTICS if self.best.get(name, "off") != "off"]

    @property
    def solve_seconds(self) -> float:
        """The mean time of a solve by the best plan."""
        return float(np.mean([min(run.cost, self._longest) for run in self.tuner.results.of(self.best).values()]))

    @property
    def solve_times(self) -> list[float]:
        """Of each solve by the best plan, with `inf` for one that did not finish."""
        return [math.inf if run.censored else run.cost for run in self.tuner.results.of(self.best).values()]

    @property
    def trivial(self) -> bool:
        """Whether the best plan solves everything about as fast as the file is read, leaving nothing to learn."""
        runs, reading = self.tuner.results.of(self.best).values(), max(one.reading for one in self._arena.instances)
        return len(runs) == self._arena.entries and max(run.cost for run in runs) < 2 * reading + TRIVIAL_SECONDS

    def key_of(self, choices: Choices) -> str:
        return key_of(self.tuner.space.complete(choices)) if list(space.feasible([choices], self._allowed)) else ""

    def scout(self, seconds: float, favourites: Sequence[Choices]) -> None:
        """Find any plan that finishes, and say at once if the budget is too small for these models."""
        workshop, workers = self._workshop, self._workshop.runner.workers
        scouts, given = space.scouts(self._allowed), workshop.budget * workshop.shares
        scouts[0][:0] = space.feasible(favourites, self._allowed)
        first_cap = min(max(seconds * workers / len(scouts[0]) / 5, 0.25), 3.0)
        caps = first_cap * CAP_GROWTH ** np.arange(SCOUTING_ROUNDS)
        if (limit := self._arena.limits.time_limit) == self._longest:
            caps[caps > limit / 4] = math.inf  # A run to the limit always counts, and one just short of it never does.
        rounds = [(scouts[min(number, len(scouts) - 1)], cap) for number, cap in enumerate(caps.tolist())]
        if not (self.tuner.scout(rounds, seconds) or self._scout_nearest_miss()):
            longest = max((run.cost for _, _, run in self.tuner.results if run.censored), default=0.0)
            if not longest and workshop.notes:
                raise InputError(f"No solve of the history succeeded. {workshop.notes[-1]}")
            needed = max(SOLVES_NEEDED * longest / workers, 2 * workshop.budget, 10) * workshop.shares
            remedy = (
                "or a shorter time limit"
                if self._arena.limits.time_limit
                else "or a time limit to learn the best gap for"
            )
            raise InputError(
                f"A budget of {given:.4g} s is too small for these models: "
                f"no solve finished in {longest:.1f} s. Give at least {needed:.0f} s, {remedy}."
            )
        if (needed := SOLVES_NEEDED * self.solve_seconds / workers) > 1.2 * workshop.budget:
            workshop.report(
                f"A budget of {given:.4g} s is small for models that take {self.solve_seconds:.1f} s, "
                f"so few plans can be tried. About {needed * workshop.shares:.0f} s would do."
            )

    def _scout_nearest_miss(self) -> bool:
        """Before giving up, let the plan that came closest to a proof run for as long as any solve may."""
        miss = self._arena.nearest_miss
        return miss is not None and self.tuner.scout([([miss[1]], self._longest)], self._longest)

    def race(
        self, seconds: float, proposals: Iterable[Choices], frozen: Sequence[str], spare: Callable[[], float]
    ) -> None:
        feasible = space.feasible(proposals, self._allowed)
        self.tuner.search(
            seconds, proposals=feasible, frozen=frozen, tried=self.tried, spare=lambda: 0 if self.trivial else spare()
        )
        changed = {name: value for name, value in self.best.items() if value != OPTIONS[name].default}
        logger.debug(
            "After %d solves, the best plan takes %.2f s: %s", len(self.tuner.results), self.solve_seconds, changed
        )

    def label(self, seconds: float) -> None:
        """Solve the instances that the races have not, with the best plan so far."""
        arena, deadline = self._arena, self._workshop.spent + seconds
        typical = min(self.tuner.typical_cost, self.solve_seconds)

        def solves() -> Iterator[tuple[int, Job]]:
            for place, instance in enumerate(arena.instances):
                left = deadline - self._workshop.spent
                if arena.solution(instance) is None and left > typical / 2:
                    yield place, arena.job(Trial(self.best, place, min(3 * typical + 0.5, left + typical)))

        for place, outcome in self._workshop.runner.run(solves()):
            arena.run_of(arena.instances[place], outcome)

    def screen(self, starts: Sequence[str], seconds: float) -> Choices:
        """The most promising start, with the settings of its search."""
        target = Screening(self._arena, self._workshop, self.solve_seconds)
        if not (starts and target.instances):
            return self.best
        count, cutoff = min(len(target.instances), 8), 3 * self.solve_seconds + 1
        tuner = Tuner(self._space, target, self._workshop.runner, instances=count, cutoff=cutoff, name="starts")
        proposals = list(space.feasible(space.start_proposals(starts), self._allowed))
        if not tuner.results:
            tuner.incumbent = tuner.space.complete({**self.best, **proposals[0]})
        unfitted = [name for name in space.NO_START if name not in starts]
        frozen = [name for name in self._space if name not in space.START_OPTIONS or name in unfitted]
        return tuner.search(
            seconds, proposals=proposals, frozen=frozen, spare=lambda: seconds * (len(tuner.results) < SCREENING_RUNS)
        )

    def profile(self, recurring: bool, reformulating: bool) -> Profile | None:
        """Where the best plan spends its time, on the instances nearest to its mean."""
        arena, runs, mean = self._arena, self.tuner.results.of(self.best), self.solve_seconds
        entries = sorted(runs, key=lambda entry: abs(runs[entry].cost - mean))[: 2 if mean < 1 else 1]

        def profiles() -> Iterator[tuple[float, Job]]:
            for entry in entries:
                instance, total = arena.instances[entry % len(arena.instances)], min(runs[entry].cost, self._longest)
                arguments = instance.problem, arena.plan_for(instance, self.best), arena.limits, total, reformulating
                yield total - instance.reading, self._workshop.job(jobs.profile, *arguments, seconds=total)

        done = [(total, outcome.value) for total, outcome in self._workshop.runner.run(profiles()) if outcome.value]
        if not done:
            return None
        total, phases = float(np.mean([total for total, _ in done])), np.mean([one[0] for _, one in done], axis=0)
        quadratic = any(isinstance(block, QuadraticObjective) for block in arena.instances[0].problem.blocks)
        reformulable = any(one[1] for _, one in done)
        relaxation, start, root = phases.tolist()
        tree = total - relaxation - start - root
        return Profile(total, relaxation, start, root, tree, quadratic, reformulable, recurring, self.best)

    def drop_weak_tactics(self, seconds: float) -> dict[str, float]:
        """Race the best plan against itself without each tactic, and keep those that clearly pay."""
        gains, names = {}, self.tactics[::-1]
        for name in names:
            rival = self.tuner.space.complete({**self.best, name: "off"})
            gain = self._gain_over(rival, seconds / len(names))
            if gain is not None and gain < CLEAR_GAIN:
                self.tuner.incumbent = rival
            elif gain is not None:  # With no time to measure it, the race that the tactic won stands.
                gains[name] = gain
        return gains

    def _gain_over(self, rival: Choices, seconds: float) -> float | None:
        workshop, own = self._workshop, self.tuner.results.losses(self.best)
        deadline, middle = workshop.spent + seconds, np.median(list(own.values()))
        typical = sorted(own, key=lambda entry: abs(own[entry] - middle))
        trials = (
            Trial(rival, entry, ABLATION_CAP * math.exp(own[entry]))
            for number, entry in enumerate(typical[:ABLATION_RUNS])
            if workshop.left and (number < FEWEST_ABLATIONS or workshop.spent < deadline)
        )
        runs = [(trial, run) for trial, run in self.tuner.evaluate(trials) if self.tuner.results.answers(trial)]
        losses = [self.tuner.results.loss(run) - own[trial.instance] for trial, run in runs]
        return math.exp(np.mean(losses)) if len(losses) >= FEWEST_ABLATIONS else None

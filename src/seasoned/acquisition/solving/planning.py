"""Plans that obey the rules, and where there is none, the few rules that forbid it."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from seasoned.acquisition.language import Frame, Ints, Rule
from seasoned.acquisition.language.scopes import Listed
from seasoned.acquisition.solving.conflicts import minimal_conflict
from seasoned.acquisition.solving.cpsat import Model, Outcome, whole_weights
from seasoned.errors import SeasonedError, SolverError
from seasoned.phrases import counted, listing
from seasoned.solvers import Clock

logger = logging.getLogger("seasoned")

Given = dict[int, int]

HABIT_WEIGHT = 10  # Of a habit that cannot be held for certain, beside the dearest soft rule.
FOR_PLACES = 3  # Seconds to narrow a conflict to some groups of its rules, which is only a courtesy.
# Each style suits some problems. Rules without costs are mostly clauses, on which the LP only takes time.
STYLES: tuple[dict[str, Any], ...] = (
    {"linearization_level": 0, "keep_all_feasible_solutions_in_presolve": True, "hint_conflict_limit": 2000},
    {"linearization_level": 0, "search_branching": "PORTFOLIO_WITH_QUICK_RESTART_SEARCH"},
    {"linearization_level": 2},
)
# These start from a plan that those above have found.
WITH_COSTS: tuple[dict[str, Any], ...] = (
    {"linearization_level": 0, "optimize_with_core": True},
    {"linearization_level": 2},
    {"interleave_search": True, "use_lns_only": True},
)


class NoPlanError(SeasonedError):
    """No plan exists. `numbers` are rules that conflict, with the given `cells`, and none of them can be left out."""

    def __init__(self, message: str, numbers: list[int], cells: list[tuple[int, ...]]) -> None:
        super().__init__(message)
        self.numbers, self.cells = numbers, cells


def build(frame: Frame, rules: Sequence[Rule], given: Given) -> Model:
    model = Model(frame, (rule for rule in rules if rule.weight is None))
    model.fix(given.keys(), given.values())
    if soft := whole_weights(rules):
        model.sat.minimize(sum(weight * breach for rule, weight in soft for breach in model.breaches(rule)))
    return model


def search(model: Model, seed: int, clock: Clock, patient: bool = True) -> Outcome:
    """Any plan. It restarts with more effort each time, since a search either succeeds early or is lost for long.

    Unless `patient`, each style has one try, in half of the time.
    """
    clock = clock if patient else clock.within(clock.remaining / 2)
    for attempt, (effort, style) in enumerate(_attempts(STYLES, patient)):
        model.sat.clear_hints()
        if not attempt:
            model.suggest(np.random.default_rng(seed % 2**31))
        outcome = model.solve(seed + 1009 * attempt, clock, effort, True, stop_after_first_solution=True, **style)
        if outcome.x is not None or outcome.settled or clock.stopped:
            break
    return outcome


def improve(model: Model, best: Outcome, seed: int, clock: Clock, patient: bool) -> Outcome:
    """The cheapest plan that is found from the model's last one."""
    model.resume()
    for attempt, (effort, style) in enumerate(_attempts(WITH_COSTS, patient)):
        if best.settled or clock.stopped:
            break
        outcome = model.solve(seed + 1009 * attempt, clock, effort, True, **style)
        if outcome.x is not None and (outcome.cost < best.cost or outcome.settled):
            best = outcome
            model.resume()
    return best


def _attempts(styles: Sequence[dict[str, Any]], patient: bool) -> Iterator[tuple[int, dict[str, Any]]]:
    return ((3 * 2**turn, style) for turn in (count() if patient else [0]) for style in styles)


def plans(
    frame: Frame, rules: Sequence[Rule], given: Given, seed: int, time_limit: float | None, habits: Sequence[Rule] = ()
) -> Iterator[Ints]:
    """Different plans, until there are no more. The time limit is for each.

    They keep all the habits while any such plan is found, then as many as they can, and at last any or none.
    """
    costs = [abs(rule.weight) for rule in rules if rule.weight]
    made: list[Ints] = []
    wished = [replace(habit, weight=HABIT_WEIGHT * max(costs, default=1)) for habit in habits]
    clock = Clock().within(time_limit)
    for extra in [habits, wished, []] if habits else [[]]:
        model = build(frame, [*rules, *extra], given)
        for x in made:
            model.exclude(x)
        while (outcome := search(model, seed + len(made), clock, patient=not extra)).x is not None:
            if model.sat.has_objective():
                outcome = improve(model, outcome, seed + len(made), clock, patient=bool(costs))
            assert outcome.x is not None
            _check(outcome.x, frame, rules, habits)
            if costs and not outcome.settled:
                logger.warning("The plan obeys the rules, but %g s did not prove it the cheapest.", time_limit)
            yield outcome.x
            made.append(outcome.x)
            model.exclude(outcome.x)
            clock = Clock().within(time_limit)
    if not outcome.impossible:
        raise SolverError(f"No plan was found in {time_limit:g} s, nor ruled out. Allow more time, or drop a rule.")
    if not made:
        raise explain(frame, rules, given, Clock().within(time_limit))


def _check(x: Ints, frame: Frame, rules: Sequence[Rule], habits: Sequence[Rule]) -> None:
    if any(rule.weight is None and not rule.holds(frame, x) for rule in rules):
        raise SolverError("CP-SAT's plan breaks a rule, so it is withheld. Please report this, with the rule set.")
    if passed := [habit for habit in habits if not habit.holds(frame, x)]:
        limits = counted(len(passed), "limit")
        logger.warning('The plan exceeds %s that no example did, such as "%s".', limits, passed[0].words(frame))


def explain(frame: Frame, rules: Sequence[Rule], given: Given, clock: Clock) -> NoPlanError:
    """Narrows the conflict to rules, then to given cells, and then to the groups of each rule."""

    def clash(some: Sequence[Rule], cells: Sequence[int]) -> bool:
        return not clock.stopped and search(build(frame, some, {c: given[c] for c in cells}), 0, clock).impossible

    hard = [number for number, rule in enumerate(rules) if rule.weight is None]
    numbers = minimal_conflict(hard, lambda some: clash([rules[n] for n in some], list(given)))
    cells = minimal_conflict(list(given), lambda some: clash([rules[n] for n in numbers], some))
    caveat = " Time ran out, so fewer may conflict too." if clock.stopped else ""
    parts = [
        (n, replace(rules[n], scope=Listed.of([group]))) for n in numbers for group in rules[n].scope.groups(frame)
    ]
    clock = clock.within(FOR_PLACES)
    parts = minimal_conflict(parts, lambda some: clash([rule for _, rule in some], cells)) if len(parts) < 500 else []
    lines = []
    for number in numbers:
        places = [rule.scope.words(frame) for owner, rule in parts if owner == number]
        narrowed = 0 < len(places) < min(len(rules[number].scope.groups(frame)), 7)
        lines.append(
            f"  {number + 1}. {rules[number].words(frame)}" + (f" (at {'; '.join(places)})" if narrowed else "")
        )
    if cells:
        values = [f"{frame.name(cell)} = {frame.array_of(cell).label(given[cell])}" for cell in cells]
        lines.append(f"  Given: {listing(values, most=30)}" + ("" if numbers else ", which no example holds"))
    message = "\n".join([f"No plan exists, since these conflict. Drop or change one of them.{caveat}", *lines])
    return NoPlanError(message, [number + 1 for number in numbers], [frame.index(cell) for cell in cells])

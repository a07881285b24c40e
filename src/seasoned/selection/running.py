"""Runs what a selector chooses, on real programs."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from seasoned.errors import InputError
from seasoned.runs import Runner
from seasoned.tuning.calls import Call, Run, Runnable
from seasoned.tuning.programs import as_runnable

if TYPE_CHECKING:
    from seasoned.selection.selector import Selector

NO_CUTOFF = 9e5  # Seconds. Twice this is about the longest that the system will wait.


@dataclass(frozen=True)
class Solved:
    """What `Selector.run` did.

    Attributes:
        algorithm: The one that succeeded, or None.
        value: What its function returned, or what its program printed.
        seconds: Wall time in all.
        attempts: Each algorithm that was run, and how that ended.
    """

    algorithm: str | None
    value: Any
    seconds: float
    attempts: Sequence[tuple[str, Run]]


def run(selector: Selector, instance: Any, programs: Any, features: Any, cores: int) -> Solved:
    """The presolvers, the features, and then the schedule, or on several `cores` a parallel portfolio.

    Time that a crash leaves goes to the backup, and then to the others by their rank.
    """
    runnables, compute = _runnables(selector, programs), _source(selector, features)
    started, attempts = time.monotonic(), list[tuple[str, Run]]()

    def left() -> float:
        return started + (selector.cutoff or NO_CUTOFF) - time.monotonic()

    def succeeds(names: Sequence[str], seconds: float) -> bool:
        """Run these side by side until one succeeds. What has crashed, or had as long before, is passed over."""
        cap = min(seconds, left())
        spent = {name for name, tried in attempts if tried.status != "timeout" or tried.seconds >= cap}
        calls = {name: Call(selector.configs_.get(name, {}), instance, cap, keep=True) for name in names}
        jobs = [(name, runnables[name].job(call)) for name, call in calls.items() if name not in spent and cap > 0]
        with closing(runner.run(jobs)) as outcomes:  # type: ignore[type-var]
            for name, outcome in outcomes:
                attempts.append((name, calls[name].run_of(outcome)))
                if attempts[-1][1].status == "ok":
                    return True
        return False

    with Runner(cores) as runner:
        solved = any(succeeds([name], seconds) for name, seconds in selector.presolvers_)
        if not solved:
            before = time.monotonic()
            row = compute(instance)
            plan = [([name], seconds) for name, seconds in selector.schedule(row, time.monotonic() - before)]
            plan = plan if cores == 1 else [(selector.portfolio(row, cores), left())]
            plan[-1:] = [(names, left()) for names, _ in plan[-1:]]
            plan += [([name], left()) for name in (selector.backup_, *selector.rank(row))]
            solved = any(succeeds(*step) for step in plan)
    name, value = (attempts[-1][0], attempts[-1][1].value) if solved else (None, None)
    return Solved(name, value, time.monotonic() - started, attempts)


def _runnables(selector: Selector, programs: Any) -> dict[str, Runnable]:
    if selector.configs_ and not isinstance(programs, Mapping):
        return dict.fromkeys(selector.algorithms_, as_runnable(programs, selector.defaults_))
    if absent := [name for name in selector.algorithms_ if not isinstance(programs, Mapping) or name not in programs]:
        raise InputError(f"No program is given for {absent[0]}. Give one by name for each of {selector.algorithms_}.")
    return {name: as_runnable(programs[name], {}) for name in selector.algorithms_}


def _source(selector: Selector, features: Any) -> Callable[[Any], Any]:
    """Features are given, or computed by the user's function, or else by our own extractor."""
    if callable(features):
        return features
    if features is not None or not selector.needs_:
        return lambda _: features
    from seasoned.features import GROUPS, Extractor

    if not (groups := {name.partition(".")[0] for name in selector.needs_}) <= set(GROUPS):
        raise InputError("This selector was fitted on features of your own. Give them for the instance too.")

    def extract(path: Any) -> dict[str, float]:
        with Extractor(groups) as extractor:
            return dict.fromkeys(selector.needs_, float("nan")) | extractor.extract(path).values

    return extract

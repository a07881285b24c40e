"""`verify`: a proof that a trained model keeps a property over a region, or a counterexample."""

from __future__ import annotations

import time
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from seasoned.embedding.direct.arguments import as_given, read_point, read_region, read_units
from seasoned.embedding.direct.engine import maximize_over, stopwatch
from seasoned.embedding.direct.goal import Goal, output_place
from seasoned.embedding.direct.region import Region
from seasoned.embedding.direct.search import Incumbent
from seasoned.errors import InputError
from seasoned.predictors import Link, Network, Predictor, as_predictor
from seasoned.problem import Floats
from seasoned.solvers import Clock, Limits


@dataclass(frozen=True, eq=False)
class Verdict:
    """What `verify` returns. It is true only where the property is proved.

    A counterexample is in `x`, and by name in `values`. With `nearest`, it lies at that `distance`, and none lies
    within the `bound`.
    """

    status: Literal["proved", "refuted", "unknown"]
    x: Floats | None = None
    values: dict[str, Any] = field(default_factory=dict, repr=False)
    distance: float | None = None
    bound: float | None = None
    seconds: float = 0.0
    interrupted: bool = False

    def __bool__(self) -> bool:
        return self.status == "proved"


def verify(
    predictor: Any,
    region: Any,
    *,
    label: Any = None,
    at_least: float | None = None,
    at_most: float | None = None,
    output: Any = None,
    nearest: Any = None,
    units: Any = 1.0,
    constraints: Any = None,
    integrality: Any = None,
    time_limit: float | None = None,
    gap: float = 1e-4,
    method: str = "auto",
) -> Verdict:
    """Prove that all over the region the class is `label`, or the `output` is `at_least` or `at_most` so much.

    The region and its `constraints` and `integrality` are given as to `optimize`. With a point as `nearest`, the
    counterexample is the nearest to it, within the `gap`, by the largest change to any numeric input counted in its
    `units`. A classifier's property is then by default that the class stays what it is at that point.

    Returns a `Verdict`, which is true only if the property is proved.
    """
    started, limits = time.monotonic(), Limits().updated(gap, time_limit, None, None)
    with stopwatch(limits.time_limit) as clock:
        trained = as_predictor(predictor)
        space = read_region(trained, region, constraints, integrality)
        if len(empty := np.flatnonzero(space.lower > space.upper)):  # Anything at all holds over no points.
            name = trained.names[np.searchsorted(space.starts, empty[0], "right") - 1]
            raise InputError(f"The region leaves the input {name} no value. Correct its range.")
        if nearest is not None:
            centre, steps = read_point(trained, nearest, "nearest"), read_units(trained, units)
            space = replace(space, anchor=space.columns(centre))
            if all(each is None for each in (label, at_least, at_most)) and len(_ranking(trained)) > 1:
                ranked = _ranking(trained) @ trained.core.scores(centre[None])[0]
                label = (trained.classes or range(len(ranked)))[int(ranked.argmax())]
        hunt = Hunt(trained, _breaches(trained, label, at_least, at_most, output), method, clock)
        if nearest is not None:  # What is nearly broken at the point is the likeliest to break near it.
            scores = trained.core.scores(centre[None])
            hunt.breaches.sort(key=lambda breach: breach.floor - breach.goal.of_scores(scores)[0])
        found, proved = hunt.within(space)
        if found is None and space.is_empty():
            raise InputError("The constraints leave the region no point, so anything would hold there. Correct them.")
        distance = bound = None
        if found is not None and nearest is not None:
            found, distance, bound = hunt.nearest(space, found, steps, max(limits.gap, 1e-12))
    x, values = as_given(trained, None if found is None else space.codes(found), region)
    status: Any = "refuted" if found is not None else "proved" if proved else "unknown"
    return Verdict(status, x, values, distance, bound, time.monotonic() - started, clock.interrupt.is_set())


def _ranking(predictor: Predictor) -> Floats:
    """A network that ends in plain scores is read as a classifier here."""
    return predictor.class_weights if predictor.classes else np.eye(predictor.core.num_scores)


def _breaches(predictor: Predictor, label: Any, at_least: Any, at_most: Any, output: Any) -> list[Breach]:
    """The ways to break the property."""
    breaches = []
    for limit, maximize in (at_least, False), (at_most, True):
        if limit is not None:
            if not isinstance(limit, Real) or np.isnan(float(limit)):
                raise InputError(f"A limit on the output is {limit!r}. Give a number.")
            goal = Goal.of(predictor, label if output is None else output, maximize)
            # An output that just meets the limit must not be taken past it by the rounding of the link's inverse.
            room = 0 if goal.link == Link() else goal.sign * np.sign(float(limit)) * 1e-15
            breaches.append(Breach(goal, goal.value_at(float(limit) * (1 + room))))
    if label is not None:
        place, ranking = output_place(predictor, label), _ranking(predictor)
        for other in np.delete(np.arange(len(ranking)), place):  # An earlier class wins a tie.
            breaches.append(Breach(Goal(ranking[[other]] - ranking[place], 1.0, Link()), -1e-300 * (other < place)))
    if not breaches:
        raise InputError("There is no property to verify. Give a classifier's `label`, or `at_least` or `at_most`.")
    return breaches


@dataclass(eq=False)
class Breach:
    """One way to break the property: a goal with a value above its floor."""

    goal: Goal
    floor: float
    free: float = -1.0  # The radius within which it is proved not to happen.


@dataclass(frozen=True)
class Hunt:
    """A search for counterexamples."""

    predictor: Predictor
    breaches: list[Breach]
    method: str
    clock: Clock

    def within(self, region: Region, radius: float = np.inf, margin: float = 0.0) -> tuple[Floats | None, bool]:
        """The columns of a counterexample, or else whether it is proved that there is none."""
        for breach in [each for each in self.breaches if each.free < radius and each.floor < np.inf]:
            best = Incumbent(self.predictor, region, breach.goal, 0.0, breach.floor + margin)
            bound = maximize_over(best, self.method, self.clock)[0]
            if best.value > breach.floor + margin:
                return best.x, False
            if bound <= max(best.cutoff, breach.floor) + best.noise and not margin:
                breach.free = radius
        return None, all(each.free >= radius or each.floor == np.inf for each in self.breaches)

    def nearest(self, region: Region, found: Floats, steps: Floats, gap: float) -> tuple[Floats, float, float]:
        """Bisect on the radius. Returns the nearest counterexample, its distance, and the radius proved free."""
        anchor, steps = np.asarray(region.anchor), np.repeat(steps, np.diff(region.starts))

        def distance(x: Floats) -> float:
            return float((np.abs(x - anchor) / steps).max())

        def ball(radius: float) -> Region:
            reach = np.where(np.isinf(steps), np.inf, radius * np.minimum(steps, 1e300))
            return replace(
                region, lower=np.maximum(region.lower, anchor - reach), upper=np.minimum(region.upper, anchor + reach)
            )

        # One breach is bisected at a time, so that most of the others need one proof and not twenty.
        far, breaches = distance(found), [each for each in self.breaches if max(each.free, each.floor) < np.inf]
        for breach in breaches:
            alone = replace(self, breaches=[breach])
            tried, radius = 0.0, 0.0 if breach is breaches[0] else far * (1 - 0.99 * gap)
            while far - tried > gap * far and far > 1e-15 and not self.clock.stopped:
                if (nearer := alone.within(ball(radius), radius)[0]) is not None:
                    found, far = nearer, min(distance(nearer), radius)
                else:
                    tried = radius
                radius = (tried + far) / 2
        free = min(far, *(max(each.free, 0.0) for each in breaches))
        if self.predictor.float32 and isinstance(self.predictor.core, Network):
            # So near the border, the framework's own rounding could put the point back on the safe side.
            margin = 2e-6 * float(np.abs(self.predictor.core.values(region.codes(found)[None])[0, len(found) :]).max())
            for growth in (1, 10, 100):
                if (clear := self.within(ball(far * (1 + growth * gap)), margin=margin)[0]) is not None:
                    return clear, distance(clear), free
        return found, distance(found), free

"""From a scope and a measure to the rules about them that the examples obey, each with its evidence."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from seasoned.acquisition.language import Basis, Evidence, Flags, Ints, Rule, Span
from seasoned.acquisition.language.measures import ALL_DIFFERENT, Extremes, Measure
from seasoned.acquisition.language.resizing import GROWTH, growth
from seasoned.acquisition.language.rule import observe
from seasoned.acquisition.language.scopes import Blocks, Scope, Some
from seasoned.acquisition.observing.chance import Sample, birthday_surprise, surprise, wall
from seasoned.acquisition.observing.pools import picks, pools

SIGNIFICANT = math.log(20)  # One chance in 20 that any rule at all is kept by chance.
WALL = 4  # Observations that should have passed a limit. None doing so is a chance of 2%.
MANY_EXAMPLES = 300  # From so many on, a limit that is reached ten times is a wall.
KINDS = 10  # About how many kinds of rule share the chance of a false one.


@dataclass(eq=False)
class Proposal:
    """Something to measure, about which a rule may hold."""

    scope: Scope
    measure: Measure
    span: Span | None = None  # Without one, the limits are taken from the examples.
    pooled: bool = False  # Whether its groups may have different limits.
    runs: tuple[Scope, Span] | None = None  # Lines, and values whose runs alone might explain it.
    ceiling: float = math.inf  # The most that it can surprise, given plainer facts about the examples.
    tries: float = 1  # How many proposals are as plain as this one.
    _shuffled: dict[tuple[Sample, object], Extremes] = field(default_factory=dict, init=False)

    def surprise(self, sample: Sample, span: Span, groups: Ints | slice) -> float:
        """The least under any shuffle. One that never breaks a rule on counts has it built in, and is passed over."""

        def under(key: object, shuffled: Ints) -> float:
            if (sample, key) not in self._shuffled:
                self._shuffled[sample, key] = observe(self.scope, self.measure, sample.frame, shuffled)
            least, most = self._shuffled[sample, key]
            return surprise(span, (least[:, groups], most[:, groups]))

        least = under("independent", sample.independent)
        if least and (self.measure, span) == ALL_DIFFERENT and isinstance(self.scope, Blocks):
            least = max(least, birthday_surprise(sample, self.scope))  # For long groups it is too large to sample.
        for scope, shuffled in sample.shuffles.items():
            # Mixing the examples keeps each row's own level, which is just what a pool's rule is about.
            if least * len(sample.x) > 1 and not (scope is None and self.pooled):
                is_about_order = scope == self.scope and not self.measure.order_free
                least = min(least, under(scope, shuffled) or (0 if is_about_order else least))
        if self.runs and least * len(sample.x) > 1:
            least = min(least, under("runs", sample.runs_shuffled(*self.runs)))
        return min(least * len(sample.x), self.ceiling)

    def forget(self) -> None:
        self._shuffled.clear()

    def candidates(self, samples: Sequence[Sample]) -> Iterator[Candidate]:
        """The first sample has the largest shape."""
        if self.span is not None:
            rule = Rule(self.scope, self.measure, self.span)
            # Most fail at once, so two examples are tried before the others.
            if all(rule.holds(s.frame, x) for s in samples for x in (s.x[:2], s.x[2:])):
                yield Candidate(rule, self, samples)
            return
        seen = [observe(self.scope, self.measure, sample.frame, sample.x) for sample in samples]
        if not seen[0][0].size:
            return
        if self.pooled and len(samples) == 1:
            yield from self._by_pools(samples, *seen[0])
        for name in GROWTH if len(samples) > 1 else [""]:
            shifts = [growth(name, sample.frame, samples[0].frame) for sample in samples]
            least, most = (
                np.concatenate([e[side].ravel() + by for e, by in zip(seen, shifts, strict=True)]) for side in (0, 1)
            )
            if not name or (least.min() == most.max() and any(shifts)):
                for candidate in self._limits(samples, least, most, ("low", "high")):
                    yield replace(candidate, rule=replace(candidate.rule, growth=name))

    def _by_pools(self, samples: Sequence[Sample], least: Ints, most: Ints) -> Iterator[Candidate]:
        ends = {("low", "high"): most} if (least == most).all() else {("low",): least, ("high",): most}
        for sides, values in ends.items():
            for pool in pools(values):
                limits = list(self._limits(samples, least[:, pool], most[:, pool], sides))
                if len(limits) == 2 and all(limit.firm for limit in limits):  # One side faces the other pools.
                    span = Span.common(limit.rule.span for limit in limits)
                    limits = [replace(limits[0], rule=replace(limits[0].rule, span=span))]
                for limit in limits:
                    rule = replace(limit.rule, scope=Some(self.scope, tuple(pool.tolist())))
                    yield replace(limit, rule=rule, groups=pool, picks=picks(pool, values.shape[1]))

    def _limits(self, samples: Sequence[Sample], least: Ints, most: Ints, sides: Sequence[str]) -> Iterator[Candidate]:
        low, high = int(least.min()), int(most.max())
        sides = [side for side in sides if side in self.measure.sides]
        if low == high and len(sides) == 2:
            yield Candidate(Rule(self.scope, self.measure, Span.only(low)), self, samples, most.size >= 3, most.size)
            return
        for side in sides:
            distances = (least - low if side == "low" else high - most).ravel().astype(np.int64)
            beyond, width = wall(distances)
            attained = int(np.count_nonzero(distances == 0))
            # On a fine scale, the true limit lies a little past the last observation.
            slack = 0 if attained >= 5 else int(3 * width / int((distances < width).sum()) * (width > 1))
            span = Span(low=low - slack) if side == "low" else Span(high=high + slack)
            firm = beyond >= WALL or (attained >= 10 and len(samples[0].x) >= MANY_EXAMPLES)
            rule = Rule(self.scope, self.measure, span)
            yield Candidate(rule, self, samples, firm, attained, max(beyond, WALL * firm))


Proposals = Iterator[Proposal]


@dataclass(eq=False)
class Candidate:
    """A rule that all examples obey, and how sure it is."""

    rule: Rule
    proposal: Proposal
    samples: Sequence[Sample]
    firm: bool = True  # Its limit is a natural one, or a wall.
    attained: int | None = None  # How many observations reach its limit.
    beyond: float = math.inf  # How many observations should have passed a limit that was fitted to them.
    groups: Ints | slice = field(default_factory=lambda: slice(None))
    picks: float = 1  # How many pools are as plain as its own.
    share: float = 1.0  # Of its groups, those that the rules before it do not imply.

    def at(self, sample: Sample) -> Rule:
        """The rule at the size of this sample."""
        shift = growth(self.rule.growth, self.samples[0].frame, sample.frame)
        return replace(self.rule, span=self.rule.span.shifted(shift)) if shift else self.rule

    def rejects(self, sample: Sample, x: Ints) -> Flags:
        return self.at(sample).rejects(sample.frame, x)

    @cached_property
    def surprise(self) -> float:
        return sum(self.proposal.surprise(sample, self.at(sample).span, self.groups) for sample in self.samples)

    @property
    def margin(self) -> float:
        """Its surprise, less what trying so many rules would bring by itself."""
        return self.surprise * self.share - math.log(self.proposal.tries * self.picks)

    @property
    def significant(self) -> bool:
        return self.firm and self.margin >= SIGNIFICANT

    def stated(self, basis: Basis, rejects: int = 0) -> Rule:
        # Examples may lean one way, which no shuffle does, and still have no limit there. So the weaker test counts.
        chance = math.exp(-max(min(self.margin, self.beyond), 0))
        examples = sum(len(sample.x) for sample in self.samples)
        attained = None if self.rule.span.is_single else self.attained
        return replace(self.rule, evidence=Evidence(basis, examples, chance, attained, rejects))

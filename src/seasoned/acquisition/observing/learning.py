"""`acquire`: rules from good examples, and from bad ones if there are any."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.acquisition.examples.batches import Batch, read_batches
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.surveying import minutes_of
from seasoned.acquisition.language import Array, Evidence, Frame, Ints, Rule
from seasoned.acquisition.language.resizing import resized_frame, resized_rule
from seasoned.acquisition.language.rule import domain_rule
from seasoned.acquisition.language.sequences import Minutes
from seasoned.acquisition.observing.candidates import SIGNIFICANT, Candidate, Proposal
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.covering import cover
from seasoned.acquisition.observing.habits import habits
from seasoned.acquisition.observing.implications import Premises, Prover
from seasoned.acquisition.observing.irregular import irregular
from seasoned.acquisition.observing.joining import joined
from seasoned.acquisition.observing.linear import equations, inequalities
from seasoned.acquisition.observing.regular import regular
from seasoned.acquisition.observing.traits import FEW_VALUES
from seasoned.acquisition.pairwise.convergence import verdict
from seasoned.acquisition.rules import Rules
from seasoned.arguments import check_whole

FEW_CELLS, DRAWS, ENOUGH_DRAWS = 16, 20_000, 50  # For `reconsider`.
MOST_DOUBTFUL = 5
MOST_REVISITED = 80  # Of more rules, `summary` leaves none out.


def acquire(
    examples: Any,
    negatives: Any = None,
    *,
    values: Iterable[Any] | None = None,
    hours: Mapping[Any, float] | None = None,
    any_size: bool = False,
    layout: str | None = None,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
    seed: int = 0,
) -> Rules:
    """Learn the rules that the examples obey, less those that others imply and those that may hold by chance.

    Args:
        examples: Good tables. Each is an array, a dict of arrays, a DataFrame or a list of records. A path names a
            CSV file, a workbook with an example on each sheet, or a folder of them.
        negatives: Tables that break some rule, in the same forms.
        values: All that a cell may hold, if the examples show only some.
        hours: The length of each shift, as in `{"Day": 7.5, "Night": 10}`, for rules on the time worked.
        any_size: Examples may differ in shape, and the rules carry over to any other.
        layout: "grid", "plain" or "list", in place of what is recognised.
        columns: Of a list, the keys and then the value, or the round and both parties.
        sheet: The one sheet to read of each workbook.
        seed: Of the shuffles that tell a rule from chance.

    Returns:
        The rules, each with its evidence.
    """
    check_whole(seed, "seed")
    form, batches = read_batches(examples, negatives, values, any_size, layout, columns, sheet)
    minutes = minutes_of(hours, batches[0].frame.arrays[0]) if hours else None
    rules = learn(form, batches, seed, values_given=values is not None, any_size=any_size, minutes=minutes)
    return verdict(rules, batches) if any(len(batch.bad) for batch in batches) else rules


def learn(
    form: Layout,
    batches: Sequence[Batch],
    seed: int,
    *,
    values_given: bool,
    any_size: bool = False,
    minutes: Minutes | None = None,
) -> Rules:
    rng = np.random.default_rng(seed)
    samples = [Sample(batch.frame, batch.good, rng, minutes) for batch in batches if len(batch.good)]
    learner, largest = _Learner(samples, values_given, any_size), samples[0]
    learner.consider(filter(learner.admits, regular(largest)))
    if not any_size:
        learner.consider(inequalities(largest, learner.rules))
        settled = learner.premises.apart | learner.premises.paired
        learner.consider(irregular(largest, settled, anything=len(learner.unexplained(batches[0])) > 0))
        learner.consider(equations(largest, learner.rules))
    learner.reconsider()
    if bad := [(Sample(batch.frame, x, rng), x) for batch in batches if len(x := learner.unexplained(batch))]:
        for candidate, count in cover(learner.spare, samples, bad, planes=not any_size):
            learner.keep(candidate.stated("needed", count))
    rules = learner.summary()
    usual = () if any_size else habits(largest, rules)
    return Rules(learner.frame, rules, form, learner.doubtful(), any_size=any_size, habits=usual)


class _Learner:
    """The first sample has the largest shape, for which the rules are stated."""

    def __init__(self, samples: list[Sample], values_given: bool, any_size: bool) -> None:
        self.samples, self.any_size = samples, any_size
        self.rules: list[Rule] = []
        self.kept: list[Candidate] = []
        self.spare: list[Candidate] = []  # They hold in the examples, but perhaps by chance.
        sample = samples[0]
        closed = [values_given or _shows_all_values(sample, number) for number in range(len(sample.frame.arrays))]
        self.frame = sample.frame = Frame(tuple(_for_plans(sample, *array) for array in enumerate(closed)))
        self.premises = Premises(self.frame, Prover())
        evidence = Evidence() if values_given else Evidence("observed", sum(len(s.x) for s in samples))
        for number in np.flatnonzero(closed).tolist():
            rule = domain_rule(self.frame, number, evidence)
            sized = [resized_frame(self.frame, other.frame.shapes) for other in samples]
            if all(resized_rule(rule, self.frame, f).holds(f, s.x) for f, s in zip(sized, samples, strict=True)):
                self.rules.append(rule)

    def admits(self, item: Proposal | Rule) -> bool:
        return not (self.any_size and item.scope.particular)

    def consider(self, proposals: Iterable[Proposal]) -> None:
        for proposal in proposals:
            for candidate in proposal.candidates(self.samples):
                if not self.admits(candidate.rule):
                    continue
                if candidate.significant:  # Only then is a proof worth its time. It may take the significance away.
                    candidate.share = self.premises.open_share(candidate.rule)
                if candidate.significant:
                    self.keep(candidate.stated("observed"))
                    self.kept.append(candidate)
                elif candidate.share:
                    self.spare.append(candidate)
            proposal.forget()

    def reconsider(self) -> None:
        """In a small table, random draws often obey all rules but one. Its chance is then known, given the others."""
        if self.frame.size > FEW_CELLS or len(self.kept) < 2:
            return
        draws = [sample.drawn(DRAWS) for sample in self.samples]
        breaks = {
            candidate: list(map(candidate.rejects, self.samples, draws))
            for candidate in sorted(self.kept, key=lambda candidate: candidate.margin)
        }
        for candidate in list(breaks):
            found = 0.0
            for number, sample in enumerate(self.samples):
                others = [flags[number] for other, flags in breaks.items() if other is not candidate]
                fitting = ~np.any([np.zeros(DRAWS, bool), *others], axis=0)
                spared = np.count_nonzero(fitting & ~breaks[candidate][number])
                found += len(sample.x) * np.log(fitting.sum() / spared) if spared >= ENOUGH_DRAWS else np.inf
            # One that the others imply outright may yet be the plainer way to say it, which `summary` decides.
            if 0 < found < candidate.surprise * candidate.share:
                candidate.share = found / candidate.surprise
            if not candidate.significant:
                del breaks[candidate]
                self.rules.remove(candidate.rule)
                self.spare.append(candidate)
        self.premises = Premises(self.frame, self.premises.prover, self.rules)

    def keep(self, rule: Rule) -> None:
        self.rules.append(rule)
        self.premises.add(rule)

    def unexplained(self, batch: Batch) -> Ints:
        return batch.bad[batch.unexplained(self.rules, self.frame)]

    def doubtful(self) -> tuple[Rule, ...]:
        near = [c for c in self.spare if c.firm and c.surprise >= SIGNIFICANT and c.rule not in self.rules]
        found: list[Rule] = []
        for candidate in sorted(near, key=lambda candidate: -candidate.margin)[: 2 * MOST_DOUBTFUL]:
            if candidate.margin > 1 and len(found) < MOST_DOUBTFUL:  # Proofs take time, and only lower the margin.
                candidate.share = min(candidate.share, self.premises.open_share(candidate.rule))
                if candidate.margin > 1:
                    found.append(candidate.stated("doubtful"))
                    self.premises.add(candidate.rule)
        return tuple(found)

    def summary(self) -> tuple[Rule, ...]:
        """Without rules that later ones have come to imply, and with those joined that read better as one."""
        rules = list(self.rules)
        for rule in rules[::-1] if len(rules) <= MOST_REVISITED else ():
            others = [other for other in rules if other is not rule]
            if Premises(self.frame, self.premises.prover, others).imply(rule):
                rules = others
        return joined(rules, self.frame, self.premises.apart)


def _for_plans(sample: Sample, number: int, closed: bool) -> Array:
    """A plan may use the values between those seen, unless their absence is a rule."""
    array = sample.frame.arrays[number]
    domain = array.domain if closed else replace(array.domain, without=())
    shares = [float((sample.values(number) == v).mean()) for v in domain.values] if len(domain) <= FEW_VALUES else []
    return replace(array, domain=domain, shares=tuple(shares))


def _shows_all_values(sample: Sample, array: int) -> bool:
    """Whether a value that no example holds is forbidden: so for labels, and where none of the values is rare."""
    described, counts = sample.frame.arrays[array], np.unique(sample.values(array), return_counts=True)[1]
    gapless = not described.domain.without and len(counts) == len(described.domain) and described.size > 1
    often = counts.min() >= 5 and len(counts) == len(described.domain)
    return bool(described.labels) or often or (gapless and counts.min() >= min(2, counts.max()))

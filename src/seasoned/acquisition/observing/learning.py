"""`acquire`: rules from good examples, and from bad ones if there are any."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from seasoned.acquisition.asking.clausal import verdict
from seasoned.acquisition.examples.batches import Batch, read_batches
from seasoned.acquisition.examples.coding import minutes_of
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.language.cliques import cliques
from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.measures import ALL_DIFFERENT
from seasoned.acquisition.language.resizing import resized_frame, resized_rule
from seasoned.acquisition.language.rule import Evidence, Rule, domain_rule
from seasoned.acquisition.language.scopes import Listed, Some
from seasoned.acquisition.language.sequences import Minutes
from seasoned.acquisition.language.spans import Flags, Ints, Span
from seasoned.acquisition.observing.candidates import SIGNIFICANT, Candidate, Proposal
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.covering import cover
from seasoned.acquisition.observing.habits import habits
from seasoned.acquisition.observing.implications import Premises, Prover
from seasoned.acquisition.observing.irregular import irregular
from seasoned.acquisition.observing.linear import equations, inequalities
from seasoned.acquisition.observing.regular import FEW_VALUES, regular
from seasoned.acquisition.rules import Rules

FEW_CELLS, DRAWS, ENOUGH_DRAWS = 16, 20_000, 50
MOST_DOUBTFUL = 5
MOST_REVISITED = 80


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
    form, batches = read_batches(examples, negatives, values, any_size, layout, columns, sheet)
    minutes = minutes_of(hours, batches[0].frame.arrays[0]) if hours else None
    rules = learn(form, batches, values is not None, any_size, seed, minutes)
    return verdict(rules, batches) if any(len(batch.bad) for batch in batches) else rules


def learn(
    form: Layout,
    batches: Sequence[Batch],
    values_given: bool,
    any_size: bool,
    seed: int,
    minutes: Minutes | None = None,
) -> Rules:
    rng = np.random.default_rng(seed)
    learner = _Learner([Sample(b.frame, b.good, rng, minutes) for b in batches if len(b.good)], values_given)
    largest = learner.samples[0]
    learner.consider(p for p in regular(largest) if not (any_size and isinstance(p.scope, Listed)))
    if not any_size:
        learner.consider(inequalities(largest, learner.rules))
        settled, puzzling = learner.premises.apart | learner.premises.paired, len(learner.unexplained(batches[0]))
        learner.consider(irregular(largest, settled, puzzling > 0))
        learner.consider(equations(largest, learner.rules))
    learner.reconsider()
    if bad := [(Sample(b.frame, x, rng), x) for b in batches if len(x := learner.unexplained(b))]:
        for candidate, count in cover(learner.spare, learner.samples, bad):
            learner.keep(candidate.stated("needed", count))
    rules = learner.summary()
    usual = () if any_size else habits(largest, rules)
    return Rules(learner.frame, rules, form, learner.doubtful(), any_size=any_size, habits=usual)


class _Learner:
    def __init__(self, samples: list[Sample], values_given: bool) -> None:
        self.samples, self.spare, self.rules = samples, list[Candidate](), list[Rule]()
        self.kept, sample = list[Candidate](), samples[0]
        closed = [values_given or _shows_all_values(sample, number) for number in range(len(sample.frame.arrays))]
        self.frame = sample.frame = Frame(tuple(map(partial(_for_plans, sample), range(len(closed)), closed)))
        self.premises = Premises(self.frame, Prover())
        evidence = Evidence() if values_given else Evidence("observed", sum(len(s.x) for s in samples))
        for number in np.flatnonzero(closed).tolist():
            rule = domain_rule(self.frame, number, self.frame.arrays[number].domain, evidence)
            if not any(self._at(rule, other.frame).broken(other.frame, other.x).any() for other in samples):
                self.rules.append(rule)

    def _at(self, rule: Rule, frame: Frame) -> Rule:
        shapes = [array.shape for array in frame.arrays]
        return resized_rule(rule, self.frame, resized_frame(self.frame, shapes))

    def consider(self, proposals: Iterable[Proposal]) -> None:
        for proposal in proposals:
            for candidate in proposal.candidates(self.samples):
                if candidate.significant:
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
            candidate: [
                candidate.at(s).broken(s.frame, x).any(axis=1) for s, x in zip(self.samples, draws, strict=True)
            ]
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
        bad = batch.bad
        for rule in self.rules:
            bad = bad[~self._at(rule, batch.frame).broken(batch.frame, bad).any(axis=1)]
        return bad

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
        return _joined(rules, self.frame, self.premises.apart)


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


def _joined(rules: list[Rule], frame: Frame, apart: Flags) -> tuple[Rule, ...]:
    """A lower and an upper limit become a range, and pools or listed groups with one demand become one rule."""
    ranges = [
        replace(alike[0], span=Span.common(rule.span for rule in alike), evidence=_weakest(alike))
        for alike in _grouped(rules, lambda rule: (rule.scope, rule.measure, rule.growth))
    ]
    joined = []
    for alike in _grouped(ranges, _demand):
        first, scope = alike[0], alike[0].scope
        if len(alike) > 1 and isinstance(scope, Some):
            chosen = {number for rule in alike if isinstance(rule.scope, Some) for number in rule.scope.chosen}
            scope = Some(scope.scope, tuple(sorted(chosen)))
        elif len(alike) > 1:
            groups: Any = [rule.scope.groups(frame)[0] for rule in alike]
            if (first.measure, first.span) == ALL_DIFFERENT:
                wanted = np.zeros_like(apart)
                wanted[tuple(np.transpose(groups))] = True
                groups = cliques(wanted | wanted.T, apart)
            scope = Listed.of(groups)
        joined.append(replace(first, scope=scope, evidence=_weakest(alike)))
    return tuple(joined)


def _grouped(rules: list[Rule], key: Callable[[Rule], object]) -> list[list[Rule]]:
    groups = defaultdict(list)
    for rule in rules:
        groups[key(rule)].append(rule)
    return list(groups.values())


def _demand(rule: Rule) -> object:
    if not isinstance(rule.scope, Listed | Some):
        return rule
    return rule.scope.scope if isinstance(rule.scope, Some) else None, rule.measure, rule.span, rule.evidence.basis


def _weakest(rules: list[Rule]) -> Evidence:
    rejects = sum(rule.evidence.rejects for rule in rules)
    return replace(max((rule.evidence for rule in rules), key=lambda evidence: evidence.chance or 0), rejects=rejects)

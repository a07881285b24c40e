"""A version space's best guess as a few rules, each marked as confirmed or only generalised."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from seasoned.acquisition.language import Basis, Evidence, Flags, Rule, Span
from seasoned.acquisition.language.cliques import cliques
from seasoned.acquisition.language.measures import ALL_DIFFERENT, DIFFERENCE, Measure, Repeats, Total
from seasoned.acquisition.language.rule import domain_rule
from seasoned.acquisition.language.scopes import Listed, Scope, Some
from seasoned.acquisition.pairwise.beliefs import Beliefs, pairs_within
from seasoned.acquisition.pairwise.bias import UNEQUAL, Bias
from seasoned.acquisition.pairwise.version_space import IMPLIED, VersionSpace


def best_guess(space: VersionSpace, beliefs: Beliefs, converged: bool = False) -> list[Rule]:
    """The confirmed candidates, the likely ones, and the likeliest of each clause that those leave unexplained."""
    bias, (before, after) = space.bias, beliefs.chances(space)
    settled = space.confirmed | (space.state == IMPLIED)
    chosen = space.confirmed | ((before > 0.5) & (not converged))
    unexplained = list(space.clauses.values())
    while unexplained := [clause for clause in unexplained if not chosen[clause].any()]:
        chosen[(np.bincount(np.concatenate(unexplained), minlength=bias.size) * after).argmax()] = True
    settled |= space.undecided & converged  # Any explanation of the clauses then has the same solutions.
    return summarise(beliefs, chosen, settled)


def summarise(beliefs: Beliefs, chosen: Flags, settled: Flags, unsure: Basis = "generalised") -> list[Rule]:
    frame = beliefs.bias.frame
    rules = [domain_rule(frame, number, Evidence()) for number in range(len(frame.arrays))]
    for rule, sure in _Summary(beliefs, chosen, settled).rules():
        evidence = Evidence("confirmed" if sure.all() else unsure, confirmed=(int(sure.sum()), len(sure)))
        rules.append(replace(rule, evidence=evidence))
    return rules


class _Summary:
    def __init__(self, beliefs: Beliefs, chosen: Flags, settled: Flags) -> None:
        self.beliefs, self.bias, self.chosen, self.settled = beliefs, beliefs.bias, chosen, settled

    def rules(self) -> Iterator[tuple[Rule, Flags]]:
        """Each with which of its pairs or cells are settled."""
        bias = self.bias
        patterns, which = np.unique(bias.pairs(self.chosen), axis=0, return_inverse=True)
        demands: dict[tuple[Measure, Span], tuple[Flags, list[int]]] = {}
        for number, pattern in enumerate(patterns):
            for demand, relations in _demands(bias, pattern):
                demands.setdefault(demand, (np.zeros(len(which), bool), relations))[0][which == number] = True
        for (measure, span), (wanted, relations) in demands.items():
            sure = np.logical_and.reduce(bias.pairs(self.settled)[:, relations], axis=1)
            true = np.logical_and.reduce(bias.pairs(self.chosen | self.settled)[:, relations], axis=1)
            for scope, pairs in self._scopes(wanted, true, sure, isinstance(measure, Repeats)):
                yield Rule(scope, measure, span), sure[pairs]
        barred = defaultdict(list)
        for cell, (flags, sure) in enumerate(zip(bias.cells(self.chosen), bias.cells(self.settled), strict=True)):
            if flags.any():
                left = bias.values[~flags & ~bias.foreign[cell]]
                span = Span.only(left[0]) if len(left) == 1 else Span(without=tuple(bias.values[flags].tolist()))
                barred[span, sure[flags].all()].append([cell])
        for (span, certain), cells in barred.items():
            yield Rule(Listed.of(cells), Total(), span), np.full(len(cells), certain)

    def _scopes(self, wanted: Flags, true: Flags, sure: Flags, any_length: bool) -> Iterator[tuple[Scope, Flags]]:
        """Covers the wanted pairs with the true groups of families, the most useful first, and lists the rest."""
        bias, options = self.bias, []
        for scope in self.beliefs.families:
            groups = [pairs for bundle in scope.bundles(bias.frame) for pairs in pairs_within(bias, bundle)]
            kept = [number for number, pairs in enumerate(groups) if true[pairs].all()]
            if len(kept) >= 0.7 * len(groups) and (any_length or max(map(len, groups)) == 1):
                covered = np.bincount(np.concatenate([groups[number] for number in kept]), minlength=len(true)) > 0
                options.append((scope if len(kept) == len(groups) else Some(scope, tuple(kept)), covered))
        while options:
            scope, covered = max(options, key=lambda option: (option[1] & wanted).sum())
            if (covered & wanted).sum() < max(2, covered.sum() / 5):
                break
            yield scope, covered
            wanted = wanted & ~covered
        for pairs, usable in ((wanted & sure, true & sure), (wanted & ~sure, true)):
            if pairs.any():
                ends = np.column_stack([bias.first[pairs], bias.second[pairs]])
                square = (np.append(flags, False)[bias.pair] for flags in (pairs, usable))
                yield Listed.of(cliques(*square) if any_length else ends), pairs


def _demands(bias: Bias, pattern: Flags) -> Iterator[tuple[tuple[Measure, Span], list[int]]]:
    """The relations on one pair, without those that the others imply, and with those on one measure joined."""
    kept = sorted(
        np.flatnonzero(pattern).tolist(), key=lambda number: (bias.relations[number].prior, bias.strictness[number])
    )
    for number in list(kept):
        others = [other for other in kept if other != number]
        if (bias.breaks[:, others].any(axis=1) >= bias.breaks[:, number]).all():
            kept = others
    by_measure = defaultdict(list)
    for number in kept:
        by_measure[bias.relations[number].measure].append(number)
    for measure, numbers in by_measure.items():
        span = Span.common(bias.relations[number].span for number in numbers)
        yield (ALL_DIFFERENT if (measure, span) == (DIFFERENCE, UNEQUAL.span) else (measure, span)), numbers

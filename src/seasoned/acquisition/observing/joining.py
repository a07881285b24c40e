"""Rules that read better as one."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from seasoned.acquisition.language import Evidence, Flags, Frame, Rule, Span
from seasoned.acquisition.language.cliques import cliques
from seasoned.acquisition.language.measures import ALL_DIFFERENT
from seasoned.acquisition.language.scopes import Listed, Some


def joined(rules: list[Rule], frame: Frame, apart: Flags) -> tuple[Rule, ...]:
    """A lower and an upper limit become a range, and pools or listed groups with one demand become one rule."""
    ranges = [
        replace(alike[0], span=Span.common(rule.span for rule in alike), evidence=_weakest(alike))
        for alike in _grouped(rules, lambda rule: (rule.scope, rule.measure, rule.growth))
    ]
    found = []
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
        found.append(replace(first, scope=scope, evidence=_weakest(alike)))
    return tuple(found)


def _grouped(rules: list[Rule], key: Callable[[Rule], object]) -> list[list[Rule]]:
    groups = defaultdict(list)
    for rule in rules:
        groups[key(rule)].append(rule)
    return list(groups.values())


def _demand(rule: Rule) -> object:
    if not rule.scope.particular:
        return rule
    return rule.scope.scope if isinstance(rule.scope, Some) else None, rule.measure, rule.span, rule.evidence.basis


def _weakest(rules: list[Rule]) -> Evidence:
    rejects = sum(rule.evidence.rejects for rule in rules)
    return replace(max((rule.evidence for rule in rules), key=lambda evidence: evidence.chance or 0), rejects=rejects)

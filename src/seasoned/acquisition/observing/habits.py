"""Limits that no example exceeds, but on too little evidence to be called rules. Plans keep within them if they can.

A nurse who has never worked over five nights may or may not be allowed six. A table with six is not rejected, but a
plan with five is safe either way.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np

from seasoned.acquisition.language import NEVER, Evidence, Rule, Span
from seasoned.acquisition.language.measures import Measure
from seasoned.acquisition.language.rule import observe
from seasoned.acquisition.language.scopes import Blocks, Some
from seasoned.acquisition.language.sequences import WEEK, Count, Minutes, Runs, Succession, Weekends
from seasoned.acquisition.observing.chance import Sample
from seasoned.acquisition.observing.traits import Traits

FOR_EACH_LINE = 5  # With fewer examples, all lines share their limits, since a line's own would only copy it.


def habits(sample: Sample, rules: Sequence[Rule]) -> tuple[Rule, ...]:
    """Of a table like a roster: few values, and lines that run through a week or more."""
    table = Traits(sample, 0)
    if len(table.axes) != 2 or not table.working or any(map(table.all_differ, table.lines)):
        return ()
    in_sequence = [rule.scope.whole for rule in rules if isinstance(rule.measure, Runs | Succession | Weekends)]
    time = max(table.lines, key=in_sequence.count)
    if table.length(time) < WEEK or not (in_sequence or table.array.labels):
        return ()
    values = table.domain.values.tolist()
    measures: list[Measure] = [Runs(span) for span in [*map(Span.only, values), *table.working]]
    measures += [count for working in table.working for count in table.weekend_counts(time, working)]
    measures += [sample.minutes] if sample.minutes else []
    found = [rule for measure in measures for rule in _limits(table, time, measure)]
    for line, value in product(table.lines, values):
        found += _limits(table, line, Count(Span.only(value)))
    evidence = Evidence("doubtful", len(sample.x))
    successions = (Rule(time, Succession(pair), NEVER, evidence=evidence) for pair in product(values, repeat=2))
    found += [rule for rule in successions if rule.holds(sample.frame, sample.x)]
    return tuple(rule for rule in found if rule not in rules)


def _limits(table: Traits, line: Blocks, measure: Measure) -> Iterator[Rule]:
    """The least and the most that each line has shown, with one rule for all that have shown the same."""
    examples, length = len(table.sample.x), table.length(line)
    least, most = observe(line, measure, table.frame, table.sample.x)
    axis = 0 if examples >= FOR_EACH_LINE else None
    low, high = (np.broadcast_to(side, most.shape[1]) for side in (least.min(axis), most.max(axis)))
    # A line whose runs all touch an end shows no shortest one, and gets none between its ends.
    limits = np.column_stack([np.minimum(low, high + 1), high])
    floor = 1 if isinstance(measure, Runs) else length if isinstance(measure, Weekends) else 0
    top = len(measure.days(length)) if isinstance(measure, Weekends) else length
    for low, high in np.unique(limits, axis=0).tolist():
        if span := Span(low if low > floor else None, high if high < top or isinstance(measure, Minutes) else None):
            lines = np.flatnonzero((limits == (low, high)).all(axis=1)).tolist()
            scope = Some(line, tuple(lines)) if len(lines) < len(limits) else line
            yield Rule(scope, measure, span, evidence=Evidence("doubtful", examples))

"""Whether a plan has been shown to beat its rival: the default solver, or the plan in use."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from seasoned.playbook.evidence import Comparison, Run

CLEAR_SPEEDUP, LARGE_SPEEDUP = 1.1, 1.5


def is_clear_win(comparison: Comparison | None) -> bool:
    if comparison and comparison.all_capped:  # The few models that a budget can time may all be hard ones.
        return len(comparison.ratios) > 1 and min(comparison.ratios) > CLEAR_SPEEDUP
    if comparison is None or all(run.capped for run in comparison.playbook):
        return False
    rival, own = comparison.default, comparison.playbook
    only_one_to_finish = all(run.capped for run in rival) and all(run.finished and not run.capped for run in own)
    if only_one_to_finish and comparison.speedup >= 1:  # Below that, the rival was given less time than the plan took.
        return True
    comparison = replace(comparison, default=list(map(_tied, rival, own)), playbook=list(map(_tied, own, rival)))
    if comparison.timed_out and len(comparison.ratios) > 1 and min(comparison.ratios) > 1:
        return True  # Gaps at a limit vary far less than times, and move less.
    if np.log(comparison.ratios).mean() < math.log(CLEAR_SPEEDUP):  # These are shifted, so milliseconds do not count.
        return False
    # With a few instances the interval is wide, and one trivial model would outvote a large gain on the others.
    sure = min(comparison.ratios) > 1.02 or (comparison.interval or (0, 0))[0] > 0.95
    return sure or comparison.speedup >= LARGE_SPEEDUP


def _tied(run: Run, other: Run) -> Run:
    """A run that was stopped before the other ended does not show which is faster, so it counts as a tie."""
    return replace(run, seconds=max(run.seconds, other.seconds)) if run.capped else run

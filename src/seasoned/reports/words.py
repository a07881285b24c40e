"""Results and evidence in plain words."""

from __future__ import annotations

import statistics
from collections.abc import Iterator

from seasoned.playbook.evidence import CONFIDENCE, Comparison, Run, shifted_mean
from seasoned.playbook.neighbourhood import STARTS
from seasoned.playbook.playbook import Playbook
from seasoned.solvers import LABELS


def gap_of(run: Run) -> str:
    return "no solution" if run.objective is None and not run.finished else f"gap {run.gap:.2%}"


def verdict(comparison: Comparison, where: str) -> str:
    """How the playbook did against the default solver, and how sure that is."""
    count, rival = len(comparison.instances), f"default {LABELS[comparison.solver]}"
    sample = f"{count} {where} model{'s' * (count > 1)}"
    if comparison.timed_out:
        sides = comparison.playbook, comparison.default
        ours, theirs = (
            gap_of(statistics.median_low((run.gap, n, run) for n, run in enumerate(runs))[2]) for runs in sides
        )
        wins = sum(ratio > 1 for ratio in comparison.ratios)
        return (
            f"At the time limit, the median of {sample} has {ours}, and with {rival} {theirs}. It did better on {wins}."
        )
    ours_seconds, their_seconds = (
        shifted_mean(run.seconds for run in runs) for runs in (comparison.playbook, comparison.default)
    )
    unfinished = sum(not run.finished for run in comparison.playbook)
    least = "at least " * any(not run.finished for run in comparison.default)
    interval = comparison.interval
    sure = (
        f"{CONFIDENCE:.0%} interval {interval[0]:.1f}x to {interval[1]:.1f}x" if interval else "too few for an interval"
    )
    return (
        f"Speed-up over {rival}: {least}{comparison.speedup:.1f}x on {sample} ({sure}), "
        f"{ours_seconds:.2f} s against {least}{their_seconds:.2f} s."
        + f" The playbook did not finish {unfinished} of them."
        * bool(unfinished)
    )


def summary(playbook: Playbook) -> Iterator[str]:
    """What to expect of a playbook."""
    evidence, solver = playbook.evidence, LABELS[playbook.plan.solver]
    models = f"{evidence.used} of {evidence.found} models"
    yield f"Learned from {models} in {evidence.seconds:.0f} s, with {evidence.trials} timed solves."
    if evidence.held_out is None or (playbook.plan.is_default and playbook.plan.solver == evidence.held_out.solver):
        yield f"No speed-up: no plan was shown to clearly beat default {solver}, so the playbook uses that."
        return
    yield verdict(evidence.held_out, "held-out")
    if evidence.payback and not evidence.held_out.timed_out:
        yield f"Learning pays for itself after {evidence.payback:,} solves."


def steps(playbook: Playbook) -> Iterator[str]:
    """What a playbook does, in order."""
    plan = playbook.plan
    for name, tactic in plan.tactics.items():
        gain = playbook.evidence.gains.get(name)
        how = f"{', by' if name in STARTS else ':'} {tactic.option.meaning(plan.choices)}"
        yield f"{tactic.summary}{how}." + (
            f" Without this, its races took {gain:.1f}x as long or more." if gain else ""
        )
    changed = [
        f"{name.partition('.')[2]} {value}"
        for name, value in plan.choices.items()
        if name.startswith(f"{plan.solver}.")
    ]
    yield f"Proves optimality with {LABELS[plan.solver]}: {', '.join(changed) or 'at its defaults'}."
    yield "Checks the answer against every row, bound and integer column of the model."

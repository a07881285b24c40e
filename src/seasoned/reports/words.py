"""Results and evidence in plain words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from seasoned.phrases import counted
from seasoned.playbook.evidence import CONFIDENCE, Comparison, Run, shifted_mean
from seasoned.playbook.neighbourhood import STARTS
from seasoned.playbook.plan import Plan
from seasoned.playbook.playbook import Playbook
from seasoned.solvers import LABELS


def duration(seconds: float) -> str:
    """As in 0.25 s, 31 s, 2.5 min or 12 h."""
    if seconds < 120:
        return f"{seconds:.{2 if seconds < 10 else 0}f} s"
    amount, unit = (seconds / 60, "min") if seconds < 7200 else (seconds / 3600, "h")
    return f"{amount:.{1 if amount < 10 else 0}f} {unit}"


def typical(runs: Iterable[Run]) -> float:
    return shifted_mean(run.seconds for run in runs)


def objective(run: Run) -> str:
    return run.status if run.objective is None else f"{run.objective:.8g}"


def outcome(run: Run) -> str:
    if run.finished:
        return f"{run.seconds:.2f} s"
    return f"over {run.seconds:.2f} s" if run.capped else gap_of(run)


def gap_of(run: Run) -> str:
    return "no solution" if run.objective is None and not run.finished else f"gap {run.gap:.2%}"


def unfinished(runs: Iterable[Run]) -> int:
    return sum(not run.finished for run in runs)


def is_understated(comparison: Comparison) -> bool:
    """Whether only default runs were stopped early, so that the true speed-up is larger."""
    return bool(unfinished(comparison.default)) and not unfinished(comparison.playbook)


def is_speedup(playbook: Playbook) -> bool:
    """Whether the plan that was timed on the held-out models was kept."""
    found, plan = playbook.evidence.held_out, playbook.plan
    return found is not None and not (plan.is_default and plan.solver == found.solver)


def verdict(comparison: Comparison, where: str) -> str:
    """How the playbook did against the default solver, and how sure that is."""
    sample, rival = counted(len(comparison.instances), f"{where} model"), f"default {LABELS[comparison.solver]}"
    if comparison.timed_out:
        ours, theirs = _median_gap(comparison.playbook), _median_gap(comparison.default)
        wins = sum(ratio > 1 for ratio in comparison.ratios)
        when = "When both were stopped" if comparison.all_capped else "At the time limit"
        return f"{when}, the median of {sample} has {ours}, and with {rival} {theirs}. It did better on {wins}."
    least, sure = "at least " * is_understated(comparison), _certainty(comparison)
    times = f"{typical(comparison.playbook):.2f} s against {least}{typical(comparison.default):.2f} s"
    text = f"Speed-up over {rival}: {least}{comparison.speedup:.1f}x on {sample} ({sure}), {times}."
    if left := unfinished(comparison.playbook):
        text += f" The playbook did not finish {left} of them."
    return text


def _certainty(comparison: Comparison) -> str:
    if not (interval := comparison.interval):
        return "too few for an interval"
    low, high = interval
    if high > 100 * low:  # It would read "0.0x to 1672.7x".
        return "too few to be sure of a gain"
    return f"{CONFIDENCE:.0%} interval {low:.1f}x to {high:.1f}x"


def _median_gap(runs: Sequence[Run]) -> str:
    return gap_of(sorted(runs, key=lambda run: run.gap)[(len(runs) - 1) // 2])


def effort(playbook: Playbook) -> str:
    evidence = playbook.evidence
    models = f"{evidence.used} of {evidence.found} models"
    return f"Learned from {models} in {evidence.seconds:.0f} s, with {evidence.trials} timed solves."


def purpose(playbook: Playbook) -> str:
    limits = playbook.limits
    time_limit = f"a time limit of {limits.time_limit:g} s" if limits.time_limit else "no time limit"
    return f"It is for a gap of {limits.gap:g}, {counted(limits.threads, 'thread')} and {time_limit}."


def no_speedup(playbook: Playbook) -> str:
    return f"No plan was shown to clearly beat default {LABELS[playbook.plan.solver]}, so the playbook uses that."


def family_titles(playbook: Playbook) -> list[str]:
    """A heading for each family, or an empty one where there is only one."""
    families, titles = playbook.families, []
    for number, family in enumerate(families, 1):
        rows, columns = (sum(family.likeness.ranges.get(f"number of {what}", [0])) / 2 for what in ("rows", "columns"))
        titles.append(f"Family {number} of {len(families)}: about {rows:,.0f} rows and {columns:,.0f} columns")
    return titles if playbook.others else [""]


def summary(playbook: Playbook) -> Iterator[str]:
    """What to expect of a playbook."""
    if playbook.others:
        for title, family in zip(family_titles(playbook), playbook.families, strict=True):
            yield from [title, *(f"  {line}" for line in summary(family))]
        return
    evidence = playbook.evidence
    yield effort(playbook)
    if not (evidence.held_out and is_speedup(playbook)):
        yield f"No speed-up. {no_speedup(playbook)}"
        return
    yield verdict(evidence.held_out, "held-out")
    if evidence.payback and not evidence.held_out.timed_out:
        yield f"Learning pays for itself after {counted(evidence.payback, 'solve')}."


def step(name: str, plan: Plan) -> str:
    tactic = plan.tactics[name]
    how = tactic.option.meaning(plan.choices)
    return f"{tactic.summary}{', by' if name in STARTS else ':'} {how}." if how else f"{tactic.summary}."


def changed_settings(plan: Plan) -> dict[str, str]:
    prefix = f"{plan.solver}."
    return {name.removeprefix(prefix): value for name, value in plan.choices.items() if name.startswith(prefix)}


def steps(playbook: Playbook) -> Iterator[str]:
    """What a playbook does, in order."""
    plan = playbook.plan
    for name in plan.tactics:
        gain = playbook.evidence.gains.get(name)
        yield step(name, plan) + (f" Without this, solves took {gain:.1f}x as long or more." if gain else "")
    changed = ", ".join(f"{name} {value}" for name, value in changed_settings(plan).items())
    yield f"Proves optimality with {LABELS[plan.solver]}: {changed or 'at its defaults'}."
    yield "Checks the answer against every row, bound and integer column of the model."

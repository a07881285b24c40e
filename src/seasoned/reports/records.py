"""Evidence as plain records, for `--json`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from seasoned.playbook.evidence import Comparison
from seasoned.playbook.playbook import Playbook
from seasoned.playbook.solver_options import settings_of
from seasoned.reports import words


def of_comparison(comparison: Comparison) -> dict[str, Any]:
    runs = zip(comparison.instances, comparison.default, comparison.playbook, strict=True)
    return {
        "solver": comparison.solver,
        "speedup": comparison.speedup,
        "interval": comparison.interval,
        "timed_out": comparison.timed_out,
        "models": [{"file": name, "default": asdict(theirs), "playbook": asdict(ours)} for name, theirs, ours in runs],
    }


def of_family(playbook: Playbook) -> dict[str, Any]:
    """`held_out` is of the best plan that was found, which is the playbook's own only if `kept` is true."""
    plan, evidence = playbook.plan, playbook.evidence
    return {
        "solver": plan.solver,
        "tactics": list(plan.tactics),
        "settings": settings_of(plan.choices),
        "limits": asdict(playbook.limits),
        "kept": words.is_speedup(playbook),
        "held_out": evidence.held_out and of_comparison(evidence.held_out),
        "notes": evidence.notes,
    }

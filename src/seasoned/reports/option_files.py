"""A playbook's solver settings, in the file format that the solver itself reads."""

from __future__ import annotations

from pathlib import Path

from seasoned import storage
from seasoned.playbook.playbook import Playbook
from seasoned.playbook.solver_options import settings_of
from seasoned.solvers import LABELS, Settings

# Each solver's names for the gap, the time limit and the threads.
LIMITS = {
    "highs": ("mip_rel_gap", "time_limit", "threads"),
    "scip": ("limits/gap", "limits/time"),
    "cpsat": ("relative_gap_limit", "max_time_in_seconds", "num_workers"),
}


def option_file(playbook: Playbook) -> str:
    """The tuned settings and the limits. For CP-SAT, that is the text format of `SatParameters`."""
    solver, limits = playbook.plan.solver, playbook.limits
    given = zip(LIMITS[solver], (limits.gap, limits.time_limit, limits.threads), strict=False)
    settings = {**settings_of(playbook.plan.choices), **{name: value for name, value in given if value is not None}}
    lines = [f"# {LABELS[solver]} settings, tuned by Seasoned.", *(f"# {line}" for line in caveats(playbook))]
    if solver == "scip":
        return "\n".join([*lines, _scip_text(settings)])
    sign = ":" if solver == "cpsat" else " ="
    return "\n".join([*lines, *(f"{name}{sign} {str(value).lower()}" for name, value in settings.items()), ""])


def caveats(playbook: Playbook) -> list[str]:
    if not playbook.plan.tactics:
        return []
    names = " and ".join(playbook.plan.tactics)
    return [f"The settings were tuned together with {names}, which no options file can hold. Time them on their own."]


def _scip_text(settings: Settings) -> str:
    """SCIP spells out each emphasis, such as "no heuristics", as the many parameters that it stands for."""
    import pyscipopt

    from seasoned.solvers.scip import apply_settings

    model = pyscipopt.Model()
    apply_settings(model, settings)
    with storage.scratch() as folder:
        path = Path(folder, "tuned.set")
        model.writeParams(str(path), comments=False, onlychanged=True, verbose=False)
        return path.read_text()

"""Models that do not finish: the gap at a short limit on one thread, and the primal integral of a minute on two.

    python benchmarks/time_limit.py FOLDER [--steps gaps integrals]

Playbooks and a journal go to FOLDER, so the same command goes on after an interruption.
"""

import argparse
import statistics
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import timed

import seasoned
from seasoned.families import Auctions, Family, SetCover
from seasoned.playbook.attempt import Attempt
from seasoned.playbook.solving import carry_out
from seasoned.runs import Journal
from seasoned.solvers import LABELS, Clock, Limits, Request, get_solver

LIMIT, BUDGET, HISTORY, UNSEEN = 3.0, 90, 12, 6
LONG, LONG_UNSEEN = Limits(time_limit=60, threads=2), 1
FAMILIES = [SetCover(rows=1500, columns=1500), Auctions(items=300, bids=1500)]


def playbook_of(family: Family, folder: Path) -> seasoned.Playbook:
    if not (path := folder / f"{family.name}-limited.playbook").exists():
        seasoned.learn([family.instance(index, 1) for index in range(HISTORY)], BUDGET, time_limit=LIMIT).save(path)
    return seasoned.load(path)


def gaps(family: Family, playbook: seasoned.Playbook, journal: Journal) -> list[str]:
    if (key := f"gaps/{family.name}") not in journal:
        found = {one.solver: one for one in seasoned.compare([family.instance(n, 2) for n in range(UNSEEN)], playbook)}
        sides = found["highs"].default, found["scip"].default, found["scip"].playbook
        journal[key] = [[run.gap for run in runs] for runs in sides]
    wins = sum(ours < min(others) for *others, ours in zip(*journal[key], strict=True))
    return [*(f"{statistics.median(side):.1%}" for side in journal[key]), f"{wins} of {UNSEEN}"]


def trace(problem: seasoned.Problem, method: str, playbook: seasoned.Playbook) -> list[tuple[float, float]]:
    """When each solution was found, and its objective."""
    found, started, clock = [], time.monotonic(), Clock().within(LONG.time_limit)

    def note(x: np.ndarray | None) -> bool:
        if x is not None and (objective := problem.objective(x)) not in [value for _, value in found[-1:]]:
            found.append((time.monotonic() - started, objective))
        return False

    if method == "playbook":
        attempt = Attempt(problem, LONG, replace(clock, alarms=(lambda: note(attempt.x),)))
        carry_out(attempt, playbook.plan)
        timed.wait_for_threads()
    else:
        get_solver(method).solve(Request(problem, LONG, clock, on_solution=note))
    return found


def primal_integral(found: list[tuple[float, float]], best: float) -> float:
    """Berthold's (2013): the area under the relative distance to the best solution known, which is 1 without any."""
    times = np.minimum([0, *(when for when, _ in found), LONG.time_limit], LONG.time_limit)
    distances = [1, *(abs(value - best) / max(abs(value), abs(best)) for _, value in found)]
    return float(np.diff(times) @ np.minimum.accumulate(distances))


def integrals(family: Family, playbook: seasoned.Playbook, journal: Journal) -> list[str]:
    areas = []
    for index in range(LONG_UNSEEN):
        problem = family.instance(index, 2)
        keys = {method: f"trace/{family.name}/{index}/{method}" for method in (*LABELS, "playbook")}
        for method, key in keys.items():
            if key not in journal:
                journal[key] = trace(problem, method, playbook)
        best = min(
            (value for key in keys.values() for _, value in journal[key]), key=lambda value: problem.sign * value
        )
        areas.append([primal_integral(journal[key], best) for key in keys.values()])
    *defaults, ours = np.mean(areas, axis=0)
    return [*(f"{area:.2f}" for area in (*defaults, ours)), f"{ours / min(defaults):.2f}"]


STEPS = {
    "gaps": (gaps, ["HiGHS", "SCIP", "Playbook", "Best of the three on"]),
    "integrals": (integrals, [*LABELS.values(), "Playbook", "Share of the best default's"]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", nargs="+", default=list(STEPS), choices=STEPS)
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    journal = Journal(arguments.folder / "time_limit.journal", "time limit")
    for measure, header in map(STEPS.get, arguments.steps):
        print("| Family |", " | ".join(header), "|\n" + "|---" * (len(header) + 1) + "|")
        for family in FAMILIES:
            cells = measure(family, playbook_of(family, arguments.folder), journal)
            print(f"| {family.name} |", " | ".join(cells), "|", flush=True)

"""The gap left at a time limit, on models that do not finish: a playbook beside the default solvers.

python benchmarks/time_limit.py
"""

import statistics

import seasoned
from seasoned.families import Auctions, SetCover

LIMIT, BUDGET, HISTORY, UNSEEN = 1.5, 60, 12, 10
FAMILIES = [SetCover(rows=1500, columns=1500), Auctions(items=300, bids=1500)]

if __name__ == "__main__":
    print("| Family | HiGHS | SCIP | Playbook | Best of the three on |\n|---|---|---|---|---|")
    for family in FAMILIES:
        playbook = seasoned.learn([family.instance(index, 1) for index in range(HISTORY)], BUDGET, time_limit=LIMIT)
        found = {one.solver: one for one in seasoned.compare([family.instance(n, 2) for n in range(UNSEEN)], playbook)}
        gaps = [
            [run.gap for run in runs]
            for runs in (found["highs"].default, found["scip"].default, found["scip"].playbook)
        ]
        wins = sum(ours < min(others) for *others, ours in zip(*gaps, strict=True))
        medians = " | ".join(f"{statistics.median(side):.1%}" for side in gaps)
        print(f"| {family.name} | {medians} | {wins} of {UNSEEN} |", flush=True)

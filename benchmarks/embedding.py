"""Trained models through `embed` and `optimize`, beside OMLT and PySCIPOpt-ML. See peers.txt for their install.

    PYTHONPATH=PEERS python benchmarks/embedding.py FOLDER --data DATA [--methods optimize ...] [--forget]

A journal goes to FOLDER, so the same command goes on after an interruption.
"""

import argparse
import sys
import time
from pathlib import Path
from statistics import geometric_mean

import embedding_runs

from seasoned.runs import Job, Journal, Runner

CAP, BUILD_CAP = 60.0, 150.0
# Every size once or twice, and every table twice for each kind of model.
ENSEMBLES = (
    *("forest-50/concrete", "forest-50/thermal", "boosted-30/wine"),
    *("boosted-100/wine", "boosted-100/thermal", "boosted-300/concrete"),
)
NETWORKS = (
    *("relu-1x32/wine", "relu-1x32/thermal", "relu-2x16/concrete"),
    *("relu-2x16/wine", "relu-2x32/concrete", "relu-3x32/thermal"),
)
REACH = ("boosted-1000/concrete", "relu-3x64/thermal")
BUILT = "deep-1000/concrete"
PEERS = ("omlt", "pyscipopt_ml")
OURS = ("embed_pyscipopt", "embed_pyomo", "optimize")
BUILDERS = (*PEERS, "embed_pyomo", "embed_pulp", "embed_pyscipopt", "embed_highspy")
RUNS = (
    *((method, name) for name in ENSEMBLES + NETWORKS for method in PEERS + OURS),
    *((method, name) for name in REACH for method in ("embed_pyscipopt", "optimize")),
    *((method, BUILT) for method in BUILDERS),
)


def measure(arguments: argparse.Namespace, journal: Journal) -> None:
    deadline = time.monotonic() + arguments.seconds
    for method, name in RUNS:
        key, cap = f"{method}/{name}", None if name == BUILT else CAP
        # Pyomo's SCIP gets none of our plugins, so it would only time out where both peers do.
        futile = method == "embed_pyomo" and cap and not any(solved(journal, peer, name) for peer in PEERS)
        if method in arguments.methods and not journal.get(key) and not futile and time.monotonic() < deadline:
            job = Job(embedding_runs.timed, (method, name, arguments.data, cap), 1.5 * CAP if cap else BUILD_CAP)
            with Runner(1) as runner:  # A process of its own, so that the peak memory is this run's.
                ((_, outcome),) = runner.run([(key, job)])
            print(key, outcome.value or outcome.error, file=sys.stderr, flush=True)
            if outcome.status in ("done", "timeout"):
                journal[key] = outcome.value or {"seconds": CAP, "solved": False}


def solved(journal: Journal, method: str, name: str) -> bool:
    return bool((journal.get(f"{method}/{name}") or {}).get("solved"))


def report(journal: Journal) -> None:
    print("| Model | " + " | ".join(PEERS + OURS) + " |")
    for name in ENSEMBLES + NETWORKS + REACH:
        print(f"| {name} | " + " | ".join(_cell(journal.get(f"{method}/{name}")) for method in PEERS + OURS) + " |")
    for kind, names in (("ensembles", ENSEMBLES), ("networks", NETWORKS)):
        for method in OURS:
            counted = [name for name in names if any(solved(journal, each, name) for each in (method, *PEERS))]
            times = [[journal.get(f"{each}/{name}") for each in (method, *PEERS)] for name in counted]
            if times and all(all(runs) for runs in times):
                gains = [min(run["seconds"] for run in peers) / ours["seconds"] for ours, *peers in times]
                print(f"{kind} through {method}: {geometric_mean(gains):.1f}x the faster peer, on {len(gains)} cases")
    for method in PEERS + OURS:
        runs = [journal.get(f"{method}/{name}") or {} for name in ENSEMBLES + NETWORKS + REACH]
        errors = [run["error"] for run in runs if run.get("error") is not None]
        print(
            f"{method}: predict differs by over 1e-6 at {sum(error > 1e-6 for error in errors)} of {len(errors)} points"
        )
    for method in BUILDERS:
        if (run := journal.get(f"{method}/{BUILT}")) and "built" in run:
            print(f"{method} builds {BUILT} in {run['built']:.2f} s and {run['megabytes']:.0f} MB")


def _cell(run: dict | None) -> str:
    """Seconds; or after a time-out, the best value found and the bound."""
    if not run:
        return ""
    ends = (
        "none" if run.get(end) is None or abs(run[end]) > 1e19 else f"{run[end]:.4g}" for end in ("objective", "bound")
    )
    return f"{run['seconds']:.3g} s" if run["solved"] else " to ".join(ends)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, required=True, help="the folder with concrete, wine and scc_thermal")
    parser.add_argument("--methods", nargs="*", default={method for method, _ in RUNS})
    parser.add_argument("--forget", action="store_true", help="measure these methods afresh")
    parser.add_argument("--seconds", type=float, default=1e9, help="start no run after this long")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    journal = Journal(arguments.folder / "embedding.journal", "embedding")
    for key in journal:
        if arguments.forget and key.split("/")[0] in arguments.methods:
            journal[key] = None
    measure(arguments, journal)
    report(journal)


if __name__ == "__main__":
    main()

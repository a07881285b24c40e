"""Instances solved by Continuous Search, by each of its heuristics alone, by all in turn, and by CP-SAT.

    python benchmarks/csp_solved.py FOLDER [--count 20] [--limit 1] [--idle 1]

FOLDER keeps the instances and a journal, so a second run goes on where the first was stopped.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from seasoned import csp
from seasoned.runs import Journal

FIXED = {name: [name] for name in csp.HEURISTICS} | {
    "all five in turn": list(csp.HEURISTICS),
    "min-domain once, then dom/wdeg": ["min-domain", *["dom/wdeg"] * 50],
}
ORDERS = {f"Continuous Search, order {order}": order for order in (1, 2)}
WARMING_SEED = 99


def write(folder: Path, count: int, seed: int) -> list[Path]:
    paths = {
        folder / f"{family}_{seed}_{index}.xml": (family, index) for index in range(count) for family in csp.FAMILIES
    }
    for path, (family, index) in paths.items():
        path.write_text(csp.generate(family, index, seed))
    return list(paths)


@contextmanager
def warm_solver(folder: Path) -> Iterator[csp.ContinuousSearch]:
    """Java has compiled ACE, and nothing has been learned: solves with given heuristics are not remembered."""
    with csp.ContinuousSearch() as solver:
        for path in write(folder, 3, WARMING_SEED):
            solver.solve(path, time_limit=1, heuristics=list(csp.HEURISTICS), confirm=False)
        yield solver


def cp_sat(path: Path, limit: float) -> tuple[str, float]:
    """On one thread. CPMpy's reading and translating are not charged."""
    import cpmpy
    from cpmpy.tools.xcsp3.parser import load_xcsp3

    with warnings.catch_warnings(action="ignore"):
        solver = cpmpy.SolverLookup.get("ortools", load_xcsp3(str(path)))
    solver.solve(time_limit=limit, num_workers=1)
    status = {"UNSATISFIABLE": "infeasible", "UNKNOWN": "unknown"}.get(solver.status().exitstatus.name, "feasible")
    return status, solver.status().runtime


def measure(arguments: argparse.Namespace, paths: list[Path], journal: Journal) -> bool:
    """Whether all is done."""
    limit, end = arguments.limit, time.monotonic() + arguments.stop_after
    todo = [(name, path) for path in paths for name in [*FIXED, "CP-SAT"] if f"{name} {path.name}" not in journal]
    if todo:
        with warm_solver(arguments.folder) as solver:
            for name, path in todo:
                if name in FIXED:
                    result = solver.solve(path, time_limit=limit, heuristics=FIXED[name], confirm=False)
                journal[f"{name} {path.name}"] = (
                    (result.status, result.seconds) if name in FIXED else cp_sat(path, limit)
                )
                if time.monotonic() > end:
                    return False
    for name, order in ORDERS.items():
        if name not in journal:
            if time.monotonic() + len(paths) * (limit + arguments.idle) > end:
                return False
            with warm_solver(arguments.folder) as solver:
                for index in np.random.default_rng(order).permutation(len(paths)):
                    result = solver.solve(paths[index], time_limit=limit, confirm=False)
                    journal[f"{name} {paths[index].name}"] = result.status, result.seconds
                    solver.practise(arguments.idle)
            journal[name] = True
    return True


def report(paths: list[Path], journal: Journal, limit: float) -> None:
    names = [name for name in [*FIXED, "CP-SAT", *ORDERS] if all(f"{name} {path.name}" in journal for path in paths)]
    runs = {name: [journal[f"{name} {path.name}"] for path in paths] for name in names}
    for path, *answers in zip(paths, *runs.values(), strict=True):
        if {"feasible", "infeasible"} <= {status for status, _ in answers}:
            sys.exit(f"The methods disagree on {path}.")
    print(f"| Method | {' | '.join(csp.FAMILIES)} | All |\n{'|---' * (len(csp.FAMILIES) + 2)}|")
    for name, answers in runs.items():
        solved = np.array([status != "unknown" and seconds <= limit for status, seconds in answers])
        counts = [*solved.reshape(-1, len(csp.FAMILIES)).sum(axis=0), solved.sum()]
        print(f"| {name} | {' | '.join(map(str, counts))} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=20, help="instances of each family")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=1, help="seconds for an instance")
    parser.add_argument("--idle", type=float, default=1, help="seconds of practice after each instance")
    parser.add_argument("--stop-after", type=float, default=np.inf, help="seconds after which to leave the rest")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    paths = write(arguments.folder, arguments.count, arguments.seed)
    journal = Journal(arguments.folder / "journal", f"csp, {arguments.limit} s")
    done = measure(arguments, paths, journal)
    report(paths, journal, arguments.limit)
    sys.exit(not done)


if __name__ == "__main__":
    main()

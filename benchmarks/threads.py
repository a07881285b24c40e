"""Two threads: a playbook's race beside its one thread, and beside each default solver on two threads.

    python benchmarks/threads.py FOLDER --data DATA [--families forest ...]

It takes the playbooks that `main_job.py` left in FOLDER, and the first few unseen files of each family.
"""

import time
from pathlib import Path

import main_job
import numpy as np
import timed

import seasoned
from seasoned.playbook.evidence import shifted_mean
from seasoned.solvers import Clock, get_solver

THREADS, SAMPLE = 2, 3


def seconds_of(playbook: seasoned.Playbook, path: Path, threads: int) -> float:
    started = time.perf_counter()
    playbook.solve(path, threads=threads, clock=Clock().within(main_job.CAP))
    seconds = time.perf_counter() - started
    timed.wait_for_threads()
    return seconds


def measure(family: main_job.Family, path: Path) -> dict[str, float]:
    playbook, problem = seasoned.load(family.path("playbook")), seasoned.read_model(path)
    found = {"one": seconds_of(playbook, path, 1), "two": seconds_of(playbook, path, THREADS)}
    solvers = sorted(timed.DEFAULTS, key=lambda name: name != family.default)
    for solver in [name for name in solvers if get_solver(name).takes(problem)]:
        # Only the best default matters, so each is stopped once it is behind the leader.
        started, cap = time.perf_counter(), found.get(family.default, main_job.CAP)
        timed.DEFAULTS[solver](path, cap, THREADS)
        found[solver] = min(time.perf_counter() - started, cap)
    return found


def main() -> None:
    arguments, journal = main_job.set_up(__doc__)
    print("| Family | Best default, two threads | Playbook, one | Playbook, two | Against default | Against one |")
    print("|---" * 6 + "|")
    gains = []
    for family in (main_job.Family(name, arguments, journal) for name in arguments.families):
        keys = {f"threads/{family.method('playbook')}/{path.name}": path for path in family.unseen[:SAMPLE]}
        for key, path in keys.items():
            if key not in journal:
                journal[key] = measure(family, path)
        means = {name: shifted_mean(journal[key][name] for key in keys) for name in journal[next(iter(keys))]}
        one, two = means.pop("one"), means.pop("two")
        # A second thread can slow a solver down, and its user would then leave it idle.
        default = min(*means.values(), shifted_mean(run["seconds"] for run in family.runs(family.default)[:SAMPLE]))
        gains.append((default / two, one / two))
        print(f"| {family.name} | {default:.2f} | {one:.2f} | {two:.2f} | {default / two:.1f}x | {one / two:.2f}x |")
    print("| **All** | | | | **{:.1f}x** | **{:.2f}x** |".format(*np.exp(np.log(gains).mean(axis=0))))


if __name__ == "__main__":
    main()

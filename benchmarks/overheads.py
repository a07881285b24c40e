"""What a whole `seasoned solve` process costs beside a bare script on the same solver: start-up and peak memory.

python benchmarks/overheads.py
"""

import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import forced
import numpy as np

import seasoned
from seasoned.families import SetCover

BARE = {
    "highs": "import sys, highspy; h = highspy.Highs(); h.silent(); h.setOptionValue('threads', 1); "
    "h.readModel(sys.argv[1]); h.run()",
    "scip": "import sys, pyscipopt; m = pyscipopt.Model(); m.hideOutput(); m.readProblem(sys.argv[1]); m.optimize()",
}
PLANS = {
    "No playbook": None,
    "A playbook for SCIP": {"solver": "scip"},
    "With a predicted start": {"solver": "scip", "predicted_start": "sub-mip"},
    "With the compiled local search": {"solver": "scip", "predicted_start": "local-search"},
}


def measure(*arguments: object) -> tuple[float, float]:
    """The seconds and the peak megabytes of a Python process."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def write_large(path: str) -> None:
    """Ten million nonzeros, in a cover that a few cheap columns solve, so that the run ends."""
    problem = SetCover(rows=20_000, columns=50_000, density=0.01).instance(0)
    matrix = problem.matrix
    rows = np.concatenate([matrix.rows, np.arange(len(matrix))])
    columns = np.concatenate([matrix.columns, np.arange(len(matrix)) % 2])
    matrix = type(matrix).from_entries(rows, columns, 1.0, (len(matrix), matrix.width))
    seasoned.write_model(replace(problem, matrix=matrix, cost=np.concatenate([[1, 1], problem.cost[2:] + 2])), path)


def main(folder: Path) -> None:
    compileall.compile_dir(Path(seasoned.__file__).parent, quiet=1)  # As pip does when it installs.
    small, large = folder / "small.mps", folder / "large.mps"
    seasoned.write_model(SetCover(rows=10, columns=20, density=0.3).instance(0), small)
    # In a process of its own, since a child's peak memory starts at its parent's.
    measure(__file__, large)
    measure(__file__, folder, small)
    print("| Case | Bare | Seasoned | More | Bare, 10M nonzeros | Seasoned | Ratio |\n|---|---|---|---|---|---|---|")
    peaks = {solver: measure("-c", script, large)[1] for solver, script in BARE.items()}
    for name, choices in PLANS.items():
        solver = (choices or {}).get("solver", "highs")
        command = ["-m", "seasoned", "solve", *(["--playbook", folder / name] if choices else [])]
        pairs = [(measure("-c", BARE[solver], small)[0], measure(*command, small)[0]) for _ in range(11)]
        bare, ours = map(statistics.median, zip(*pairs, strict=True))
        peak = measure(*command, large)[1]
        times = f"{bare:.2f} s | {ours:.2f} s | {ours - bare:.2f} s"
        print(
            f"| {name} | {times} | {peaks[solver]:,.0f} MB | {peak:,.0f} MB | {peak / peaks[solver]:.2f} |", flush=True
        )


if __name__ == "__main__":
    if len(sys.argv) == 2:
        write_large(sys.argv[1])
    elif len(sys.argv) == 3:
        tactics = forced.fit([SetCover(rows=40, columns=80).instance(index) for index in range(3)])
        for name, choices in PLANS.items():
            forced.playbook(choices or {}, tactics).save(Path(sys.argv[1], name))
    else:
        with tempfile.TemporaryDirectory() as scratch:
            main(Path(scratch))

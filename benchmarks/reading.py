"""How fast model files are read: Seasoned beside the solvers' own readers, as a Markdown table.

Each read is a fresh process on a file in the page cache. The time leaves out imports; the memory is the peak of
the whole process. `--huge` adds a model of 10 million nonzeros, and takes some minutes.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from seasoned.problem import Problem, SparseRows
from seasoned.problem.files import write_model

READERS = {
    "Seasoned": ("from seasoned.problem.files import read_model", "read_model(path)"),
    "HiGHS": (
        "import highspy; model = highspy.Highs(); model.silent()",
        "model.readModel(path); assert model.getNumNz()",
    ),
    "SCIP": ("import pyscipopt; model = pyscipopt.Model(); model.hideOutput()", "model.readProblem(path)"),
}
# Linux's ru_maxrss starts from the parent's size, so the peak comes from /proc.
SCRIPT = """
import os, re, sys, time
path = sys.argv[1]
{}
start = time.{clock}()
{}
seconds = time.{clock}() - start
print(seconds, int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024, flush=True)
os._exit(0)
"""


def model(rows: int, columns: int, per_row: int, *, whole: bool) -> Problem:
    """Random rows. Unless `whole`, every coefficient is another 17-digit number: the hardest case for a reader."""
    random = np.random.default_rng(0)
    size = rows * per_row
    values = np.ones(size) if whole else random.normal(size=size)
    places = np.repeat(np.arange(rows), per_row), random.integers(columns, size=size)
    return Problem(
        cost=random.integers(1, 100, columns).astype(float),
        lower=np.zeros(columns),
        upper=np.full(columns, 1.0 if whole else 250.0),
        integer=np.full(columns, whole),
        matrix=SparseRows.from_entries(*places, values, (rows, columns)),
        row_lower=np.ones(rows),
        row_upper=np.full(rows, np.inf),
        column_names=[f"x{column}" if whole else f"power_{column // 24}_{column % 24}" for column in range(columns)],
        row_names=[f"c{row}" if whole else f"line_{row // 24}_{row % 24}" for row in range(rows)],
    )


def measure(reader: str, path: Path, clock: str) -> tuple[float, float]:
    command = [sys.executable, "-c", SCRIPT.format(*READERS[reader], clock=clock), str(path)]
    seconds, megabytes = subprocess.run(command, check=True, capture_output=True, text=True).stdout.split()[-2:]
    return float(seconds), float(megabytes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--huge", action="store_true", help="add a model of 10 million nonzeros")
    parser.add_argument("--cpu", action="store_true", help="measure processor time, for a busy machine")
    options = parser.parse_args()
    cases = [
        ("Covering", 500, 1_000, 50, True),
        ("Covering", 20_000, 20_000, 100, True),
        ("Dense, 17 digits", 20_000, 5_000, 100, False),
        ("Sparse, 17 digits", 200_000, 150_000, 4, False),
        *([("Covering", 100_000, 100_000, 100, True)] if options.huge else []),
    ]
    print("| Model | Nonzeros | File |", " | ".join(READERS), "| HiGHS / Seasoned |")
    print("|---|--:|--:|" + "--:|" * (len(READERS) + 1))
    with tempfile.TemporaryDirectory() as folder:
        for label, rows, columns, per_row, whole in cases:
            problem = model(rows, columns, per_row, whole=whole)
            for form in ("mps", "lp"):
                path = Path(folder) / f"model.{form}"
                write_model(problem, path)
                runs = range(3 if problem.num_nonzeros < 100_000 else 1)  # The best of three, where noise matters.
                clock = "process_time" if options.cpu else "perf_counter"
                found = [min(measure(reader, path, clock) for _ in runs) for reader in READERS]
                cells = " | ".join(f"{seconds:.3f} s, {megabytes:.0f} MB" for seconds, megabytes in found)
                file = f"{path.stat().st_size / 1e6:.1f} MB {form.upper()}"
                ratio = found[1][0] / found[0][0]
                print(f"| {label} | {problem.num_nonzeros:,} | {file} | {cells} | {ratio:.1f}x |", flush=True)


if __name__ == "__main__":
    main()

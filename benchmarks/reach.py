"""How far `optimize` reaches alone, on the models and side constraints of the embedding benchmark.

python benchmarks/reach.py --data DATA [--time-limit 20] [CASE ...]
"""

import argparse
from pathlib import Path

from embedding import RUNS
from embedding_cases import fit_case

import seasoned

MODELS = ("boosted-300", "boosted-1000", "relu-2x32", "relu-3x32", "relu-3x64")
TABLES = ("thermal", "concrete", "wine")
MEASURED = {name for _, name in RUNS}  # Beside the peers.
CASES = [name for model in MODELS for table in TABLES if (name := f"{model}/{table}") not in MEASURED]
WARM_UP = ("boosted-30/thermal", "relu-1x8/thermal", "relu-2x16/thermal")  # Each loads one compiled kernel.


def solved(name: str, data: Path, time_limit: float) -> seasoned.Result:
    case = fit_case(name, data)
    rows = case.rows, case.row_lower, case.row_upper
    return seasoned.optimize(case.model, (case.lower, case.upper), constraints=rows, time_limit=time_limit)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--data", type=Path, required=True, help="the folder with concrete, wine and scc_thermal")
    parser.add_argument("--time-limit", type=float, default=20)
    arguments = parser.parse_args()
    for name in WARM_UP:
        solved(name, arguments.data, 1)
    for name in arguments.cases:
        best = solved(name, arguments.data, arguments.time_limit)
        print(f"{name:22} {best.status:9} {best.seconds:6.2f} s {best.objective:10.4f} {best.bound:10.4f}", flush=True)


if __name__ == "__main__":
    main()

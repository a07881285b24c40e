"""Seconds that each group of features takes, on public files of each kind and on two large formulas.

    python benchmarks/features_cost.py DATA [--every 2]

DATA holds satlib/satlib100.tar.gz, miplib3/ and xcsp3/.
"""

import argparse
import tarfile
import tempfile
from pathlib import Path

import numpy as np

from seasoned.features import GROUPS, feature_tables


def random_formula(path: Path, variables: int) -> Path:
    rng, shape = np.random.default_rng(0), (int(4.2 * variables), 3)
    clauses = rng.integers(1, variables + 1, shape) * rng.choice([-1, 1], shape)
    np.savetxt(path, clauses, "%d %d %d 0", header=f"p cnf {variables} {len(clauses)}", comments="")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=2, help="take every so-manyth file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, tarfile.open(arguments.data / "satlib/satlib100.tar.gz") as satlib:
        satlib.extractall(folder := Path(name), filter="data")
        found = {
            "SATLIB": folder.rglob("*.cnf"),
            "MIPLIB 3": arguments.data.glob("miplib3/*.mps.gz"),
            "XCSP3": arguments.data.glob("xcsp3/*.xml"),
        }
        samples = {label: sorted(paths)[:: arguments.every] for label, paths in found.items()}
        for size in (10_000, 100_000):
            samples[f"Random 3-SAT, {size:,} variables"] = [random_formula(folder / f"{size}.cnf", size)]
        print(f"| Files | Count | Features | Missing | {' | '.join(GROUPS)} |\n{'|---' * 7}|")
        for label, paths in samples.items():
            values, seconds = feature_tables(paths)
            costs = " | ".join(f"{seconds[group].median():.3f} ({seconds[group].max():.3f})" for group in GROUPS)
            print(f"| {label} | {len(values)} | {values.shape[1]} | {values.isna().mean(axis=None):.0%} | {costs} |")


if __name__ == "__main__":
    main()

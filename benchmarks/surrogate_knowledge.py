"""Test error of models of a kernel's precision, with and without knowledge of its variables.

python benchmarks/surrogate_knowledge.py FOLDER [--seeds 2]
"""

import argparse
import sys
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

from seasoned.runs import Journal
from seasoned.surrogates import informed
from seasoned.surrogates.knowledge import WAYS

sys.path.append(str(Path(__file__).parents[1] / "examples/transprecision"))
from kernels import KERNELS, digits, graph, variables

SIZES, TEST_ROWS = (100, 250, 500), 1000


def errors(kernel, size, seed):
    names = variables(kernel)
    bits = pd.DataFrame(np.random.default_rng(seed).integers(4, 53, (TEST_ROWS + size, len(names))), columns=names)
    values, rising = digits(kernel, bits), dict.fromkeys(names, 1)
    seen = bits[TEST_ROWS:], values[TEST_ROWS:]
    trees = {"n_estimators": 400, "num_leaves": 12, "min_child_samples": 3, "extra_trees": True, "verbose": -1}
    uses = {"network": (), "all four": WAYS} | ({way: [way] for way in WAYS} if size == SIZES[0] else {})
    models = {
        name: informed(*seen, graph=graph(kernel), monotone=rising, use=use, seed=seed) for name, use in uses.items()
    }
    models["trees"] = lightgbm.LGBMRegressor(**trees).fit(*seen)
    models["monotone trees"] = lightgbm.LGBMRegressor(**trees, monotone_constraints=[1] * len(names)).fit(*seen)
    return {name: np.abs(model.predict(bits[:TEST_ROWS]) - values[:TEST_ROWS]).mean() for name, model in models.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=2)
    options = parser.parse_args()
    journal, rows = Journal(options.folder / "knowledge.journal", "knowledge"), []
    for seed in range(options.seeds):
        for kernel in KERNELS:
            for size in SIZES:
                if (key := f"{kernel} {size} {seed}") not in journal:
                    journal[key] = errors(kernel, size, seed)
                rows.append({"kernel": kernel, "runs": size, **journal[key]})
    table = pd.DataFrame(rows).groupby(["kernel", "runs"]).mean()
    table["lower by"] = 1 - table["all four"] / table[["network", "trees"]].min(axis=1)
    print(table.round(2).to_string())

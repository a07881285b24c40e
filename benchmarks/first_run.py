"""What compiling adds to the first run after an install: a whole process with an empty cache, and then the same again.

python benchmarks/first_run.py [WORD]...
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

POLICY = Path(__file__).parents[1] / "tests" / "saved" / "format-1.policy"
FITTED = """
import numpy as np, pyscipopt, seasoned
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.neural_network import MLPRegressor
x = np.random.default_rng(0).random((200, 3))
trees = GradientBoostingRegressor(n_estimators=20).fit(x, x.prod(axis=1))
network = MLPRegressor(hidden_layer_sizes=(8, 8), max_iter=30, random_state=0).fit(x, x.prod(axis=1))
model = pyscipopt.Model()
"""
BRANCHING = f"""
import pyscipopt, seasoned
from seasoned.families import Auctions
seasoned.write_model(Auctions(items=40, bids=200).instance(0, 0), "auction.mps")
model = pyscipopt.Model()
model.readProblem("auction.mps")
model.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
seasoned.search.optimize(model, seasoned.load({str(POLICY)!r}))
"""
COMMANDS = {
    "heuristic run tsp": "cities.tsp",
    "heuristic run vertex-cover": "edges.txt",
    "heuristic run max-cut": "edges.txt",
    "heuristic run premarshal": "bay.dat",
    "heuristic run load-planning": "--railcars 1,0,2,0,0,1,0,2,0,3 --containers 25,40",
    "features": "formula.cnf",
    "prescribe": "runs.csv --maximize y",
}
TWO_OUTCOMES = ["two.csv", "--maximize", "smooth", "--predict", "steps", "--where", "steps <= 0.5"]
CASES = {
    **{f"`seasoned {name}`": f"-m seasoned {name} {rest}".split() for name, rest in COMMANDS.items()},
    "`seasoned prescribe`, with trees and a network": ["-m", "seasoned", "prescribe", *TWO_OUTCOMES],
    "`optimize`, on trees": ["-c", FITTED + "seasoned.optimize(trees, (0, 1))"],
    "`optimize`, on a network": ["-c", FITTED + "seasoned.optimize(network, (0, 1))"],
    "`embed`, of a network": ["-c", FITTED + "seasoned.embed(model, network, [model.addVar(ub=1) for _ in range(3)])"],
    "A solve with a branching policy": ["-c", BRANCHING],
}


def write_inputs(folder: Path) -> None:
    x = np.random.default_rng(0).random((200, 3))
    cities = "".join(f"{number} {a:.0f} {b:.0f}\n" for number, (a, b, _) in enumerate(1000 * x, 1))
    (folder / "cities.tsp").write_text(
        f"TYPE: TSP\nDIMENSION: 200\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n{cities}"
    )
    (folder / "edges.txt").write_text("".join(f"{v} {(v + step) % 31}\n" for v in range(31) for step in (1, 7)))
    (folder / "bay.dat").write_text("3 6\n2 1 4\n2 2 5\n2 3 6\n")
    (folder / "formula.cnf").write_text("p cnf 4 3\n1 -2 3 0\n-1 4 0\n2 3 -4 0\n")
    np.savetxt(folder / "runs.csv", np.c_[x, (x > 0.5).prod(axis=1)], "%.4f", ",", header="a,b,c,y", comments="")
    outcomes = np.c_[x, x.prod(axis=1) - np.ptp(x, axis=1) ** 2, (x > 0.5).sum(axis=1) > 1]
    np.savetxt(folder / "two.csv", outcomes, "%.4f", ",", header="a,b,c,smooth,steps", comments="")


def seconds(arguments: list[str], folder: str, *, compiles: bool) -> float:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, "NUMBA_CACHE_DIR": folder},
        capture_output=True,
        text=True,
    )
    if done.returncode or ("Compiling" in done.stderr) != compiles:
        sys.exit(f"It failed, or should {'' if compiles else 'not '}have compiled:\n{done.stderr}")
    return time.perf_counter() - started


def main() -> None:
    print("| Job | First run | Second run |\n|---|--:|--:|")
    for name, arguments in CASES.items():
        if any(word in name for word in sys.argv[1:] or [""]):
            with tempfile.TemporaryDirectory() as folder:
                write_inputs(Path(folder))
                first, second = (seconds(arguments, folder, compiles=cold) for cold in (True, False))
            print(f"| {name} | {first:.1f} s | {second:.1f} s |", flush=True)


if __name__ == "__main__":
    main()

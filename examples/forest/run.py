"""Yearly forest harvesting, with a cost for cutting neighbours: model files, solved through a playbook."""

import argparse
import sys
import time
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import highspy
import numpy as np
import pyscipopt
from land import Land

import seasoned

GAP, LIMIT = 1e-4, 25
# Parcels, past years, seconds of learning, and unseen years.
SIZES = {"quick": (20, 4, 20, 2), "default": (500, 12, 25, 2), "full": (600, 12, 45, 5)}


def write_harvest(land: Land, year: int, folder: Path) -> Path:
    model = pyscipopt.Model()
    cut = [model.addVar(f"cut_{parcel}", "B", obj=revenue) for parcel, revenue in enumerate(land.revenues(year))]
    for (a, b), cost in zip(land.borders, land.border_costs, strict=True):
        both = model.addVar(f"both_{a}_{b}", "B", obj=-cost)
        model.addCons(cut[a] + cut[b] - both <= 1, f"border_{a}_{b}")
    model.setMaximize()
    model.writeProblem(path := folder / f"year_{year}.mps", verbose=False)
    return path


def by_scip(path: Path, limit: float) -> tuple[float, bool, float]:
    """The wait, whether it ended in a proof, and the best profit."""
    started, model = time.perf_counter(), pyscipopt.Model()
    model.hideOutput()
    model.setParams({"limits/gap": GAP, "limits/time": limit})
    model.readProblem(path)
    model.optimize()
    return time.perf_counter() - started, model.getStatus() != "timelimit", model.getPrimalbound()


def by_highs(path: Path, limit: float) -> tuple[float, bool, float]:
    started, model = time.perf_counter(), highspy.Highs()
    for option in {"output_flag": False, "threads": 1, "mip_rel_gap": GAP, "time_limit": limit}.items():
        model.setOptionValue(*option)
    model.readModel(str(path))
    model.run()
    proved = model.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return time.perf_counter() - started, proved, model.getObjectiveValue()


def main(folder: Path) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.set_defaults(size="default")
    parser.add_argument("--quick", dest="size", action="store_const", const="quick", help="the smallest size")
    parser.add_argument("--full", dest="size", action="store_const", const="full", help="the published size")
    parser.add_argument("--picture", type=Path, help="draw the result in this PNG file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    parcels, past, budget, unseen = SIZES[options.size]
    land = Land(parcels, options.seed)

    for year in range(past):
        write_harvest(land, year, folder)
    seasoned.learn(folder, budget, gap=GAP, seed=options.seed).save(folder / "yearly.playbook")
    playbook = seasoned.load(folder / "yearly.playbook")
    print(f"{playbook}, in {playbook.evidence.seconds:.0f} s")

    print("year  playbook    SCIP   HiGHS  parcels cut       profit   by default")
    years, waits = range(past, past + unseen), []
    for year in years:
        path, started = write_harvest(land, year, folder), time.perf_counter()
        result = playbook.solve(path)
        wait = time.perf_counter() - started
        cut = np.array([result.values[f"cut_{parcel}"] for parcel in range(parcels)], bool)
        if result.status != "optimal" or (profit := land.profit(year, cut)) < result.objective - 0.01:
            sys.exit(f"Year {year}: the plan is not proved, or earns less than it says.")

        scip = by_scip(path, LIMIT)
        highs = by_highs(path, scip[0])  # It matters only if it is the faster.
        best = max(found for _, _, found in (scip, highs) if np.isfinite(found))
        if best > profit * (1 + GAP) or ((scip[1] or highs[1]) and profit > best * (1 + GAP)):
            sys.exit(f"Year {year}: the default solvers refute that {profit} is the best profit.")
        shown = (f"{'' if proved else '>'}{seconds:.1f}".rjust(7) for seconds, proved, _ in (scip, highs))
        print(f"{year:4} {wait:9.2f}", *shown, f"{cut.sum():12} {profit:12,.2f} {best:12,.2f}")
        waits.append((wait, min(scip[0], highs[0])))

    ours, default = np.transpose(waits)
    print("Every plan earns on the map what the solver says.")
    print(
        f"Speed-up over the faster default solver: {geometric_mean(default / ours):.1f}x. "
        f"In all: {ours.sum():.1f} s against {default.sum():.1f} s."
    )
    if options.picture:
        from picture import draw

        draw(options.picture, land, cut, years, ours, default)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))

"""The cheapest mix of incentives that brings solar panels to a share of a simulated town's households."""

import argparse

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from town import INCENTIVES, Town

from seasoned import surrogates

TARGET, UNSEEN_FUTURES = 0.4, 200
NOTHING = dict.fromkeys(INCENTIVES, 0.0)


def sufficient(simulator):
    """How much of each incentive reaches the target alone, by bisection. One that never does is left out."""
    levels = {}
    for name, (low, high) in INCENTIVES.items():
        for _ in range(9):
            if simulator.run([NOTHING | {name: (middle := (low + high) / 2)}])["adoption"].item() >= TARGET:
                levels[name] = high = middle
            else:
                low = middle
    return levels


def local_search(town, start, calls):
    """The cheapest mix that reaches the target, among those that SciPy's COBYQA tries."""
    tried = {}

    def outlook(x):
        return tried.get(tuple(x)) or tried.setdefault(tuple(x), town.outlook(dict(zip(start, x, strict=True))))

    outlook(list(start.values()))
    enough = {"type": "ineq", "fun": lambda x: 10 * (outlook(x)["adoption"] - TARGET)}
    settings = {"maxfev": calls, "initial_tr_radius": 0.05}
    arguments = {"bounds": list(INCENTIVES.values()), "constraints": enough, "options": settings}
    minimize(lambda x: outlook(x)["cost"] / 1000, list(start.values()), method="COBYQA", **arguments)
    best = min((x for x in tried if tried[x]["adoption"] >= TARGET), key=lambda x: tried[x]["cost"])
    return dict(zip(start, best, strict=True))


def plans_for(town, calls, zoom, seed):
    with surrogates.Simulator(town.outlook) as simulator:
        levels = sufficient(simulator)
        spent, single = len(simulator.runs), min(levels, key=lambda k: town.outlook(NOTHING | {k: levels[k]})["cost"])
        # Mixes that are far weaker or far richer than any single incentive needs to be would waste the runs.
        space = surrogates.Space(INCENTIVES, f"0.8 <= {' + '.join(f'{k} / {levels[k]}' for k in levels)} <= 1.3")
        simulator.run(surrogates.latin_hypercube(space, 20, seed))
        best = surrogates.refine(
            simulator,
            space,
            minimize="cost",
            where=f"adoption >= {TARGET}",
            fit=surrogates.algebraic,
            calls=spent + calls,
            zoom=zoom,
            prove=False,
            seed=seed,
        )
    start = NOTHING | {single: levels[single]}
    return {"best single": start, "local search": local_search(town, start, calls), "Seasoned": best.inputs}, best.runs


def draw(runs, town, plans, path):
    from matplotlib.figure import Figure

    left, right = (figure := Figure((9, 3.6), layout="constrained")).subplots(1, 2, width_ratios=(3, 2))
    alone = (runs[list(INCENTIVES)] > 0).sum(axis=1) == 1
    for name in INCENTIVES:
        if len(own := runs[alone & (runs[name] > 0)].sort_values("cost")) and own["adoption"].max() > TARGET:
            left.plot(100 * own["adoption"], own["cost"], label=f"{name.replace('_', ' ')} alone")
    left.plot(100 * runs["adoption"][~alone], runs["cost"][~alone], ".", c="#555555", ms=4, label="mixes that were run")
    left.axvline(100 * TARGET, c="black", ls=":")
    left.set(xlabel="adoption after ten years, %", ylabel="cost for each household", xlim=(25, 50), ylim=(0, 2800))
    left.legend(loc="lower right", ncols=2, fontsize=8, framealpha=1)
    mixes = pd.DataFrame(plans)[["best single", "Seasoned"]].rename(lambda name: name.replace("_", " "))
    mixes.columns = [f"{method}: {town.outlook(plans[method])['cost']:,.0f}" for method in mixes]
    mixes.plot.barh(ax=right, color=["#4477aa", "#d95f02"], xlabel="level").invert_yaxis()
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--picture", metavar="FILE.png")
    parser.add_argument("--seed", type=int, default=0)
    options, rows = parser.parse_args(), []
    streets, calls, zoom = (10, 23, 0) if options.quick else (80, 100, 2)
    for seed in range(options.seed, options.seed + (8 if options.full else 1)):
        plans, runs = plans_for(town := Town(streets, seed), calls, zoom, seed)
        for method, plan in plans.items():
            if town.outlook(plan)["adoption"] < TARGET:
                raise SystemExit(f"{method} misses the target.")
            shares, cost = town.futures(plan, UNSEEN_FUTURES, seed=1)
            reached = {"adoption, %": 100 * shares[-1].mean(), "on target, %": 100 * np.mean(shares[-1] >= TARGET)}
            rows.append({"town": seed, "method": method, "cost": cost.mean(), **reached})
        if options.picture and seed == options.seed:
            draw(runs, town, plans, options.picture)
    results = pd.DataFrame(rows)
    print(results.pivot_table("cost", "town", "method", sort=False).round().to_string())
    print(f"\nMeans over {UNSEEN_FUTURES} unseen futures of each town")
    print(results.drop(columns="town").groupby("method", sort=False).mean().round(1).to_string())
    if not options.full:
        print("\nThe mix:", ", ".join(f"{name} {level:.3f}" for name, level in plans["Seasoned"].items()))

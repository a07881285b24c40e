"""Learn a league's rules from last season's list of matches, and plan the next around the clubs' wishes."""

import argparse
import sys
import tempfile
from itertools import pairwise
from pathlib import Path

import league
import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import seasoned
from seasoned.tables import write_table


def learn_and_plan(last, clubs, opener, wishes, seed, time_limit):
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "season.xlsx"), [["Fixtures and results"], [], last.columns, *last.to_numpy()])
        rules = seasoned.acquire(Path(folder, "season.xlsx"))

    relegated, promoted = sorted(set(last["Home"]) - set(clubs)), sorted(set(clubs) - set(last["Home"]))
    rules = rules.renamed(dict(zip(relegated, promoted, strict=True)))
    given = pd.DataFrame([("Matchday 1", *opener)], columns=["Round", "Home", "Away"])
    away = [f"[{club}, Matchday {number}] != Home" for club, number in wishes]
    return rules, rules.solve(given, wishes=away, seed=seed, time_limit=time_limit)


def reseated(last, clubs, opener, wishes):
    """What leagues do: keep last season's pattern, and seat the clubs in it so that the fewest wishes are missed."""
    home = league.at_home(last)
    missed = pd.DataFrame(0, clubs, home.index)
    for club, number in wishes:
        missed.loc[club] += home[number]
    options = []
    for seats in last.loc[league.rounds(last) == 1, ["Home", "Away"]].to_numpy():
        costs = missed.copy()
        for club, seat in zip(opener, seats, strict=True):
            costs.loc[club, seat] -= 1000
        order = linear_sum_assignment(costs)[1]
        options.append((costs.to_numpy()[range(len(clubs)), order].sum(), list(home.index[order])))
    names = dict(zip(min(options)[1], clubs, strict=True))
    return last.assign(Home=last["Home"].map(names), Away=last["Away"].map(names))


def draw(plans, wishes, path):
    import matplotlib.pyplot as plt
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch

    figure, panels = plt.subplots(1, len(plans), figsize=(10, 4.2), sharey=True, layout="constrained")
    for axes, (method, plan) in zip(panels, plans.items(), strict=True):
        home = league.at_home(plan)
        extent = (0.5, home.shape[1] + 0.5, len(home) - 0.5, -0.5)
        axes.imshow(home, cmap=ListedColormap(["white", "#a9cfe8"]), extent=extent, aspect="auto")
        keys = [Patch(color="#a9cfe8", label="At home")]
        for label, marker, colour in (("granted", "o", "black"), ("missed", "x", "#c0262d")):
            spots = [(n, home.index.get_loc(club)) for club, n in wishes if home.loc[club, n] == (label == "missed")]
            label = f"Wish to play away, {label}"
            keys.append(axes.scatter(*np.reshape(spots, (-1, 2)).T, 20, colour, marker=marker, label=label))
        axes.set(title=f"{method}: {len(spots)} wishes missed", xlabel="Round")
        axes.set_yticks(range(len(home)), home.index, fontsize=8)
    figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=95)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="12 clubs in place of 18")
    parser.add_argument("--full", action="store_true", help="plan five seasons, each from the one before")
    parser.add_argument("--data", type=Path, help="a folder of openfootball's Bundesliga seasons")
    parser.add_argument("--picture", type=Path, help="draw the last plans in this file")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    seasons = league.read(options.data) if options.data else league.simulated(6, 12 if options.quick else 18, rng)

    rows, faults = [], []
    time_limit = 120 if options.quick else 20  # The quick league is solved outright.
    for last, actual in pairwise(seasons if options.full else seasons[-2:]):
        clubs, opener = league.clubs_of(actual), actual.loc[0, ["Home", "Away"]].tolist()
        wishes = league.wishes(clubs, 4, rng)
        rules, plan = learn_and_plan(last, clubs, opener, wishes, options.seed, time_limit)
        plans = {"Seasoned": plan, "Last season, reseated": reseated(last, clubs, opener, wishes)}
        for method, season in plans.items():
            home, broken = league.at_home(season), league.breaches(season, clubs)
            missed = f"{sum(home.loc[wish] for wish in wishes)} of {len(wishes)}"
            rows.append((pd.to_datetime(actual["Date"][0], format="mixed").year, method, len(broken), missed))
            rows[-1] += (league.repeats(season),)
        faults += league.breaches(plan, clubs)
        if ["Matchday 1", *opener] not in plan.to_numpy().tolist():
            faults.append("the opening match is missing")
        if not rules.accepts(actual):
            faults.append("the rules reject the season that was really played")
    print(rules, end="\n\n")
    table = pd.DataFrame(rows, columns=["Season", "Plan", "Rules broken", "Wishes missed", "Same venue twice running"])
    print(table.to_string(index=False))
    if options.picture:
        draw(plans, wishes, options.picture)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()

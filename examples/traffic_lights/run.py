"""Which traffic lights to add, remove or link in a green wave on a street grid, within a budget."""

import argparse

import numpy as np
import pandas as pd
from baselines import greedy, random_search
from city import City

from seasoned import surrogates

UNSEEN_DAYS = range(100, 140)


def space_of(city, budget):
    changes = (
        f"{price} (1 - {name})" if city.today[name] else f"{price} {name}" for name, price in city.prices.items()
    )
    where = [f"{' + '.join(changes)} <= {budget}"]
    where += [f"{link} <= {leader}" for link, (_, leader) in city.links.items()]
    for light in city.lights:
        if links := [link for link, (follower, _) in city.links.items() if follower == light]:
            where.append(f"{' + '.join(links)} <= {light}")
    return surrogates.Space(dict.fromkeys(city.today, range(2)), where)


def plans_for(city, budget, calls, seed):
    best = surrogates.search(city.delay, space_of(city, budget), minimize="value", calls=calls, initial=12, seed=seed)
    rng = np.random.default_rng(seed)
    plans = {
        "today": city.today,
        "random search": random_search(city, budget, calls, rng),
        "greedy": greedy(city, budget, calls, rng),
        "Seasoned": best.inputs,
    }
    if not all(city.allows(plan) and city.cost(plan) <= budget for plan in plans.values()):
        raise SystemExit("A plan breaks the budget or links a junction without a light.")
    return plans


def draw(city, plans, path):
    from matplotlib.figure import Figure

    figure, place = Figure((9, 3.6), layout="constrained"), dict(zip(city.lights, city.junctions, strict=True))
    for axes, method in zip(figure.subplots(1, 3), ["today", "greedy", "Seasoned"], strict=True):
        plan, roads = plans[method], range(city.size)
        axes.hlines(roads, -0.5, city.size - 0.5, "#d4d4d4", linewidths=10 * city.demand[0], zorder=0)
        axes.vlines(roads, -0.5, city.size - 0.5, "#d4d4d4", linewidths=10 * city.demand[1], zorder=0)
        for pair in (pair for link, pair in city.links.items() if plan[link]):
            axes.plot(*np.transpose([place[light] for light in pair])[::-1], c="#1b9e77", lw=4, label="green wave")
        marks = {
            (1, 1): ("o", "#333333", "kept"),
            (0, 1): ("o", "#d95f02", "added"),
            (1, 0): ("x", "#d95f02", "removed"),
        }
        for light, (row, column) in place.items():
            if mark := marks.get((city.today[light], plan[light])):
                axes.plot(column, row, mark[0], c=mark[1], ms=9, mew=2, label=f"light {mark[2]}")
        axes.set(title=f"{method}: {city.delay(plan, UNSEEN_DAYS):.0f} s a car", aspect=1, ylim=(city.size - 0.5, -0.5))
        axes.axis("off")
    legend = {line.get_label(): line for axes in figure.axes for line in axes.lines}
    figure.legend(legend.values(), legend, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--picture", metavar="FILE.png")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    size, budget, calls = (3, 10, 20) if options.quick else (4, 20, 100)
    delays = {}
    for seed in range(options.seed, options.seed + (12 if options.full else 1)):
        plans = plans_for(city := City(size, seed), budget, calls, seed)
        delays[f"city {seed}"] = {method: city.delay(plan, UNSEEN_DAYS) for method, plan in plans.items()}
        if options.picture and seed == options.seed:
            draw(city, plans, options.picture)
    table = pd.DataFrame(delays)
    print(f"Seconds that a car waits on {len(UNSEEN_DAYS)} unseen days, after {calls} simulations by each method")
    print(table.assign(mean=table.mean(axis=1)).T.round(1).to_string())

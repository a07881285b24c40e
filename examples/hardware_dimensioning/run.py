"""The algorithm, setting and machine that are the most accurate for a new instance, within time, memory and cost."""

import argparse
from pathlib import Path

import highspy
import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from profiles import SETTINGS, knapsack_profile, transprecision_profiles

import seasoned
from seasoned import surrogates

CHANCE, LIMITED = 0.9, ["time", "memory", "cost"]  # All three limits hold at once with this chance.
CHOICES = ["algorithm", "machine"]
REQUESTS = {"quick": (0.6, 0.8, 0.8), "lean": (0.8, 0.5, 0.8), "cheap": (0.8, 0.8, 0.4)}  # Quantiles of past runs.


def learn(runs, inputs):
    """A model of each outcome, and one tree for how far off it tends to be: some machines are noisier than others."""
    x, models, spreads = runs[inputs], {}, {}
    for name, values in np.log(runs[LIMITED]).assign(error=runs["error"]).items():
        models[name] = LGBMRegressor(num_leaves=10, verbose=-1).fit(x, values)
        tree = LGBMRegressor(n_estimators=1, learning_rate=1, num_leaves=8, min_child_samples=60, verbose=-1)
        spreads[name] = tree.fit(x, abs(values - models[name].predict(x)) + 0.01)
    return models, spreads


def promises(models, spreads, runs, inputs, most):
    """A limit for each resource, with a margin from runs that the models have not seen."""
    x, values, chance = runs[inputs], np.log(runs[LIMITED]), 1 - (1 - CHANCE) / len(most)
    return [
        surrogates.conformal(models[name], x, values[name], at_most=limit, chance=chance, spread=spreads[name])
        for name, limit in np.log(most).items()
    ]


def dimension(instance, error, limits, choices):
    """The best choice for one instance, by a MIP that holds the models."""
    (model := highspy.Highs()).silent()
    x = instance | {"setting": model.addIntegral(SETTINGS[0], SETTINGS[-1])}
    x |= {name: {each: model.addBinary() for each in options} for name, options in choices.items()}
    for limit in limits:
        limit.require(model, x)
    predicted = seasoned.embed(model, error, x)
    model.minimize(predicted.outputs[0])
    return predicted.verified_point() if model.getModelStatus() == highspy.HighsModelStatus.kOptimal else None


def recommendation(best, error, limits, runs):
    """So few choices can all be tried, which gave `best`. That checks the MIP that a larger space would need."""
    found = dimension(best.iloc[0].to_dict(), error, limits, {name: runs[name].unique() for name in CHOICES})
    if not found or abs(seasoned.as_predictor(error).predict(found) - error.predict(best)) > 1e-3:
        raise SystemExit(f"The MIP chose {found}, and enumeration {best}.")
    return "{items:.0f} items: {algorithm} at setting {setting:.0f} on the {machine} machine".format(**found)


def pick(runs, excess, error):
    """For each instance, the run with the least error among those without excess, or else with the least excess."""
    return runs.iloc[np.lexsort((error, np.maximum(excess, 0)))].drop_duplicates("instance")


def best_fixed(past, new, most):
    """The one algorithm, machine and highest setting that did best on past instances, and kept the limits as often."""

    def taken(runs, algorithm, machine, setting):
        own = runs[(runs["algorithm"] == algorithm) & (runs["machine"] == machine)]
        return pick(own, own["setting"] - setting, -own["setting"])

    def rank(choice):
        share, error = score(taken(past, *choice), most).values()
        return -min(share, CHANCE), error

    settings = np.unique(past["setting"].quantile(np.linspace(0, 1, 16), interpolation="nearest"))
    choices = pd.MultiIndex.from_product([past["algorithm"].unique(), past["machine"].unique(), settings])
    return taken(new, *min(choices, key=rank))


def holds(runs, most):
    return (runs[LIMITED] <= most).all(axis=1)


def score(runs, most):
    return {"limits hold": holds(runs, most).mean(), "error": runs["error"].mean()}


def study(title, runs, prices):
    """Each request's scores. Instances are split 3 : 2 : 3 into fitting, calibrating and held out."""
    inputs, part = list(runs.columns.drop(["instance", "time", "memory", "error"])), runs["instance"] % 8
    runs = runs.assign(cost=runs["time"] * np.take(prices, runs["machine"].cat.codes) / 3600)
    (models, spreads), past, new = learn(runs[part < 3], inputs), runs[part < 5], runs[part >= 5]
    predicted = pd.DataFrame({name: model.predict(new[inputs]) for name, model in models.items()}, new.index)
    for request, shares in REQUESTS.items():
        most = pd.Series({name: past[name].quantile(share) for name, share in zip(LIMITED, shares, strict=True)})
        limits = promises(models, spreads, runs[part.isin([3, 4])], inputs, most)
        excess = pd.Series(np.max([limit.excess(new[inputs]) for limit in limits], axis=0), new.index)
        chosen = {
            "best fixed": best_fixed(past, new, most),
            "no margin": pick(new, (predicted[LIMITED] - np.log(most)).max(axis=1), predicted["error"]),
            "Seasoned": (ours := pick(new, excess, predicted["error"])),
            "hindsight": pick(new, (new[LIMITED] / most - 1).max(axis=1), new["error"]),
        }
        promised = ours[excess[ours.index] <= 0]
        kept = holds(promised, most).sum()
        print(f"{title}, {request}: promised for {len(promised)} of {len(ours)}, kept for {kept}")
        if "items" in runs and len(promised):
            print("  for", recommendation(promised[inputs][:1], models["error"], limits, runs))
        yield from (
            {"profile": title, "request": request, "method": method, **score(each, most)}
            for method, each in chosen.items()
        )


def draw(results, path):
    from matplotlib.figure import Figure

    figure, profiles = Figure((9, 4.6), layout="constrained"), results.groupby("profile", sort=False)
    colours = {"best fixed": "#4477aa", "no margin": "#88ccee", "Seasoned": "#d95f02", "hindsight": "#bbbbbb"}
    columns = figure.subplots(2, len(profiles), sharex=True, squeeze=False).T
    for (above, below), (name, own) in zip(columns, profiles, strict=True):
        for place, (method, each) in enumerate(own.groupby("method", sort=False)):
            x = np.arange(len(REQUESTS)) + 0.2 * place - 0.3
            above.bar(x, 100 * each["limits hold"], 0.18, color=colours[method], label=method)
            below.scatter(x, each["error"], 45, colours[method])
        above.axhline(100 * CHANCE, c="black", ls=":", label="the promise")
        above.set(title=name, xticks=range(len(REQUESTS)), xticklabels=REQUESTS)
    columns[0, 0].set_ylabel("all limits hold, %")
    columns[0, 1].set_ylabel("error (lower is better)")
    figure.legend(*above.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--data", type=Path, metavar="PATH", help="a folder of HADA's transprecision tables")
    parser.add_argument(
        "--prices", type=float, nargs=3, default=[0.1, 0.4, 1.2], help="for an hour, slowest machine first"
    )
    parser.add_argument("--picture", metavar="FILE.png")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    profiles = transprecision_profiles(options.data, options.seed) if options.data else {}
    count, items = (24, 40) if options.quick else (400 if options.full else 120, 160)
    profiles = {"knapsack": knapsack_profile(count, items, options.seed), **profiles}
    results = pd.DataFrame(row for name, runs in profiles.items() for row in study(name, runs, options.prices))
    print(
        results.pivot_table(["limits hold", "error"], ["profile", "request"], "method", sort=False).round(2).to_string()
    )
    if options.picture:
        draw(results, options.picture)

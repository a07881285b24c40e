"""Plan tomorrow's movable load through a learned model of the controller that runs the battery."""

import argparse
import sys
import warnings
from functools import partial
from pathlib import Path

import highspy
import numpy as np
import pandas as pd
import simulator as site
from simulator import HOURS
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import seasoned


def logs(days, rng):
    """Each hour's charge and demand, and what the controller made of them: its output, and the change in charge."""
    demand = days.actual + site.MOST_POWER * (rng.random(days.actual.shape) < site.WORK / site.MOST_POWER / HOURS)
    charges, grid = site.simulate(demand)
    states = pd.DataFrame({"charge": charges[:, :-1].ravel(), "demand": demand.ravel()})
    return states, np.c_[(demand - grid).ravel(), np.diff(charges).ravel()]


def fit_controller(states, responses, tries):
    """Few units keep the plan's MIP small. Such a network often fits badly, so this is the best of several."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    networks = (MLPRegressor(hidden_layer_sizes=[5], solver="lbfgs", random_state=seed) for seed in range(tries))
    fitted = [make_pipeline(StandardScaler(), network).fit(states, responses) for network in networks]
    return max(fitted, key=lambda each: each.score(states, responses))


def plan(prices, forecast, battery, gap):
    """The movable load of each hour, and the bill that is expected. `battery` is what the planner believes of it."""
    model = highspy.Highs()
    model.silent()
    load = model.addVariables(HOURS, ub=site.MOST_POWER)
    charge = [site.FIRST_CHARGE, *model.addVariables(HOURS, ub=1.05 * site.CAPACITY)]
    output, change = battery(model, charge, forecast + load)
    bought, sold = model.addVariables(HOURS), model.addVariables(HOURS)
    model.addConstr(load.sum() == site.WORK)
    for hour in range(HOURS):
        model.addConstr(bought[hour] - sold[hour] == forecast[hour] + load[hour] - output[hour])
        model.addConstr(charge[hour + 1] == charge[hour] + change[hour])
    model.setOptionValue("mip_rel_gap", gap)
    model.setOptionValue("mip_allow_restart", False)
    model.setOptionValue("mip_pscost_minreliable", 0)
    model.minimize((prices * bought - site.FEED_IN * sold).sum() - site.LEFT_OVER * (charge[-1] - charge[0]))
    return np.array(model.vals(load)), model.getObjectiveValue()


def learned(controller, model, charge, demand):
    """The battery does what the model of its controller predicts, hour after hour."""
    return seasoned.embed(model, controller, {"charge": charge[:-1], "demand": list(demand)}).outputs.T


def obedient(model, charge, demand):
    """The battery does what the planner would like, within its true limits and losses."""
    into, out = (model.addVariables(HOURS, ub=site.BATTERY_POWER) for _ in range(2))
    model.addConstrs(site.RESERVE <= each <= site.CAPACITY for each in charge[1:])
    return out - into, into * site.EFFICIENCY - out * (1 / site.EFFICIENCY)


def absent(model, charge, demand):
    return np.zeros((2, HOURS))


def with_true_controller(prices, forecast, load):
    """For reference: local search on the simulator itself, which a real site's planner does not have."""
    moves = (np.eye(HOURS)[:, None] - np.eye(HOURS)).reshape(-1, HOURS)  # The first one changes nothing.
    for step in site.MOST_POWER * np.array([1, 0.5, 0.2, 0.1]):
        while True:
            loads = load + step * moves
            loads = loads[((loads > -1e-6) & (loads < site.MOST_POWER + 1e-6)).all(axis=1)]
            bills = site.bills(prices, forecast + loads)
            if bills.min() > bills[0] - 1e-6:
                break
            load = loads[bills.argmin()]
    return load, bills[0]


def draw(path, days, loads):
    """The day on which the two planners' bills differ most."""
    from matplotlib.figure import Figure

    names = ["obedient battery", "learned controller"]
    bills = [site.bills(days.prices, days.actual + loads[name]) for name in names]
    day, edges = np.abs(bills[0] - bills[1]).argmax(), np.arange(HOURS + 1)
    figure = Figure((8, 5.2), layout="constrained")
    top, middle, bottom = figure.subplots(3, sharex=True)
    top.stairs(days.prices[day], edges, baseline=None, color="black")
    middle.stairs(days.actual[day], edges, baseline=None, color="grey", linestyle=":", label="fixed load less sun")
    for name, bill, colour in zip(names, bills, ["tab:orange", "tab:blue"], strict=True):
        middle.stairs(loads[name][day], edges, baseline=None, color=colour, linewidth=2)
        charges = site.simulate(days.actual[[day]] + loads[name][day])[0][0]
        bottom.plot(charges, color=colour, label=f"{name}: bill {bill[day]:.0f}")
    top.set(ylabel="price of a kWh", ylim=0)
    middle.set(ylabel="movable load, kW")
    bottom.set(ylabel="real charge, kWh", xlabel="hour", xlim=(0, HOURS), xticks=edges[::3], ylim=0)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one day, roughly planned")
    parser.add_argument("--full", action="store_true", help="the published figure")
    parser.add_argument("--data", type=Path, help="the folder of RTS-GMLC's DAY_AHEAD_regional_Load.csv")
    parser.add_argument("--picture", type=Path, help="where to draw a day's plans")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    count, tries, gap = (1, 10, 0.02) if options.quick else (72, 30, 0.005) if options.full else (48, 30, 0.005)

    rng = np.random.default_rng(options.seed)
    year = site.year(rng, options.data)
    order = rng.permutation(len(year.prices))
    past, days = year.take(order[:60]), year.take(order[60:][:count])
    controller = fit_controller(*logs(past, rng), tries)
    states, responses = logs(days, rng)
    error = np.abs(controller.predict(states) - responses)[:, 0].mean()
    print(f"On {count} held-out days, the model misses the battery's output by {error:.2f} kW on average.")

    beliefs = {"no battery": absent, "obedient battery": obedient, "learned controller": partial(learned, controller)}
    known = list(zip(days.prices, days.forecast, strict=True))
    plans = {name: [plan(*day, battery, gap) for day in known] for name, battery in beliefs.items()}
    starts = [load for load, _ in plans["obedient battery"]]
    plans["true controller"] = [with_true_controller(*day, load) for day, load in zip(known, starts, strict=True)]

    loads = {name: np.array([load for load, _ in each]) for name, each in plans.items()}
    if not all(np.allclose(each.sum(axis=1), site.WORK) for each in loads.values()):
        sys.exit("A plan does not do the day's work.")
    paid = pd.DataFrame({name: site.bills(days.prices, days.actual + each) for name, each in loads.items()})
    excess = paid.sub(paid["learned controller"], axis=0)
    expected = {name: np.mean([bill for _, bill in each]) for name, each in plans.items()}
    table = pd.DataFrame({"expected": expected, "paid": paid.mean(), "excess": excess.mean(), "+-": excess.sem()})
    print(table.rename_axis(columns="planned with").to_string(float_format="{:.2f}".format, na_rep=""))
    if options.picture:
        draw(options.picture, days, loads)


if __name__ == "__main__":
    main()

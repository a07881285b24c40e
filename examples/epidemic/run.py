"""Trade an epidemic's cases against the cost of measures, through two learned models, and check on a simulator."""

import argparse
import itertools
import sys
from functools import partial
from pathlib import Path

import models
import numpy as np
import pandas as pd
import pyscipopt
import simulator
from simulator import PERIODS, TOP

import seasoned

EVERY_LEVEL = np.array(list(itertools.product(*map(range, TOP + 1))))
CONSTANT_PLANS = EVERY_LEVEL[:, None].repeat(PERIODS, axis=1)


def sir_plan(rate, start, costs, budget):
    """The SIR equations are written by hand, and each fortnight's rate is a variable that `embed` gives."""
    model = pyscipopt.Model()
    model.hideOutput()
    plan = model.addMatrixVar((PERIODS, len(TOP)), vtype="I", ub=np.tile(TOP, (PERIODS, 1)))
    model.addCons((plan * costs).sum() <= budget)
    rates = seasoned.embed(model, rate, models.rate_inputs(start, np.array(plan)[None]))
    total, growth, share = 0, 0, start.cases[0] / start.susceptible[0]  # Cases count in those at the start.
    for (beta,) in rates.outputs:
        cases, before, growth = model.addVar(ub=1 / share), growth, model.addVar(lb=None)
        model.addCons(growth == before + beta * (1 - share * total) - models.RECOVERY)
        model.addCons(cases == pyscipopt.exp(growth))
        total += cases
    model.setObjective(total)
    model.setParam("limits/gap", 1e-3)
    model.optimize()
    rates.verified_point()
    return np.round(model.getVal(plan).astype(float))


def lstm_plan(lstm, start, costs, budget, seconds):
    """The LSTM is the whole model, so `optimize` takes it, with what is known fixed and one row for the budget."""
    lower, upper = (models.lstm_inputs(start, np.full((1, PERIODS, len(TOP)), end)).ravel() for end in (0, TOP))
    row = np.tile([*costs, *[0] * (len(TOP) + 1)], PERIODS)
    best = seasoned.optimize(
        lstm,
        (lower, upper),
        maximize=False,
        output=PERIODS - 1,
        constraints=([row], -np.inf, budget + row @ lower),
        integrality=row > 0,
        time_limit=seconds,
    )
    return (best.x - lower).reshape(PERIODS, -1)[:, : len(TOP)]


def greedy_plan(forecast, start, costs, budget):
    """Raise one measure in one fortnight, to any level, where that avoids the most cases for its cost. Repeat."""
    plan, cells = np.zeros((PERIODS, len(TOP))), np.eye(PERIODS * len(TOP)).reshape(-1, PERIODS, len(TOP))
    while True:
        plans = np.concatenate([plan + step * cells for step in range(1, TOP.max() + 1)])
        plans = plans[(plans <= TOP).all(axis=(1, 2)) & (cost(plans, costs) <= budget)]
        if not len(plans):
            return plan
        avoided = forecast(start, plan[None]) - forecast(start, plans)
        plan = plans[(avoided / cost(plans - plan, costs)).argmax()]


def constant_plan(forecast, start, costs, budget):
    plans = CONSTANT_PLANS[cost(CONSTANT_PLANS, costs) <= budget]
    return plans[forecast(start, plans).argmin()]


def cost(plans, costs):
    return (plans @ costs).sum(axis=-1)


def draw(path, results):
    """The Pareto fronts, and the SIR model's plan for the first outbreak at a middling budget."""
    from matplotlib.figure import Figure

    figure = Figure((9, 4), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[2, 1])
    fronts = results.groupby("planner", sort=False)
    for (name, rows), style in zip(fronts, ["ks-", "C0x:", "C0o-", "C1+:", "C1.-"], strict=True):
        means = rows.groupby("budget")[["cost", "log cases"]].mean()
        left.plot(means["cost"], np.exp(means["log cases"]), style, label=name, fillstyle="none", linewidth=1)
    left.set(xlabel="cost of the measures", ylabel="simulated cases in eight weeks, per 100,000")
    left.legend(frameon=False)
    shown = results.query("planner == 'SIR' and budget == 0.3").iloc[0]
    right.imshow((shown.plan / TOP).T, cmap="Blues", vmin=0, vmax=1.6)
    for (period, measure), level in np.ndenumerate(shown.plan):
        right.text(period, measure, int(level), ha="center", va="center")
    right.set_xticks(range(PERIODS), range(1, PERIODS + 1))
    right.set_yticks(range(len(TOP)), simulator.MEASURES)
    right.set(title=f"Levels of a plan that costs {shown.cost:.0f}", xlabel="fortnight")
    right.title.set_size(10)
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="rough models and one budget")
    parser.add_argument("--full", action="store_true", help="the published figure")
    parser.add_argument("--data", type=Path, help="the folder of the tracker's table and the table of costs")
    parser.add_argument("--picture", type=Path, help="where to draw the Pareto front")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    steps, seconds, outbreaks = (150, 0.3, 1) if options.quick else (1500, 1, 8 if options.full else 2)
    shares = [0.3] if options.quick else [0.1, 0.2, 0.3, 0.45, 0.6, 0.8]

    rng = np.random.default_rng(options.seed)
    if options.data:
        past, held_out, costs = simulator.real_history(options.data)
        effects = simulator.calibrated_effects(past)
        print("The measures' effects and the lasting share of growth, fitted to the first half:", effects.round(2))
    else:
        effects, costs = simulator.EFFECTS, simulator.COSTS
        held_out = simulator.simulated_history(500, effects, rng)
    history = simulator.simulated_history(2000, effects, rng)
    rate, lstm = models.fit_rate(history, steps, options.seed), models.fit_lstm(history, steps, options.seed)

    def simulated(start, plans):
        return simulator.simulate(start, plans, effects).sum(axis=1)

    forecasts = {
        "no change": lambda start, plans: PERIODS * start.cases,
        "simulator": simulated,
        "SIR": partial(models.sir_cases, rate),
        "LSTM": partial(models.lstm_cases, lstm),
    }
    print("On held-out weeks, a forecast of eight weeks' cases is off by a factor of:")
    for name, forecast in forecasts.items():
        misses = np.log(forecast(held_out, held_out.plans) / held_out.outcomes.sum(axis=1))
        print(f"  {name:10} {np.exp(np.abs(misses).mean()):.2f}")

    planners = {
        "constant": partial(constant_plan, simulated),
        "SIR, greedy": partial(greedy_plan, forecasts["SIR"]),
        "SIR": partial(sir_plan, rate),
        "LSTM, greedy": partial(greedy_plan, forecasts["LSTM"]),
        "LSTM": partial(lstm_plan, lstm, seconds=seconds),
    }
    rows = []
    for day in rng.choice(np.flatnonzero(held_out.growth > 0.2), outbreaks, replace=False):
        start = held_out.take([day])
        start = start._replace(levels=start.levels.round())
        for share, (name, planner) in itertools.product(shares, planners.items()):
            budget = share * cost(CONSTANT_PLANS[-1], costs)
            plan = planner(start, costs, budget)
            if cost(plan, costs) > budget + 1e-6 or (plan < 0).any() or (plan > TOP).any():
                sys.exit(f"The {name} plan breaks a limit.")
            rows.append((share, name, plan, cost(plan, costs), np.log(1e5 * simulated(start, plan[None])[0])))
    results = pd.DataFrame(rows, columns=["budget", "planner", "plan", "cost", "log cases"])
    front = np.exp(results.pivot_table("log cases", "budget", "planner", sort=False))
    print(f"Simulated cases per 100,000, the geometric mean of {outbreaks} held-out outbreaks:")
    print(front.round().astype(int).to_string())
    print("Over the constant plan's:", np.exp(np.log(front.div(front["constant"], axis=0)).mean()).round(3).to_dict())
    if options.picture:
        draw(options.picture, results)


if __name__ == "__main__":
    main()

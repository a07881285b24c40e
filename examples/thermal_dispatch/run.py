"""Share jobs among the cores of a chip so that its slowest core runs fastest, through a learned model of each core."""

import argparse
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pyscipopt
from baselines import load_balancing, local_search
from chip import JOBS_A_CORE, LEAST_MEAN, PROGRAMS, Chip, judge_from, published_samples, random_jobs
from ortools.sat.python import cp_model
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import seasoned

TENTHS = np.round(10 * PROGRAMS).astype(int)  # CP-SAT counts in whole numbers.
SCALE = 10_000  # So do the outputs of its trees, in units of 1 / SCALE.
NETWORK = MLPRegressor(hidden_layer_sizes=8, solver="lbfgs", alpha=0.05, tol=1e-7, max_iter=150, random_state=0)
MODELS = {
    "networks": make_pipeline(StandardScaler(), NETWORK),
    "trees": ExtraTreesRegressor(4, max_leaf_nodes=16, random_state=0),
    "linear": LinearRegression(),
}


def dispatch_rules(chip, start, variable, add):
    """How many jobs of each program each core gets, and the features of each core. For any modelling package."""
    runs, loads, lowest = [], [], []
    for core, own in enumerate(counts(start)):
        runs.append([variable(0, JOBS_A_CORE, f"runs_{core}_{program}", count) for program, count in enumerate(own)])
        loads.append(variable(10 * LEAST_MEAN * JOBS_A_CORE, TENTHS[-1] * JOBS_A_CORE, f"load_{core}", own @ TENTHS))
        lowest.append(variable(TENTHS[0], TENTHS[-1], f"lowest_{core}", TENTHS[own > 0][0]))
        # Whether the core has no job of this program, nor of a hotter one.
        none = [
            variable(0, 1, f"none_{core}_{program}", not any(own[: program + 1])) for program in range(len(own) - 1)
        ]
        for program, flag in enumerate(none):
            add(sum(runs[-1][: program + 1]) >= 1 - flag)
            add(sum(runs[-1][: program + 1]) <= JOBS_A_CORE * (1 - flag))
        add(sum(runs[-1]) == JOBS_A_CORE)
        add(loads[-1] == np.dot(runs[-1], TENTHS))
        add(lowest[-1] == TENTHS[0] + np.dot(none, np.diff(TENTHS)))
    for column, total in zip(np.transpose(runs), counts(start).sum(axis=0), strict=True):
        add(sum(column) == total)
    features, unit = [], 1 / (10 * JOBS_A_CORE)
    for core, beside in enumerate(chip.beside):
        near = sum(loads[other] for other in np.flatnonzero(beside))
        far = round(10 * start.sum()) - loads[core] - near
        means = near * (unit / beside.sum()), far * (unit / chip.apart[core].sum())
        features.append([loads[core] * unit, lowest[core] * 0.1, *means])
    return runs, features


def by_neighbourhoods(chip, predictors, start, seconds, seed):
    model, first = pyscipopt.Model(), {}

    def variable(lower, upper, name, value):
        first[name] = value
        return model.addVar(name, "I", lower, upper)

    runs, features = dispatch_rules(chip, start, variable, model.addCons)
    cores = [seasoned.embed(model, predictor, x) for predictor, x in zip(predictors, features, strict=True)]
    worst = model.addVar("worst", lb=None)
    for core in cores:
        model.addCons(worst <= core.outputs[0])
    model.setObjective(worst, "maximize")
    result = seasoned.improve(model, cores, time_limit=seconds, start=first, seed=seed)
    return plan_of([[result.values[each.name] for each in own] for own in runs]), result.objective


def by_constraint_programming(chip, predictors, start, seconds, seed):
    """Trees as rules in CP-SAT. Each step frees one of the worst cores and another, and fixes the rest."""
    model, solver, rng = cp_model.CpModel(), cp_model.CpSolver(), np.random.default_rng(seed)
    runs, features = dispatch_rules(chip, start, lambda *given: model.new_int_var(*given[:3]), model.add)
    cores = [
        seasoned.embed(model, each, x, scale=SCALE).outputs[0] for each, x in zip(predictors, features, strict=True)
    ]
    worst, worst_free = model.new_int_var(0, 2 * SCALE, "worst"), model.new_int_var(0, 2 * SCALE, "worst_free")
    model.add_min_equality(worst, cores)
    model.maximize(10 * worst + worst_free)
    solver.parameters.num_workers, solver.parameters.cp_model_probing_level = 1, 0
    plan, speeds, free, end = counts(start), None, [0], time.monotonic() + seconds
    while speeds is None or time.monotonic() < end:
        step = model.clone()
        step.add_min_equality(worst_free, [cores[core] for core in free])
        for core in set(range(chip.cores)) - set(free):
            for variable, count in zip(runs[core], plan[core], strict=True):
                step.add(variable == count)
        if solver.solve(step) == cp_model.OPTIMAL:
            plan = np.array([[solver.value(each) for each in own] for own in runs])
            speeds = np.array([solver.value(each) for each in cores]) / SCALE
        solver.parameters.max_time_in_seconds = 0.5
        free = [np.argsort(speeds)[min(rng.geometric(0.3), chip.cores) - 1], rng.integers(chip.cores)]
    return plan_of(plan), speeds.min()


def counts(plan):
    return (plan[..., None] == PROGRAMS).sum(axis=1)


def plan_of(runs):
    return np.array([np.repeat(PROGRAMS, np.round(own).astype(int)) for own in runs])


def draw(path, chip, plans, checked):
    from matplotlib.figure import Figure

    figure, floor = Figure((10, 3.6), layout="constrained"), min(each.min() for each in checked.values())
    for (above, below), name in zip(figure.subplots(2, len(plans)).T, plans, strict=True):
        loads = above.imshow(plans[name].mean(axis=1).reshape(chip.shape).T, "coolwarm_r", vmin=2, vmax=14)
        speeds = below.imshow(checked[name].reshape(chip.shape).T, "magma", vmin=floor, vmax=1)
        above.set(title=name, xticks=[], yticks=[])
        below.set(xlabel=f"worst core: {checked[name].min():.1%}", xticks=[], yticks=[])
    figure.colorbar(loads, ax=above, label="mean CPI")
    figure.colorbar(speeds, ax=below, label="efficiency")
    figure.savefig(path, dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="12 cores, and half a second a method")
    parser.add_argument("--full", action="store_true", help="60 s a method, as in the published figure")
    parser.add_argument("--data", type=Path, help="the folder of the SCC's tables, ts0.txt to ts47.txt")
    parser.add_argument("--picture", type=Path, help="where to draw the heat maps")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng, seconds = np.random.default_rng(options.seed), 0.5 if options.quick else 60 if options.full else 10
    chip = Chip(*(3, 4) if options.quick and not options.data else (8, 6), rng)

    tables = published_samples(options.data, rng) if options.data else chip.samples(300 if options.quick else 800, rng)
    seen, held_out = [table[::2] for table in tables], [table[1::2] for table in tables]
    check = judge_from(chip, held_out) if options.data else chip.efficiency
    warnings.simplefilter("ignore", ConvergenceWarning)
    fitted = {name: [clone(model).fit(rows[:, :4], rows[:, 4]) for rows in seen] for name, model in MODELS.items()}
    for name, models in fitted.items():
        misses = [model.predict(rows[:, :4]) - rows[:, 4] for model, rows in zip(models, held_out, strict=True)]
        print(f"Mean error of the {name} on held-out rows: {np.abs(np.concatenate(misses)).mean():.2%}")

    jobs = random_jobs(chip.cores, rng)
    start = load_balancing(jobs, chip.cores)
    found = {
        "load balancing": ("networks", start, None),
        "linear model": ("linear", *by_neighbourhoods(chip, fitted["linear"], start, seconds, options.seed)),
        "local search": ("networks", local_search(chip, fitted["networks"], start, seconds, rng), None),
        "trees in CP": ("trees", *by_constraint_programming(chip, fitted["trees"], start, seconds, options.seed)),
        "networks, LNS": ("networks", *by_neighbourhoods(chip, fitted["networks"], start, seconds, options.seed)),
    }
    print(f"\nEfficiency of the worst of {chip.cores} cores, with {len(jobs)} jobs and {seconds} s a method")
    print(f"{'':16}{'predicted':>10}{'held out' if options.data else 'simulated':>11}")
    for name, (kind, plan, claimed) in found.items():
        predicted = min(model.predict([x])[0] for model, x in zip(fitted[kind], chip.features(plan), strict=True))
        if sorted(plan.ravel()) != sorted(jobs) or abs((claimed or predicted) - predicted) > 5e-4:
            sys.exit(f"{name}: the plan loses jobs, or its models predict {predicted} and not {claimed}.")
        print(f"{name:16}{predicted:10.2%}{check(plan).min():11.2%}")
    if options.picture:
        plans = {name: plan for name, (_, plan, _) in found.items()}
        draw(options.picture, chip, plans, {name: check(plan) for name, plan in plans.items()})


if __name__ == "__main__":
    main()

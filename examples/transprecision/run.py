"""The fewest mantissa bits for each variable of a numerical kernel that keep its error under a target."""

import argparse

import numpy as np
import pandas as pd
from baselines import greedy, uniform
from kernels import KERNELS, digits, variables
from scipy.optimize import least_squares
from sklearn.tree import DecisionTreeClassifier

from seasoned import surrogates

INPUTS, HELD_OUT = 4, 20  # Sets of random inputs: those of a run, and those that no method sees.
LARGE = 100  # A squared error of so many times the target's.


def regressor(space, bits, error):
    """Rounding errors add up as squares, and a bit more leaves about a quarter of a variable's part."""
    bits, error, middle = bits[error < LARGE], error[error < LARGE], bits.to_numpy().mean() - 6

    def misfit(guess):
        sizes, rates = guess.reshape(2, -1)
        fitted = np.exp(sizes - rates * (bits.to_numpy() - middle)).sum(axis=1)
        return np.concatenate([np.log(fitted / error), 0.5 * (rates - np.log(4)), 0.01 * sizes])

    fitted = least_squares(misfit, np.repeat([0, np.log(4)], bits.shape[1]), method="lm").x.reshape(2, -1)
    curves = [lambda b, size=size, rate=rate: np.exp(size - rate * (b - middle)) for size, rate in fitted.T]
    return surrogates.additive(space, dict(zip(bits, curves, strict=True)))


def tune(kernel, target, runs, seed):
    names, first = variables(kernel), 100 * seed

    def reached(bits):
        return min(digits(kernel, bits, first + inputs)[0] for inputs in range(INPUTS))

    def enough(bits):
        return reached(bits) >= target

    def not_large(runs):
        tree = DecisionTreeClassifier(random_state=0).fit(runs[names], runs["error"] < LARGE)
        return surrogates.probability(tree, True, chance=0.5)

    even = uniform(enough, names)
    space = surrogates.Space(dict.fromkeys(names, range(max(even - 14, 1), even + 7)))
    with surrogates.Simulator(lambda bits: {"error": min(100 ** (target - reached(bits)), LARGE)}) as simulator:
        # Each variable is first starved alone, which shows its own part of the error.
        simulator.run([dict.fromkeys(names, even + 6) | {name: even - fewer} for name in names for fewer in (3, 9)])
        simulator.run(dict.fromkeys(names, even))
        best = surrogates.refine(
            simulator,
            space,
            minimize=" + ".join(names),
            where=["error <= 1", not_large],
            fit=lambda bits, error: regressor(space, bits, error),
            calls=runs,
            initial=1,
            tolerance=0.001,
            prove=False,
            seed=seed,
        )
    if best.status == "unknown":
        raise SystemExit(f"No run of {kernel} reached {target} digits.")
    plans, rng = {"uniform": dict.fromkeys(names, even)}, np.random.default_rng(seed)
    plans |= {"greedy": greedy(enough, plans["uniform"], runs, rng), "refine": best.inputs}
    plans["refine, then greedy"] = greedy(enough, best.inputs, runs - len(best.runs), rng)
    for method, bits in plans.items():
        if not enough(bits):
            raise SystemExit(f"{method} misses {target} digits on {kernel}.")
        unseen = np.mean([digits(kernel, bits, first + INPUTS + inputs) for inputs in range(HELD_OUT)])
        case = {"kernel": kernel, "target": target, "seed": seed, "method": method, "plan": bits}
        yield case | {"bits": sum(bits.values()), "spare digits on unseen inputs": unseen - target}


def draw(results, path):
    from matplotlib.figure import Figure

    case = results[-4:-1]
    plans = pd.DataFrame({f"{row.method}: {row.bits} bits": row.plan for row in case.itertuples()})
    axes = (figure := Figure((8, 3.6), layout="constrained")).subplots()
    plans.plot.bar(ax=axes, color=["#c8c8c8", "#4477aa", "#d95f02"], width=0.8, rot=30, ylabel="mantissa bits")
    axes.set_title(f"{case.kernel.iloc[0]}, to {case.target.iloc[0]} correct digits", loc="left")
    axes.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 1), frameon=False, columnspacing=1, handlelength=1)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--picture", metavar="FILE.png")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    kernels, runs = (["correlation"], 22) if options.quick else (KERNELS, 50)
    cases = [(4, 0), (4, 1), (9, 2), (9, 3), (6, 4), (6, 5)] if options.full else [(6, 0)]
    tuned = (tune(kernel, target, runs, options.seed + seed) for kernel in kernels for target, seed in cases)
    results = pd.DataFrame(row for rows in tuned for row in rows)
    for figure in "bits", "spare digits on unseen inputs":
        print(f"{figure}\n{results.pivot_table(figure, 'kernel', 'method', sort=False).round(2).to_string()}\n")
    bits = results.pivot_table("bits", ["kernel", "seed"], "method")
    for method in "refine", "refine, then greedy":
        print(
            f"{method}: below greedy in {sum(bits[method] < bits.greedy)}, above in {sum(bits[method] > bits.greedy)}"
        )
    if options.picture:
        draw(results, options.picture)

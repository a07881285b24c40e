"""Tables, `prescribe`, limits and the loops around a simulator."""

import numpy as np
import pandas as pd

import seasoned
from door_cases import door
from seasoned import surrogates, tables

NAMES = [*"abcdef"]


def outcome(x):
    return np.sin(3 * x["a"]) + x["b"] * x["c"] - (x["d"] - 0.4) ** 2 + 0.3 * x["e"]


def runs(count):
    rng = np.random.default_rng(count)
    table = pd.DataFrame(rng.random((count, len(NAMES))), columns=NAMES)
    return table.assign(y=outcome(table) + rng.normal(0, 0.05, count)).round(5)


def space():
    return surrogates.Space(dict.fromkeys(NAMES, (0, 1)), "a + b + c <= 2")


def written(table, path):
    tables.write_table(path, table)
    return path


@door("read_table (CSV)", "rows", 100, 20_000)
def read_csv(size, folder):
    path = written(runs(size).assign(kind="steel"), folder / "runs.csv")
    return lambda: tables.read_table(path)


@door("read_table (wide CSV)", "columns", 10, 500)
def read_wide(size, folder):
    path = written(pd.DataFrame(np.random.default_rng(0).random((20, size))).add_prefix("x"), folder / "runs.csv")
    return lambda: tables.read_table(path)


@door("read_table, read_grid, read_grids (xlsx)", "rows", 100, 3_000)
def read_workbook(size, folder):
    path = written(runs(size), folder / "runs.xlsx")
    return lambda: tables.read_table(path)


@door("write_table (CSV)", "rows", 100, 10_000)
def write_csv(size, folder):
    table = runs(size)
    return lambda: tables.write_table(folder / "runs.csv", table)


@door("write_table (xlsx)", "rows", 100, 2_000)
def write_workbook(size, folder):
    table = runs(size)
    return lambda: tables.write_table(folder / "runs.xlsx", table)


@door("prescribe", "rows", 50, 1_000, growth="within a time limit of 5 s")
def prescribe(size, folder):
    table = runs(size)
    return lambda: seasoned.prescribe(table, maximize="y", where="a + b + c <= 2", time_limit=5)


@door("seasoned prescribe", "rows", 50, 1_000, growth="within a time limit of 5 s")
def prescribe_command(size, folder):
    return ["prescribe", written(runs(size), folder / "runs.csv"), "--maximize=y", "--time-limit=5"]


@door("Space, latin_hypercube, factorial", "points", 10, 1_000)
def designs(size, folder):
    return lambda: (
        surrogates.latin_hypercube(space(), size),
        surrogates.factorial(space(), round(size ** (1 / 6)) + 1),
    )


@door("Simulator.run", "calls", 10, 200)
def simulate(size, folder):
    def run():
        with surrogates.Simulator(lambda x: x["a"] * x["b"], journal=folder / "journal") as simulator:
            simulator.run(points)

    points = runs(size)[NAMES]
    return run


@door("surrogates.search", "calls", 6, 20)
def search(size, folder):
    return lambda: surrogates.search(lambda x: x["b"] * x["c"] - x["a"] ** 2, space(), maximize="value", calls=size)


@door("refine", "first runs", 10, 40)
def refine(size, folder):
    options = {"maximize": "value", "initial": size, "calls": size + 3, "time_limit": 0.3}
    return lambda: surrogates.refine(lambda x: x["b"] * x["c"] - x["a"] ** 2, space(), **options)


@door("explore", "first runs", 10, 20)
def explore(size, folder):
    return lambda: surrogates.explore(lambda x: x["b"] * x["c"] - x["a"] ** 2, space(), initial=size, calls=size + 12)


@door("algebraic", "rows", 20, 1_000)
def algebraic(size, folder):
    table = runs(size)
    return lambda: surrogates.algebraic(table[NAMES], table["y"]).predictor()


@door("additive", "inputs", 2, 20)
def additive(size, folder):
    wide = surrogates.Space({f"x{place}": (1, 2) for place in range(size)})
    return lambda: surrogates.additive(wide, dict.fromkeys(wide.names, np.log))


@door("informed", "rows", 20, 500, growth="for 100 steps")
def informed(size, folder):
    table = runs(size)
    return lambda: surrogates.informed(table[NAMES], table["y"], graph=[("b", "c")], monotone={"e": 1}, steps=100)


def model_and_inputs():
    import highspy

    (model := highspy.Highs()).silent()
    return model, {name: model.addVariable(0, 1) for name in NAMES}


@door("trust_region (four kinds), restrict, contains", "rows", 50, 1_000)
def trust(size, folder):
    def run():
        for kind in "distance", "clusters", "hull", "density":
            (region := surrogates.trust_region(rows, kind)).restrict(*model_and_inputs())
            region.contains(rows[:10])

    rows = runs(size)[NAMES]
    return run


@door("conformal, quantile, distribution, probability, votes, scenarios", "trees", 3, 20)
def limits(size, folder):
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    def run():
        for limit in (
            surrogates.conformal(forest, x, y, at_least=1),
            surrogates.quantile(forest, at_least=1),
            surrogates.distribution(forest, forest, at_most=3),
            surrogates.probability(classifier, True),
            surrogates.votes(forest, at_least=1),
            surrogates.scenarios(forest, errors={"a": [-0.1, 0, 0.1]}, at_least=1),
        ):
            limit.holds(x)
            limit.require(*model_and_inputs())

    x, y = runs(300)[NAMES], runs(300)["y"]
    forest = RandomForestRegressor(size, max_depth=4, random_state=0).fit(x, y)
    classifier = RandomForestClassifier(size, max_depth=4, random_state=0).fit(x, y > 1)
    return run

"""Doors of algorithm selection."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import seasoned
from door_cases import Call, door
from seasoned import selection

CUTOFF, FEATURES, ALGORITHMS = 100, 20, 5


def history(count: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng, names = np.random.default_rng(count), pd.Index([f"day{day}" for day in range(count)], name="instance")
    features = rng.normal(size=(count, FEATURES))
    runtimes = np.exp(3 + features[:, :ALGORITHMS] + rng.normal(size=(count, ALGORITHMS))).clip(max=CUTOFF)
    return pd.DataFrame(features, names).add_prefix("f"), pd.DataFrame(runtimes, names).add_prefix("a")


def as_tables(count: int, folder: Path) -> list[Path]:
    paths = [folder / "features.csv", folder / "runtimes.csv"]
    for table, path in zip(history(count), paths, strict=True):
        table.to_csv(path)
    return paths


@cache
def fitted() -> seasoned.Selector:
    return seasoned.Selector(CUTOFF).fit(*history(200))


@door("Selector.fit", "instances", 50, 200)
def fit(size: int, folder: Path) -> Call:
    tables = history(size)
    return lambda: seasoned.Selector(CUTOFF).fit(*tables)


@door("Selector.schedule, rank, portfolio", "instances", 1, 10)
def choose_each(size: int, folder: Path) -> Call:
    selector, rows = fitted(), history(size)[0].to_dict("records")
    return lambda: [(selector.schedule(row), selector.rank(row), selector.portfolio(row, 2)) for row in rows]


@door("Selector.schedule_all, portfolio_all, predict", "instances", 10, 200)
def choose_all(size: int, folder: Path) -> Call:
    selector, table = fitted(), history(size)[0]
    return lambda: (selector.schedule_all(table), selector.portfolio_all(table, 2), selector.predict(table))


@door("Selector.save, load, run")
def save_and_run(size: int, folder: Path) -> Call:
    selector, row = fitted(), history(1)[0]
    programs = dict.fromkeys(selector.algorithms_, ("echo", "{instance}"))
    return lambda: (selector.save(folder / "s"), seasoned.load(folder / "s").run("today", programs, row))


@door("selection.read_tables", "instances", 50, 1000)
def read_tables(size: int, folder: Path) -> Call:
    paths = as_tables(size, folder)
    return lambda: selection.read_tables(*paths, cutoff=CUTOFF)


@door("selection.read_aslib", "instances", 50, 2000)
def read_aslib(size: int, folder: Path) -> Call:
    features, runtimes = history(size)
    runs = runtimes.melt(var_name="algorithm", value_name="time", ignore_index=False).assign(runstatus="ok")
    for name, table in {"feature_values": features, "algorithm_runs": runs}.items():
        table.insert(0, "repetition", 1)
        kinds = {"instance_id": "STRING"} | {c: "NUMERIC" if table[c].dtype.kind in "if" else "STRING" for c in table}
        header = "".join(f"@ATTRIBUTE {column} {kind}\n" for column, kind in kinds.items())
        (folder / f"{name}.arff").write_text(f"{header}@DATA\n{table.to_csv(header=False)}")
    (folder / "description.txt").write_text(
        f"performance_measures: time\nperformance_type: runtime\nalgorithm_cutoff_time: {CUTOFF}\n"
        f"feature_steps: {{all: {{provides: {list(features)[1:]}}}}}"
    )
    return lambda: selection.read_aslib(folder)


@door("selection.cross_validate, fit_scenario, replay", "instances", 50, 200)
def cross_validate(size: int, folder: Path) -> Call:
    scenario = selection.Scenario.of(*history(size), cutoff=CUTOFF)
    return lambda: selection.cross_validate(scenario, 2, method="ratios")


@door("hydra")
def hydra(size: int, folder: Path) -> Call:
    def cost(config: dict[str, int], instance: int) -> int:
        return abs(config["level"] - instance % 2)

    return lambda: seasoned.hydra(cost, {"level": [0, 1]}, range(10), features=np.arange(10) % 2, size=2, workers=1)


@door("seasoned select fit")
def fit_command(size: int, folder: Path) -> Call:
    return ["select", "fit", *as_tables(200, folder), "--cutoff", str(CUTOFF), "-o", "s"]


@door("seasoned select evaluate")
def evaluate_command(size: int, folder: Path) -> Call:
    return [
        "select",
        "evaluate",
        *as_tables(200, folder),
        "--cutoff",
        str(CUTOFF),
        "--folds",
        "2",
        "--method",
        "ratios",
    ]


@door("seasoned select choose --cores 2", "instances", 1, 200)
def choose_command(size: int, folder: Path) -> Call:
    fitted().save(folder / "s")
    return ["select", "choose", "s", as_tables(size + 1, folder)[0], "--cores", "2"]


@door("seasoned select run")
def run_command(size: int, folder: Path) -> Call:
    fitted().save(folder / "s")
    (folder / "p.toml").write_text("".join(f"{name} = ['cat', '{{instance}}']\n" for name in fitted().algorithms_))
    (folder / "day1").touch()
    return ["select", "run", "s", "day1", "--programs", "p.toml", "--features", as_tables(5, folder)[0]]

"""Profiles: the time, memory and error of each algorithm, setting and machine on each instance."""

import time
import tracemalloc

import numpy as np
import pandas as pd
from knapsack import beam_search, dynamic_program, relaxation

from seasoned import tables

SLOWDOWNS, SETTINGS = {"small": 4, "medium": 2, "large": 1}, range(8)
PLATFORMS, MENU = ["pc", "vm", "g100"], 6


def knapsack_profile(count, most_items, seed):
    """Measured here, but the slower machines are multiples of this one. The error is log10 of the gap to the bound."""
    rng, rows = np.random.default_rng(seed), []
    for instance in range(count):
        items, tightness, spread = round(most_items / 8 ** rng.random()), rng.uniform(0.05, 0.6), rng.uniform(0, 0.3)
        weights = rng.uniform(0.05, 1, items)
        values = weights + 0.1 + spread * rng.random(items)
        order, capacity = np.argsort(weights / values), tightness * weights.sum()
        values, weights = values[order], weights[order]
        features = {"instance": instance, "items": items, "tightness": tightness, "spread": spread}
        for algorithm in dynamic_program, beam_search:
            for setting in SETTINGS:
                started = time.process_time()
                chosen = algorithm(values, weights, capacity, setting)
                seconds = time.process_time() - started
                tracemalloc.start()  # In a run of its own, since tracing takes time.
                algorithm(values, weights, capacity, setting)
                memory = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                if weights[chosen].sum() > capacity * (1 + 1e-9):
                    raise SystemExit(f"{algorithm.__name__} overfills the knapsack.")
                error = np.log10(1 - values[chosen].sum() / relaxation(values, weights, capacity) + 1e-6)
                run = features | {"algorithm": algorithm.__name__, "setting": setting, "memory": memory, "error": error}
                rows += [run | {"machine": name, "time": seconds * factor} for name, factor in SLOWDOWNS.items()]
    return pd.DataFrame(rows).astype({"algorithm": "category", "machine": pd.CategoricalDtype(list(SLOWDOWNS))})


def transprecision_profiles(folder, seed):
    """HADA's measurements, for the kernels that have enough settings with both a quality and a platform's figures.

    They have no instances, so each is a menu of a few random settings to choose from. The error is minus the quality.
    """
    paths, profiles = {path.name.lower().split(".")[0]: path for path in folder.glob("*.csv*")}, {}
    for kernel in sorted(name.removesuffix("_quality") for name in paths if name.endswith("_quality")):
        quality = tables.read_table(paths[f"{kernel}_quality"])
        bits = list(quality.columns.drop("quality"))
        measured = [tables.read_table(paths[f"{kernel}_{each}"]).assign(machine=each) for each in PLATFORMS]
        runs = pd.concat(measured).drop_duplicates([*bits, "machine"]).merge(quality.drop_duplicates(bits))
        if len(runs) >= 1500:
            # A setting's runs all have the same number modulo 8, so a held-out setting is new on every platform.
            settings = runs.groupby(bits)
            runs = runs.assign(part=np.random.default_rng(seed).permutation(settings.ngroups)[settings.ngroup()] % 8)
            runs = runs.sample(frac=1, random_state=seed)
            menus = runs["part"] + runs.groupby(["part", "machine"]).cumcount() // MENU * 8
            runs = runs.assign(instance=menus, algorithm=kernel, setting=runs[bits].sum(axis=1), error=-runs["quality"])
            whole = runs.groupby("instance")["time"].transform("size") == MENU * len(PLATFORMS)
            kinds = {"algorithm": "category", "machine": pd.CategoricalDtype(PLATFORMS)}
            profiles[kernel] = runs[whole].drop(columns=["quality", "part"]).astype(kinds)
    if not profiles:
        raise SystemExit(f"{folder} holds no tables such as fwt_quality.csv.gz and fwt_pc.csv.gz.")
    return profiles

"""The tables of docs/heuristics.md for covers and cuts: python benchmarks/graphs.py DATA [TABLE]...

DATA holds optsicom, gset and dimacs_clique. The annealer is dwave-samplers, from benchmarks/peers.txt.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from seasoned import heuristics
from seasoned.heuristics import Graph
from seasoned.heuristics.graphs.graph import preferential

WAYS = {
    "learned alone": {"search": False},
    "classical alone": {"method": "classical", "search": False},
    "default": {},
    "classical + search": {"method": "classical"},
}


def ratio(found: float, best: float) -> float:
    return max(found / best, best / found)


def print_means(title: str, rows: list[dict[str, float]]) -> None:
    means = (f"{name} {np.mean([row[name] for row in rows]):.4f}" for name in rows[0])
    print(f"{title} ({len(rows)}): {', '.join(means)}", flush=True)


def table(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text().splitlines()))


def command(*arguments: object) -> dict[str, float]:
    """One `seasoned heuristic run`, timed from the start of its process to the end."""
    started = time.perf_counter()
    words = [sys.executable, "-m", "seasoned", "heuristic", "run", *map(str, arguments), "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as process:
        objective = json.loads(process.stdout.read())["objective"]
        usage = os.wait4(process.pid, 0)[2]
    return {"objective": objective, "seconds": time.perf_counter() - started, "GB": usage.ru_maxrss / 1e6}


def print_commands(title: str, problem: str, optima: dict[Path, float]) -> None:
    command(problem, next(iter(optima)))  # Fills the cache of compiled code.
    runs = [command(problem, path) for path in optima]
    ratios = [ratio(run["objective"], best) for run, best in zip(runs, optima.values(), strict=True)]
    seconds = [run["seconds"] for run in runs]
    print(f"{title}, by command: ratio {np.mean(ratios):.4f} (worst {max(ratios):.4f}),", end=" ")
    slowest = list(optima)[np.argmax(seconds)].name
    print(f"seconds {np.mean(seconds):.2f} (worst {max(seconds):.2f}, {slowest})", flush=True)


def print_sizes(problem: str, draw, sizes: list[tuple[int, int]], count: int, ways: dict[str, dict]) -> None:
    """Constructions alone, against the best of them and of two searches."""
    for least, most in sizes:
        rng, rows = np.random.default_rng([2, least, most]), []
        for _ in range(count):
            instance = draw(int(rng.integers(least, most + 1)), rng)
            found = {name: heuristics.run(problem, instance, **way).objective for name, way in {**WAYS, **ways}.items()}
            best = (max if problem == "max-cut" else min)(found.values())
            rows.append({name: ratio(value, best) for name, value in found.items() if "alone" in name})
        print_means(f"{problem}, {least} to {most}", rows)


def sizes(data: Path, count: int) -> None:
    def weighted(size: int, rng: np.random.Generator) -> Graph:
        graph = preferential(size, rng)
        return Graph(size, graph.tails, graph.heads, rng.random(len(graph.tails)))

    print_sizes("vertex-cover", preferential, [(50, 100), (100, 200), (200, 300), (400, 500)], count, {})
    print_sizes("max-cut", weighted, [(50, 100), (100, 200), (200, 300)], count, {})


def annealed(problem: str, graph: Graph, seconds: float) -> float:
    """The best of four runs of dwave-samplers, with as many sweeps as fill the time. Building its model is free."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    is_cut = problem == "max-cut"
    # For a cover, the variables are the vertices left out, and an edge between two costs more than one gains.
    linear, couplings = np.full(graph.size, 0.0 if is_cut else -1.0), graph.weights * (1 if is_cut else 1.1)
    model = dimod.BQM.from_numpy_vectors(
        linear, (graph.tails, graph.heads, couplings), 0, "SPIN" if is_cut else "BINARY"
    )
    sweeps = 50
    for _ in range(3):
        started = time.perf_counter()
        samples = SimulatedAnnealingSampler().sample(model, num_reads=4, num_sweeps=sweeps, seed=1)
        sweeps = max(round(sweeps * seconds / (time.perf_counter() - started)), 1)
    energy = samples.first.energy
    return (graph.weights.sum() - energy) / 2 if is_cut else np.floor(graph.size + energy + 1e-6)


def compare(problem: str, graph: Graph, best: float) -> dict[str, float]:
    heuristics.run(problem, graph, search=False)
    answers = {name: heuristics.run(problem, graph, **way) for name, way in WAYS.items()}
    row = {name: ratio(answer.objective, best) for name, answer in answers.items()}
    seconds = answers["default"].seconds
    return {**row, "annealer": ratio(annealed(problem, graph, seconds), best), "seconds": seconds}


def cuts(data: Path, folder: str) -> dict[Path, float]:
    name, column, suffix = ("optima", "optimum", "mc") if folder == "optsicom" else ("best_known", "best_known", "txt")
    return {
        data / folder / f"{row['name']}.{suffix}": float(row[column]) for row in table(data / folder / f"{name}.csv")
    }


def files(data: Path, count: int) -> None:
    for problem in ("max-cut", "vertex-cover"):
        heuristics.run(problem, [(0, 1)])
    for folder in ("optsicom", "gset"):
        rows = [compare("max-cut", heuristics.as_graph(path), best) for path, best in cuts(data, folder).items()]
        print_means(folder, rows)
    rows = []
    for row in table(data / "dimacs_clique/optima.csv"):
        graph = heuristics.as_graph(data / f"dimacs_clique/{row['name']}.clq")
        absent = np.ones((graph.size, graph.size))
        absent[graph.tails, graph.heads] = absent[graph.heads, graph.tails] = 0
        complement = heuristics.as_graph(np.argwhere(np.triu(absent, 1)))
        rows.append(compare("vertex-cover", complement, float(row["min_vertex_cover_of_complement"])))
    print_means("complements of dimacs_clique", rows)
    print_commands("optsicom", "max-cut", cuts(data, "optsicom"))


def million(data: Path, count: int) -> None:
    heuristics.run("vertex-cover", preferential(2000, np.random.default_rng(0)))
    for size in (25_004, 250_004):
        graph = preferential(size, np.random.default_rng(2))
        with tempfile.TemporaryDirectory() as folder:
            path, edges = Path(folder, "graph.clq"), np.column_stack([graph.tails, graph.heads]) + 1
            np.savetxt(path, edges, "e %d %d", header=f"p edge {size} {len(edges)}", comments="")
            for options in ([], ["--no-search"], ["--method", "classical"], ["--method", "classical", "--no-search"]):
                print_means(f"{len(edges):,} edges {' '.join(options)}", [command("vertex-cover", path, *options)])


def main(tables: list, count: int) -> None:
    parser, named = argparse.ArgumentParser(), {function.__name__: function for function in tables}
    parser.add_argument("data", type=Path)
    parser.add_argument("tables", nargs="*", default=list(named), help=f"of {', '.join(named)}")
    parser.add_argument("--count", type=int, default=count, help="random instances of each size")
    arguments = parser.parse_args()
    for name in arguments.tables:
        named[name](arguments.data, arguments.count)


if __name__ == "__main__":
    main([sizes, files, million], 20)

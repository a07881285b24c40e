"""Learned heuristics and estimates. A training door takes a fixed number of steps, on instances of the given size."""

from pathlib import Path

import numpy as np

import seasoned
from door_cases import Call, door
from seasoned import heuristics
from seasoned.heuristics.graphs.graph import preferential

SECONDS = 0.3
BUDGETED = f"within a limit of {SECONDS} s"


def graph(edges: int) -> heuristics.Graph:
    return preferential(edges // 4 + 4, np.random.default_rng(edges))


def points(count: int) -> np.ndarray:
    return np.random.default_rng(count).random((count, 2))


def written(folder: Path, edges: int, name: str = "graph.clq") -> Path:
    drawn = graph(edges)
    ends = np.column_stack([drawn.tails, drawn.heads]) + 1
    line, header = ("e %d %d", f"p edge {drawn.size} {len(ends)}") if "clq" in name else ("v%d,v%d", "source,target")
    np.savetxt(folder / name, ends, line, header=header, comments="")
    return folder / name


def bay_file(folder: Path, stacks: int) -> Path:
    bay = heuristics.random_bay(np.random.default_rng(stacks), stacks, 5, 7)
    lines = [(stacks, 7, 5 * stacks), *((len(stack), *stack) for stack in bay.stacks)]
    (folder / "bay.dat").write_text("\n".join(" ".join(map(str, line)) for line in lines))
    return folder / "bay.dat"


def valley(size: int) -> tuple:
    scales = np.geomspace(1, 1e4, size)
    return lambda x: (scales @ x**2, 2 * scales * x), np.ones(size)


def yard(platforms: int) -> tuple[np.ndarray, np.ndarray]:
    """Railcars of every type by turns, and more containers than they take."""
    return np.bincount(np.arange(platforms * 10 // 33) * 7 % 10, minlength=10), np.array([1, 2]) * platforms


@door("heuristics.run (tsp)", "cities", 20, 1_000)
def tour(size: int, folder: Path) -> Call:
    cities = points(size)
    return lambda: heuristics.run("tsp", cities)


@door("heuristics.run (attention)", "cities", 20, 100, growth="each city attends to every other")
def attention(size: int, folder: Path) -> Call:
    cities = points(size)
    return lambda: heuristics.run("tsp", cities, method="attention", search=False)


@door("heuristics.run (vertex-cover)", "edges", 100, 20_000)
def cover(size: int, folder: Path) -> Call:
    drawn = graph(size)
    return lambda: heuristics.run("vertex-cover", drawn)


@door("heuristics.run (max-cut), construct", "edges", 100, 20_000)
def cut(size: int, folder: Path) -> Call:
    drawn = graph(size)
    return lambda: heuristics.run("max-cut", drawn)


@door("heuristics.as_graph (DIMACS)", "edges", 100, 20_000)
def dimacs(size: int, folder: Path) -> Call:
    path = written(folder, size)
    return lambda: heuristics.as_graph(path)


@door("heuristics.as_graph (CSV)", "edges", 100, 20_000)
def table(size: int, folder: Path) -> Call:
    path = written(folder, size, "graph.csv")
    return lambda: heuristics.as_graph(path)


@door("heuristics.premarshal, search, read_bay", "stacks", 4, 10, growth=BUDGETED)
def premarshal(size: int, folder: Path) -> Call:
    path = bay_file(folder, size)
    return lambda: heuristics.premarshal(path, time_limit=SECONDS)


@door("heuristics.descend", "unknowns", 10, 2_000)
def descend(size: int, folder: Path) -> Call:
    return lambda: heuristics.descend(*valley(size), steps=50, tolerance=0)


@door("heuristics.Policy.save, load")
def save_policy(size: int, folder: Path) -> Call:
    policy, path = heuristics.shipped("tsp-attention"), folder / "a.policy"
    return lambda: (policy.save(path), seasoned.load(path))


@door("heuristics.train, train_greedy", "edges", 100, 20_000)
def train(size: int, folder: Path) -> Call:
    drawn = graph(size)
    return lambda: heuristics.train("vertex-cover", [drawn], steps=20)


@door("heuristics.train_premarshal, train_search", "stacks", 3, 4, growth="a move for each pair of stacks")
def train_search(size: int, folder: Path) -> Call:
    return lambda: heuristics.train_premarshal(stacks=size, tiers=3, steps=4)


@door("heuristics.train_descent", "unknowns", 10, 100)
def train_descent(size: int, folder: Path) -> Call:
    return lambda: heuristics.train_descent(lambda rng: valley(size), steps=2)


@door("estimates.learn_estimator, train_load_planning", "instances", 50, 100)
def learn_estimator(size: int, folder: Path) -> Call:
    from seasoned.estimates import trains

    return lambda: trains.train_load_planning(size, workers=1)


@door("estimates.Estimator.predict", "instances", 1, 10_000)
def predict(size: int, folder: Path) -> Call:
    from seasoned.estimates.trains import booking

    estimator, known = seasoned.load(booking.SHIPPED), booking.known_of(*yard(25))
    many = {name: np.tile(entry, (size, 1)) for name, entry in known.items()}
    return lambda: estimator.predict(many)


@door("trains.book, estimate_load", "platforms", 5, 25, growth="a table over three counts of platforms")
def book(size: int, folder: Path) -> Call:
    from seasoned.estimates import trains

    return lambda: trains.book(*yard(size))


@door("trains.plan_load, is_loadable", "platforms", 5, 25, growth="a table over three counts of platforms")
def plan_load(size: int, folder: Path) -> Call:
    from seasoned.estimates import trains

    railcars, containers = yard(size)
    weights = [np.random.default_rng(size).uniform(4, 30, count) for count in containers]
    return lambda: trains.is_loadable(trains.plan_load(railcars, *weights).booking, *weights)


@door("seasoned heuristic run tsp", "cities", 20, 500)
def tour_command(size: int, folder: Path) -> Call:
    np.savetxt(folder / "cities.txt", points(size), header="x y", comments="")
    return ["heuristic", "run", "tsp", "cities.txt"]


@door("seasoned heuristic run vertex-cover", "edges", 100, 10_000)
def cover_command(size: int, folder: Path) -> Call:
    return ["heuristic", "run", "vertex-cover", written(folder, size)]


@door("seasoned heuristic run max-cut", "edges", 100, 10_000)
def cut_command(size: int, folder: Path) -> Call:
    return ["heuristic", "run", "max-cut", written(folder, size)]


@door("seasoned heuristic run premarshal", "stacks", 4, 10, growth=BUDGETED)
def premarshal_command(size: int, folder: Path) -> Call:
    return ["heuristic", "run", "premarshal", bay_file(folder, size), "--time-limit", str(SECONDS)]


@door("seasoned heuristic run load-planning", "platforms", 5, 25)
def book_command(size: int, folder: Path) -> Call:
    railcars, containers = (",".join(map(str, counts)) for counts in yard(size))
    return ["heuristic", "run", "load-planning", "--railcars", railcars, "--containers", containers]


@door("seasoned heuristic train")
def train_command(size: int, folder: Path) -> Call:
    return ["heuristic", "train", "tsp", "--method", "attention", "--steps", "5", "-o", "a.policy"]

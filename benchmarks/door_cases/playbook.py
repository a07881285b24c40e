"""The main job. The models are large and easy, so that the time is Seasoned's own and not the search's."""

from pathlib import Path

import forced
import numpy as np

import seasoned
from door_cases import Call, door
from seasoned.families.set_cover import covering

BUDGET = 6


def easy_cover(sets: int, seed: int) -> seasoned.Problem:
    """Each set is an interval of elements, so the relaxation has a whole optimum."""
    rng, elements = np.random.default_rng(seed), sets // 5
    members = (np.arange(sets) // 5)[:, None] + np.arange(10)
    kept = (np.arange(10) <= rng.integers(0, 10, (sets, 1))) & (members < elements)
    return covering(rng.integers(1, 101, sets).astype(float), members[kept], np.nonzero(kept)[0])


def written(folder: Path, count: int, sets: int) -> Path:
    (folder / "models").mkdir()
    for index in range(count):
        seasoned.write_model(easy_cover(sets, index), folder / "models" / f"day{index}.mps")
    return folder / "models"


def with_tactics(folder: Path, sets: int) -> Path:
    """A playbook that predicts a start, whether or not that pays on these models."""
    choices = {"solver": "scip", "predicted_start": "sub-mip"}
    past = [easy_cover(sets, seed) for seed in (100, 101)]
    forced.playbook(choices, forced.fit(past, ["predicted_start"]), past).save(folder / "daily.playbook")
    return folder / "daily.playbook"


@door("solve", "columns", 100, 5_000)
def solve(size: int, folder: Path) -> Call:
    problem = easy_cover(size, 0)
    return lambda: seasoned.solve(problem)


@door("Playbook.solve", "columns", 100, 5_000)
def solve_by_playbook(size: int, folder: Path) -> Call:
    playbook, problem = seasoned.load(with_tactics(folder, size)), easy_cover(size, 0)
    return lambda: playbook.solve(problem)


@door("seasoned solve", "columns", 100, 5_000)
def solve_command(size: int, folder: Path) -> Call:
    return ["solve", written(folder, 1, size), "--playbook", with_tactics(folder, size), "-o", "day.sol"]


@door("solve_many", "models", 2, 20)
def solve_many(size: int, folder: Path) -> Call:
    models, playbook = written(folder, size, 500), with_tactics(folder, 500)
    return lambda: list(seasoned.solve_many(models, playbook, workers=1))


@door("compare", "models", 1, 5)
def compare(size: int, folder: Path) -> Call:
    models, playbook = written(folder, size, 500), with_tactics(folder, 500)
    return lambda: seasoned.compare(models, playbook, workers=1)


@door("seasoned compare", "models", 1, 5)
def compare_command(size: int, folder: Path) -> Call:
    return ["compare", written(folder, size, 500), "--playbook", with_tactics(folder, 500), "--workers", "1"]


@door("learn", "columns", 100, 1_000, growth=f"within a budget of {BUDGET} s")
def learn(size: int, folder: Path) -> Call:
    history = [easy_cover(size, seed) for seed in range(8)]
    return lambda: seasoned.learn(history, BUDGET, workers=1)


@door("seasoned learn", "models", 4, 100, growth=f"within a budget of {BUDGET} s")
def learn_command(size: int, folder: Path) -> Call:
    return ["learn", written(folder, size, 100), "-o", "daily.playbook", "--budget", str(BUDGET), "--workers", "1"]

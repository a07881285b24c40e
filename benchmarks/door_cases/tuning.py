"""Doors of tuning. The targets take no time, so these are the tuner's own costs."""

from pathlib import Path

import seasoned
from door_cases import Call, door

SCENARIO = (
    "command = ['expr', '{x}', '+', '{instance}']\nobjective = 'quality'\ninstances = [1, 2, 3, 4]\nworkers = 1\n"
)


def tuning(trials: int, parameters: int = 10, instances: int = 20, method: str = "model") -> Call:
    def error(config: dict[str, float], instance: int) -> float:
        return sum((value - 0.2) ** 2 for value in config.values()) + instance

    space = {f"p{place}": (0.0, 1.0) for place in range(parameters)}
    return lambda: seasoned.tune(error, space, range(instances), 1e4, trials=trials, method=method, workers=1)


@door("tune", "trials", 10, 40)
def by_trials(size: int, folder: Path) -> Call:
    return tuning(size)


@door("tune, method ils", "trials", 10, 100)
def by_local_search(size: int, folder: Path) -> Call:
    return tuning(size, method="ils")


@door("tune, 30 trials", "parameters", 2, 20)
def by_parameters(size: int, folder: Path) -> Call:
    return tuning(30, parameters=size)


@door("tune, 30 trials and the held-out runs", "instances", 10, 200)
def by_instances(size: int, folder: Path) -> Call:
    return tuning(30, instances=size)


@door("seasoned tune, a Program")
def command(size: int, folder: Path) -> Call:
    (folder / "s.toml").write_text(f"{SCENARIO}trials = 40\nspace = 'x.pcs'")
    (folder / "x.pcs").write_text("x integer [1, 1000] [500]")
    return ["tune", "s.toml", "--runs", "runs.csv"]


@door("seasoned select hydra")
def hydra_command(size: int, folder: Path) -> Call:
    (folder / "s.toml").write_text(f"{SCENARIO}features = 'f.csv'\n[space]\nx = [3, 2, 1]")
    (folder / "f.csv").write_text("instance,size\n1,5\n2,6\n3,7\n4,8\n")
    return ["select", "hydra", "s.toml", "--size", "1", "-o", "portfolio.selector"]

"""Starting up, and the reports."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import seasoned
from door_cases import Call, door
from seasoned.playbook.evidence import Comparison, Run

SAVED = Path(__file__).parents[2] / "tests" / "saved" / "format-1.playbook"


def with_evidence(folder: Path, models: int) -> Path:
    """A playbook that was timed on so many held-out models."""
    rng, playbook = np.random.default_rng(models), seasoned.load(SAVED)
    sides = ([Run(seconds, "optimal", 1.0, 1.0) for seconds in rng.lognormal(mean, 1, models)] for mean in (2, 0))
    held_out = Comparison([f"past/day{index}.mps" for index in range(models)], "highs", *sides)
    replace(playbook, evidence=replace(playbook.evidence, held_out=held_out)).save(folder / "daily.playbook")
    return folder / "daily.playbook"


@door("seasoned --help")
def root_help(size: int, folder: Path) -> Call:
    return ["--help"]


@door("seasoned heuristic run tsp --help")
def deep_help(size: int, folder: Path) -> Call:
    return ["heuristic", "run", "tsp", "--help"]


@door("seasoned generate --help")
def generate_help(size: int, folder: Path) -> Call:
    return ["generate", "--help"]


@door("import seasoned, in a new Python")
def importing(size: int, folder: Path) -> Call:
    return lambda: subprocess.run([sys.executable, "-c", "import seasoned"], check=True)


@door("seasoned explain", "held-out models", 3, 30)
def explain(size: int, folder: Path) -> Call:
    return ["explain", with_evidence(folder, size)]


@door("seasoned explain --html --options --json", "held-out models", 3, 30)
def report(size: int, folder: Path) -> Call:
    return ["explain", with_evidence(folder, size), "--html", "report.html", "--options", "tuned.set", "--json"]

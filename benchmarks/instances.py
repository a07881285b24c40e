"""The instances of the published table: for each family, a history to learn from and unseen files to time."""

import runpy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from seasoned.errors import InputError
from seasoned.families import FAMILIES, Family, SetCover, UnitCommitment
from seasoned.families.set_cover import covering
from seasoned.problem import Problem
from seasoned.problem.files import write_model

NAMES = (*FAMILIES, "or-library")
HISTORY, UNSEEN = 30, 10
HISTORY_SEED, UNSEEN_SEED = 1, 2

POWER_SYSTEM = Path(__file__).parents[1] / "examples" / "unit_commitment" / "power_system.py"
OR_LIBRARY = {"b": SetCover(rows=300, columns=3000, density=0.05), "c": SetCover(rows=400, columns=4000, density=0.02)}

Recipes = dict[str, Callable[[], Problem]]  # By the stem of the file.


def write_family(name: str, folder: Path, data: Path) -> tuple[list[Path], list[Path]]:
    """Write the files that `folder`/`name`/history and /unseen lack, and return both lists of paths.

    `data` is the folder of public data sets, which only unit-commitment and or-library read.
    """
    if name not in NAMES:
        raise InputError(f"There is no benchmark family {name!r}. Choose from {', '.join(NAMES)}.")
    history, unseen = _recipes(name, Path(data))
    return _write(history, Path(folder, name, "history")), _write(unseen, Path(folder, name, "unseen"))


def _recipes(name: str, data: Path) -> tuple[Recipes, Recipes]:
    if name == "or-library":
        history: Recipes = {}
        for offset, sizes in enumerate(OR_LIBRARY.values()):
            history |= _numbered(sizes, range(offset, HISTORY, 2), HISTORY_SEED)
        stems = [f"scp{group}{number}" for group in OR_LIBRARY for number in range(1, 6)]
        return history, {stem: partial(read_scp, data / "orlib_scp" / f"{stem}.txt") for stem in stems}
    if name == "unit-commitment":
        # With seed 0 an index is a day of the year. These days are at least six apart, so no horizons overlap.
        family: Family = ieee_118(data)
        return _numbered(family, range(0, 12 * HISTORY, 12), 0), _numbered(family, range(18, 36 * UNSEEN, 36), 0)
    family = FAMILIES[name]()
    # Every fifth index, so that the data centre's ten unseen hours go round the clock.
    return _numbered(family, range(HISTORY), HISTORY_SEED), _numbered(family, range(0, 5 * UNSEEN, 5), UNSEEN_SEED)


def _numbered(family: Family, indices: range, seed: int) -> Recipes:
    return {f"{family.name}_{seed}_{index:03}": partial(family.instance, index, seed) for index in indices}


def _write(recipes: Recipes, folder: Path) -> list[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{stem}.mps" for stem in sorted(recipes)]
    for path in paths:
        if not path.exists():
            write_model(recipes[path.stem](), path)
    return paths


def ieee_118(data: Path) -> UnitCommitment:
    """The example's system over 36 hours, with capacities in hundredths of a MW like the model's other numbers."""
    source = runpy.run_path(str(POWER_SYSTEM))["read_ieee_118"](data, 36)
    return replace(source, fleet=replace(source.fleet, maximum=source.fleet.maximum.round(2)))


def read_scp(path: Path) -> Problem:
    """OR-Library's format: the two sizes, the costs, and then for each row a count and that many columns."""
    numbers = np.array(path.read_text().split(), int)
    rows, columns = numbers[:2]
    position, members = 2 + columns, []
    for _ in range(rows):
        members.append(numbers[position + 1 : position + 1 + numbers[position]] - 1)
        position += 1 + numbers[position]
    elements = np.repeat(np.arange(rows), [len(sets) for sets in members])
    return covering(numbers[2 : 2 + columns].astype(float), elements, np.concatenate(members))

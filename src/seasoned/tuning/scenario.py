"""TOML files: a tuning scenario, and the programs that a selector runs."""

from __future__ import annotations

import difflib
import sys
import tomllib
from collections.abc import Collection
from importlib import import_module
from pathlib import Path
from typing import Any

from seasoned.errors import InputError
from seasoned.storage import PathLike, read_text
from seasoned.tuning.instances import as_instances
from seasoned.tuning.programs import Program

PROGRAM_KEYS = ("command", "flag", "ok", "result")
SETTINGS = ("budget", "objective", "maximize", "cutoff", "method", "holdout", "trials", "workers", "seed")
KEYS = (*PROGRAM_KEYS, *SETTINGS, "function", "space", "forbidden", "instances", "instance_list", "features")
LIST_MEBIBYTES = 64


def _toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "it is nested too deeply" if isinstance(error, RecursionError) else error
        raise InputError(f"{path}: not valid TOML ({cause}). Correct it there.") from None


def read_scenario(path: PathLike) -> dict[str, Any]:
    """The arguments of `tune`. Paths start from the file's folder, and the command runs there."""
    table, folder = _toml(path), Path(path).absolute().parent
    try:
        arguments = {"target": _target(table, folder, KEYS), "space": _space(table, folder)}
        arguments |= {name: table[name] for name in SETTINGS if name in table}
        arguments["instances"] = _instances(table, folder)
        if "features" in table:
            arguments["features"] = "auto" if table["features"] == "auto" else _path(table, "features", folder)
    except (ValueError, OSError) as error:
        raise InputError(f"{path}: {error}") from None
    return arguments


def read_programs(path: PathLike) -> Any:
    """Each algorithm's target by its name, or the one target of a tuning scenario."""
    table, folder = _toml(path), Path(path).absolute().parent
    try:
        if "space" in table:
            return _target(table, folder, KEYS)
        return {name: _target(entry, folder) for name, entry in table.items()}
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _target(table: Any, folder: Path, keys: Collection[str] = (*PROGRAM_KEYS, "function")) -> Any:
    """The program or the function that a table names. A list stands for a command."""
    table = table if isinstance(table, dict) else {"command": table}
    if unknown := [key for key in table if key not in keys]:
        close = difflib.get_close_matches(unknown[0].lower(), keys, 1)
        raise InputError(f"{unknown[0]} is no setting. {f'Did you mean {close[0]}?' if close else 'Remove it.'}")
    if ("command" in table) == ("function" in table):
        raise InputError('Give either command = ["program", "argument"] or function = "module:name".')
    if "command" in table:
        return Program(**{key: table[key] for key in PROGRAM_KEYS if key in table}, folder=folder)
    module, _, name = str(table["function"]).partition(":")
    sys.path.insert(0, str(folder))  # Workers inherit it.
    try:
        return getattr(import_module(module.removesuffix(".py")), name)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f'{table["function"]} cannot be loaded ({cause}). Name it as "module:name".') from None


def _path(table: dict[str, Any], key: str, folder: Path) -> Path:
    if not isinstance(table[key], str):
        raise InputError(f"{key} is {table[key]!r:.60}. Give a path in quotes.")
    return folder / table[key]


def _instances(table: dict[str, Any], folder: Path) -> list[Any] | None:
    places = table.get("instances", [])
    places = places if isinstance(places, list) else [places]
    if "instance_list" in table:
        lines = map(str.strip, read_text(_path(table, "instance_list", folder), LIST_MEBIBYTES).split("\n"))
        places += [line for line in lines if line and not line.startswith("#")]
    found = [as_instances(folder / place) if isinstance(place, str) else [place] for place in places]
    return [instance for instances in found for instance in instances] or None


def _space(table: dict[str, Any], folder: Path) -> Any:
    from seasoned.tuning.spaces import as_space  # Running a selector's programs does without ConfigSpace.

    if not isinstance(space := table.get("space", {}), dict):
        if "forbidden" in table:
            raise InputError("forbidden goes with a [space] table. Write these clauses in the .pcs file.")
        return as_space(_path(table, "space", folder))
    for name, values in space.items():
        if isinstance(values, list) and len(values) == 2 and all(type(value) in (int, float) for value in values):
            raise InputError(
                f"{name} may be a range or two choices. Write {{range = {values}}} or {{choices = {values}}}."
            )
    return as_space(space | {key: table[key] for key in ["forbidden"] if key in table})

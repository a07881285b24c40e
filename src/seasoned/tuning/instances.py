"""Instances and their features, as users give them."""

from __future__ import annotations

import glob
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from seasoned import tables
from seasoned.errors import InputError
from seasoned.storage import PathLike, files_below

if TYPE_CHECKING:
    import pandas as pd

INSTANCE_COLUMNS = ("instance", "instanceid", "instancename", "instances", "id", "name", "file", "problem", "unnamed:0")
BOOKKEEPING = ("unnamed:0", "seed", "repetition", "run")  # Neither features nor algorithms.
COMPONENTS = 4


def as_instances(instances: Any) -> list[Any]:
    """A path is a folder, a pattern or a file. What is listed is passed on as it is."""
    if isinstance(instances, str | os.PathLike):
        whole = Path(instances).absolute()
        matches = [whole] if whole.exists() else map(Path, glob.glob(str(whole), recursive=True))  # noqa: PTH207
        paths = [path for match in matches for path in (files_below(match) if match.is_dir() else [match])]
        if not (files := sorted({str(path) for path in paths if path.is_file()})):
            raise InputError(f"{instances}: no instance files are there. Check the path.")
        return files
    if instances is None:
        return [None]
    if hasattr(instances, "columns"):  # It would yield their names.
        raise InputError(
            'instances is a table. Give [table] for one instance, or table.to_dict("records") for its rows.'
        )
    if not isinstance(instances, Iterable) or not (listed := list(instances)):
        raise InputError(f"instances is {instances!r}. Give a list or a folder of them, or None if there are none.")
    return listed


def read_by_instance(path: PathLike, missing: Collection[str] = ()) -> pd.DataFrame:
    """A table, indexed by the column that is named like one of instances, or else by the first."""
    grid = tables.read_grid(path)
    names = {tables.folded(cell): cell for cell in grid.cells[:20].ravel()}
    as_text = [names[name] for name in INSTANCE_COLUMNS[:4] if name in names][:1]
    table = tables.read_table(grid, text=as_text, missing=missing)
    key = instance_column(table) or table.columns[0]
    if table[key].dtype.kind == "f":
        raise InputError(f"{path}: no column names the instances. Add one, headed `instance`.")
    if table[key].isna().any():
        raise InputError(f"{path}: row {table[key].isna().idxmax()} names no instance. Name it, or remove the row.")
    return without_bookkeeping(table.drop(columns=key)).set_axis(table[key].astype(str).rename("instance"))


def instance_column(table: pd.DataFrame) -> Any:
    """The column that is named like one of instances, or None."""
    columns = {tables.folded(name): name for name in table}
    return next((columns[name] for name in INSTANCE_COLUMNS if name in columns), None)


def without_bookkeeping(table: pd.DataFrame) -> pd.DataFrame:
    return table.drop(columns=[name for name in table if tables.folded(name) in BOOKKEEPING])


def by_name(table: pd.DataFrame, names: Iterable[Any]) -> pd.DataFrame | None:
    """Indexed by its column of instances, if it has one that holds some of these names, and none twice."""
    key = instance_column(table)
    if key is None or table[key].duplicated().any() or not {*map(_stem, table[key])} & {*map(_stem, names)}:
        return None
    return table.set_index(key)


def features_of(instances: Sequence[Any], features: Any) -> tuple[pd.DataFrame, pd.DataFrame | None]:
    """A row of features for each instance, in their order, and if they are computed here ("auto"), their costs."""
    import pandas as pd

    if isinstance(features, str) and features == "auto":
        from seasoned.features import feature_tables

        values, costs = feature_tables(instances)
        if not set(rows := [str(Path(instance)) for instance in instances]) <= set(values.index):
            raise InputError("Features are computed from files, and an instance is a folder. Give your own features.")
        return values.loc[rows].reset_index(drop=True), costs.loc[rows].reset_index(drop=True)
    if isinstance(features, Mapping):
        features = pd.DataFrame.from_dict(dict(features), orient="index")
    if not isinstance(features, Iterable | os.PathLike):
        raise InputError(f'features is {features!r}. Give a row for each instance, the path of a table, or "auto".')
    table = read_by_instance(features) if isinstance(features, str | os.PathLike) else pd.DataFrame(features)
    if (keyed := by_name(table, instances)) is not None and (named := rows_named(keyed, instances)) is not None:
        return named.reset_index(drop=True), None
    in_order = isinstance(table.index, pd.RangeIndex) and len(table) == len(instances)
    if in_order and not isinstance(features, pd.DataFrame):  # An array's row numbers name no instances.
        return table, None
    if (named := rows_named(table, instances)) is not None:
        return named.reset_index(drop=True), None
    if in_order:
        return table, None
    known = set(map(_stem, table.index))
    absent = next((str(instance) for instance in instances if _stem(instance) not in known), None)
    cause = f"no row for {absent}" if absent else "names that do not tell the instances apart"
    raise InputError(f"The features have {cause}. Give one for each instance, by name or in their order.")


def rows_named(table: pd.DataFrame, instances: Collection[Any]) -> pd.DataFrame | None:
    """A row for each instance, if all have one: by their whole names, or else without folders, or without endings."""
    for spelling in (str, lambda name: Path(str(name)).name, _stem):
        known, wanted = [spelling(name) for name in table.index], [spelling(instance) for instance in instances]
        distinct = len(set(known)) == len(known) and len(set(wanted)) == len(set(map(str, instances)))
        if distinct and set(wanted) <= set(known):
            return table.set_axis(known).loc[wanted]
    return None


def _stem(name: object) -> str:
    return Path(str(name)).name.split(".")[0]


def components(features: pd.DataFrame) -> np.ndarray:
    """The few directions in which the instances differ most, or the model would split on little but features."""
    ranks = features.select_dtypes(["number", "bool"]).rank(pct=True).fillna(0).to_numpy(float)
    directions, sizes, _ = np.linalg.svd(ranks - ranks.mean(axis=0), full_matrices=False)
    return directions[:, sizes > 1e-9][:, :COMPONENTS]

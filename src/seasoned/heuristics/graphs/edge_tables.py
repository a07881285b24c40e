"""Edges or points in a table with a header: a CSV file, a sheet or a DataFrame."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.heuristics.graphs.cities import EXACT, Cities
from seasoned.heuristics.graphs.fields import numbered
from seasoned.heuristics.graphs.graph import Graph
from seasoned.problem import Floats

TAILS = ("source", "from", "src", "tail", "start", "origin", "u", "node1", "vertex1")
HEADS = ("target", "to", "dst", "head", "end", "destination", "v", "node2", "vertex2")
WEIGHTS = ("weight", "w", "distance", "length", "cost", "value")


def from_table(source: Any) -> Graph | Cities:
    """Edges if the header names both their ends, and otherwise points."""
    import pandas as pd

    from seasoned.tables import folded, read_table, where

    table = read_table(source, text=lambda name: folded(name) in TAILS + HEADS)
    table = table[[name for name in table if not str(name).startswith("Unnamed: ")]]

    def named(*names: str) -> list[Any]:
        """The columns with one of these names, whatever unit follows in brackets."""
        return [name for name in table if re.split(r"[(\[]", folded(name))[0] in names]

    def filled(names: list[Any], numeric: bool = False) -> Any:
        cells = table[names].apply(pd.to_numeric, errors="coerce") if numeric else table[names]
        if len(faults := np.argwhere(~np.isfinite(cells.to_numpy(float)) if numeric else cells.isna().to_numpy())):
            row, name = table.index[faults[0, 0]], names[faults[0, 1]]
            raise InputError(f"{where(table, row, name)}: {name} is missing{' or no number' * numeric}. Fill it in.")
        return cells.to_numpy(float if numeric else object)

    ends, axes = named(*TAILS)[:1] + named(*HEADS)[:1], named("x")[:1] + named("y")[:1] + named("z")[:1]
    if len(ends) < 2 and len(axes) > 1:
        texts = table.select_dtypes(exclude="number")
        others = [table[name] for name in (table.columns[0], *texts) if name not in axes]
        labels = next((each.tolist() for each in others if each.is_unique and not each.hasnans), None)
        return Cities(filled(axes, True), EXACT, labels or range(1, len(table) + 1))
    if len(ends) < 2:
        raise InputError(f"{where(table)}: no columns source and target, or x and y. Name them in a header.")
    others = [name for name in table.select_dtypes("number") if name not in ends and folded(name) != "id"]
    weight = named("weight") or named(*WEIGHTS)
    if len(weight) > 1:
        raise InputError(f"{where(table)}: {weight[0]} or {weight[1]} may be the edges' weight. Name one weight.")
    if others and not weight:
        raise InputError(f"{where(table)}: {others[0]} may be the edges' weight. Name it weight, or remove it.")
    codes, names = pd.factorize(filled(ends).ravel())
    labels, places = numbered(names.tolist())
    weights: Floats | int = filled(weight, True)[:, 0] if weight else 1
    return Graph(len(labels), places[codes[::2]], places[codes[1::2]], weights, labels=labels)

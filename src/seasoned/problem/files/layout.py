"""What both writers need: a problem as one list of rows, and arrays as lines of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from seasoned.problem.blocks import Indicators, Products, QuadraticObjective, QuadraticRows, SemiContinuous, Sos
from seasoned.problem.files.draft import OBJECTIVE
from seasoned.problem.files.entries import Log
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import Words
from seasoned.problem.model import Problem
from seasoned.problem.sparse import Floats, SparseRows


class Layout:
    """A problem as files state it: the rows of blocks follow the plain ones, and columns have their own bounds."""

    def __init__(self, problem: Problem) -> None:
        self.lower, self.upper = problem.lower.astype(float), problem.upper.astype(float)
        self.semi = np.zeros(problem.num_columns, bool)
        self.row_names = list(problem.row_names)
        self.sets: list[tuple[str, int, Any, Floats]] = []
        parts = [(problem.matrix, problem.row_lower, problem.row_upper)]
        indicators, products = Log(np.int32, np.int32, bool), Log(np.int32, np.int32, np.int32, float)
        for block in problem.blocks:
            first = len(self.row_names)
            if isinstance(block, Sos):
                self.sets += [(name, block.types[at], *block.members.row(at)) for at, name in enumerate(block.names)]
            elif isinstance(block, SemiContinuous):
                self.semi[block.columns] = True
                self.lower[block.columns], self.upper[block.columns] = block.lower, block.upper
            elif isinstance(block, Indicators):
                indicators.add(first + np.arange(len(block.names)), block.switches, block.active)
            elif isinstance(block, QuadraticObjective | QuadraticRows):
                rows = first + block.rows if isinstance(block, QuadraticRows) else OBJECTIVE
                products.add(rows, block.products.first, block.products.second, block.products.values)
            else:
                raise FormatError(0, f"a model file cannot hold a {block.label}", "Lower it to rows first")
            if isinstance(block, Indicators | QuadraticRows):
                self.row_names += block.names
                parts.append((block.matrix, block.lower, block.upper))
        matrices, lowers, uppers = zip(*parts, strict=True)
        self.matrix = SparseRows.stack(matrices) if len(parts) > 1 else problem.matrix
        self.row_lower, self.row_upper = np.concatenate(lowers), np.concatenate(uppers)
        self.switched, self.switches, self.active = indicators.drain()
        owners, *terms = products.drain()
        order = np.argsort(owners, kind="stable")
        self.products = {
            int(owners[group[0]]): Products(*(field[group] for field in terms))
            for group in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
            if len(group)
        }


def encoded(names: Sequence[str], pad: int = 0) -> Words:
    return np.array([name.encode().ljust(pad) for name in names], "S")


def spelled(values: Floats, form: str = "") -> Words:
    """The shortest text that reads back as each value. `form` "+" gives every one a sign."""
    distinct, places = np.unique(np.asarray(values, float).clip(-1e30, 1e30) + 0.0, return_inverse=True)
    return np.array([format(value, form).removesuffix(".0") for value in distinct.tolist()], "S").take(places)

"""A `Problem`. It cannot be changed, so `model` becomes a larger one. Its variables are the names of its columns."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.modellers.hosts.protocol import ROWS_READ, WIDEST_RATIO, Domain, Host, Part, Row, Terms, Wanted
from seasoned.problem import Ints, Problem, Result, SparseRows
from seasoned.problem.blocks import Block, Curves, Indicators


class Adapter(Host):
    label = "a Problem"
    takes = (Indicators, Curves)
    widest_ratio = WIDEST_RATIO

    def __init__(self, model: Problem) -> None:
        self._first, self._parts = model, list[tuple[Part, Ints]]()
        self._places = {name: place for place, name in enumerate(model.column_names)}
        self._prefixes = {name.partition("_")[0] for name in model.column_names}

    @property
    def model(self) -> Problem:
        if self._parts:  # Joined once, however many rows of inputs there are.
            self._first, self._parts = self._joined(), []
        return self._first

    def terms(self, expression: Any) -> Terms | None:
        terms = {expression: 1} if isinstance(expression, str) else expression
        if not isinstance(terms, Mapping) or not all(isinstance(value, Real) for value in terms.values()):
            return None
        if unknown := [name for name in terms if name not in self._places]:
            raise InputError(f"{self._first.name} has no column {unknown[0]!r}. Give the name of one of its columns.")
        return terms.items(), 0

    def domain(self, variable: Any) -> Domain:
        problem, place = self._first, self._places[variable]
        return problem.lower[place], problem.upper[place], problem.integer[place]

    def key(self, variable: Any) -> Hashable:
        return variable

    def last_rows(self, wanted: Wanted) -> Iterator[Row]:
        problem, lower, upper = self._first, self._first.row_lower, self._first.row_upper
        for row in np.flatnonzero(wanted(problem.matrix.lengths, lower == upper))[-ROWS_READ:]:
            columns, values = problem.matrix.row(row)
            yield [problem.column_names[column] for column in columns], values.tolist(), lower[row], upper[row]

    def prefix(self) -> str:
        return next(name for number in count(len(self._parts)) if (name := f"ml{number}") not in self._prefixes)

    def add(self, part: Part) -> Sequence[Any]:
        names = [*part.known, *part.problem.column_names[len(part.known) :]]
        self._prefixes.add(part.problem.name)
        self._parts.append((part, np.array([self._places.setdefault(name, len(self._places)) for name in names], int)))
        return names

    def _joined(self) -> Problem:
        first, width = self._first, len(self._places)
        problems = [part.problem for part, _ in self._parts]
        fields: dict[str, Any] = {
            name: np.concatenate(
                [getattr(first, name), *(getattr(part.problem, name)[len(part.known) :] for part, _ in self._parts)]
            )
            for name in ("cost", "lower", "upper", "integer")
        }
        for name in ("row_lower", "row_upper"):
            fields[name] = np.concatenate([getattr(problem, name) for problem in (first, *problems)])
        matrices = (_moved(part.problem.matrix, places, width) for part, places in self._parts)
        blocks = (_moved_block(block, places, width) for part, places in self._parts for block in part.problem.blocks)
        return replace(
            first,
            **fields,
            matrix=SparseRows.stack([first.matrix, *matrices]),
            column_names=list(self._places),
            row_names=[name for problem in (first, *problems) for name in problem.row_names],
            blocks=(*first.blocks, *blocks),
        )

    def values(self, variables: Sequence[Any], solution: Any) -> Sequence[float | None] | None:
        if not isinstance(solution, Result):
            raise InputError("A Problem holds no solution. Pass the result of its solve: verified_point(result).")
        return [solution.values.get(name) for name in variables]


def _moved(matrix: SparseRows, places: Ints, width: int) -> SparseRows:
    return SparseRows(matrix.starts, places[matrix.columns].astype(np.int32), matrix.values, width)


def _moved_block(block: Block, places: Ints, width: int) -> Block:
    if isinstance(block, Curves):
        return replace(block, arguments=places[block.arguments], results=places[block.results])
    assert isinstance(block, Indicators)
    return replace(block, switches=places[block.switches], matrix=_moved(block.matrix, places, width))

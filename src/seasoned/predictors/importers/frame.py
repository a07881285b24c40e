"""The columns that a model reads, each as a function of one raw input. This is how preprocessing is folded in."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from seasoned.errors import InputError
from seasoned.predictors.predictor import Input, Label, position, unnamed

Step = Callable[[Any], Any]
FAR = 2.0**100  # An affine function's rise over this distance is its slope, with no rounding by its constant.
MOST = {"inputs": 200_000, "categories of one input": 100_000, "outputs": 10_000, "numbers in one array": 200_000_000}


def at_most(count: int, what: str) -> int:
    """The count, unless it is past its limit. A damaged file can claim any size, which must not be allocated."""
    if count > MOST[what]:
        raise InputError(f"This model has {count:,} {what}, and the limit is {MOST[what]:,}. Use a smaller model.")
    return count


@dataclass(frozen=True)
class Column:
    """An input, put through some steps. On a numeric input, each step is affine but for its rounding."""

    source: int
    steps: tuple[Step, ...] = ()

    def then(self, step: Step) -> Column:
        return Column(self.source, (*self.steps, step))

    def __call__(self, values: Any) -> NDArray[np.float64]:
        with np.errstate(all="ignore"):
            for step in self.steps:
                values = step(values)
        return np.asarray(values, float)


@dataclass(frozen=True)
class Frame:
    """Columns over `inputs`. Frames that are derived from one another share that list, which encoders fill in."""

    given: Mapping[str, Sequence[Label]] = field(default_factory=dict)  # Categories that the user names.
    shape: tuple[int, ...] = ()  # Of a network's input, where the user gives it.
    inputs: list[Input] = field(default_factory=list)
    columns: Sequence[Column] = ()
    sparse: bool = False  # Whether they come as a sparse matrix, which leaves its zeros out.

    def reading(self, count: int, names: Iterable[str] | None = None) -> Frame:
        """This frame, for a model of so many columns. The first model to ask names the inputs."""
        if not at_most(count, "inputs"):
            raise InputError("This model reads no input. Fit it again.")
        if not self.inputs:
            self.inputs.extend(Input(str(name)) for name in (names if names is not None else unnamed(count)))
            for name, labels in self.given.items():
                self.declare(position(self.inputs, name), labels)
        columns = self.columns or [Column(source) for source in range(len(self.inputs))]
        if len(columns) != count:
            raise InputError(f"A step of this model reads {count} columns, and gets {len(columns)}. Fit it again.")
        return self.over(columns)

    def over(self, columns: Iterable[Column]) -> Frame:
        return replace(self, columns=list(columns))

    @property
    def levels(self) -> NDArray[np.int32]:
        return np.array([len(each.categories) for each in self.inputs], np.int32)

    def categories(self, column: Column) -> Sequence[Label]:
        return self.inputs[column.source].categories

    def declare(self, source: int, labels: Collection[Any]) -> None:
        at_most(len(labels), "categories of one input")
        self.inputs[source] = Input(self.inputs[source].name, [label for label in plain(labels) if present(label)])

    def make_categorical(self, column: Column, labels: Collection[Any]) -> None:
        """Give the column's input these categories, unless it has some already."""
        if not self.categories(column):
            if column.steps:
                name = self.inputs[column.source].name
                raise InputError(f"The input {name} is scaled, and then read as categories. Leave it unscaled.")
            self.declare(column.source, labels)

    def encoded(self, column: Column, labels: Iterable[Any], numbers: Iterable[float]) -> Column:
        """The column with a number in the place of each label."""
        table = dict(zip(plain(labels), numbers, strict=True))
        self.make_categorical(column, table)

        def look_up(values: Any) -> NDArray[np.float64]:
            if unknown := [value for value in values if value not in table]:
                name = self.inputs[column.source].name
                raise InputError(f"The input {name} has no category {unknown[0]!r}. Give only some of {list(table)}.")
            return np.array([table[value] for value in values], float)

        return column.then(look_up)

    def table(self, column: Column) -> NDArray[np.float64]:
        """What the column holds for each category of its input."""
        labels = self.categories(column)
        return column(np.array(labels, object if isinstance(labels[0], str) else float))

    def affine(self) -> tuple[csr_array, NDArray[np.float64]]:
        """The matrix and the offsets that give these columns from those of a `Network`."""
        starts, offsets = np.cumsum([0, *np.maximum(self.levels, 1)]), np.zeros(len(self.columns))
        rows, places = [], []
        for row, column in enumerate(self.columns):
            if self.categories(column):
                rows.append(self.table(column))
            else:
                offsets[row], far = column(np.array([0, FAR]))
                rows.append(np.array([(far - offsets[row]) / FAR]))
            places.append(np.arange(starts[column.source], starts[column.source + 1]))
        entries = np.concatenate(rows), np.concatenate(places), np.cumsum([0, *map(len, rows)])
        matrix = csr_array(entries, shape=(len(rows), starts[-1]))
        matrix.eliminate_zeros()
        return matrix, offsets


def plain(labels: Iterable[Any]) -> list[Any]:
    """Labels as Python's own numbers and strings."""
    return [label.item() if isinstance(label, np.generic) else label for label in labels]


def present(label: Any) -> bool:
    return isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))

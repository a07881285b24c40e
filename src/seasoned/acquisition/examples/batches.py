"""Good and bad examples, read in one layout and sorted by shape."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from seasoned.acquisition.examples.coding import code, complete
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.recognising import recognise
from seasoned.acquisition.examples.sheets import read_sheet
from seasoned.acquisition.examples.sources import Source, gather
from seasoned.acquisition.examples.surveying import array_of, survey
from seasoned.acquisition.language import Frame, Ints, Rule
from seasoned.acquisition.language.frame import as_shape
from seasoned.acquisition.language.resizing import resized_frame, resized_rule
from seasoned.errors import InputError
from seasoned.phrases import counted, listing
from seasoned.tables import Grid

logger = logging.getLogger("seasoned")


@dataclass(frozen=True)
class Batch:
    """Examples of one shape, with a row for each."""

    frame: Frame
    good: Ints
    bad: Ints
    good_names: list[str]
    bad_names: list[str]

    def labelled(self) -> list[tuple[Ints, bool]]:
        return [(x, good) for good, examples in ((True, self.good), (False, self.bad)) for x in examples]

    @property
    def fitting(self) -> Batch:
        """Without the bad examples that hold a value which no cell may."""
        fits = np.ones(len(self.bad), bool)
        for number, array in enumerate(self.frame.arrays):
            fits &= array.domain.contains(self.bad[:, self.frame.cells(number).ravel()]).all(axis=1)
        return replace(self, bad=self.bad[fits], bad_names=list(compress(self.bad_names, fits)))

    def unexplained(self, rules: Iterable[Rule], frame: Frame) -> Ints:
        """The numbers of the bad examples that break none of the rules, which are stated for `frame`."""
        left, sized = np.arange(len(self.bad)), resized_frame(frame, self.frame.shapes)
        for rule in rules:
            left = left[~resized_rule(rule, frame, sized).rejects(sized, self.bad[left])]
        return left

    @classmethod
    def read(cls, good: Sequence[Source], bad: Sequence[Source], layout: Layout, frame: Frame) -> Batch:
        good_cells = [complete(code(source, layout, frame)).x for source in good]
        bad_cells, bad_names = [], []
        for source in bad:
            # A list that fills a cell twice is bad for that alone, and teaches nothing.
            if not (example := code(source, layout, frame)).sheet.clashes:
                bad_cells.append(complete(example).x)
                bad_names.append(source.name)
        x, y = (np.array(cells, np.int64).reshape(-1, frame.size) for cells in (good_cells, bad_cells))
        return cls(frame, x, y, [source.name for source in good], bad_names)


def read_batches(
    examples: Any,
    negatives: Any,
    values: Iterable[Any] | None = None,
    any_size: bool = False,
    layout: str | None = None,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
) -> tuple[Layout, list[Batch]]:
    """The first batch has the largest good examples."""
    good, bad = gather(examples, sheet=sheet), gather(negatives, "bad example", sheet)
    if not good:
        raise InputError("There are no examples. Give at least one good one.")
    form = recognise(good, layout, columns)
    by_shape: dict[Any, tuple[list[Source], list[Source]]] = defaultdict(lambda: ([], []))
    for is_bad, sources in enumerate((good, bad)):
        for source in sources:
            parts = read_sheet(form, source).parts if any_size else {}
            by_shape[tuple(parts[name].shape for name in sorted(parts))][is_bad].append(source)
    batches: list[Batch] = []
    for shapes, (good, bad) in sorted(by_shape.items(), key=lambda item: (bool(item[1][0]), item[0]), reverse=True):
        if not batches:
            form, frame = survey(good, form, values)
        else:
            by_name = dict(zip(sorted(array.name for array in frame.arrays), shapes, strict=False))
            frame = resized_frame(batches[0].frame, [by_name.get(array.name, ()) for array in frame.arrays])
        batches.append(Batch.read(good, bad, form, frame))
    if form.kind != "arrays":
        count = counted(sum(len(batch.good) for batch in batches), "example")
        logger.info("Read %s as %s.", count, _described(form, batches[0].frame))
    return form, batches


def read_setting(
    shape: Any,
    values: Iterable[Any] | None,
    examples: Any,
    negatives: Any,
    *,
    layout: str | None = None,
    columns: Sequence[str] | None = None,
    sheet: str | None = None,
) -> tuple[Layout, Batch]:
    """What a learner that asks starts from: a shape and values, or examples, or both."""
    if good := gather(examples, sheet=sheet):
        form, (batch,) = read_batches(good, negatives, values, False, layout, columns, sheet)
        if shape is not None and as_shape(shape) != (own := batch.frame.arrays[0].shape):
            raise InputError(f"The examples have the shape {own}, not {shape}. Leave the shape out.")
        return form, batch
    if shape is None or values is None:
        raise InputError("The table is not described. Give its shape and its values, or examples.")
    frame = Frame((array_of(values, as_shape(shape)),))
    bad = gather(negatives, "bad example", sheet)
    form = Layout("grid") if any(isinstance(source, Grid) for source in bad) else Layout()
    return form, Batch.read([], bad, form, frame)


def _described(layout: Layout, frame: Frame) -> str:
    size = " x ".join(map(str, frame.arrays[0].shape))
    if layout.kind == "matches":
        return "matches of {1} against {2}, in each {0}".format(*layout.columns)
    if layout.kind == "list":
        return f"a list that gives the {layout.columns[-1]} for each {listing(layout.columns[:-1])} ({size})"
    margins = list(compress(["a header", "a column of labels"], [layout.header, layout.labelled]))
    return f"a grid of {size} cells with {listing(margins) or 'no labels'}"

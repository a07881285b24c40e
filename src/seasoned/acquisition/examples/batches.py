"""Good and bad examples, read in one layout and sorted by shape."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from seasoned.acquisition.examples.coding import code, complete, span_values, survey
from seasoned.acquisition.examples.layouts import Layout
from seasoned.acquisition.examples.recognising import recognise
from seasoned.acquisition.examples.sources import Source, gather
from seasoned.acquisition.language.frame import Frame, as_shape
from seasoned.acquisition.language.resizing import resized_frame
from seasoned.acquisition.language.spans import Ints, counted, listing
from seasoned.errors import InputError
from seasoned.tables import Grid

logger = logging.getLogger("seasoned")


@dataclass(frozen=True)
class Batch:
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

    @classmethod
    def read(cls, good: Sequence[Source], bad: Sequence[Source], layout: Layout, frame: Frame) -> Batch:
        examples = [(source.name, complete(code(source, layout, frame)).x) for source in good]
        # A list that fills a cell twice is bad for that alone, and teaches nothing.
        negatives = [(e.name, complete(e).x) for source in bad if not (e := code(source, layout, frame)).sheet.clashes]
        x, y = (np.array([x for _, x in some], np.int64).reshape(-1, frame.size) for some in (examples, negatives))
        return cls(frame, x, y, [name for name, _ in examples], [name for name, _ in negatives])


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
    good, bad = gather(examples, sheet=sheet), gather([] if negatives is None else negatives, "bad example", sheet)
    if not good:
        raise InputError("There are no examples. Give at least one good one.")
    form = recognise(good, layout, columns)
    by_shape: dict[Any, tuple[list[Source], list[Source]]] = defaultdict(lambda: ([], []))
    for is_bad, sources in enumerate((good, bad)):
        for source in sources:
            parts = form.read(source).parts if any_size else {}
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
    if examples is not None and (good := gather(examples, sheet=sheet)):
        form, (batch,) = read_batches(good, negatives, values, False, layout, columns, sheet)
        if shape is not None and as_shape(shape) != (own := batch.frame.arrays[0].shape):
            raise InputError(f"The examples have the shape {own}, not {shape}. Leave the shape out.")
        return form, batch
    if shape is None or values is None:
        raise InputError("The table is not described. Give its shape and its values, or examples.")
    frame = Frame((span_values(values, as_shape(shape)),))
    bad = gather([] if negatives is None else negatives, "bad example", sheet)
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

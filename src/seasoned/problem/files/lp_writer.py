"""Write CPLEX's LP format."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import numpy as np

from seasoned.problem.blocks import Products
from seasoned.problem.files.draft import OBJECTIVE
from seasoned.problem.files.entries import spans
from seasoned.problem.files.layout import Layout, encoded, spelled
from seasoned.problem.files.lp_reader import UPPER_HALF
from seasoned.problem.files.lp_tokens import NAME_PATTERN, RESERVED, TYPESET
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import MAX_WORD, Words, joined
from seasoned.problem.model import Problem
from seasoned.problem.sparse import PIECE, SparseRows, starts_of

TERMS_PER_LINE = 6  # Some readers take no line longer than 560 bytes.


def lp_text(problem: Problem) -> Iterator[bytes]:
    layout = Layout(problem)
    _check(problem.column_names, NAME_PATTERN, reserved=True)
    _check([*layout.row_names, *(name for name, *_ in layout.sets)], rb"[^\0- :\\]+", reserved=False)
    columns = encoded(problem.column_names)
    yield b"Maximize\n obj:" if problem.maximize else b"Minimize\n obj:"
    # Columns are numbered as they first appear, so the objective names them all.
    for span in spans(len(columns)):
        breaks = np.where(np.arange(1, len(columns[span]) + 1) % TERMS_PER_LINE, b"", b"\n")
        yield joined(b" ", spelled(problem.cost[span], "+"), b" ", columns[span], breaks)
    if problem.offset:
        yield joined(b" ", spelled(np.array([problem.offset]), "+"))
    if OBJECTIVE in layout.products:
        yield _bracket(layout.products[OBJECTIVE], columns, 2) + b" / 2"
    yield b"\nSubject To\n"
    yield from _rows(layout, problem.num_rows, columns)

    lower, upper = layout.lower, layout.upper
    binary = problem.integer & (lower == 0) & (upper == 1) & ~layout.semi
    bounded = ~binary & ((lower != 0) | (upper < np.inf))
    limits = (
        np.where(np.isinf(side), b"%+f" % end, spelled(side))
        for side, end in ((lower[bounded], -np.inf), (upper[bounded], np.inf))
    )
    yield b"Bounds\n" + joined(b" ", next(limits), b" <= ", columns[bounded], b" <= ", next(limits), b"\n")
    for header, chosen in (
        (b"Binaries", binary),
        (b"Generals", problem.integer & ~binary),
        (b"Semi-Continuous", layout.semi),
    ):
        if chosen.any():
            yield header + b"\n" + joined(b" ", columns[chosen], b"\n")
    yield b"SOS\n" * bool(layout.sets)
    for name, kind, members, weights in layout.sets:
        yield b" %s: S%d::" % (name.encode(), kind) + joined(b" ", columns[members], b":", spelled(weights)) + b"\n"
    yield b"End\n"


def _check(names: Sequence[str], pattern: bytes, *, reserved: bool) -> None:
    legal = re.compile(pattern)
    for name in names:
        word = name.encode()
        misread = (reserved and word.lower() in RESERVED) or not (name.isascii() or TYPESET.keys().isdisjoint(name))
        if misread or not legal.fullmatch(word) or len(word) + len(UPPER_HALF) >= MAX_WORD:
            raise FormatError(0, f"the LP format cannot hold the name {name!r}", "Write the model as .mps")


def _bracket(products: Products, columns: Words, scale: int) -> bytes:
    second = np.where(products.first == products.second, b"^2", np.strings.add(b"* ", columns[products.second]))
    terms = joined(b" ", spelled(products.values * scale, "+"), b" ", columns[products.first], b" ", second, b"\n")
    return b" + [" + terms[:-1] + b" ]"


def _rows(layout: Layout, plain: int, columns: Words) -> Iterator[bytes]:
    lower, upper = layout.row_lower, layout.row_upper
    ranged = np.isfinite(lower) & np.isfinite(upper) & (lower != upper)
    rows = np.repeat(np.arange(len(lower)), 1 + (ranged & (np.arange(len(lower)) < plain)))
    second = np.diff(rows, prepend=-1) == 0
    less = second | np.isneginf(lower[rows]) | (ranged[rows] & (rows >= plain))
    senses = np.select([(lower == upper)[rows], less], [b" = ", b" <= "], b" >= ")
    tails = np.strings.add(np.strings.add(senses, spelled(np.where(less, upper[rows], lower[rows]))), b"\n")
    extras = np.full(len(lower), b"", object)
    extras[layout.switched] = [
        b" %s = %d ->" % pair for pair in zip(columns[layout.switches], layout.active, strict=True)
    ]
    for row in np.flatnonzero(ranged[plain:]) + plain:
        extras[row] += joined(b" ", spelled(lower[row : row + 1]), b" <=")
    heads = [
        b" %s:%s" % ((layout.row_names[row] + UPPER_HALF * again).encode(), extras[row])
        for row, again in zip(rows.tolist(), second.tolist(), strict=True)
    ]
    cuts = np.flatnonzero(np.diff(np.cumsum(layout.matrix.lengths[rows] + 1) // PIECE)) + 1
    for batch in np.split(np.arange(len(rows)), cuts):
        sums = _sums(layout.matrix.take(rows[batch]), columns)
        for at in np.flatnonzero(rows[batch] >= plain):
            if (row := rows[batch[at]]) in layout.products:
                sums[at] += _bracket(layout.products[row], columns, 1)
        yield b"".join(
            map(b"".join, zip((heads[at] for at in batch.tolist()), sums, tails[batch].tolist(), strict=True))
        )


def _sums(matrix: SparseRows, columns: Words) -> list[bytes]:
    """The terms of each row. Readers want at least one, so an empty row gets a coefficient of 0."""
    lengths = matrix.lengths
    empty = matrix.starts[:-1][lengths == 0]
    lengths = np.maximum(lengths, 1)
    starts = starts_of(lengths)
    marks = np.where((np.arange(1, starts[-1] + 1) - np.repeat(starts[:-1], lengths)) % TERMS_PER_LINE, b"", b"\n")
    marks[starts[1:] - 1] = b"\r"
    values, names = spelled(np.insert(matrix.values, empty, 0), "+"), columns.take(np.insert(matrix.columns, empty, 0))
    return joined(b" ", values, b" ", names, marks).split(b"\r")[:-1]

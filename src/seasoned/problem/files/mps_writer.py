"""Write MPS. Short names keep to the columns of the fixed form, which lets them hold spaces."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np

from seasoned.problem.files.draft import OBJECTIVE
from seasoned.problem.files.entries import spans
from seasoned.problem.files.layout import Layout, encoded, spelled
from seasoned.problem.files.mps_reader import DECIMALS
from seasoned.problem.files.streams import FormatError
from seasoned.problem.files.words import MAX_WORD, Words, joined
from seasoned.problem.model import Problem
from seasoned.problem.sparse import Floats, SparseRows, starts_of

OPEN, CLOSE = (b"    MARKER    'MARKER'                 '%s'\n" % word for word in (b"INTORG", b"INTEND"))


def mps_text(problem: Problem) -> Iterator[bytes]:
    layout = Layout(problem)
    *row_names, objective = _distinct([*layout.row_names, "obj"])
    _check([*problem.column_names, *row_names, *(name for name, *_ in layout.sets)])
    columns, rows = encoded(problem.column_names, 8), encoded([*row_names, objective], 8)  # OBJECTIVE is the last.
    lower, upper = layout.row_lower, layout.row_upper
    for row in np.flatnonzero(~(lower <= upper)).tolist():
        raise FormatError(0, f"MPS cannot hold row {row_names[row]}, whose limits cross", "Write it as .lp")
    # A range starts from the limit nearer to 0, so that it has the digits to reach the other.
    less = np.abs(upper) <= np.abs(lower)
    rhs = np.append(np.where(less, upper, lower), -problem.offset)
    yield b"NAME          model\n" + b"OBJSENSE\n    MAX\n" * problem.maximize + b"ROWS\n N  %s\n" % rows[OBJECTIVE]
    yield joined(np.select([lower == upper, less], [b" E  ", b" L  "], b" G  "), rows[:-1], b"\n")
    yield b"COLUMNS\n"
    yield from _columns(problem, layout.matrix, columns, rows)
    yield b"RHS\n" + _lines(b"RHS     ", rows[rhs != 0], spelled(rhs[rhs != 0]))
    if len(ranged := np.flatnonzero((lower < upper) & np.isfinite(lower) & np.isfinite(upper))):
        yield b"RANGES\n" + _lines(b"RANGE   ", rows[ranged], _ranges(lower[ranged], upper[ranged]))
    yield b"BOUNDS\n"
    yield from _bounds(problem, layout, columns)
    yield b"SOS\n" * bool(layout.sets)
    for name, kind, members, weights in layout.sets:
        yield b" S%d %s\n" % (kind, name.encode()) + joined(b"    ", columns[members], b"  ", spelled(weights), b"\n")
    for row, products in layout.products.items():
        first, second, values = products.first, products.second, products.values
        if row == OBJECTIVE:
            yield b"QUADOBJ\n"
            values = np.where(first == second, 2 * values, values)
        else:
            yield b"QCMATRIX   %s\n" % rows[row]
            mixed = first != second
            first, second = np.append(first, second[mixed]), np.append(second, first[mixed])
            values = np.append(np.where(mixed, values / 2, values), values[mixed] / 2)
        yield _lines(columns[first], columns[second], spelled(values))
    if len(layout.switched):
        yield b"INDICATORS\n"
        yield _lines(rows[layout.switched], columns[layout.switches], spelled(layout.active), b" IF ")
    yield b"ENDATA\n"


def _lines(first: Words | bytes, second: Words, values: Words, code: Words | bytes = b"    ") -> bytes:
    return joined(code, first, b"  ", second, b"  ", values, b"\n")


def _distinct(names: Sequence[str]) -> list[str]:
    """MPS tells rows apart by name alone, so a repeated name gets a number."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    result, copies = [], dict.fromkeys(names, 0)
    for name in names:
        copies[name] += 1
        while copies[name] > 1 and f"{name}_{copies[name]}" in taken:
            copies[name] += 1
        result.append(f"{name}_{copies[name]}" if copies[name] > 1 else name)
        taken.add(result[-1])
    return result


def _check(names: Sequence[str]) -> None:
    longest = max(map(len, map(str.encode, names)), default=0)
    legal = re.compile(r"[^\0- ]+(?: +[^\0- ]+)*" if longest <= 8 else r"[^\0- ]+")
    for name in names:
        if not legal.fullmatch(name) or name == "$" or (longest > MAX_WORD and len(name.encode()) > MAX_WORD):
            raise FormatError(0, f"MPS cannot hold the name {name!r}", "Give it a short name without spaces")


def _columns(problem: Problem, matrix: SparseRows, columns: Words, rows: Words) -> Iterator[bytes]:
    # A column exists only through its entries, so one without any gets its cost of 0.
    counts = np.bincount(matrix.columns, minlength=problem.num_columns)
    costed = np.flatnonzero((problem.cost != 0) | (counts == 0))
    values = np.concatenate([problem.cost[costed], matrix.values])
    owners = np.concatenate([np.full(len(costed), OBJECTIVE, np.int32), matrix.rows])
    order = np.concatenate([costed.astype(np.int64), matrix.columns]) << 32 | np.arange(len(values))
    order.sort()
    counts[costed] += 1
    changes = np.flatnonzero(np.diff(problem.integer, prepend=False))
    places = starts_of(counts)[changes]
    for span in spans(len(order)):
        entries = order[span] & 0xFFFFFFFF
        fields = columns.take(order[span] >> 32), rows.take(owners.take(entries)), spelled(values.take(entries))
        here = (places >= span.start) & (places < span.stop)
        codes = np.full(len(entries), b"    ", f"S{len(OPEN) + 4}" if here.any() else "S4")
        codes[places[here] - span.start] = np.where(problem.integer[changes[here]], OPEN + b"    ", CLOSE + b"    ")
        yield _lines(*fields, codes)
    yield CLOSE * (len(changes) % 2)


def _ranges(lower: Floats, upper: Floats) -> Words:
    texts = spelled(upper - lower).tolist()
    exact = np.where(np.abs(upper) <= np.abs(lower), upper - (upper - lower) == lower, lower + (upper - lower) == upper)
    for at in np.flatnonzero(~exact).tolist():
        texts[at] = (
            f"{DECIMALS.subtract(Decimal(repr(float(upper[at]))), Decimal(repr(float(lower[at])))):.24e}".encode()
        )
    return np.array(texts, "S")


def _bounds(problem: Problem, layout: Layout, columns: Words) -> Iterator[bytes]:
    lower, upper, plain = layout.lower, layout.upper, ~layout.semi
    binary = plain & problem.integer & (lower == 0) & (upper == 1)
    fixed, free = plain & (lower == upper), plain & np.isneginf(lower) & np.isposinf(upper)
    other = ~(binary | fixed | free)
    for code, chosen, values in (
        (b" BV ", binary, None),
        (b" FX ", fixed, lower),
        (b" FR ", free, None),
        (b" MI ", other & np.isneginf(lower), None),
        (b" LO ", other & np.isfinite(lower) & ((lower != 0) | (upper < 0)), lower),
        (b" PL ", other & plain & problem.integer & np.isposinf(upper), None),
        (b" UP ", other & plain & np.isfinite(upper), upper),
        (b" SC ", layout.semi & ~problem.integer, upper),
        (b" SI ", layout.semi & problem.integer, upper),
    ):
        if values is None:
            yield joined(code, b"BOUND     ", columns[chosen], b"\n")
        else:
            yield _lines(b"BOUND   ", columns[chosen], spelled(values[chosen]), code)

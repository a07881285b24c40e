"""Sorts the tables of an instance, since ACE 2.6 takes for granted that they ascend and repeat nothing."""

from __future__ import annotations

import re

import numpy as np

TABLE = re.compile(rb"(<(?:supports|conflicts)\s*>)([^<]*(?:<!--.*?-->[^<]*)*)", re.DOTALL)
COMMENT = re.compile(rb"<!--.*?-->", re.DOTALL)
SYMBOLS = re.compile(rb"\s*[A-Za-z][\w\s]*")
SEPARATORS = bytes.maketrans(b"(,)", b"   ")
STAR = b"2147483646"  # As ACE holds it.


def with_safe_tables(text: bytes) -> bytes:
    return TABLE.sub(_safe, text)


def _safe(found: re.Match[bytes]) -> bytes:
    """Tuples that hold more than integers, or are malformed, are left for ACE to judge."""
    tag, table = found[1], COMMENT.sub(b"", found[2])
    if SYMBOLS.fullmatch(table):  # ACE looks them up by bisection.
        return tag + b" ".join(sorted(set(table.split())))
    if table.translate(None, b"0123456789+-.*(,) \t\r\n"):
        return found[0]
    try:
        return tag + _ordered(table)
    except ValueError:
        return found[0]


def _ordered(table: bytes) -> bytes:
    """Ascending, and without repeats."""
    if b"(" not in table:
        return _disjoint(table)
    numbers = np.fromstring(table.replace(b"*", STAR).translate(SEPARATORS), np.int64, sep=" ")
    rows = numbers.reshape(table.count(b"("), -1)
    if not rows.size:
        return table
    steps = np.diff(rows, axis=0)
    if (steps[np.arange(len(steps)), (steps != 0).argmax(axis=1)] > 0).all():
        return table
    texts = table.split(b"(")[1:]
    return b"".join(b"(" + texts[row] for row in np.unique(rows, axis=0, return_index=True)[1])


def _disjoint(spans: bytes) -> bytes:
    """The values and ranges of a table on one variable, each without what those before it cover."""
    kept, covered = [], -(1 << 64)
    for low, high in sorted((int(ends[0]), int(ends[-1])) for ends in (span.split(b"..") for span in spans.split())):
        if (low := max(low, covered + 1)) <= high:
            kept.append(b"%d" % low if low == high else b"%d..%d" % (low, high))
            covered = high
    return b" ".join(kept)

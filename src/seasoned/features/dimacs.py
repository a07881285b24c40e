"""Reads a formula in DIMACS CNF."""

from __future__ import annotations

import re
from collections.abc import Iterator

import numpy as np

from seasoned.problem import Ints, SparseRows
from seasoned.problem.files.streams import FormatError, chunks, reading
from seasoned.problem.sparse import starts_of
from seasoned.storage import PathLike

FORMATS = (".cnf", ".dimacs")
HEADER = re.compile(rb"(?i)\s*p[ \t]+cnf[ \t]+(\d{1,9})[ \t]+(\d{1,12})[ \t\r]*\n")
COMMENT = re.compile(rb"\n[ \t]*[cC][^\n]*")
TRAILER = re.compile(rb"\n[ \t]*%")  # SATLIB's files go on with a 0, which is no empty clause.
MOST_NUMBERS = 250_000_000  # Literals, and the 0 of each clause.


def read_formula(path: PathLike) -> SparseRows:
    """A row for each clause and a column for each variable that occurs, with 1 or -1 for a literal.

    Literals that a clause repeats are merged, and a clause that holds a literal and its negation is left out.
    """
    with reading(path):
        header, count, size = None, 0, 0
        pieces: list[Ints] = [np.zeros(0, np.int64)]
        for line, text in _content(path):
            start = 0
            if not header and text.strip():
                if not (header := HEADER.match(text + b"\n")):
                    raise FormatError(_line(line, text, rb"\S"), "the header `p cnf VARIABLES CLAUSES` is missing")
                start = header.end() - 1
            if header and text[start:].strip():
                pieces.append(_literals(text[start:], line + text.count(b"\n", 0, start), int(header[1])))
                count, size = count + int((pieces[-1] == 0).sum()), size + len(pieces[-1])
                if count > int(header[2]):
                    raise FormatError(0, f"it holds more than the {int(header[2])} clauses that the header declares")
                if max(size, int(header[2])) > MOST_NUMBERS:
                    raise FormatError(0, f"it has more literals than the limit of {MOST_NUMBERS:,}", "Simplify it")
        if not header:
            raise FormatError(0, "it holds only comments")
        literals = np.concatenate(pieces)
        count += bool(literals[-1:].any())  # The last 0 may be left out.
        if count != int(header[2]):
            remedy = "Copy it again if it was cut short, or correct the header"
            raise FormatError(0, f"the header declares {int(header[2])} clauses, and there are {count}", remedy)
    return _formula(literals, count)


def _content(path: PathLike) -> Iterator[tuple[int, bytes]]:
    """Pieces without comments. Each begins with the line end before it, and comes with the number of that line."""
    line = 0
    for chunk in chunks(path, FORMATS):
        text, *rest = TRAILER.split(COMMENT.sub(b"\n", b"\n" + chunk), 1)
        yield line, text
        if rest:
            return
        line += chunk.count(b"\n")


def _literals(text: bytes, line: int, variables: int) -> Ints:
    if text.translate(None, b"0123456789- \t\r\n") or re.search(rb"-(?:(?![1-9])|(?<=\S-))", text):
        raise FormatError(_line(line, text, rb"[^-\d \t\r\n]|-(?![1-9])|\S-"), "a clause holds more than whole numbers")
    literals = np.fromstring(text, np.int64, sep=" ")
    if (beyond := np.flatnonzero((literals > variables) | (literals < -variables))).size:
        word = text.split()[beyond[0]]
        cause = f"literal {word[:20].decode()} is beyond the {variables} variables that the header declares"
        raise FormatError(_line(line, text, rb"(?<!\S)%s(?!\S)" % word), cause)
    return literals


def _line(line: int, text: bytes, pattern: bytes) -> int:
    return line + re.split(pattern, text, maxsplit=1)[0].count(b"\n")


def _formula(literals: Ints, count: int) -> SparseRows:
    """One sort of keys, which hold the clause, the variable and the sign, brings repeats and opposites together."""
    clauses, literals = np.cumsum(literals == 0)[literals != 0], literals[literals != 0]
    keys = np.sort(clauses << 31 | np.abs(literals) << 1 | (literals < 0))
    keys = keys[np.diff(keys, prepend=-1) > 0]
    kept = np.ones(count, bool)
    kept[keys[np.diff(keys >> 1, prepend=-1) == 0] >> 31] = False
    keys = keys[kept[keys >> 31]]
    variables, columns = np.unique(keys >> 1 & (1 << 30) - 1, return_inverse=True)
    starts = starts_of(np.bincount(keys >> 31, minlength=count)[kept])
    return SparseRows(starts, columns.astype(np.int32), 1.0 - 2 * (keys & 1), len(variables))

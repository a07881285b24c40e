"""The quality that a program prints."""

from __future__ import annotations

import re

COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")  # Its digits would pass for a result.
# With nan and 1,500, which are then unreadable: otherwise an earlier number, or a part of this one, would be taken.
NUMBER = re.compile(
    r"(?<![\w.])[-+]?(?:(?:\d[\d_]*\.?\d*|\.\d+)(?:,\d+\.?\d*)*(?:[ed][-+]?\d+)?|(?:nan|inf|infinity)\b)", re.IGNORECASE
)
LONGEST_LINE = 10_000  # Characters of the last line that are searched, from its end.


def plain(output: str) -> str:
    """As a terminal shows it: without colours, and with one kind of line end and of minus."""
    return COLOUR.sub("", output).replace("\r\n", "\n").replace("\r", "\n").replace("\N{MINUS SIGN}", "-")


def last_number(output: str) -> str | None:
    """On the last line that is not empty."""
    return next(reversed(NUMBER.findall(output.rstrip().rpartition("\n")[2][-LONGEST_LINE:])), None)


def as_number(text: str | None) -> float | None:
    try:
        return float((text or "").lower().replace("d", "e"))  # Fortran writes 1.5D+03.
    except ValueError:
        return None

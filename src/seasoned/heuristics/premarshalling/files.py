"""Reads a bay: a line `stacks containers` or `stacks height containers`, then for each stack `count priority...`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from seasoned.heuristics.premarshalling.bays import HEADROOM, MAX_HEIGHT, MAX_STACKS, Bay
from seasoned.problem.files.streams import FormatError, chunks, reading
from seasoned.storage import PathLike

WHOLE = re.compile(r"\+?([0-9]{1,18})(\.0*)?")
FORMATS = (".dat", ".bay", ".txt")  # What is looked for in a zip archive.
MAX_MEBIBYTES = 1

Line = tuple[int, list[str]]


def read_bay(path: PathLike, height: int | None = None) -> Bay:
    """Read a `Bay` from a file with a line `stacks containers`, and then `count priority...` for each stack.

    Without a `height` here or between the first line's numbers, a stack may grow two tiers above the tallest one.
    """
    with reading(path):
        lines = list(_lines(path))
        first = _header_place(lines)
        (header, (width, *heights, total)), *rows = [(line, _numbers(line, words)) for line, words in lines[first:]]
        if not 0 < width <= MAX_STACKS or not all(0 < each <= MAX_HEIGHT for each in heights):
            raise FormatError(
                header, "the bay is out of range", f"Give 1 to {MAX_STACKS} stacks, at most {MAX_HEIGHT} high"
            )
        height = heights[0] if height is None and heights else height
        limit = MAX_HEIGHT - HEADROOM if height is None else height
        for line, (count, *stack) in rows[:width]:
            if count != len(stack):
                raise FormatError(line, f"the stack announces {count} containers and lists {len(stack)}", "Correct it")
            if count > limit:
                raise FormatError(line, f"{count} containers exceed the height of {limit}", "Correct either")
        if len(rows) != width:
            line = rows[width][0] if len(rows) > width else header
            cause = f"the header announces {width} stacks, and {'more' if len(rows) > width else len(rows)} follow"
            raise FormatError(line, cause, "Give a line for each stack, with 0 for an empty one")
        if (listed := sum(row[0] for _, row in rows)) != total:
            raise FormatError(header, f"the header announces {total} containers, and {listed} follow", "Correct it")
    return Bay((row[1:] for _, row in rows), height)


def _lines(path: PathLike) -> Iterator[Line]:
    content = b"".join(chunks(path, FORMATS, MAX_MEBIBYTES))
    for number, line in enumerate(content.splitlines(), 1):
        if words := re.findall(r'[^\s,;|"]+', line.decode(errors="replace").partition("#")[0]):
            yield number, words


def _header_place(lines: list[Line]) -> int:
    """Lines of words may stand above it, as a title. If no header follows them, the last one was meant as that."""
    place = next((at for at, (_, words) in enumerate(lines) if all(map(WHOLE.fullmatch, words))), len(lines))
    if place == len(lines) or len(lines[place][1]) not in (2, 3):
        line = lines[max(place - 1, 0)][0] if lines else 0
        raise FormatError(line, "no header of a bay stands here", "Begin with the numbers of stacks and of containers")
    return place


def _numbers(line: int, words: list[str]) -> list[int]:
    if wrong := [word for word in words if not WHOLE.fullmatch(word)]:
        raise FormatError(line, f"{wrong[0][:40]!r} is not a whole number from 0", "Correct it")
    return [int(word.partition(".")[0]) for word in words]

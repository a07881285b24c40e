"""The text of scenarios, spaces and lists, up to a limit of size."""

from __future__ import annotations

from pathlib import Path

from seasoned.errors import InputError
from seasoned.storage import PathLike


def read_text(path: PathLike, mebibytes: int = 1) -> str:
    """With any kind of line end as a newline."""
    try:
        if (size := Path(path).stat().st_size) <= mebibytes << 20:
            with Path(path).open(encoding="utf-8-sig", errors="replace") as file:
                size = len(text := file.read(size or (mebibytes << 20) + 1))  # A pipe has no size.
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read ({getattr(error, 'strerror', error)}). Check the path.") from None
    if size > mebibytes << 20:
        raise InputError(f"{path}: it is larger than the limit of {mebibytes:,} MiB. Check that it is the right file.")
    if "\0" in text:
        raise InputError(f"{path}: it holds binary data or UTF-16. Save it as UTF-8 text.")
    return text

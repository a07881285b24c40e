"""A user's files: those in a folder, and the bytes or the text of one, up to a limit of size."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from seasoned.errors import InputError
from seasoned.phrases import natural
from seasoned.storage.disk import PathLike

# Plain ASCII, such as "a+bcd-e" or "~{", can pass for these.
UNLIKELY_ENCODINGS = ("utf-7", "hz")


def files_below(folder: PathLike) -> list[Path]:
    """At any depth, with day2 before day10, and without hidden files and folders such as `.git`."""
    parts = {path: path.relative_to(folder).parts for path in Path(folder).rglob("*") if not path.is_dir()}
    visible = (path for path in parts if not any(part.startswith(".") for part in parts[path]))
    return sorted(visible, key=lambda path: (list(map(natural, parts[path])), path))


def read_bytes(path: PathLike, mebibytes: int, remedy: str = "Check that it is the right file") -> bytes:
    """The content of a file, unpacked if its name ends in .gz. `remedy` is said of one that is too large."""
    most, packed = mebibytes << 20, str(path).lower().endswith(".gz")
    try:
        if (size := Path(path).stat().st_size) <= most:
            with (gzip.open if packed else open)(path, "rb") as file:
                # Python reserves as much memory as is asked for. A pipe has no size.
                size = len(content := file.read(size if size and not packed else most + 1))
    except (OSError, ValueError, EOFError, zlib.error) as error:
        raise unreadable(path, error) from None
    if size > most:
        raise InputError(f"{path}: it is larger than the limit of {mebibytes:,} MiB. {remedy}.")
    return content


def read_text(path: PathLike, mebibytes: int = 1) -> str:
    """The text of a file, with a newline for any kind of line end."""
    if (text := as_text(read_bytes(path, mebibytes))) is None:
        raise InputError(f"{path}: it holds binary data, not text. Save it as UTF-8 text.")
    return text


def as_text(content: bytes, among: Sequence[str] | None = None) -> str | None:
    """With a newline for any kind of line end, or None for binary data. A format may allow only some encodings."""
    from chardet import detect

    choice: dict[str, Any] = {"include_encodings": among, "no_match_encoding": among[-1]} if among else {}
    encoding = detect(content, max_bytes=len(content) + 1, exclude_encodings=UNLIKELY_ENCODINGS, **choice)["encoding"]
    text = encoding and io.TextIOWrapper(io.BytesIO(content), encoding, "replace").read()
    return None if text is None or "\0" in text else text


def unreadable(path: PathLike, error: Exception) -> InputError:
    """For an error of the system, or of unpacking."""
    if isinstance(error, IsADirectoryError):
        return InputError(f"{path}: this is a folder. Name a file.")
    if cause := getattr(error, "strerror", None) or (isinstance(error, ValueError) and error):
        return InputError(f"{path}: cannot be read ({cause}). Check the path.")
    return InputError(f"{path}: the archive is damaged or cut short ({error}). Copy or pack it again.")

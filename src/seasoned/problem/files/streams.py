"""Model files as bytes: which paths are models, and their plain or compressed content in chunks of whole lines."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from seasoned.errors import InputError
from seasoned.phrases import listing
from seasoned.storage import PathLike, files_below, open_member, replacing, unreadable
from seasoned.storage.container import PACKINGS

FORMATS = (".mps", ".lp")

CHUNK = 1 << 19  # Large enough to hide the cost of a NumPy call, small enough for temporaries to stay in the cache.
MAX_MEBIBYTES = 8 << 10
MAX_LINE = 256 << 20
# Models pack 5 to 100 times. A far higher ratio is allowed only up to a size.
MAX_RATIO, ANY_RATIO_BYTES = 500, 256 << 20


class FormatError(Exception):
    """A cause and its remedy, to which `reading` adds the file. Line 0 stands for the whole file."""

    def __init__(self, line: Any, cause: str, remedy: str = "Correct it, or export the model again") -> None:
        super().__init__(f"{cause}. {remedy}.")
        self.line = int(line)


@contextmanager
def reading(path: PathLike) -> Iterator[None]:
    """Turn all that can go wrong with a file's content into an `InputError` that names it."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{path}{f', line {error.line}' if error.line else ''}: {error}") from None
    except MemoryError:
        raise InputError(f"{path}: it does not fit in the memory that is free. Free some, or split it.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise unreadable(path, error) from None


def extensions(path: PathLike, formats: Sequence[str] = FORMATS) -> tuple[str, str]:
    """The format and the packing that a name shows, in lower case. Either may be empty."""
    name = Path(Path(path).name.lower())
    packing = name.suffix if name.suffix in PACKINGS else ""
    form = (Path(name.stem) if packing else name).suffix
    return form if form in formats else "", packing


def model_paths(paths: Iterable[PathLike], formats: Sequence[str] = FORMATS) -> list[Path]:
    """Each folder replaced by the model files below it, with day2 before day10. Any other path is kept."""
    found = []
    for path in map(Path, paths):
        if not path.is_dir():
            found.append(path)
            continue
        models = [file for file in files_below(path) if extensions(file, formats)[0]]
        if not models:
            raise InputError(f"{path}: this folder holds no {listing(formats, 'or')} file. Name a folder that does.")
        found += models
    return found


def chunks(path: PathLike, formats: Sequence[str] = FORMATS, mebibytes: int = MAX_MEBIBYTES) -> Iterator[bytes]:
    """The unpacked text as UTF-8, in pieces that each end with a line."""
    held: list[bytes] = []
    trusted = False
    for piece, ratio in _pieces(path, formats, mebibytes):
        if ratio > MAX_RATIO and not trusted:
            # Unpacking alone finds a file that is past the limit in a second, and in no memory.
            deque(_pieces(path, formats, mebibytes), maxlen=0)
            trusted = True
        held.append(piece)
        if piece.endswith(b"\n"):
            yield _with_newlines(b"".join(held))
            held = []
    if held:
        yield _with_newlines(b"".join(held))


def _pieces(path: PathLike, formats: Sequence[str], mebibytes: int) -> Iterator[tuple[bytes, float]]:
    """The unpacked text within its limits, and how many times its packed size it has reached."""
    size, unpacked, line = Path(path).stat().st_size, 0, 0
    if not size:
        raise FormatError(0, "the file is empty", "Export or copy it again")
    with ExitStack() as stack:
        raw = stack.enter_context(Path(path).open("rb"))
        file = _unpacked(raw, extensions(path)[1], formats, stack)
        if file.peek(3).startswith(codecs.BOM_UTF8):
            file.read(3)
        while piece := file.read(CHUNK):
            piece += file.readline(CHUNK)
            unpacked, line = unpacked + len(piece), 0 if b"\n" in piece else line + len(piece)
            if max(unpacked, size) > mebibytes << 20:
                raise FormatError(0, f"it holds more than the limit of {mebibytes:,} MiB", "Split it")
            if unpacked > max(ANY_RATIO_BYTES, MAX_RATIO * raw.tell()):
                raise FormatError(0, f"it unpacks to more than the limit of {MAX_RATIO} times its size", "Unpack it")
            if line > MAX_LINE:
                raise FormatError(0, f"a line is longer than the limit of {MAX_LINE >> 20} MiB", "Break it up")
            if b"\0" in piece:
                remedy = "Save it as UTF-8 text, or give a packed file its extension (.gz, .bz2, .xz, .zip)"
                raise FormatError(0, "it holds binary data or UTF-16, not text", remedy)
            yield piece, unpacked / raw.tell()


def _with_newlines(text: bytes) -> bytes:
    """A carriage return on its own ends a line too, or a comment would swallow what an editor shows below it."""
    alone = b"\r" in text and text.count(b"\r") > text.count(b"\r\n")
    return re.sub(rb"\r(?!\r?\n)", b"\n", text) if alone else text


def check_trailer(content: Iterable[bytes], sections: Iterable[bytes], end: str) -> None:
    """Read on past a model's end, to reach an archive's checksum. Notes may stand there, but no more of a model."""
    header = rb"(?im)^(%s)(?:[ \t]+\S+)?[ \t]*\r?$" % b"|".join(map(re.escape, sections))
    for chunk in content:
        if chunk.strip() and (found := re.search(header, chunk)):
            raise FormatError(0, f"{found[1].decode()} stands after {end}", f"Keep one {end}, on the last line")


def _unpacked(file: Any, packing: str, formats: Sequence[str], stack: ExitStack) -> Any:
    if packing == ".zip":
        try:
            archive = stack.enter_context(zipfile.ZipFile(file))
            named = (name for name in archive.namelist() if extensions(name, formats)[0])
            members = [name for name in named if Path(name).name[0] != "."]
            if len(members) != 1:
                raise FormatError(0, f"it holds {len(members)} {listing(formats, 'or')} files, not one", "Unpack it")
            return stack.enter_context(io.BufferedReader(open_member(archive, members[0])))  # type: ignore[type-var]
        except (RuntimeError, ValueError) as error:  # A password, another method, or a damaged name.
            raise FormatError(0, f"the archive cannot be opened ({error})", "Unpack it") from None
    opener: Any = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".lzma": lzma.open}.get(packing)
    return stack.enter_context(opener(file)) if opener else file


def write_chunks(path: PathLike, content: Iterable[bytes]) -> None:
    """Write a file whole or not at all, packed as its name says. The same content gives the same bytes."""
    packing = extensions(path)[1]
    with replacing(path) as raw, ExitStack() as stack:
        file: Any = raw
        if packing == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", 3, raw, mtime=0))
        elif packing == ".bz2":
            file = stack.enter_context(bz2.open(raw, "wb"))
        elif packing in (".xz", ".lzma"):
            container = lzma.FORMAT_XZ if packing == ".xz" else lzma.FORMAT_ALONE
            file = stack.enter_context(lzma.open(raw, "wb", format=container, preset=1))
        elif packing == ".zip":
            archive = stack.enter_context(zipfile.ZipFile(raw, "w", zipfile.ZIP_DEFLATED))
            file = stack.enter_context(archive.open(Path(path).stem, "w", force_zip64=True))
        for chunk in content:
            file.write(chunk)

"""Files that are whole or absent, and temporary ones that a kill does not leave behind for good.

A temporary file or folder is locked for as long as its process lives. So one that is not locked can be removed.
"""

from __future__ import annotations

import fcntl
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO

from seasoned.errors import InputError

PathLike = str | os.PathLike[str]

TEMPORARY = ".seasoned-{}.tmp"
NAME_BYTES = 8


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Write under a temporary name and rename, so that the file at `path` is always whole. It keeps its mode."""
    try:
        if (target := Path(path)).exists() and not target.is_file():
            with target.open("wb") as file:  # Renaming would replace a device or a pipe with a plain file.
                yield file
            return
        target = target.resolve()
        with _temporary(target.parent) as (temporary, descriptor), open(descriptor, "wb", closefd=False) as file:
            with suppress(OSError):  # There may be no earlier file, and some file systems have no modes.
                shutil.copymode(target, temporary)
            yield file
            file.flush()
            os.fsync(descriptor)
            temporary.replace(target)
    except OSError as error:
        raise unwritable(path, error) from None


@contextmanager
def scratch() -> Iterator[Path]:
    """A private folder among the system's temporary files."""
    with _temporary(Path(tempfile.gettempdir()), is_folder=True) as (folder, _):
        yield folder


@contextmanager
def exclusive(path: PathLike) -> Iterator[None]:
    """Keep out a second run that would save to the same file again and again, and so undo what this one saves."""
    check_writable(path)
    target = Path(path).resolve()
    lock = target.with_name(TEMPORARY.format(zlib.crc32(os.fsencode(target.name)).to_bytes(NAME_BYTES).hex()))
    with lock.open("ab") as file:
        if not claim(file.fileno(), lock):
            raise in_use(path)
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)


def check_writable(path: PathLike) -> None:
    """Refuse a place that `replacing` would refuse, before long work instead of after it."""
    try:
        if (target := Path(path)).is_dir():
            raise InputError(f"{path}: this is a folder. Name a file.")
        if not target.parent.is_dir():
            raise InputError(f"{path}: the folder {target.parent} does not exist. Create it, or choose another.")
        if target.is_file() or not target.exists():
            with _temporary(target.resolve().parent):
                pass
    except OSError as error:
        raise unwritable(path, error) from None


def make_folder(folder: PathLike) -> None:
    """With the folders above it. One that takes no files is refused, before long work instead of after it."""
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made a folder ({error.strerror}). Choose another place.") from None
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"{folder}: cannot be written. Choose another place.")


def unwritable(path: PathLike, error: OSError, remedy: str = "Choose another place, or free some") -> InputError:
    return InputError(f"{path}: cannot be written ({error.strerror or error}). {remedy}.")


def in_use(path: PathLike) -> InputError:
    return InputError(f"{path}: another run is using it. Wait for that, or choose another output.")


def claim(descriptor: int, path: Path) -> bool:
    """Lock an open file until it is closed. False if another process holds it, or has removed it meanwhile."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False
    except OSError:  # Some network file systems have no locks.
        return True


@contextmanager
def _temporary(folder: Path, *, is_folder: bool = False) -> Iterator[tuple[Path, int]]:
    _sweep(folder)
    while True:  # A second turn is needed only if another process sweeps between the making and the lock.
        path = folder / TEMPORARY.format(os.urandom(NAME_BYTES).hex())
        if is_folder:
            path.mkdir(0o700)
        descriptor = os.open(path, os.O_RDONLY if is_folder else os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666)
        try:
            if claim(descriptor, path):
                yield path, descriptor
                return
        finally:
            _remove(path)
            os.close(descriptor)


@cache
def _sweep(folder: Path) -> None:
    """Remove what killed processes left here. Once in a process, since listing a large folder takes long."""
    for path in folder.glob(TEMPORARY.format("[0-9a-f]" * 2 * NAME_BYTES)):
        with suppress(OSError):
            # NFS locks a file only if it is open for writing.
            descriptor = os.open(path, (os.O_RDONLY if path.is_dir() else os.O_RDWR) | os.O_NOFOLLOW)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(path)
            finally:
                os.close(descriptor)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)

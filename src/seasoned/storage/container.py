"""The container of saved files: a zip of a JSON manifest and `.npy` arrays, with no pickle."""

from __future__ import annotations

import json
import math
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from seasoned import __version__
from seasoned.errors import InputError
from seasoned.storage.disk import PathLike, check_writable, replacing
from seasoned.storage.inputs import unreadable

T = TypeVar("T")

MAX_UNPACKED_BYTES = 1 << 30
MAX_MANIFEST_BYTES = 128 << 20  # As Python objects, JSON takes up to twenty times its size.
MANIFEST = "manifest.json"
ARRAY = "__array__"
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, tokenize.TokenError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, MemoryError),
)
INPUTS = (".mps", ".lp", ".sol", ".csv", ".tsv", ".xlsx", ".xls", ".ods", ".xml", ".cnf", ".toml", ".tsp")
PACKINGS = (".gz", ".bz2", ".xz", ".lzma", ".zip")


def check_replaceable(path: PathLike) -> None:
    """Refuse a place that cannot be written, or that holds a file of input, as `-o past/*.mps` would name."""
    check_writable(path)
    target = Path(path)
    if target.suffix.lower() in INPUTS + PACKINGS and target.is_file() and target.stat().st_size and not kind_of(path):
        raise InputError(f"{path}: saving would overwrite this {target.suffix} file. Choose another name.")


def save(path: PathLike, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Save JSON-like content, in which NumPy arrays may stand anywhere."""
    check_replaceable(path)
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def store(array: np.ndarray) -> dict[str, str]:
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
            return {ARRAY: name}

        manifest = {"kind": kind, "format": version, "library": __version__, "content": content}
        archive.writestr(MANIFEST, json.dumps(manifest, default=store, allow_nan=False))
        if excess := _excess(archive):
            raise InputError(f"{path}: not saved, since it could not be opened again: {excess}. Make it smaller.")


def kind_of(path: PathLike) -> str | None:
    """What a saved file says that it holds, if it can be read that far."""
    with suppress(*DAMAGE, OSError), zipfile.ZipFile(path) as archive, open_member(archive, MANIFEST) as manifest:
        _, key, _, kind, _ = manifest.read(100).decode().split('"', 4)
        return kind if key == "kind" else None  # It is written first.
    return None


def load(path: PathLike, kind: str, version: int, build: Callable[[dict[str, Any]], T]) -> T:
    """Open a file of this kind and hand its content to `build`, which validates it by raising one of `DAMAGE`."""
    wanted = f"{'an' if kind[0] in 'aeiou' else 'a'} {_noun(kind)}"
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _read_manifest(archive)
        if manifest["kind"] != kind:
            refusal = f"this is a saved {_noun(manifest['kind'])}, not {wanted}. Name the right file."
        elif manifest["format"] > version:
            refusal = (
                f"saved in {kind} format {manifest['format']} by Seasoned {manifest['library']}, "
                f"and Seasoned {__version__} reads up to format {version}. Upgrade Seasoned."
            )
        else:
            return build(manifest["content"])
    except OSError as error:
        raise unreadable(path, error) from None
    except DAMAGE as error:
        cause = error if isinstance(error, zipfile.BadZipFile) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path}: damaged, or not {wanted} ({cause}). Restore it or make it again.") from None
    raise InputError(f"{path}: {refusal}")


def checked_array(value: object, dtype: type, shape: tuple[int | None, ...]) -> np.ndarray:
    """`value`, if it is an array of this type and shape with no NaN. None in `shape` admits any length."""
    if not isinstance(value, np.ndarray) or value.dtype != dtype or value.ndim != len(shape):
        raise ValueError(f"expected a {len(shape)}-dimensional array of {np.dtype(dtype)}")
    if any(wanted not in (None, length) for wanted, length in zip(shape, value.shape, strict=True)):
        raise ValueError(f"an array has shape {value.shape}, not {shape}")
    if value.dtype.kind == "f" and np.isnan(value).any():
        raise ValueError("an array holds NaN")
    return value


def open_member(archive: zipfile.ZipFile, name: str) -> IO[bytes]:
    """A member of a zip on which `read(size)` unpacks no more than that, whatever the archive claims.

    `zipfile` unpacks bzip2 and LZMA without a bound, and a kilobyte of those can hold a gigabyte.
    """
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise NotImplementedError(f"{name} is packed by another method than Deflate")
    return archive.open(name)


def _noun(kind: str) -> str:
    return "set of rules" if kind == "rules" else kind


def _excess(archive: zipfile.ZipFile) -> str | None:
    if sum(member.file_size for member in archive.filelist) > MAX_UNPACKED_BYTES:
        return f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB"
    if archive.getinfo(MANIFEST).file_size > MAX_MANIFEST_BYTES:
        return f"its manifest unpacks to more than {MAX_MANIFEST_BYTES >> 20} MiB"
    return None


def _read_manifest(archive: zipfile.ZipFile) -> Any:
    """With each array in its place."""
    if excess := _excess(archive):
        raise ValueError(excess)
    unread = set(archive.namelist())

    def fetch(node: dict[str, Any]) -> Any:
        if ARRAY not in node:
            return node
        unread.remove(node[ARRAY])  # Each at most once, or the limit on size would not hold.
        return _read_array(archive, node[ARRAY])

    def refuse(constant: str) -> None:
        raise ValueError(f"it holds {constant}, which is never saved")

    with open_member(archive, MANIFEST) as member:
        text = member.read(archive.getinfo(MANIFEST).file_size)
    return json.loads(text, object_hook=fetch, parse_constant=refuse)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    with open_member(archive, name) as member:
        # NumPy allocates whatever size the header claims before it reads a byte.
        version = np.lib.format.read_magic(member)
        shape, _, dtype = np.lib.format.read_array_header_1_0(member)
        held = archive.getinfo(name).file_size - member.tell()
        if version != (1, 0) or not dtype.itemsize or math.prod(shape) * dtype.itemsize != held:
            raise ValueError(f"{name} does not hold what its header says")
        member.seek(0)
        return np.asarray(np.lib.format.read_array(member, allow_pickle=False), order="C")

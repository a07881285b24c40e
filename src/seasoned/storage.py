"""The one container for saved files: a zip of a JSON manifest and `.npy` arrays, with no pickle."""

from __future__ import annotations

import json
import math
import os
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

import numpy as np

from seasoned import __version__
from seasoned.errors import InputError

T = TypeVar("T")
PathLike = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 1 << 30
MANIFEST = "manifest.json"
ARRAY = "__array__"
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, tokenize.TokenError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """Write under a temporary name and rename, so that the file at `path` is always whole."""
    target = Path(path).resolve()
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        if target.exists() and not target.is_file():
            # Renaming would replace a device or a pipe with a plain file.
            with target.open("wb") as file:
                yield file
            return
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place, or free some.") from None
    finally:
        if temporary.exists():
            temporary.unlink()


def check_replaceable(path: PathLike) -> None:
    """Refuse to save over a file of another sort, as `-o past/*.mps` would, before any time is spent."""
    target = Path(path)
    if target.is_file() and target.suffix.lower() in (".mps", ".lp", ".gz", ".bz2", ".xz", ".zip", ".sol", ".csv"):
        raise InputError(f"{path}: saving would overwrite this {target.suffix} file. Choose another name.")


def save(path: PathLike, kind: str, version: int, content: Mapping[str, Any]) -> None:
    """Save JSON-like content, in which NumPy arrays may stand anywhere."""
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def store(array: np.ndarray) -> dict[str, str]:
            name = f"{len(archive.filelist)}.npy"
            with archive.open(name, "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
            return {ARRAY: name}

        manifest = {"kind": kind, "format": version, "library": __version__, "content": content}
        archive.writestr(MANIFEST, json.dumps(manifest, default=store, allow_nan=False))


def kind_of(path: PathLike) -> str | None:
    """What a saved file says that it holds, if it can be read that far."""
    with suppress(*DAMAGE, OSError), zipfile.ZipFile(path) as archive, archive.open(MANIFEST) as manifest:
        return manifest.read(100).decode().split('"')[3]  # The kind is written first.
    return None


def load(path: PathLike, kind: str, version: int, build: Callable[[dict[str, Any]], T]) -> T:
    """Open a file of this kind and hand its content to `build`, which validates it by raising."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.filelist) > MAX_UNPACKED_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_UNPACKED_BYTES >> 30} GiB")
            unread = set(archive.namelist())

            def fetch(node: dict[str, Any]) -> Any:
                if ARRAY not in node:
                    return node
                unread.remove(node[ARRAY])  # Each at most once, or the limit on size would not hold.
                return _read_array(archive, node[ARRAY])

            manifest = json.loads(archive.read(MANIFEST), object_hook=fetch)
        if manifest["kind"] != kind:
            refusal = f"this is a saved {manifest['kind']}, not a {kind}. Name a {kind} file."
        elif manifest["format"] > version:
            refusal = (
                f"saved in {kind} format {manifest['format']} by Seasoned {manifest['library']}, "
                f"and Seasoned {__version__} reads up to format {version}. Upgrade Seasoned."
            )
        else:
            return build(manifest["content"])
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror or error}). Check the path.") from None
    except DAMAGE as error:
        raise InputError(
            f"{path}: damaged, or not a {kind} ({type(error).__name__}: {error}). Restore it or make it again."
        ) from None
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


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    # `np.load` would allocate whatever size the header claims before it reads a byte.
    with archive.open(name) as member:
        np.lib.format.read_magic(member)
        shape, fortran, dtype = np.lib.format.read_array_header_1_0(member)
        flat = np.frombuffer(member.read(), dtype)
    if flat.size != math.prod(shape):
        raise ValueError(f"{name} does not hold what its header says")
    return flat.reshape(shape, order="F" if fortran else "C").copy()

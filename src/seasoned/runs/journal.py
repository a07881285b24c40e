"""What has been measured so far, kept so that a killed run can go on.

After a header, each line of the file is `[key, value, checksum]`. The checksum covers the journal's purpose too, so a
line that is damaged, cut short or from other work is passed over, and stays where it is.
"""

from __future__ import annotations

import base64
import copy
import json
import os
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from seasoned.errors import InputError
from seasoned.storage.container import ARRAY, DAMAGE
from seasoned.storage.disk import PathLike, claim, in_use, replacing, unwritable

OPENING = b'{"journal": '


class Journal(Mapping[str, Any]):
    """JSON values and vectors by key, each appended to the file at `path` as it is set. Without a path, in memory.

    `purpose` identifies the work: what the file holds for another purpose is not seen. A file serves one run at a time.
    """

    def __init__(self, path: PathLike | None = None, purpose: str = "") -> None:
        self.path = None if path is None else Path(path)
        self._entries: dict[str, Any] = {}
        self._prefix = ""
        self._lock = threading.Lock()
        self._file = None if self.path is None else _File(self.path, purpose, self._entries)

    def __getitem__(self, key: str) -> Any:
        return self._entries[self._prefix + key]

    def __iter__(self) -> Iterator[str]:
        return iter([key.removeprefix(self._prefix) for key in list(self._entries) if key.startswith(self._prefix)])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __setitem__(self, key: str, value: Any) -> None:
        with self._lock:
            self._entries[key := self._prefix + key] = value
            if self._file:
                self._file.add(key, value)

    @property
    def full(self) -> bool:
        """Whether a write has failed. What came before is still in the file."""
        return self._file is not None and self._file.full

    def section(self, name: str) -> Journal:
        """The same journal, with keys of its own for one part of the work."""
        section = copy.copy(self)
        section._prefix += f"{name}/"
        return section

    def clear(self) -> None:
        """Start this work afresh, in all its sections. The lines of other work stay."""
        with self._lock:
            if self._file and self._entries:
                self._file.clear()
            self._entries.clear()

    def close(self, *, delete: bool = False) -> None:
        """Leave the file to the next run. `delete` removes this work's lines, and the file if no others are left."""
        with self._lock:
            if self._file:
                self._file.close(delete=delete)


class _File:
    """It is true while it is open, and locked for as long."""

    def __init__(self, path: Path, purpose: str, entries: dict[str, Any]) -> None:
        self.path, self.full = path, False
        self._header = OPENING + json.dumps(purpose).encode() + b"}\n"
        self._seed = zlib.crc32(self._header)
        self._open(entries)

    def __bool__(self) -> bool:
        return not self._stream.closed

    def add(self, key: str, value: Any) -> None:
        entry = json.dumps([key, value], default=_encode).encode()[:-1]
        self._append(b"%s, %d]\n" % (entry, zlib.crc32(entry, self._seed)))

    def clear(self) -> None:
        self._keep_others()
        self._stream.close()
        self._open({})

    def close(self, *, delete: bool) -> None:
        with self._stream:
            if delete and self._others:
                self._keep_others()
            elif delete:
                self.path.unlink(missing_ok=True)

    def _keep_others(self) -> None:
        """Their lines may stand anywhere among ours, so the file is written anew."""
        with replacing(self.path) as file:
            file.writelines([self._first_line, *self._others])

    def _open(self, entries: dict[str, Any]) -> None:
        try:
            self._stream = self.path.open("a+b", buffering=0)
        except OSError as error:
            raise unwritable(self.path, error) from None
        try:
            if not claim(self._stream.fileno(), self.path):
                raise in_use(self.path)
            self._recall(entries)
        except BaseException:
            self._stream.close()
            raise

    def _recall(self, entries: dict[str, Any]) -> None:
        self._others: list[bytes] = []  # Lines of other work, which cannot be told from damaged ones.
        with self.path.open("rb") as lines:
            if not (self.path.is_file() and OPENING.startswith(header := lines.read(len(OPENING)))):
                raise InputError(f"{self.path}: this file is not a journal. Move it away, or choose another output.")
            header += lines.readline()
            end = len(header) if header.endswith(b"\n") else 0
            for line in lines:
                if not line.endswith(b"\n"):
                    break
                if entry := self._entry(line, unchecked=header == self._header):
                    entries.update(entry)
                else:
                    self._others.append(line)
                end += len(line)
        self._first_line = header if end else self._header
        self._stream.truncate(end)  # A kill may have left half a line.
        if not end:
            self._append(self._header)

    def _entry(self, line: bytes, *, unchecked: bool) -> dict[str, Any]:
        """Version 0.2.0 wrote no checksums. Its lines count if the header names this purpose."""
        text, _, checksum = line.rstrip().rpartition(b", ")
        with suppress(*DAMAGE):
            if checksum == b"%d]" % zlib.crc32(text, self._seed):
                key, value, _ = _DECODER.decode(line.decode())
                return {key: value}
            if unchecked:
                key, value = _DECODER.decode(line.decode())
                return {key: value} if isinstance(key, str) else {}
        return {}

    def _append(self, line: bytes) -> None:
        whole = self._stream.seek(0, os.SEEK_END)
        try:
            while line:
                line = line[self._stream.write(line) :]
        except OSError as error:
            self.full = True
            with suppress(OSError):  # Or the next line would be joined to this half.
                self._stream.truncate(whole)
            raise unwritable(self.path, error, "Free some space, and rerun to go on from what it holds") from None


def _encode(value: np.ndarray | np.generic) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    return {ARRAY: base64.b64encode(zlib.compress(value.tobytes(), 1)).decode(), "type": value.dtype.str}


def _decode(node: dict[str, Any]) -> Any:
    return np.frombuffer(zlib.decompress(base64.b64decode(node[ARRAY])), node["type"]).copy() if ARRAY in node else node


_DECODER = json.JSONDecoder(object_hook=_decode)

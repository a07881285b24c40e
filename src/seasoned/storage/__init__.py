"""The one way to read a file and to write one, and the one container for what Seasoned saves."""

from seasoned.storage.container import (
    DAMAGE,
    MAX_UNPACKED_BYTES,
    check_replaceable,
    checked_array,
    kind_of,
    load,
    open_member,
    save,
)
from seasoned.storage.disk import PathLike, check_writable, exclusive, make_folder, replacing, scratch, unwritable
from seasoned.storage.inputs import as_text, files_below, read_bytes, read_text, unreadable

__all__ = [
    "DAMAGE",
    "MAX_UNPACKED_BYTES",
    "PathLike",
    "as_text",
    "check_replaceable",
    "check_writable",
    "checked_array",
    "exclusive",
    "files_below",
    "kind_of",
    "load",
    "make_folder",
    "open_member",
    "read_bytes",
    "read_text",
    "replacing",
    "save",
    "scratch",
    "unreadable",
    "unwritable",
]

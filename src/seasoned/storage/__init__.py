"""The one way to write a file, and the one container for what Seasoned saves."""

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
from seasoned.storage.disk import PathLike, check_writable, exclusive, replacing, scratch

__all__ = [
    "DAMAGE",
    "MAX_UNPACKED_BYTES",
    "PathLike",
    "check_replaceable",
    "check_writable",
    "checked_array",
    "exclusive",
    "kind_of",
    "load",
    "open_member",
    "replacing",
    "save",
    "scratch",
]

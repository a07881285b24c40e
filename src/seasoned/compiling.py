"""How hot loops are compiled by Numba, and where their machine code is kept.

`kernel` marks a function that Python calls, `inner` one that only compiled code calls, and `inlined` a few lines in a
hot loop. The first two take Numba's options, as in `@kernel(nogil=True)`. `kernel(**options)` alone is a decorator to
use on many functions. Division by zero gives infinity or NaN, as in NumPy.
"""

from __future__ import annotations

import logging
import os
import stat
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import is_jitted

logger = logging.getLogger(__name__)

# Sums may be reordered, so that they are vectorized, and infinities keep their meaning.
FAST_SUMS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}}
# Code that allocates nothing needs no reference counts, which cost time to compile, to load and to run.
NO_ALLOCATION: dict[str, Any] = {"_nrt": False}

_DEFAULTS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_TESTED = numba.version_info.short <= (0, 68)  # The short cuts below rest on how these releases work inside.


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function on its first call, and keep the code for later processes."""
    if function is None:
        return partial(kernel, **options)
    compiled = numba.njit(**_DEFAULTS | options)(function)
    quick = options.get("_nrt") is False and _TESTED
    compiled._cache = _cache_of(function, _QuickCache if quick else _Cache)
    compiled.compile = partial(_on_a_roomy_stack, compiled.compile)
    return compiled


def inner(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Compile a function as part of the kernels that call it.

    Python must not call it: code to unpack its arguments would double the time to compile it.
    """
    if function is None:
        return partial(inner, **options)
    return numba.njit(no_cpython_wrapper=True, **_DEFAULTS | options)(function)


inlined = numba.njit(inline="always")


def _on_a_roomy_stack(function: Callable[..., Any], *arguments: Any) -> Any:
    """CPython maps memory for frames 16 KB at a time, and gives it back on each return across that border.

    Where the compiler's inner loops fall on a border, they take five times as long. This frame is so large that it gets
    a megabyte, and the compiler's frames fit in what it leaves.
    """
    return function(*arguments)


_on_a_roomy_stack.__code__ = _on_a_roomy_stack.__code__.replace(co_stacksize=70_000)


class _SourceLibrary(JITCodeLibrary):
    """Keeps a function for its callers to link in, and makes no machine code of it."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # That keeps a copy, with the functions as they are now.
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"
        super()._finalize_final_module()


class _SourceCompiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _SourceLibrary(self.state.targetctx.codegen(), "inner")


# For `inner` functions that nest deeply. Numba would optimize and translate each again in every caller above it.
ONLY_IN_KERNELS: dict[str, Any] = {"pipeline_class": _SourceCompiler} if _TESTED else {}


class _Cache(FunctionCache):
    """Numba's own cache would fail on a full disk, and miss an upgrade that changes only what a kernel calls."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, context) or _announce()

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, code)

    def _index_key(self, signature: Any, generator: Any) -> Any:
        return super()._index_key(signature, generator), _fingerprint(self._py_func.__module__)


class _QuickCache(_Cache):
    """Numba sets up its whole compiler before it reads its cache, which is a third of a short command's time.

    Code that counts no references runs without that. What a kernel calls may count them, so its code is searched.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        if saved := self._cache_file.load(self._index_key(signature, context.codegen())):
            (_, _, (machine_code, _)), *_ = saved
            if b"NRT_" not in machine_code:
                return self._impl.rebuild(context, saved)
        return super().load_overload(signature, context)


class _NoCache(NullCache):
    def load_overload(self, signature: Any, context: Any) -> None:
        _announce("in every run, since no folder can be written. Set NUMBA_CACHE_DIR to one that can")


@cache
def _announce(when: str = "once after an install") -> None:
    # A warning, since Python shows nothing less to a program that has not set up logging.
    logger.warning("Compiling, which takes some seconds, %s.", when)


@cache
def _fingerprint(name: str) -> int:
    """A checksum of what goes into a module's kernels: its text, the numbers that it imports, and what they call."""
    module = sys.modules[name]
    names = vars(module)
    numbers = {key: value for key, value in names.items() if isinstance(value, int | float) and key.isupper()}
    used = {value.py_func.__module__ for value in names.values() if is_jitted(value)}
    used |= {value.__name__ for value in names.values() if _holds_kernels(value)}
    called = [_fingerprint(other) for other in sorted(used - {name})]
    return zlib.crc32(Path(names["__file__"]).read_bytes() + repr((numbers, called)).encode())


def _holds_kernels(value: object) -> bool:
    return isinstance(value, ModuleType) and any(map(is_jitted, vars(value).values()))


def _cache_of(function: Callable[..., Any], kind: type[_Cache]) -> Any:
    """Numba tries NUMBA_CACHE_DIR, the install and the home folder. A container may let only /tmp be written."""
    with suppress(RuntimeError):
        return kind(function)
    chosen = numba.config.CACHE_DIR
    try:
        numba.config.CACHE_DIR = str(_private_temporary_folder())
        return kind(function)
    except (OSError, RuntimeError):
        return _NoCache()
    finally:
        numba.config.CACHE_DIR = chosen


def _private_temporary_folder() -> Path:
    folder = Path(tempfile.gettempdir()) / f"seasoned-compiled-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    # What is in it gets run, so nobody else may have put it there.
    if found.st_uid != os.getuid() or not stat.S_ISDIR(found.st_mode) or found.st_mode & 0o077:
        raise PermissionError(folder)
    return folder

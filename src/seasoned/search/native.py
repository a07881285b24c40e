"""SCIP's C interface, as functions that both compiled code and Python can call.

A `kernel` refers to a C function by a symbol, which is resolved each time that its cached code is loaded. A ctypes
pointer would be compiled in as a constant, and Numba would refuse to cache it.
"""

from __future__ import annotations

import ctypes
from typing import Any

from llvmlite import binding
from numba import carray, types
from numba.extending import intrinsic

from seasoned import compiling
from seasoned.errors import SolverError
from seasoned.solvers.scip_native import OKAY, Columns, c_function

_TYPES = {
    "p": (ctypes.c_ssize_t, types.intp),
    "i": (ctypes.c_int, types.intc),
    "l": (ctypes.c_longlong, types.int64),
    "d": (ctypes.c_double, types.float64),
    "v": (None, types.void),
}

kernel, inner = compiling.kernel(**compiling.FAST_SUMS), compiling.inner(**compiling.FAST_SUMS)


class Function:
    """A function of SCIP, with a letter for each argument and one for what it returns.

    `p` is a pointer, held as an integer; `i` an int, a Boolean, an enum or a return code; `l` a long; `d` a double;
    `v` nothing. For an argument that SCIP writes to, pass `array.ctypes.data`.
    """

    def __init__(self, name: str, arguments: str, returns: str) -> None:
        in_python, compiled = zip(*(_TYPES[letter] for letter in returns + arguments), strict=True)
        try:
            self._call = c_function(name, *in_python[1:], returns=in_python[0])
        except AttributeError:
            raise SolverError(
                f"This build of SCIP does not export {name}, which learned policies need. Install PySCIPOpt's wheel."
            ) from None
        symbol = f"seasoned_{name}"  # OR-Tools brings a SCIP of its own into the process.
        binding.add_symbol(symbol, ctypes.cast(self._call, ctypes.c_void_p).value)
        self._numba_type_ = types.ExternalFunction(symbol, compiled[0](*compiled[1:]))

    def __call__(self, *arguments: Any) -> Any:
        return self._call(*arguments)


def address_of(model: Any) -> int:
    """The `SCIP*` of a PySCIPOpt model."""
    return Columns(model, ()).scip


@intrinsic
def _pointer(_: Any, address: Any) -> Any:
    def convert(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.voidptr(types.intp), convert


@compiling.inlined
def view(address: int, length: int, dtype: Any) -> Any:
    """In compiled code, the C array at an address."""
    return carray(_pointer(address), length, dtype)


@kernel
def check(code: int) -> None:
    if code != OKAY:
        raise SolverError("SCIP failed inside a learned policy's callback. Solve this model without the policy.")

"""How the search's loops are compiled."""

from numba import njit

# Sums may be reordered, so that they are vectorized, and infinities keep their meaning.
_OPTIONS = {"fastmath": {"reassoc", "contract"}, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel = njit(cache=True, **_OPTIONS)
# For what only kernels call. Unpacking its tuples of arrays from Python would double the time to compile it.
inner = njit(no_cpython_wrapper=True, **_OPTIONS)
inlined = njit(inline="always")  # For a few lines in a hot loop, where a call would cost more than they do.

"""How the loops over graphs and tours are compiled. None of them allocates, which lets a command start sooner."""

from seasoned import compiling

kernel = compiling.kernel(nogil=True, **compiling.NO_ALLOCATION)
inner = compiling.inner(**compiling.NO_ALLOCATION)
inlined = compiling.inner(forceinline=True, **compiling.NO_ALLOCATION)

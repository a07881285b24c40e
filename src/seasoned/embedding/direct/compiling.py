"""The decorators of the search's loops, most of which are sums that gain from being vectorized."""

from seasoned import compiling

kernel = compiling.kernel(**compiling.FAST_SUMS)
# Functions of many arrays are spared the counting of references at each call. They then cannot make an array.
inner = compiling.inner(**compiling.FAST_SUMS, **compiling.NO_ALLOCATION, **compiling.ONLY_IN_KERNELS)
allocating = compiling.inner(**compiling.FAST_SUMS, **compiling.ONLY_IN_KERNELS)

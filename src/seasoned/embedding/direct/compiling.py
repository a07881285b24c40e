"""The decorators of the search's loops, most of which are sums that gain from being vectorized."""

from seasoned import compiling

kernel = compiling.kernel(**compiling.FAST_SUMS)
# Without reference counts, a function of many arrays compiles in much less time. It then cannot make an array.
inner = compiling.inner(**compiling.FAST_SUMS, **compiling.NO_ALLOCATION)
allocating = compiling.inner(**compiling.FAST_SUMS)

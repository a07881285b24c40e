"""Learning from examples.

`regular`, `irregular` and `linear` propose what to measure, and `candidates` fits limits to that. `learning` keeps the
candidates that are no `chance` and that others do not imply (`implications`). Bad examples call for more of them
(`covering`). `joining` makes the result readable, and `habits` adds the limits for cautious plans.
"""

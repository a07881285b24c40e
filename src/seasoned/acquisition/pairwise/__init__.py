"""The version space of rules on one or two cells.

A `Bias` lists the candidates, a `VersionSpace` holds what answers prove of them, and `Beliefs` how likely the others
are. `summary` turns those into rules, `guesses` into whole tables to ask about, and `convergence` into a verdict.
"""

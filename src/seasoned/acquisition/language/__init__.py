"""The one rule language: in each group of cells of a `Scope`, a `Measure` lies within a `Span`.

A `Frame` numbers the cells. The scopes are in `scopes`, and `structure` lists those that suit an array. The measures
are in `measures`, `sequences` and `links`.
"""

from seasoned.acquisition.language.frame import Array, Frame
from seasoned.acquisition.language.rule import Basis, Evidence, Rule
from seasoned.acquisition.language.spans import NEVER, ONCE, SIGNS, Flags, Ints, Span

__all__ = ["NEVER", "ONCE", "SIGNS", "Array", "Basis", "Evidence", "Flags", "Frame", "Ints", "Rule", "Span"]

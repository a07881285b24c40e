"""What a heuristic returns."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Answer:
    """A solution that was checked to be feasible. Nothing is proved about how good it is.

    `solution` has the cities in order of visit, the vertices of the cover, or those on one side of the cut, named as
    in the source. `seconds` includes reading.
    """

    objective: float
    solution: list[Any] = field(repr=False)
    seconds: float

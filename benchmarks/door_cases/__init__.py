"""The doors that `doors.py` times: a module for each area, and in it a decorated function for each door."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Call = Callable[[], object] | list[str | Path]  # Something to call, or the arguments of a `seasoned` command.
Prepare = Callable[[int, Path], Call]


@dataclass(frozen=True)
class Door:
    name: str
    unit: str
    sizes: tuple[int, ...]
    prepare: Prepare
    growth: str


def door(name: str, unit: str = "", small: int = 0, usual: int = 0, growth: str = "") -> Callable[[Prepare], Door]:
    """Declare a door, timed at a small size, the usual one and ten times that. One that has no size leaves them out.

    The function gets the size and an empty folder, makes a fresh input, and returns what is to be timed.
    `growth` says in a few words why the job itself grows faster than its input, or that a budget sets its time.
    """
    return lambda prepare: Door(name, unit, (small, usual, 10 * usual) if unit else (0,), prepare, growth)

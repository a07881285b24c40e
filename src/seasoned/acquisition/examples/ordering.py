"""The order of the labels along an axis: by time, by name, or as the examples had them."""

from __future__ import annotations

import calendar
import re
from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise, product
from typing import Any

import numpy as np
import pandas as pd

from seasoned import tables
from seasoned.phrases import natural

CALENDAR = [[name.casefold() for name in names if name] for names in (calendar.day_name, calendar.month_name)]
WEEKDAY, MONTH = ("|".join(name[:3] for name in names) for names in CALENDAR)
DATES = (  # ISO dates are not among them, since they sort as numbered labels do.
    r"(\d\d?)[./-](\d\d?)[./-](\d\d|\d{4})",  # 5.1.26
    r"(\d\d)(?:/|\.(?=\d\d\.))(\d\d)\.?",  # 05/01 or 05.01.
    rf"(\d\d?)[a-z]*\W+({MONTH})[a-z]*\W+(\d\d|\d{{4}})",  # 5th Jan 26
    rf"({MONTH})[a-z]*\W+(\d\d?)[a-z]*\W+(\d{{4}})",  # January 5, 2026
)
DATE = re.compile(rf"(?:(?:{WEEKDAY})[a-z]*\W+)?(?:{'|'.join(DATES)})", re.IGNORECASE)


def is_day(label: str) -> bool:
    """Whether a heading may name a day: by a number, or as a weekday."""
    start = label.casefold().rstrip(".")
    return bool(re.search(r"\d", label) or (start and any(day.startswith(start) for day in CALENDAR[0])))


def time_order(labels: Sequence[str]) -> list[str] | None:
    """The labels in order, if they are numbered, dates, weekdays or months."""
    if all(map(DATE.fullmatch, labels)):
        return _date_order(labels)
    if len({re.sub(r"\d+", "0", label.casefold()) for label in labels}) == 1:
        return sorted(labels, key=natural)
    for names in CALENDAR:
        found = [
            [n for n, name in enumerate(names) if name.startswith(label.casefold().rstrip("."))] for label in labels
        ]
        if all(len(matches) == 1 for matches in found):
            return [label for _, label in sorted(zip(found, labels, strict=True))]
    return None


def _date_order(labels: Sequence[str]) -> list[str] | None:
    """Day or month may come first. A schedule's dates lie close together, which tells the two apart."""
    # A date without a year is put in a leap year.
    plain = [" ".join([*filter(None, DATE.findall(label)[0]), "2000"][:3]) for label in labels]
    readings = []
    for order, year in product(("%d %m", "%m %d", "%d %b", "%b %d"), ("%Y", "%y")):
        if not (dates := pd.to_datetime(plain, format=f"{order} {year}", errors="coerce")).hasnans:
            readings.append((dates.max() - dates.min(), np.argsort(dates).tolist()))
    return [labels[place] for place in min(readings)[1]] if readings else None


def sequence(owners: Iterable[str], labels: Iterable[str]) -> list[str] | None:
    """The order in which each owner's rows have the labels, if all agree. Any one owner may lack some."""
    sorter, last = TopologicalSorter[str](), dict[str, str]()
    for owner, label in zip(owners, labels, strict=True):
        sorter.add(label, *{last.get(owner, label)} - {label})
        last[owner] = label
    try:
        return list(sorter.static_order())
    except CycleError:
        return None


def in_order(labels: Sequence[str], by_name: bool, listed: list[str] | None) -> list[str]:
    """The `listed` order counts for unknown labels, and for a week or a year that starts somewhere else."""
    if not (timed := time_order(labels)):
        return sorted(labels, key=natural) if by_name else listed or list(labels)
    start = timed.index(listed[0]) if listed and len(listed) > 3 else 0
    return listed if listed and listed == timed[start:] + timed[:start] else timed


def alignment(labels: Sequence[str], like: Sequence[str]) -> Any:
    """The order that puts a grid's rows, or columns, where the examples had the same people. Time keeps its order."""
    own, known = list(map(tables.folded, labels)), list(map(tables.folded, like))
    unique = len(set(own)) == len(own) == len(set(known)) == len(known)
    reordered = set(own) == set(known) and all(re.search(r"\d", label) for label in own)
    if unique and not (_count_days(labels) and _count_days(like)) and (reordered or not time_order(labels)):
        return np.argsort(seating(own, known))
    return np.arange(len(own))


def _count_days(labels: Sequence[str]) -> bool:
    """Whether a number in the labels goes up by one, as the day does in "Sa 30", "So 31", "Mo 1"."""
    numbers = [map(int, re.findall(r"\d{1,9}", label)) for label in labels]
    columns = zip(*numbers, strict=False)
    return any(all(b == a + 1 or (b == 1 and 28 <= a <= 31) for a, b in pairwise(column)) for column in columns)


def seating(own: list[str], known: list[str]) -> list[int]:
    """Known labels keep their places, and new ones take those that are left."""
    seat_of, present = {label: seat for seat, label in enumerate(known)}, set(own)
    free = (seat for seat, label in enumerate(known) if label not in present)
    return [seat_of[label] if label in seat_of else next(free) for label in own]

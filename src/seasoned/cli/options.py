"""Options that several commands share, so that each is spelled, checked and explained in one way."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import click

from seasoned.errors import InputError

Command = TypeVar("Command", bound=Callable[..., Any])
Option = Callable[[Any], Any]

_SECONDS_IN = {
    "ms": 1e-3,
    **dict.fromkeys(["", "s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    **dict.fromkeys(["d", "day", "days"], 86400.0),
}
# A number and its unit. The possessive `++` and `*+` keep a long wrong text from taking quadratic time.
_AMOUNT = re.compile(r"((?:\d++\.?+\d*+|\.\d++)(?:e[-+]?\d++)?+|inf)\s*+([a-z]*+)\s*+")


class Duration(click.ParamType):
    """Seconds, as `300`, `90s`, `5m`, `2 hours` or `1h30m`."""

    name = "time"

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> float:
        text = str(value).strip().lower()
        parts = _AMOUNT.findall(text)
        units = {unit for _, unit in parts}
        unclear = len(parts) > 1 and "" in units  # Such as 1h30.
        if not parts or _AMOUNT.sub("", text) or unclear or not units <= _SECONDS_IN.keys():
            self.fail(f"{value!r} is not a time. Write it as 300, 90s, 5m or 2h.", parameter, context)
        return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in parts)


class Whole(click.ParamType):
    """A whole number that is at least `least`."""

    name = "n"

    def __init__(self, least: int = 1) -> None:
        self.least = least

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> int:
        if not re.fullmatch(r"\s*\+?\d{1,18}\s*", str(value)) or int(value) < self.least:
            self.fail(f"{value!r} is not a whole number of {self.least} or more.", parameter, context)
        return int(value)


class Gap(click.ParamType):
    """A share, as `0.01` or `1%`."""

    name = "gap"

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> float:
        text = str(value).strip()
        try:
            return float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            self.fail(f"{value!r} is not a gap. Write it as 0.01 or 1%.", parameter, context)


def together(*options: Option) -> Callable[[Command], Command]:
    """One decorator for several options, which the help lists in this order."""
    return lambda command: reduce(lambda decorated, option: option(decorated), reversed(options), command)


def json_option(each: str = "") -> Option:
    """`--json`, as the parameter `as_json`. `each` names what gets a line, if there can be several."""
    return click.option("--json", "as_json", is_flag=True, help=f"Print a line of JSON{each and f' for each {each}'}.")


def seed_option(of: str = "the random choices", default: int | None = 0) -> Option:
    """With None as `default`, the command can tell that no seed was given."""
    shown = "  [default: 0]" if default is None else ""
    return click.option("--seed", type=Whole(0), default=default, help=f"Seed of {of}.{shown}")


def time_limit_option(of: str, default: str | None = None) -> Option:
    return click.option("--time-limit", type=Duration(), default=default, help=f"Wall time of {of}, such as 90s.")


def output_option(help: str, *, required: bool = False, metavar: str = "FILE", **settings: Any) -> Option:
    return click.option("-o", "--output", metavar=metavar, required=required, help=help, **settings)


def check_tables(*paths: str | None) -> None:
    """Refuse, before any time is spent, places where these tables could not be written. None is no table."""
    from seasoned.storage import check_writable

    tables = [Path(path) for path in paths if path]
    for path in tables:
        if path.suffix.lower() not in (".csv", ".xlsx"):
            raise InputError(f"{path}: this is written as a table. Give a name that ends in .csv or .xlsx.")
        if [table.resolve() for table in tables].count(path.resolve()) > 1:
            raise InputError(f"{path}: two tables would be written there. Give each a name of its own.")
        check_writable(path)


paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
workers_option = click.option("--workers", type=Whole(), help="Jobs that run at once.  [default: one for each core]")
limit_options = together(
    click.option("--gap", type=Gap(), help="Relative gap that counts as optimal, such as 0.01 or 1%.  [default: 1e-4]"),
    click.option("--time-limit", type=Duration(), help="Wall time of one solve, such as 90s, or inf for none."),
    click.option("--threads", type=Whole(), help="Threads of one solve.  [default: 1]"),
    seed_option("the solver and the searches", default=None),
)

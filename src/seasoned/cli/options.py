"""Options that several commands share."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])


class Duration(click.ParamType):
    """Seconds, as `300`, `90s`, `5m` or `2h`."""

    name = "time"

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> float:
        found = re.fullmatch(r"(\d*\.?\d+(?:e[-+]?\d+)?|inf)\s*(s|sec|m|min|h|)", str(value).strip().lower())
        if not found:
            self.fail(f"{value!r} is not a time. Write it as 300, 90s, 5m or 2h.", parameter, context)
        return float(found[1]) * {"m": 60, "h": 3600}.get(found[2][:1], 1)


def limit_options(command: Command) -> Command:
    for option in (
        click.option("--seed", type=int, help="Seed of the solver and the searches.  [default: 0]"),
        click.option("--threads", type=int, help="Threads of one solve.  [default: 1]"),
        click.option("--time-limit", type=Duration(), help="Wall time of one solve, such as 90s; inf for none."),
        click.option("--gap", type=float, help="Relative gap that counts as optimal.  [default: 1e-4]"),
    ):
        command = option(command)
    return command


paths_argument = click.argument("paths", metavar="PATH...", nargs=-1, required=True)
workers_option = click.option("--workers", type=int, help="Solves that run at once.  [default: one for each core]")
